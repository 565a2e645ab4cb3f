"""tox: the packages and commands of the environments that a call runs."""

import os
import re

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.build.toxfile import IniFile, TomlFile, Toxfile
from netguard.scan.handlers.packages import pip, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, reach, settings
from netguard.scan.values import UNKNOWN, is_known

_FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
_ONLY_PRINT = ("list", "l", "config", "c", "depends", "de", "quickstart", "q", "schema")
_CHANGES_WHAT_RUNS = re.compile(r"\.(?:commands\w*|install_command)\+?=")


def _open(scan: Scan, invocation: Invocation, path: str, passed: list[str]) -> Toxfile | None:
    """None if the file holds no settings of tox."""
    invocation = launch.in_folder(scan, invocation, os.path.dirname(path))
    name = os.path.basename(path)
    if not name.endswith(".toml"):
        sections = settings.load(scan, path, "/", formats.as_ini)
        is_for_tox = "tox:tox" in sections if name == "setup.cfg" else bool(sections)
        return IniFile(scan, invocation, sections, passed) if is_for_tox else None
    content = settings.load(scan, path, "/", formats.as_toml)
    if name == "pyproject.toml":
        content = settings.table(content, "tool", "tox")
    if legacy := settings.string(content, "legacy_tox_ini"):
        return IniFile(scan, invocation, formats.as_ini(legacy), passed)
    return TomlFile(scan, invocation, content, passed) if content.keys() - {"requires"} else None


def _candidates(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[str]:
    given = scan.workspace.resolve(arguments.last("-c", "--conf") or ".", invocation.cwd)
    if scan.workspace.is_file(given, "/"):
        return [given]
    paths = (os.path.join(folder, name) for folder in settings.upwards(given) for name in _FILES)
    return [path for path in paths if scan.workspace.exists(path, "/")]


def _selected(file: Toxfile, arguments: Arguments) -> list[str]:
    every = [*file.default_names(), *file.defined_names()]
    given = ",".join(arguments.all("-e")) or file.invocation.env.get("TOXENV") or ""
    if given == "ALL" or not is_known(given):
        return every or ["py"]
    if given:
        return file.expand_names(given)
    if arguments.has("-m", "-f"):
        # Each takes several words, and the parser gives all but the first as operands.
        words = {*arguments.all("-m", "-f"), *arguments.operands}
        factors = {factor for word in words for factor in word.replace(",", "-").split("-")}
        chosen = [name for word in words for name in file.labelled(word)]
        for name in every:
            has_label = not words.isdisjoint(file.expand_names(",".join(file.lines(name, "labels"))))
            if has_label or (arguments.has("-f") and not factors.isdisjoint(name.split("-"))):
                chosen.append(name)
        return chosen
    return file.default_names() or ["py"]


def _run_environment(scan: Scan, file: Toxfile, name: str, commands: list[list[str]]) -> None:
    variables = file.variables(name)
    invocation = launch.with_variables(file.invocation, variables)
    requirements = "\n".join(file.lines(name, "deps"))
    indexes = [value for key, value in variables.items() if key.startswith("PIP_")]
    if notes.is_first(scan, "tox deps", id(file), requirements, *indexes):
        job = pip.Install(scan, invocation)
        job.read_pip_settings(is_isolated=False)
        job.read_lines(requirements, "", None)
        job.report()
    if installer := file.installer(name):
        launch.program(scan, invocation, installer)
    invocation = launch.in_folder(scan, invocation, *file.lines(name, "change_dir"))
    for words in filter(None, commands):
        # A leading `-` or `!` says what to make of the exit status.
        argv = [*filter(None, [words[0].lstrip("-!")]), *words[1:]]
        if notes.is_first(scan, "tox", id(file), invocation.cwd, *argv, *variables.values()):
            launch.program(scan, invocation, argv)


def _run(scan: Scan, file: Toxfile, arguments: Arguments) -> str:
    keys = () if arguments.has("-n", "--notest", "--devenv") else ("commands_pre", "commands", "commands_post")
    for name in dict.fromkeys(_selected(file, arguments)):
        _run_environment(scan, file, name, [words for key in keys for words in file.commands(name, key)])
    return UNKNOWN


def _passed(invocation: Invocation) -> list[str]:
    words = list(invocation.argv)
    return words[words.index("--") + 1 :] if "--" in words else []


def _run_file(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    pip.for_project(scan, invocation, arguments)
    overrides = [*arguments.all("-x", "--override"), invocation.env.get("TOX_OVERRIDE") or ""]
    if any(map(_CHANGES_WHAT_RUNS.search, overrides)):
        reach.unknown(scan)
    if sources.downloaded_script(scan, invocation, _FILES[0]):
        return UNKNOWN
    for path in _candidates(scan, invocation, arguments):
        if file := _open(scan, invocation, path, _passed(invocation)):
            return scan.in_file(path, "/", lambda: _run(scan, file, arguments))
    return UNKNOWN


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """In `tox -- config`, the last word is for the tests, and is no subcommand."""
    passed = _passed(invocation)
    own = arguments.operands[: len(arguments.operands) - len(passed)]
    subcommand = "".join(own[:1])
    if subcommand in _ONLY_PRINT:
        return UNKNOWN
    only_prepares = subcommand in ("devenv", "d", "exec", "e")
    _run_file(scan, invocation, Arguments([*arguments.options, ("--notest", "")], own) if only_prepares else arguments)
    return launch.program(scan, invocation, passed) if subcommand in ("exec", "e") else UNKNOWN
