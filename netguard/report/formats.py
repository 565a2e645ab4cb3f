"""Results as YAML, JSON values and CSV."""

import csv
import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from netguard.audit.counts.sightings import Seen
from netguard.audit.counts.tally import Tally
from netguard.report import words
from netguard.report.summary import Breakdown, bytes_out
from netguard.report.words import local_time, utc_time
from netguard.terminal import printable
from netguard.yamlfile import quoted

if TYPE_CHECKING:  # these load the policy layer, which a plain summary does without
    from netguard.report.replay import Change, Effect, Replay
    from netguard.report.suggest import Entry, Suggestions


_NAMED = 8  # hosts listed behind one entry


def suggestions_yaml(found: "Suggestions") -> str:
    lines = ["allow:" if found.kept or found.new else "allow: []"]
    for title, entries, prefix in (
        ("In the policy already", found.kept, ""),
        ("New", found.new, ""),
        ("Held back: allow these only after a look", found.held, "# "),
    ):
        texts = [entry_yaml(entry.written) for entry in entries]
        width = min(max(map(len, texts), default=0), 46)
        lines += [f"  # {title}"] if entries else []
        lines += [
            f"  {prefix}- {text:{width}}  # {_comment(entry)}" for text, entry in zip(texts, entries, strict=True)
        ]
    if found.shut:
        lines.append("# Some of these names resolved to private addresses, and are refused until you open those too:")
        lines.append(f"# allowPrivateAddresses: [{', '.join(map(quoted, found.shut))}]")
    if found.gaps:
        lines.append(
            f"# {_calls(found.gaps)} had no known destination. No entry above covers those; `unresolved` decides."
        )
    if found.never:
        lines.append(f"# Left out: {_calls(found.never)} that no entry should allow, such as to denied hosts.")
    return "\n".join(lines)


def entry_yaml(written: object) -> str:
    """On one line, with every text in quotes."""
    if isinstance(written, Mapping):
        return f"{{{', '.join(f'{key}: {entry_yaml(value)}' for key, value in written.items())}}}"
    if isinstance(written, list | tuple):
        return f"[{', '.join(map(entry_yaml, written))}]"
    return "null" if written is None else quoted(str(written))


def _calls(number: int) -> str:
    return words.counted(number, "call")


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
        return [
            {
                "entry": each.entry,
                "written": each.written,
                **_sightings(each.seen),
                "note": each.note,
                "covers": each.covers,
            }
            for each in entries
        ]

    return {
        "allow": [entry.written for entry in (*found.kept, *found.new)],
        "kept": described(found.kept),
        "new": described(found.new),
        "held_back": described(found.held),
        "private_addresses": found.shut,
        "unresolved": found.gaps,
        "never_suggested": found.never,
    }


def ranked(replay: "Replay", effect: "Effect") -> list[tuple["Change", Seen]]:
    return sorted(replay.effects[effect].items(), key=lambda row: (-row[1].times, row[0]))


def replay_json(replay: "Replay") -> dict[str, Any]:
    from netguard.report.replay import Effect

    changed = [effect for effect in Effect if effect is not Effect.STILL_STOPPED]

    def listed(effect: "Effect") -> list[dict[str, Any]]:
        return [
            {"change": effect, "target": change.target, "why": change.why, **_sightings(seen)}
            | {"command": change.command, "project": change.project}
            for change, seen in ranked(replay, effect)
        ]

    return {
        **{effect.value: replay.decisions(effect) for effect in changed},
        "unchanged": replay.unchanged,
        "would_stop": replay.would_stop,
        "changes": [row for effect in changed for row in listed(effect)],
        "still_stopped": listed(Effect.STILL_STOPPED),
    }


def _sightings(seen: Seen) -> dict[str, Any]:
    first, last = (utc_time(seen.first), utc_time(seen.last)) if seen.times else (None, None)
    return {"decisions": seen.times, "first_seen": first, "last_seen": last}


def destinations_csv(tally: Tally) -> str:
    sent = bytes_out(tally)
    seen = tally.by_destination()
    header = ["destination", "decisions", "allowed", "denied", "blocked", "first_seen", "last_seen"]
    table: list[list[Any]] = [[*header, "would_stop", "asked", "bytes_out"]]
    for row in Breakdown(tally).rows("destination"):
        counts = [row.decisions, row.allowed, row.denied, row.blocked]
        times = [utc_time(seen[row.name].first), utc_time(seen[row.name].last)]
        table.append([row.name, *counts, *times, row.would_stop, row.asked, sent.get(row.name, 0)])
    return _csv(table)


def replay_csv(replay: "Replay") -> str:
    header = ["change", "target", "why", "decisions", "first_seen", "last_seen", "command", "project"]
    return _csv([header, *([row[name] for name in header] for row in replay_json(replay)["changes"])])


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
