"""Combining the values of several branches, within bounds that let loops and recursion settle.

`alternatives` defines the words. Here `join("a", "b")` keeps both texts, nine numbers become one unknown number, and
`widen` of "https://h/1" and "https://h/2" is "https://h/" with an unknown rest, so the host is still known.
"""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from netguard.scan.abstract.effort import effort
from netguard.scan.abstract.objects import Bound, Class, Function, Native, Ref, Seq, Table, Value, is_number
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, known_prefix

_MAX_NUMBERS = 8
_MAX_OBJECTS = 32
_VALUES_PER_OBJECT = 6  # opening an object takes as long as looking at this many values
_PLACE = re.compile(rf"://|\.[a-z]{{2}}|\.\d+\.\d|localhost|{DOWNLOADED}")


def join(*values: Value) -> Value:
    """ABSENT if there are none."""
    if len(values) == 1:
        return values[0]
    if len(values) == 2:  # as after most branches
        first, second = values
        if first is second or second is ABSENT:
            return first
        if first is ABSENT:
            return second
    distinct = {id(value): value for value in values}.values() if len(values) > 2 else values
    found = list({(type(one), one): one for value in distinct for one in options(value) if one is not ABSENT}.values())
    if len(found) > _MAX_NUMBERS:
        found = _thinned(found)
    if len(found) > 1:
        return OneOf(found)
    return found[0] if found else ABSENT


def _thinned(found: list[Value]) -> list[Value]:
    effort.values += 2 * len(found)
    if sum(map(is_number, found)) > _MAX_NUMBERS:
        found = [OPAQUE, *itertools.filterfalse(is_number, found)]
    others = [one for one in found if not isinstance(one, str)]
    texts = [one for one in found if isinstance(one, str)]
    if len(others) > _MAX_OBJECTS:
        others = _merged(others)
    return [*others, *([_common(texts)] if len(texts) > MAX_ALTERNATIVES else texts)]


def _merged(objects: list[Value]) -> list[Value]:
    """Many lists become one list, and the mappings of each class one mapping."""
    lists: list[Seq] = []
    tables: dict[Class | None, list[Table]] = {}
    refs: dict[object, Ref] = {}
    others: list[Value] = []
    for one in objects:
        if type(one) is Seq:
            lists.append(one)
        elif type(one) is Table and not one.show:
            tables.setdefault(one.cls, []).append(one)
        elif type(one) is Ref:  # many ways to reach one function of a library are one way
            refs[one.library, one.state, one.path.rpartition(".")[2]] = one
        else:
            others.append(one)
    merged = [*refs.values(), *others]
    if lists:
        merged.append(_merged_list(lists))
    merged += map(_merged_table, tables.values())
    return merged if len(merged) <= MAX_ALTERNATIVES else [*merged[:_MAX_OBJECTS], UNKNOWN]


def _merged_list(lists: list[Seq]) -> Seq:
    """Lists of one length keep their positions, so pairs of a host and a port stay pairs."""
    if all(one.firm is None and len(one.items) == len(lists[0].items) for one in lists):
        return Seq([_either(column) for column in zip(*(one.items for one in lists), strict=True)])
    items = [item for one in lists for item in one.items]
    return Seq([_either(items or [UNKNOWN])], 0)


def _merged_table(tables: list[Table]) -> Table:
    columns: dict[Any, list[Value]] = {}
    for table in tables:
        for key, value in table.entries.items():
            columns.setdefault(key, []).append(value)
    return Table({key: _either(column) for key, column in columns.items()}, tables[0].kind, tables[0].cls)


def _either(values: Iterable[Value]) -> Value:
    """Like `join`, but it never looks inside objects, which may hold themselves."""
    choices = [options(value) for value in {id(value): value for value in values}.values()]
    effort.values += sum(map(len, choices))
    found = list(dict.fromkeys(itertools.chain.from_iterable(choices)))
    texts = [one for one in found if isinstance(one, str) or is_number(one)]
    others = [one for one in found if not (isinstance(one, str) or is_number(one))]
    return join(*texts, *(others if len(others) <= _MAX_OBJECTS else [*others[: _MAX_OBJECTS - 1], UNKNOWN]))


