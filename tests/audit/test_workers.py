import errno
import functools
import multiprocessing
import os
import signal
import sys
import time

import pytest

from netguard.audit import workers


def interrupted(job):
    os.kill(os.getpid(), signal.SIGINT)
    return job


def test_helpers_that_cannot_start_leave_the_work_to_this_process(monkeypatch):
    def refuse(_process):
        raise OSError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(multiprocessing.Process, "start", refuse)
    assert list(workers.in_order(abs, [-1, -2, -3], 2)) == [1, 2, 3]
    assert sorted(workers.shared_out(functools.partial(map, abs), [-1, -2, -3], 2, lambda job: None)) == [1, 2, 3]


@pytest.mark.skipif(sys.platform == "win32", reason="there, `os.kill` ends the process")
def test_ctrl_c_is_for_the_parent_to_answer_or_to_ignore():
    assert list(workers.in_order(interrupted, [1, 2, 3], 2)) == [1, 2, 3]


class InterruptedOnArrival:
    """A spawned helper unpickles it while it is still starting."""

    def __reduce__(self):
        return arrive, ()


def arrive():
    interrupted(None)
    time.sleep(0.01)
    return abs


@pytest.mark.skipif(sys.platform == "win32", reason="no signal masks")
def test_ctrl_c_while_a_helper_starts_prints_no_traceback(monkeypatch, capfd):
    monkeypatch.setattr(workers, "multiprocessing", multiprocessing.get_context("spawn"))
    assert list(workers.in_order(InterruptedOnArrival(), [-1, -2], 2)) == [1, 2]
    assert capfd.readouterr().err == ""
