"""Appending to the log file, from any number of processes."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

if sys.platform != "win32":
    import fcntl

SPOOL_FILE = "decisions.ocsf.jsonl"


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path

    def append(self, records: Sequence[dict[str, Any]]) -> None:
        lines = b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
        if not self.path.parent.is_dir():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_EX)
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                if file.read(1) != b"\n":  # a crash tore the last line; it must not take this one with it
                    lines = b"\n" + lines
            file.write(lines)
