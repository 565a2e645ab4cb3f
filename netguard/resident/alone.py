"""Deciding with no resident, under a watchdog."""

import functools
import gc
import os
import select
import time
from collections.abc import Callable

from netguard.resident import launch
from netguard.resident.client import PATIENCE
from netguard.resident.wire import Reply, Request

_LAST_WORD = 2  # seconds to record that a call could not be examined
_LOADING = 16  # seconds
_ALTOGETHER = 20  # after a silent resident, still within the harness's timeout, at which some let the call through

Work = Callable[[Callable[[], object]], Reply]  # is given a function to call when its time starts


def decide(request: Request) -> Reply:
    watch = functools.partial(_in_child, time.monotonic() + _ALTOGETHER) if hasattr(os, "fork") else _in_thread
    try:
        return watch(PATIENCE, lambda start: _answer(request, start))
    except (TimeoutError, ChildProcessError) as error:
        problem = str(error)
    request.retry = True
    for record in (True, False):  # the log itself may be what hangs
        try:
            return watch(_LAST_WORD, lambda start: _answer(request, start, problem, record))  # noqa: B023
        except (TimeoutError, ChildProcessError):
            continue
    return Reply.refusal(f"{problem}. Ask the user to run `netguard doctor`.")


def _answer(request: Request, start: Callable[[], object], problem: str | None = None, record: bool = True) -> Reply:
    os.dup2(2, 1)  # nothing that a library prints may spoil the reply
    gc.set_threshold(100_000)  # most of this process's life is imports, which make little garbage
    launch.load_site()
    from netguard.resident.service import Service

    start()  # loading is not the call's fault, and is slow when many hooks start at once
    return Service().give_up(request, problem, record) if problem else Service().answer(request)


def _in_child(end: float, seconds: float, work: Work) -> Reply:
    """A process, unlike a thread, can be stopped inside a parser's C code, and can crash there."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(writing, "wb", buffering=0) as pipe:
                reply = work(lambda: pipe.write(b"."))
                pipe.write(b"\0".join([*reply.fields(), b"."]))
        finally:
            os._exit(0)
    os.close(writing)
    received = b""

    def patience() -> float:
        return max(0, min(seconds if received else _LOADING, end - time.monotonic()))

    try:
        while select.select([reading], [], [], patience())[0]:
            if not (chunk := os.read(reading, 65536)):
                if not received.endswith(b"\0."):
                    raise ChildProcessError("netguard crashed")
                return Reply.parse(received[1:].split(b"\0")[:3])
            received += chunk
        raise TimeoutError("netguard's deadline passed")
    finally:
        os.close(reading)
        os.kill(child, 9)


def _in_thread(seconds: float, work: Work) -> Reply:
    import threading

    replies: list[Reply] = []
    saved = os.dup(1)
    thread = threading.Thread(target=lambda: replies.append(work(lambda: None)), daemon=True)
    thread.start()
    thread.join(seconds + _LAST_WORD)
    os.dup2(saved, 1)
    if not replies:
        raise TimeoutError("netguard's deadline passed") if thread.is_alive() else ChildProcessError("netguard crashed")
    return replies[0]
