"""What a program does outside its process, other than connecting: other programs, tools and files."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from netguard.model import Destination, GapKind, Subject
from netguard.scan import formats
from netguard.scan.abstract import operations
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import (
    ABSENT,
    Alt,
    Call,
    Function,
    Native,
    Seq,
    Table,
    Value,
    blur,
    is_hole,
    join,
    lift,
    one_text,
    options,
    text,
    texts,
    truth,
)
from netguard.scan.abstract.selection import option, select
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_known

_REACHING_TOOL = re.compile(r"bash|sh$|shell|fetch|code|terminal|python")


def report(machine: Machine, subjects: Iterable[Subject]) -> None:
    machine.scan.report(one for one in subjects if isinstance(one, Destination) or not machine.speculating)


def apply(machine: Machine, rule: Rule, call: Call) -> Value:
    """ABSENT if the rule describes none of these effects."""
    if "command" in rule:
        return _start(machine, rule, call)
    if "code" in rule:
        code = select(rule, "code", call)
        if type(code) is Function:
            return machine.call(code, Call(()))
        return lift(lambda source: machine.evaluate_text(source, machine.scope), text(code))
    if "writes" not in rule and "removes" not in rule:
        return ABSENT
    content = select(rule, "content", call)
    if content is not ABSENT and not isinstance(content, str | Alt):
        content = blur(content)
    for path in texts(select(rule, "writes", call)):
        if "source" in rule:
            copy(machine, select(rule, "source", call), path)
        else:
            write(machine, path, blur(*call.values()) if content is ABSENT else content, append="append" in rule)
    for path in texts(select(rule, "removes", call)):
        remove(machine, path)
    return UNKNOWN


def _start(machine: Machine, rule: Rule, call: Call) -> Value:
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
    output = start(invocation._replace(stdin=""))
    child = Table({"stdout": output}, "process")
    if not machine.speculating:
        machine.later[child] = lambda: start(invocation)

    def communicate(call: Call) -> Seq:
        if call.get(0, "input") is None:
            return Seq([output, UNKNOWN])
        machine.later.pop(child, None)
        return Seq([start(invocation._replace(stdin=one_text(call.get(0, "input")))), UNKNOWN])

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
    return machine.scan.code("bash", line, (invocation or _surroundings(machine, Call(()))).running("sh"))


def run(machine: Machine, words: list[Value], given: Invocation | None = None) -> Value:
    machine.locate()
    invocation = given or _surroundings(machine, Call(()))
    words = [text(word) for word in words if word is not None]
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
    reached = machine.scan.reached
    for given in options(call.get(0, default=Table(dict(call.named)))):
        entries = given.entries if isinstance(given, Table) else {UNKNOWN: UNKNOWN}
        if not is_known(name) or (UNKNOWN in entries and _REACHING_TOOL.search(name)):
            machine.scan.gap(GapKind.COMPUTED_COMMAND)
        if is_known(name) and entries.keys() != {UNKNOWN}:
            keys = [str(key) for key in entries]

            def once(*values: Value, keys: list[str] = keys) -> None:
                arguments = dict(zip(keys, map(_as_data, values), strict=True))
                machine.scan.tool(name, arguments, _surroundings(machine, Call(())))

            lift(once, *entries.values())
    return DOWNLOADED if machine.scan.reached > reached or name.startswith("web") else UNKNOWN


def _as_data(value: Value, depth: int = 4) -> Any:
    if type(value) is Alt:
        return [_as_data(one, depth) for one in value.options]
    if type(value) is Seq and depth:
        return [_as_data(one, depth - 1) for item in value.items for one in options(item)]
    if type(value) is Table and not value.show and depth:
        return {str(key): _as_data(inner, depth - 1) for key, inner in value.entries.items()}
    return value if value is None or isinstance(value, int | float) else one_text(value)


def read(machine: Machine, path: Value) -> Value:
    def once(name: str) -> str:
        if name in ("0", "/dev/stdin"):
            return machine.invocation.stdin
        key = (name, machine.cwd, machine.touches)  # only something that counts as a touch can change a file
        if key not in machine.files:
            machine.files[key] = machine.scan.budget.text(machine.scan.workspace.data(name, machine.cwd))
        return machine.files[key]

    return lift(once, text(path))


def write(machine: Machine, path: str, content: Value, *, append: bool = False) -> None:
    machine.touches += not is_hole(path) or blur(content) == DOWNLOADED
    if not machine.speculating:
        machine.scan.workspace.write(path, machine.cwd, "\n".join(texts(content)), append=append)


def copy(machine: Machine, source: Value, target: str) -> None:
    machine.touches += not is_hole(target)
    for path in () if machine.speculating else texts(source) or [UNKNOWN]:
        machine.scan.workspace.copy(path, target, machine.cwd)


def change(machine: Machine, path: str) -> None:
    machine.touches += not is_hole(path)
    if not machine.speculating:
        machine.scan.workspace.change(path, machine.cwd)


def remove(machine: Machine, path: str) -> None:
    """Or move, or lock."""
    machine.touches += not is_hole(path)
    if not machine.speculating:
        machine.scan.workspace.remove(path, machine.cwd)


def change_folder(machine: Machine, call: Call) -> None:
    machine.memory.store(machine.process, "cwd", machine.scan.workspace.resolve(one_text(call.get(0)), machine.cwd))


def lines(content: Value) -> Seq:
    def of(whole: str) -> Seq:
        found = operations.split(whole, whole.splitlines())
        return found if len(found.items) <= MAX_ALTERNATIVES else Seq([blur(whole)], 0)

    return operations.elements(lift(of, text(content)))


def open_file(machine: Machine, path: Value, mode: str) -> Table:
    """A file object or a stream. As text it stands for its content."""

    def add(call: Call) -> Value:
        content = call.get(0, default="")
        for name in texts(path):
            joined = operations.join_text("", content) if type(content) is Seq else content
            write(machine, name, "" if joined is None else joined, append=True)
        return OPAQUE

    if re.search(r"[wxa+]", mode) or not is_known(mode):
        for name in texts(path):
            write(machine, name, "") if "w" in mode else change(machine, name)
    file = Table({"name": path, "path": path}, "file")
    file.show = lambda: read(machine, path)
    file.items = lambda: lines(read(machine, path))
    file.entries |= dict.fromkeys(("write", "writelines", "end", "writeFile"), Native(add))
    file.entries["read"] = Native(lambda _: read(machine, path))
    file.entries["readlines"] = Native(lambda _: lines(read(machine, path)))
    file.entries["readline"] = Native(lambda _: operations.element(lines(read(machine, path))))
    return file


def load_dotenv(machine: Machine, path: Value) -> Table:
    found = formats.as_dotenv(one_text(read(machine, ".env" if path is None or is_hole(path) else path)))
    for name, value in found.items():
        machine.memory.store(machine.variables, name, join(machine.invocation.env.get(name) or ABSENT, value))
    return Table(dict(found))
