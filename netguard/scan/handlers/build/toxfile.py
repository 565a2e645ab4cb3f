"""tox's settings, in INI or TOML: which environments there are, and what a key of one of them holds."""

import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, settings
from netguard.scan.values import UNKNOWN

_MAX_DEPTH = 8  # of references to other keys, and of braces inside braces
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_NAME = re.compile(r"(?:[^\s,{}]|\{[^{}]*\})+")
_CONDITION = re.compile(r"([\w.!{}, -]+):(?:\s+|$)(.*)")
_COMMENT = re.compile(r"(?<![^ \t\n])#.*")
_SUBSTITUTION = re.compile(r"(?<!\\)\{((?>(?:[^{}]|\{(?>(?:[^{}]|\{[^{}]*+\})*)\})*))\}")
_REFERENCE = re.compile(r"\[([^\]]+)\](\w+)")
_OLD_SPELLINGS = {"env_list": "envlist", "set_env": "setenv", "change_dir": "changedir"}


class Toxfile(ABC):
    def __init__(self, scan: Scan, invocation: Invocation, content: Any, passed: list[str]) -> None:
        """The invocation is in the file's folder. `passed` are the words after `--`."""
        self.scan, self.invocation, self.content, self.passed = scan, invocation, content, passed

    @abstractmethod
    def default_names(self) -> list[str]: ...

    @abstractmethod
    def defined_names(self) -> list[str]: ...

    @abstractmethod
    def labelled(self, label: str) -> list[str]:
        """The environments that the core settings list under this label."""

    @abstractmethod
    def lines(self, name: str, key: str) -> list[str]: ...

    @abstractmethod
    def commands(self, name: str, key: str) -> list[list[str]]: ...

    @abstractmethod
    def installer(self, name: str) -> list[str]:
        """The command that installs packages, if the file has its own."""

    @abstractmethod
    def _raw_variables(self, name: str) -> dict[str, str]: ...

    @abstractmethod
    def _referred(self, name: str, section: str, key: str) -> str: ...

    def variables(self, name: str) -> dict[str, str]:
        return {key: self._fill(name, value) for key, value in self._raw_variables(name).items()}

    def expand_names(self, text: str) -> list[str]:
        """`py{39,310}-a, lint` gives `py39-a`, `py310-a` and `lint`."""
        return [name for pattern in _NAME.findall(text) for name in self._alternatives(pattern)]

    def _alternatives(self, pattern: str) -> Iterator[str]:
        self.scan.budget.charge_parsing(len(pattern))
        found = _ALTERNATIVES.search(pattern)
        if not found:
            yield pattern
            return
        self.scan.budget.step()
        for one in found[1].split(","):
            yield from self._alternatives(pattern[: found.start()] + one.strip() + pattern[found.end() :])

    def _fill(self, name: str, text: str, depth: int = 0) -> str:
        def fill(found: re.Match[str]) -> str:
            value = self._substitute(name, found[1]) if depth < _MAX_DEPTH else UNKNOWN
            if value is None:  # such as a dictionary in `python -c`
                return "{" + self._fill(name, found[1], depth + 1) + "}"
            return self._fill(name, inputs.inserted(self.scan, value), depth + 1)

        return _SUBSTITUTION.sub(fill, text)

    def _substitute(self, name: str, text: str) -> str | None:
        self.scan.budget.step()
        kind, _, rest = text.partition(":")
        if kind == "posargs":
            return shlex.join(self.passed) or rest
        if kind == "env":
            variable, has_default, default = rest.partition(":")
            own = self._raw_variables(name).get(variable)
            value = own if own and f"env:{variable}" not in own else self.invocation.env.get(variable)
            if value:
                return conceal_variable(variable, value)
            return default if has_default else UNKNOWN
        if reference := _REFERENCE.fullmatch(text):
            return self._referred(name, *reference.groups())
        root = self.invocation.cwd
        known = {
            **dict.fromkeys(("toxinidir", "toxroot"), root),
            **dict.fromkeys(("toxworkdir", "workdir"), f"{root}/.tox"),
            **dict.fromkeys(("envpython", "basepython"), "python"),
            "envdir": f"{root}/.tox/{name}",
            "envbindir": f"{root}/.tox/{name}/bin",
            "envtmpdir": f"{root}/.tox/{name}/tmp",
            "envname": name,
            "opts": "",
            "packages": "package",
            "/": "/",
            ":": ":",
        }
        return known.get(text.replace("_", ""), UNKNOWN if text.isidentifier() or kind == "tty" else None)


