"""The latest refusals, each with its story: what ran, where, which rule decided, and what would lift it."""

import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Event
from netguard.audit.counts.query import Query
from netguard.model import Outcome
from netguard.report import words

_BLOCKS_AFTER_A_FIND = 8  # of 256 kB; older repeats and calls are not looked for


class _Process(msgspec.Struct):
    name: str | None = None
    lineage: tuple[str, ...] = ()


class _Actor(msgspec.Struct):
    process: _Process = msgspec.field(default_factory=_Process)


class _Metadata(msgspec.Struct):
    correlation_uid: str | None = None


class _Source(msgspec.Struct):
    ip: str | None = None


class _Details(msgspec.Struct):
    """What only a story needs of a record."""

    actor: _Actor = msgspec.field(default_factory=_Actor)
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    src_endpoint: _Source = msgspec.field(default_factory=_Source)
    status_detail: str | None = None


class Refusal(NamedTuple):
    event: Event
    time: int  # of the latest
    times: int
    session: str | None
    call: str | None  # the session and the tool call's id
    typed: str | None  # the outline of the tool call's command
    programs: tuple[str, ...]  # under `netguard run`: those that led to the connection, the outermost first
    error: str | None
    client_address: str | None  # at a shared proxy

    @property
    def why(self) -> str:
        return self.error or words.reason(self.event.what)

    @property
    def story(self) -> str:
        """As in "`npm install`, in ~/shop, started `node`, which tried example.com:443"."""
        event = self.event
        actor = event.who.command or event.who.program or (self.programs[-1] if self.programs else None)
        first = self.typed or actor
        who = f"`{first}`" if first else f"the {event.who.tool} tool"
        if not first and (event.who.client or self.client_address):
            who = f"the proxy's client {event.who.client}" if event.who.client else "a client of the proxy"
            who += f" at {self.client_address}" if self.client_address else ""
        where = f", in {event.who.project}," if event.who.project else ""
        led = f" started `{actor}`, which" if actor and actor != first else ""
        did = "made a call" if event.what.destination.startswith("(") else f"tried {event.what.target}"
        if event.what.gap:
            did = "may reach the network"
        return f"{who}{where}{led} {did}"


def latest_refusals(backlog: Iterable[bytes], query: Query, limit: int) -> list[Refusal]:
    """The newest first. `backlog` gives blocks of lines, the newest block first."""
    blocks = iter(backlog)
    found: dict[object, Refusal] = {}
    read: list[bytes] = []
    for block in blocks:
        _collect(block, query, found)
        if found:
            read = [block, *itertools.islice(blocks, _BLOCKS_AFTER_A_FIND)]
            break
    for block in read[1:]:
        _collect(block, query, found)
    return [_joined(refusal, read) for refusal in itertools.islice(found.values(), limit or None)]


def _collect(block: bytes, query: Query, found: dict[object, Refusal]) -> None:
    # The longest plain part of each pattern; it spares the decoding of nearly all other lines.
    parts = [max(re.split(r"\*+\.?", pattern), key=len).encode(errors="replace") for pattern in query.hosts] or [b""]
    for line in (line for line in _objections(block) if any(part in line for part in parts)):
        for record in lines.decode(line).records:
            event = shapes.counted(record)
            if not event or event.what.is_ending or event.what.outcome == Outcome.ALLOWED:
                continue
            if query.covers(record.time) and query.wants(event) and query.wants_session(record.session):
                key = (
                    event.what.target,
                    event.what.outcome,
                    words.reason(event.what),
                    event.what.rule,
                    words.command(event.who),
                    event.who.project,
                    event.who.client,
                )
                known = found.get(key)
                found[key] = known._replace(times=known.times + 1) if known else _refusal(line, record, event)


def _objections(block: bytes) -> Iterator[bytes]:
    """The last line first."""
    return (line for line in reversed(io.BytesIO(block).readlines()) if b'"verdict":"allowed"' not in line)


def _refusal(line: bytes, record: shapes.Line, event: Event) -> Refusal:
    try:
        details = msgspec.json.decode(line, type=_Details)
    except shapes.BAD_JSON:
        details = _Details()
    process = details.actor.process
    programs = (*process.lineage, process.name) if process.name else process.lineage
    call, error = details.metadata.correlation_uid, details.status_detail
    typed, address = event.who.started_by, details.src_endpoint.ip
    return Refusal(event, record.time, 1, record.session, call, typed, programs, error, address)


def _joined(refusal: Refusal, blocks: list[bytes]) -> Refusal:
    """A connection's record knows only its process. The hook's record of the same tool call knows the command."""
    if refusal.typed or not refusal.call or refusal.event.what.channel != "proxy":
        return refusal
    mark = b'"correlation_uid":' + msgspec.json.encode(refusal.call)
    for block in filter(lambda block: mark in block, blocks):
        for record in lines.decode(b"".join(line for line in io.BytesIO(block) if mark in line)).records:
            event = shapes.describe(record)
            if event.what.channel != "proxy" and (typed := event.who.started_by or event.who.command):
                return refusal._replace(typed=typed)
    return refusal
