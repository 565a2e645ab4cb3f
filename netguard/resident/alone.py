"""Deciding with no resident, under a watchdog."""

import contextlib
import gc
import os
from collections.abc import Callable

from netguard.harness import boot
from netguard.resident import deadlines, progress, wire
from netguard.resident.deadlines import Deadline
from netguard.resident.wire import Reply, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from netguard.resident.service import Service

LAST_WORD = 3  # seconds to record that a call could not be examined, and as long again to answer without a record

_DEADLINE_PASSED, _CRASHED = "netguard's deadline passed", "netguard crashed"
_RULED = Reply(b"", b"", wire.DO_IT_YOURSELF)  # the scan reached the log first, so its reply is the answer


class _Failed(Exception):
    """Its text says how."""


def decide(request: Request, deadline: Deadline) -> Reply:
    if deadline.left() <= 0:
        return _give_up(request, _DEADLINE_PASSED, deadline, None)
    with contextlib.closing(_start(lambda: _answer(request))) as scan:
        try:
            return scan.reply(deadline)
        except _Failed as error:
            return _give_up(request, str(error), deadline, scan)


def _give_up(request: Request, problem: str, deadline: Deadline, scan: "_Child | _Thread | None") -> Reply:
    """The scan may end at any moment. The log takes only the first to reach it, and that one is the answer."""
    end = Deadline(deadline.left() + 2 * LAST_WORD)
    request.retry = True

    def last_word(record: bool, until: Deadline) -> Reply:
        with contextlib.closing(_start(lambda: _answer_unexamined(request, problem, record))) as attempt:
            return attempt.reply(until)

    with contextlib.suppress(_Failed):  # the log itself may be what hangs
        reply = last_word(True, Deadline(end.left() / 2))
        if reply.status != _RULED.status:
            return reply
        if scan:
            with contextlib.suppress(_Failed):
                return scan.reply(Deadline(end.left() / 3))
        # The rulings are in the log and their reply is lost. Under another id, the log takes that fact as well.
        request.id = wire.new_id()
        return last_word(True, Deadline(end.left() / 2))
    try:
        return last_word(False, end)
    except _Failed:
        return Reply.refusal(f"{problem}. Try the call again, and if that fails ask the user to run `netguard doctor`.")


def _answer(request: Request) -> Reply:
    return _load().answer(request)


def _answer_unexamined(request: Request, problem: str, record: bool) -> Reply:
    service = _load()
    reply = service.give_up(request, problem, record)
    return _RULED if record and service.has_recorded_rulings(request) else reply


def _load() -> "Service":
    os.dup2(2, 1)  # nothing that a library prints may spoil the reply
    gc.set_threshold(100_000)  # most of this process's life is imports, which make little garbage
    boot.load_site()
    from netguard.resident.service import Service

    return Service(in_hooks_process=True)


def _sign_off() -> None:
    """This process never exits normally. It comes after the reply, which a slow signature must not cost."""
    from netguard.audit.log import sign_off

    sign_off()


class _Child:
    """A process, unlike a thread, can be stopped inside a parser's C code, and can crash there."""

    def __init__(self, work: Callable[[], Reply]) -> None:
        self._pipe, writing = os.pipe()
        self._received = b""
        self._process = os.fork()
        if self._process == 0:
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(b"\0".join([*work().fields(), b"."]))
                    pipe.flush()
                    _sign_off()
            finally:
                os._exit(0)
        os.close(writing)

    def reply(self, deadline: Deadline) -> Reply:
        """After a deadline it works on, and can be asked again."""
        problem = _CRASHED
        try:
            while chunk := self._read(deadline):
                self._received += chunk
        except progress.Overdue:
            problem = _DEADLINE_PASSED
        except progress.Stalled:
            problem = _DEADLINE_PASSED
            os.kill(self._process, 9)  # it may hold the log's lock
        if not self._received.endswith(b"\0."):
            raise _Failed(problem)
        return Reply.parse(self._received.split(b"\0")[:3])

    def close(self) -> None:
        os.close(self._pipe)
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._process, 9)

    def _read(self, deadline: Deadline) -> bytes:
        progress.wait_for(self._pipe, self._process, deadlines.PATIENCE, deadline.left)
        return os.read(self._pipe, 65536)


class _Thread:
    """For Windows, which cannot fork."""

    def __init__(self, work: Callable[[], Reply]) -> None:
        import threading

        def run() -> None:
            self._replies.append(work())
            _sign_off()

        self._replies: list[Reply] = []
        self._stdout = os.dup(1)
        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def reply(self, deadline: Deadline) -> Reply:
        while self._thread.is_alive() and (left := deadline.left()) > 0:
            self._thread.join(min(left, 1))
        if not self._replies:
            raise _Failed(_DEADLINE_PASSED if self._thread.is_alive() else _CRASHED)
        return self._replies[0]

    def close(self) -> None:
        os.dup2(self._stdout, 1)


def _start(work: Callable[[], Reply]) -> _Child | _Thread:
    return _Child(work) if hasattr(os, "fork") else _Thread(work)
