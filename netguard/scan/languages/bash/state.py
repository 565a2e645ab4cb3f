"""Everything that a command can change in a shell, with a way to try each branch and keep all results.

A name that differs between branches holds a `Choice`. A command that reads one is run once for each of its values,
and names that were set in the same branch keep their values together.
"""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from netguard.scan.languages.bash.syntax import Function
from netguard.scan.values import OPAQUE, UNKNOWN, derived

MAX_CHOICES = 64  # values of one name, and runs of one command; past that a value is unknown

Array: TypeAlias = dict[str, str]  # never changed in place
Plain: TypeAlias = str | Array | Function | None  # None: unset


class Choice(NamedTuple):
    origin: object  # the same for names that vary together
    values: Sequence[Plain]


Value: TypeAlias = Plain | Choice
Changes: TypeAlias = dict[str, Value]

_ABSENT = Choice(None, ())


class Fork(BaseException):
    """Unwinds to the command being run, which starts again for each value. No `except Exception` may swallow it."""

    def __init__(self, state: "State", origin: object, count: int) -> None:
        self.state, self.origin, self.count = state, origin, count


class State:
    def __init__(self, inherited: Callable[[str], str | None], values: Changes) -> None:
        self.values = values
        self._inherited = inherited
        self._journals: list[Changes] = []  # for each open branch, the values from before it
        self._picks: dict[object, int] = {}
        self._runs = 1

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def raw(self, name: str) -> Value:
        return self.values[name] if name in self.values else self._inherited(name)

    def get(self, name: str) -> Plain:
        value = self.raw(name)
        return self.choose(value.origin, value.values) if isinstance(value, Choice) else value

    def choose(self, origin: object, values: Sequence[Plain]) -> Plain:
        if origin in self._picks:
            return values[self._picks[origin] % len(values)]
        if self._runs * len(values) > MAX_CHOICES:
            return widen(values)
        raise Fork(self, origin, len(values))

    def set(self, name: str, value: Value) -> None:
        if self._journals and name not in self._journals[-1]:
            self._journals[-1][name] = self.values.get(name, _ABSENT)
        self.values[name] = value

    def save(self, name: str) -> Value:
        return self.values.get(name, _ABSENT)

    def restore(self, name: str, saved: Value) -> None:
        self.set(name, saved)
        if saved is _ABSENT:
            del self.values[name]

    @property
    def depth(self) -> int:
        return len(self._journals)

    def attempt(self, action: Callable[[], object]) -> Changes:
        """Run, undo, and give what had changed."""
        self._journals.append({})
        try:
            action()
            return self.changes_since(self.depth - 1)
        finally:
            for name, before in self._journals.pop().items():
                if before is _ABSENT:
                    self.values.pop(name, None)
                else:
                    self.values[name] = before

    def changes_since(self, depth: int) -> Changes:
        return {name: self.values.get(name, _ABSENT) for journal in self._journals[depth:] for name in journal}

    def each_pick(self, fork: Fork, action: Callable[[], object]) -> list[Changes]:
        outcomes = []
        self._runs *= fork.count
        try:
            for pick in range(fork.count):
                self._picks[fork.origin] = pick
                outcomes.append(self.attempt(action))
        finally:
            self._runs //= fork.count
            del self._picks[fork.origin]
        return outcomes

    def merge(self, outcomes: Sequence[Changes], origin: object = None) -> None:
        origin = origin or object()
        for name in {name: None for outcome in outcomes for name in outcome}:
            values = [outcome[name] if name in outcome else self.save(name) for outcome in outcomes]
            if all(value == values[0] for value in values):
                self.restore(name, values[0])
                continue
            values = [self._inherited(name) if value is _ABSENT else value for value in values]
            plain = [value for value in values if not isinstance(value, Choice)]
            if len(plain) == len(values) and len(distinct(plain)) * 2 > len(plain) <= 8:
                self.set(name, Choice(origin, plain))
            else:
                self.set(name, one_of(each for value in values for each in alternatives(value)))


def alternatives(value: Value) -> Sequence[Plain]:
    return value.values if isinstance(value, Choice) else (value,)


def distinct(values: Iterable[Plain]) -> list[Plain]:
    return list({value if isinstance(value, str) else _identity(value): value for value in values}.values())


def _identity(value: Plain) -> object:
    return (*value, *value.values()) if isinstance(value, dict) else id(value)


def one_of(values: Iterable[Plain]) -> Value:
    kept = distinct(values)
    return kept[0] if len(kept) == 1 else Choice(object(), kept) if len(kept) <= MAX_CHOICES else widen(kept)


def widen(values: Sequence[Plain]) -> Plain:
    """One partly known value that covers all of these."""
    arrays = [list(value.values()) for value in values if isinstance(value, dict)]
    if arrays:
        shared = os.path.commonprefix(arrays)
        return array_of([*shared, derived(*map("".join, arrays))])
    texts = [value or "" for value in values if not isinstance(value, Function | dict)]
    if len(texts) < len(values):
        return UNKNOWN
    if all(text.strip(f"{OPAQUE}-0123456789") == "" for text in texts):
        return OPAQUE
    return os.path.commonprefix(texts).rstrip(UNKNOWN) + derived(*texts)


def array_of(texts: Iterable[str]) -> Array:
    return dict(zip(map(str, itertools.count()), texts, strict=False))
