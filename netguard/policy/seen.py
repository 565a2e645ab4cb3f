"""Which policies and deny lists have been in force, so that losing one is not taken for a wish to allow more."""

import contextlib
import hashlib
import os
from pathlib import Path

from netguard import paths, state
from netguard.model import Mode

_in_this_process: dict[Path, Mode] = {}  # the state folder may be read-only, or removed together with the policy


def last_mode(file: Path, state_dir: Path) -> Mode | None:
    note = _note(file, state_dir)
    return _read(note) or _in_this_process.get(note)


def remember(file: Path, mode: Mode, state_dir: Path) -> None:
    note = _note(file, state_dir)
    _in_this_process[note] = mode
    if _read(note) is not mode:
        with contextlib.suppress(OSError):
            paths.write_atomically(note, f"{mode}\n".encode())


def has_denied(list_file: Path, state_dir: Path) -> bool:
    return last_mode(list_file, state_dir) is not None


def remember_deny_list(list_file: Path, state_dir: Path) -> None:
    remember(list_file, Mode.ENFORCE, state_dir)


def name_for(file: Path) -> str:
    """A file name that stands for this path."""
    return hashlib.sha256(os.fsencode(file)).hexdigest()[:16]


def _note(file: Path, state_dir: Path) -> Path:
    return state.POLICIES_SEEN.inside(state_dir) / name_for(file)


def _read(note: Path) -> Mode | None:
    try:
        return Mode.AUDIT if note.read_bytes().strip() == b"audit" else Mode.ENFORCE
    except OSError:
        return None
