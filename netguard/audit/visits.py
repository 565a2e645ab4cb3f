"""The distinct URLs that each session has asked each host for, by digest.

A session has a file, to which all of a user's processes add lines. A database would cost a tenth of a call.
"""

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from netguard import paths
from netguard.audit import offsets

SESSION_DAYS = 7  # for which an idle session is remembered
_DAY = 86_400
_KEPT = 256  # sessions in memory
_DIGEST_LENGTH = 12


class _Session:
    def __init__(self, file: str) -> None:
        self.file = file
        self.urls: dict[bytes, set[bytes]] = {}  # by host
        self._length_read = 0

    def catch_up(self, descriptor: int) -> None:
        unread = os.lseek(descriptor, 0, os.SEEK_END) - self._length_read
        if unread > 0:
            *lines, unfinished = offsets.read_at(descriptor, unread, self._length_read).split(b"\n")
            self._length_read += unread - len(unfinished)
            for line in lines:
                host, _, url = line.partition(b" ")
                self.urls.setdefault(host, set()).add(url)


class Visits:
    """If the files are lost or cannot be written, the counts start again."""

    def __init__(self, folder: Path, urls_per_host: int) -> None:
        self._folder, self._urls_per_host = folder, urls_per_host
        self._sessions: dict[str, _Session] = {}
        self._day = 0
        self._lock = threading.Lock()

    def has_many_urls(self, session: str, host: str, digests: Iterable[str]) -> bool:
        """Notes these URLs. True once the session has asked the host for the threshold's number of distinct ones."""
        if not self._urls_per_host:
            return False
        with self._lock:
            known, name = self._session(session), host.encode()
            urls = known.urls.setdefault(name, set())
            if len(urls) < self._urls_per_host:
                try:
                    self._add(known, name, digests)
                except OSError:  # an alert is no reason to fail a call
                    self._day = 0  # so that the folder is made again
            return len(urls) >= self._urls_per_host

    def _add(self, session: _Session, host: bytes, digests: Iterable[str]) -> None:
        descriptor = offsets.open_movable(session.file, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            session.catch_up(descriptor)
            urls = session.urls[host]
            for digest in digests:
                if (url := digest[-_DIGEST_LENGTH:].encode()) not in urls and len(urls) < self._urls_per_host:
                    urls.add(url)
                    os.write(descriptor, b"%b %b\n" % (host, url))
        finally:
            os.close(descriptor)

    def _session(self, name: str) -> _Session:
        if (day := int(time.time() // _DAY)) != self._day:
            self._day, self._sessions = day, {}
            with contextlib.suppress(OSError):
                self._sweep()
        if name not in self._sessions:
            if len(self._sessions) >= _KEPT:
                del self._sessions[next(iter(self._sessions))]
            file = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).hexdigest()
            self._sessions[name] = _Session(os.path.join(self._folder, file))
        return self._sessions[name]

    def _sweep(self) -> None:
        """Only the first process of the day looks at every file."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / f"swept-{self._day}").touch(0o600, exist_ok=False)
        paths.remove_old_files(self._folder, SESSION_DAYS * _DAY)
