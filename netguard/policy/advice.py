"""What a refusal tells the model: why, and what to do next. Never a path, a query or other text of the call."""

from netguard import hosts
from netguard.hosts import AddressClass
from netguard.model import ANY_PORT, Destination, Gap, GapKind
from netguard.policy.index import PatternIndex

DENIED = "the policy denies it. Do not try another route to it; if it is needed, tell the user."

_GAPS = {
    GapKind.COMPUTED_DESTINATION: "the destination is not known until the call runs. Write the host out in the call",
    GapKind.COMPUTED_COMMAND: "what would run is not known until the call runs. Write the command out in the call",
    GapKind.DOWNLOADED_CODE: "it runs downloaded code. Save the code in one call and run the file in the next",
    GapKind.PARSE_ERROR: "the text does not parse. Correct or simplify it",
    GapKind.UNKNOWN_LANGUAGE: "netguard cannot read this language. Use bash, PowerShell, Python or JavaScript",
    GapKind.BUDGET: "the call is too large to scan. Split it into smaller calls",
}


def gap(found: Gap) -> str:
    why, _, step = _GAPS[found.kind].partition(". ")
    where = ", ".join(filter(None, (found.detail, found.origin.file and f"in {found.origin.file}")))
    if found.origin.file:  # a project's own script is not the model's to rewrite
        step += ", or ask the user to start the agent under `netguard run`, which decides each connection instead"
    return f"{why} ({where}). {step}." if where else f"{why}. {step}."


def ask(destination: Destination) -> str:
    return (
        "the policy wants a person's approval. To approve it for good, the user takes it off the `ask` list "
        f"and runs `netguard allow {_entry(destination)}`."
    )


def unlisted(destination: Destination, allowed: PatternIndex) -> str:
    entry, why = _entry(destination), "it is not on the allow list"
    if near := allowed.for_host(destination.host):
        if near.pattern.path and destination.path is None:
            why = f"{near.rule} covers one path, and the path of this request is not known"
        elif near.pattern.path:
            why = f"{near.rule} covers another path or port"
        elif destination.port == ANY_PORT:
            why = f"{near.rule} covers some ports, and the port is not known"
        else:
            why, entry = f"{near.rule} covers another port", _quoted(destination.target)
    elif "." in (parent := destination.host.partition(".")[2]) and (near := allowed.for_host(parent)):
        why = f"{near.rule} does not cover subdomains, as `**.{parent}` would"
    return f"{why}. If it is needed, ask the user to run `netguard allow {entry}`."


def not_public(destination: Destination, kind: AddressClass, resolved: str | None) -> str:
    what = f"it resolves to {resolved}, a {kind} address" if resolved else f"it is a {kind} address"
    if kind in hosts.NEVER_ALLOWED:
        return f"{what}, which no policy can allow."
    if resolved and resolved.startswith(("198.18.", "198.19.")):
        return f"{what}. If a VPN hands out such addresses, the user can add 198.18.0.0/15 to `allowPrivateAddresses`."
    if resolved:
        return f"{what}. If that is intended, ask the user to add its block to `allowPrivateAddresses`."
    return f"{what}. If it is needed, ask the user to run `netguard allow {_quoted(destination.target)}`."


def _entry(destination: Destination) -> str:
    return _quoted(Destination(destination.host).target)


def _quoted(entry: str) -> str:
    return f"'{entry}'" if "[" in entry else entry
