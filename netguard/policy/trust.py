"""Which project files the user has accepted. Trust is for one file with one content, so any edit ends it."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from netguard import paths, state
from netguard.policy import seen


def note_for(file: Path, env: Mapping[str, str]) -> Path:
    """The folder's real path counts, not the file's: a link in another project must not borrow its trust."""
    place = Path(os.path.realpath(file.parent), file.name)
    return state.TRUSTED.inside(paths.state_dir(env)) / seen.name_for(place)


def is_trusted(file: Path, content: bytes, env: Mapping[str, str]) -> bool:
    try:
        return note_for(file, env).read_bytes() == _digest(content)
    except OSError:
        return False


def trust(file: Path, content: bytes, env: Mapping[str, str]) -> None:
    paths.write_atomically(note_for(file, env), _digest(content), synced=True)


def revoke(file: Path, env: Mapping[str, str]) -> bool:
    """False if it was not trusted."""
    try:
        note_for(file, env).unlink()
    except FileNotFoundError:
        return False
    return True


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
