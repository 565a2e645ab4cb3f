"""Calls to code out of sight: libraries with or without a table, and values that are not known."""

import functools
import re

from netguard.model import GapKind
from netguard.scan.abstract import (
    callbacks,
    connections,
    dialling,
    files,
    libraries,
    load_checks,
    processes,
    subcommands,
    undescribed,
)
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.libraries import Library, Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.modules import UNREAD
from netguard.scan.abstract.objects import Bound, Call, Function, Native, Passed, Ref, Table, Value
from netguard.scan.abstract.selection import select
from netguard.scan.values import OPAQUE, UNKNOWN, is_known

_LONGEST_PATH = 200
# `chalk.hex("#f80")(url)` and `debug("app")(url)` only show the URL. Other unknown functions may fetch it.
_FORMATTERS = frozenset({"chalk", "debug"})
_MAKES_A_FORMATTER = re.compile(r"(?:bg)?(?:hex|rgb|ansi256)|debug|default|extend", re.I)


def reference(machine: Machine, name: str, library: str | None = None) -> Ref:
    """The same state serves every import of one library."""
    library = library or name
    state = machine.modules.get(f"<{library}>")
    if state is None:
        state = machine.modules[f"<{library}>"] = Table({})
    return Ref(name, library, state)


def member(machine: Machine, ref: Ref, name: str) -> Value:
    path = f"{ref.path if len(ref.path) < _LONGEST_PATH else ref.library}.{name}"
    if libraries.is_described(machine.language, path):
        return reference(machine, path)
    if name in ("port", "server_port") and "()" in ref.path and path not in ref.state.entries:
        return OPAQUE
    found = Ref(path, ref.library, ref.state)
    return join(found, ref.state.entries[path]) if _is_patched(ref, path) else ref.state.entries.get(path, found)


def _is_patched(ref: Ref, path: str) -> bool:
    """A replacement often calls the original, and may be undone."""
    return type(ref.state.entries.get(path)) in (Function, Bound, Native)


def set_member(machine: Machine, holder: Value, name: str, value: Value) -> None:
    if type(holder) is Ref:
        library = libraries.find(machine.language, holder.library)
        if library and (rule := library.rule(f"{holder.path}.{name}", "=")):
            connections.apply(machine, rule, holder, Call([value]), holder.state)
        elif library is None and holder.library != UNREAD:
            undescribed.report_argument(machine, name, value, None, 0)
        else:
            machine.memory.store(holder.state, f"{holder.path}.{name}", value)
            if type(value) is Function:
                machine.replacements[value.node] = f"{holder.path}.{name}"
    if name == "side_effect" and type(value) is Ref:  # `mock.get.side_effect = requests.get` passes any call on
        callbacks.hand_over(machine, name, Call([value]), UNKNOWN)
    if type(value) is Function:
        machine.escaped.add(value.node)
        if name.startswith("on"):
            callbacks.hand_over(machine, name, Call([value]), derived(holder))


def call(machine: Machine, callee: Value, method: str | None, arguments: Call) -> Value:
    if machine.picks_subcommands and (declared := _declare_subcommand(machine, callee, method, arguments)):
        return declared
    if type(callee) is not Ref:
        if method and not machine.speculating:
            machine.untraced.note_call(method, arguments)
        if method in undescribed.CONNECTING_METHODS or method is None:
            undescribed.report_arguments(machine, Call(arguments.args[:2]))
        return callbacks.hand_over(machine, method or "", arguments, derived(callee, *arguments.values()))
    if machine.replacements and _only_passes_on(machine, callee, arguments):
        return UNKNOWN
    if native := machine.natives.get(callee.path):
        return machine.charged(native(machine, arguments))
    name = callee.path.rpartition(".")[2]
    if machine.only_asks and load_checks.reads_the_command_line(name) and not machine.is_guessing:
        machine.end_program()
    if callee.library == "sh":  # each of its names is a program
        return processes.run(machine, [*callee.path.replace("()", "").split(".")[1:], *arguments.args])
    if callee.library == "tools":
        return processes.call_tool(machine, name, arguments)
    if callee.library == UNREAD and not undescribed.may_connect(name):
        return _call_unread(machine, callee, name, arguments)
    if (library := libraries.find(machine.language, callee.library)) is None:
        machine.has_asked_a_stranger |= not machine.scan.in_project_code
        return undescribed.call(machine, callee, name, arguments)
    return _call_described(machine, library, callee, name, arguments)


