"""`Guard` inside `netguard run`, where the policy and the log are out of reach: the supervisor answers for it."""

import functools
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict, replace

from netguard import paths
from netguard.errors import NetguardError
from netguard.guard import Guard, unexamined
from netguard.loaded import LoadedPolicy, Options
from netguard.model import Decision, Destination, Fault, Findings, Gap, Mode, Outcome, Ruling, ToolCall, Verdict
from netguard.resident import client
from netguard.resident.guards import Deciders
from netguard.resident.wire import Reply

if TYPE_CHECKING:
    from netguard.resident.supervised import SupervisedWeb


class RemoteGuard(Guard):
    """Tool calls are checked outside, by the run's policy and by any other that is named.

    For all else it loads its policy as any guard does, which works only for one that the run leaves readable.
    """

    def __init__(self, supervisor: str, options: Options) -> None:
        self._supervisor, self._options, self._follows = supervisor, options, False

    @functools.cached_property
    def _loaded(self) -> LoadedPolicy:  # type: ignore[override]
        return LoadedPolicy(self._options)

    @property
    def broken(self) -> None:
        return None

    def is_current(self) -> bool:
        return True

    def web_outside(self) -> "SupervisedWeb | None":
        """None if another policy is named, by which the run's own fetch would not go."""
        from netguard.resident.supervised import SupervisedWeb

        return None if self._options.path else SupervisedWeb(self._supervisor)

    def check_call(self, call: ToolCall, also: Guard | None = None) -> Decision:
        try:
            return _decision(self._ask("check", call))
        except NetguardError as error:  # the mode is not known
            fault = unexamined(error)
            refusal = Ruling(fault, Verdict.DENIED, fault.reason, advice=fault.detail, outcome=Outcome.BLOCKED)
            return Decision((refusal,), Mode.ENFORCE)

    def preview_call(self, call: ToolCall) -> tuple[Decision, Findings]:
        decision, findings = self._ask("preview", call)
        return _decision(decision), msgspec.convert(findings, Findings)

    def _ask(self, operation: str, call: ToolCall) -> Any:
        who = call.caller
        fields: dict[str, object] = {
            "tool_name": who.tool,
            "tool_input": dict(call.arguments),
            "cwd": call.cwd,
            "source": who.source,
        }
        fields |= {"session_id": who.session, "tool_use_id": who.call_id, "agent": who.agent, "can_ask": who.can_ask}
        options = {"--harness": "netguard"}
        if self._options.path is not None:
            options["--policy"] = str(paths.named_policy_path(self._options.path))
        request = client.new_request(json.dumps(fields, default=str, skipkeys=True).encode(), options)
        request.operation, request.env = operation, call.env
        reply = client.ask_supervisor(self._supervisor, request)
        if reply.status:
            raise NetguardError(reply.err.decode(errors="replace").strip())
        return json.loads(reply.out)


def answer(deciders: Deciders, operation: str, call: ToolCall, fields: Mapping[str, object]) -> Reply:
    """The supervisor's side."""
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


# msgspec cannot tell the three kinds of subject apart, so these two leave the subject as it came.
class _RawRuling(Ruling, frozen=True):
    subject: Any


class _RawDecision(Decision, frozen=True):
    rulings: tuple[_RawRuling, ...]


def _decision(fields: object) -> Decision:
    raw = msgspec.convert(fields, _RawDecision)
    return Decision(**{**asdict(raw), "rulings": tuple(map(_ruling, raw.rulings))})


def _ruling(raw: _RawRuling) -> Ruling:
    kind = Destination if "host" in raw.subject else Fault if "reason" in raw.subject else Gap
    return Ruling(**{**asdict(raw), "subject": msgspec.convert(raw.subject, kind)})
