"""Which decisions a report is about."""

import contextlib
import fnmatch
import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from typing import NamedTuple

from netguard import times
from netguard.audit.counts.events import Device, Event, Noted, What, Who
from netguard.errors import NetguardError
from netguard.model import NAMED_SETS, Outcome, Verdict

FOREVER = 1 << 62
VERDICTS: dict[str, Callable[[What], bool]] = {
    "allowed": lambda what: what.outcome == Outcome.ALLOWED,
    "would-stop": lambda what: what.outcome == Outcome.LOGGED,
    "asked": lambda what: what.outcome == Outcome.ASKED,
    "stopped": lambda what: what.outcome == Outcome.BLOCKED,
    "blocked": lambda what: what.outcome == Outcome.BLOCKED,
    "denied": lambda what: what.denied,
    "ask": lambda what: what.verdict == Verdict.ASK,
}

_DAYS_AGO = {"today": 0, "yesterday": 1}


class Query(NamedTuple):
    """An empty filter lets everything through; one with several values lets any of them through."""

    since: int = 0  # milliseconds, included
    until: int = FOREVER  # left out
    sessions: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()  # lower case
    hosts: tuple[str, ...] = ()  # from `host_filter`
    tools: tuple[str, ...] = ()  # lower case
    verdicts: tuple[str, ...] = ()  # of VERDICTS
    programs: tuple[str, ...] = ()  # lower case
    projects: tuple[str, ...] = ()  # folders, each with all below it; or remotes
    enclosing_projects: tuple[str, ...] = ()  # those that such a folder lies in, each without what is below it
    detailed: bool = False  # count by hour and by session too

    @property
    def needs_sessions(self) -> bool:
        return self.detailed or bool(self.sessions)

    @property
    def has_filters(self) -> bool:
        """Other than the window and the sessions, which apply as records are counted."""
        return any((self.devices, self.hosts, self.tools, self.verdicts, self.programs, self.projects))

    @property
    def counts_everything(self) -> bool:
        """And in the usual way. Its other filters apply to the sum."""
        return (self.since, self.until) == (0, FOREVER) and not self.needs_sessions

    def covers(self, when: int) -> bool:
        return self.since <= when < self.until

    def wants(self, event: Event) -> bool:
        return self.wants_what(event.what) and self.wants_who(event.who)

    def wants_what(self, what: What) -> bool:
        if self.verdicts and not any(VERDICTS[verdict](what) for verdict in self.verdicts):
            return False
        return not self.hosts or any(_is_host(what.destination, pattern) for pattern in self.hosts)

    def wants_who(self, who: Who) -> bool:
        if self.tools and who.tool.lower() not in self.tools:
            return False
        return self._wants_place(who.device, who.program, who.project, who.remote)

    def wants_change(self, change: Noted) -> bool:
        return self._wants_place(change.device, change.program, change.project, None)

    def wants_session(self, session: str | None) -> bool:
        return not self.sessions or session in self.sessions

    def wants_device(self, device: Device) -> bool:
        return not self.devices or any(name.lower() in self.devices for name in (device.hostname, device.uid) if name)

    def _wants_place(self, device: Device, program: str | None, project: str | None, remote: str | None) -> bool:
        return (
            self.wants_device(device)
            and (not self.programs or (program or "").lower() in self.programs)
            and (not self.projects or self._wants_project(project, remote))
        )

    def _wants_project(self, project: str | None, remote: str | None) -> bool:
        if remote in self.projects or project in self.enclosing_projects:
            return True
        return any(_is_within(project, folder) for folder in self.projects)


def _is_within(project: str | None, folder: str) -> bool:
    """By the text alone, and with either separator, as the records may come from another machine."""
    top = folder.rstrip("/\\")
    return project is not None and (project == top or project.startswith((f"{top}/", f"{top}\\")))


def _is_host(host: str, pattern: str) -> bool:
    return host == pattern.removeprefix("**.") or fnmatch.fnmatchcase(host, pattern)


def host_filter(text: str) -> str:
    """A host in any spelling, a name such as `registry:go`, or a pattern with `*`."""
    from netguard import hosts  # its URL parser takes a tenth of a short report's time to load

    text = text.strip().lower()
    if text.startswith("pack:"):
        raise NetguardError(f"records name hosts, not packs such as `{text}`; give a host, such as `*.example.com`")
    if "/" in text or re.fullmatch(r"(\[.*\]|[^:]*):[0-9]+", text):
        raise NetguardError(f"--host takes a host without scheme, port or path, such as `*.example.com`, not `{text}`")
    return text if "*" in text else hosts.canonical_address(text) or text


def host_named_in(text: str) -> str:
    """The same for a URL or `host:port` too, as a person pastes one from a refusal."""
    from netguard import hosts

    text = text.strip()
    if "*" in text or text.lower().startswith((*NAMED_SETS, "pack:")) or hosts.canonical_address(text):
        return host_filter(text)
    url = hosts.parse_url(text if "://" in text else f"https://{text}")
    return url.host if url else host_filter(text)


def parse_time(text: str, now: datetime) -> int:
    """Milliseconds since 1970. A time without a zone is local, and a day means its start."""
    spelling = " ".join(text.lower().split())
    try:
        if (seconds := times.duration(spelling.removesuffix(" ago"))) is not None:
            if re.search(r"[0-9] ?M\b", text):
                raise NetguardError(f"`{text}` may mean minutes or months; write a small `m`, or a number of days")
            return max(round((now.timestamp() - seconds) * 1000), 0)
        if re.fullmatch(r"[0-9]{1,3}", spelling):
            raise NetguardError(f"`{text}` needs a unit, as in {spelling}m, {spelling}h or {spelling}d")
        if spelling in _DAYS_AGO:
            moment = datetime.combine(now.date() - timedelta(_DAYS_AGO[spelling]), time())
        else:
            moment = now if spelling == "now" else _parse_date(text.strip())
        return max(round(moment.timestamp() * 1000), 0)
    except (ValueError, OverflowError, OSError):
        raise NetguardError(
            f"`{text}` is not a time; write 30m, 24h, 7d, 2w, yesterday, 2026-05-01 or 2026-05-01T09:00+02:00"
        ) from None


def _parse_date(text: str) -> datetime:
    from dateutil import parser

    with contextlib.suppress(ValueError):
        return parser.isoparse(text.upper())
    try:
        return times.read_freely(text)
    except times.UnclearDate as error:
        raise NetguardError(str(error)) from None
