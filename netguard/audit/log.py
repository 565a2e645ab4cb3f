"""From a decision to its events, and from those to lines in the log."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from netguard import paths
from netguard.audit import identity
from netguard.audit.event import OTHER_PROTOCOLS, Alert, Change, End, NetworkEvent, Occurrence, Who
from netguard.audit.event import Ending as Ending
from netguard.audit.journal import sign_off as sign_off
from netguard.audit.ocsf import as_line, request_mark
from netguard.audit.segments import spool_path as spool_path
from netguard.audit.writer import Writer
from netguard.errors import AuditUnavailable, why_unavailable
from netguard.model import Caller, Channel, Decision, Fault, Gap, Mode, Outcome, Reason, Ruling
from netguard.policy.model import Policy

LARGE_UPLOAD = 1 << 20  # bytes from which a Close record says whether its host is new

_ANSWER_ON_STDOUT = ("hook", "fetch", "search")  # a record there would spoil the answer
_ALERTS = {Reason.TAMPERING: Alert.TAMPERING, Reason.DENYLIST: Alert.DENY_LIST}


class _Batch(msgspec.Struct):
    lines: list[bytes] = []
    new_hosts: list[str] = []
    may_stream: bool = True


class AuditLog:
    """Touches no file until there is something to record."""

    def __init__(self, policy: Policy, state: Path, env: Mapping[str, str]) -> None:
        self.path = spool_path(policy.config, state)
        self._policy = policy
        self._state = state
        self._env = env
        self._job = identity.ci_job(env)
        self._writer: Writer | None = None
        self._pace = paths.Pace()
        self._held: dict[int, _Batch] = {}  # by thread

    def record(self, decision: Decision, caller: Caller, text: str = "", env: Mapping[str, str] | None = None) -> None:
        """One line for each destination and each kind of gap. `text` is the command or query, and `env` the call's."""
        held = self._held.get(threading.get_ident()) if self._held else None
        batch = held or _Batch()
        if caller.source in _ANSWER_ON_STDOUT:
            batch.may_stream = False
        try:
            writer = self._current_writer(held)
            if caller.connection and (again := writer.openings.again(decision, caller)):
                batch.lines.append(again)
            else:
                self._add_lines(batch, writer, decision, caller, text, env)
            if not held:
                may_be_recorded = caller.retry or time.monotonic() >= caller.retry_from
                written_if = request_mark(caller.request) if may_be_recorded and caller.request else None
                writer.append(batch.lines, batch.may_stream, written_if)
        except OSError as error:
            raise self._unavailable(error, batch) from error

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """This thread's decisions are written at the end of the block, at once. Act on none of them before that."""
        batch = self._held[threading.get_ident()] = _Batch()
        try:
            yield
            if batch.lines:
                self._current_writer(batch).append(batch.lines, batch.may_stream)
        except OSError as error:
            raise self._unavailable(error, batch) from error
        finally:
            del self._held[threading.get_ident()]

    def record_endings(self, endings: Iterable[tuple[Decision, Caller, Ending]]) -> None:
        """In one write, which costs a busy proxy far less than one for each."""
        batch = _Batch()
        try:
            writer = self._current_writer()
            for decision, caller, ending in endings:
                if caller.source in _ANSWER_ON_STDOUT:
                    batch.may_stream = False
                batch.lines.append(self._ending_line(writer, decision, caller, ending))
            writer.append(batch.lines, batch.may_stream)
        except OSError as error:
            raise self._unavailable(error, batch) from error

    def record_change(self, change: Change) -> str | None:
        """Add to the file of changes. This and the next two never raise: they give a warning if they fail."""
        return self.note_policy() or self._warning_from(lambda writer: writer.journal.add(change))

    def note_policy(self) -> str | None:
        """Record that the policy is new or changed, or its mode switched, unless some process already has."""
        return self._warning_from(lambda writer: writer.journal.note_policy())

    def checkpoint(self) -> str | None:
        """Sign all that is unsigned. With nothing new it is still written, as a sign of life."""
        return self.note_policy() or self._warning_from(lambda writer: writer.journal.checkpoint(as_heartbeat=True))

    def _add_lines(
        self,
        batch: _Batch,
        writer: Writer,
        decision: Decision,
        caller: Caller,
        text: str,
        env: Mapping[str, str] | None,
    ) -> None:
        precheck = caller.precheck and not decision.blocked
        who = self._who(decision, caller, env)
        text_digest = writer.digest_key.digest(text) if text else None
        for group in _groups(decision.rulings):
            ruling = group[0]
            urls = [writer.digest_key.digest(to.url) for each in group if (to := each.destination) and to.url]
            alerts = _alerts(ruling, caller, urls, None if precheck else writer)
            if Alert.FIRST_SEEN in alerts:
                batch.new_hosts.append(ruling.subject.name)
            event = _event(ruling.outcome or Outcome.BLOCKED, ruling, who, decision.mode, alerts, precheck)
            url_digest = urls[0] if urls else None
            occurrence = Occurrence(
                caller.session,
                caller.process,
                caller.call_id,
                caller.connection,
                caller.request,
                text_digest,
                url_digest,
            )
            record = writer.mapper.map(event, occurrence)
            batch.lines.append(as_line(record))
            if caller.connection and len(decision.rulings) == 1 and not (urls or text or Alert.FIRST_SEEN in alerts):
                writer.openings.keep(decision, caller, record)

    def _ending_line(self, writer: Writer, decision: Decision, caller: Caller, ending: Ending) -> bytes:
        is_usual = caller.connection and not ending.failure and ending.bytes_out < LARGE_UPLOAD
        if is_usual and (again := writer.closings.again(decision, caller, ending)):
            return again
        stage = End.UNREACHABLE if ending.failure else End.CLOSED
        event = _event(stage, decision.rulings[0], self._who(decision, caller, None), decision.mode, (), False)
        is_new = ending.bytes_out >= LARGE_UPLOAD and writer.memory.is_new(event.name, ending.started_ms / 1000)
        occurrence = Occurrence(
            caller.session, caller.process, caller.call_id, caller.connection, ending=ending, to_new_host=is_new
        )
        record = writer.mapper.map(event, occurrence)
        if is_usual:
            writer.closings.keep(decision, caller, record)
        return as_line(record)

    def _warning_from(self, action: Callable[[Writer], None]) -> str | None:
        try:
            action(self._current_writer())
        except OSError as error:
            return f"the change cannot be recorded: {self._unavailable(error, _Batch())}"
        except AuditUnavailable as error:
            return f"the change cannot be recorded: {error}"
        return None

    def _current_writer(self, batch: _Batch | None = None) -> Writer:
        """The lines of one batch all name one key, so that key stays until they are written."""
        writer = self._writer
        if writer is None or not ((batch and batch.lines) or not self._pace.is_due() or writer.key.is_current()):
            writer = self._writer = Writer(self._policy, self._state, self._env)
        return writer

    def _who(self, decision: Decision, caller: Caller, env: Mapping[str, str] | None) -> Who:
        project = decision.project
        return Who(
            caller.source,
            caller.tool,
            caller.agent,
            caller.program,
            caller.client,
            caller.client_address,
            self._job if env is None or env is self._env else identity.ci_job(env),
            project,
            identity.project_remote(project) if project else None,
        )

    def _unavailable(self, error: OSError, batch: _Batch) -> AuditUnavailable:
        if self._writer and batch.new_hosts:
            self._writer.memory.forget(batch.new_hosts)  # their alerts are in no record yet
        file = error.filename or self._policy.config.spool_path or self.path
        return AuditUnavailable(f"cannot write {file}: {why_unavailable(error)}")


