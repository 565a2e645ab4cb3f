"""Which decisions a report is about."""

import fnmatch
import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

from netguard import hosts
from netguard.errors import NetguardError
from netguard.model import Outcome, Verdict
from netguard.report.events import Event, Who

FOREVER = 1 << 62

_AGO = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([a-z]+)(?: ago)?")
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 604_800),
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
    verdicts: tuple[str, ...] = ()
    detailed: bool = False  # count by hour and by session too

    @property
    def needs_who(self) -> bool:
        return bool(self.sessions or self.devices or self.detailed)

    def covers(self, when: int) -> bool:
        return self.since <= when < self.until

    def wants(self, event: Event) -> bool:
        return (
            (not self.verdicts or any(_has_verdict(event, verdict) for verdict in self.verdicts))
            and (not self.tools or event.tool.lower() in self.tools)
            and (not self.hosts or any(_is_host(event.destination, pattern) for pattern in self.hosts))
        )

    def wants_who(self, who: Who) -> bool:
        names = (who.device.lower(), (who.device_uid or "").lower())
        return (not self.sessions or who.session in self.sessions) and (
            not self.devices or any(name in self.devices for name in names)
        )


def _has_verdict(event: Event, verdict: str) -> bool:
    if verdict == Outcome.BLOCKED:
        return event.outcome == verdict
    return event.denied if verdict == Verdict.DENIED else event.verdict == verdict


def _is_host(host: str, pattern: str) -> bool:
    return host == pattern.removeprefix("**.") or fnmatch.fnmatchcase(host, pattern)


def host_filter(text: str) -> str:
    """A host in any spelling, a name such as `registry:go`, or a pattern with `*`."""
    text = text.strip().lower()
    if "/" in text or re.fullmatch(r"(\[.*\]|[^:]*):[0-9]+", text):
        raise NetguardError(f"--host takes a host without scheme, port or path, such as `*.example.com`, not `{text}`")
    return text if "*" in text else hosts.canonical_address(text) or text


def parse_time(text: str, now: datetime) -> int:
    """Milliseconds since 1970. A time without a zone is local, and a day means its start."""
    spelling = " ".join(text.lower().split())
    try:
        if (found := _AGO.fullmatch(spelling)) and found[2] in _UNITS:
            if text.strip().endswith("M") and found[2] == "m":
                raise NetguardError(f"`{text}` may mean minutes or months; write `{found[1]}m`, or a number of days")
            return max(round((now.timestamp() - float(found[1]) * _UNITS[found[2]]) * 1000), 0)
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
    from dateutil import parser, tz

    def zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
        if name and offset is None:
            raise NetguardError(f"the zone `{name}` means different things in different places; write it like +02:00")
        return None if offset is None else tz.tzoffset(name, offset)

    try:
        return parser.isoparse(text.upper())
    except ValueError:
        if re.search(r"(?:UTC|GMT) ?[+-]", text, re.I):  # dateutil reads these the POSIX way, with the sign reversed
            text = re.sub(r"(?:UTC|GMT) ?", "", text, flags=re.I)
    # Two defaults show a part that was left out; two orders show a day that could be a month.
    year_first = bool(re.match(r"[0-9]{4}\D", text))
    readings = {
        parser.parse(text, default=default, dayfirst=day_first and not year_first, tzinfos=zone)
        for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))
    }
    if len(readings) > 1:
        raise NetguardError(f"`{text}` could be more than one date; write year-month-day, as in 2026-05-01")
    return readings.pop()
