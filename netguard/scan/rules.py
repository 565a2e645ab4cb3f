"""Program rules: the YAML in `rules/programs` and the user's own files, checked and turned into tables."""

import functools
import importlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from netguard import paths, yamlfile
from netguard.errors import InvalidPolicy
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable

Handler = Callable[[Scan, Invocation, Arguments], str]

ROLES = frozenset({"url", "host", "port", "proxy", "command", "shell", "output", "changed", "quit", "skip"})
_FLAG_ROLES = frozenset({"quit"})
_KEYS = frozenset(
    """handler style abbreviations optionsEnd values pairs flags options operands env scheme port default
    subcommands examples""".split()
)
_VERSIONED = re.compile(r"(.*?[a-z])-?[0-9.]+")


class Rule(NamedTuple):
    table: OptionTable
    option_roles: Mapping[str, str]
    operand_roles: Sequence[str]  # by position; the last one repeats if it ends in `...`
    env_roles: Mapping[str, str]
    scheme: str | None
    port: str | None
    default: str | None  # where it connects when nothing says: a host, `registry:NAME` or `unknown`
    subcommands: Mapping[str, "Rule"]
    handler: Handler | None


class Rules:
    """Every program by name. A rule is compiled when a call first uses it; the user's are checked at once."""

    def __init__(self, own_files: Sequence[str] = ()) -> None:
        self._own = {name: _compile(raw, where) for file in own_files for name, raw, where in _read(Path(file))}

    def find(self, program: str) -> Rule | None:
        """`/usr/bin/Python3.12.exe` is `python` unless a rule names it more closely."""
        name = os.path.basename(program.replace("\\", "/")).lower().removesuffix(".exe").removesuffix(".cmd")
        rule = self._own.get(name) or _shipped_rule(name)
        if rule is None and name[-1:].isdigit() and (found := _VERSIONED.fullmatch(name[:100])):
            return self._own.get(found[1]) or _shipped_rule(found[1])
        return rule


@functools.cache
def shipped() -> dict[str, tuple[Any, str]]:
    files = sorted((paths.rules_dir() / "programs").glob("*.yaml"))
    return {name: (raw, where) for file in files for name, raw, where in _read(file)}


@functools.lru_cache(4096)
def _shipped_rule(name: str) -> Rule | None:
    found = shipped().get(name)
    return _compile(*found) if found else None


def _read(file: Path) -> Iterator[tuple[str, Any, str]]:
    """A key lists the names of one program, with spaces between."""
    try:
        document = yamlfile.parse(file.read_bytes())
    except OSError as error:
        raise InvalidPolicy(f"{file}: {error.strerror}") from None
    except yamlfile.InvalidYaml as error:
        raise InvalidPolicy(f"{file}:{error.line}: {error.problem}") from None
    if document and not isinstance(document.value, dict):
        raise InvalidPolicy(f"{file}:{document.line}: a rule file maps program names to their rules")
    for names, node in document.value.items() if document and isinstance(document.value, dict) else ():
        raw = node.plain() or {}
        yield from ((name.lower(), raw, f"{file}:{node.line}: {name}") for name in names.split())


def _compile(raw: Any, where: str, parent: Rule | None = None) -> Rule:
    try:
        if unknown := set(raw) - _KEYS:
            raise ValueError(f"unknown key `{min(unknown)}`; the keys are {', '.join(sorted(_KEYS))}")
        return _build(raw, where, parent)
    except (ValueError, ImportError) as error:
        raise InvalidPolicy(f"{where}: {error}") from None
    except (AttributeError, TypeError):
        raise InvalidPolicy(f"{where}: a value has the wrong shape; see the page on program rules") from None


def _build(raw: Any, where: str, parent: Rule | None) -> Rule:
    """A subcommand inherits its parent's options, variables, scheme and port."""
    option_roles = {**(parent.option_roles if parent else {}), **_roles(raw.get("options", {}))}
    arity = dict(parent.table.arity) if parent else {}
    arity.update({name: int(role not in _FLAG_ROLES) for name, role in _roles(raw.get("options", {})).items()})
    for key, count in (("flags", 0), ("values", 1), ("pairs", 2)):
        for name in raw.get(key, "").split():
            arity[name] = count
            if name not in _roles(raw.get("options", {})):
                option_roles.pop(name, None)
    operand_roles = raw.get("operands", "").split()
    for role in operand_roles:
        _check_role(role.removesuffix("..."))
    runs_at = operand_roles.index("command") + 1 if "command" in operand_roles else 0
    table = OptionTable(
        arity,
        raw.get("style", parent.table.style if parent else "getopt"),
        raw.get("abbreviations") == "true",
        int(raw.get("optionsEnd", 1 if "subcommands" in raw else runs_at)),
    )
    subcommands: dict[str, Rule] = {}
    rule = Rule(
        table,
        option_roles,
        operand_roles,
        {**(parent.env_roles if parent else {}), **_roles(raw.get("env", {}))},
        raw.get("scheme", parent and parent.scheme),
        raw.get("port", parent and parent.port),
        raw.get("default"),
        subcommands,
        _handler(raw["handler"]) if "handler" in raw else None,
    )
    for names, inner in raw.get("subcommands", {}).items():
        subcommands.update(dict.fromkeys(names.split(), _compile(inner, f"{where} {names}", rule)))
    return rule


def _roles(written: Mapping[str, str]) -> dict[str, str]:
    return {name: _check_role(role) for names, role in written.items() for name in names.split()}


def _check_role(role: str) -> str:
    if role not in ROLES:
        raise ValueError(f"unknown role `{role}`; the roles are {', '.join(sorted(ROLES))}")
    return role


def _handler(name: str) -> Handler:
    module, _, function = name.rpartition(".")
    handler: Handler = getattr(importlib.import_module(f"netguard.scan.handlers.{module}"), function)
    return handler
