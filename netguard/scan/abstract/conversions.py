"""A value as text, as a truth value, and as plain Python data."""

from collections.abc import Sequence
from typing import Any

from netguard.scan.abstract.joining import derived, join, widen
from netguard.scan.abstract.objects import Assumed, Bound, Bytes, Function, Native, Seq, Table, Value
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import HOLES, UNKNOWN, is_known


def text(value: Value) -> Value:
    """Text, or alternatives of it. None beside other alternatives is a variable's state before it is set."""
    if isinstance(value, str):
        return value
    if type(value) is OneOf:
        return join(*[text(one) for one in value.options if one is not None])
    if value is None or isinstance(value, int | float):
        return str(value)
    return value.show() if isinstance(value, Table) and value.show else derived(value)


def texts(value: Value) -> Sequence[str]:
    return () if value is None or value is ABSENT else options(text(value))


def one_text(value: Value) -> str:
    found: str = widen(text(value))
    return found if isinstance(found, str) else derived(found)


def truth(value: Value) -> bool | None:
    """None if it is not known."""
    if isinstance(value, str):
        if is_known(value) and type(value) is not Assumed:
            return bool(value)
        return True if value.strip(HOLES) else None
    if type(value) is OneOf:
        found = set(map(truth, value.options))
        return found.pop() if len(found) == 1 else None
    if value is None or isinstance(value, int | float):
        return bool(value)
    if isinstance(value, Function | Bound | Native) or (type(value) is Table and value.show):
        return True
    return None


def wrap(data: Any) -> Value:
    """Plain Python data as a value."""
    if isinstance(data, bytes | bytearray):
        return Bytes(data.decode(errors="surrogateescape"))
    if isinstance(data, dict):
        return Table({key: wrap(value) for key, value in data.items()})
    if isinstance(data, list | tuple):
        return Seq([wrap(item) for item in data])
    return data if data is None or isinstance(data, str | int | float) else UNKNOWN


def plain(value: Value, depth: int = 3) -> Any:
    """A value as plain Python data. Raises ValueError if any of it is not known."""
    if value is None or isinstance(value, int | float) or (isinstance(value, str) and is_known(value)):
        return value
    if depth and type(value) is Seq and value.firm is None and len(value.items) <= MAX_ALTERNATIVES:
        return tuple([plain(item, depth - 1) for item in value.items])
    raise ValueError("not known")
