"""The fields that differ between two records of one form, and where they stand in a line."""

import functools
import operator
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from netguard.audit.counts.shapes import BAD_JSON

_TEXT = rb'"[^"]*+"'
_PLAIN_TEXT = rb'"[ !#-\[\]-~]*+"'  # which is valid JSON, though it is never parsed
_PLAIN_MEMBER = b"%b: ?%b" % (_PLAIN_TEXT, _PLAIN_TEXT)
_KEPT_TEXT = rb'("[^"\\]*+(?:\\.[^"\\]*+)*+")'
_KEPT_ID = rb'"([^"\\]++)"'  # with no escape, which only a parser reads right
_NUMBER = rb"[0-9]++"
_TO_BRACE = rb"[^}]{0,2000}+\}"  # not any further, or each of many torn lines would search the whole block
# `.{n}` skips, at no cost, no more bytes than any record has there.
_DIGEST = rb'".{44}"'
_SEAL = rb"\{.{130}" + _TO_BRACE

# Secret, so that no record holds them by itself.
STAND_IN_TEXT = f"x{os.urandom(8).hex()}"
STAND_IN_NUMBER = int.from_bytes(os.urandom(5))

TIME_DIGITS = 13  # from 2001 to 2286. A line with another time is parsed

Path = tuple[str | int, ...]


class Field(NamedTuple):
    path: Path
    value: bytes  # its pattern, with a group if reports want it
    stand_in: bytes = b"[[]]"  # no counted field can hold this, so a line in which one does is refused


def _with_text(*path: str, value: bytes = _KEPT_TEXT) -> Field:
    return Field(path, value, msgspec.json.encode(".".join((STAND_IN_TEXT, *path))))


_OWN = ("unmapped", "netguard")
TIME = Field(("time",), rb"([1-9][0-9]{%d})" % (TIME_DIGITS - 1), b"%d" % STAND_IN_NUMBER)
UID = _with_text("metadata", "uid", value=_KEPT_ID)
SESSION = _with_text("actor", "session", "uid", value=_KEPT_ID)
TRAFFIC = Field(("traffic",), rb"(\{%b)" % _TO_BRACE, b'{"bytes_out":%d}' % STAND_IN_NUMBER)
ENDPOINT = Field(
    ("dst_endpoint",),
    rb"(\{[^{}]{0,2000}+(?:\{[^{}]{0,2000}+\}[^{}]{0,2000}+){0,3}+\})",  # a shipper may add its location
    b'{"name":"%b"}' % STAND_IN_TEXT.encode(),
)
DEVICE = Field(("device",), rb"(\{%b)" % _TO_BRACE, b'{"uid":"%b"}' % STAND_IN_TEXT.encode())
RULE = _with_text("firewall_rule", "uid")
# The fields of a `What` and of a `Who` that take many values.
OF_WHAT = (ENDPOINT, RULE, _with_text(*_OWN, "remedy"))
_OF_CALLER = ("client", "project", "remote", "program", "command", "started_by")
OF_WHO = (DEVICE, *(_with_text(*_OWN, name) for name in _OF_CALLER))
WANTED = (TIME, UID, SESSION, TRAFFIC, *OF_WHAT, *OF_WHO)
END = Field((), rb"\n", b"")

# No counted field shares a name with one of these, so they can be cut wherever they stand.
UNMISTAKABLE = (
    *(Field((name,), _NUMBER) for name in ("start_time", "end_time", "duration")),
    Field(("metadata", "correlation_uid"), _TEXT),
    Field(("message",), _PLAIN_TEXT),
    *(Field(("observables", position, "value"), _PLAIN_TEXT) for position in range(2)),
    Field(("actor", "process", "pid"), _NUMBER),
    Field((*_OWN, "destination"), _PLAIN_TEXT),
    Field((*_OWN, "job"), rb"\{" + _TO_BRACE),
    Field((*_OWN, "call_id"), _TEXT),
    Field((*_OWN, "request"), _TEXT),
    Field((*_OWN, "text_digest"), _DIGEST),
    Field((*_OWN, "url_digest"), _DIGEST),
    Field((*_OWN, "chain"), _SEAL),
)
_OF_SOURCE = (
    Field(("src_endpoint",), rb"\{%b(?:, ?%b)*+\}" % (_PLAIN_MEMBER, _PLAIN_MEMBER)),
    Field(("policy", "uid"), _PLAIN_TEXT),
    Field((*_OWN, "key_id"), _PLAIN_TEXT),
)
_FIELDS = (*WANTED, *UNMISTAKABLE, Field(("connection_info", "uid"), _TEXT), *_OF_SOURCE)
_OF_MACHINE = (DEVICE, *_OF_SOURCE)  # cutting them pays only where machines or a proxy's clients are many
_MOST_ADDED = 24


class Span(NamedTuple):
    start: int
    end: int
    field: Field


def spans(line: bytes, with_machine: bool = False) -> list[Span]:
    """The values that vary, in their order. There are none unless the line is a whole record of netguard's."""
    try:
        record = msgspec.json.decode(line)
        if not (line.startswith(b"{") and line.endswith(b"\n") and _value_at(record, (*_OWN, "verdict"))):
            return []
        fields = [field for field in _FIELDS if with_machine or field not in _OF_MACHINE]
        fields += _added(record)[:_MOST_ADDED]
        found = {span.start: span for field in fields for span in _first_span(line, field, record)}
    except BAD_JSON:
        return []
    if not {TIME, UID} <= {span.field for span in found.values()}:
        return []
    return [*sorted(found.values()), Span(len(line) - 1, len(line), END)]


def _added(record: dict[str, Any]) -> list[Field]:
    """What a shipper put beside the record's own fields, such as `@timestamp` or `log.offset`."""
    from netguard.audit.record import Record

    values: dict[Path, Any]
    values = {(name,): value for name, value in record.items() if name not in Record.__struct_fields__}
    for path, value in list(values.items()):
        if isinstance(value, dict):
            values |= {(*path, name): inner for name, inner in value.items()}
    patterns = {str: _TEXT, int: _NUMBER, float: rb"[0-9]++\.[0-9]++"}
    return [Field(path, patterns[type(value)]) for path, value in values.items() if type(value) in patterns]


def _first_span(line: bytes, field: Field, record: Any) -> Iterator[Span]:
    if (value := _value_at(record, field.path)) is None:
        return
    key = msgspec.json.encode(field.path[-1]) + b":"
    at = line.find(key)
    while at >= 0:
        start = at + len(key) + line.startswith(b" ", at + len(key))
        found = re.compile(field.value, re.DOTALL).match(line, start)
        if found and _is_spelling(found[0], value):
            yield Span(start, found.end(), field)
            return
        at = line.find(key, start)


def _is_spelling(text: bytes, value: object) -> bool:
    try:
        return bool(msgspec.json.decode(text) == value)
    except BAD_JSON:
        return False


def _value_at(record: Any, path: Path) -> Any:
    try:
        return functools.reduce(operator.getitem, path, record)
    except (LookupError, TypeError):
        return None
