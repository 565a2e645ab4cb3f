"""The tables in `rules/libraries`: which argument of which library call says where it connects."""

import functools
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from netguard import shipped

# Each of these lists where to look for a value: positions, names, and paths such as `0.url`.
ROLES = frozenset(
    """url source host port base holds proxy local command arguments code output writes content removes
    tunnel dialect secure mentions unlessPath offline verb body headers""".split()
)
SETTINGS = frozenset(
    """scheme securePort plainPort defaultPort default env reader proxyEnv shell program client append
    unlessConnected inPlace method postsBody access""".split()
)
_NOT_INHERITED = frozenset({"calls", "hit", "miss"})

Rule = Mapping[str, Any]


class Library(NamedTuple):
    calls: Mapping[str, Rule]  # empty for a library that is known never to connect

    def rule(self, path: str, suffix: str = "") -> Rule | None:
        """By `owner.name`, `name`, `owner.*` or `*Ending`. Calling a module or a result is named `call`."""
        if not self.calls:
            return None
        rest, _, name = path.rpartition(".")
        if not rest or name.endswith(")"):
            rest, name = path, "call"
        owner = rest.rpartition(".")[2].rstrip("()")
        for key in (f"{owner}.{name}", name, f"{owner}.*"):
            if key + suffix in self.calls:
                return self.calls[key + suffix]
        endings = (key for key in self.calls if key.startswith("*") and name.endswith(key[1:]))
        return next(map(self.calls.get, endings), None) if not suffix else None


_INERT = Library({})


def _written(language: str) -> Mapping[str, Any]:
    return shipped.table(f"libraries/{language}*")


@functools.lru_cache(4096)
def is_described(language: str, name: str) -> bool:
    return name in _written(language)


@functools.lru_cache(4096)
def find(language: str, name: str) -> Library | None:
    """`@scope/*` describes every package of a scope. What is not listed of Python's standard library is inert."""
    for key in (name, f"{name.partition('/')[0]}/*"):
        if key in _written(language):
            return _compile(language, key)
    return _INERT if language == "python" and name.partition(".")[0] in sys.stdlib_module_names else None


@functools.lru_cache(4096)
def connects(language: str, imported: str) -> bool:
    """Whether what is imported by this name, such as `urllib.request.urlopen`, is there to reach the network."""
    names = [imported, imported.rpartition(".")[0], imported.partition(".")[0]]
    if "asyncio" in names:  # it can connect, but is nearly always imported for something else
        return False
    rules = [rule for name in names if (library := find(language, name)) for rule in library.calls.values()]
    return any("url" in rule or "host" in rule for rule in rules)


@functools.cache
def _compile(language: str, name: str) -> Library:
    raw = _written(language)[name]
    if raw == "inert":
        return _INERT
    shared = {key: value for key, value in raw.items() if key not in _NOT_INHERITED}
    rules = {names: _rule({**shared, **own}, name) for names, own in raw["calls"].items()}
    return Library({call: rule for names, rule in rules.items() for call in names.split()})


def _rule(raw: Mapping[str, str], library: str) -> Rule:
    if unknown := raw.keys() - ROLES - SETTINGS:
        raise ValueError(f"the rules for {library} have the unknown key `{min(unknown)}`")
    return {key: [one.split(".") for one in value.split()] if key in ROLES else value for key, value in raw.items()}
