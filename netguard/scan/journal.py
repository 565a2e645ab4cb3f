"""Trying a branch, undoing it, and merging it with the others. Every front end keeps its variables through this.

A branch runs on the real state. The journal notes what each place held before its first change, and puts that back
when the branch ends, so a branch costs what it changes and not what exists. With `x = "a"` and `y = "a"`:

    _, one = journal.branch(x = "b")             one is {x: "b"}, and x is "a" again
    _, two = journal.branch(x = "c"; y = "d")    two is {x: "c", y: "d"}
    journal.merge([one, two], join)              x is join("b", "c"), and y is join("a", "d")
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from netguard.scan.workspace import Workspace

Place = TypeVar("Place", bound=Hashable)  # a variable's name, or an object and a key
Result = TypeVar("Result")


class Journal(ABC, Generic[Place]):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: list[dict[Place, Any]] = []  # for each open branch, what its changed places held before it

    @abstractmethod
    def read(self, place: Place) -> Any:
        """ABSENT if the place holds nothing."""

    @abstractmethod
    def put(self, place: Place, value: Any) -> None:
        """Change a place for good. ABSENT empties it."""

    def write(self, place: Place, value: Any) -> None:
        """Change a place so that the open branch can undo it."""
        if self._open and place not in self._open[-1]:
            self._open[-1][place] = self.read(place)
        self.put(place, value)

    def forget(self, place: Place) -> None:
        """The place has gone with its scope, so the open branch need not undo or merge it."""
        if self._open:
            self._open[-1].pop(place, None)

    @property
    def depth(self) -> int:
        """How many branches are open."""
        return len(self._open)

    def branch(self, run: Callable[[], Result], *, certain: bool = False) -> tuple[Result, dict[Place, Any]]:
        """Run, undo, and give the result with the last value of each changed place.

        Files are not undone. Unless the code is `certain` to run, a file that it writes keeps its old text as well.
        """
        before: dict[Place, Any] = {}
        self._open.append(before)
        if not certain:
            self._workspace.uncertain += 1
        try:
            result = run()
            return result, {place: self.read(place) for place in before} if before else {}
        finally:
            self._open.pop()
            for place, value in before.items():
                self.put(place, value)
            if not certain:
                self._workspace.leave_branch()

    def changes_since(self, depth: int) -> dict[Place, Any]:
        """The present value of each place that has changed since `depth` branches were open, as at a `break`."""
        return {place: self.read(place) for before in self._open[depth:] for place in before}

    def merge(self, outcomes: Sequence[dict[Place, Any]], join: Callable[[Place, list[Any]], Any]) -> None:
        """Go on from the state after any one of these branches. `join` gets a place's value at the end of each."""
        for place in {place: None for changes in outcomes for place in changes}:
            unchanged = self.read(place)
            self.write(place, join(place, [changes.get(place, unchanged) for changes in outcomes]))
