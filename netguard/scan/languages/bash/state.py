"""Everything that a command can change in a shell, by name, with a way to try each branch and keep all results.

After `if c; then h=a; p=1; else h=b; p=2; fi`, `h` and `p` hold `Linked` values with one origin. Reading `h` in
`nc $h $p` raises `Fork`. The command then starts again with the first option picked for that origin, and once more with
the second. So `nc a 1` and `nc b 2` are run, and `nc a 2` is not.
"""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from netguard.scan.alternatives import ABSENT
from netguard.scan.journal import Journal
from netguard.scan.languages.bash.values import MAX_OPTIONS, Linked, Plain, Value, distinct, join, options, widen
from netguard.scan.workspace import Workspace

Changes: TypeAlias = dict[str, Value]

_MAX_LINKED = 8  # branches whose values are kept together


class Fork(BaseException):
    """Unwinds to the command being run, which starts again for each value. No `except Exception` may swallow it."""

    def __init__(self, state: "State", origin: object, values: Sequence[Plain]) -> None:
        self.state, self.origin, self.values = state, origin, values


class State(Journal[str]):
    def __init__(self, workspace: Workspace, inherited: Callable[[str], str | None], values: Changes) -> None:
        super().__init__(workspace)
        self.values = values
        self._inherited = inherited
        self._picks: dict[object, int] = {}  # by origin, the option that the running command sees
        self._newest: Fork | None = None  # of those whose picks are being tried
        self._runs = 1

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def read(self, name: str) -> Value:
        """ABSENT for a name that this shell has not touched."""
        return self.values.get(name, ABSENT)

    def put(self, name: str, value: Value) -> None:
        if value is ABSENT:
            self.values.pop(name, None)
        else:
            self.values[name] = value

    def raw(self, name: str) -> Value:
        """With all of its options."""
        return self.values[name] if name in self.values else self._inherited(name)

    def get(self, name: str) -> Plain:
        value = self.raw(name)
        return self.choose(value.origin, value.options) if isinstance(value, Linked) else value

    def choose(self, origin: object, values: Sequence[Plain]) -> Plain:
        if origin in self._picks:
            return values[self._picks[origin] % len(values)]
        if self._runs * len(values) > MAX_OPTIONS:
            return widen(values)
        raise Fork(self, origin, values)

    def just_offered(self, origin: object) -> Sequence[Plain]:
        """The values that made the running command start again, if they have this origin."""
        return self._newest.values if self._newest and self._newest.origin == origin else ()

    def each_pick(self, fork: Fork, action: Callable[[], object]) -> list[Changes]:
        outcomes = []
        outer = self._runs, self._newest
        self._runs, self._newest = self._runs * len(fork.values), fork
        try:
            for pick in range(len(fork.values)):
                self._picks[fork.origin] = pick
                outcomes.append(self.branch(action)[1])
        finally:
            self._runs, self._newest = outer
            del self._picks[fork.origin]
        return outcomes

    def merge_linked(self, outcomes: Sequence[Changes], origin: object = None) -> None:
        """As `merge`, and the names that these branches set vary together."""
        self.merge(outcomes, functools.partial(self._linked, origin or object()))

    def _linked(self, origin: object, name: str, values: list[Value]) -> Value:
        if values.count(values[0]) == len(values):
            return values[0]
        values = [self._inherited(name) if value is ABSENT else value for value in values]
        plain = [value for value in values if not isinstance(value, Linked)]
        # A name that most branches leave alone is not worth a run of each command for every branch.
        if len(plain) == len(values) <= _MAX_LINKED and len(distinct(plain)) * 2 > len(plain):
            return Linked(origin, plain)
        return join(each for value in values for each in options(value))
