"""Each kind of objection, with what it tells the model: why, and what to do next.

The words never hold a path, a query or other text of the call. A command in them must work as it is written.
"""

import json
import re
import shlex
from collections.abc import Iterator

from netguard import hosts
from netguard.model import (
    ANY_PORT,
    Access,
    Channel,
    Destination,
    Gap,
    GapKind,
    Layer,
    Reason,
    Requests,
    Rule,
    Ruling,
    Verdict,
)
from netguard.policy.conditions import Conditions, Context, Doubt
from netguard.policy.index import INTERPRETERS, Entry, knowing
from netguard.policy.model import Policy
from netguard.policy.patterns import Shape

_GAPS = {
    GapKind.COMPUTED_DESTINATION: (
        "the destination is not known until the call runs",
        "Write the host out in the call",
    ),
    GapKind.COMPUTED_COMMAND: ("what would run is not known until the call runs", "Write the command out in the call"),
    GapKind.DOWNLOADED_CODE: ("it runs downloaded code", "Save the code in one call and run the file in the next"),
    GapKind.PARSE_ERROR: ("the text does not parse", "Correct or simplify it"),
    GapKind.UNKNOWN_LANGUAGE: ("netguard cannot read this language", "Use bash, PowerShell, Python or JavaScript"),
    GapKind.BUDGET: ("the call is too large to scan", "Split it into smaller calls"),
}
_SSH = 22
_BRIEFLY = "10m"
_A_WHILE = "1h"
_WITH_PATH = re.compile(r"(?!list:)[^/]+(/(?!\d+(?::[\d-]+)?$).+)", re.I)  # and not a block of addresses


def broken(why: str) -> str:
    return f"the policy does not load, so nothing may reach the network. Ask the user to fix {why}"


def denied(policy: Policy, subject: Destination | Gap, rule: Rule, firm: bool) -> Ruling:
    remedy = None
    if rule.layer is Layer.USER and not policy.is_in_code and not rule.entry.startswith("list:"):
        remedy = f"netguard remove --from deny {shlex.quote(rule.entry)}{policy.option}"
    said = "the policy denies it. Do not try another route to it; if it is needed, tell the user."
    return Ruling(subject, Verdict.DENIED, Reason.DENYLIST, rule, said, firm, remedy=remedy)


def unresolved(policy: Policy, gap: Gap, verdict: Verdict, rule: Rule, context: Context) -> Ruling:
    why, step = _GAPS[gap.kind]
    outline, file = gap.origin.outline, gap.origin.file
    typed = gap.origin.typed or outline
    where = ", ".join(filter(None, (outline and f"`{outline}`", gap.detail, file and f"in {file}")))
    said = f"{why} ({where}). {step}." if where else f"{why}. {step}."
    # For `curl ... | sh`, an entry for `sh` would let any download run.
    is_too_wide = gap.kind is GapKind.DOWNLOADED_CODE and typed in INTERPRETERS
    remedy = _allow(policy, f"--command {shlex.quote(typed)}") if typed and not is_too_wide else None
    if remedy and is_open_ended(gap):
        remedy += f" --for {_BRIEFLY}"
        step = f"ask the user to run `{_for_session(remedy, context)}`"
        said += f" If that cannot be done, {step}. For that time, such a command can reach any host."
    elif remedy:
        remedy += f" --for {_A_WHILE}" if _asks_on_conditions(policy, rule) else ""
        said += f" {_request(remedy, context, 'If that cannot be done')}"
    return Ruling(gap, verdict, Reason.UNRESOLVED, rule, said, remedy=remedy)


def _asks_on_conditions(policy: Policy, rule: Rule) -> bool:
    entries = (entry for index in policy.lists.ask for entry in index.commands)
    return any(entry.rule == rule and entry.conditions != Conditions() for entry in entries)


def is_open_ended(gap: Gap) -> bool:
    """Whether an entry for its command would let later calls choose any host, as one for `curl "$URL"` would.

    It is not so where the host comes from a script or from the program's settings, as for `terraform plan`.
    """
    origin = gap.origin
    return (origin.typed or origin.outline) in INTERPRETERS or not (origin.file or gap.detail)


