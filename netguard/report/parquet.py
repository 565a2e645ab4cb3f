"""Parquet files as Amazon Security Lake wants a custom source's: OCSF 1.3 or older, zstd, by day, sorted by time."""

import hashlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from netguard import extras
from netguard.errors import NetguardError
from netguard.report.export import Record

ROWS = 50_000  # held in memory at most
_BATCH = 2000
_DAY = 86_400_000

_HOST = {"hostname": str, "name": str, "svc_name": str}
_CAPTIONED = ("action", "disposition", "severity", "status")
# Every file has the same columns, as the Glue table over them needs. Any other field goes into `unmapped`.
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("time", "class_uid", "category_uid", "type_uid", "activity_id"), int),
    **dict.fromkeys((*(f"{name}_id" for name in _CAPTIONED), "start_time", "end_time", "duration"), int),
    **dict.fromkeys(("class_name", "category_name", "activity_name", *_CAPTIONED), str),
    **dict.fromkeys(("status_code", "status_detail", "message"), str),
    "metadata": {
        **dict.fromkeys(("version", "uid", "correlation_uid", "tenant_uid"), str),
        "profiles": [str],
        "labels": [str],
        "product": {"name": str, "vendor_name": str, "version": str},
    },
    "actor": {"app_name": str, "session": {"uid": str}, "user": {"name": str}},
    "device": {"type_id": int, "hostname": str, "name": str, "uid": str},
    "src_endpoint": _HOST,
    "dst_endpoint": {**_HOST, "ip": str, "port": int},
    "connection_info": {"direction_id": int, "direction": str, "protocol_name": str, "uid": str},
    "authorizations": [{"policy": {"name": str, "uid": str, "is_applied": bool}}],
    "firewall_rule": {"uid": str, "name": str},
    "observables": [{"name": str, "type_id": int, "value": str}],
    "traffic": {"bytes_out": int, "bytes_in": int},
}


class Lake(NamedTuple):
    root: Path
    source: str
    region: str
    account: str

    @property
    def folder(self) -> Path:
        return self.root / "ext" / self.source / f"region={self.region}" / f"accountId={self.account}"


def write_parquet(records: Iterable[tuple[int, bytes]], lake: Lake) -> int:
    """Gives the number of records. The folder appears only once it is complete."""
    for name in ("source", "region", "account"):
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", getattr(lake, name)):
            raise NetguardError(f"the {name} becomes a folder name, so it takes only letters, digits and `_.-`")
    if lake.folder.exists():
        raise NetguardError(f"{lake.folder} exists, and records would be there twice; export to a new folder")
    schema = _schema()
    lake.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=lake.folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(0o700)
        written = sum(_write_day(draft, day, rows, schema) for day, rows in _by_day(records))
        draft.rename(lake.folder)
    return written


def _by_day(records: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, list[tuple[int, bytes]]]]:
    days: dict[int, list[tuple[int, bytes]]] = {}
    held = 0
    for time, text in records:
        days.setdefault(time // _DAY, []).append((time, text))
        held += 1
        if held >= ROWS:
            fullest = max(days, key=lambda day: len(days[day]))
            held -= len(days[fullest])
            yield fullest, days.pop(fullest)
    yield from days.items()


def _write_day(root: Path, day: int, rows: list[tuple[int, bytes]], schema: Any) -> int:
    import pyarrow
    import pyarrow.parquet

    rows.sort()
    batches = [
        pyarrow.RecordBatch.from_pylist([_row(orjson.loads(text)) for _, text in rows[at : at + _BATCH]], schema)
        for at in range(0, len(rows), _BATCH)
    ]
    folder = root / f"eventDay={datetime.fromtimestamp(day * _DAY // 1000, UTC):%Y%m%d}"
    folder.mkdir(exist_ok=True)
    # Named for its content, so that exports of other periods or machines can share a bucket.
    name = hashlib.sha256(b"%b%b%d %d" % (rows[0][1], rows[-1][1], len(rows), len(list(folder.iterdir())))).hexdigest()
    table = pyarrow.Table.from_batches(batches)
    pyarrow.parquet.write_table(table, folder / f"{name[:24]}.zstd.parquet", compression="zstd", data_page_size=1 << 19)
    return len(rows)


def _schema() -> Any:
    extras.require("parquet", "Parquet")
    import pyarrow

    def kind(shape: Any) -> Any:
        if isinstance(shape, dict):
            return pyarrow.struct({name: kind(inner) for name, inner in shape.items()})
        if isinstance(shape, list):
            return pyarrow.list_(kind(shape[0]))
        return {int: pyarrow.int64(), str: pyarrow.string(), bool: pyarrow.bool_()}[shape]

    return pyarrow.schema([*kind(_COLUMNS), ("unmapped", pyarrow.map_(pyarrow.string(), pyarrow.string()))])


def _row(record: Record) -> Record:
    rest: dict[str, str] = {}
    for name, value in record.pop("unmapped").items():
        _flatten(name, value, rest)
    return {**_fit(record, _COLUMNS, "", rest), "unmapped": rest}


def _fit(value: Any, shape: Any, path: str, rest: dict[str, str]) -> Any:
    if type(value) is shape and (shape is not int or abs(value) < 2**63):
        return value
    if isinstance(value, dict) and isinstance(shape, dict):
        return {name: _fit(inner, shape.get(name), f"{path}{name}.", rest) for name, inner in value.items()}
    if isinstance(value, list) and isinstance(shape, list):
        return [_fit(inner, shape[0], f"{path}{at}.", rest) for at, inner in enumerate(value)]
    _flatten(path[:-1], value, rest)
    return None


def _flatten(path: str, value: object, into: dict[str, str]) -> None:
    if isinstance(value, dict):
        for name, inner in value.items():
            _flatten(f"{path}.{name}", inner, into)
    else:
        into[path] = value if isinstance(value, str) else orjson.dumps(value).decode()
