"""Starting and ending the resident. Standard library only, as it runs before `site`."""

import _winapi
import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

assert sys.platform == "win32"

# Python and Windows' own libraries need these.
INHERITED = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMPUTERNAME", "PROGRAMDATA", "APPDATA", "TEMP", "TMP")

_TERMINATE = 1


def spawn(argv: list[str], env: Mapping[str, str], patience: float, reach: Callable[[], object]) -> None:
    """Returns once `reach` raises no OSError, or the process has ended, or the time is up."""
    options: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    options |= {"env": env, "cwd": env.get("SYSTEMROOT")}  # Windows cannot remove a folder that a process stands in
    # Not DETACHED_PROCESS: a virtual environment's python.exe starts the real one, which would then open a window.
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        process = subprocess.Popen(argv, creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, **options)
    except PermissionError:  # the harness's job lets nothing leave, so the resident ends when that job does
        process = subprocess.Popen(argv, creationflags=flags, **options)
    deadline = time.monotonic() + patience
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            reach()
            return
        time.sleep(0.01)


def end(process: int, by_force: bool, patience: float) -> bool:
    """True once it has ended. There is no gentle signal: a resident leaves by itself when its address is gone."""
    try:
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE | _TERMINATE, False, process)
    except OSError as error:
        return not isinstance(error, PermissionError)
    try:
        if by_force:
            with contextlib.suppress(PermissionError):  # it is ending already
                _winapi.TerminateProcess(handle, 1)
        return _winapi.WaitForSingleObject(handle, int(patience * 1000)) == _winapi.WAIT_OBJECT_0
    finally:
        _winapi.CloseHandle(handle)
