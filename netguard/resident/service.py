"""From a request to its reply: the one path that the resident, a lone hook, the dsh plugin and `netguard run` take."""

import contextlib
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from netguard import descriptors, paths
from netguard.errors import InvalidPayload, NetguardError, cause
from netguard.guard import Guard, unexamined
from netguard.harness import adapters
from netguard.model import Caller, Decision, GapKind, ToolCall
from netguard.resident import approvals, wire
from netguard.resident.guards import Deciders, Guards
from netguard.resident.wire import Reply, Request
from netguard.web import handover

_CALLS_REMEMBERED = 1024
_SURELY_AWAITED = 0.5  # seconds; no hook gives up so soon, so a quick call need not search the log for itself


class Supervisor(Protocol):
    """`netguard run`, whose policy holds whatever a confined caller says."""

    def guard(self) -> Guard: ...

    def can_ask(self) -> bool:
        """Whether `netguard approve` is open."""

    def call_starts(self, caller: Caller, decision: Decision) -> Decision:
        """Gives the decision that the harness is told."""

    def call_ends(self, caller: Caller) -> Sequence[str]:
        """Gives lines for the model and the person."""

    def fetch_starts(self, caller: Caller) -> Caller:
        """Gives the caller as the run knows it. A `cd` must not gain it another project's entries."""


Commands = Callable[[Request, "Service"], Reply]  # answers `netguard check` and the like


class Reading(NamedTuple):
    payload: adapters.Payload
    caller: Caller
    problem: InvalidPayload | None

    def call(self, request: Request) -> ToolCall:
        if self.problem:
            raise self.problem
        return self.payload.tool_call(self.caller, self.caller.cwd or request.cwd, request.env)


