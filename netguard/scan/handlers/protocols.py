"""Clients for file shares, mail, directories and key servers."""

import re

from netguard.model import Access, GapKind
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, reach, settings, strays
from netguard.scan.values import DOWNLOADED, derived, is_known

_OPENS = re.compile(r"(?:^|;)[ \t]*(?:open|connect|lftp)[ \t]+([^;\n]+)", re.M)
_FETCHES = re.compile(r"(?<![^\s\"'])(?:ht|s?f)tps?://[^\s;\"']+")
_SHARE = re.compile(r"(?://|\\\\)(?:[^/\\@]*@)?([^/\\]+)")
_NFS_EXPORT = re.compile(r"(\[[^\]]+\]|[^:/]+):/")
_KEY_SERVER_PORTS = {"hkp": 11371, "hkps": 443}
_KEY_SERVER_ACTIONS = ("--recv-keys", "--receive-keys", "--send-keys", "--search-keys", "--refresh-keys")


def ftp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The server is an operand, or follows `open` in the commands."""
    scripts = [scan.workspace.data(path, invocation.cwd) for path in arguments.all("-f") if path]
    commands = [*arguments.all("-e", "-c"), *scripts] or [invocation.stdin]
    port = arguments.last("-P", "-p", "--port") or None
    if any(text == derived(text) for text in commands) and not arguments.operands:
        scan.gap(GapKind.COMPUTED_DESTINATION)
    for words in [strays.first_doubted(arguments.operands), *map(str.split, _OPENS.findall("\n".join(commands)))]:
        _open_ftp(scan, words, port)
    for url in [*arguments.all("-u"), *_FETCHES.findall("\n".join(commands))]:
        reach.written_url(scan, url)
    return DOWNLOADED


def _open_ftp(scan: Scan, words: list[str], port: str | None) -> None:
    places, rest = [], iter(words)
    for word in rest:
        if word in ("-u", "-p", "-e", "--user", "--password"):
            value = next(rest, "")
            port = value if word == "-p" else port
        elif not word.startswith("-"):
            places.append(word.strip("'\""))
    if places and endpoints.has_scheme(places[0]):
        for url in places:
            scan.url(url, port=endpoints.read_port(port))
    elif places:
        host = re.sub(r":(?!\d+(?:/|$)).*", "", places[0]) if places[0].count(":") == 1 else places[0]
        reach.server(scan, host, places[1] if places[1:] and places[1].isdecimal() else port or 21, "ftp")


def smb(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    named = arguments.all("-L", "--list", "-I", "--ip-address", "-M")
    for text in named + strays.first_doubted(arguments.operands)[:1]:
        share = _SHARE.match(text.removeprefix("smb:"))
        scan.host(share[1] if share else text, arguments.last("-p", "--port") or 445, scheme="smb")
    return DOWNLOADED


def mount(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for folder in arguments.operands[1:2]:
        scan.workspace.touch(folder, invocation.cwd)
    for source in arguments.operands[:1]:
        port = re.search(r"\bport=(\d+)", ",".join(arguments.all("-o", "--options")))
        if endpoints.has_scheme(source):
            scan.url(source)
        elif share := _SHARE.match(source):
            scan.host(share[1], port[1] if port else 445, scheme="smb")
        elif export := _NFS_EXPORT.match(source):
            scan.host(export[1], port[1] if port else 2049, scheme="nfs")
    return derived()


def swaks(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    port = arguments.last("-p", "--port") or (465 if arguments.has("--tlsc", "-tlsc", "--tls-on-connect") else 25)
    if server := arguments.last("-s", "--server"):
        scan.host(server, port, scheme="smtp")
    else:
        _mail_to(scan, arguments.all("-t", "--to"), port)
    return DOWNLOADED


def mail(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Without a relay on the command line, the recipients' domains are where the message goes."""
    given = inputs.pairs(arguments.all("-S"))
    if relay := arguments.last("--host") or given.get("mta") or given.get("smtp"):
        reach.server(scan, relay, arguments.last("--port") or 25, "smtp")
        return DOWNLOADED
    recipients = [*arguments.operands, *arguments.all("-c", "-b")]
    if arguments.has("-t", "--read-recipients"):
        headers = invocation.stdin.partition("\n\n")[0]
        written = re.findall(r"(?im)^(?:to|cc|bcc):(.*)", headers)
        recipients += written if written or is_known(headers) else [headers]
    _mail_to(scan, recipients, None)
    return derived()


def _mail_to(scan: Scan, recipients: list[str], port: str | int | None) -> None:
    for address in re.split(r"[\s,<>]+", " ".join(recipients)):
        if "@" in address or not is_known(address):
            scan.host(address.rpartition("@")[2], port, scheme="smtp")


def ldap(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    servers = arguments.last("-H", "-h") or invocation.env.get("LDAPURI") or "localhost"
    for server in servers.split():
        if not server.startswith("ldapi:"):
            reach.server(scan, server, arguments.last("-p") or 389, "ldap")
    return DOWNLOADED


def gpg(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    with scan.watch() as watch:
        if arguments.has(*_KEY_SERVER_ACTIONS, "--auto-key-retrieve"):
            _reach_key_server(scan, invocation, arguments)
        elif arguments.has("--fetch-keys"):
            for url in arguments.operands:
                scan.url(url)
        elif arguments.has("--locate-keys", "--locate-external-keys"):
            _mail_to(scan, arguments.operands, 443)  # the Web Key Directory of the address's domain
    output = watch.output(invocation.stdin)
    for path in arguments.all("-o", "--output"):
        scan.workspace.write(path, invocation.cwd, output)
    return output


def _reach_key_server(scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
    server = arguments.last("--keyserver") or _configured_key_server(scan, invocation)
    if not server:
        scan.gap(GapKind.COMPUTED_DESTINATION, "the default key server depends on the build; name one")
        return
    scheme = server.partition("://")[0] if "://" in server else "hkp"
    with scan.directed(Access.WRITE if arguments.has("--send-keys") else Access.READ):
        scan.url(server, scheme="hkp", port=_KEY_SERVER_PORTS.get(scheme))


def _configured_key_server(scan: Scan, invocation: Invocation) -> str | None:
    folder = invocation.env.get("GNUPGHOME") or "~/.gnupg"
    texts = (settings.text(scan, f"{folder}/{name}.conf", invocation.cwd) for name in ("gpg", "dirmngr"))
    found = re.search(r"^keyserver[ \t]+(\S+)", "\n".join(texts), re.M)
    return found[1] if found else None


def ntp_daemon(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Servers are options for BusyBox's ntpd, and lines of configuration for chronyd."""
    directives = [text.split() for text in arguments.operands]
    named = [words[1] for words in directives if len(words) > 1 and words[0] in ("server", "pool", "peer")]
    for server in (*named, *(peer for peer in arguments.all("-p") if "/" not in peer)):
        scan.host(server, 123)
    return derived()


def vnc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`host:1` is a display, and `host::5901` a port."""
    for word in arguments.operands[:1]:
        host, _, number = word.replace("::", ":").partition(":")
        is_display = "::" not in word and number.isdecimal() and len(number) < 3
        scan.host(host or "localhost", 5900 + int(number) if is_display else number or 5900, scheme="vnc")
    return DOWNLOADED


def remote_desktop(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for word in arguments.operands:
        if word.startswith("/v:") or word[:1] not in "/+":
            scan.host(word.removeprefix("/v:"), 3389, scheme="rdp")
    return DOWNLOADED
