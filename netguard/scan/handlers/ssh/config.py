"""ssh_config(5): the settings that apply to one host."""

import fnmatch
import re
from collections.abc import Iterable

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import inputs, launch, settings
from netguard.scan.toolkit.settings import Setting

_LINE = re.compile(r'^[ \t]*"?(\w+)"?(?:[ \t]*=[ \t]*|[ \t]+)(.*)', re.M)
_COMMENT = re.compile(r"\s#.*")
_REPEATABLE = frozenset({"localforward", "remoteforward"})
_MAX_INCLUDE_DEPTH = 16  # ssh's own limit


class HostSettings:
    """The first value wins. Under a `Match` that cannot be decided it is one of several that may."""

    def __init__(self, scan: Scan, invocation: Invocation, alias: str) -> None:
        self._scan = scan
        self._invocation = invocation
        self._alias = alias
        self._pattern_subject = alias  # what `Host` lines are matched against
        self._values: dict[str, list[Setting]] = {}
        self._settled: set[str] = set()
        self._is_final = False
        self._asks_for_final = False

    def get(self, keyword: str) -> list[Setting]:
        return self._values.get(keyword, [])

    def or_default(self, keyword: str, default: str) -> list[Setting]:
        return self.get(keyword) if keyword in self._settled else [*self.get(keyword), Setting(default)]

    def set(self, keyword: str, value: str, via: str | None = None, *, surely: bool = True) -> None:
        if keyword not in self._settled:
            self._values.setdefault(keyword, []).append(Setting(value, via))
            if surely and keyword not in _REPEATABLE:
                # Whichever of these two comes first shuts out the other.
                self._settled.update(("proxyjump", "proxycommand") if keyword.startswith("proxy") else (keyword,))

    def set_option(self, option: str) -> None:
        for keyword, value in _lines(option):
            self.set(keyword, value)

    def read_all(self, files: list[tuple[str, str]]) -> None:
        """Each file comes with the folder for its `Include` lines.

        After `Match final`, or once names are canonicalised, ssh reads them all again, for the name it has arrived at.
        """
        for path, folder in files:
            self._read(path, folder)
        if not self._asks_for_final and not self._canonicalises():
            return
        self._is_final = True
        for name in self.host_names():
            self._pattern_subject = name.value
            for path, folder in files:
                self._read(path, folder)

    def host_names(self) -> list[Setting]:
        """Each name that ssh may look up."""
        names = [Setting(one.value.replace("%h", self._alias), one.via) for one in self.or_default("hostname", "%h")]
        if not self._canonicalises():
            return names
        domains = [Setting(domain, one.via) for one in self.get("canonicaldomains") for domain in one.value.split()]
        short = [name for name in names if name.value.count(".") < 2]
        return names + [Setting(f"{name.value}.{domain.value}", domain.via) for name in short for domain in domains]

    def _canonicalises(self) -> bool:
        return any(one.value.lower() in ("yes", "true", "always") for one in self.get("canonicalizehostname"))

    def _read(self, path: str, folder: str, outer: bool | None = True, depth: int = 0) -> None:
        """`folder` holds the files that `Include` names by a relative path."""
        workspace, cwd = self._scan.workspace, self._invocation.cwd
        lines = settings.load(self._scan, path, cwd, _lines)
        via = workspace.short_name(path, cwd) if lines else None
        self._scan.budget.step(len(lines) // 4)
        active = outer
        for keyword, value in lines:
            if keyword == "host":
                active = _matches(self._pattern_subject, inputs.split(value)) and outer
            elif keyword == "match":
                active = self._match(inputs.split(value), via)
                active = active and outer
            elif active is False:
                continue
            elif keyword != "include":
                self.set(keyword, value, via, surely=bool(active))
            elif depth < _MAX_INCLUDE_DEPTH:
                for pattern in inputs.split(value):
                    pattern = workspace.resolve(pattern, workspace.resolve(folder, cwd))
                    for included in settings.matching(self._scan, pattern, "/"):
                        self._read(included, folder, active, depth + 1)

    def _match(self, words: list[str], via: str | None) -> bool | None:
        """None where it depends on something that only running would show."""
        result: bool | None = True
        remaining = iter(words)
        for word in remaining:
            criterion = word.lstrip("!").lower()
            if criterion in ("all", "final", "canonical"):
                self._asks_for_final |= criterion == "final"
                holds = criterion == "all" or self._is_final
                if holds == word.startswith("!"):
                    return False
                continue
            argument = next(remaining, "")
            subjects = {
                "host": [found.value.replace("%h", self._alias) for found in self.get("hostname")] or [self._alias],
                "originalhost": [self._alias],
                "user": [found.value for found in self.get("user")],
            }.get(criterion, [])
            if criterion == "exec":
                launch.shell(self._scan, self._invocation, argument.replace("%h", self._alias), via=via)
            if len(subjects) != 1:
                result = None
                continue
            subject, patterns = (
                (subjects[0], argument) if criterion == "user" else (subjects[0].lower(), argument.lower())
            )
            if _matches(subject, patterns.split(",")) == word.startswith("!"):
                return False
        return result


def _lines(content: str) -> list[tuple[str, str]]:
    lines = ((keyword.lower(), value.strip()) for keyword, value in _LINE.findall(content))
    return [(key, value if key.endswith("command") else _plain(key, value)) for key, value in lines]


def _plain(keyword: str, value: str) -> str:
    """Without its comment, and where it is one word, without quotes."""
    value = _COMMENT.sub("", value).strip()
    return "".join(inputs.split(value)[:1]) if keyword in ("hostname", "port", "user", "proxyjump") else value


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """Only `*` and `?` are special, and one negated pattern that matches outweighs all others."""
    matching = [one for one in patterns if fnmatch.fnmatchcase(name, one.removeprefix("!").replace("[", "[[]"))]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
