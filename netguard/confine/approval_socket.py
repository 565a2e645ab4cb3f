"""Where runs put their questions to `netguard approve`: a Unix socket in a folder that no confined command can see.

A run opens one connection for each question, and sends it as a line of JSON. The reply is the answer's word.
"""

import contextlib
import os
import socket
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from netguard import paths, state

_NAME = "socket"
_LONGEST_PATH = 100


class Answer(StrEnum):
    ONCE = "once"
    SESSION = "session"
    PROJECT = "project"
    ALWAYS = "always"
    DENY = "deny"


class Question(Struct, frozen=True):
    destination: str  # `host:port`, or the outline of a command
    host: str | None
    port: int | None
    method: str | None
    program: str | None
    parents: tuple[str, ...]
    project: str | None
    agent: str | None
    session: str | None
    rule: str | None
    entry: dict[str, str | list[str]] | None  # what a lasting answer adds
    policy: str
    policy_is_fixed: bool  # the run would not follow an edit to it


def folder() -> Path:
    return state.APPROVALS.inside(paths.state_dir())


def connect() -> socket.socket | None:
    """A non-blocking socket. None if nobody is watching."""
    if not hasattr(socket, "AF_UNIX"):
        return None
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.setblocking(False)
        with _address() as address:
            connection.connect(address)
    except OSError:
        connection.close()
        return None
    return connection


@contextlib.contextmanager
def listening() -> Iterator[socket.socket]:
    """Call it only after `connect` has found nobody."""
    for each in (folder().parent, folder()):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    (file := folder() / _NAME).unlink(missing_ok=True)
    with _address() as address, socket.create_server(address, family=socket.AF_UNIX, backlog=1024) as listener:
        try:
            yield listener
        finally:
            file.unlink(missing_ok=True)


@contextlib.contextmanager
def _address() -> Iterator[str]:
    """A socket's name has room for about 100 bytes, so a long folder is named by its descriptor."""
    opened = os.open(folder(), os.O_RDONLY)
    try:
        path = str(folder() / _NAME)
        yield path if len(os.fsencode(path)) <= _LONGEST_PATH else f"/proc/self/fd/{opened}/{_NAME}"
    finally:
        os.close(opened)


def is_watched() -> bool:
    if connection := connect():
        connection.close()
    return connection is not None
