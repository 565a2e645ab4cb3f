"""The only place that decides, applies the mode and records."""

import functools
import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from msgspec.structs import replace

from netguard import paths
from netguard.audit.keys import KEY_FILE
from netguard.audit.log import AuditLog
from netguard.audit.ocsf import Ending
from netguard.errors import EgressDenied, InvalidPayload, InvalidPolicy, cause
from netguard.model import (
    Caller,
    Decision,
    Destination,
    Fault,
    Findings,
    Gap,
    Mode,
    Outcome,
    Reason,
    Ruling,
    Subject,
    ToolCall,
    Verdict,
)
from netguard.policy import registries
from netguard.policy.evaluator import Policy
from netguard.policy.loading import load_policy, parse_policy
from netguard.policy.workspace_files import WorkspaceFiles
from netguard.scan.rules import Rules
from netguard.scan.scanner import Scanner
from netguard.scan.tools import ToolSettings, name_arguments
from netguard.tampering import ProtectedPaths

F = TypeVar("F", bound=Callable[..., Any])
_ADMISSIONS_KEPT = 4096
PolicyPath = str | os.PathLike[str] | None


class Guard:
    """One loaded policy with its log. Safe across threads."""

    def __init__(self, policy: Policy, file: Path, env: Mapping[str, str], broken: str | None = None) -> None:
        config = policy.config
        self.policy = policy
        self.file = file
        self.broken = broken  # why the user's policy did not load
        self.log = AuditLog(policy, paths.state_dir(env), env)
        self._env = env
        self._admitted: dict[object, Decision] = {}
        self._workspace_files = WorkspaceFiles(policy)
        settings = ToolSettings(
            config.tools,
            config.shell.enabled,
            config.search.enabled,
            config.shell.read_text_hosts,
            config.fetch.max_url_length,
            config.search.max_query_length,
        )
        private = tuple(map(os.path.realpath, (file, self.log.path, paths.state_dir(env) / KEY_FILE)))
        self._scanner = Scanner(Rules(config.rule_files), settings, policy.registries, private)
        learned = str(paths.state_dir(env) / registries.MEMORY)
        self._sources = {name: paths.signature(name) for name in (str(file), learned, *config.rule_files)}

    @classmethod
    def load(cls, path: PolicyPath = None, *, env: Mapping[str, str] = os.environ) -> Self:
        """Raises InvalidPolicy. With no path: `$NETGUARD_POLICY`, else the user's policy, else audit mode."""
        file = paths.policy_path(path, env)
        before = paths.signature(file)
        guard = cls(load_policy(path, env), file, env)
        guard._sources[str(file)] = before  # an edit made while it loaded must still count as new
        return guard

    @classmethod
    def load_or_refuse(cls, path: PolicyPath = None, *, env: Mapping[str, str] = os.environ) -> Self:
        """If the policy does not load, its mode is unknown: this guard then refuses all that reaches the network."""
        try:
            return cls.load(path, env=env)
        except InvalidPolicy as error:
            file = paths.policy_path(path, env)
            return cls(parse_policy(b"mode: enforce", file, env), file, env, broken=str(error))

    def is_current(self) -> bool:
        """False once the policy or a rule file has changed, when a long-lived caller should load again."""
        return not self.broken and all(paths.signature(name) == seen for name, seen in self._sources.items())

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
    ) -> Decision:
        """Decide and record one tool call."""
        caller = Caller(tool, agent=_label(agent), session=_label(session), call_id=_label(call_id))
        try:
            folder = os.getcwd() if cwd is None else os.path.abspath(cwd)
        except OSError:
            return self.fail(caller, InvalidPayload("the current folder is gone; give an absolute `cwd`"))
        if not isinstance(arguments, Mapping):
            return self.fail(caller, InvalidPayload("the arguments must be a mapping of names to values"), folder)
        return self.check_call(ToolCall(caller, arguments, folder, self._env if env is None else env))

    def check_call(self, call: ToolCall) -> Decision:
        """Never raises: a crash is a refusal in enforce mode, and a warning in audit mode."""
        try:
            decision, findings = self.preview(call)
        except Exception as error:
            return self.fail(call.caller, error, call.cwd)
        checked_again = decision.rulings and all(getattr(r.subject, "deferred", False) for r in decision.rulings)
        return self._record(
            decision, replace(call.caller, precheck=True) if checked_again else call.caller, findings.text
        )

    def preview(self, call: ToolCall) -> tuple[Decision, Findings]:
        """Decide without recording."""
        policy, notes = self._workspace_files.tighten(call.cwd)
        findings = self._scanner.scan(call)
        subjects: list[Subject] = [*findings.destinations, *findings.gaps, *findings.faults]
        if findings.changes:
            subjects += self._protected.faults(findings.changes, call.cwd, self._workspace_files.find(call.cwd))
        return self._apply_mode(map(policy.evaluate, subjects), policy, call.caller, notes), findings

    def fail(self, caller: Caller, error: Exception, cwd: str | None = None, *, record: bool = True) -> Decision:
        """Decide and record a call that could not be examined: a bad payload, a crash, a passed deadline."""
        policy, notes = self.policy_in(cwd)
        fault = Fault(Reason.ERROR, f"netguard could not examine the call: {cause(error)}.")
        decision = self._apply_mode([policy.evaluate(fault)], policy, caller, (*notes, fault.detail))
        return self._record(decision, caller) if record else decision

    def may_resolve(
        self, destination: Destination, caller: Caller, *, cwd: str | None = None, listed: bool = False
    ) -> bool:
        """Whether netguard may look this name up in order to dial it. Records nothing: `admit` must follow."""
        policy, _ = self._policy_for_dialling(cwd)
        return not self._apply_mode([policy.evaluate_dial(destination, listed=listed)], policy, caller).blocked

    def admit(
        self,
        destination: Destination,
        caller: Caller,
        addresses: Sequence[str] = (),
        *,
        cwd: str | None = None,
        listed: bool = False,
    ) -> Decision:
        """Decide and record a connection that netguard itself opens, with every address that its name resolved to."""
        policy, notes = self._policy_for_dialling(cwd)
        # A proxy asks the same question thousands of times. A workspace file may change, so its answers are not kept.
        question = (destination, tuple(addresses), listed, caller.can_ask)
        is_plain = policy is self.policy and not notes and not destination.url
        if not (is_plain and (decision := self._admitted.get(question))):
            ruling = policy.evaluate_dial(destination, addresses, listed=listed)
            decision = self._apply_mode([ruling], policy, caller, notes)
            if is_plain and len(self._admitted) < _ADMISSIONS_KEPT:
                self._admitted[question] = decision
        return self._record(decision, caller)

    def judge(
        self, subjects: Iterable[Subject], caller: Caller, *, cwd: str | None = None, firm: bool = False
    ) -> Decision:
        """Decide and record what netguard does not dial, such as a search result. `firm` refuses in audit mode too."""
        policy, notes = self.policy_in(cwd)
        rulings = [replace(policy.evaluate(subject), firm=firm) for subject in subjects]
        return self._record(self._apply_mode(rulings, policy, caller, notes), caller)

    def record_ending(self, decision: Decision, caller: Caller, ending: Ending) -> None:
        """Record that an admitted connection closed or failed. Raises AuditUnavailable."""
        self.log.record_ending(decision.rulings[0], caller, decision.mode, ending)

    def tool(self, name: str) -> Callable[[F], F]:
        """Guard a function as the tool `name`: it raises EgressDenied before its body runs."""

        def decorate(function: F) -> F:
            signature = inspect.signature(function)

            def check(*args: Any, **kwargs: Any) -> None:
                decision = self.check(
                    name, name_arguments(name, _bind(signature, args, kwargs), self._scanner.settings)
                )
                for warning in decision.warnings:
                    warnings.warn(warning, RuntimeWarning, stacklevel=3)
                if decision.blocked:
                    raise EgressDenied(decision)

            @functools.wraps(function)
            def guarded(*args: Any, **kwargs: Any) -> Any:
                check(*args, **kwargs)
                return function(*args, **kwargs)

            @functools.wraps(function)
            async def guarded_async(*args: Any, **kwargs: Any) -> Any:
                check(*args, **kwargs)
                return await function(*args, **kwargs)

            return cast(F, guarded_async if inspect.iscoroutinefunction(function) else guarded)

        return decorate

    @functools.cached_property
    def _protected(self) -> ProtectedPaths:
        return ProtectedPaths([self.file, *map(Path, self.policy.config.rule_files)], self.log.path, self._env)

    def policy_in(self, cwd: str | None) -> tuple[Policy, tuple[str, ...]]:
        """The policy as the workspace files tighten it in a folder, and a warning for each that is void."""
        return self._workspace_files.tighten(cwd) if cwd else (self.policy, ())

    def _policy_for_dialling(self, cwd: str | None) -> tuple[Policy, tuple[str, ...]]:
        return self._workspace_files.tighten_as_lately(cwd) if cwd else (self.policy, ())

    def _apply_mode(
        self, rulings: Iterable[Ruling], policy: Policy, caller: Caller, notes: tuple[str, ...] = ()
    ) -> Decision:
        if self.broken:
            advice = f"the policy does not load, so nothing may reach the network. Ask the user to fix {self.broken}"
            rulings = [Ruling(ruling.subject, Verdict.DENIED, Reason.ERROR, advice=advice) for ruling in rulings]
            notes = (*notes, f"the policy does not load: {self.broken}")
        return Decision(tuple([_with_outcome(ruling, policy.mode, caller) for ruling in rulings]), policy.mode, notes)

    def _record(self, decision: Decision, caller: Caller, text: str = "") -> Decision:
        if not decision.rulings:
            return decision
        try:
            self.log.record(decision, caller, text)
        except Exception as error:
            fault = Fault(Reason.ERROR, f"the decision cannot be recorded: {cause(error)}.")
            unrecorded = _with_outcome(self.policy.evaluate(fault), decision.mode, caller)
            return Decision((*decision.rulings, unrecorded), decision.mode, (*decision.warnings, fault.detail))
        return decision


def _with_outcome(ruling: Ruling, mode: Mode, caller: Caller) -> Ruling:
    if caller.confined and isinstance(ruling.subject, Gap) and ruling.reason is not Reason.ERROR:
        return Ruling(ruling.subject, Verdict.ALLOWED, rule="unresolved:confined", outcome=Outcome.ALLOWED)
    if ruling.verdict is Verdict.ALLOWED:
        outcome = Outcome.ALLOWED
    elif mode is Mode.AUDIT and not ruling.firm:
        outcome = Outcome.LOGGED
    else:
        outcome = Outcome.ASKED if ruling.verdict is Verdict.ASK and caller.can_ask else Outcome.BLOCKED
    return replace(ruling, outcome=outcome)


def _label(value: object) -> str | None:
    """Frameworks name sessions and calls by UUIDs and numbers too."""
    return None if value is None else str(value)


def _bind(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, object]:
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return {**bound.arguments, **kwargs}
