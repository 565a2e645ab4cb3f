"""git-config(1): find the repository, read every layer of its settings, and record changes to them."""

import fnmatch
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import inputs, launch, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import is_known

Entries = list[tuple[str, str]]

_TOKEN = re.compile(
    r"""\[[ \t]*([\w.-]+)(?:[ \t]+"((?>(?:[^"\\\n]++|\\.)*))")?\]"""
    r"""|([A-Za-z][\w-]*+)[ \t]*+(?:=((?>(?:[^\n"\\#;]++|\\.|"(?>(?:[^"\\\n]++|\\.)*)")*)))?|[#;][^\n]*""",
    re.S,
)
_ESCAPE = re.compile(r'\\(.)|"', re.S)
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}
_MAX_INCLUDE_DEPTH = 10  # git's own limit


class Repository(NamedTuple):
    top: str  # of the working tree
    folder: str  # holds HEAD
    common: str  # holds the settings and hooks that all worktrees share

    @property
    def config_file(self) -> str:
        return os.path.join(self.common, "config")


def find_repository(scan: Scan, invocation: Invocation) -> Repository | None:
    workspace, cwd = scan.workspace, invocation.cwd
    if named := invocation.env.first("GIT_DIR"):
        return _repository(scan, cwd, workspace.resolve(named, cwd))
    for top in list(settings.upwards(cwd)) or [cwd]:
        folder = os.path.join(top, ".git")
        if workspace.exists(f"{folder}/config", cwd):
            return Repository(top, folder, folder)
        if workspace.exists(folder, cwd):
            link = settings.text(scan, folder, cwd).removeprefix("gitdir:").strip()
            return _repository(scan, top, workspace.resolve(link or folder, top))
        if top == cwd and workspace.exists("HEAD", cwd) and workspace.exists("config", cwd):
            return Repository(top, top, top)
    return None


def _repository(scan: Scan, top: str, folder: str) -> Repository:
    common = settings.text(scan, "commondir", folder).strip()
    return Repository(top, folder, scan.workspace.resolve(common, folder) if common else folder)


def normal_key(key: str) -> str:
    """Only the subsection is case-sensitive."""
    section, _, rest = key.partition(".")
    subsection, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{subsection}{dot}{name.lower()}"


def parse(content: str) -> Entries:
    entries = []
    section = ""
    for found in _TOKEN.finditer(content):
        if found[1]:
            section = found[1].lower() + ("" if found[2] is None else "." + re.sub(r"\\(.)", r"\1", found[2]))
        elif found[3]:
            value = "true" if found[4] is None else found[4].strip()
            value = _ESCAPE.sub(lambda escape: _ESCAPES.get(escape[1], escape[1] or ""), value)
            entries.append((f"{section}.{found[3].lower()}", value))
    return entries


def edit(scan: Scan, path: str, change: Callable[[Entries], Iterable[tuple[str, str]]]) -> None:
    lines = []
    for key, value in change(_without_repeats(settings.load(scan, path, os.path.dirname(path), parse))):
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        heading = f"{section} {_quoted(subsection)}" if subsection else section
        lines.append(f"[{heading}]\n{name} = {_quoted(value)}\n")
    scan.budget.step(len(lines))
    scan.workspace.write(path, "/", "".join(lines))


def _without_repeats(entries: Entries) -> Entries:
    """After an edit that may not run, the file holds its old entries and its new ones."""
    return list(dict.fromkeys(reversed(list(entries))))[::-1]


def assign(scan: Scan, path: str, key: str, value: str | None, *, add: bool = False) -> None:
    """A value of None removes the key."""
    key = normal_key(key)
    fresh = [] if value is None else [(key, value)]
    edit(scan, path, lambda entries: [entry for entry in entries if add or entry[0] != key] + fresh)


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def with_settings(invocation: Invocation, assignments: Iterable[str]) -> Invocation:
    """`-c KEY=VALUE`, handed on in the variables that git itself reads."""
    count = _count(invocation)
    variables: dict[str, str] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value if equals else "true"}
        count += 1
    return launch.with_variables(invocation, {**variables, "GIT_CONFIG_COUNT": str(count)}) if variables else invocation


