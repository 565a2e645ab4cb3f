"""mise: the tools that it installs, and the tasks that `mise run` starts, from TOML files and folders of scripts."""

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.values import UNKNOWN, is_known

# From the weakest to the strongest.
_FILES = (
    ".config/mise/config.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml", ".mise.toml", "mise.toml",
    ".mise.local.toml", "mise.local.toml",
)  # fmt: skip
_SCRIPT_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
_TEMPLATE = re.compile(r"\{\{\s*+([^{}]*?)\s*+\}\}")
_HEADER = re.compile(r"^(?:#|//) ?(?:MISE|\[MISE\]) (.*)", re.M)
_HEADER_KEY = re.compile(r"^(?:alias|depends|depends_post|dir|env) ?=.*(?:\n(?![\w.]+ ?=).*)*", re.M)
_REGISTRIES = {
    "npm": "npm", "pipx": "pypi", "cargo": "crates", "go": "go", "gem": "rubygems", "conda": "conda", "dotnet": "nuget",
}  # fmt: skip
_TOOL_TABLES = ("tools", "plugins", "alias", "tool_alias", "settings")
_URL = re.compile(r"""(?:https?://|ssh://|s3://|git@|gitlab:)(?>(?:\{\{[^{}]*+\}\}|[^\s'",\]])+)""")


class _Task(NamedTuple):
    written: Any  # a command, a list of them, or a table
    file: str
    root: str  # the project's folder, in which it runs


class _Project:
    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
        self._scan, self._invocation = scan, invocation
        self._configs: list[tuple[Any, str, str]] = []  # each with its file and its project's folder
        self._tasks: dict[str, _Task] = {}
        self._values: dict[str, str] = {}  # of `{{vars.NAME}}`
        for path, root in _files(invocation, arguments):
            self._read(settings.load(scan, path, invocation.cwd, formats.as_toml), path, root)

    def run(self, pattern: str, words: list[str]) -> None:
        names = fnmatch.filter(self._tasks, pattern)
        for name in names:
            if notes.is_first(self._scan, "mise", self._tasks[name].file, name, *words):
                self._run_task(self._tasks[name], words)
        if not names or "*" in pattern:
            self._run_scripts(pattern, words)

    def install(self) -> None:
        """Report the URLs that the settings give for tools, and run the hooks."""
        for config, path, root in self._configs:
            via = self._scan.workspace.short_name(path, self._invocation.cwd)
            for url in _URL.findall(str([config.get(key) for key in _TOOL_TABLES])):
                sources.direct(self._scan, self._invocation, self._filled(url, self._invocation, root), via)
            _reach_backends(self._scan, self._invocation, list(settings.table(config, "tools")))
            locks.report(self._scan, self._invocation, "mise", root, path.removesuffix(".toml") + ".lock")
            tools = [one for tool in settings.items(config, "tools") for one in _listed(tool)]
            hooks = [settings.dig(config, "hooks", "preinstall"), settings.dig(config, "hooks", "postinstall")]
            for written in hooks + [settings.dig(tool, "postinstall") for tool in tools]:
                for hook in _listed(written):
                    self._run_hook(hook, path, root)

    def _run_hook(self, hook: Any, path: str, root: str) -> None:
        if name := settings.string(hook, "task"):
            self.run(name, [])
        else:
            commands = settings.dig(hook, "run") or settings.dig(hook, "script") or settings.dig(hook, "scripts")
            self._run_task(_Task(commands or hook, path, root), [])

    def _read(self, config: Any, path: str, root: str) -> None:
        if config:
            self._configs.append((config, path, root))
        self._values |= {f"vars.{name}": str(value) for name, value in settings.table(config, "vars").items()}
        self._invocation = self._with_variables(self._invocation, config, root)
        for name, written in settings.table(config, "tasks").items():
            for spelling in (name, *settings.strings(written, "alias")):
                self._tasks[spelling] = _Task(written, path, root)

    def _run_task(self, task: _Task, words: list[str]) -> None:
        steps = settings.items(task.written, "run") if isinstance(task.written, dict) else settings.items(task.written)
        called = settings.items(task.written, "depends") + settings.items(task.written, "depends_post")
        for one in called + [step for step in steps if isinstance(step, dict)]:
            for line in settings.strings(one, "task") or settings.strings(one, "tasks") or settings.strings(one):
                name, *given = inputs.split(line) or [""]
                self.run(name, given)
        inner = self._with_variables(replace(self._invocation, cwd=task.root), task.written, task.root)
        inner = launch.in_folder(
            self._scan, inner, self._filled(settings.string(task.written, "dir"), inner, task.root)
        )
        commands = [self._filled(step, inner, task.root) for step in steps if isinstance(step, str)]
        for position, command in enumerate(commands, 1):
            self._run_command(inner, task.file, command, words if position == len(commands) else [])
        if file := settings.string(task.written, "file"):
            self._scan.script(inner.running(self._scan.workspace.resolve(file, task.root), *words))

    def _run_command(self, inner: Invocation, file: str, command: str, words: list[str]) -> None:
        first_line, _, body = command.lstrip().partition("\n")
        if not first_line.startswith("#!"):
            launch.recipe(self._scan, inner, file, command, words)
            return
        argv = [*first_line[2:].split(), "-", *words]
        self._scan.in_file(file, inner.cwd, lambda: launch.program(self._scan, replace(inner, stdin=body), argv))

    def _run_scripts(self, name: str, words: list[str]) -> None:
        """The task `db:seed` is the file `db/seed` in one of the folders. Or else a file has that alias."""
        stem = name.replace(":", "/")
        tasks = list(self._scripts(stem, f"{stem}.*", f"{stem}/_default"))
        if not tasks:
            tasks = [task for task in self._scripts("*", "*/*") if name in settings.strings(task.written, "alias")]
        for task in tasks:
            if notes.is_first(self._scan, "mise", task.file, *words):
                self._run_task(task, words)

    def _scripts(self, *patterns: str) -> Iterator[_Task]:
        workspace = self._scan.workspace
        for root in settings.upwards(self._invocation.cwd):
            folders = [one for one in _SCRIPT_FOLDERS if workspace.changes or workspace.is_folder(one, root)]
            for folder, pattern in itertools.product(folders, patterns):
                for path in settings.matching(self._scan, f"{folder}/{pattern}", root):
                    if not workspace.is_folder(path, root):
                        yield self._script_task(os.path.join(root, path), root)

    def _script_task(self, path: str, root: str) -> _Task:
        """Comments such as `#MISE depends=["build"]` hold the keys that a task has in mise.toml."""
        self._scan.budget.step()
        written: dict[str, Any] = {}
        header = "\n".join(map(str.rstrip, _HEADER.findall(self._scan.workspace.read(path, "/") or "")))
        for entry in _HEADER_KEY.findall(header):  # one by one, as a key may be repeated
            written |= settings.parsed(self._scan, entry, formats.as_toml)
        return _Task(written | {"file": path}, path, root)

    def _with_variables(self, invocation: Invocation, table: Any, root: str) -> Invocation:
        files = [os.path.join(root, path) for path in settings.strings(table, "env", "_", "file")]
        invocation = launch.with_env_files(self._scan, invocation, files, overrides=True)
        for name, value in settings.table(table, "env").items():
            if isinstance(value, str | int):
                invocation = launch.with_variables(invocation, {name: self._filled(str(value), invocation, root)})
        return invocation

    def _filled(self, text: str, invocation: Invocation, root: str) -> str:
        def value(found: re.Match[str]) -> str:
            name = found[1]
            if name.startswith("env."):
                return invocation.env.get(name.removeprefix("env.")) or UNKNOWN
            folders = {"config_root": root, "cwd": self._invocation.cwd}
            return folders.get(name) or conceal_variable(name, self._values.get(name, UNKNOWN))

        return _TEMPLATE.sub(lambda found: inputs.inserted(self._scan, value(found)), text)


