"""What must be remembered between calls to raise alerts: the hosts seen, and each session's URLs by digest."""

import sqlite3
import threading
import time
from collections.abc import Iterable
from pathlib import Path

_SESSION_DAYS = 7
_SETUP = f"""
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS hosts (host TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS urls (session, host, digest, seen, PRIMARY KEY (session, host, digest)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS urls_by_age ON urls (seen);
    DELETE FROM urls WHERE seen < strftime('%s') - {_SESSION_DAYS * 86_400};
"""


class AlertMemory:
    """Shared by all of a user's processes. If it is lost or cannot be read, hosts count as new again."""

    def __init__(self, file: Path, urls_per_host: int) -> None:
        self._file = file
        self._urls_per_host = urls_per_host
        self._known_hosts: set[str] = set()
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def is_first_sighting(self, host: str) -> bool:
        if host in self._known_hosts:
            return False
        if len(self._known_hosts) > 100_000:
            self._known_hosts.clear()
        self._known_hosts.add(host)
        with self._lock:
            try:
                return self._open().execute("INSERT OR IGNORE INTO hosts VALUES (?)", (host,)).rowcount > 0
            except (sqlite3.Error, OSError):
                return True

    def has_many_urls(self, session: str, host: str, digests: Iterable[str]) -> bool:
        """Notes these URLs. True once the session has asked the host for the threshold's number of distinct ones."""
        if not self._urls_per_host:
            return False
        with self._lock:
            try:
                database = self._open()
                (count,) = database.execute(
                    "SELECT count(*) FROM urls WHERE session = ? AND host = ?", (session, host)
                ).fetchone()
                for digest in digests:
                    if count < self._urls_per_host:
                        row = (session, host, digest, int(time.time()))
                        count += database.execute("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?)", row).rowcount
            except (sqlite3.Error, OSError):
                return False
        return bool(count >= self._urls_per_host)

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._file.touch(0o600)
            database = sqlite3.connect(self._file, timeout=1, isolation_level=None, check_same_thread=False)
            database.executescript(_SETUP)
            self._database = database
        return self._database
