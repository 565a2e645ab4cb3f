"""The proxy that `https_proxy` and its kin give a request. It counts beside the URL, never in its place."""

import functools

from netguard import no_proxy
from netguard.model import Destination
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Environment

KINDS = ("http", "https", "ftp", "all")
UPPER_CASE = tuple(f"{kind.upper()}_PROXY" for kind in (*KINDS, "no"))

_VARIABLES = tuple(spell(f"{kind}_proxy") for kind in KINDS for spell in (str, str.upper))
_CARRIED_AS = {"ws": "http", "wss": "https"}


def report(
    scan: Scan,
    env: Environment,
    url: str,
    *,
    scheme: str | None = "http",
    port: int | None = None,
    unread: tuple[str, ...] = (),
) -> None:
    """`scheme` is assumed for `url`, and `port` for the proxy. `unread` lists variables that this client ignores."""
    if not any(map(env.get, _VARIABLES)):
        return
    for target in _targets(url, scheme):
        names = (*_variables_for(target.scheme), "no_proxy", "NO_PROXY")
        values = [None if name in unread else env.get(name) for name in names]
        if (proxy := next(filter(None, values[:4]), None)) and not _is_exempt(target, values[4] or values[5] or ""):
            scan.url(proxy, scheme="http", port=None if proxy.lower().startswith("https:") else port)


def is_set(env: Environment, scheme: str | None) -> bool:
    return any(map(env.get, _variables_for(scheme)))


def exempts(listed: str, url: str, scheme: str | None = "http") -> bool:
    targets = _targets(url, scheme)
    return bool(targets) and all(_is_exempt(target, listed) for target in targets)


@functools.lru_cache(64)
def _variables_for(scheme: str | None) -> tuple[str, ...]:
    """The strongest first."""
    kind = _CARRIED_AS.get(scheme or "", scheme or "").removeprefix("git+")
    return f"{kind}_proxy", f"{kind}_proxy".upper(), "all_proxy", "ALL_PROXY"


def _targets(url: str, scheme: str | None) -> list[Destination]:
    return [found for found in endpoints.read_url(url, scheme, None, UrlReader.RFC) if isinstance(found, Destination)]


def _is_exempt(target: Destination, listed: str) -> bool:
    return no_proxy.exempts(listed, target.host, by_every_client=True)
