"""All that writes under one key: the spool, the journal, and the chores that fall due as records are added."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from netguard.audit import journal, keys, segments, stream
from netguard.audit.alerts import AlertMemory
from netguard.audit.event import Change, ChangeKind
from netguard.audit.journal import HOUR, Journal
from netguard.audit.ocsf import Mapper, Sender
from netguard.audit.spool import Spool
from netguard.audit.visits import Visits
from netguard.errors import NetguardError
from netguard.policy.model import Policy
from netguard.state import ALERTS, VISITS

_QUICK_BYTES = 1 << 20  # more than this is signed in a thread, so that no call waits for it
_RETRY_SECONDS = 60
_COUNT_SECONDS = 30  # between two starts of the counter, as a start costs half as much as counting a segment


class Writer:
    def __init__(self, policy: Policy, state: Path, env: Mapping[str, str]) -> None:
        config = policy.config
        self.key = keys.load_key(config.hmac_key, state, env)
        self.digest_key = keys.Key(os.urandom(32)) if config.hmac_key.source == "ephemeral" else self.key
        self._sender = Sender.of(policy, config.fleet.install_uid or keys.install_uid(state), self.key.id)
        self._state = state
        self._spool = Spool(segments.spool_path(config, state), state, config.log.max_segment_bytes)
        self._descriptor = segments.stream_descriptor(config)
        self.mapper = Mapper(self._sender)
        self.memory = AlertMemory(ALERTS.inside(state))
        self.visits = Visits(VISITS.inside(state), config.alerts.distinct_urls_per_host)
        self.journal = Journal(self._spool.path, state, self._sender, self.key, self._spool.written, self._stream())
        self._next_chores = self._next_expiry = self._next_count = 0.0
        self._will_count = False

    def append(self, lines: Sequence[bytes], may_stream: bool, written_if: bytes | None = None) -> None:
        """Raises OSError if the records cannot be written. A chore that fails is tried again later."""
        now = time.monotonic()
        if self._descriptor and may_stream and (output := self._stream()):
            output.append(lines, self.key)
        elif self._sender.retain_days and now >= self._next_expiry:
            self._append_and_expire(lines, written_if, self._sender.retain_days)
        else:
            self._spool.append(lines, self.key, written_if)
        self.journal.sign_at_exit()
        if self._spool.closed_segments or now >= self._next_chores:
            self._next_chores = now + _RETRY_SECONDS
            with contextlib.suppress(OSError, NetguardError):
                self._do_chores()

    def _stream(self) -> stream.Stream | None:
        return stream.of_process(self._descriptor, os.getpid()) if self._descriptor else None

    def _do_chores(self) -> None:
        closed, self._spool.closed_segments = self._spool.closed_segments, []
        if closed:
            self._next_expiry = 0.0
        self.journal.note_policy()
        if not closed and self.journal.seconds_to_checkpoint():
            return
        is_long = any(segment.stat().st_size > _QUICK_BYTES for segment in closed)
        if is_long and not self._will_count:
            self._will_count = True
            if not _start(threading.Thread(target=self._count, name=journal.COUNTING, daemon=True)):
                self._will_count = False
        if is_long or self.journal.unsigned_bytes() > _QUICK_BYTES:
            _start(threading.Thread(target=self._sign, name=journal.SIGNING))
        else:
            self.journal.checkpoint(as_heartbeat=not closed)

    def _sign(self) -> None:
        with contextlib.suppress(OSError, NetguardError):
            self.journal.checkpoint(as_heartbeat=False)

    def _count(self) -> None:
        """It spares later reports the reading. In a process of its own, it holds up no call and keeps no memory."""
        import subprocess

        journal.leaving.wait(max(self._next_count - time.monotonic(), 0))
        self._will_count, self._next_count = False, time.monotonic() + _COUNT_SECONDS
        if os.path.basename(sys.executable).lower().startswith("python"):  # not where Python is embedded
            spools = [self._spool.path, segments.events_path(self._spool.path, self._state)]
            command = [sys.executable, "-P", "-m", "netguard.audit.counts", *map(str, (self._state, *spools))]
            with contextlib.suppress(OSError):
                subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _append_and_expire(self, lines: Sequence[bytes], written_if: bytes | None, days: int) -> None:
        from netguard.audit import retention

        self._next_expiry = time.monotonic() + HOUR
        note = self.journal.note_file("kept")
        found = retention.Expiry([]) if _is_from_today(note) else retention.expiry(self._spool, self._sender, days)
        self._spool.append(lines, self.key, written_if, found.segments)
        if not found.is_complete:
            self._next_expiry = time.monotonic() + _RETRY_SECONDS
        with contextlib.suppress(OSError, NetguardError):
            if found.segments:
                name = self._spool.path.name
                self.journal.add(Change(ChangeKind.RECORDS_EXPIRED, file=name, last_record=found.segments[-1][0]))
                self.journal.checkpoint(as_heartbeat=False)  # to a public key, only a signed record explains a gap
            if found.kept:
                number, other_policy = found.kept
                self.journal.add(Change(ChangeKind.RECORDS_KEPT, file=other_policy, last_record=number))
                note.touch(0o600)


def _start(thread: threading.Thread) -> bool:
    try:
        thread.start()
    except RuntimeError:  # no thread starts while Python ends, and `sign_off` follows
        return False
    return True


def _is_from_today(note: Path) -> bool:
    """A segment that another policy wants is read again only once a day."""
    return note.exists() and 0 <= time.time() - note.stat().st_mtime < 24 * HOUR
