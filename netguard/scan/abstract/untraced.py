"""The methods of new code that probably run, though the interpreter could not follow the way to them.

An object that has passed through a library comes back as an unknown value, as in `except Failure as error:
error.report()`. And a library calls the methods of a class that derives from its own, such as a log handler's `emit`.
"""

import ast
from collections.abc import Iterator, Set

from netguard.scan.abstract.joining import names_a_place
from netguard.scan.abstract.objects import Bound, Call, Class, Function, Table, Value
from netguard.scan.values import UNKNOWN

_MOST_CALLS = 8  # that are kept for each name
# An unknown value with one of these is far more often a mapping, a list or a file than the program's own object.
_EVERYDAY_NAMES = frozenset(
    """get set has add put pop push append extend insert update remove delete clear copy keys values items find filter
    search match index count sort join split replace format read write open close""".split()
)


class Untraced:
    def __init__(self) -> None:
        self.instances: dict[Class, Table] = {}  # the latest of each class
        self._calls: dict[str, list[Call]] = {}
        self._driven: dict[Class, Table] = {}

    def note_call(self, name: str, call: Call) -> None:
        """Of a method of a value that is not known."""
        if self.instances and (name not in _EVERYDAY_NAMES or names_a_place(*call.args[:1], depth=0)):
            calls = self._calls.setdefault(name, [])
            if len(calls) < _MOST_CALLS:
                calls.append(call)

    def note_driven(self, value: Value) -> None:
        """A library is given this object, or one of its own methods is called on it."""
        if type(value) is Table and value.cls:
            self._driven[value.cls] = value

    def likely_calls(self, escaped: Set[ast.AST], called: Set[ast.AST]) -> Iterator[tuple[Bound, Call]]:
        for cls, instance in list(self.instances.items()):
            for name, method in _new_methods(cls):
                if method.node in called:
                    continue
                if name in self._calls:
                    yield from [(Bound(method, instance), call) for call in self._calls[name]]
                elif cls in self._driven and method.node in escaped:
                    yield Bound(method, self._driven[cls]), Call((), {}, UNKNOWN)


def _new_methods(cls: Class) -> list[tuple[str, Function]]:
    members = {name: one for owner in reversed(cls.lineage()) for name, one in owner.entries.items()}
    methods = [(name, one) for name, one in members.items() if type(one) is Function and one.kind == "plain"]
    return [(name, one) for name, one in methods if not (one.file.is_projects or one.file.pool)]
