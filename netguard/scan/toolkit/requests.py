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

    def fields(self) -> dict[str, str]:
        parts = (header.partition(":") for header in self.headers)
        return {name.strip().lower(): value.strip() for name, _, value in parts}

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
        target, headers = _target(url), self.fields()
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
    destination = replace(destination, access=request.access(url, destination.scheme), method=None)
    if destination.scheme not in ("http", "https"):
        return destination
    # As at the proxy, what a header or a form field overrides is not known: `-d _method=DELETE` is no POST.
    headers = request.fields()
    method = access.stated_method(request.method.upper(), _target(url), request.body, headers)
    is_for_another = headers.get("host", destination.host).lower() not in (destination.host, destination.target)
    is_moved = is_for_another or any(name in headers for name in access.PATH_OVERRIDES)
    return replace(
        destination, method=method if method in _METHODS else None, path=None if is_moved else destination.path
    )


def _target(url: str) -> str:
    found = _TARGET.match(url)
    return (found[1] if found else "") or "/"
