"""Changes to variables and objects, kept so that branches can be undone and merged."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from netguard.scan.abstract.joining import join
from netguard.scan.abstract.objects import Ref, Seq, Table, Value, next_serial
from netguard.scan.alternatives import ABSENT, OneOf
from netguard.scan.journal import Journal
from netguard.scan.values import is_known
from netguard.scan.workspace import Workspace

Place = tuple[Table, Any]  # an object or a scope, and a key in it
Changes = dict[Place, Value]
Trail = dict[Place, list[Value]]  # every value that a place held in a branch
T = TypeVar("T")

_RECENT_ITEMS = 8


def _matters(value: Value) -> bool:
    """It may be a host or a URL, or a library's function."""
    kind = type(value)
    if kind is Ref:
        return not value.path.endswith(")")
    if kind is OneOf:
        return any(map(_matters, value.options))
    return isinstance(value, str) and "." in value


def _joined(_: Place, values: list[Value]) -> Value:
    return join(*values)


class Memory(Journal[Place]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.growth = 0  # how often an older list gained an item in a branch
        self.epoch = 0  # moves on with each change that could alter where a later call connects
        self.counts_epochs = False  # most programs end before anything is summarised
        self._opened = -1  # objects made since then belong to the branch, and need no undoing
        self._trail: Trail | None = None

    def read(self, place: Place) -> Value:
        return place[0].entries.get(place[1], ABSENT)

    def put(self, place: Place, value: Value) -> None:
        table, key = place
        if value is ABSENT:
            table.entries.pop(key, None)
        else:
            table.entries[key] = value

    def write(self, place: Place, value: Value) -> None:
        self.store(*place, value)

    def store(self, table: Table, key: Any, value: Value) -> None:
        old = table.entries.get(key, ABSENT)
        if self.counts_epochs and old is not value and (_matters(value) or (old is not ABSENT and _matters(old))):
            self.epoch += 1
        if table.serial >= self._opened:
            table.entries[key] = value
            return
        if self._trail is not None:
            self._trail.setdefault((table, key), [old]).append(value)
        super().write((table, key), value)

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
            recent = sequence.items[-_RECENT_ITEMS:]
            items = [item for item in items if not (isinstance(item, str) and not is_known(item) and item in recent)]
            if any(isinstance(item, str | Seq | Table) for item in items):
                self.growth += 1
        elif more.firm is not None:
            sequence.loosen(len(sequence.items) + more.firm)
        if self.counts_epochs and any(map(_matters, items)):
            self.epoch += 1
        sequence.items += items

    def branch(self, run: Callable[[], T], *, certain: bool = False, trail: Trail | None = None) -> tuple[T, Changes]:
        """`trail` is filled for a `try` block, whose handlers may start from any point in it."""
        outer = self._opened, self._trail
        self._opened, self._trail = next_serial(), trail
        try:
            return super().branch(run, certain=certain)
        finally:
            self._opened, self._trail = outer

    def one_of(self, outcomes: Sequence[Changes]) -> None:
        """Exactly one of these branches ran."""
        self.merge(outcomes, _joined)

    def maybe(self, run: Callable[[], T]) -> T:
        result, changes = self.branch(run)
        if changes:
            self.one_of([{}, changes])
        return result
