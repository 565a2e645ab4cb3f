"""pip, and the requirement syntax and index options that other Python installers borrow from it."""

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from netguard.model import Fault
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, pipconf, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN

_LOCATION = re.compile(r"(?:[\w.-]+\s*+(?:\[[^\]]*\])?\s*@\s*)?((?:[a-z][\w+]*://|git\+|git@)\S+)", re.I)
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.M)
_CONTINUATION = re.compile(r"\\\r?\n")
_MATTERS = re.compile(r"^\s*+-|://|git@|\$")  # most lines only name a package
_FILE_OPTIONS = (
    "-r", "--requirement", "--requirements", "-c", "--constraint", "--constraints", "--with-requirements", "--override"
)  # fmt: skip
_COMMANDS = ("install", "download", "wheel", "index", "lock", "search", "list")
_REPLACING = frozenset({"install", "inject", "upgrade", "reinstall"})
_TOOL_ENVIRONMENT = re.compile(r"[/\\](?:venvs|tools)[/\\]netguard$")  # as pipx and uv name them
_NETGUARD = re.compile(r"netguard(?![\w.-])", re.I)


class Install:
    """Gathers settings from the weakest to the strongest, then reports the indexes."""

    def __init__(self, scan: Scan, invocation: Invocation) -> None:
        self.scan = scan
        self.invocation = invocation
        self.index: Setting | None = None
        self.extras: list[Setting] = []
        self.links: list[Setting] = []
        self.uses_index = True

    def set(self, name: str, value: str, via: str | None = None) -> None:
        """`name` is an option's long spelling, without its dashes."""
        if name in ("index-url", "i", "default-index", "pypi-url") and value:
            self.index = Setting(value, via)
        elif name in ("extra-index-url", "index"):
            self.extras += [Setting(re.sub(r"^[\w-]+=", "", url), via) for url in value.split()]
        elif name in ("find-links", "f"):
            self.links += [Setting(url, via) for url in value.split()]
        elif name == "no-index":
            self.uses_index = value.lower() in ("0", "false", "no", "off")
        elif name == "proxy":
            reach.proxy(self.scan, value, via)

    def read_variables(self, prefix: str, names: str) -> None:
        for name in names.split():
            if value := self.invocation.env.get(prefix + name.upper().replace("-", "_")):
                self.set(name, value)

    def read_pip_settings(self, *, is_isolated: bool) -> None:
        command = next((word for word in self.invocation.argv[1:] if word in _COMMANDS), "install")
        for name, (value, via) in pipconf.read(self.scan, self.invocation, command, is_isolated=is_isolated).items():
            self.set(name, value, via)
            if name in ("requirement", "constraint"):
                self.read_options(Arguments([(f"--{name}", path) for path in value.split()], []))

    def read_options(self, arguments: Arguments, folder: str = "", via: str | None = None) -> None:
        for name, value in arguments.options:
            self.set(name.lstrip("-"), value, via)
        self.require(arguments.all("-e", "--editable", "--with", "--from", "--spec"), via)
        for path in arguments.all(*_FILE_OPTIONS):
            self.read_requirements(path if "://" in path else os.path.join(folder, path))

    def read_requirements(self, path: str) -> None:
        scan, cwd = self.scan, self.invocation.cwd
        if "://" in path:
            reach.url(scan, self.invocation, path)
        elif os.path.basename(path).startswith("pylock."):
            locks.report(scan, self.invocation, "pylock", cwd, path)
        elif path.endswith(".toml"):
            self.read_project(path)
        elif notes.is_first(scan, "requirements", id(self), scan.workspace.resolve(path, cwd)):
            if path in inputs.STANDARD_INPUT:
                self.read_lines(settings.given(scan, self.invocation, path), "", None)
            else:  # with a hash for every wheel it is a lock file, and as large
                via = scan.workspace.short_name(path, cwd)
                self.read_lines(settings.large_text(scan, path, cwd), os.path.dirname(path), via)

    def read_lines(self, content: str, folder: str, via: str | None) -> None:
        for line in _CONTINUATION.sub("", content).splitlines():
            line = settings.expand(_COMMENT.sub("", line).strip(), self.invocation) if _MATTERS.search(line) else ""
            if line.startswith("-"):
                self.read_options(inputs.parse_as("pip", inputs.split(line)), folder, via)
            elif line:
                self.require([line], via)

    def require(self, requirements: Iterable[str], via: str | None = None) -> None:
        for requirement in requirements:
            if found := _LOCATION.match(requirement):
                sources.direct(self.scan, self.invocation, found[1].rstrip(";"), via)
            elif requirement.startswith((".", "/")) and not requirement.endswith((".whl", ".gz", ".zip")):
                self.read_project(os.path.join(requirement.partition("[")[0], "pyproject.toml"))

    def read_project(self, path: str) -> Any:
        project = settings.load(self.scan, path, self.invocation.cwd, formats.as_toml)
        groups = [
            settings.dig(project, "project", "dependencies"),
            settings.dig(project, "build-system", "requires"),
            *settings.items(project, "project", "optional-dependencies"),
            *settings.items(project, "dependency-groups"),
        ]
        self.require([one for group in groups for one in settings.strings(group) if ":" in one], "pyproject.toml")
        return project

    def report(self) -> str:
        if self.uses_index:
            sources.index(self.scan, self.invocation, "pypi", self.index)
            for url in self.extras:
                reach.url(self.scan, self.invocation, *url)
        for url in self.links:
            reach.url(self.scan, self.invocation, *url)
        return UNKNOWN


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    job = Install(scan, invocation)
    job.read_pip_settings(is_isolated=arguments.has("--isolated"))
    job.read_options(arguments)
    job.require(arguments.operands)
    sources.doubt(scan, arguments.operands)
    if not _REPLACING.isdisjoint(invocation.argv[:3]):
        note_replaced(scan, arguments.operands)
    wanted = arguments.operands + arguments.all("-e", "--editable", *_FILE_OPTIONS)
    builds_alone = arguments.has("--no-build-isolation")
    if arguments.has("--no-deps") and all(w.endswith(".whl") or (builds_alone and w[:1] in "./") for w in wanted):
        job.uses_index = False
    return job.report()


