"""Whether a request's path lies below an entry's. Servers differ in how they read a path, so doubt is an answer."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from netguard.policy.patterns import AMBIGUOUS_PATH

_SCOPED_PACKAGE = re.compile(r"(/@[\w.-]+)%2f(?=\w[\w.-]*(?:/|$))", re.I)  # npm asks for `/@scope%2fname`
_DECODINGS = 3  # each proxy on the way to a server may decode once


def strictly(path: str) -> str | None:
    """The path, if every server would read it alike. For entries that allow."""
    if "%" in path:
        path = _SCOPED_PACKAGE.sub(r"\1/", path)
    return None if AMBIGUOUS_PATH.search(path) else path


def loosely(path: str) -> str | None:
    """The path as the most lenient server would read it. For entries that deny.

    `/V1//%65xport;a=b` is `/v1/export`. None where decoding uncovers `..`, which may then lead anywhere.
    """
    for _ in range(_DECODINGS):
        path = unquote(path)
    segments = [re.split("[;\0]", segment)[0].strip() for segment in path.lower().replace("\\", "/").split("/")]
    if ".." in segments or unquote(path) != path:
        return None
    return "".join(f"/{segment}" for segment in segments if segment not in ("", "."))


def with_parents(path: str, longest: int) -> Iterator[str]:
    """`/org/repo.git/info` gives itself, `/org/repo` and `/org`. No entry's path is longer than `longest`."""
    path = path[: longest + len(".git/")]
    while path:
        yield path.removesuffix(".git")
        path = path.rpartition("/")[0]
