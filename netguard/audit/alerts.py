"""What must be remembered between calls to raise alerts: the hosts seen, and each session's URLs by digest."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

SESSION_DAYS = 7
NEW_SECONDS = 86_400  # for which a host counts as new
_KEPT = 100_000  # answers that can no longer change, kept in memory
_SETUP = f"""
    PRAGMA synchronous = OFF;
    PRAGMA page_size = 1024;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS hosts (host TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS urls (session, host, digest, seen, PRIMARY KEY (session, host, digest)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS newcomers (host TEXT PRIMARY KEY, seen) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS urls_by_age ON urls (seen);
    DELETE FROM urls WHERE seen < strftime('%s') - {SESSION_DAYS * 86_400};
    DELETE FROM newcomers WHERE seen < strftime('%s') - {NEW_SECONDS};
"""


class AlertMemory:
    """Shared by all of a user's processes. If it is lost or cannot be read, hosts count as new again."""

    def __init__(self, file: Path, urls_per_host: int) -> None:
        self._file = file
        self._urls_per_host = urls_per_host
        self._settled: set[str | tuple[str, str]] = set()  # known hosts, and sessions past the threshold on a host
        self._lock = threading.Lock()
        self._databases: dict[int, sqlite3.Connection] = {}  # by process: a forked child must not use its parent's

    def is_first_sighting(self, host: str) -> bool:
        if host in self._settled:
            return False
        self._settle(host)
        with self._trying():
            database = self._open()
            if not database.execute("INSERT OR IGNORE INTO hosts VALUES (?)", (host,)).rowcount:
                return False
            database.execute("INSERT OR REPLACE INTO newcomers VALUES (?, ?)", (host, int(time.time())))
        return True

    def is_new(self, host: str, at_seconds: float) -> bool:
        with self._trying():
            question = "SELECT 1 FROM newcomers WHERE host = ? AND seen >= ?"
            return self._open().execute(question, (host, at_seconds - NEW_SECONDS)).fetchone() is not None
        return True

    def forget(self, hosts: list[str]) -> None:
        self._settled.difference_update(hosts)
        with self._trying():
            self._open().executemany("DELETE FROM hosts WHERE host = ?", zip(hosts))

    def has_many_urls(self, session: str, host: str, digests: Iterable[str]) -> bool:
        """Notes these URLs. True once the session has asked the host for the threshold's number of distinct ones."""
        if self._urls_per_host and (session, host) not in self._settled:
            with self._trying():
                database, now = self._open(), int(time.time())
                rows = [(session, host, digest, now) for digest in list(dict.fromkeys(digests))[: self._urls_per_host]]
                database.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?)", rows)
                counted = database.execute("SELECT count(*) FROM urls WHERE session = ? AND host = ?", (session, host))
                if counted.fetchone()[0] >= self._urls_per_host:
                    self._settle((session, host))
        return (session, host) in self._settled

    def _settle(self, fact: str | tuple[str, str]) -> None:
        if len(self._settled) > _KEPT:
            self._settled.clear()
        self._settled.add(fact)

    @contextlib.contextmanager
    def _trying(self) -> Iterator[None]:
        """An alert is no reason to fail a call."""
        with self._lock:
            try:
                yield
            except (sqlite3.OperationalError, OSError):
                pass
            except sqlite3.DatabaseError:  # damaged: start afresh, or the alerts would stay wrong for good
                self._databases.pop(os.getpid(), None)
                for suffix in ("", "-wal", "-shm"):
                    with contextlib.suppress(OSError):
                        os.unlink(f"{self._file}{suffix}")

    def _open(self) -> sqlite3.Connection:
        if (database := self._databases.get(os.getpid())) is None:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file.touch(0o600)
            database = sqlite3.connect(self._file, timeout=1, isolation_level=None, check_same_thread=False)
            weakref.finalize(self, _close, database, os.getpid()).atexit = False
            _set_up(database)
            self._databases[os.getpid()] = database
        return database


def _close(database: sqlite3.Connection, opened_by: int) -> None:
    if os.getpid() == opened_by:  # SQLite forbids closing a connection that a fork carried over
        database.close()


def _set_up(database: sqlite3.Connection) -> None:
    """SQLite does not wait its turn to switch to WAL, so processes that start together must try again."""
    deadline = time.monotonic() + 0.5
    while True:
        try:
            database.executescript(_SETUP)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.005)
