"""netcat, socat and other programs that open a bare connection."""

import itertools
import re

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, strays
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known

_PORT_RANGE = re.compile(r"(\d{1,5})-(\d{1,5})")
_MOST_PORTS = 64  # a wider range is "any port"
_SOCAT_FIELD = re.compile(r"\[[^\]]*\]|[^:]+")
_SOCAT_DIALS = re.compile(r"(?:(?:tcp|udp|udplite|udp-lite|sctp|dccp|inet|ip)[46]?|openssl|ssl|openssl-dtls|dtls)"
                          r"(?:-(?:connect|sendto|send|datagram|dgram|client|c))?")  # fmt: skip
_SOCAT_PROXIES = {"socks": 1080, "socks4": 1080, "socks4a": 1080, "socks5": 1080, "proxy": 8080}
_RANGE_OF_ADDRESSES = re.compile(r"[^/]+/(?!32$|128$)\d+|[\d.]*[,*-][\d.,*-]*")


def netcat(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words, is_ncat = arguments.operands, invocation.argv[0].endswith("ncat")
    commands = arguments.all("-e", "--exec", "-c", "--sh-exec")
    if not is_ncat and arguments.has("-c"):  # a command for traditional netcat; for OpenBSD's, TLS
        takes_value = len(words) > 2 or arguments.has("-l")
        commands, words = (commands + words[:1], words[1:]) if takes_value else (commands, words)
    if words and not arguments.has("-l", "--listen", "-U", "--unixsock", "--vsock"):
        host, *ports = strays.first_doubted(words)
        usual_port = "31337" if is_ncat else ""
        for port in ports or [usual_port]:
            _dial(scan, host, port)
        if proxy := arguments.last("--proxy") or (not is_ncat and arguments.last("-x")):
            kind = arguments.last("-X", "--proxy-type") or ("http" if is_ncat else "5")
            scan.host(proxy, 3128 if kind in ("connect", "http") else 1080)
    for command in filter(None, commands):
        launch.shell(scan, replace(invocation, stdin=DOWNLOADED), command)
    return DOWNLOADED


def _dial(scan: Scan, host: str, ports: str) -> None:
    found = _PORT_RANGE.fullmatch(ports)
    numbers = range(int(found[1]), int(found[2]) + 1) if found else range(0)
    if not 0 < len(numbers) <= _MOST_PORTS:
        scan.host(host, ports)
        return
    for number in numbers:
        scan.host(host, number)


def socat(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    commands = []
    with scan.watch() as watch:
        for address in (part for word in arguments.operands for part in word.split("!!")):
            kind, _, rest = address.partition(":")
            place, *parameters = rest.split(",")
            if kind.lower() in ("exec", "system", "shell"):
                commands.append(place.replace("\\:", ":").strip("'\"") or "sh")
            else:
                _socat_dial(scan, kind.lower().removesuffix("-connect"), _SOCAT_FIELD.findall(place), parameters)
    received = DOWNLOADED if watch.reached or "listen" in " ".join(arguments.operands).lower() else UNKNOWN
    for command in commands:
        launch.shell(scan, replace(invocation, stdin=received), command)
    return received


def _socat_dial(scan: Scan, kind: str, fields: list[str], parameters: list[str]) -> None:
    """`TCP:host:port`, or `PROXY:proxy[:port]:host:port`."""
    if not is_known(kind):
        scan.gap(GapKind.COMPUTED_DESTINATION)
    elif _SOCAT_DIALS.fullmatch(kind) and fields:
        scan.host(fields[0], "".join(fields[1:2]))
    elif kind in _SOCAT_PROXIES and len(fields) > 2:
        named = inputs.pairs(parameters)
        usual_port = named.get("socksport") or named.get("proxyport") or _SOCAT_PROXIES[kind]
        scan.host(fields[0], fields[1] if len(fields) > 3 else usual_port)
        scan.host(*fields[-2:])


def openssl_client(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not arguments.has("-unix"):
        server = arguments.last("-connect", "-host") or "".join(strays.first_doubted(arguments.operands)[:1])
        scan.host(server or "localhost", arguments.last("-port") or 4433)
        for proxy in arguments.all("-proxy"):
            scan.host(proxy, 4433)
    return DOWNLOADED


def openssl_enc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Base64 alone is followed; a cipher is not."""
    flags = {name for name, _ in arguments.options} | {f"-{invocation.argv[1]}"}
    text = inputs.read(scan, invocation, arguments.last("-in") or "-")
    if flags & {"-a", "-base64"} and flags <= {"-a", "-base64", "-A", "-d", "-e", "-in", "-out", "-enc"}:
        text = scan.run(replace(invocation, stdin=text, captured=True).running("base64", *(flags & {"-d"})))
    else:
        text = derived(text)
    if path := arguments.last("-out"):
        scan.workspace.write(path, invocation.cwd, text)
    return "" if path else text


def websocat(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    addresses = [] if arguments.has("-s", "--server-mode") else arguments.operands
    for word in addresses:
        if found := re.search(r"\bwss?://.*", word):
            scan.url(found[0])
        elif found := re.search(r"(?:^|:)(?:tcp|udp|tcp-c|tcp-connect):(.*)", word):
            scan.host(found[1])
        elif word == derived(word):
            scan.gap(GapKind.COMPUTED_DESTINATION)
    for proxy in arguments.all("--socks5"):
        scan.host(proxy, 1080)
    return DOWNLOADED


def port_scanner(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    targets = [
        *strays.first_doubted(arguments.operands),
        *(part for text in arguments.all("-a", "--addresses") for part in text.split(",")),
    ]
    for path in arguments.all("-iL"):
        text = inputs.read(scan, invocation, path)
        targets += [word for line in inputs.listed(scan, text) for word in inputs.split_exactly(scan, line)]
    if arguments.has("-iR") or any(map(_RANGE_OF_ADDRESSES.fullmatch, targets)):
        scan.gap(GapKind.COMPUTED_DESTINATION, "a range of addresses")
    ports = (arguments.last("-p", "--ports") or ("" if arguments.has("-sn") else "any")).split(",")[: _MOST_PORTS + 1]
    ports = ports if len(ports) <= _MOST_PORTS else ["any"]
    for target in itertools.filterfalse(_RANGE_OF_ADDRESSES.fullmatch, targets):
        for port in ports:
            scan.host(target.partition("/")[0], port)
    for proxy in ",".join(arguments.all("--proxies")).split(","):
        scan.url(proxy)
    return DOWNLOADED


def fping(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    lists = arguments.all("-f", "--file") or ([] if arguments.operands else ["-"])
    given = [("-iL", path) for path in lists]
    if arguments.has("-g", "--generate"):
        given.append(("-iR", ""))
    return port_scanner(scan, invocation, Arguments([*given, ("-sn", "")], arguments.operands))


def waiter(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """wait-for-it and its kin: places to wait for, then `--` and a command."""
    words = list(invocation.argv)
    command = words[words.index("--") + 1 :] if "--" in words else []
    for place in [*arguments.all("-h", "--host"), *arguments.operands[: len(arguments.operands) - len(command)]]:
        place = re.sub(r"^(https?)-get:", r"\1:", re.sub(r"^tcp:(?=\d+$)", "localhost:", place))
        if (":" in place or not is_known(place) or arguments.has("-h", "--host")) and not place.startswith("file:"):
            place = place if endpoints.has_scheme(place) else place.removeprefix("tcp:")
            reach.server(scan, place, arguments.last("-p", "--port"))
    return launch.command(scan, invocation, command)
