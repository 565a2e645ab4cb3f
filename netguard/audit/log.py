"""From a decision to lines in the spool."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from netguard.audit import keys
from netguard.audit.alerts import AlertMemory
from netguard.audit.ocsf import Details, Ending, Mapper, request_mark
from netguard.audit.segments import spool_path as spool_path
from netguard.audit.spool import Spool
from netguard.errors import AuditUnavailable, why_unavailable
from netguard.model import Caller, Decision, Gap, Mode, Outcome, Ruling
from netguard.policy.model import Policy


class AuditLog:
    """Touches no file until there is something to record."""

    def __init__(self, policy: Policy, state: Path, env: Mapping[str, str]) -> None:
        self._policy = policy
        self._state = state
        self._env = env
        self._spool = Spool(spool_path(policy.config, state), state, policy.config.log)
        self._memory = AlertMemory(state / "alerts.sqlite", policy.config.alerts.distinct_urls_per_host)
        self._held: dict[int, tuple[list[bytes], list[str]]] = {}  # by thread: lines, and first-seen hosts

    @property
    def path(self) -> Path:
        return self._spool.path

    def record(self, decision: Decision, caller: Caller, text: str = "") -> None:
        """One line for each destination and each kind of gap. `text` is the command or query."""
        precheck = caller.precheck and not decision.blocked
        lines, new_hosts = [], []
        try:
            text_digest = self._digest_key.digest(text) if text else None
            for group in _groups(decision.rulings):
                details = self._details(group, caller, text_digest, precheck)
                if "first-seen" in details.alerts:
                    new_hosts.append(group[0].subject.name)
                lines.append(self._mapper.decision(group[0], caller, decision.mode, details))
            if held := self._held.get(threading.get_ident()):
                held[0].extend(lines)
                held[1].extend(new_hosts)
                return
            written_if = request_mark(caller.request) if caller.retry and caller.request else None
            self._spool.append(lines, self._key, written_if)
        except OSError as error:
            self._memory.forget(new_hosts)  # their alerts are in no record yet
            raise self._unavailable(error) from error

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """This thread's decisions are written at the end of the block, at once. Act on none of them before that."""
        lines, new_hosts = self._held[threading.get_ident()] = [], []
        try:
            yield
            if lines:
                self._spool.append(lines, self._key)
        except OSError as error:
            self._memory.forget(new_hosts)
            raise self._unavailable(error) from error
        finally:
            del self._held[threading.get_ident()]

    def record_ending(self, ruling: Ruling, caller: Caller, mode: Mode, ending: Ending) -> None:
        self.record_endings([(ruling, caller, mode, ending)])

    def record_endings(self, endings: Iterable[tuple[Ruling, Caller, Mode, Ending]]) -> None:
        """In one write, which costs a busy proxy far less than one for each."""
        try:
            self._spool.append([self._mapper.ending(*ending) for ending in endings], self._key)
        except OSError as error:
            raise self._unavailable(error) from error

    def _details(self, group: list[Ruling], caller: Caller, text_digest: str | None, precheck: bool) -> Details:
        destination = group[0].destination
        digests = [self._digest_key.digest(found.url) for each in group if (found := each.destination) and found.url]
        alerts: tuple[str, ...] = ("not-enforced",) if group[0].outcome is Outcome.LOGGED else ()
        if destination and not precheck:
            if self._memory.is_first_sighting(destination.host):
                alerts += ("first-seen",)
            session = digests and caller.session
            if session and self._memory.has_many_urls(self._key.digest(session), destination.host, digests):
                alerts += ("many-urls",)
        return Details(text_digest, digests[0] if digests else None, alerts, precheck)

    @functools.cached_property
    def _key(self) -> keys.Key:
        return keys.load_key(self._policy.config.hmac_key, self._state, self._env)

    @functools.cached_property
    def _digest_key(self) -> keys.Key:
        return keys.Key(os.urandom(32)) if self._policy.config.hmac_key.source == "ephemeral" else self._key

    @functools.cached_property
    def _mapper(self) -> Mapper:
        install_uid = self._policy.config.fleet.install_uid or keys.install_uid(self._state)
        return Mapper(self._policy, install_uid, self._key.id)

    def _unavailable(self, error: OSError) -> AuditUnavailable:
        return AuditUnavailable(f"cannot write {error.filename or self.path}: {why_unavailable(error)}")


def _groups(rulings: tuple[Ruling, ...]) -> list[list[Ruling]]:
    if len(rulings) == 1:
        return [[rulings[0]]]
    groups: dict[object, list[Ruling]] = {}
    for ruling in rulings:
        subject = ruling.subject
        what = subject.kind if isinstance(subject, Gap) else subject.target
        groups.setdefault((what, ruling.verdict, ruling.reason, ruling.rule), []).append(ruling)
    return list(groups.values())