class Service:
    """Keeps guards loaded between requests. Safe across threads."""

    def __init__(
        self, supervisor: Supervisor | None = None, commands: Commands | None = None, in_hooks_process: bool = False
    ) -> None:
        self._supervisor = supervisor
        self._commands = commands
        self._in_hooks_process = in_hooks_process
        self._guards = Guards()
        self._hook_of_call: dict[object, object] = {}
        self._replies: dict[str, SimpleQueue[Reply]] = {}  # by request, for a hook that has stopped waiting
        self._remembering = threading.Lock()

    def answer(self, request: Request) -> Reply:
        if request.operation != "hook":
            return self._answer(request)
        with self._remembering:
            _make_room(self._replies)
            kept = self._replies[request.id] = SimpleQueue()
        reply = self._answer(request)
        kept.put(reply)
        return reply

    def _answer(self, request: Request) -> Reply:
        try:
            if request.operation == "command":
                return self._commands(request, self) if self._commands else Reply(b"", b"", wire.DO_IT_YOURSELF)
            if request.operation in ("hook", "after"):
                return self._answer_hook(request)
            if request.operation == "overdue":
                return self._answer_overdue(request)
            return self._answer_program(request)
        except Exception as error:
            return Reply.refusal(f"{cause(error)}. Ask the user to run `netguard doctor`.")

    def give_up(self, request: Request, problem: str, record: bool = True) -> Reply:
        """The reply to a call that hung or crashed the process that examined it."""
        reading = self._read(request)
        if request.operation == "after" or reading.payload.is_after_call:
            return Reply(adapters.notice("", reading.payload))
        guard = self._for_hook(request, reading).guard
        decide = guard.decide if record else guard.preview
        return _reply(decide([unexamined(NetguardError(problem))], reading.caller), reading.payload)

    def has_recorded_rulings(self, request: Request) -> bool:
        from netguard.audit.ocsf import request_mark
        from netguard.audit.spool import Spool

        guard = self._for_hook(request, self._read(request)).guard
        spool = Spool(guard.log.path, paths.state_dir(request.env), guard.config.log.max_segment_bytes)
        return spool.has_rulings(request_mark(request.id))

    def guard(self, policy: str | None, env: Mapping[str, str]) -> Guard:
        return self._guards.load(policy, env)

    def _answer_overdue(self, request: Request) -> Reply:
        """The scan may end at any moment. The log takes only the first to reach it, and that one is the answer."""
        given_up = self.give_up(request, "netguard's deadline passed")
        scanned = self._replies.get(request.id)
        return scanned.get() if scanned and self.has_recorded_rulings(request) else given_up

    def _read(self, request: Request) -> Reading:
        try:
            if len(request.payload) > wire.MAX_PAYLOAD:
                raise InvalidPayload(f"the payload is larger than the limit of {wire.MAX_PAYLOAD:,} bytes")
            fields, problem = adapters.parse(request.payload), None
        except InvalidPayload as error:
            fields, problem = {}, error
        payload = adapters.recognise(fields, request.harness, request.env)
        caller = replace(payload.caller(), request=request.id, cwd=payload.folder(request.cwd))
        caller = replace(caller, retry=request.retry, retry_from=request.made + _SURELY_AWAITED)
        return Reading(payload, replace(caller, confined=True) if self._supervisor else caller, problem)

    def _answer_program(self, request: Request) -> Reply:
        """dsh's web tools, and netguard's own commands and library inside `netguard run`."""
        reading = self._read(request)
        call, (guard, also) = reading.call(request), self._for_hook(request, reading)
        if request.operation in ("fetch", "search"):
            from netguard.resident import provider

            if self._supervisor:
                caller = self._supervisor.fetch_starts(call.caller)
                call = replace(call, caller=caller, cwd=caller.cwd or call.cwd)
            return provider.answer(guard, request.operation, call)
        return _answer_remote_check(Deciders(guard, also), request.operation, call, reading.payload.fields)

    def _answer_hook(self, request: Request) -> Reply:
        if request.harness and request.harness not in descriptors.harnesses():
            return Reply.refusal(f"--harness must be one of {', '.join(descriptors.harnesses())}")
        reading = self._read(request)
        if request.operation == "after" or reading.payload.is_after_call:
            return self._after_call(request, reading)
        if not self._supervisor:
            return _reply(self._decide(request, reading), reading.payload)
        reading = reading._replace(caller=replace(reading.caller, can_ask=self._supervisor.can_ask()))
        return _reply(self._supervisor.call_starts(reading.caller, self._decide(request, reading)), reading.payload)

    def _for_hook(self, request: Request, reading: Reading) -> Deciders:
        if self._supervisor:
            return self._guards.under_run(self._supervisor.guard(), request.policy or None, request.env)
        return self._guards.for_hook(request, reading.payload.harness, reading.caller.cwd or request.cwd)

    def _decide(self, request: Request, reading: Reading) -> Decision:
        guard, also = self._for_hook(request, reading)
        try:
            call = reading.call(request)
            # `netguard doctor`'s test call, which no harness will run.
            if reading.payload.fields.get("netguard_probe") is True and not self._supervisor:
                return guard.preview_call(call)[0]
            if request.option("--sandbox") and reading.payload.agent == request.harness and not self._supervisor:
                from netguard.resident import sandboxes

                call = sandboxes.prepare(request, reading.payload.harness, guard, call)
        except NetguardError as error:
            decision = guard.decide([unexamined(error)], reading.caller)
            return decision if decision.blocked or not also else also.preview([unexamined(error)], reading.caller)
        if not also and self._was_recorded_by_another_hook(request, call, guard):
            return guard.preview_call(call)[0]
        decision = guard.check_call(call, also)
        if call.caller.can_ask and call.caller.session and not self._supervisor:
            _note_question(call, decision)
        if not (decision.blocked or self._supervisor):
            _hand_over(call, decision, reading.payload.is_for_own_mcp_server)
        return decision

    def _was_recorded_by_another_hook(self, request: Request, call: ToolCall, guard: Guard) -> bool:
        """One call reaches two hooks where both an administrator and the user installed one, or in Cursor."""
        caller = call.caller
        if not caller.session or not request.harness:
            return False
        content = hash(repr(call.arguments) if caller.call_id else request.payload)
        # Hooks that may decide differently each keep their record.
        key = caller.agent, caller.session, caller.call_id, content, guard.file, request.option("--sandbox")
        hook = request.harness, request.option("--tier")
        with self._remembering:
            if self._hook_of_call.pop(key, hook) != hook:
                return True
            _make_room(self._hook_of_call)
            self._hook_of_call[key] = hook
        return False

    def _after_call(self, request: Request, reading: Reading) -> Reply:
        if self._supervisor:
            return Reply(adapters.notice("\n".join(self._supervisor.call_ends(reading.caller)), reading.payload))
        nothing = adapters.notice("", reading.payload)
        handover.call_ends(reading.caller, request.env)
        try:
            approvals.forget_old_notes(request.env)
            note = approvals.Note(reading.caller, reading.payload.arguments(), request.env)
            if not (reading.payload.did_run and note.exists()):
                return Reply(nothing)
            if not self._in_hooks_process:
                return Reply(b"", b"", wire.DO_IT_YOURSELF)
            warning = note.grant(self._for_hook(request, reading).guard)
        except (InvalidPayload, FileNotFoundError):  # a second hook has taken the note
            return Reply(nothing)
        except (NetguardError, OSError) as error:
            warning = f"the approval cannot be kept, so netguard will ask again: {error}"
        return Reply(nothing, adapters.warning_lines(filter(None, [warning])))


