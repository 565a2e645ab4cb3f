"""Name look-ups. The name is a destination, with no port: its domain's server sees the question."""

import ipaddress
import re

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, reach
from netguard.scan.values import DOWNLOADED, is_known

_TYPE_OR_CLASS = re.compile(
    "a|aaaa|afsdb|any|axfr|caa|cdnskey|cds|cert|cname|dname|dnskey|ds|hinfo|https|ixfr(?:=.*)?|key|loc|mx|naptr|ns|"
    r"nsec3?|nsec3param|openpgpkey|ptr|rp|rrsig|smimea|soa|spf|srv|sshfp|svcb|tlsa|txt|uri|type\d+|in|ch|chaos|hs",
    re.I,
)
_PORTS = {"+https": 443, "+tls": 853, "+quic": 853}


def dig(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = [*arguments.operands, *arguments.all("-q", "--query", "-x")]
    words += [f"@{server}" for server in arguments.all("--nameserver")]
    for path in arguments.all("-f"):
        lines = inputs.listed(scan, inputs.read(scan, invocation, path))
        words += [word for line in lines for word in line.split() if word[0] not in "-;"]
    modes = {word.partition("=")[0] for word in words if word.startswith("+")}
    port = arguments.last("-p") or next((number for mode, number in _PORTS.items() if mode in modes), 53)
    for word in words:
        if word.startswith("@"):
            reach.server(scan, word[1:], 853 if word.startswith(("@tls:", "@quic:")) else port)
        elif not word.startswith("+") and not _TYPE_OR_CLASS.fullmatch(word):
            _look_up(scan, word)
    return DOWNLOADED


def host(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Also nslookup: a name, then the server to ask."""
    name, *servers = arguments.operands or ["-"]
    if name != "-":
        _look_up(scan, name)
    elif invocation.argv[0].endswith("nslookup"):
        _interpret(scan, invocation)
    for server in servers[:1]:
        scan.host(server, arguments.last("-p", "-port") or 53)
    return DOWNLOADED


def nsupdate(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    text = inputs.read(scan, invocation, (arguments.operands or ["-"])[0])
    lines = [line.split() for line in inputs.listed(scan, text)]
    servers = [words[1:3] for words in lines if words[0] == "server" and len(words) > 1]
    for server, *port in servers:
        scan.host(server, port[0] if port else 53)
    if not servers:  # the updated name's own server is asked
        for words in lines:
            _look_up(scan, _updated_name(words))
    return DOWNLOADED


def _updated_name(words: list[str]) -> str:
    """In `update add NAME ...`, where the first word may be left out."""
    if not is_known(words[0]):
        return words[0]
    if len(words) < 3:
        return ""
    return words[2] if words[0] == "update" else words[1]


def whois(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Without a server, the registry of the name is asked; the name stands for it."""
    if server := arguments.last("-h", "--host") or invocation.env.get("WHOIS_SERVER"):
        scan.host(server, arguments.last("-p", "--port") or 43)
    else:
        for name in arguments.operands:
            scan.host(name.partition("/")[0])
    return DOWNLOADED


def _interpret(scan: Scan, invocation: Invocation) -> None:
    """nslookup reads its commands from the standard input."""
    for line in inputs.listed(scan, invocation.stdin):
        first, *rest = line.split()
        if first in ("server", "lserver") and rest:
            scan.host(rest[0], 53)
        elif first not in ("set", "exit"):
            _look_up(scan, first)


def _look_up(scan: Scan, name: str) -> None:
    if name.strip(".") and not name.isdecimal():
        scan.host(_as_asked(name.removeprefix("*.")))


def _as_asked(name: str) -> str:
    """An address is looked up in reverse, and is never dialled."""
    try:
        return ipaddress.ip_address(name).reverse_pointer
    except ValueError:
        return name