def _files(invocation: Invocation, arguments: Arguments) -> Iterator[tuple[str, str]]:
    """With `--env ci`, files such as `mise.ci.toml` count too."""
    chosen = arguments.last("-E", "--env") or invocation.env.get("MISE_ENV") or ""
    names = [*_FILES, *(name.replace(".toml", f".{one}.toml") for one in chosen.split(",") if one for name in _FILES)]
    yield settings.user_file(invocation, "mise/config.toml"), invocation.cwd
    for folder in reversed(list(settings.upwards(invocation.cwd))):
        yield from ((os.path.join(folder, name), folder) for name in names)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _reach_backends(scan: Scan, invocation: Invocation, tools: list[str]) -> None:
    """A tool such as `npm:prettier` is installed by that package manager."""
    for backend, _, package in (tool.partition(":") for tool in tools):
        if package and backend in _REGISTRIES:
            reach.registry(scan, invocation, _REGISTRIES[backend])
        elif package and backend == "forgejo":
            reach.unknown(scan)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """mise's own registry says where a tool comes from, and that is GitHub for most."""
    invocation = launch.in_folder(scan, invocation, arguments.last("-C", "--cd"))
    if not sources.downloaded_script(scan, invocation, "mise.toml"):
        _Project(scan, invocation, arguments).install()
    for url in _URL.findall(" ".join(arguments.operands)):
        sources.direct(scan, invocation, url)
    sources.doubt(scan, arguments.operands)
    _reach_backends(scan, invocation, arguments.operands)
    reach.url(scan, invocation, "https://github.com")
    return reach.service(scan, invocation, "mise")


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`mise run a x ::: b` runs the task `a` with one argument, and then `b`."""
    invocation = launch.in_folder(scan, invocation, arguments.last("-C", "--cd"))
    if sources.downloaded_script(scan, invocation, "mise.toml"):
        return UNKNOWN
    project = _Project(scan, invocation, arguments)
    calls: list[list[str]] = [[]]
    for word in arguments.operands or ["default"]:
        if word == ":::":
            calls.append([])
        elif word != "--":
            calls[-1].append(word)
    for name, *words in filter(None, calls):
        if is_known(name):
            project.run(name, words)
        else:
            scan.unknown_code(name)
    return UNKNOWN


def bare(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`mise NAME` runs a task if there is one of that name."""
    return run(scan, invocation, arguments) if arguments.operands else UNKNOWN