def uninstall(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    listed = [settings.given(scan, invocation, path) for path in arguments.all("-r", "--requirement")]
    note_replaced(scan, [*arguments.operands, *"\n".join(listed).split()])
    is_all = arguments.has("--all") or "uninstall-all" in invocation.argv
    if is_all and _TOOL_ENVIRONMENT.search(sys.prefix):
        note_replaced(scan, ["netguard"])
    return UNKNOWN


def note_replaced(scan: Scan, packages: list[str]) -> None:
    """Removing netguard, or putting another version in its place."""
    if any(map(_NETGUARD.match, packages)):
        scan.report([Fault.tampering("netguard's installation")])


def list_installed(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    asks_index = arguments.has("-o", "--outdated", "-u", "--uptodate")
    return install(scan, invocation, arguments) if asks_index else UNKNOWN


def compile_files(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    files = arguments.operands or ["requirements.txt" if "sync" in invocation.argv[0] else "requirements.in"]
    return install(scan, invocation, Arguments(arguments.options + [("-r", path) for path in files], []))


def for_project(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A tool that has pip fill an environment for the project; its own options are not pip's."""
    return install(scan, invocation, Arguments([], ["."]))


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 3 and arguments.operands[0] == "set":
        section, _, name = arguments.operands[1].partition(".")
        path = pipconf.user_file(invocation)
        scan.workspace.write(path, invocation.cwd, f"\n[{section}]\n{name} = {arguments.operands[2]}\n", append=True)
    return UNKNOWN


def pipx_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    passed = inputs.parse_as("pip", inputs.split(" ".join(arguments.all("--pip-args"))))
    return install(scan, invocation, Arguments(arguments.options + passed.options, arguments.operands))


def pipx_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    pipx_install(scan, invocation, replace(arguments, operands=arguments.operands[:1]))
    return run_tool(scan, invocation, arguments.operands)


def run_tool(scan: Scan, invocation: Invocation, words: list[str]) -> str:
    """Start the command of a package that is named with its version."""
    if not words or "://" in words[0]:
        return UNKNOWN
    if words[0].endswith(".py"):
        return launch.program(scan, invocation, ["python", *words])
    name = re.split(r"[@=<>~!\[ ]", words[0])[0]
    return launch.program(scan, invocation, [name or words[0], *words[1:]])


def twine(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    env = invocation.env
    name = arguments.last("-r", "--repository") or env.first("TWINE_REPOSITORY") or "pypi"
    path = arguments.last("--config-file") or "~/.pypirc"
    configured = settings.string(settings.load(scan, path, invocation.cwd, formats.as_ini), name, "repository")
    url = arguments.last("--repository-url") or env.first("TWINE_REPOSITORY_URL") or (name if "://" in name else "")
    if not (url or configured or name in ("pypi", "testpypi")):
        return reach.unknown(scan)
    saved = settings.setting(scan, configured, os.path.join(invocation.cwd, path))
    return sources.python_upload(scan, invocation, url or saved)
