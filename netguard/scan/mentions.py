"""Hosts in free text: search queries, prompts, and the arguments of programs that no rule describes."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from netguard import hosts
from netguard.model import Channel, Destination
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader

_URL = re.compile(r"(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}://(?:\[[0-9a-f:.]+\])?[^\s<>\"'`|^{}\[\]，。、（）]*", re.I)
CLOSERS = ".,;:!?)"
_OPERATOR = re.compile(
    r"(?<![\w:/.])(-?)(site|inurl|link|url|host|domain|cache|related|info|source):[\"'(]?([^\s\"')|]+)", re.I
)
_NAME = re.compile(r"(?<![\w./@-])(?:[^\W_][\w-]{0,62}\.){1,20}[^\W\d_]{2,24}(?![\w(-]|\.\w)")
# Many top-level domains are also file extensions or method names (`main.rs`, `model.to`, `logger.info`).
_SURELY_DOMAINS = frozenset({"com", "org", "net", "edu", "gov", "io", "dev", "example", "test", "internal"})
_TECHNOLOGIES = frozenset(
    {"asp.net", "vb.net", "ado.net", "socket.io", "java.net", "java.io", "system.net", "system.io"}
)


def urls_in(text: str) -> Iterator[re.Match[str]]:
    return _URL.finditer(text) if "://" in text else iter(())


def report_urls(scan: Scan, text: str, channel: Channel = Channel.COMMAND) -> None:
    for found in urls_in(text):
        scan.budget.step()
        scan.at(*found.span())
        scan.url(found[0].rstrip(CLOSERS), channel=channel)


def report_query(scan: Scan, query: str) -> None:
    """The hosts that a search is aimed at: by an operator such as `site:`, or as a whole URL."""
    excluded = [found.span() for found in _OPERATOR.finditer(query) if found[1]]
    for found in urls_in(query):
        if not any(start <= found.start() < end for start, end in excluded):
            scan.at(*found.span())
            _report_searched(scan, found[0].rstrip(CLOSERS))
    for found in _OPERATOR.finditer(query):
        listed = found[3].split(",") if found[2].lower() == "site" else [found[3]]
        for written in listed:
            name = written.removeprefix("site:").rstrip(CLOSERS).lstrip("*.")
            if not found[1] and "://" not in name and _is_searched_host(found[2].lower(), name):
                scan.at(*found.span())
                _report_searched(scan, f"https://{name}")


def report_mentions(scan: Scan, text: str) -> None:
    """Every URL and likely host name, whether or not anything would connect to it."""
    report_urls(scan, text)
    for found in _NAME.finditer(text):
        if is_likely_host(found[0]) and (host := hosts.canonical_host(found[0])):
            scan.report([Destination(host, span=found.span())])


def _report_searched(scan: Scan, url: str) -> None:
    for subject in endpoints.read_url(url, None, None, UrlReader.BROWSER, Channel.SEARCH):
        # The provider is what connects, so the port means nothing.
        scan.report([replace(subject, port=None, url=None) if isinstance(subject, Destination) else subject])


def _is_searched_host(operator: str, text: str) -> bool:
    name = text.partition("/")[0]
    return "." in name.rstrip(".") if operator in ("site", "host", "domain") else is_likely_host(name)


def is_likely_host(name: str) -> bool:
    name = name.lower().rstrip(".")
    return "." in name and name.rpartition(".")[2] in _SURELY_DOMAINS and name not in _TECHNOLOGIES
