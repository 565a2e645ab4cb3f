"""Test and load tools that take their requests from a file, or their server from among other operands."""

import re

from netguard.model import GapKind
from netguard.scan import mentions
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, reach, strays
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known

_COMMENT = re.compile(r"(?<!\S)//[^\n]*")
_REQUEST = re.compile(r"(?!HTTP\b)[A-Z]+[ \t]+(\S+)")


def vegeta(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _send(scan, inputs.read(scan, invocation, arguments.last("-targets") or "-"))
    return DOWNLOADED


def hurl(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    values = dict(text.split("=", 1) for text in arguments.all("--variable") if "=" in text)
    for path in arguments.operands or ["-"]:
        text = inputs.read(scan, invocation, path)
        _send(
            scan,
            re.sub(r"\{\{ ?(\w+) ?\}\}", lambda found: inputs.inserted(scan, values.get(found[1], UNKNOWN)), text),
        )
    for proxy in arguments.all("-x", "--proxy"):
        scan.url(proxy, scheme="http")
    return DOWNLOADED


def _send(scan: Scan, requests: str) -> None:
    for line in inputs.listed(scan, requests):
        if found := _REQUEST.fullmatch(line):
            scan.url(found[1], scheme="http")
        elif not is_known(line[0]):
            scan.gap(GapKind.COMPUTED_DESTINATION)


def k6(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A load script exists to send requests, so each URL in it counts."""
    texts = [*arguments.all("-e", "--env"), *arguments.operands[:1]]
    texts += [_COMMENT.sub("", inputs.read(scan, invocation, path)) for path in arguments.operands[:1]]
    urls = [found[0] for text in texts for found in mentions.urls_in(text.replace("$", UNKNOWN))]
    for url in urls or [derived()]:
        scan.url(url)
    return DOWNLOADED


def grpc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands and arguments.operands[0] not in ("list", "describe"):  # of local `.proto` files
        reach.server(scan, strays.first_doubted(arguments.operands)[0].removeprefix("dns:///"), 443)
    return DOWNLOADED
