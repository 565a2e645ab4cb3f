"""Waiting for another of netguard's processes. One that is slow, as on a loaded machine, is not one that has hung.

Standard library only, as it runs before `site`.
"""

import os
import select
import sys
import time

LOOKS = 3  # in one spell of patience


class Stalled(Exception):
    """It has done no work for the whole of the caller's patience."""


class Overdue(Exception):
    """It is still at work, and the caller's time is up."""


def wait_for(descriptor: int, process: int, patience: float, deadline: float) -> None:
    """Returns once there is something to read. `deadline` is a `time.monotonic()`."""
    worked, idle_looks = None, 0
    while not select.select([descriptor], [], [], max(0, min(patience / LOOKS, deadline - time.monotonic())))[0]:
        if time.monotonic() >= deadline:
            raise Overdue
        before, worked = worked, work_done(process)
        idle_looks = 0 if before and worked != before else idle_looks + 1
        if idle_looks >= LOOKS:
            raise Stalled


def work_done(process: int) -> str | None:
    """Changes while the process runs or waits for a processor. None if that cannot be told."""
    try:
        if sys.platform != "linux":
            import subprocess

            return subprocess.run(["/bin/ps", "-o", "time=", "-p", str(process)], capture_output=True, text=True).stdout
        with open(f"/proc/{process}/stat", errors="replace") as file:
            state, *numbers = file.read().rpartition(") ")[2].split()
    except OSError:
        return None
    user_time, system_time = numbers[10:12]
    return os.urandom(4).hex() if state == "R" else f"{user_time} {system_time}"
