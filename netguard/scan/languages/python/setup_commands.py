"""`setup(cmdclass={...})`: the command line picks which of a project's own commands setuptools may run."""

import re

from netguard.scan.abstract import callbacks
from netguard.scan.abstract.objects import Call, Class, Function, Table, Value, by_name
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import UNKNOWN, is_known

_BUILDS = re.compile(r"build.*|egg_info")  # nearly every command may start these
_INSTALLS = re.compile(r"(?:easy_)?install.*|bdist.*")
_STARTS_ONLY_BUILDS = re.compile(r"build.*|egg_info|develop|clean|check")
_STARTS_ANOTHER = re.compile(r"\.run_command\(|sub_commands")


def _setup(machine: Definitions, call: Call) -> Value:
    classes = call.named.get("cmdclass")
    if machine.picks_subcommands and type(classes) is Table and (typed := _typed_commands(machine)) is not None:
        commands = {name: one for name, one in classes.entries.items() if isinstance(one, Class)}
        running = {base for name, one in commands.items() if _may_run(name, typed) for base in one.lineage()}
        if not _may_start_others(machine, running):
            machine.escaped -= {method.node for method in _methods(set(commands.values()) - running)}
    return callbacks.hand_over(machine, "setup", call, UNKNOWN)


def _typed_commands(machine: Definitions) -> list[str] | None:
    """None unless each is one whose steps are known. Any other may be an alias, or start anything."""
    arguments = machine.arguments()
    words = arguments.items[1:]
    if arguments.firm is not None or not all(isinstance(word, str) and is_known(word) for word in words):
        return None
    commands = [word for word in words if word.isidentifier()]
    return commands if all(map(_STARTS_ONLY_BUILDS.fullmatch, commands)) else None


def _may_run(name: Value, typed: list[str]) -> bool:
    if not isinstance(name, str) or not is_known(name) or name in typed or _BUILDS.fullmatch(name):
        return True
    return "develop" in typed and bool(_INSTALLS.fullmatch(name))


def _methods(classes: set[Class]) -> list[Function]:
    return [entry for one in classes for entry in one.entries.values() if type(entry) is Function]


def _may_start_others(machine: Definitions, running: set[Class]) -> bool:
    paths = {machine.main.unit.path, *(method.scope.unit.path for method in _methods(running))}
    return any(not path or _STARTS_ANOTHER.search(machine.scan.workspace.read(path, "/") or "") for path in paths)


NATIVES: dict[str, Model] = by_name({"setuptools.setup distutils.core.setup": _setup})
