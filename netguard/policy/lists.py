"""Turn the written entries of one list into its index, with packs and registries spelled out."""

import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence

from netguard.model import REGISTRY_PREFIX
from netguard.policy.index import PatternIndex
from netguard.policy.packs import PACK_PREFIX, pack_entries, pack_names
from netguard.policy.patterns import InvalidPattern, Pattern, Shape, parse_block, parse_entry, refuse_never_allowed


class InvalidEntry(ValueError):
    def __init__(self, key: str, position: int, problem: InvalidPattern) -> None:
        super().__init__(str(problem))
        self.location = (key, position)


def index_list(key: str, entries: Sequence[str], registries: Mapping[str, Sequence[str]]) -> PatternIndex:
    """`key` is the list's name in the file."""
    label = "deny" if key == "addDeny" else key
    index = PatternIndex(grants=label != "deny")
    for position, entry in enumerate(entries):
        try:
            for pattern in _opened(entry) if key == "allowPrivateAddresses" else expand(entry, label, registries):
                index.add(f"{label}:{entry.strip()}", pattern)
        except InvalidPattern as problem:
            raise InvalidEntry(key, position, problem) from None
    return index


def expand(entry: str, key: str, registries: Mapping[str, Sequence[str]]) -> Iterator[Pattern]:
    name = entry.strip().lower()
    if name.startswith(PACK_PREFIX) and not name.removeprefix(PACK_PREFIX).isdigit():
        _require_known(name, [PACK_PREFIX + known for known in pack_names()])
        for member in pack_entries(name.removeprefix(PACK_PREFIX)):
            yield from expand(member, key, registries)
        return
    for pattern in parse_entry(entry, grants=key != "deny"):
        yield pattern
        if pattern.host.startswith(REGISTRY_PREFIX):
            _require_known(pattern.host, registries)
            yield from (Pattern(Shape.EXACT, host) for host in registries[pattern.host])


def _opened(entry: str) -> Iterator[Pattern]:
    block = parse_block(entry)
    refuse_never_allowed(str(block.network_address))
    yield Pattern(Shape.BLOCK, entry, block=block)


def _require_known(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InvalidPattern(f"there is no `{name}`; {suggest(name, known)}")


def suggest(wrong: str, known: Collection[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(wrong.lower(), by_lower_case, 1):
        return f"did you mean `{by_lower_case[close[0]]}`?"
    return f"choose from {', '.join(sorted(known))}"
