"""The only place that decides, applies the mode and records."""

import copy
import functools
import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from msgspec.structs import replace

from netguard import outcomes, paths, wrapped
from netguard.errors import InvalidPayload, InvalidPolicy, NetguardError, cause
from netguard.loaded import Answer as Answer
from netguard.loaded import LoadedPolicy, Options
from netguard.model import (
    Caller,
    Connection,
    Decision,
    Fault,
    Findings,
    Gap,
    Mode,
    Question,
    Reason,
    Ruling,
    ToolCall,
    Verdict,
)
from netguard.paths import ENVIRONMENT
from netguard.paths import PolicyPath as PolicyPath
from netguard.policy import files, moves
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate
from netguard.policy.model import Policy
from netguard.policy.places import Place
from netguard.policy.projects import Remembered

if TYPE_CHECKING:
    from netguard.audit.log import AuditLog
    from netguard.decorating import F
    from netguard.policy.schema import Config
    from netguard.web.results import WebAccess

_ANSWERS_KEPT = 4096


class Guard:
    """A policy with its log. Safe across threads.

    `check` and `check_call` are for tool calls, and `decide` for what is already known, such as a connection.
    They record. `preview_call` and `preview` give the same answers and record nothing.
    """

    def __init__(self, options: Options, follow: bool = True) -> None:
        self._options, self._follows = options, follow
        self._loaded = LoadedPolicy(options)
        self._loading = threading.Lock()

    @classmethod
    def load(
        cls,
        path: PolicyPath = None,
        *,
        env: Mapping[str, str] = ENVIRONMENT,
        follow: bool = True,
        allow: Sequence[str] = (),
        mode: Mode | None = None,
        project_files: Remembered | None = None,
    ) -> Self:
        """Raises InvalidPolicy. With no path: `$NETGUARD_POLICY`, else the user's policy, else audit mode.

        With `follow`, an edit to the policy holds from the next decision on. `allow` and `mode` change the user's
        layer for this guard alone. Each workspace file that `project_files` holds or collects goes on tightening.
        """
        entries = (allow,) if isinstance(allow, str) else tuple(allow)
        options = Options(path, env, None, entries, mode, project_files)
        if follow and not (allow or mode) and (remote := _inside_a_run(options)):
            return cast(Self, remote)
        return cls(options, follow)._unless_broken()

    @classmethod
    def load_or_refuse(cls, path: PolicyPath = None, *, env: Mapping[str, str] = ENVIRONMENT) -> Self:
        """If the policy does not load, its mode is unknown: this guard then refuses all that reaches the network."""
        return cast(Self, _inside_a_run(Options(path, env))) or cls(Options(path, env))

    @classmethod
    def from_mapping(cls, policy: Mapping[str, Any], *, env: Mapping[str, str] = ENVIRONMENT) -> Self:
        """With the keys of a policy file. The managed policy holds too. Raises InvalidPolicy."""
        text = json.dumps(policy, default=_as_written, ensure_ascii=False).encode(errors="replace")
        return cls(Options("mapping", env, text))._unless_broken()

    @property
    def policy(self) -> Policy:
        return self._loaded.policy

    @property
    def config(self) -> "Config":
        return self._loaded.policy.config

    @property
    def log(self) -> "AuditLog":
        return self._loaded.log

    @property
    def file(self) -> Path:
        return self.policy.file or paths.default_policy_path(self._options.env)

    @property
    def broken(self) -> str | None:
        """Why the policy does not load."""
        return self.policy.broken

    @property
    def sources(self) -> files.Sources:
        """The paths whose change puts this guard out of date. Grants and workspace files are always followed."""
        return dict(self._loaded.sources)

    def is_current(self) -> bool:
        """False once the policy or a file that it names has changed."""
        return not self.broken and files.are_current(self._loaded.sources)

    def reloaded(self) -> Self:
        """A guard for the policy as it is now, for a caller that chooses when to load. It never raises."""
        newer = copy.copy(self)
        newer._loaded = LoadedPolicy(self._options, self._loaded)
        return newer

    def policy_in(self, cwd: str | None) -> Policy:
        """With the grants, and the workspace files of that folder. It is data: only a guard decides by it."""
        return self._current().places.now(cwd).policy

    def check(
        self,
        tool: str,
        arguments: Mapping[str, object],
        *,
        cwd: str | os.PathLike[str] | None = None,
        session: str | None = None,
        call_id: str | None = None,
        agent: str | None = None,
        env: Mapping[str, str] | None = None,
        can_ask: bool = False,
    ) -> Decision:
        """Decide and record one tool call. With `can_ask`, the answer may be that it `needs_approval`."""
        caller = Caller(
            tool, agent=as_label(agent), session=as_label(session), call_id=as_label(call_id), can_ask=can_ask
        )
        try:
            folder = os.getcwd() if cwd is None else os.path.abspath(cwd)
        except OSError:
            return self.decide(
                [unexamined(InvalidPayload("the current folder is gone; give an absolute `cwd`"))], caller
            )
        if not isinstance(arguments, Mapping):
            fault = unexamined(InvalidPayload("the arguments must be a mapping of names to values"))
            return self.decide([fault], replace(caller, cwd=folder))
        return self.check_call(ToolCall(caller, arguments, folder, self._options.env if env is None else env))

    def check_call(self, call: ToolCall, also: "Guard | None" = None) -> Decision:
        """Never raises: a crash is a refusal in enforce mode, and a warning in audit mode.

        With `also`, the call must pass that guard's policy too. This guard alone records.
        """
        caller = replace(call.caller, cwd=call.cwd)
        try:
            decision, findings = self.preview_call(call)
            if also:
                unconfined = replace(call, caller=replace(caller, confined=False))
                decision = outcomes.stricter(decision, also.preview_call(unconfined)[0])
        except Exception as error:
            return self.decide([unexamined(error)], caller)
        if decision.rulings and all(ruling.is_deferred for ruling in decision.rulings):
            caller = replace(caller, precheck=True)
        return _record(self._loaded, decision, caller, findings.text, call.env)

    def preview_call(self, call: ToolCall) -> tuple[Decision, Findings]:
        loaded = self._current()
        findings = loaded.scanner.scan(call)
        decision = self._rule_on(loaded, findings, call)
        if loaded.managed_scanner:
            seen_by_managed = self._rule_on(loaded, loaded.managed_scanner.scan(call), call)
            binding = [ruling for ruling in seen_by_managed.rulings if outcomes.binds_the_user(ruling, loaded.policy)]
            decision = outcomes.stricter(decision, replace(seen_by_managed, rulings=tuple(binding)))
        return decision, findings

    def decide(self, questions: Iterable[Question], caller: Caller, *, firm: bool = False) -> Decision:
        """Decide and record. With `firm`, an objection holds in audit mode too."""
        decision = self.preview(questions, caller, firm=firm)
        return _record(self._loaded, decision, caller)

    def preview(self, questions: Iterable[Question], caller: Caller, *, firm: bool = False) -> Decision:
        questions = tuple(questions)
        if len(questions) == 1 and isinstance(questions[0], Connection) and not questions[0].destination.url:
            return self.answer(questions[0], caller, firm).decision
        return _decision(self._current().places.lately(caller.cwd), questions, caller, time.time(), firm=firm)

    def answer(self, question: Connection, caller: Caller, firm: bool = False) -> Answer:
        """A preview that can tell how long it holds, as a proxy asks the same question thousands of times."""
        loaded, cwd = self._current(), caller.cwd
        who = caller.agent, caller.session, caller.program, caller.client, caller.can_ask, caller.approved
        key = question, who, cwd, firm
        kept = loaded.answers.get(key)
        if kept is None or not kept.still_holds():
            if len(loaded.answers) >= _ANSWERS_KEPT:
                loaded.answers.clear()
            place, now = loaded.places.lately(cwd), time.time()
            decision = _decision(place, (question,), caller, now, firm=firm)
            kept = loaded.answers[key] = Answer(decision, loaded.places, cwd, place, now, place.next_expiry(now))
        return kept

    def tool(self, name: str) -> "Callable[[F], F]":
        """Guard a function as the tool `name`: it raises EgressDenied before its body runs.

        Raises InvalidPolicy at once for a function that seems to run code in a language that netguard cannot tell.
        """
        from netguard.decorating import guarded, parameter_names
        from netguard.scan.tools import can_read, name_arguments

        if not isinstance(name, str):
            raise TypeError('give the tool\'s name, as in `@guard.tool("bash")`')

        def check(arguments: dict[str, object]) -> Decision:
            return self.check(name, name_arguments(name, arguments, self._current().scanner.settings))

        def decorate(function: "F") -> "F":
            parameters = parameter_names(function)
            if not can_read(name, parameters, self._current().scanner.settings):
                raise InvalidPolicy(
                    f"netguard cannot tell which language the tool `{name}` runs. Guard it as `bash`, `pwsh`, `python` "
                    f"or `javascript`, or add `tools: {{{name}: {{ARGUMENT: LANGUAGE}}}}` to the policy"
                )
            return guarded(function, check)

        return decorate

    def _unless_broken(self) -> Self:
        if self.broken:
            raise InvalidPolicy(self.broken)
        return self

    def _current(self) -> LoadedPolicy:
        if self._follows and not self.is_current():
            with self._loading:
                if not self.is_current():
                    self._loaded = LoadedPolicy(self._options, self._loaded)
        return self._loaded

    def _rule_on(self, loaded: LoadedPolicy, findings: Findings, call: ToolCall) -> Decision:
        questions: list[Question] = [*findings.destinations, *findings.gaps, *findings.faults]
        if not questions and not findings.changes:
            return Decision((), loaded.policy.mode, outcomes.warnings_for(loaded.policy, ()))
        place = loaded.places.now(call.cwd, findings.folders)
        if findings.changes:
            questions += loaded.protected.faults(findings, call.cwd, [str(file.path) for file in place.files])
        may_wrap = bool(findings.gaps) and not call.caller.confined and place.policy.mode is Mode.ENFORCE
        may_wrap = may_wrap and self._run_would_hold(loaded, place, findings, call)
        return _decision(place, questions, call.caller, time.time(), may_wrap=may_wrap)

    def _run_would_hold(self, loaded: LoadedPolicy, place: Place, findings: Findings, call: ToolCall) -> bool:
        """After `cd /tmp`, a run would not see the project's own denials."""
        for folder in findings.folders:
            if not {file.path for file in place.files} <= {file.path for file in loaded.places.files_for(folder)}:
                return False
        is_changed_by_options = self._options.allow or self._options.mode
        return not is_changed_by_options and wrapped.would_hold(place.policy, self._options.env, call.env)