def ask(policy: Policy, destination: Destination, entry: Entry, context: Context, is_sure: bool = True) -> Ruling:
    """`is_sure` is False where the entry only may apply, as when the call's path is computed."""
    pattern = entry.pattern
    path = path_of(entry.rule) if is_sure else ""
    remedy = _allow(policy, shlex.quote(destination.target + path) if path else _entry(destination))
    # `netguard allow` outranks an ask entry for good only if that asks about all that is being allowed.
    names_less = (pattern.ports and not destination.port) or (pattern.path and not path)
    is_local = entry.rule.layer is Layer.PROJECT  # and the command may be run in another folder
    is_partial = not is_sure or entry.conditions or names_less or is_local
    if remedy and is_partial and pattern.shape is not Shape.ANY:
        remedy += f" --for {_A_WHILE}"
    said = "the policy wants a person's approval."
    if remedy:
        said += f" {_request(remedy, context, 'To approve it beforehand', 'the user can')}"  # the person reads this too
    conditions, requests = entry.conditions, None
    if conditions and (conditions.methods or conditions.access):
        requests = Requests(tuple(sorted(conditions.methods or ())), conditions.access)
    return Ruling(destination, Verdict.ASK, Reason.ALLOWLIST, entry.rule, said, remedy=remedy, asked_about=requests)


def path_of(rule: Rule | None) -> str:
    """Where the policy asks about one path, a yes is for that path and not for all of the host."""
    found = _WITH_PATH.fullmatch(rule.entry) if rule and rule.kind == "ask" else None
    return found[1] if found else ""


def unlisted(policy: Policy, destination: Destination, context: Context, untrusted: Entry | None) -> Ruling:
    remedy = _allow(policy, _entry(destination))
    rule = None
    if untrusted:
        remedy = f"netguard trust {shlex.quote(untrusted.rule.file or '')}"
        said = (
            "only the project's file lists it, and that is not trusted: it is new, or was edited or moved. "
            f"Ask the user to read that file and run `{remedy}`."
        )
    elif limited := limit_on_requests(policy, destination, context):
        rule, limit = limited
        if destination.channel is Channel.PROXY and destination.port == _SSH and remedy:
            said = f"that entry {limit}. Use https. {_request(remedy, context, 'To allow all that ssh can do there')}"
        else:  # allowing the whole host would undo the entry, and the path is not ours to repeat
            remedy = None
            step = _allow(policy, f"{_entry(destination)}/PATH")
            step = f"If it is needed, the user can allow its path, as in `{step}`." if step else _fixed(policy)
            said = f"that entry {limit}. {step}"
    else:
        if context.client and _is_for_some_clients(policy, destination.host):
            remedy = _allow(policy, shlex.quote(json.dumps({"host": destination.target, "client": context.client})))
        why = near_miss(policy, destination, context) or "it is not on the allow list"
        said = f"{why}. {_request(remedy, context) if remedy else _fixed(policy)}"
    return Ruling(destination, Verdict.DENIED, Reason.ALLOWLIST, rule, said, remedy=remedy)


def not_public(policy: Policy, destination: Destination, address: str, context: Context) -> Ruling:
    kind = hosts.classify(address)
    resolved = None if address == destination.host else address
    what = f"it resolves to {resolved}, a {kind} address" if resolved else f"it is a {kind} address"
    remedy = None if kind in hosts.NEVER_ALLOWED else _allow(policy, _entry(Destination(address, destination.port)))
    if kind in hosts.NEVER_ALLOWED:
        said = f"{what}, which no policy can allow."
    elif not remedy:
        said = f"{what}. {_fixed(policy)}"
    elif resolved and resolved.startswith(("198.18.", "198.19.")):
        said = f"{what}. If a VPN hands out such addresses, the user can add 198.18.0.0/15 to `allowPrivateAddresses`."
    elif resolved:
        said = (
            f"{what}. {_request(remedy, context, 'If that is intended')} `allowPrivateAddresses` allows a whole block."
        )
    else:
        said = f"{what}. {_request(remedy, context)}"
    rule = Rule("address", kind)
    return Ruling(destination, Verdict.DENIED, Reason.PRIVATE_ADDRESS, rule, said, address=resolved, remedy=remedy)