def _hand_over(call: ToolCall, decision: Decision, is_for_own_mcp_server: bool) -> None:
    fetched = [destination for destination in decision.destinations if destination.deferred]
    for url in filter(None, (destination.url for destination in fetched)):
        handover.leave(url, call.caller, call.env)
    if is_for_own_mcp_server:
        handover.leave(str(call.arguments.get("url") or call.arguments.get("query")), call.caller, call.env)
    hosts = {destination.host for destination in fetched}
    if any(gap.origin.program == "netguard" and gap.kind is GapKind.COMPUTED_DESTINATION for gap in decision.gaps):
        hosts.add(handover.ANY_HOST)
    if hosts:
        handover.call_starts(hosts, call.caller, call.env)


def _make_room(by_call: dict[Any, Any]) -> None:
    if len(by_call) >= _CALLS_REMEMBERED:
        del by_call[next(iter(by_call))]


def _note_question(call: ToolCall, decision: Decision) -> None:
    with contextlib.suppress(OSError):  # without the note the person is only asked again
        if decision.needs_approval:
            approvals.Note(call.caller, call.arguments, call.env).write(decision)
        elif not call.caller.call_id:
            approvals.Note(call.caller, call.arguments, call.env).discard()


def _reply(decision: Decision, payload: adapters.Payload) -> Reply:
    out = adapters.reply(decision, payload.harness)
    if decision.blocked and not payload.agent:  # its words may not be understood, and status 2 stops every harness
        return Reply(out, f"{adapters.shown(decision.message)}\n".encode(), 2)
    return Reply(out, adapters.warning_lines(decision.warnings))


def _answer_remote_check(deciders: Deciders, operation: str, call: ToolCall, fields: Mapping[str, object]) -> Reply:
    """The supervisor's side of `remote_checks`."""
    agent = fields.get("agent")
    source = "cli" if fields.get("source") == "cli" else "api"
    caller = replace(call.caller, source=source, can_ask=fields.get("can_ask") is True)
    call = replace(call, caller=replace(caller, agent=agent if isinstance(agent, str) else None))
    result: object
    if operation == "preview":
        result = (deciders.also or deciders.guard).preview_call(call)
    else:
        result = deciders.guard.check_call(call, deciders.also)
    return Reply(json.dumps(msgspec.to_builtins(result)).encode())
