"""Task: the commands of the tasks that a call runs."""

import os
import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.values import UNKNOWN, is_known

_NAMES = ("Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml")
_TEMPLATE = re.compile(r"\{\{\s*(?:\.(\w+)\s*|[^{}]*)\}\}")
_WITH_DEFAULT = re.compile(r'\{\{\s*+\.(\w++)\s*+\|\s*+default\s++"([^"\\{}]*+)"\s*+\}\}')


class _Taskfile(NamedTuple):
    content: Any
    path: str
    invocation: Invocation  # in the folder where its tasks run
    values: dict[str, str]
    root: "_Taskfile | None"  # the outermost one, if this one is included


def _fill(text: str, values: dict[str, str]) -> str:
    text = _WITH_DEFAULT.sub(lambda found: "{{." + found[1] + "}}" if values.get(found[1]) else found[2], text)
    return _TEMPLATE.sub(lambda found: conceal_variable(found[1] or "", values.get(found[1], UNKNOWN)), text)


def _evaluate(scan: Scan, invocation: Invocation, written: dict[str, Any], outer: dict[str, str]) -> dict[str, str]:
    values = dict(outer)
    for name, value in written.items():
        if source := _fill(settings.string(value, "sh"), values):
            text = inputs.one_program(source, launch.shell(scan, invocation, source)).rstrip("\n")
        else:
            text = UNKNOWN if isinstance(value, dict | list) else _fill("" if value is None else str(value), values)
        values[name] = scan.budget.text(text)
    return values


def _open(scan: Scan, path: str, invocation: Invocation, outer: dict[str, str], root: _Taskfile | None) -> _Taskfile:
    content = settings.load(scan, path, invocation.cwd, formats.as_yaml)
    saved = [_fill(name, outer) for name in settings.strings(content, "dotenv")]
    invocation = launch.with_env_files(scan, invocation, reversed(saved))  # the first file wins
    outer = {name: invocation.env.get(name) or "" for name in invocation.env.names()} | outer
    outer = outer | {"TASKFILE_DIR": os.path.dirname(path)}
    return _Taskfile(
        content, path, invocation, _evaluate(scan, invocation, settings.table(content, "vars"), outer), root
    )


def _run(scan: Scan, file: _Taskfile, name: str, given: dict[str, str]) -> None:
    """`given` holds the variables that the caller passes."""
    scan.budget.step()
    if not notes.is_first(scan, "task", file.path, file.invocation.cwd, name, *file.values.values(), *given.values()):
        return
    if name.startswith(":") and (root := file.root):
        scan.within(scan.code_file(root.path, "/"), lambda: _run(scan, root, name[1:], given), None)
        return
    tasks = settings.table(file.content, "tasks")
    task = tasks.get(name) or next((one for one in tasks.values() if name in settings.strings(one, "aliases")), None)
    task = task or next((one for key, one in tasks.items() if "*" in str(key) and fnmatchcase(name, str(key))), None)
    if task:
        _run_task(scan, file, task, given)
        return
    for namespace, include in settings.table(file.content, "includes").items():
        prefixes = [f"{one}:" for one in (namespace, *settings.strings(include, "aliases"))]
        for prefix in [""] if settings.dig(include, "flatten") else prefixes:
            if f"{name}:".startswith(prefix):
                _run_included(scan, file, include, name[len(prefix) :] or "default", given)


def _run_included(scan: Scan, file: _Taskfile, include: Any, name: str, given: dict[str, str]) -> None:
    place = _fill(settings.string(include) or settings.string(include, "taskfile"), file.values)
    if "://" in place or not is_known(place):
        scan.unknown_code(reach.url(scan, file.invocation, place) if "://" in place else place)
        return
    folder = os.path.dirname(file.path)
    paths = [scan.workspace.resolve(path, folder) for path in (place, *(f"{place}/{one}" for one in _NAMES))]
    path = next((one for one in paths if scan.workspace.is_file(one, "/")), None)
    if not path or sources.downloaded_script(scan, file.invocation, path):
        return
    invocation = file.invocation
    if own_folder := _fill(settings.string(include, "dir"), file.values):
        invocation = launch.in_folder(scan, invocation, folder, own_folder)
    values = _evaluate(scan, invocation, settings.table(include, "vars"), file.values)
    root = file.root or file
    scan.within(
        scan.code_file(path, "/"), lambda: _run(scan, _open(scan, path, invocation, values, root), name, given), None
    )


def _run_task(scan: Scan, file: _Taskfile, task: Any, given: dict[str, str]) -> None:
    values = _evaluate(scan, file.invocation, settings.table(task, "vars"), file.values | given)
    variables = settings.table((file.root or file).content, "env") | settings.table(file.content, "env")
    variables |= settings.table(task, "env")
    inner = launch.with_variables(file.invocation, {key: _fill(str(one), values) for key, one in variables.items()})
    inner = launch.in_folder(scan, inner, _fill(settings.string(task, "dir"), values))
    dependencies = [{"task": one} if isinstance(one, str) else one for one in settings.items(task, "deps")]
    own = (
        settings.items(task, "cmds") + settings.strings(task, "cmd") if isinstance(task, dict) else settings.items(task)
    )
    checks = settings.items(task, "preconditions") + settings.items(task, "status")
    for step in checks + dependencies + own:
        step = settings.dig(step, "defer") or step
        listed = settings.dig(step, "for")
        for item in listed if isinstance(listed, list) else [None]:
            _run_step(scan, file, inner, step, values if item is None else values | {"ITEM": str(item)})


def _run_step(scan: Scan, file: _Taskfile, inner: Invocation, step: Any, values: dict[str, str]) -> None:
    scan.budget.step()
    if called := settings.string(step, "task"):
        _run(scan, file, _fill(called, values), _evaluate(scan, inner, settings.table(step, "vars"), values))
    elif command := settings.string(step) or settings.string(step, "cmd") or settings.string(step, "sh"):
        launch.shell(scan, inner, _fill(command, values), via=os.path.basename(file.path))


def task(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.in_folder(scan, invocation, arguments.last("-d", "--dir"))
    named = arguments.last("-t", "--taskfile")
    if sources.downloaded_script(scan, invocation, named or _NAMES[0]):
        return UNKNOWN
    if not (path := named or settings.nearest(scan, invocation.cwd, *_NAMES)):
        return UNKNOWN
    path = scan.workspace.resolve(path, invocation.cwd)
    return scan.in_file(path, "/", lambda: _run_all(scan, invocation, arguments, path))


def _run_all(scan: Scan, invocation: Invocation, arguments: Arguments, path: str) -> str:
    invocation = launch.in_folder(scan, invocation, os.path.dirname(path))
    passed = invocation.argv[invocation.argv.index("--") + 1 :] if "--" in invocation.argv else []
    words = arguments.operands[: len(arguments.operands) - len(passed)]
    special = {"CLI_ARGS": " ".join(passed), "ROOT_DIR": invocation.cwd}
    file = _open(scan, path, invocation, inputs.pairs(words) | special, None)
    names = [word for word in words if "=" not in word]
    if names and names[0] in settings.table(file.content, "tasks"):
        scan.origins.name_task(names[0])
    for name in names or ["default"]:
        _run(scan, file, name, inputs.pairs(words))
    return UNKNOWN
