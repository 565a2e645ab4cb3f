"""Waiting for another of netguard's processes. One that is slow, as on a loaded machine, is not one that has hung.

Standard library only, as it runs before `site`.
"""

import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOOKS = 3  # in one spell of patience


class Stalled(Exception):
    """It has done no work for the whole of the caller's patience."""


class Overdue(Exception):
    """It is still at work, and the caller's time is up."""


def wait_for(descriptor: int, process: int, patience: float, time_left: "Callable[[], float]") -> None:
    """Returns once there is something to read."""
    wait_until(lambda seconds: bool(select.select([descriptor], [], [], seconds)[0]), process, patience, time_left)


def wait_until(
    is_ready: "Callable[[float], bool]", process: int, patience: float, time_left: "Callable[[], float]"
) -> None:
    """`is_ready` waits for at most the seconds that it is given."""
    worked, idle_looks = None, 0
    while not is_ready(max(0, min(patience / LOOKS, time_left()))):
        if time_left() <= 0:
            raise Overdue
        before, worked = worked, work_done(process)
        idle_looks = 0 if before and worked != before else idle_looks + 1
        if idle_looks >= LOOKS:
            raise Stalled


def work_done(process: int) -> str | None:
    """Changes while the process runs or waits for a processor. None if that cannot be told."""
    state, used = _look_at(process)
    return os.urandom(4).hex() if state == "R" else used


def is_zombie(process: int) -> bool:
    """It has ended, and as in many containers nobody collects it."""
    return _look_at(process)[0] == "Z"


def _look_at(process: int) -> tuple[str | None, str | None]:
    """The letter of its state, and the processor time that it has used."""
    try:
        if sys.platform == "linux":
            with open(f"/proc/{process}/stat", errors="replace") as file:
                state, *numbers = file.read().rpartition(") ")[2].split()
            return state, " ".join(numbers[10:12])
        if sys.platform == "win32":
            from netguard.resident.windows import system

            return None, str(system.processor_time(process))
        import subprocess

        command = ["/bin/ps", "-o", "state=", "-o", "time=", "-p", str(process)]
        state, used = subprocess.run(command, capture_output=True, text=True).stdout.split()
        return state[0], used
    except (OSError, ValueError):
        return None, None
