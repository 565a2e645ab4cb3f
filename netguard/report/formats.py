"""Results as YAML, JSON values and CSV."""

import csv
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from netguard.report.summary import local_time, rows, utc_time
from netguard.report.tally import Seen, Tally, total
from netguard.terminal import printable
from netguard.yamlfile import quoted

if TYPE_CHECKING:  # these load the policy layer, which a plain summary does without
    from netguard.report.replay import Change, Replay
    from netguard.report.suggest import Entry, Suggestions


_NAMED = 8  # hosts listed behind one entry


def suggestions_yaml(found: "Suggestions") -> str:
    lines = ["allow:" if found.kept or found.new else "allow: []"]
    for title, entries, prefix in (
        ("In the policy already", found.kept, ""),
        ("New", found.new, ""),
        ("Held back: allow these only after a look", found.held, "# "),
    ):
        width = min(max((len(entry.entry) for entry in entries), default=0), 44) + 2
        lines += [f"  # {title}"] if entries else []
        lines += [f"  {prefix}- {quoted(entry.entry):{width}}  # {_comment(entry)}" for entry in entries]
    if found.shut:
        lines.append("# Some of these names resolved to private addresses, and are refused until you open those too:")
        lines.append(f"# allowPrivateAddresses: [{', '.join(map(quoted, found.shut))}]")
    if found.gaps:
        lines.append(f"# {_calls(found.gaps)} had no known destination. No entry covers those; `unresolved` decides.")
    if found.never:
        lines.append(f"# Left out: {_calls(found.never)} that no entry should allow, such as to denied hosts.")
    return "\n".join(lines)


def _calls(number: int) -> str:
    return f"{number:,} call{'' if number == 1 else 's'}"


def _comment(entry: "Entry") -> str:
    if not entry.seen.times:
        return "never used in these records"
    more = f" and {len(entry.covers) - _NAMED} more" if len(entry.covers) > _NAMED else ""
    sightings = f"{_calls(entry.seen.times)}, first {local_time(entry.seen.first)}, last {local_time(entry.seen.last)}"
    covers = f"covers {', '.join(entry.covers[:_NAMED])}{more}" if entry.covers else ""
    comment = "; ".join(filter(None, (entry.note, sightings, covers)))
    return printable(comment)


def suggestions_json(found: "Suggestions") -> dict[str, Any]:
    def described(entries: list["Entry"]) -> list[dict[str, Any]]:
        return [{"entry": e.entry, **_sightings(e.seen), "note": e.note, "covers": e.covers} for e in entries]

    return {
        "allow": [entry.entry for entry in (*found.kept, *found.new)],
        "kept": described(found.kept),
        "new": described(found.new),
        "held_back": described(found.held),
        "private_addresses": found.shut,
        "unresolved": found.gaps,
        "never_suggested": found.never,
    }


def changes(replay: "Replay") -> Iterator[tuple[str, list[tuple["Change", Seen]]]]:
    for name, table in zip(replay._fields[:-1], replay[:-1], strict=True):
        yield name, sorted(table.items(), key=lambda row: (-row[1].times, row[0]))


def replay_json(replay: "Replay") -> dict[str, Any]:
    counts = {name: total(seen for _, seen in found).times for name, found in changes(replay)}
    listed = [
        {"change": name, **change._asdict(), **_sightings(seen)}
        for name, found in changes(replay)
        for change, seen in found
    ]
    return {**counts, "unchanged": replay.unchanged, "changes": listed}


def _sightings(seen: Seen) -> dict[str, Any]:
    first, last = (utc_time(seen.first), utc_time(seen.last)) if seen.times else (None, None)
    return {"decisions": seen.times, "first_seen": first, "last_seen": last}


def destinations_csv(tally: Tally) -> str:
    header = ["destination", "decisions", "allowed", "denied", "blocked", "first_seen", "last_seen"]
    return _csv([header, *([*row[:5], utc_time(row.first), utc_time(row.last)] for row in rows(tally, "destination"))])


def replay_csv(replay: "Replay") -> str:
    header = ["change", "target", "why", "decisions", "first_seen", "last_seen"]
    return _csv([header, *(list(row.values()) for row in replay_json(replay)["changes"])])


def _csv(table: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_cell, row) for row in table])
    return text.getvalue()


def _cell(value: str | int) -> str | int:
    """A spreadsheet would run `=cmd|...`, and a terminal would obey an escape."""
    if isinstance(value, int):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
