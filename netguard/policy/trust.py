"""Which project files the user has accepted. Trust is for one file with one content, so any edit ends it."""

import contextlib
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from netguard import paths, state
from netguard.policy import seen
from netguard.policy.projects import Location, locate


def notes_for(file: Path, env: Mapping[str, str], location: Location | None = None) -> list[Path]:
    """The file's own note, and in a worktree also that of the same file in the main checkout.

    The folder's real path counts, not the file's: a link in another project must not borrow its trust.
    """
    real, main = location or locate(str(file.parent))
    notes = state.TRUSTED.inside(paths.state_dir(env))
    return [notes / seen.name_for(Path(folder, file.name)) for folder in (real, main) if folder]


def is_trusted(content: bytes, notes: Sequence[Path]) -> bool:
    for note in notes:
        with contextlib.suppress(OSError):
            if note.read_bytes() == _digest(content):
                return True
    return False


def trust(file: Path, content: bytes, env: Mapping[str, str]) -> None:
    paths.write_atomically(notes_for(file, env)[0], _digest(content), synced=True)


def move(old: Path, new: Path, content: bytes, env: Mapping[str, str]) -> bool:
    """False unless the file was trusted in its old place with the content that it has now."""
    if not is_trusted(content, notes_for(old, env)):
        return False
    revoke(old, env)
    trust(new, content, env)
    return True


def revoke(file: Path, env: Mapping[str, str]) -> bool:
    """False if it was not trusted."""
    notes = [note for note in notes_for(file, env) if note.exists()]
    for note in notes:
        note.unlink(missing_ok=True)
    return bool(notes)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
