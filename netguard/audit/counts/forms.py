"""The events of lines that were not met before, found without parsing them.

A fleet has hundreds of thousands of events, but most differ from an earlier one only in their host. So a line's text is
looked up without its host, which finds its form. A new form is looked up without its project and its address too, and
only if that fails is the line parsed, with a stand-in for each of the three.
"""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import astuple, replace
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.columns import Column, column
from netguard.audit.counts.cuts import Cut, with_stand_ins
from netguard.audit.counts.events import Event, What, Who
from netguard.audit.counts.shapes import BAD_JSON

T = TypeVar("T")

# An event as one number. Its three digits stand for a `What` with no host, for the host, and for the `Who`.
Kind = int
BASE = 1 << 21  # far more than a reader keeps of any of them

_UNKNOWN = -(1 << 62)  # it stays negative whichever host is added
_SECRET = b"x" + os.urandom(8).hex().encode()  # so that no record holds a stand-in by itself
_ANY_HOST, _ANY_ADDRESS, _ANY_PROJECT = (_SECRET + name for name in (b"host", b"address", b"project"))
_NAMING_THE_HOST = ("destination", "address", "rule", "remedy")
# It needs no escape, and it is no part of any key or word that a report looks for, as those have no dot.
_PLAIN_HOST = re.compile(rb"[a-z0-9_-]+\.[a-z0-9._-]+|registry:[a-z]+")
_ADDRESS = re.compile(rb'"dst_endpoint": ?\{[^}]{0,400}"ip": ?"([0-9a-f]*+[.:][0-9a-f.:]++)"')
_PROJECT = re.compile(rb'"project": ?"([^"\\\x00-\x1f]*+)"')
_DESTINATION = b'"destination":'
_QUOTE = ord('"')  # as a number, which is quicker to search for

_pack = msgspec.msgpack.Encoder().encode


class Numbering(dict[T, int]):
    """It gives each new value the next number."""

    def __init__(self) -> None:
        self.listed: list[T] = []

    def __missing__(self, value: T) -> int:
        number = self[value] = len(self.listed)
        self.listed.append(value)
        return number


class _Hosts(dict[bytes, int]):
    """What each adds to a kind."""

    def __init__(self) -> None:
        self.listed = [""]

    def __missing__(self, host: bytes) -> int:
        self[host] = _UNKNOWN
        if _PLAIN_HOST.fullmatch(host):
            self[host] = len(self.listed) * BASE
            self.listed.append(host.decode())
        return self[host]


class Forms:
    """It remembers them by the hash of a text that only their lines have."""

    def __init__(self) -> None:
        self.parsed = 0  # lines
        self.whos = Numbering[Who]()
        self._whats = Numbering[What]()
        self._hosts = _Hosts()
        self._forms: dict[int, Kind] = {}  # each with no host
        self._blanks: dict[int, Event | None] = {}

    @property
    def size(self) -> int:
        return len(self._forms) + len(self._hosts)

    def kind_of(self, event: Event) -> Kind:
        return self._whats[event.what] * BASE * BASE + self.whos[event.who]

    def whats(self, first_two_digits: Iterable[int]) -> Iterator[What]:
        """Quickest in ascending order, as all that differ only in their host are then made at once."""
        for what, numbers in itertools.groupby(first_two_digits, BASE.__rfloordiv__):
            yield from _with_hosts(self._whats.listed[what], [self._hosts.listed[each % BASE] for each in numbers])

    def kinds(self, cut: Cut, positions: Column, seed: int) -> Column:
        """Of the lines at these positions. Negative for each that has to be parsed."""
        texts = cut.texts(positions)
        hosts = list(map(_host_in, texts))
        hostless = map(_ANY_HOST.join, map(bytes.rsplit, texts, hosts))  # quicker than `replace`, which searches twice
        forms = []
        for position, host, text in zip(positions.tolist(), hosts, hostless, strict=True):
            if (form := self._forms.get(key := xxh3_64_intdigest(text, seed))) is None:
                form = self._forms[key] = self._form(cut, position, host, text, seed)
            forms.append(form)
        numbers = column(map(self._hosts.__getitem__, hosts))
        return np.where(numbers == _UNKNOWN, _UNKNOWN, column(forms) + numbers)

    def _form(self, cut: Cut, position: int, host: bytes, hostless: bytes, seed: int) -> Kind:
        """It is not known if the host or its address stands anywhere else too, as the host may in a remote."""
        stand_ins = {}
        if project := _PROJECT.match(hostless, hostless.rfind(b'"project"')):
            stand_ins[project[0]] = b'"project":"%b"' % _ANY_PROJECT
        if address := _ADDRESS.match(hostless, hostless.rfind(b'"dst_endpoint"')):
            stand_ins[address[1]] = _ANY_ADDRESS
        key = xxh3_64_intdigest(with_stand_ins(hostless, stand_ins), seed)
        if key not in self._blanks:
            self._blanks[key] = self._blank(cut, position, {host: _ANY_HOST, **stand_ins})
        if not (blank := self._blanks[key]):
            return _UNKNOWN
        what, who = blank.what, blank.who
        if project:
            if who.project != _ANY_PROJECT.decode() or _SECRET in project[1]:
                return _UNKNOWN
            who = replace(who, project=project[1].decode())
        if address:
            if what.address != _ANY_ADDRESS.decode():
                return _UNKNOWN
            what = replace(what, address=address[1].decode())
        return self.kind_of(Event(what, who))

    def _blank(self, cut: Cut, position: int, stand_ins: dict[bytes, bytes]) -> Event | None:
        """None unless each stand-in turns up only where it will be filled in."""
        self.parsed += 1
        try:
            record = cut.record(position, stand_ins)
        except BAD_JSON:
            return None
        if not (event := shapes.counted(record)):
            return None
        what, who = event.what, event.who
        never_filled = replace(what, **dict.fromkeys(_NAMING_THE_HOST)), replace(who, project=None)
        if _SECRET in _pack((never_filled, record.firewall_rule.name)):
            return None
        if _ANY_ADDRESS in _pack((replace(what, address=None), who)):
            return None
        if who.project != _ANY_PROJECT.decode() and _SECRET in _pack(who.project):
            return None
        return event


def _host_in(text: bytes) -> bytes:
    """Only a guess. A wrong one finds no form that is of use."""
    start = text.find(_QUOTE, text.rfind(_DESTINATION) + len(_DESTINATION)) + 1
    return text[start : text.find(_QUOTE, start)] or _ANY_HOST


def _with_hosts(blank: What, hosts: list[str]) -> Iterator[What]:
    def in_each(value: object) -> Iterable[object]:
        if isinstance(value, str) and len(around := value.split(_ANY_HOST.decode())) > 1:
            return map(str.join, hosts, itertools.repeat(around))
        return itertools.repeat(value, len(hosts))

    return map(What, *map(in_each, astuple(blank)))