def limit_on_requests(policy: Policy, destination: Destination, context: Context) -> tuple[Rule, str] | None:
    """An allow entry that covers this host and port but not this request, with the words for its limit."""
    by_path = None
    for entry in _allowing(policy, destination.host):
        if limit := _request_limit(entry, destination, context):
            if entry.conditions and (entry.conditions.access or entry.conditions.methods):  # that says more
                return entry.rule, limit
            by_path = by_path or (entry.rule, limit)
    return by_path


def _is_for_some_clients(policy: Policy, host: str) -> bool:
    return any(entry.conditions and entry.conditions.clients for entry in _allowing(policy, host))


def _allowing(policy: Policy, host: str) -> Iterator[Entry]:
    for index in knowing(policy.lists.allow + policy.lists.granted, host):
        yield from index.for_host(host)


def _request_limit(entry: Entry, destination: Destination, context: Context) -> str | None:
    conditions, ports = entry.conditions, entry.pattern.ports
    if ports and destination.port and destination.port not in ports:
        return None
    if conditions and not conditions.hold_for_caller(context, destination.origin.program, Doubt.FAILS):
        return None
    if conditions and (limit := _limit_of_conditions(conditions, destination)):
        return limit
    if not entry.pattern.path:
        return None
    if destination.path is None:
        return "covers one path, and the path of this request is not known"
    return "covers another path"


def _limit_of_conditions(conditions: Conditions, destination: Destination) -> str | None:
    if conditions.access is Access.READ and destination.access is None:
        return "allows only reading, and netguard cannot see whether this request only reads, as over ssh"
    if conditions.access is Access.READ and destination.access is not Access.READ:
        return "allows only reading, and this request sends data"
    if conditions.methods and destination.method not in conditions.methods:
        unseen = "" if destination.method else ", and netguard cannot see this request's method"
        return f"allows only {', '.join(sorted(conditions.methods))}{unseen}"
    return None


def near_miss(policy: Policy, destination: Destination, context: Context) -> str | None:
    """Why an entry that looks as if it allowed the destination does not."""
    if (near := next(_allowing(policy, destination.host), None)) is None:
        parent = destination.host.partition(".")[2]
        above = next(_allowing(policy, parent), None) if "." in parent else None
        return f"{above.rule} does not cover subdomains, as `**.{parent}` would" if above else None
    conditions = near.conditions
    if conditions and conditions.until is not None and conditions.until <= context.now:
        return f"{near.rule} has expired"
    if conditions and not conditions.hold_for_caller(context, destination.origin.program, Doubt.FAILS):
        return f"{near.rule} holds only for another project, session, agent, program or client"
    if destination.port == ANY_PORT:
        return f"{near.rule} covers some ports, and the port is not known"
    return f"{near.rule} covers another port"


def _allow(policy: Policy, arguments: str) -> str | None:
    return None if policy.lock or policy.is_in_code else f"netguard allow {arguments}{policy.option}"


def _fixed(policy: Policy) -> str:
    """Why no command would allow it."""
    if policy.lock:
        return "The policy is locked, so only its administrator can allow it."
    return "The policy is part of this program, so only its author can allow it."


def _request(remedy: str, context: Context, when: str = "If it is needed", who: str = "ask the user to") -> str:
    narrowest = _for_session(remedy, context)
    wider = (
        "" if narrowest == remedy or remedy.endswith(f" --for {_A_WHILE}") else " Without --session it holds for good."
    )
    return f"{when}, {who} run `{narrowest}`.{wider}"


def _for_session(remedy: str, context: Context) -> str:
    session = context.session if context.is_agent_session else None
    return f"{remedy} --session {session}" if session and re.fullmatch(r"\w[\w.:-]{0,127}", session) else remedy


def _entry(destination: Destination) -> str:
    target = destination.target
    if "." not in target and ":" not in target and target != "localhost":
        return f"{target}."  # `netguard allow` would take one bare word for a command
    return f"'{target}'" if "[" in target else target