def _only_passes_on(machine: Machine, callee: Ref, arguments: Call) -> bool:
    """A wrapper that traces `subprocess.run` adds nothing to what code out of sight would have done without it."""
    function, given = machine.frame.function, arguments.values()
    is_the_original = function is not None and machine.replacements.get(function.node) == callee.path
    return is_the_original and bool(given) and all(type(value) is Passed for value in given)


def _call_unread(machine: Machine, callee: Ref, name: str, arguments: Call) -> Value:
    only = arguments.get(0) if len(arguments.values()) == 1 else None
    if machine.language == "python" and type(only) is Function and only.file.pool:
        return only  # the project's own decorator, around the project's own function
    return undescribed.let_act(machine, name, arguments, callee.result())


def _declare_subcommand(machine: Machine, callee: Value, method: str | None, arguments: Call) -> Ref | None:
    """`program.command("sync <path>").option(...).action(run)`, as commander, cac and yargs write it."""
    first = arguments.get(0)
    if machine.language == "javascript" and method == "command" and isinstance(first, str) and is_known(first):
        state = Table({"names": first.split()[:1]})
    elif type(callee) is Ref and callee.library == subcommands.LIBRARY:
        state = callee.state
    else:
        return None
    if method in ("command", "action"):
        for function in arguments.args:
            if callbacks.is_callable(machine, function):
                run = functools.partial(machine.call, function, Call((), {}, UNKNOWN))
                machine.subcommands.append(subcommands.Subcommand(state.entries["names"], run))
    else:
        callbacks.hand_over(machine, method or "", arguments, UNKNOWN)
    return Ref(subcommands.LIBRARY, subcommands.LIBRARY, state)


def _call_described(machine: Machine, library: Library, callee: Ref, name: str, arguments: Call) -> Value:
    if name == "setopt" and type(option := arguments.get(0)) is Ref:  # libcurl's first argument names the call
        callee = callee.at(f"{callee.path}.{option.path.rpartition('.')[2]}")
    rule = library.rule(callee.path)
    if rule and "removes" in rule and ")" in callee.path:  # `os.path.relpath(x).replace(os.sep, "/")` moves no file
        return derived(callee, *arguments.values())
    if rule:
        result = _apply(machine, rule, callee, arguments, Table(dict(callee.state.entries)))
        functions = [one for one in arguments.values() if callbacks.is_callable(machine, one)]
        callbacks.hand_over(machine, "", Call(functions), result)
        return result
    if library.calls and not is_known(name):
        return _call_any(machine, library, callee, arguments)
    result = derived(callee, *arguments.values())
    handed = callbacks.hand_over(machine, name, arguments, result)
    is_unlisted = library.calls and rule is None
    if is_unlisted and name in undescribed.CONNECTING_METHODS and "received" not in callee.state.entries:
        undescribed.report_arguments(machine, Call(arguments.args[:1]))
    is_object = (library.calls and name not in ("json", "text", "read")) or callee.library == "mock"
    is_object |= callee.library in _FORMATTERS and bool(_MAKES_A_FORMATTER.fullmatch(name))
    return callee.result() if is_object and handed is result else handed


def _apply(machine: Machine, rule: Rule, callee: Ref, arguments: Call, state: Table) -> Value:
    if "command" in rule:
        return processes.apply(machine, rule, arguments)
    if "code" in rule:
        code = select(rule, "code", arguments)
        if type(code) in (Function, Bound, Native):
            return machine.call(code, Call(()))
        return lift(lambda source: machine.evaluate_text(source, machine.scope), text(code))
    if "writes" in rule or "removes" in rule:
        files.apply(machine, rule, arguments)
        return UNKNOWN
    return connections.apply(machine, rule, callee, arguments, state)


def _call_any(machine: Machine, library: Library, callee: Ref, arguments: Call) -> Value:
    """`getattr(requests, method)(url)` is a request; any other computed name may be anything."""
    if "url" in library.calls.get("get", ()):
        return connections.apply(machine, library.calls["get"], callee, arguments, callee.state)
    roles = libraries.ROLES.intersection(key for rule in library.calls.values() for key in rule)
    only_opens_files = roles <= {"source", "mentions"}  # as with numpy, whose unknown argument is taken for a path
    if not undescribed.report_arguments(machine, arguments) and not only_opens_files:
        dialling.gap(machine, GapKind.COMPUTED_COMMAND)
    return UNKNOWN
