"""Deciding with no resident, under a watchdog."""

import gc
import os
from collections.abc import Callable

from netguard.harness import boot
from netguard.resident import deadlines, progress
from netguard.resident.deadlines import Deadline
from netguard.resident.wire import Reply, Request

LAST_WORD = 3  # seconds to record that a call could not be examined, and as long again to answer without a record

_DEADLINE_PASSED, _CRASHED = "netguard's deadline passed", "netguard crashed"


class _Failed(Exception):
    """Its text says how."""


def decide(request: Request, deadline: Deadline) -> Reply:
    watch = _in_child if hasattr(os, "fork") else _in_thread
    try:
        if deadline.left() <= 0:
            raise _Failed(_DEADLINE_PASSED)
        return watch(lambda: _answer(request), deadline)
    except _Failed as error:
        problem = str(error)
    request.retry = True
    end = Deadline(deadline.left() + 2 * LAST_WORD)
    for record in (True, False):  # the log itself may be what hangs
        try:
            until = Deadline(end.left() / 2) if record else end
            return watch(lambda: _answer(request, problem, record), until)  # noqa: B023
        except _Failed:
            continue
    return Reply.refusal(f"{problem}. Try the call again, and if that fails ask the user to run `netguard doctor`.")


def _answer(request: Request, problem: str | None = None, record: bool = True) -> Reply:
    os.dup2(2, 1)  # nothing that a library prints may spoil the reply
    gc.set_threshold(100_000)  # most of this process's life is imports, which make little garbage
    boot.load_site()
    from netguard.audit.log import sign_off
    from netguard.resident.service import Service

    service = Service(in_hooks_process=True)
    if problem:
        return service.give_up(request, problem, record)
    reply = service.answer(request)
    sign_off()  # this process never exits normally
    return reply


def _in_child(work: Callable[[], Reply], deadline: Deadline) -> Reply:
    """A process, unlike a thread, can be stopped inside a parser's C code, and can crash there."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(writing, "wb") as pipe:
                pipe.write(b"\0".join([*work().fields(), b"."]))
        finally:
            os._exit(0)
    os.close(writing)
    try:
        progress.wait_for(reading, child, deadlines.PATIENCE, deadline.left)
        received = b"".join(iter(lambda: os.read(reading, 65536), b""))
    except (progress.Stalled, progress.Overdue):
        raise _Failed(_DEADLINE_PASSED) from None
    finally:
        os.close(reading)
        os.kill(child, 9)
    if not received.endswith(b"\0."):
        raise _Failed(_CRASHED)
    return Reply.parse(received.split(b"\0")[:3])


def _in_thread(work: Callable[[], Reply], deadline: Deadline) -> Reply:
    import threading

    replies: list[Reply] = []
    saved = os.dup(1)
    thread = threading.Thread(target=lambda: replies.append(work()), daemon=True)
    thread.start()
    while thread.is_alive() and (left := deadline.left()) > 0:
        thread.join(min(left, 1))
    os.dup2(saved, 1)
    if not replies:
        raise _Failed(_DEADLINE_PASSED if thread.is_alive() else _CRASHED)
    return replies[0]