def _count(invocation: Invocation) -> int:
    count = invocation.env.get("GIT_CONFIG_COUNT") or ""
    return int(count) if count.isdecimal() and len(count) < 5 else 0


class Config:
    def __init__(self, scan: Scan, invocation: Invocation, *, in_repository: bool = True) -> None:
        self._scan = scan
        self.repository = find_repository(scan, invocation) if in_repository else None
        self.values: dict[str, list[Setting]] = {}
        env = invocation.env
        skips_system = (env.get("GIT_CONFIG_NOSYSTEM") or "").lower() in ("1", "true", "yes", "on")
        files = [] if skips_system else [env.first("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"]
        own = env.first("GIT_CONFIG_GLOBAL")
        files += [own] if own else [settings.user_file(invocation, "git/config"), "~/.gitconfig"]
        files += [self.repository.config_file] if self.repository else []
        for path in files:
            self.read(scan.workspace.resolve(path, invocation.cwd))
        if self.repository and self.is_on("extensions.worktreeconfig"):
            self.read(os.path.join(self.repository.folder, "config.worktree"))
        given = [(env.get(f"GIT_CONFIG_KEY_{n}"), env.get(f"GIT_CONFIG_VALUE_{n}")) for n in range(_count(invocation))]
        given += inputs.pairs(inputs.split(env.get("GIT_CONFIG_PARAMETERS") or "")).items()
        self._add([(normal_key(key), value or "") for key, value in given if key], None, invocation.cwd, 0)

    def read(self, path: str, depth: int = 0) -> None:
        if entries := settings.load(self._scan, path, "/", parse):
            self._add(entries, self._scan.workspace.short_name(path, "/"), os.path.dirname(path), depth)

    def all(self, key: str) -> list[Setting]:
        return self.values.get(key, [])

    def last(self, *keys: str) -> Setting | None:
        """The value in force for the first of these keys that has one."""
        return next((self.values[key][-1] for key in keys if key in self.values), None)

    def get(self, *keys: str) -> str:
        found = self.last(*keys)
        return found.value if found else ""

    def is_on(self, key: str) -> bool:
        return self.get(key).lower() not in ("", "false", "no", "off", "0")

    def subsections(self, section: str, name: str) -> Iterator[tuple[str, list[Setting]]]:
        for key, values in self.values.items():
            if key.endswith(name) and key.startswith(section) and len(key) > len(section) + len(name):
                yield key[len(section) : -len(name)], values

    @functools.cached_property
    def branches(self) -> list[str]:
        """The current one; several after a switch that may not run, and none if it is not known."""
        head = settings.text(self._scan, "HEAD", self.repository.folder) if self.repository else ""
        return [word.removeprefix("refs/heads/") for word in head.split() if word != "ref:"] if is_known(head) else []

    def _add(self, entries: Entries, via: str | None, folder: str, depth: int) -> None:
        self._scan.budget.step(len(entries) // 4)
        for key, value in entries:
            self.values.setdefault(key, []).append(Setting(value, via))
            if key.startswith("include") and key.endswith(".path") and depth < _MAX_INCLUDE_DEPTH:
                condition = key.removeprefix("includeif.").removesuffix(".path")
                if key == "include.path" or self._holds(condition, folder):
                    self.read(self._scan.workspace.resolve(value, folder), depth + 1)

    def _holds(self, condition: str, folder: str) -> bool:
        kind, _, pattern = condition.partition(":")
        if not self.repository:
            return False
        pattern += "*" if pattern.endswith("/") else ""
        if kind == "onbranch":
            return not self.branches or bool(fnmatch.filter(self.branches, pattern))
        if kind == "hasconfig":
            own = settings.load(self._scan, self.repository.config_file, "/", parse)
            return any(fnmatch.fnmatchcase(url, pattern.partition(":")[2]) for key, url in own if key.endswith(".url"))
        is_anchored = pattern.startswith(("~/", "./", "/"))
        pattern = self._scan.workspace.resolve(pattern, folder) if is_anchored else f"*/{pattern}"
        place = self.repository.folder
        return fnmatch.fnmatchcase(*((place.lower(), pattern.lower()) if kind == "gitdir/i" else (place, pattern)))
