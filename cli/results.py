"""Telling the user what a command has changed in the policy, and recording that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from .common import say, warn

if TYPE_CHECKING:
    from netguard.audit.event import Change
    from netguard.policy.changes import Result
    from netguard.policy.written import WrittenEntry

_YEAR_5000 = 1e11  # stands for a later date, which not every system can show
_NAMED = 20  # entries that the output names


def report(result: "Result", policy_path: str | None, key: str | None = None) -> int:
    """Prints and records it, and gives the exit status. `key` is the list that was to be added to."""
    for line in _news(result):
        say(line)
    if result.allowed or result.denied or result.granted or result.removed:
        granted = [grant_change("grant", grant) for grant in result.granted]
        revoked = [grant_change("revocation", entry.value) for entry in result.removed if entry.rule.layer == "grant"]
        record_changes(policy_path, granted + revoked)
    elif not result.failures:
        say(f"Nothing new for `{key}` in {result.file}.")
    warn(dict.fromkeys(result.warnings))
    for failure in result.failures:
        say(f"netguard: {failure}", err=True)
    return 1 if result.failures else 0


def record_changes(policy_path: str | None, changes: "Iterable[Change]" = ()) -> None:
    """Record these, and the policy itself if it has changed."""
    from netguard.audit import log

    warn(log.record_changes(changes, policy_path))


def _news(result: "Result") -> Iterator[str]:
    for name, added in (("deny", result.denied), ("allow", result.allowed)):
        if added:
            yield f"Added to `{name}` in {result.file}: {listed(added)}"
    for grant in result.granted[:_NAMED]:
        yield f"Granted {described(grant)}."
    if len(result.granted) > _NAMED:
        yield f"Granted {len(result.granted) - _NAMED:,} more."
    for entry in result.removed:
        if entry.rule.layer == "grant":
            yield f"Removed from the grants: {described(entry.value)}"
        else:
            yield f"Removed from `{entry.rule.kind}` in {result.file}: {listed([entry.value])}"


def grant_change(kind: str, entry: "WrittenEntry") -> "Change":
    from netguard.audit.event import Change, ChangeKind
    from netguard.policy.written import as_mapping
    from netguard.times import end_of

    terms = as_mapping(entry)
    return Change(
        ChangeKind(kind),
        entries=(terms["host"],) if "host" in terms else (),
        commands=(terms["command"],) if "command" in terms else (),
        until=int(min(end_of(terms["until"]), _YEAR_5000) * 1000) if "until" in terms else None,
        session=str(terms["session"]) if "session" in terms else None,
        project=terms.get("project"),
    )


def listed(entries: "Sequence[WrittenEntry]") -> str:
    from netguard.policy.written import as_text

    shown = [entry if isinstance(entry, str) else as_text(entry) for entry in entries[:_NAMED]]
    more = f" and {len(entries) - _NAMED:,} more" if len(entries) > _NAMED else ""
    return ", ".join(shown) + more


def described(entry: "WrittenEntry") -> str:
    from datetime import datetime

    from netguard.policy.written import as_mapping
    from netguard.times import end_of

    grant = as_mapping(entry)
    what = grant.get("host") or f"the command `{grant['command']}`"
    limits = [f"{words} {grant[key]}" for key, words in (("project", "in"), ("session", "for session")) if key in grant]
    if "until" in grant:
        limits.append(f"until {datetime.fromtimestamp(min(end_of(grant['until']), _YEAR_5000)):%Y-%m-%d %H:%M:%S}")
    return " ".join([what, *limits]) if limits else f"{what} for good, ahead of the `ask` list"
