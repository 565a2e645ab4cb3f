"""The hosts that have been seen, for the alerts on new ones."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_DAY = 86_400
NEW_SECONDS = _DAY  # for which a host counts as new
_KEPT = 100_000  # known hosts in memory
_SETUP = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS hosts (host TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS newcomers (host TEXT PRIMARY KEY, seen) WITHOUT ROWID;
"""


class AlertMemory:
    """Shared by all of a user's processes. If it is lost or cannot be read, hosts count as new again."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._known: set[str] = set()
        self._lock = threading.Lock()
        self._databases: dict[int, sqlite3.Connection] = {}  # by process: a forked child must not use its parent's

    def is_first_sighting(self, host: str) -> bool:
        if host in self._known:
            return False
        if len(self._known) > _KEPT:
            self._known.clear()
        self._known.add(host)
        return self._trying(lambda database: _add_host(database, host), otherwise=True)

    def is_new(self, host: str, at_seconds: float) -> bool:
        question, values = "SELECT 1 FROM newcomers WHERE host = ? AND seen >= ?", (host, at_seconds - NEW_SECONDS)
        return self._trying(lambda database: database.execute(question, values).fetchone() is not None, otherwise=True)

    def forget(self, hosts: list[str]) -> None:
        self._known.difference_update(hosts)
        self._trying(lambda database: database.executemany("DELETE FROM hosts WHERE host = ?", zip(hosts)), None)

    def _trying(self, action: Callable[[sqlite3.Connection], T], otherwise: T) -> T:
        """An alert is no reason to fail a call."""
        with self._lock:
            try:
                return action(self._open())
            except (sqlite3.OperationalError, OSError):
                pass
            except sqlite3.DatabaseError:  # damaged: start afresh, or the alerts would stay wrong for good
                self._databases.pop(os.getpid(), None)
                for suffix in ("", "-wal", "-shm"):
                    with contextlib.suppress(OSError):
                        os.unlink(f"{self._file}{suffix}")
        return otherwise

    def _open(self) -> sqlite3.Connection:
        if (database := self._databases.get(os.getpid())) is None:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file.touch(0o600)
            database = sqlite3.connect(self._file, timeout=1, isolation_level=None, check_same_thread=False)
            weakref.finalize(self, _close, database, os.getpid()).atexit = False
            _set_up(database)
            self._databases[os.getpid()] = database
        return database


def _add_host(database: sqlite3.Connection, host: str) -> bool:
    """False if it was known."""
    if not database.execute("INSERT OR IGNORE INTO hosts VALUES (?)", (host,)).rowcount:
        return False
    database.execute("INSERT OR REPLACE INTO newcomers VALUES (?, ?)", (host, int(time.time())))
    return True


def _sweep(database: sqlite3.Connection) -> None:
    """Once a day, as it reads every row."""
    now = int(time.time())
    if database.execute("PRAGMA user_version").fetchone()[0] != now // _DAY:
        database.execute("DELETE FROM newcomers WHERE seen < ?", (now - NEW_SECONDS,))
        database.execute("DROP TABLE IF EXISTS urls")  # in which 0.1.0 kept its visits
        database.execute(f"PRAGMA user_version = {now // _DAY}")


def _close(database: sqlite3.Connection, opened_by: int) -> None:
    if os.getpid() == opened_by:  # SQLite forbids closing a connection that a fork carried over
        database.close()


def _set_up(database: sqlite3.Connection) -> None:
    """SQLite does not wait its turn to switch to WAL, so processes that start together must try again."""
    deadline = time.monotonic() + 0.5
    while True:
        try:
            database.executescript(_SETUP)
            _sweep(database)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.005)
