"""Which event a line has. Most lines repeat an event, so each is worked out only once.

Even a new event is seldom parsed. Most differ from an earlier one only in their host, so the line's text is looked up
once more without its host. That finds its `_Form`.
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
from netguard.audit.counts.cuts import Cut
from netguard.audit.counts.events import What, Who, kept_once
from netguard.audit.counts.query import FOREVER
from netguard.audit.counts.shapes import BAD_JSON, Line
from netguard.audit.counts.tally import Sign

KEPT = 500_000  # kinds

_SEED = int.from_bytes(os.urandom(8))  # secret, so that no one can make two texts collide
_ANY_HOST = b"x" + os.urandom(8).hex().encode()  # secret, so that no record holds it by itself
_NAMING_THE_HOST = ("destination", "address", "rule", "remedy")
_DESTINATION = b'"destination":'
# It needs no escape, and it is no part of any key or word that a report looks for, as those have no dot.
_PLAIN_HOST = re.compile(rb"[a-z0-9_-]+\.[a-z0-9._-]+|registry:[a-z]+")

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
        self._around = [(name, text.split(_ANY_HOST.decode())) for name, text in texts.items() if _has_host(text)]
        self._is_usable = not _has_host(replace(blank, **dict.fromkeys(texts)))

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
        self._kinds: dict[int, Kind] = {}
        self._forms: dict[int, _Form | None] = {}
        self._whats_like: dict[What, _Whats] = {}

    @property
    def is_full(self) -> bool:
        return len(self._kinds) > KEPT

    def forget_if_full(self) -> None:
        if self.is_full:
            self._kinds, self._forms, self._whats_like = {}, {}, {}

    def of_records(self, records: list[Line]) -> list[Kind]:
        self.parsed += len(records)
        keys = _hashes(map(_pack, map(shapes.likeness, records)), _SEED)
        return [self._kinds.get(key) or self._new(key, record) for key, record in zip(keys, records, strict=True)]

    def of_cut(self, cut: Cut) -> list[Kind]:
        known, forms, seed = self._kinds, self._forms, _SEED ^ cut.layout_id
        texts = cut.texts()
        keys = _hashes(texts, seed)
        kinds: list[Any] = list(map(known.get, keys))
        for position in itertools.compress(itertools.count(), map(operator.not_, kinds)):
            key, text = keys[position], texts[position]
            start = text.find(b'"', text.rfind(_DESTINATION) + len(_DESTINATION)) + 1
            host = text[start : text.find(b'"', start)] or _ANY_HOST
            form_key = xxh3_64_intdigest(_ANY_HOST.join(text.rsplit(host)), seed)
            if form_key not in forms:
                forms[form_key] = self._form(cut, position, host)
            if (form := forms[form_key]) and (what := form.whats[host]):
                kinds[position] = known.setdefault(key, Kind(what, form.who, form.sign))
            else:
                self.parsed += 1
                kinds[position] = known.get(key) or self._new(key, cut.record(position))
        return kinds

    def _new(self, key: int, record: Line) -> Kind:
        event = shapes.counted(record)
        kind = self._kinds[key] = Kind(event.what, event.who, _sign(event.who)) if event else Kind()
        return kind

    def _form(self, cut: Cut, position: int, host: bytes) -> _Form | None:
        """None if the host stands anywhere else too, as it may in the project's remote."""
        self.parsed += 1
        try:
            record = cut.record(position, lambda line: _ANY_HOST.join(line.rsplit(host)))
        except BAD_JSON:
            return None
        event = shapes.counted(record)
        if not event or _has_host((event.who, record.firewall_rule.name)):
            return None
        if event.what not in self._whats_like:
            self._whats_like[event.what] = _Whats(event.what)
        return _Form(self._whats_like[event.what], event.who, _sign(event.who))


def _hashes(texts: Iterable[bytes], seed: int) -> list[int]:
    return list(map(xxh3_64_intdigest, texts, itertools.repeat(seed)))


def _has_host(value: object) -> bool:
    return _ANY_HOST in _pack(value)


def _sign(who: Who) -> Sign:
    sign: Sign = kept_once(Sign(who.device, who.mode))
    return sign
