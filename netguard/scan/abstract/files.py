"""The files that a program reads and changes."""

import re

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.abstract import operations
from netguard.scan.abstract.conversions import one_text, text, texts
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Bound, Call, Function, Native, Seq, Table, Value
from netguard.scan.abstract.selection import select
from netguard.scan.alternatives import ABSENT, OneOf, is_hole
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.toolkit.files import note_unpacked
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, is_known

_STEPS_TO_WRITE = 4


def apply(machine: Machine, rule: Rule, call: Call) -> None:
    """For a rule that `writes` or `removes`."""
    content = select(rule, "content", call)
    if content is ABSENT:
        content = derived(*call.values())
    elif not isinstance(content, str | OneOf):
        content = derived(content)
    for path in texts(select(rule, "writes", call)):
        if "source" in rule:
            copy(machine, select(rule, "source", call), path)
        else:
            write(machine, path, content, append="append" in rule)
    for path in texts(select(rule, "removes", call)):
        remove(machine, path)


def read(machine: Machine, path: Value) -> Value:
    def once(name: str) -> str:
        if name in ("0", "/dev/stdin"):
            return machine.invocation.stdin
        key = (name, machine.cwd, machine.outside_effects)  # only such an effect can change a file
        if key not in machine.files:
            machine.files[key] = machine.scan.budget.text(machine.scan.workspace.data(name, machine.cwd))
        return machine.files[key]

    return lift(once, text(path))


def write(machine: Machine, path: str, content: Value, *, append: bool = False) -> None:
    if not is_hole(path) or derived(content) == DOWNLOADED:
        machine.outside_effects += 1
    if not machine.speculating:
        machine.step(_STEPS_TO_WRITE)
        machine.scan.workspace.write(path, machine.cwd, "\n".join(texts(content)), append=append)


def copy(machine: Machine, source: Value, target: str) -> None:
    if _takes_effect(machine, target):
        for path in texts(source) or [UNKNOWN]:
            machine.scan.workspace.copy(path, target, machine.cwd)


def change(machine: Machine, path: str) -> None:
    if _takes_effect(machine, path):
        machine.scan.workspace.change(path, machine.cwd)


def remove(machine: Machine, path: str) -> None:
    """Or move, or lock."""
    if _takes_effect(machine, path):
        machine.scan.workspace.remove(path, machine.cwd)


def unpack(machine: Machine, archive: Value, folder: Value, member: Value = None) -> None:
    members = list(filter(is_known, texts(member)))
    for path in texts(folder) or ["."]:
        if _takes_effect(machine, path):
            note_unpacked(machine.scan, replace(machine.invocation, cwd=machine.cwd), one_text(archive), path, members)


def _takes_effect(machine: Machine, path: str) -> bool:
    """A function that nothing calls changes no file."""
    if not is_hole(path):
        machine.outside_effects += 1
    return not machine.speculating


def change_folder(machine: Machine, call: Call) -> None:
    folder = machine.scan.workspace.resolve(one_text(call.get(0)), machine.cwd)
    machine.scan.workspace.work_in(folder)
    machine.memory.store(machine.process, "cwd", folder)


def temporary_folder(machine: Machine, _: Call) -> str:
    """A new, empty folder, so that removing it removes nothing else."""
    path = f"/tmp/netguard-temporary-{machine.scan.budget.spent}"
    machine.scan.workspace.new_folders.add(path)
    return path


def lines(content: Value) -> Seq:
    def of(whole: str) -> Seq:
        found = operations.split(whole, whole.splitlines())
        return found if len(found.items) <= MAX_ALTERNATIVES else Seq([derived(whole)], 0)

    return operations.elements(lift(of, text(content)))


def open_file(machine: Machine, path: Value, mode: str) -> Table:
    """A file object or a stream. As text it stands for its content."""

    def add(call: Call) -> Value:
        content = call.get(0, default="")
        for name in texts(path):
            joined = operations.join_text("", content) if type(content) is Seq else content
            write(machine, name, "" if joined is None else joined, append=True)
        if call.args and type(call.args[-1]) in (Function, Bound):  # Node's `end(text, done)`
            machine.call(call.args[-1], Call(()))
        return OPAQUE

    if re.search(r"[wxa+]", mode) or not is_known(mode):
        for name in texts(path):
            if "w" in mode:
                write(machine, name, "")
            else:
                change(machine, name)
    file = Table({"name": path, "path": path}, "file")
    file.show = lambda: read(machine, path)
    file.items = lambda: lines(read(machine, path))
    file.entries |= dict.fromkeys(("write", "writelines", "end", "writeFile"), Native(add))
    file.entries["read"] = Native(lambda _: read(machine, path))
    file.entries["readlines"] = Native(lambda _: lines(read(machine, path)))
    file.entries["readline"] = Native(lambda _: operations.element(lines(read(machine, path))))
    return file


def load_dotenv(machine: Machine, path: Value) -> Table:
    found: dict[str, Value] = {}
    for file in texts(".env" if path is None or is_hole(path) else path):
        for content in machine.scan.workspace.data_versions(file, machine.cwd):
            for name, value in formats.as_dotenv(machine.scan.budget.text(content)).items():
                found[name] = join(found.get(name, ABSENT), value)
    for name, value in found.items():
        machine.memory.store(machine.variables, name, join(machine.invocation.env.get(name) or ABSENT, value))
    return Table(dict(found))
