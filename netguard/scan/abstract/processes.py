"""The programs and tools that a program starts."""

import functools
import itertools
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan.abstract import operations
from netguard.scan.abstract.conversions import one_text, text, truth
from netguard.scan.abstract.joining import join, lift
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Call, Native, Seq, Table, Value
from netguard.scan.abstract.selection import option, select
from netguard.scan.alternatives import ABSENT, OneOf, is_hole, options
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.toolkit import launch
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_REACHING_TOOL = re.compile(r"bash|sh$|shell|fetch|code|terminal|python")


def apply(machine: Machine, rule: Rule, call: Call) -> Value:
    """For a rule with a `command`. Gives what the program prints."""
    command = select(rule, "command", call)
    if command is ABSENT:
        command = UNKNOWN if call.rest is not ABSENT else None
    if rule.get("arguments") == [["rest"]]:
        extra: Value = Seq(list(call.args[int(rule["command"][0][0]) + 1 :]))
    else:
        extra = select(rule, "arguments", call, lambda one: type(one) is Seq or is_hole(one))
    asked = option(call, "shell")
    in_shell = rule.get("shell") == "always" or (asked is not ABSENT and truth(asked) is not False)

    def start(invocation: Invocation, first: Value, more: Value) -> Value:
        words = [*rule.get("program", "").split(), *(first.items if type(first) is Seq else [first])]
        if words == [None] or (type(first) is Seq and not first.items):
            return UNKNOWN
        words += [] if more is ABSENT else machine.elements(more).items
        if in_shell or (rule.get("shell") == "line" and len(words) == 1):
            return lift(lambda line: shell(machine, line, invocation), operations.join_text(" ", Seq(words)))
        return run(machine, words, invocation)

    def start_with(invocation: Invocation) -> Value:
        return lift(functools.partial(start, invocation), command, extra)

    surroundings = _surroundings(machine, call)
    is_piped = getattr(option(call, "stdin"), "path", "").endswith("PIPE")
    return _piped(machine, start_with, surroundings) if is_piped else start_with(surroundings)


def _piped(machine: Machine, start: Callable[[Invocation], Value], invocation: Invocation) -> Table:
    """A child whose input comes later. Unless `communicate` gives all of it, it is not known."""
    output = start(replace(invocation, stdin=""))
    child = Table({"stdout": output}, "process")
    if not machine.speculating:
        machine.later[child] = lambda: start(invocation)

    def communicate(call: Call) -> Seq:
        if call.get(0, "input") is None:
            return Seq([output, UNKNOWN])
        machine.later.pop(child, None)
        return Seq([start(replace(invocation, stdin=one_text(call.get(0, "input")))), UNKNOWN])

    child.entries["communicate"] = Native(communicate)
    return child


def environment(machine: Machine, given: Value = None) -> Environment:
    """A child is taken to inherit every variable, even where it is `given` a set of its own."""
    entries = dict(machine.variables.entries)
    for table in options(given):
        entries.update(table.entries if isinstance(table, Table) else {})
    changes = {str(name): one_text(value) for name, value in entries.items() if name != UNKNOWN and value is not None}
    return machine.invocation.env.changed(changes)


def _surroundings(machine: Machine, call: Call) -> Invocation:
    folder, given = option(call, "cwd"), join(option(call, "input"), option(call, "stdin"))
    cwd = machine.cwd if folder is ABSENT else machine.scan.workspace.resolve(one_text(folder), machine.cwd)
    stdin = UNKNOWN if given is ABSENT else one_text(given)
    return Invocation((), environment(machine, option(call, "env")), cwd, stdin)


def shell(machine: Machine, line: str, invocation: Invocation | None = None) -> str:
    machine.locate()
    if machine.speculating:
        return UNKNOWN
    invocation = invocation or _surroundings(machine, Call(()))
    launch.also_as_cmd(machine.scan, invocation, line)
    return machine.scan.code("bash", line, invocation.running("sh"))


def run(machine: Machine, words: list[Value], given: Invocation | None = None) -> Value:
    machine.locate()
    invocation = given or _surroundings(machine, Call(()))
    # None stays a word, or in `["psql", "-h", None, "-p", port]` the next option would be taken for the host.
    words = ["" if word is None else text(word) for word in itertools.dropwhile(lambda word: word is None, words)]
    if not words or machine.speculating:
        return UNKNOWN
    if len(words) == 1 and isinstance(words[0], str) and " " in words[0]:  # Windows splits such a line itself
        return shell(machine, words[0], invocation)
    return lift(lambda *argv: machine.scan.run(invocation.running(*argv)), *words)


def call_tool(machine: Machine, name: str, call: Call) -> Value:
    """dsh's `tools.NAME(arguments)`."""
    machine.locate()
    if machine.speculating:
        return UNKNOWN
    with machine.scan.watch() as watch:
        for given in options(call.get(0, default=Table(dict(call.named)))):
            _call_tool_with(machine, name, given.entries if isinstance(given, Table) else {UNKNOWN: UNKNOWN})
    return DOWNLOADED if name.startswith("web") else watch.output()


def _call_tool_with(machine: Machine, name: str, entries: dict[Value, Value]) -> None:
    def once(*values: Value) -> None:
        arguments = dict(zip(map(str, entries), map(_as_data, values), strict=True))
        machine.scan.tool(name, arguments, _surroundings(machine, Call(())))

    if not is_known(name) or (UNKNOWN in entries and _REACHING_TOOL.search(name)):
        machine.scan.gap(GapKind.COMPUTED_COMMAND)
    if is_known(name) and entries.keys() != {UNKNOWN}:
        lift(once, *entries.values())


def _as_data(value: Value, depth: int = 4) -> Any:
    if type(value) is OneOf:
        return [_as_data(one, depth) for one in value.options]
    if type(value) is Seq and depth:
        return [_as_data(one, depth - 1) for item in value.items for one in options(item)]
    if type(value) is Table and not value.show and depth:
        return {str(key): _as_data(inner, depth - 1) for key, inner in value.entries.items()}
    return value if value is None or isinstance(value, int | float) else one_text(value)
