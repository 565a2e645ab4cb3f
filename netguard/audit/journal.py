"""The file of changes beside a spool, and the signed checkpoints in it.

Many processes write here. Notes in the state folder, read and written under one lock, make each fact appear once.
"""

import atexit
import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from netguard import locks, paths
from netguard.audit import changes, segments
from netguard.audit.chain import Link
from netguard.audit.event import Change, ChangeKind
from netguard.audit.identity import label
from netguard.audit.keys import Key
from netguard.audit.ocsf import Sender
from netguard.audit.spool import Spool, head_file
from netguard.audit.stream import Stream
from netguard.audit.stretches import Bookmark
from netguard.audit.written import Written
from netguard.errors import AuditUnavailable
from netguard.model import Mode

HOUR = 3600
SIGNING, COUNTING = "netguard-signing", "netguard-counting"  # the threads that work on a long segment

_COUNTING_SECONDS = 1  # that an exit waits for it; after that its process finishes alone
_SEGMENT_BYTES = 1 << 26

leaving = threading.Event()  # set during `sign_off`, for a chore that is waiting
_unsigned: dict[str, "Journal"] = {}  # by spool, for `sign_off`


class Journal:
    """It holds no file open, so it costs nothing to keep until the process ends. Its methods raise OSError."""

    def __init__(
        self, spool: Path, state: Path, sender: Sender, key: Key, written: Written, stream: Stream | None
    ) -> None:
        self._spool, self._name, self._state = spool, str(spool), state
        self._sender, self._key = sender, key
        self._written, self._stream = written, stream
        self._bookmark = Bookmark(spool, state)
        self._policy_is_noted = False

    def add(self, change: Change) -> None:
        self._append(changes.lines(change, self._sender))
        self.sign_at_exit()

    def note_policy(self) -> None:
        """Record the policy, unless it is as it was when it was last recorded."""
        if self._policy_is_noted:
            return
        sender, note = self._sender, self.note_file("policy")
        current = f"{sender.mode} {sender.policy.uid}"
        if _read(note) != current:
            with self._alone():
                if (noted := _read(note)) != current:
                    mode, _, uid = noted.partition(" ")
                    self.add(self._policy_change(mode, uid))
                    paths.write_atomically(note, current.encode())
        self._policy_is_noted = True

    def note_file(self, about: str) -> Path:
        """One for each spool and policy file."""
        policy = hashlib.sha256(f"{self._sender.policy_file}".encode()).hexdigest()[:16]
        return head_file(self._spool, self._state).with_suffix(f".{about}-{policy}")

    def _policy_change(self, mode: str, uid: str) -> Change:
        change = Change(ChangeKind.POLICY_LOADED, file=self._sender.policy_file, retain_days=self._sender.retain_days)
        if mode not in list(Mode):
            return change
        if mode == self._sender.mode:
            return replace(change, kind=ChangeKind.POLICY_CHANGED, previous_policy=uid)
        return replace(change, kind=ChangeKind.MODE_SWITCH, previous_policy=uid, previous_mode=Mode(mode))

    def seconds_to_checkpoint(self) -> float:
        """Until an hour has passed since any process made one."""
        try:
            age = time.time() - self._bookmark.file.stat().st_mtime
        except OSError:
            return 0
        return HOUR - age if 0 <= age < HOUR else 0

    def unsigned_bytes(self) -> int:
        """A guess, to tell whether signing will take long."""
        with contextlib.suppress(OSError):
            size, offset = self._spool.stat().st_size, self._bookmark.load().offset
            return size - offset if size >= offset else size + offset
        return 0

    def checkpoint(self, *, as_heartbeat: bool) -> None:
        """Sign all records and changes since the last checkpoint. A heartbeat is written even if there are none."""
        from netguard.audit.signing import Signer

        with self._alone():
            signer = Signer(self._state)
            events = segments.events_path(self._spool, self._state)
            own = Bookmark(events, self._state)
            records, place = self._bookmark.unsigned(self._head(self._spool), self._key, self._written)
            records += self._stream.take_unsigned() if self._stream else []
            earlier, own_place = own.unsigned(self._head(events), self._key)
            # Each checkpoint signs the one before it, so from the first on, one line of this file is always unsigned.
            has_new_changes = own_place.sequence > (own.load().sequence + 1 if own.file.exists() else 0)
            if not (records or has_new_changes or as_heartbeat):
                return
            covered = records + earlier
            change = Change(ChangeKind.CHECKPOINT, file=label(self._spool.name))
            self._append([signer.sign(changes.line(change, self._sender, covers=covered, signer=signer.id))])
            self._bookmark.save(place)
            own.save(own_place)

    def sign_at_exit(self) -> None:
        _unsigned[self._name] = self

    def _sign_off(self) -> None:
        """Where the files or the key were removed meanwhile, nothing is made anew."""
        if self._bookmark.file.parent.is_dir() and self._spool.parent.is_dir() and self._key.is_current():
            self.checkpoint(as_heartbeat=False)

    def _head(self, log: Path) -> Link:
        if not log.exists():
            return Link(b"", 0, 1, b"", b"")
        with contextlib.closing(Spool(log, self._state, _SEGMENT_BYTES)) as spool:
            return spool.append([], self._key)

    def _append(self, bodies: Sequence[bytes]) -> None:
        file = segments.events_path(self._spool, self._state)
        with contextlib.closing(Spool(file, self._state, _SEGMENT_BYTES, access_like=self._spool)) as spool:
            spool.append(bodies, self._key)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        notes = self._bookmark.file.parent
        self._state.mkdir(mode=0o700, parents=True, exist_ok=True)
        notes.mkdir(mode=0o700, exist_ok=True)
        with locks.FolderLock(notes):
            yield


def _read(note: Path) -> str:
    try:
        return note.read_text("utf-8", "replace")
    except FileNotFoundError:
        return ""


def sign_off() -> None:
    """Sign what this process has written. It runs at a normal exit; call it before any other. Never raises."""
    deadline = time.monotonic() + _COUNTING_SECONDS
    leaving.set()
    for thread in threading.enumerate():
        if thread.name in (SIGNING, COUNTING):
            thread.join(None if thread.name == SIGNING else max(deadline - time.monotonic(), 0))
    leaving.clear()
    while _unsigned:
        with contextlib.suppress(OSError, AuditUnavailable):  # the next writer signs these records too
            _unsigned.popitem()[1]._sign_off()


atexit.register(sign_off)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unsigned.clear)
