"""Which event a line has. Most lines repeat an event, so each is worked out only once.

Even a new event is seldom parsed. Most differ from an earlier one only in their host, so the line's text is looked up
once more without its host, which finds its `_Form`. Failing that, it is looked up without its project and address too.
"""

import itertools
import operator
import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from netguard.audit.counts import shapes
from netguard.audit.counts.cuts import Cut, with_stand_ins
from netguard.audit.counts.events import Event, What, Who, kept_once
from netguard.audit.counts.query import FOREVER
from netguard.audit.counts.shapes import BAD_JSON, Line
from netguard.audit.counts.tally import Sign

KEPT = 500_000  # kinds

_SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide
_SECRET = b"x" + os.urandom(8).hex().encode()  # so that no record holds a stand-in by itself
_ANY_HOST, _ANY_ADDRESS, _ANY_PROJECT = (_SECRET + name for name in (b"host", b"address", b"project"))
_NAMING_THE_HOST = ("destination", "address", "rule", "remedy")
_DESTINATION = b'"destination":'
# It needs no escape, and it is no part of any key or word that a report looks for, as those have no dot.
_PLAIN_HOST = re.compile(rb"[a-z0-9_-]+\.[a-z0-9._-]+|registry:[a-z]+")
_ADDRESS = re.compile(rb'dst_endpoint": ?\{[^}]{0,400}"ip": ?"([0-9a-f]*+[.:][0-9a-f.:]++)"')
_PROJECT = re.compile(rb'ject": ?"([^"\\\x00-\x1f]*+)"')

_pack = msgspec.msgpack.Encoder().encode


class Kind(msgspec.Struct, eq=False, gc=False):
    """The lines that share a text, and so an event. Their count is kept here, which spares each a second look-up."""

    what: What | None = None  # None for records that are not counted
    who: Who | None = None
    sign: Sign | None = None
    times: int = 0
    first: int = FOREVER
    last: int = 0
    bytes_out: int = 0
    bytes_in: int = 0


class _Whats(dict[bytes, What | None]):
    """By host, those that differ in nothing else. None where the line itself must tell."""

    def __init__(self, blank: What) -> None:
        self._blank = blank
        texts = {name: getattr(blank, name) or "" for name in _NAMING_THE_HOST}
        self._around = [(name, text.split(_ANY_HOST.decode())) for name, text in texts.items() if _has_stand_in(text)]
        self._is_usable = _ANY_ADDRESS not in _pack(blank) and not _has_stand_in(replace(blank, **dict.fromkeys(texts)))

    def __missing__(self, host: bytes) -> What | None:
        what = None
        if self._is_usable and _PLAIN_HOST.fullmatch(host):
            around_host = host.decode().join
            what = replace(self._blank, **{name: around_host(parts) for name, parts in self._around})
        self[host] = what
        return what


class _Form(msgspec.Struct, gc=False):
    """The kinds that differ only in their host."""

    whats: _Whats
    who: Who
    sign: Sign | None


class Kinds:
    """It remembers kinds and forms by the hash of a text that only their lines have."""

    def __init__(self) -> None:
        self.parsed = 0  # lines
        self._forget()

    def _forget(self) -> None:
        self._kinds: dict[int, Kind] = {}
        self._forms: dict[int, _Form | None] = {}
        self._blanks: dict[int, Event | None] = {}
        self._whats_like: dict[What, _Whats] = {}

    @property
    def is_full(self) -> bool:
        return len(self._kinds) > KEPT

    def forget_if_full(self) -> None:
        if self.is_full:
            self._forget()

    def of_records(self, records: list[Line]) -> list[Kind]:
        self.parsed += len(records)
        keys = _hashes([map(_pack, map(shapes.likeness, records))], _SEED)
        return [self._kinds.get(key) or self._new(key, record) for key, record in zip(keys, records, strict=True)]

    def of_cut(self, cut: Cut) -> list[Kind]:
        known, forms, seed = self._kinds, self._forms, _SEED ^ cut.layout_id
        texts = cut.texts()
        keys = _hashes(texts, seed)
        kinds: list[Any] = list(map(known.get, keys))
        new = list(itertools.compress(itertools.count(), map(operator.not_, kinds)))
        new_texts = map(b"".join, zip(*(map(column.__getitem__, new) for column in texts), strict=True))
        for position, text in zip(new, new_texts, strict=True):
            key = keys[position]
            start = text.find(b'"', text.rfind(_DESTINATION) + len(_DESTINATION)) + 1
            host = text[start : text.find(b'"', start)] or _ANY_HOST
            text = _ANY_HOST.join(text.rsplit(host))  # quicker than `replace`, which searches twice
            if (form_key := xxh3_64_intdigest(text, seed)) not in forms:
                forms[form_key] = self._form(cut, position, host, text)
            if (form := forms[form_key]) and (what := form.whats[host]):
                kinds[position] = known.setdefault(key, Kind(what, form.who, form.sign))
            else:
                self.parsed += 1
                kinds[position] = known.get(key) or self._new(key, cut.record(position, {}))
        return kinds

    def _new(self, key: int, record: Line) -> Kind:
        event = shapes.counted(record)
        kind = self._kinds[key] = Kind(event.what, event.who, _sign(event.who)) if event else Kind()
        return kind

    def _form(self, cut: Cut, position: int, host: bytes, hostless: bytes) -> _Form | None:
        """None if the host or its address stands anywhere else too, as the host may in the project's remote."""
        stand_ins = {}
        if project := _PROJECT.search(hostless):
            stand_ins[project[0]] = b'ject":"%b"' % _ANY_PROJECT
        if address := b'"ip":' in hostless and _ADDRESS.search(hostless):
            stand_ins[address[1]] = _ANY_ADDRESS
        key = xxh3_64_intdigest(with_stand_ins(hostless, stand_ins), _SEED ^ cut.layout_id)
        if key not in self._blanks:
            self._blanks[key] = self._blank(cut, position, {host: _ANY_HOST, **stand_ins})
        if not (blank := self._blanks[key]):
            return None
        what, who = blank.what, blank.who
        if project:
            if who.project != _ANY_PROJECT.decode():
                return None
            who = kept_once(replace(who, project=project[1].decode()))
        if address:
            if what.address != _ANY_ADDRESS.decode():
                return None
            what = replace(what, address=address[1].decode())
        if _has_stand_in(who):
            return None
        if what not in self._whats_like:
            self._whats_like[what] = _Whats(what)
        return _Form(self._whats_like[what], who, _sign(who))

    def _blank(self, cut: Cut, position: int, stand_ins: dict[bytes, bytes]) -> Event | None:
        self.parsed += 1
        try:
            record = cut.record(position, stand_ins)
        except BAD_JSON:
            return None
        return None if _has_stand_in(record.firewall_rule.name) else shapes.counted(record)


def _hashes(columns: Iterable[Iterable[bytes]], seed: int) -> list[int]:
    """Of each row. Its hash so far is the seed for the next column."""
    hashes: Iterable[int] = itertools.repeat(seed)
    for column in columns:
        hashes = map(xxh3_64_intdigest, column, hashes)
    return list(hashes)


def _has_stand_in(value: object) -> bool:
    return _SECRET in _pack(value)


def _sign(who: Who) -> Sign:
    sign: Sign = kept_once(Sign(who.device, who.mode))
    return sign
