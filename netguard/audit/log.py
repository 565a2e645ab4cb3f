"""From a decision to lines in the spool."""

import functools
from collections.abc import Mapping
from pathlib import Path

from netguard.audit import keys
from netguard.audit.alerts import AlertMemory
from netguard.audit.ocsf import Ending, Mapper, Record
from netguard.audit.spool import SPOOL_FILE, Spool
from netguard.errors import AuditUnavailable
from netguard.model import Caller, Decision, Gap, Mode, Outcome, Ruling
from netguard.policy.evaluator import Policy
from netguard.policy.schema import Config


def spool_path(config: Config, state: Path) -> Path:
    return Path(config.spool_path) if config.spool_path else state / SPOOL_FILE


class AuditLog:
    """Touches no file until there is something to record."""

    def __init__(self, policy: Policy, state: Path, env: Mapping[str, str]) -> None:
        self._policy = policy
        self._state = state
        self._env = env
        self._spool = Spool(spool_path(policy.config, state))
        self._memory = AlertMemory(state / "alerts.sqlite", policy.config.alerts.distinct_urls_per_host)

    @property
    def path(self) -> Path:
        return self._spool.path

    def record(self, decision: Decision, caller: Caller, text: str = "") -> None:
        """One line for each destination and each kind of gap. `text` is the command or query."""
        groups: dict[object, list[Ruling]] = {}
        for ruling in decision.rulings:
            subject = ruling.subject
            what = subject.kind if isinstance(subject, Gap) else subject.target
            groups.setdefault((what, ruling.verdict, ruling.reason), []).append(ruling)
        try:
            shared: Record = {"key_id": self._key.id, "text_digest": self._key.digest(text) if text else None}
            if caller.precheck and not decision.blocked:
                shared["precheck"] = True
            self._spool.append([self._line(group, caller, decision.mode, shared) for group in groups.values()])
        except OSError as error:
            raise self._unavailable(error) from error

    def record_ending(self, ruling: Ruling, caller: Caller, mode: Mode, ending: Ending) -> None:
        try:
            self._spool.append([self._mapper.ending(ruling, caller, mode, ending)])
        except OSError as error:
            raise self._unavailable(error) from error

    def _line(self, group: list[Ruling], caller: Caller, mode: Mode, shared: Record) -> Record:
        ruling = group[0]
        destination = ruling.destination
        digests = [self._key.digest(found.url) for each in group if (found := each.destination) and found.url]
        alerts = ["not-enforced"] if ruling.outcome is Outcome.LOGGED else []
        if destination and "precheck" not in shared:
            if self._memory.is_first_sighting(destination.host):
                alerts.append("first-seen")
            if digests and caller.session:
                session = self._key.digest(caller.session)
                if self._memory.has_many_urls(session, destination.host, digests):
                    alerts.append("many-urls")
        details = {**shared, "url_digest": digests[0] if digests else None, "alerts": alerts or None}
        return self._mapper.decision(ruling, caller, mode, bool(alerts), details)

    @functools.cached_property
    def _key(self) -> keys.Key:
        return keys.load_key(self._policy.config.hmac_key, self._state, self._env)

    @functools.cached_property
    def _mapper(self) -> Mapper:
        return Mapper(self._policy, self._policy.config.fleet.install_uid or keys.install_uid(self._state))

    def _unavailable(self, error: OSError) -> AuditUnavailable:
        return AuditUnavailable(f"cannot write {error.filename or self.path}: {error.strerror}")