class IniFile(Toxfile):
    def __init__(self, scan: Scan, invocation: Invocation, content: Any, passed: list[str]) -> None:
        super().__init__(scan, invocation, content, passed)
        self._core = content.get("tox") or content.get("tox:tox") or {}
        self._sections = {
            name: keys
            for heading, keys in content.items()
            if heading.startswith("testenv:")
            for name in self.expand_names(heading.removeprefix("testenv:"))
        }

    def default_names(self) -> list[str]:
        return self.expand_names(self._fill("", _COMMENT.sub("", _ini_value([self._core], "env_list"))))

    def defined_names(self) -> list[str]:
        return list(self._sections)

    def labelled(self, label: str) -> list[str]:
        lines = (line.partition("=") for line in self._core.get("labels", "").splitlines())
        return [name for key, _, names in lines if key.strip() == label for name in self.expand_names(names)]

    def lines(self, name: str, key: str) -> list[str]:
        return self._fill(name, self._text(name, key)).splitlines()

    def commands(self, name: str, key: str) -> list[list[str]]:
        return [inputs.split_exactly(self.scan, line) for line in self.lines(name, key)]

    def installer(self, name: str) -> list[str]:
        return next(iter(self.commands(name, "install_command")), [])

    def _raw_variables(self, name: str) -> dict[str, str]:
        lines = self._text(name, "set_env").splitlines()
        return {key.strip(): value.strip() for key, value in inputs.pairs(lines).items()}

    def _referred(self, name: str, section: str, key: str) -> str:
        return self._applying(name, self.content.get(section, {}).get(key, UNKNOWN))

    def _text(self, name: str, key: str) -> str:
        own = self._sections.get(name, {})
        bases = [self.content.get(base, {}) for base in _NAME.findall(own.get("base", "testenv"))]
        return self._applying(name, _ini_value([own, *bases], key))

    def _applying(self, name: str, text: str) -> str:
        """Without the lines that are for other environments, as `lint,docs: ruff check` is for `py311`."""
        factors = {*name.split("-"), sys.platform}
        kept = []
        for line in _COMMENT.sub("", text).splitlines():
            self.scan.budget.charge_parsing(len(line))
            condition = _CONDITION.fullmatch(line)
            if not condition or " " in re.sub(r", *", "", condition[1].strip()):
                kept.append(line)
            elif any(_has_factors(factors, wanted) for wanted in self.expand_names(condition[1])):
                kept.append(condition[2])
        return "\n".join(kept).replace("\\\n", " ").removesuffix("\\")


def _ini_value(sections: list[dict[str, str]], key: str) -> str:
    return next((keys[one] for keys in sections for one in (key, _OLD_SPELLINGS.get(key)) if one in keys), "")


def _has_factors(factors: set[str], wanted: str) -> bool:
    return all((one.lstrip("!") in factors) != one.startswith("!") for one in wanted.split("-"))


class TomlFile(Toxfile):
    def default_names(self) -> list[str]:
        """The names that a table generates have the commands of any other environment with no table of its own."""
        listed = settings.items(self.content, "env_list") or settings.items(self.content, "envlist")
        return [name if isinstance(name, str) else "py" for name in listed]

    def defined_names(self) -> list[str]:
        return [*settings.table(self.content, "env"), *settings.table(self.content, "env_base")]

    def labelled(self, label: str) -> list[str]:
        return settings.strings(self.content, "labels", label)

    def lines(self, name: str, key: str) -> list[str]:
        return settings.strings(self._resolve(name, self._value(name, key)))

    def commands(self, name: str, key: str) -> list[list[str]]:
        return [settings.strings(words) for words in settings.items(self._resolve(name, self._value(name, key)))]

    def installer(self, name: str) -> list[str]:
        return self.lines(name, "install_command")

    def _raw_variables(self, name: str) -> dict[str, str]:
        given = settings.table(self._value(name, "set_env"))
        return {key: settings.string(value) or settings.string(value, "default") for key, value in given.items()}

    def _referred(self, name: str, section: str, key: str) -> str:
        return settings.string(self.content, *section.removeprefix("tool.tox.").split("."), key) or UNKNOWN

    def _value(self, name: str, key: str) -> Any:
        own = settings.table(self.content, "env", name)
        bases = [settings.table(self.content, "env", base) for base in settings.strings(own, "base")]
        template = settings.table(self.content, "env_base", name.partition("-")[0])
        tables = (own, *bases, template, settings.table(self.content, "env_run_base"))
        return next((table[key] for table in tables if key in table), None)

    def _resolve(self, name: str, value: Any, depth: int = 0) -> Any:
        self.scan.budget.step()
        if isinstance(value, str):
            return self._fill(name, value)
        if isinstance(value, dict):
            return self._resolve(name, self._replacement(value), depth + 1) if depth < _MAX_DEPTH else UNKNOWN
        resolved = []
        for item in settings.items(value):
            one = self._resolve(name, item, depth)
            resolved += settings.items(one) if settings.dig(item, "extend") else [one]
        return resolved

    def _replacement(self, table: dict[str, Any]) -> Any:
        kind = table.get("replace")
        if kind == "posargs":
            return self.passed or table.get("default")
        if kind == "env":
            return self.invocation.env.get(settings.string(table, "name")) or table.get("default", UNKNOWN)
        if kind == "ref" and "of" in table:
            keys = settings.strings(table, "of")
            return settings.dig(self.content, *(keys[2:] if keys[:1] == ["tool"] else keys))
        if kind == "ref":
            return self._value(settings.string(table, "env"), settings.string(table, "key"))
        return UNKNOWN
