"""The tables in `rules/libraries`: which argument of which library call says where it connects."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from netguard import paths, yamlfile

# Each of these lists where to look for a value: positions, names, and paths such as `0.url`.
ROLES = frozenset(
    """url source host port base holds proxy local command arguments code output writes content removes
    tunnel dialect secure mentions unlessPath offline""".split()
)
SETTINGS = frozenset(
    """scheme securePort plainPort defaultPort default env reader proxyEnv shell program client append
    unlessConnected inPlace""".split()
)
_NOT_INHERITED = frozenset({"calls", "hit", "miss"})

Rule = Mapping[str, Any]


class Library(NamedTuple):
    calls: Mapping[str, Rule]  # empty for a library that is known never to connect


def tables(language: str) -> list[dict[str, Any]]:
    files = sorted((paths.rules_dir() / "libraries").glob(f"{language}*.yaml"))
    return [yamlfile.load(file.read_bytes()) for file in files]


@functools.cache
def _written(language: str) -> dict[str, Any]:
    return {name: raw for table in tables(language) for names, raw in table.items() for name in names.split()}


def is_described(language: str, name: str) -> bool:
    return name in _written(language)


def find(language: str, name: str) -> Library | None:
    """`@scope/*` describes every package of a scope."""
    if name not in _written(language):
        name = f"{name.partition('/')[0]}/*"
    return _compile(language, name) if name in _written(language) else None


@functools.cache
def _compile(language: str, name: str) -> Library:
    raw = _written(language)[name]
    if raw == "inert":
        return Library({})
    shared = {key: value for key, value in raw.items() if key not in _NOT_INHERITED}
    rules = {names: _rule({**shared, **own}, name) for names, own in raw["calls"].items()}
    return Library({call: rule for names, rule in rules.items() for call in names.split()})


def _rule(raw: Mapping[str, str], library: str) -> Rule:
    if unknown := raw.keys() - ROLES - SETTINGS:
        raise ValueError(f"the rules for {library} have the unknown key `{min(unknown)}`")
    return {key: [one.split(".") for one in value.split()] if key in ROLES else value for key, value in raw.items()}