def _common(texts: Sequence[str]) -> str:
    return known_prefix(os.path.commonprefix(texts)) + derived(*texts)


def widen(value: Value) -> Value:
    """Give up the differences between alternatives, so that a loop or a recursion settles."""
    if type(value) is not OneOf:
        return value
    texts = [one for one in value.options if isinstance(one, str) and one != OPAQUE]
    others = [OPAQUE if is_number(one) else one for one in value.options if one not in texts]
    return join(*others, *(texts if len(texts) < 2 else [_common(texts)]))


def lift(function: Callable[..., Value], *values: Value) -> Value:
    """Apply `function` to each combination of alternatives."""
    if OneOf not in map(type, values):
        return function(*values)
    choices = [options(value) for value in values]
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        choices = [options(widen(value)) for value in values]
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        choices = [[derived(*choice)] if len(choice) > 1 else choice for choice in choices]
    return join(*itertools.starmap(function, itertools.product(*choices)))


def derived(*values: Value, depth: int = 3) -> str:
    """The result of a computation that is not followed. What came from the network stays marked."""
    for value in values:
        if isinstance(value, str):
            if DOWNLOADED in value:
                return DOWNLOADED
        elif depth and (inside := _contents(value)) and derived(*inside, depth=depth - 1) == DOWNLOADED:
            return DOWNLOADED
    return UNKNOWN


def _contents(value: Value) -> Iterable[Value]:
    kind = type(value)
    if kind is OneOf:
        return list(value.options[:_MAX_OBJECTS])
    if kind is Seq:
        return list(value.items[-_MAX_NUMBERS:])
    if kind is Table:
        return [value.show()] if value.show else list(itertools.islice(value.entries.values(), _MAX_NUMBERS))
    return [value.state.entries.get("received")] if kind is Ref else ()


def names_a_place(*values: Value, depth: int = 2) -> bool:
    """Some text in them looks like a URL or a host, or came from the network."""
    for value in values:
        if isinstance(value, str):
            if _PLACE.search(value):
                return True
        elif depth and (inside := _contents(value)) and names_a_place(*inside, depth=depth - 1):
            return True
    return False


def fingerprint(value: Value, depth: int = 2) -> Any:
    """Equal for values that look the same, though they may be different objects."""
    return _fingerprint(value, depth, {})


def _fingerprint(value: Value, depth: int, seen: dict[tuple[int, int], Any]) -> Any:
    """After a few merges, one object lies in many places of a value. `seen` has each looked into only once."""
    kind = type(value)
    if kind in (OneOf, Seq, Table):
        if (key := (id(value), depth)) not in seen:
            effort.values += _VALUES_PER_OBJECT
            seen[key] = _fingerprint_of_parts(value, depth, seen)
        return seen[key]
    if kind is Bound:
        return value.function.node
    if kind is Function:
        return value.node
    if kind is Ref:
        return value.path
    return kind if kind is Native else value


def _fingerprint_of_parts(value: Value, depth: int, seen: dict[tuple[int, int], Any]) -> Any:
    if type(value) is OneOf:
        effort.values += len(value.options)
        return frozenset([one if isinstance(one, str) else _fingerprint(one, depth, seen) for one in value.options])
    if type(value) is Table:
        entries = list(itertools.islice(value.entries.items(), _MAX_OBJECTS if depth else 0))
        effort.values += len(entries)
        return (value.cls, *[(key, _fingerprint(inner, depth - 1, seen)) for key, inner in entries])
    if not depth:
        return Seq
    items = value.items[-_MAX_OBJECTS:]
    effort.values += len(items)
    return frozenset([_fingerprint(item, depth - 1, seen) for item in items])
