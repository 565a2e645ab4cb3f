"""From a decision to its events, and from those to lines in the log."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from netguard import paths
from netguard.audit import identity, ocsf
from netguard.audit.event import Alert, Change, End, NetworkEvent, Occurrence, Who
from netguard.audit.event import Ending as Ending
from netguard.audit.journal import sign_off as sign_off
from netguard.audit.ocsf import as_line, request_mark
from netguard.audit.record import Record
from netguard.audit.segments import spool_path as spool_path
from netguard.audit.series import Forms
from netguard.audit.series import Series as Series
from netguard.audit.writer import Writer
from netguard.errors import AuditUnavailable, why_unavailable
from netguard.model import Caller, Channel, Decision, Fault, Gap, Mode, Outcome, Reason, Ruling
from netguard.policy.model import Policy

LARGE_UPLOAD = 1 << 20  # bytes from which a Close record says whether its host is new

_ANSWER_ON_STDOUT = ("hook", "fetch", "search")  # a record there would spoil the answer
_ALERTS = {Reason.TAMPERING: Alert.TAMPERING, Reason.DENYLIST: Alert.DENY_LIST}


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

    def record(self, decision: Decision, caller: Caller, text: str = "", env: Mapping[str, str] | None = None) -> None:
        """One line for each destination and each kind of gap. `text` is the command or query, and `env` the call's."""
        new_hosts: list[str] = []
        try:
            writer = self._current_writer()
            lines = [as_line(record) for record in self._records(writer, decision, caller, text, env, new_hosts)]
            may_be_recorded = caller.retry or time.monotonic() >= caller.retry_from
            written_if = request_mark(caller.request) if may_be_recorded and caller.request else None
            writer.append(lines, caller.source not in _ANSWER_ON_STDOUT, written_if)
        except OSError as error:
            if self._writer and new_hosts:
                self._writer.memory.forget(new_hosts)  # their alerts are in no record yet
            raise self._unavailable(error) from error

    def record_openings(self, openings: Iterable[tuple[Series, str]]) -> None:
        """Further connections of a proxy, each by its id, in one write. `record` has had the first of each series."""
        try:
            writer, moment, lines = self._current_writer(), ocsf.now(), []
            for series, connection in openings:
                forms = series.forms if series.forms and series.writer is writer else self._new_forms(writer, series)
                lines.append(forms.opening(connection, moment))
            writer.append(lines, True)
        except OSError as error:
            raise self._unavailable(error) from error

    def record_endings(self, endings: Iterable[tuple[Series, Ending]]) -> None:
        """In one write, which costs a busy proxy far less than one for each."""
        try:
            writer, may_stream, lines = self._current_writer(), True, []
            for series, ending in endings:
                if series.forms and series.writer is writer and not ending.failure and ending.bytes_out < LARGE_UPLOAD:
                    lines.append(series.forms.closing(ending))
                else:
                    may_stream &= series.caller.source not in _ANSWER_ON_STDOUT
                    lines.append(as_line(self._ending_record(writer, series, ending)))
            writer.append(lines, may_stream)
        except OSError as error:
            raise self._unavailable(error) from error

    def record_change(self, change: Change) -> str | None:
        """Add to the file of changes. This and the next two never raise: they give a warning if they fail."""
        return self.note_policy() or self._warning_from(lambda writer: writer.journal.add(change))

    def note_policy(self) -> str | None:
        """Record that the policy is new or changed, or its mode switched, unless some process already has."""
        return self._warning_from(lambda writer: writer.journal.note_policy())

    def checkpoint(self) -> str | None:
        """Sign all that is unsigned. With nothing new it is still written, as a sign of life."""
        return self.note_policy() or self._warning_from(lambda writer: writer.journal.checkpoint(as_heartbeat=True))

    def _records(
        self,
        writer: Writer,
        decision: Decision,
        caller: Caller,
        text: str,
        env: Mapping[str, str] | None,
        new_hosts: list[str],
    ) -> Iterator[Record]:
        """The hosts that are seen for the first time are added to `new_hosts`."""
        precheck = caller.precheck and not decision.blocked
        who = self._who(decision, caller, env)
        text_digest = writer.digest_key.digest(text) if text else None
        for group in _groups(decision.rulings):
            ruling = group[0]
            urls = [writer.digest_key.digest(to.url) for each in group if (to := each.destination) and to.url]
            alerts = _alerts(ruling, caller, urls, None if precheck else writer)
            if Alert.FIRST_SEEN in alerts:
                new_hosts.append(ruling.subject.name)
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
            yield writer.mapper.map(event, occurrence)

    def _ending_record(self, writer: Writer, series: Series, ending: Ending) -> Record:
        decision, caller = series.decision, series.caller
        stage = End.UNREACHABLE if ending.failure else End.CLOSED
        event = _event(stage, decision.rulings[0], self._who(decision, caller, None), decision.mode, (), False)
        is_new = ending.bytes_out >= LARGE_UPLOAD and writer.memory.is_new(event.name, ending.started_ms / 1000)
        occurrence = Occurrence(
            caller.session, caller.process, caller.call_id, ending.connection, ending=ending, to_new_host=is_new
        )
        return writer.mapper.map(event, occurrence)

    def _new_forms(self, writer: Writer, series: Series) -> Forms:
        decision, caller = series.decision, series.caller
        (ruling,) = decision.rulings
        who, alerts = self._who(decision, caller, None), _alerts(ruling, caller, [], None)
        event = _event(ruling.outcome or Outcome.BLOCKED, ruling, who, decision.mode, alerts, False)
        opened = writer.mapper.map(event, Occurrence(caller.session, caller.process, caller.call_id, "any"))
        series.forms = Forms(opened, self._ending_record(writer, series, Ending(0, connection="any")))
        series.writer = writer
        return series.forms

    def _warning_from(self, action: Callable[[Writer], None]) -> str | None:
        try:
            action(self._current_writer())
        except OSError as error:
            return f"the change cannot be recorded: {self._unavailable(error)}"
        except AuditUnavailable as error:
            return f"the change cannot be recorded: {error}"
        return None

    def _current_writer(self) -> Writer:
        writer = self._writer
        if writer is None or (self._pace.is_due() and not writer.key.is_current()):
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

    def _unavailable(self, error: OSError) -> AuditUnavailable:
        file = error.filename or self._policy.config.spool_path or self.path
        return AuditUnavailable(f"cannot write {file}: {why_unavailable(error)}")


def record_changes(
    changes: Iterable[Change], path: paths.PolicyPath = None, env: Mapping[str, str] = paths.ENVIRONMENT
) -> list[str]:
    """For a command that has no guard: these, and the policy itself if it has changed. Gives warnings.

    A policy that does not load is no obstacle.
    """
    from netguard.policy.loading import load

    log = AuditLog(load(path, env, with_lists=False).policy, paths.state_dir(env), env)
    return list(dict.fromkeys(filter(None, [log.note_policy(), *map(log.record_change, changes)])))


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
        error=ruling.advice if ruling.reason is Reason.ERROR or _is_fault_of_connection(ruling) else None,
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


def _is_fault_of_connection(ruling: Ruling) -> bool:
    """No rule explains it. Its words are netguard's own, and name the cause, such as a pinned certificate."""
    subject = ruling.subject
    return isinstance(subject, Fault) and bool(subject.destination and subject.destination.channel is Channel.PROXY)
