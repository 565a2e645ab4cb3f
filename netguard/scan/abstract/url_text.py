"""Taking a partly known URL apart, and resolving one against another."""

import re

from netguard.scan.abstract.joining import derived
from netguard.scan.values import is_known, is_open, known_prefix

_URL_PARTS = re.compile(r"(?:([a-z][a-z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S)
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*):?(.*)", re.S)
_ABSOLUTE_URL = re.compile(r"[a-z][a-z0-9+.-]*:", re.I)
_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*:)//[^/?#\\]*", re.I)


def url_parts(url: str) -> dict[str, str]:
    """The parts after an open hole in the scheme or the authority are not known."""
    found = _URL_PARTS.fullmatch(url.strip())
    scheme, authority, path, query, fragment = found.groups("") if found else ("",) * 5
    place = _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2])
    host, port = place.groups() if place else ("", "")
    parts = {
        "scheme": scheme.lower(), "authority": authority, "host": host.lower(), "port": port, "path": path,
        "query": query, "fragment": fragment,
    }  # fmt: skip
    if not authority and not is_known(path):
        return dict.fromkeys(parts, derived(url))
    return parts


def join_url(base: str, reference: str) -> str:
    """RFC 3986, 5.2, as far as the host and the start of the path."""
    if _ABSOLUTE_URL.match(reference):
        return reference
    origin = _ORIGIN.match(base)
    prefix = known_prefix(reference)
    if not origin or (is_open(reference) and re.fullmatch(r"[a-zA-Z0-9+.-]*", prefix)):
        return derived(base, reference)
    if re.match(r"[/\\]{2}", reference):
        return origin[1] + reference
    if reference.startswith("/"):
        return origin[0] + reference
    path = base[origin.end() :].partition("?")[0]
    folder = path if reference[:1] in ("", "?", "#") else path[: path.rfind("/") + 1]
    return origin[0] + (folder or "/") + reference
