"""Tells the MCP server and `netguard fetch` whose call they serve, which only the hook knows.

The hook sees each call first, and leaves a note that is named by the URL or query. With it the agent's conditions and
the session's grants hold for the fetch too, and its records carry the session.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from netguard import paths, state
from netguard.model import Caller

_NOTE_SECONDS = 3600  # the harness may put its own question to a person in between


def leave(url_or_query: str, who: Caller, env: Mapping[str, str]) -> None:
    note = _note(url_or_query, env)
    paths.remove_old_files(note.parent, _NOTE_SECONDS)
    with contextlib.suppress(OSError):
        note.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # the resident wants its folder private
        paths.write_atomically(note, json.dumps([who.agent, who.session, who.call_id]).encode())


def take(url_or_query: str, unannounced: Caller, env: Mapping[str, str]) -> Caller:
    """A note serves once."""
    note = _note(url_or_query, env)
    try:
        age = time.time() - note.stat().st_mtime
        agent, session, call_id = json.loads(note.read_bytes())
        note.unlink()
    except (OSError, ValueError):
        return unannounced
    return replace(unannounced, agent=agent, session=session, call_id=call_id) if age < _NOTE_SECONDS else unannounced


def _note(text: str, env: Mapping[str, str]) -> Path:
    name = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return state.RESIDENT.inside(paths.state_dir(env)) / "handed-over" / name
