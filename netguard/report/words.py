"""The plain words that the terminal and the page use for the codes in records."""

import functools
from datetime import datetime, timedelta

from netguard.audit.counts.events import Event, What, Who
from netguard.model import Channel, GapKind, Outcome, Reason, Verdict

# Every decision has exactly one outcome, so these four counts add up to all decisions.
OUTCOMES: dict[str, str] = {
    Outcome.ALLOWED: "allowed",
    Outcome.LOGGED: "would stop",  # it went ahead, and enforce mode would stop it
    Outcome.ASKED: "asked",
    Outcome.BLOCKED: "stopped",
}
REASONS: dict[str, str] = {
    Reason.ALLOWLIST: "not on the allow list",
    Reason.DENYLIST: "on the deny list",
    Reason.PRIVATE_ADDRESS: "not a public address",
    Reason.SCHEME: "a scheme that may not be fetched",
    Reason.CREDENTIALS: "credentials that are not accepted",
    Reason.REDIRECT: "a redirect that may not be followed",
    Reason.URL_LENGTH: "the URL is too long",
    Reason.INVALID_URL: "a malformed URL",
    Reason.INVALID_ARGUMENT: "a malformed argument",
    Reason.QUERY_LENGTH: "the query is too long",
    Reason.UNRESOLVED: "its destination is not known",
    Reason.TAMPERING: "tampering with netguard",
    Reason.ERROR: "netguard could not decide",
}
_AT_THE_PROXY: dict[str | None, str] = {
    Reason.SCHEME: "UDP or a Unix socket, which a run closes",
    Reason.INVALID_ARGUMENT: "netguard could not read the connection",
}
GAPS: dict[str, str] = {
    GapKind.COMPUTED_DESTINATION: "its destination is computed as it runs",
    GapKind.COMPUTED_COMMAND: "it runs a computed command",
    GapKind.DOWNLOADED_CODE: "it runs downloaded code",
    GapKind.PARSE_ERROR: "its text does not parse",
    GapKind.UNKNOWN_LANGUAGE: "netguard cannot read its language",
    GapKind.BUDGET: "it is too large to scan",
}
ALERTS = {
    "tampering": "tampering with netguard",
    "deny-list": "on the deny list",
    "first-seen": "a host not seen before",
    "many-urls": "many distinct URLs on one host",
    "not-enforced": "let through by audit mode",
}

_ASK = Verdict.ASK.value  # looking it up takes as long as all the rest of `reason`
_EPOCH = datetime(1970, 1, 1)
_TWO_DIGITS = [f"{number:02}" for number in range(60)]


def reason(what: What) -> str:
    """Why the policy objected. Empty if it did not."""
    if what.aim:
        return f"tampering: it would change {what.aim}"
    if what.gap and what.reason == Reason.UNRESOLVED:
        return GAPS.get(what.gap, what.gap)
    if what.verdict == _ASK:
        return "needs a person's approval"
    if is_outside_its_entry(what):
        return "its allow entry covers only other requests"
    if what.reason in _AT_THE_PROXY and what.channel == Channel.PROXY:
        return _AT_THE_PROXY[what.reason]
    return REASONS.get(what.reason or "", what.reason or "")


def is_outside_its_entry(what: What) -> bool:
    """Its rule is then the entry that allows other requests to the host, as one with `access: read` does."""
    return (what.rule or "").startswith("allow:") and what.reason == Reason.ALLOWLIST


@functools.lru_cache(1 << 16)
def command(who: Who) -> str | None:
    """What ran, as far as the record says: `git push`, or `make test > curl` where one led to the other."""
    return " > ".join(filter(None, (who.started_by, who.command or who.program))) or None


def rule_place(event: Event) -> str | None:
    file, line = event.who.rule_file, event.what.rule_line
    return f"{file}:{line}" if file and line else file


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.{1 if count < 10 and unit != 'B' else 0}f} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def local_time(milliseconds: int, precision: str = "minutes") -> str:
    return datetime.fromtimestamp(milliseconds // 1000).isoformat(" ", precision)


def utc_time(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{_utc_hour(hours)}:{_TWO_DIGITS[minutes]}:{_TWO_DIGITS[seconds]}Z"


@functools.lru_cache(1 << 12)
def _utc_hour(hours: int) -> str:
    return (_EPOCH + timedelta(hours=hours)).isoformat(timespec="hours")
