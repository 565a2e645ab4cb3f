"""What a SIEM needs: records as older OCSF versions want them, and the shipped configurations."""

import functools
import io
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from netguard import hosts
from netguard.audit import segments
from netguard.audit.counts import lines, shapes
from netguard.audit.counts.events import Unreadable
from netguard.audit.counts.query import Query
from netguard.audit.counts.sieve import Wanted, sieve_for
from netguard.audit.identity import HOSTNAME
from netguard.audit.ocsf import VERSION
from netguard.audit.segments import LONG_READ, Segment
from netguard.errors import NetguardError

Record = dict[str, Any]

_SHIPPED = Path(__file__).with_name("siem")
_NOT_IN_1_3 = (("is_alert",), ("metadata", "tags"))
_NOT_IN_1_1 = (("actor", "app_name"), ("policy", "is_applied"))
_ABSENT = {VERSION: (), "1.3.0": _NOT_IN_1_3, "1.1.0": _NOT_IN_1_3 + _NOT_IN_1_1}
_STRETCH = 1 << 20  # bytes


class _Stretch(NamedTuple):
    file: Segment
    start: int
    end: int


class _Part(NamedTuple):
    """What came of one block."""

    times: list[int]
    text: bytes  # a line for each
    unreadable: Unreadable
    size: int


class Selection:
    """The records that a query wants, whole, with the endings and prechecks that a report does not count."""

    def __init__(
        self, files: Sequence[Segment], query: Query, advance: Callable[[int], None], workers: int = 1
    ) -> None:
        self._files, self._query, self._advance, self._workers = files, query, advance, workers
        self.unreadable = Unreadable()

    def converted(self, version: str) -> Iterator[tuple[int, bytes]]:
        """Each record's time, and its line in that version."""
        for part in self._noted_parts(version):
            yield from zip(part.times, io.BytesIO(part.text), strict=True)

    def blocks(self, version: str) -> Iterator[bytes]:
        """The same lines, many at a time."""
        return (part.text for part in self._noted_parts(version))

    def _noted_parts(self, version: str) -> Iterator[_Part]:
        left = sum(file.status.st_size for file in self._files)  # the bar counts a gzip file by its size on disk
        for part in self._parts(version, is_long=left > LONG_READ):
            self.unreadable = self.unreadable.plus(part.unreadable)
            yield part
            self._advance(step := min(part.size, left))
            left -= step

    def _parts(self, version: str, is_long: bool) -> Iterator[_Part]:
        for is_zipped, files in itertools.groupby(self._files, Segment.is_zipped):
            if is_zipped or not is_long or self._workers == 1:
                for file in files:
                    yield from _converted(self._query, version, _Stretch(file, file.start, sys.maxsize))
                continue
            from netguard.audit import workers

            work = functools.partial(_converted_at_once, self._query, version)
            for parts in workers.in_order(work, _stretches(files), self._workers):
                yield from parts


def _stretches(files: Iterable[Segment]) -> Iterator[_Stretch]:
    for file in files:
        for start in range(file.start, file.status.st_size, _STRETCH):
            yield _Stretch(file, start, start + _STRETCH)


def _converted_at_once(query: Query, version: str, stretch: _Stretch) -> list[_Part]:
    return list(_converted(query, version, stretch))


def _converted(query: Query, version: str, stretch: _Stretch) -> Iterator[_Part]:
    with stretch.file.open() as stream:
        for block in segments.blocks_between(stream, *stretch):
            wanted, unreadable = _wanted_lines(query, block)
            times, text = [], bytearray()
            for line in wanted:
                try:
                    record = convert(orjson.loads(line), version)
                    text += orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
                    times.append(record["time"])
                except (ValueError, TypeError, AttributeError, KeyError):  # JSON, but not shaped like OCSF
                    unreadable = unreadable.plus(Unreadable(1, "no OCSF record"))
            yield _Part(times, bytes(text), Unreadable().plus(unreadable, stretch.file.path), len(block))


def _wanted_lines(query: Query, block: bytes) -> tuple[Iterable[bytes], Unreadable]:
    share = sieve_for(query).wanted(block)
    found, unreadable = [], Unreadable()
    for line in () if share is Wanted.NONE else filter(None, map(segments.bare, io.BytesIO(block))):
        if share is Wanted.ALL:
            found.append(line)
            continue
        decoded = lines.decode(line)
        unreadable = unreadable.plus(decoded.unreadable)
        if decoded.records and _wants(query, decoded.records[0]):
            found.append(line)
    return found, unreadable


def _wants(query: Query, record: shapes.Line) -> bool:
    if not query.covers(record.time) or (query.sessions and not query.wants_session(record.session)):
        return False
    return not query.has_filters or query.wants(shapes.describe(record))


def convert(record: Record, version: str) -> Record:
    """Changes the record in place. Nothing is dropped: what has no place moves under `unmapped`."""
    record.setdefault("unmapped", {})
    if "netguard" not in record["unmapped"]:
        _mend_dsh(record)
    for path in _ABSENT[version]:
        parent = record.get(path[0], {}) if len(path) > 1 else record
        if path[-1] in parent:
            record["unmapped"][path[-1]] = parent.pop(path[-1])
    if version != VERSION and "policy" in record:
        record["authorizations"] = [{"policy": record.pop("policy")}]
    if version == "1.1.0" and "owner" in record.get("device", {}):
        record["unmapped"]["owner"] = record["device"].pop("owner")
    record["metadata"]["version"] = version
    return record


def _mend_dsh(record: Record) -> None:
    if "dsh" in record:
        record["unmapped"]["dsh"] = record.pop("dsh")
    metadata: dict[str, Any] = record["metadata"]
    for extension in metadata.get("extensions", ()):
        extension["uid"] = str(extension["uid"])
    # Its uids repeat after a restart, and a store would drop those records as duplicates.
    if unique := record["unmapped"].get("dsh", {}).get("decision_id"):
        record["unmapped"]["original_uid"], metadata["uid"] = metadata.get("uid"), unique
    endpoint = record["dst_endpoint"]
    if not HOSTNAME.fullmatch(name := endpoint.get("hostname", "host")):
        endpoint["name" if hosts.as_address(name) is None else "ip"] = endpoint.pop("hostname")
        if "observables" in record:
            record["unmapped"]["observables"] = record.pop("observables")


def index_template() -> str:
    return (_SHIPPED / "opensearch-template.json").read_text("utf-8")


def sigma_rules() -> str:
    return "---\n".join(file.read_text("utf-8") for file in sorted((_SHIPPED / "sigma").glob("*.yaml")))


def rsyslog_config(spools: Sequence[Path]) -> str:
    patterns = []
    for spool in spools:
        if spool.is_dir():
            patterns.append(os.path.realpath(spool / "*.jsonl"))
        else:
            patterns += [os.path.realpath(spool), os.path.realpath(spool.with_name("events*.ocsf.jsonl"))]
    names = list(dict.fromkeys(patterns))
    for name in names:
        if not name.isprintable() or re.search(r'["\\$?\[]', name):
            raise NetguardError(f"rsyslog would read part of {name!r} as syntax; use a plainer path")
    before, line, after = re.split(r"(.*@SPOOL@.*\n)", (_SHIPPED / "rsyslog.conf").read_text("utf-8"))
    return before + "".join(line.replace("@SPOOL@", name) for name in names) + after
