"""From YAML to a section, by the types of its fields. Each scalar is text until its field says what it is."""

import enum
import functools
import types
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from netguard.errors import suggest
from netguard.policy.schema.base import Check, HomePath, MayBeOne, NeedsValue, Section, absolute_path
from netguard.yamlfile import Node

S = TypeVar("S", bound=Section)
Location = tuple[str | int, ...]

_FLAGS = dict.fromkeys("true yes on 1 y t".split(), True) | dict.fromkeys("false no off 0 n f".split(), False)
_MAPPING = "must be a mapping of keys to values"


class InvalidValue(Exception):
    def __init__(self, line: int, location: Location, problem: str) -> None:
        super().__init__(problem)
        self.line, self.location = line, location


def read_section(section: type[S], node: Node, location: Location, env: Mapping[str, str]) -> S:
    """Raises InvalidValue."""
    found: S = _read(section, node, location, env)
    return found


def _read(annotation: Any, node: Node, location: Location, env: Mapping[str, str]) -> Any:
    kind, marks = _unwrap(annotation)
    if isinstance(node.value, str) and _has(marks, MayBeOne):
        node = node._replace(value=[node])
    try:
        value = _by_kind(kind, node, location, env)
        for mark in marks:
            if isinstance(mark, msgspec.Meta):
                _require_within(value, mark)
            elif isinstance(mark, Check):
                value = mark.function(value)
            elif isinstance(mark, HomePath):
                value = absolute_path(value, env)
    except ValueError as error:
        raise InvalidValue(node.line, location, str(error)) from None
    return value


def _by_kind(kind: Any, node: Node, location: Location, env: Mapping[str, str]) -> Any:
    origin, value = get_origin(kind), node.value
    if kind is Any:
        return node.plain()
    if origin is tuple:
        if not isinstance(value, list):
            raise ValueError("must be a list, such as `[a, b]`")
        if (item := get_args(kind)[0]) is Any:  # entries come by the hundred thousand
            return tuple(node.plain())
        return tuple(_read(item, each, (*location, position), env) for position, each in enumerate(value))
    if origin is dict:
        if not isinstance(value, dict):
            raise ValueError(_MAPPING)
        given = {key: each for key, each in value.items() if each.value is not None}
        return {key: _read(get_args(kind)[1], each, (*location, key), env) for key, each in given.items()}
    if isinstance(kind, type) and issubclass(kind, Section):
        return _section(kind, node, location, env)
    return _scalar(kind, value)


def _section(section: type[Section], node: Node, location: Location, env: Mapping[str, str]) -> Section:
    written = {section.shorthand: node} if section.shorthand and isinstance(node.value, str) else node.value
    if not isinstance(written, dict):
        raise ValueError(_MAPPING)
    fields, values = _fields(section), {}
    for key, inner in written.items():
        if key not in fields:
            raise InvalidValue(inner.line, (*location, key), f"unknown key; {suggest(key, fields)}")
        if inner.value is not None:
            values[fields[key].name] = _read(fields[key].type, inner, (*location, key), env)
        elif _has(_unwrap(fields[key].type)[1], NeedsValue):
            raise InvalidValue(inner.line, (*location, key), "has no value; give it one, or remove it")
    for key, field in fields.items():
        if field.required and field.name not in values:
            raise InvalidValue(node.line, (*location, key), "is missing")
    return section(**values)


def _scalar(kind: Any, value: object) -> object:
    word = value.strip().lower() if isinstance(value, str) else ""
    if kind is bool:
        if word not in _FLAGS:
            raise ValueError("must be `true` or `false`")
        return _FLAGS[word]
    if kind is int:
        try:
            return int(word.removesuffix(".0"))
        except ValueError:
            raise ValueError("must be a whole number") from None
    if kind is str:
        if not isinstance(value, str):
            raise ValueError("must be text; put it in quotes, and leave no empty `-` line")
        return value
    choices = list(kind) if isinstance(kind, enum.EnumType) else get_args(kind)
    assert get_origin(kind) in (Literal, None), kind
    if word not in choices:
        *others, last = [f"'{choice}'" for choice in choices]
        raise ValueError(f"must be {', '.join(others)} or {last}" if others else f"must be {last}")
    return choices[choices.index(word)]


def _require_within(value: Any, limits: msgspec.Meta) -> None:
    if limits.min_length and len(value) < limits.min_length:
        raise ValueError("is empty")
    if limits.max_length and len(value) > limits.max_length:
        raise ValueError(f"is longer than the limit of {limits.max_length:,}")
    if limits.ge is not None and value < limits.ge:
        raise ValueError(f"must be at least {limits.ge:,}")
    if limits.le is not None and value > limits.le:
        raise ValueError(f"must be at most {limits.le:,}")


def _unwrap(annotation: Any) -> tuple[Any, list[object]]:
    """The type without `| None`, and its marks, the innermost first."""
    marks: list[object] = []
    while (origin := get_origin(annotation)) in (Annotated, Union, types.UnionType):
        annotation, *others = get_args(annotation)
        marks = [*others, *marks] if origin is Annotated else marks
    return annotation, marks


def _has(marks: Sequence[object], mark: type) -> bool:
    return any(isinstance(each, mark) for each in marks)


@functools.cache
def _fields(section: type[Section]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(section)}
