"""What is worth saying about a policy that loads, and the whole of it spelled out."""

import re
from collections.abc import Iterator
from typing import Any

from netguard.model import REGISTRY_PREFIX, Destination, Reason
from netguard.policy.evaluator import Policy
from netguard.policy.index import Entry
from netguard.policy.packs import PACK_PREFIX, pack_entries
from netguard.policy.patterns import Shape
from netguard.policy.tenants import covers_shared_hosting


def warnings(policy: Policy) -> list[str]:
    found = [f"`{key}` is a key of dsh-netguard and has no effect here" for key in policy.config.keys_without_effect()]
    if policy.config.hmac_key.source == "ephemeral":
        found.append("with an ephemeral `hmacKey` digests do not join across processes, and `verify` cannot work")
    for entry in policy.allow.entries:
        found += entry_warnings(policy, entry)
    return list(dict.fromkeys(found))


def entry_warnings(policy: Policy, entry: Entry) -> Iterator[str]:
    rule, pattern = entry
    if pattern.shape in (Shape.BELOW, Shape.TREE) and covers_shared_hosting(pattern.host):
        yield f"{rule} covers every customer of the shared hosting at {pattern.host}; name your own hosts"
    if pattern.host.startswith(REGISTRY_PREFIX) and not policy.registries[pattern.host]:
        yield f"{pattern.host} has no known host, as its tool is not installed; only the hook can apply it"
    if pattern.shape in (Shape.EXACT, Shape.BELOW) and not rule.startswith(f"allow:{PACK_PREFIX}"):
        host = pattern.host if pattern.shape is Shape.EXACT else f"any-name.{pattern.host}"
        ports = (pattern.ports[0], pattern.ports[-1]) if pattern.ports else (1, 65535)
        rulings = [policy.evaluate(Destination(host, port)) for port in ports]
        if all(ruling.reason is Reason.DENYLIST for ruling in rulings):
            yield f"{rule} cannot allow {pattern.host}, because {rulings[0].rule} wins"


def effective(policy: Policy) -> dict[str, Any]:
    """Every setting with its default, and what each pack and registry stands for. No secret."""
    shown = policy.config.model_dump(mode="json", by_alias=True, exclude_none=True)
    shown["mode"] = str(policy.mode)
    shown["deny"] += [entry.rule.removeprefix("deny:") for index in policy.deny[1:] for entry in index.entries]
    for key in ("allow", "ask", "deny"):
        shown[key] = list(dict.fromkeys(name for entry in shown[key] for name in _spelled_out(entry, policy)))
    return dict(_without_credentials(shown))


def _spelled_out(entry: str, policy: Policy) -> Iterator[str]:
    yield entry
    name = entry.strip().lower()
    yield from policy.registries.get(name, ())
    if name.startswith(PACK_PREFIX) and not name.removeprefix(PACK_PREFIX).isdigit():
        for member in pack_entries(name.removeprefix(PACK_PREFIX)):
            yield from _spelled_out(member, policy)


def _without_credentials(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_credentials(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_credentials(inner) for inner in value]
    return re.sub(r"^((?:\w+://)?)\S*:\S*@", r"\1***@", value) if isinstance(value, str) and "@" in value else value