def record_change(
    change: Change, env: Mapping[str, str] = paths.ENVIRONMENT, path: paths.PolicyPath = None
) -> str | None:
    """`AuditLog.record_change` for a command that has no guard. A policy that does not load is no obstacle."""
    from netguard.policy.loading import load

    return AuditLog(load(path, env).policy, paths.state_dir(env), env).record_change(change)


def _groups(rulings: tuple[Ruling, ...]) -> list[list[Ruling]]:
    """Rulings that one record stands for."""
    if len(rulings) == 1:
        return [[rulings[0]]]
    groups: dict[object, list[Ruling]] = {}
    for ruling in rulings:
        subject, destination = ruling.subject, ruling.destination
        what = subject.kind if isinstance(subject, Gap) else subject.target
        aim = subject.aim if isinstance(subject, Fault) else None
        how = (subject.origin.outline, destination and destination.access, aim)
        groups.setdefault((what, how, ruling.verdict, ruling.reason, ruling.rule, ruling.remedy), []).append(ruling)
    return list(groups.values())


def _alerts(ruling: Ruling, caller: Caller, url_digests: list[str], writer: Writer | None) -> tuple[Alert, ...]:
    """Without a writer, those that need no memory."""
    alerts: tuple[Alert, ...] = (Alert.NOT_ENFORCED,) if ruling.outcome is Outcome.LOGGED else ()
    if ruling.reason in _ALERTS:
        alerts += (_ALERTS[ruling.reason],)
    if writer and (destination := ruling.destination):
        host, session = destination.host, caller.session
        if writer.memory.is_first_sighting(host):
            alerts += (Alert.FIRST_SEEN,)
        if url_digests and session and writer.visits.has_many_urls(session, host, url_digests):
            alerts += (Alert.MANY_URLS,)
    return alerts


def _event(
    stage: Outcome | End, ruling: Ruling, who: Who, mode: Mode, alerts: tuple[Alert, ...], precheck: bool
) -> NetworkEvent:
    subject, destination = ruling.subject, ruling.destination
    event = NetworkEvent(
        stage,
        who,
        subject.name,
        subject.origin,
        ruling.verdict,
        mode,
        ruling.reason,
        ruling.rule,
        ruling.remedy,
        alerts,
        precheck,
        ruling.address,
        error=ruling.advice if ruling.reason is Reason.ERROR or _is_not_tcp(ruling) else None,
    )
    if isinstance(subject, Gap):
        return msgspec.structs.replace(event, gap=subject.kind)
    if isinstance(subject, Fault):
        event = msgspec.structs.replace(event, aim=subject.aim)
    if destination is None:
        return event
    return msgspec.structs.replace(
        event,
        channel=destination.channel,
        port=destination.port,
        scheme=destination.scheme,
        method=destination.method,
        access=destination.access,
    )


def _is_not_tcp(ruling: Ruling) -> bool:
    """`netguard run` stops these whatever the policy says, and only its own words name the socket and the option."""
    subject = ruling.subject
    if not isinstance(subject, Fault) or not subject.destination:
        return False
    return subject.destination.channel is Channel.PROXY and subject.destination.scheme in OTHER_PROTOCOLS
