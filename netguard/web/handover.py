"""Tells the MCP server and `netguard fetch` whose call they serve, which only the hook knows.

The hook sees each call first, and leaves a note that is named by the URL or query. With it the agent's conditions and
the session's grants hold for the fetch too, and its records carry the session. A shell command may also compute its
URL or repeat it, so while such a call runs, a second note names the hosts that it fetches from.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from netguard import paths, state
from netguard.model import Caller

ANY_HOST = "*"

_NOTE_SECONDS = 3600  # the harness may put its own question to a person in between
_CALL_SECONDS = 600  # for a harness that does not tell when a call has ended
_HANDED_OVER, _RUNNING = "handed-over", "fetching"  # the hook's client knows the second as `transport.FETCHING`


def leave(url_or_query: str, who: Caller, env: Mapping[str, str]) -> None:
    _write(_note(_HANDED_OVER, url_or_query, env), [who.agent, who.session, who.call_id], _NOTE_SECONDS)


def call_starts(hosts: Collection[str], who: Caller, env: Mapping[str, str]) -> None:
    _write(_note_of_call(who, env), [who.agent, who.session, who.call_id, sorted(hosts)], _CALL_SECONDS)


def call_ends(who: Caller, env: Mapping[str, str]) -> None:
    note = _note_of_call(who, env)
    paths.remove_old_files(note.parent, _CALL_SECONDS)
    with contextlib.suppress(OSError):
        note.unlink()


def take(url_or_query: str, host: str | None, unannounced: Caller, env: Mapping[str, str]) -> Caller:
    """A URL's note serves once. Where the running calls of two sessions both fit, neither is named."""
    note = _note(_HANDED_OVER, url_or_query, env)
    with contextlib.suppress(OSError, ValueError):
        agent, session, call_id = _read(note, _NOTE_SECONDS)
        note.unlink()
        return replace(unannounced, agent=agent, session=session, call_id=call_id)
    calls = list(_calls_that_fetch_from(host, env)) if host else []
    if len({(agent, session) for agent, session, _ in calls}) != 1:
        return unannounced
    agent, session, call_id = calls[0]
    return replace(unannounced, agent=agent, session=session, call_id=call_id if len(calls) == 1 else None)


def _calls_that_fetch_from(host: str, env: Mapping[str, str]) -> Iterator[tuple[str | None, str | None, str | None]]:
    for note in _folder(_RUNNING, env).glob("*"):
        with contextlib.suppress(OSError, ValueError):
            agent, session, call_id, hosts = _read(note, _CALL_SECONDS)
            if host in hosts or ANY_HOST in hosts:
                yield agent, session, call_id


def _write(note: Path, content: list[Any], seconds: float) -> None:
    paths.remove_old_files(note.parent, seconds)
    with contextlib.suppress(OSError):
        note.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # the resident wants its folder private
        paths.write_atomically(note, json.dumps(content).encode())


def _read(note: Path, seconds: float) -> Any:
    if time.time() - note.stat().st_mtime >= seconds:
        raise ValueError("it is too old")
    return json.loads(note.read_bytes())


def _note_of_call(who: Caller, env: Mapping[str, str]) -> Path:
    return _note(_RUNNING, json.dumps([who.agent, who.session, who.call_id]), env)


def _note(kind: str, text: str, env: Mapping[str, str]) -> Path:
    return _folder(kind, env) / hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _folder(kind: str, env: Mapping[str, str]) -> Path:
    return state.RESIDENT.inside(paths.state_dir(env)) / kind
