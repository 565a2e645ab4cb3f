"""Reporting where a program connects. A function that returns text gives what the program would print."""

import re

from netguard import hosts
from netguard.model import REGISTRY_PREFIX, SERVICE_PREFIX, Destination, GapKind
from netguard.scan import endpoints, proxies
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import DOWNLOADED

_NEXT_URL = re.compile(r"[,;](?=[a-z][a-z0-9+.-]{0,30}://)", re.I)


def url(scan: Scan, invocation: Invocation, text: str, via: str | None = None, scheme: str | None = None) -> str:
    """A URL that a program fetches, through the proxy in its variables if there is one."""
    scan.url(text, scheme=scheme, via=via)
    if text.startswith("http") or (scheme and "://" not in text):
        proxies.report(scan, invocation.env, text, scheme=scheme)
    return DOWNLOADED


def written_url(scan: Scan, text: str) -> None:
    """For text that may just as well name a file: only a URL that is written out counts."""
    if "://" in text and endpoints.has_scheme(text):
        for one in _NEXT_URL.split(text.split()[0]):
            scan.url(one)


def server(scan: Scan, text: str, port: str | int | None = None, scheme: str | None = None) -> None:
    """A server as clients let one name it: a host, a URL, a list of either, or the path of a Unix socket."""
    for place in _NEXT_URL.split(text):
        if endpoints.has_scheme(place):
            is_usual = place.partition(":")[0].lower() in hosts.DEFAULT_PORTS
            scan.url(place, port=None if is_usual else endpoints.read_port(port))
        elif not place.startswith(("/", "./", "unix:")):
            scan.host(place.partition("/")[0], port, scheme=scheme)


def registry(scan: Scan, invocation: Invocation, name: str, via: str | None = None) -> str:
    """A package manager's own registry."""
    return _named_hosts(scan, invocation, REGISTRY_PREFIX + name, via, "http" if name == "apt" else "https")


def service(scan: Scan, invocation: Invocation, name: str, via: str | None = None) -> str:
    """A vendor's own endpoints."""
    return _named_hosts(scan, invocation, SERVICE_PREFIX + name, via, "https")


def _named_hosts(scan: Scan, invocation: Invocation, name: str, via: str | None, scheme: str) -> str:
    scan.report([Destination(name)], via)
    # Any host will do to learn which proxy applies, unless `no_proxy` exempts the real ones.
    plain_hosts = [host for host in scan.registries.get(name, ()) if "*" not in host]
    for host in plain_hosts or ["any.invalid"]:
        proxies.report(scan, invocation.env, host, scheme=scheme)
    return DOWNLOADED


def proxy(scan: Scan, text: str | None, via: str | None = None, port: int | None = None) -> None:
    if text and text.lower() not in ("null", "false", "none"):
        scan.url(text, scheme="http", port=port, via=via)


def unknown(scan: Scan) -> str:
    """The program connects, and nothing that the scan can read says where."""
    scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    return DOWNLOADED
