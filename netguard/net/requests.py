"""An HTTP request as the policy sees it. What a server might read otherwise is left unknown, so no allow entry fits."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from msgspec.structs import replace

from netguard import access, hosts
from netguard.model import Destination

_PLAIN_PATH = re.compile(r"(?:/(?:[-\w~@+,=:][-\w~@+,=:.]*+)?)+", re.ASCII)
_PATH_OVERRIDES = frozenset(access.PATH_OVERRIDES)


def describe(
    destination: Destination, method: str, target: str, headers: Mapping[str, str], body: bytes | None
) -> Destination:
    """The destination with the request's path, method and access. The arguments are those of `access.of_request`."""
    return replace(
        destination,
        path=_settled_path(target) if _PATH_OVERRIDES.isdisjoint(headers) else None,
        method=access.stated_method(method.upper(), target, body, headers),
        access=access.of_request(method, target, body, headers),
    )


def _settled_path(target: str) -> str | None:
    path = target.partition("?")[0]
    if _PLAIN_PATH.fullmatch(path):
        return path
    # Servers differ on `/other/../granted` and `/granted#/../other`, and the request goes on as it was written.
    url = hosts.parse_url(f"http://example.com{path}") if path.startswith("/") else None
    return url.path if url and unquote(url.path) == unquote(path) else None
