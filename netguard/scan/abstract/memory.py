"""Changes to variables and objects, kept so that branches can be undone and merged."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from netguard.scan.abstract.objects import ABSENT, Alt, Ref, Seq, Table, Value, join, next_serial
from netguard.scan.values import is_known
from netguard.scan.workspace import Workspace

Changes = dict[tuple[Table, Any], list[Value]]  # every value that a place held in a branch, from before it to its end
T = TypeVar("T")


def _matters(value: Value) -> bool:
    """It may be a host or a URL, or a library's function."""
    if type(value) is Alt:
        return any(map(_matters, value.options))
    return "." in value if isinstance(value, str) else type(value) is Ref and not value.path.endswith(")")


class Memory:
    def __init__(self, workspace: Workspace) -> None:
        self.growth = 0  # how often an older list gained an item in a branch
        self.epoch = 0  # moves on with each change that could alter where a later call connects
        self._workspace = workspace
        self._changes: Changes = {}
        self._opened = -1  # objects made since then belong to the branch, and need no undoing

    def store(self, table: Table, key: Any, value: Value) -> None:
        old = table.entries.get(key, ABSENT)
        if old is not value and (_matters(value) or _matters(old)):
            self.epoch += 1
        if table.serial < self._opened:
            self._changes.setdefault((table, key), [old]).append(value)
        table.entries[key] = value

    def add(self, table: Table, key: Any, value: Value) -> None:
        """The place may now hold `value`, or still what it held."""
        self.store(table, key, join(table.entries.get(key, ABSENT), value))

    def is_certain(self, sequence: Seq) -> bool:
        return sequence.serial > self._opened

    def extend(self, sequence: Seq, more: Seq) -> None:
        """Lists are not undone: what a branch adds stays, as items that may be missing."""
        items = list(more.items)
        if not self.is_certain(sequence):
            sequence.loosen(len(sequence.items))
            recent = sequence.items[-8:]
            items = [item for item in items if not (isinstance(item, str) and not is_known(item) and item in recent)]
            self.growth += any(isinstance(item, str | Seq | Table) for item in items)
        elif more.firm is not None:
            sequence.loosen(len(sequence.items) + more.firm)
        self.epoch += any(map(_matters, items))
        sequence.items += items

    def branch(self, run: Callable[[], T]) -> tuple[T, Changes]:
        """Run code that may not run, and undo it."""
        outer = self._changes, self._opened
        changes: Changes = {}
        self._changes, self._opened = changes, next_serial()
        self._workspace.uncertain += 1
        try:
            result = run()
        finally:
            self._workspace.uncertain -= 1
            self._changes, self._opened = outer
        for (table, key), values in changes.items():
            if values[0] is ABSENT:
                table.entries.pop(key, None)
            else:
                table.entries[key] = values[0]
        return result, changes

    def merge(self, branches: Iterable[Changes]) -> None:
        """Exactly one of these branches ran."""
        branches = list(branches)
        for place, values in {place: values for changes in branches for place, values in changes.items()}.items():
            self.store(*place, join(*[changes[place][-1] if place in changes else values[0] for changes in branches]))

    def maybe(self, run: Callable[[], T]) -> T:
        result, changes = self.branch(run)
        if changes:
            self.merge([{}, changes])
        return result