class _GuardInsideRun(Guard):
    """The policy and the log are out of reach, so the run's supervisor checks each tool call.

    For all else it loads its policy as any guard does, which works only for one that the run leaves readable.
    """

    def __init__(self, supervisor: str, options: Options) -> None:
        from netguard.resident.remote_checks import RemoteChecks

        self._outside, self._options, self._follows = RemoteChecks(supervisor, options.path), options, False

    @functools.cached_property
    def _loaded(self) -> LoadedPolicy:  # type: ignore[override]
        return LoadedPolicy(self._options)

    @property
    def broken(self) -> None:
        return None

    def is_current(self) -> bool:
        return True

    def check_call(self, call: ToolCall, also: Guard | None = None) -> Decision:
        try:
            return self._outside.check(call)
        except NetguardError as error:  # the mode is not known
            return Decision((_failed(unexamined(error), Mode.ENFORCE, call.caller),), Mode.ENFORCE)

    def preview_call(self, call: ToolCall) -> tuple[Decision, Findings]:
        return self._outside.preview(call)

    def web_outside(self) -> "WebAccess | None":
        return self._outside.web()


def _inside_a_run(options: Options) -> Guard | None:
    supervisor = options.env.get("NETGUARD_SUPERVISOR")
    return _GuardInsideRun(supervisor, options) if supervisor else None


