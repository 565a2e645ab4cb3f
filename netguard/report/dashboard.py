"""The report as one HTML file that needs no other."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2

from netguard import __version__, paths
from netguard.audit.counts.events import Event
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.tally import HOUR, Seen, Slot, Tally, total
from netguard.errors import NetguardError
from netguard.model import Outcome
from netguard.report.summary import Row, overall, rows, utc_time

MAX_ROWS = 2000  # of one table; the page says when there are more
NEW_FOR = 7 * 24 * HOUR  # without --since, a host is new for this long
_MAX_BARS = 96
_STEPS = (1, 2, 3, 6, 12, 24, 48, 168)  # hours a bar
_PAGE = Path(__file__).with_name("page")
_OUTCOMES = {
    Outcome.ALLOWED.value: "Allowed",
    Outcome.ASKED.value: "Asked",
    Outcome.LOGGED.value: "Let through by audit mode",
    Outcome.BLOCKED.value: "Blocked",
}


class Bar(NamedTuple):
    start: int
    outcomes: Counter[str]


class Chart(NamedTuple):
    bars: list[Bar]
    hours: int  # of each bar
    ceiling: int


class Who(NamedTuple):
    session: str | None
    agent: str | None
    device: str


class Session(NamedTuple):
    who: Who
    outcomes: Counter[str]
    seen: Seen


def write_dashboard(file: Path, tally: Tally, history: Tally, query: Query) -> None:
    """`history` reaches back to the start of the log, to tell which hosts are new."""
    page = render(tally, history, query).encode(errors="replace")
    try:
        if file.is_file() and not _may_replace(file):
            raise NetguardError(f"{file} exists and is no web page; it was left as it is")
        if file.exists() and not file.is_file():  # /dev/stdout, which must not be replaced
            file.write_bytes(page)
        else:
            paths.write_atomically(file, page)
    except OSError as error:
        raise NetguardError(f"cannot write {file}: {error.strerror}") from None


def _may_replace(file: Path) -> bool:
    """`--html decisions.ocsf.jsonl`, a slip for `--spool`, must not cost the log."""
    with file.open("rb") as stream:
        return file.suffix.lower() in (".html", ".htm") or stream.read(1) in (b"", b"<")


def render(tally: Tally, history: Tally, query: Query) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": "{:,}".format, "moment": _moment}
    script, whole, destinations = _asset("dashboard.js"), overall(tally), rows(tally, "destination")
    new_since = query.since or max(whole.last - NEW_FOR, 0)
    return environment.from_string(_asset("dashboard.html")).render(
        style=_asset("dashboard.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
        max_rows=MAX_ROWS,
        outcome_names=_OUTCOMES,
        filters=_filters(query),
        whole=whole,
        unreadable=tally.unreadable.lines,
        chart=chart(tally),
        destinations=destinations,
        new_since=new_since,
        new_hosts=_new_hosts(destinations, history, new_since),
        reasons=[row for row in rows(tally, "reason") if row.denied],
        rules=rows(tally, "rule"),
        tools=rows(tally, "tool"),
        sessions=sessions(tally),
    )


def _decisions(tally: Tally) -> Iterator[tuple[Event, Slot, Seen]]:
    for event, slots in tally.slots.items():
        if not event.is_ending:
            yield from ((event, slot, seen) for slot, seen in slots.items())


def chart(tally: Tally) -> Chart:
    counts = [(slot.hour, event.outcome, seen.times) for event, slot, seen in _decisions(tally)]
    if not counts:
        return Chart([], 1, 1)
    first, last = min(counts)[0], max(counts)[0]
    needed = (last - first) // (_MAX_BARS - 1) + 1
    step = next((step for step in _STEPS if step >= needed), needed)
    bars = {at: Bar(at * step * HOUR, Counter()) for at in range(first // step, last // step + 1)}
    for hour, outcome, times in counts:
        bars[hour // step].outcomes[outcome] += times
    highest = max(bar.outcomes.total() for bar in bars.values())
    unit = 4 * 10 ** max(len(str(highest)) - 2, 0)  # so that the four grid lines get round numbers
    return Chart(list(bars.values()), step, -(-highest // unit) * unit)


def sessions(tally: Tally) -> list[Session]:
    """The latest first."""
    groups: dict[Who, list[tuple[str, Seen]]] = {}
    for event, slot, seen in _decisions(tally):
        groups.setdefault(Who(slot.session, event.agent, event.machine), []).append((event.outcome, seen))
    found = [
        Session(
            who,
            sum((Counter({outcome: seen.times}) for outcome, seen in group), Counter()),
            total(seen for _, seen in group),
        )
        for who, group in groups.items()
    ]
    return sorted(found, key=lambda session: (-session.seen.last, repr(session.who)))


def _new_hosts(destinations: list[Row], history: Tally, since: int) -> list[Row]:
    known = {event.destination for event, seen in history.events.items() if seen.first < since}
    new = (row for row in destinations if row.name not in known and not row.name.startswith("("))
    return sorted(new, key=lambda row: -row.first)


def _filters(query: Query) -> list[str]:
    lists = {"session": query.sessions, "device": query.devices, "host": query.hosts, "tool": query.tools}
    said = [f"{name} {' or '.join(values)}" for name, values in (lists | {"verdict": query.verdicts}).items() if values]
    said += [f"since {_moment(query.since)}"] if query.since else []
    return said + ([f"until {_moment(query.until)}"] if query.until < FOREVER else [])


def _moment(milliseconds: int) -> str:
    return utc_time(milliseconds)[:16].replace("T", " ")


def _asset(name: str) -> str:
    return (_PAGE / name).read_text("utf-8")
