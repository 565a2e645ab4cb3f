"""Task: the commands of the tasks that a call runs."""

import os
import re
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, launch, notes, settings
from netguard.scan.values import UNKNOWN

_NAMES = ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml")
_TEMPLATE = re.compile(r"\{\{\s*(?:\.(\w+)\s*|[^{}]*)\}\}")


def _fill(text: str, values: dict[str, str]) -> str:
    return _TEMPLATE.sub(lambda found: conceal_variable(found[1] or "", values.get(found[1], UNKNOWN)), text)


def _evaluate(scan: Scan, invocation: Invocation, written: dict[str, Any], outer: dict[str, str]) -> dict[str, str]:
    values = dict(outer)
    for name, value in written.items():
        source = _fill(settings.string(value, "sh"), values)
        text = launch.shell(scan, invocation, source).rstrip("\n") if source else _fill(settings.string(value), values)
        values[name] = scan.budget.text(text)
    return values


def _run(scan: Scan, invocation: Invocation, file: Any, name: str, outer: dict[str, str], via: str) -> None:
    task = settings.dig(file, "tasks", name)
    if not task or not notes.is_first(scan, "task", invocation.cwd, name, *outer.values()):
        return
    values = _evaluate(scan, invocation, settings.table(task, "vars"), outer)
    variables = settings.table(file, "env") | settings.table(task, "env")
    inner = launch.with_variables(invocation, {key: _fill(str(value), values) for key, value in variables.items()})
    inner = launch.in_folder(scan, inner, _fill(settings.string(task, "dir"), values))
    dependencies = [{"task": one} if isinstance(one, str) else one for one in settings.items(task, "deps")]
    own = (
        settings.items(task, "cmds") + settings.strings(task, "cmd") if isinstance(task, dict) else settings.items(task)
    )
    for step in dependencies + own:
        if called := settings.string(step, "task"):
            _run(scan, invocation, file, called, _evaluate(scan, inner, settings.table(step, "vars"), values), via)
        elif command := settings.string(step) or settings.string(step, "cmd") or settings.string(step, "defer"):
            launch.shell(scan, inner, _fill(command, values), via=via)


def task(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.in_folder(scan, invocation, arguments.last("-d", "--dir"))
    if not (path := arguments.last("-t", "--taskfile") or settings.nearest(scan, invocation.cwd, *_NAMES)):
        return UNKNOWN
    path = scan.workspace.resolve(path, invocation.cwd)
    return scan.in_file(path, "/", lambda: _run_all(scan, invocation, arguments, path))


def _run_all(scan: Scan, invocation: Invocation, arguments: Arguments, path: str) -> str:
    file = settings.load(scan, path, invocation.cwd, formats.as_yaml)
    invocation = launch.in_folder(scan, invocation, os.path.dirname(path))
    passed = invocation.argv[invocation.argv.index("--") + 1 :] if "--" in invocation.argv else []
    words = arguments.operands[: len(arguments.operands) - len(passed)]
    special = {"CLI_ARGS": " ".join(passed), "ROOT_DIR": invocation.cwd}
    values = _evaluate(scan, invocation, settings.table(file, "vars"), special) | inputs.pairs(words)
    names = [word for word in words if "=" not in word]
    if names and names[0] in settings.table(file, "tasks"):
        scan.origins.name_task(names[0])
    for name in names or ["default"]:
        _run(scan, invocation, file, name, values, os.path.basename(path))
    return UNKNOWN