def unexamined(error: Exception) -> Fault:
    """For a call that could not be examined: a bad payload, a crash, a passed deadline."""
    return Fault(Reason.ERROR, f"netguard could not examine the call: {cause(error)}.")


def _decision(
    place: Place, questions: Sequence[Question], caller: Caller, now: float, firm: bool = False, may_wrap: bool = False
) -> Decision:
    policy = place.policy
    is_hook = caller.source == "hook"
    who = caller.agent, caller.session, caller.program, caller.client
    context = Context(now, *who, place.folder, is_hook, place.visited, place.main_folder)
    rulings = []
    for question in questions:
        ruling = evaluate(policy, question, context)
        if isinstance(question, Gap) and ruling.rule and ruling.rule.kind == "unresolved":
            ruling = outcomes.with_confinement(ruling, question, caller, may_wrap)
        if ruling.remedy and place.project and (moved := moves.advice(policy, question, context, place.project)):
            ruling = replace(ruling, advice=f"{ruling.advice} {moved}")
        rulings.append(outcomes.with_outcome(replace(ruling, firm=True) if firm else ruling, policy.mode, caller))
    return Decision(
        tuple(rulings), policy.mode, outcomes.warnings_for(policy, rulings), place.project, policy.config.message
    )


def _record(
    loaded: LoadedPolicy, decision: Decision, caller: Caller, text: str = "", env: Mapping[str, str] | None = None
) -> Decision:
    if not decision.rulings:
        return decision
    try:
        loaded.log.record(decision, caller, text, env)
    except Exception as error:
        fault = Fault(Reason.ERROR, f"the decision cannot be recorded: {cause(error)}.")
        unrecorded = _failed(fault, decision.mode, caller)
        return replace(decision, rulings=(*decision.rulings, unrecorded), warnings=(*decision.warnings, fault.detail))
    return decision


def _failed(fault: Fault, mode: Mode, caller: Caller) -> Ruling:
    return outcomes.with_outcome(Ruling(fault, Verdict.DENIED, fault.reason, advice=fault.detail), mode, caller)


def _as_written(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset) else str(value)


def as_label(value: object) -> str | None:
    """Frameworks name sessions and calls by UUIDs and numbers too."""
    return None if value is None else str(value)
