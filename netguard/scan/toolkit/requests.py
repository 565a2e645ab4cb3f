"""An HTTP request that a command line describes, and which way its data goes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from netguard import access
from netguard.model import Access, Destination, Subject
from netguard.scan import endpoints, proxies
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Environment
from netguard.scan.values import is_known

# No other word is recorded as a method: after a slip of the quotes it could be a secret.
_METHODS = frozenset(
    "GET HEAD OPTIONS POST PUT PATCH DELETE TRACE CONNECT QUERY PROPFIND PROPPATCH MKCOL COPY MOVE LOCK UNLOCK".split()
)
_TARGET = re.compile(r"(?:[\w+.-]*+://)?[^/?#]*+([^#]*)")
_FILE_TRANSFER = frozenset({"ftp", "ftps", "sftp", "scp", "tftp", "smb", "smbs"})


class Request(NamedTuple):
    """Each part may be partly known."""

    method: str = "GET"
    body: str = ""
    headers: Sequence[str] = ()  # as `Name: value`; of two with one name the later counts

    def access(self, url: str, scheme: str | None = "http") -> Access | None:
        if not is_known(self.method):
            return None
        if scheme in ("http", "https"):
            return self._access_over_http(url)
        if self.body:
            return Access.WRITE
        return Access.READ if scheme in _FILE_TRANSFER and self.method in access.READING_METHODS else None

    def _access_over_http(self, url: str) -> Access | None:
        if self.method == "GET" and not (self.body or self.headers or "?" in url):
            return Access.READ
        found = _TARGET.match(url)
        target = (found[1] if found else "") or "/"
        parts = (header.partition(":") for header in self.headers)
        headers = {name.strip().lower(): value.strip() for name, _, value in parts}
        is_get = self.method.upper() in access.READING_METHODS
        # A GET with a body sends something, whatever that is.
        body = self.body if is_get or is_known(self.body) else None
        verdict = access.of_request(self.method, target if is_get or is_known(target) else None, body, headers)
        may_override = not all(map(is_known, headers))
        return None if verdict is Access.READ and may_override else verdict


def described(subjects: Iterable[Subject], request: Request, url: str) -> list[Subject]:
    """The destinations of `url`, with the request's method and direction."""
    return [_described(one, request, url) if isinstance(one, Destination) else one for one in subjects]


def send(
    scan: Scan,
    env: Environment,
    request: Request,
    url: str,
    *,
    scheme: str = "http",
    reader: UrlReader = UrlReader.EITHER,
    via: str | None = None,
) -> None:
    """Report the URL, and the proxy that the variables give it."""
    scan.report(described(endpoints.read_url(url, scheme, None, reader), request, url), via)
    with scan.directed(request.access(url)):
        proxies.report(scan, env, url, scheme=scheme)


def _described(destination: Destination, request: Request, url: str) -> Destination:
    method = request.method.upper()
    has_method = destination.scheme in ("http", "https") and method in _METHODS
    return replace(destination, method=method if has_method else None, access=request.access(url, destination.scheme))
