"""What a command's words and variables show of where it connects, without any rule for its program."""

import re
from collections.abc import Iterable, Iterator

from netguard import hosts
from netguard.model import Destination
from netguard.scan import endpoints, mentions, options
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.options import OptionTable
from netguard.scan.toolkit import reach
from netguard.scan.values import HOLES

_NAMED_VALUE = re.compile(r"[\w.:-]+=")
_SERVER_OPTIONS = frozenset(
    """--host -h -H --hostname --server --endpoint --address --addr --broker --brokers --connect --url --target
    --remote""".split()
)
_PORT_OPTIONS = ("--port", "-p", "-P")
_USUAL_OPTIONS = OptionTable(dict.fromkeys((*_SERVER_OPTIONS, *_PORT_OPTIONS), 1), "words")
_DOMAIN_NAME = re.compile(
    r"(?:[a-z0-9-]+\.)+(?!(?:[cm]?[jt]sx?|py|json|ya?ml|txt|conf|log|gz)\b)[a-z]{2,}(:\d+)?", re.I
)
_NAME_AND_PORT = re.compile(r"(?:[\w.-]+@)?([a-z0-9.-]+):[0-9]{2,5}", re.I)
_HAS_A_DOT_OR_PORT = re.compile(rf"[^/]*//[^/]*[.:{HOLES}]")
# In these URLs the authority is a bucket's name, and no host.
_STORES = {"s3": "aws", "s3a": "aws", "s3n": "aws", "gs": "gcp", "gcs": "gcp", "az": "azure", "azure": "azure"}
_SERVER_VARIABLE = re.compile(
    r"(?:^|_)(?:UR[LI]S?|ENDPOINT|HOST|SERVER|ADDR|ADDRESS|DSN|API|BASE|WEBHOOK|REGISTRY|BROKER|UPSTREAM|BACKEND)$",
    re.I,
)
# Such an address is written into what the program makes or serves.
_OWN_ADDRESS = re.compile(
    r"(?:^|_)(?:PUBLIC|REDIRECT|CALLBACK|ORIGIN|HOMEPAGE|SITE|CANONICAL|DOCS|ASSETS?|CDN|VITE|REACT|LISTEN|BIND)_", re.I
)


def urls_in(words: Iterable[str]) -> Iterator[str]:
    """Each word that is a URL, or `name=URL`. One in the middle of a sentence is only text."""
    for word in words:
        if "://" in word:
            named = _NAMED_VALUE.match(word)
            url = word[named.end() :] if named else word
            if endpoints.has_scheme(url):
                yield url


def is_usual(url: str) -> bool:
    """Its scheme is a well-known protocol, and not one program's own way to name things."""
    return not hosts.DEFAULT_PORTS.keys().isdisjoint(url.partition("://")[0].lower().replace(":", "+").split("+"))


def hosts_of(url: str) -> set[str]:
    found = endpoints.read_url(url.split()[0], None, None, UrlReader.EITHER)
    return {subject.host for subject in found if isinstance(subject, Destination)}


def report_url(scan: Scan, invocation: Invocation, url: str) -> None:
    if store := _STORES.get(url.partition("://")[0].lower()):
        from netguard.scan.toolkit import vendors  # most calls name no bucket, and a cold start counts each import

        vendors.service(scan, invocation, store)
    elif is_usual(url) or _HAS_A_DOT_OR_PORT.match(url):  # `op://vault/item` and `vscode://file/x` name no host
        reach.written_url(scan, url)


def report_arguments(scan: Scan, invocation: Invocation) -> None:
    _report_servers(scan, invocation)
    for url in urls_in(invocation.argv[1:]):
        report_url(scan, invocation, url)


def report_variables(scan: Scan, invocation: Invocation) -> None:
    """As in `SERVICE_URL=https://example.com ./app`. What the agent inherited says nothing about this program."""
    names = invocation.env.names_set_by_the_call()
    scan.budget.charge_items(len(names))
    for name in names:
        if _SERVER_VARIABLE.search(name) and not _OWN_ADDRESS.search(name):
            value = invocation.env.get(name) or ""
            if "://" in value and is_usual(value):
                reach.written_url(scan, value)


def _report_servers(scan: Scan, invocation: Invocation) -> None:
    """Addresses and `localhost` are left out: after `--host` they usually say where a server listens."""
    arguments = options.parse(invocation.argv[1:], _USUAL_OPTIONS)
    port = arguments.last(*_PORT_OPTIONS) or ""
    for name, value in arguments.options:
        if name in _SERVER_OPTIONS and _names_a_server(name, value.partition(",")[0][:300]):
            scan.host(value, port if port.isdecimal() else "any")
    for word in arguments.operands:
        if ":" in word and (found := _NAME_AND_PORT.fullmatch(word[:300])) and mentions.is_likely_host(found[1]):
            scan.host(word)


def _names_a_server(option: str, value: str) -> bool:
    found = _DOMAIN_NAME.fullmatch(value)
    if found is None:
        return False
    if option == "--host" or found[1] or mentions.is_likely_host(value):
        return True
    # `--server main.rs` is as likely a file, and `--target a.b.c` a module.
    return value.count(".") > 1 and option not in ("--target", "--remote", "--url", "--hostname")
