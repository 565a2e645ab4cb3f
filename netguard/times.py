"""Lengths of time and dates, as people write them."""

import re
from datetime import datetime, timedelta

_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([a-z]+)")
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 604_800),
}
_TIME_OF_DAY = re.compile(r":|[0-9]T[0-9]|[0-9] ?(?:[ap]\.?m\b|h\b|h[0-9])", re.I)  # 17:00, T1700, 5 pm, 17h
_BEFORE_AN_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-])", re.I)  # dateutil reads `UTC+2` as POSIX does, as -02:00


class UnclearDate(ValueError):
    pass


def duration(text: str) -> float | None:
    """The seconds in `10m`, `2 hours` or `1h30m`. None if it is no length of time."""
    text = text.strip().lower()
    parts = _DURATION.findall(text)
    if not parts or _DURATION.sub("", text).strip() or any(unit not in _UNITS for _, unit in parts):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in parts)


def end_of(text: str) -> float:
    """When a deadline passes, in seconds since 1970. A day with no time lasts to its end. Raises ValueError."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        moment = read_freely(text)
    try:
        return (moment if _TIME_OF_DAY.search(text) else moment + timedelta(days=1)).timestamp()
    except (OverflowError, OSError, ValueError):  # 9999-12-31, for "never"
        return float("inf") if moment.year > 2000 else 0.0


def read_freely(text: str) -> datetime:
    """A date such as `1 March 2027 17:00 UTC+2`. Raises ValueError, which is an UnclearDate if it has two readings."""
    from dateutil import parser, tz

    def zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
        if name and offset is None:
            raise UnclearDate(f"the zone `{name}` means different things in different places; write it like +02:00")
        return None if offset is None else tz.tzoffset(name, offset)

    plain = _BEFORE_AN_OFFSET.sub("", text)
    is_year_first = re.match(r"\s*[0-9]{4}\b", text) is not None
    try:
        # Two defaults show whether a part was left out, and two orders whether day and month can be told apart.
        usual = parser.parse(plain, default=datetime(2000, 1, 1), tzinfos=zone)
        is_whole = usual == parser.parse(plain, default=datetime(2004, 3, 2), tzinfos=zone)
        day_first = parser.parse(plain, dayfirst=not is_year_first, tzinfos=zone)
    except UnclearDate:
        raise
    except (ValueError, ArithmeticError):
        is_whole = False
    if not is_whole:
        raise ValueError(f"`{text}` is not a whole date; write it like 2027-03-01 or 2027-03-01T17:00Z")
    if usual != day_first:
        raise UnclearDate(f"`{text}` may be {usual:%Y-%m-%d} or {day_first:%Y-%m-%d}; write one of these")
    return usual
