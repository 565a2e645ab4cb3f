"""Reporting the arguments of a cmdlet or a .NET call, by the role that its rule gives each."""

import re

from netguard.model import GapKind
from netguard.scan import endpoints, proxies, windows
from netguard.scan.alternatives import is_hole, options
from netguard.scan.endpoints import UrlReader
from netguard.scan.languages.pwsh import cmdlets, values
from netguard.scan.languages.pwsh.machine import Machine
from netguard.scan.languages.pwsh.values import Table, Value, items, text, texts
from netguard.scan.toolkit import connection_strings
from netguard.scan.values import DOWNLOADED, UNKNOWN

Given = dict[str, list[Value]]  # by role

_ADDRESSES = ("requesturi", "address", "proxy", "hostname", "computername")
_DEFAULT_PROXIES = ("defaultwebproxy", "defaultproxy")
_THIS_COMPUTER = frozenset({"", ".", "(local)", "(localdb)"})
_NO_HOST = re.compile(r"$|(?!file)\w+://(?:[/.:]|$)")  # where a variable was empty; .NET refuses it
_SEVERAL = re.compile(r"\w+://[^/?#\s]*+\s+\S")  # a list in a string, of which only one item may be there
_DIRECTORY = re.compile(r"ldaps?://[^/=]+(?=/|$)", re.I)


def in_role(given: Given, role: str) -> list[str]:
    if role not in given:
        return []
    found = [one for value in given[role] for item in items(value) for one in options(item)]
    return texts([address(one) for one in found if one is not values.THIS_COMPUTER] if role == "host" else found)


def report(shell: Machine, given: Given, scheme: str | None, *, uses_proxy: bool = False) -> None:
    if "url" in given:
        urls = [url for url in in_role(given, "url") if not _NO_HOST.match(url)]
        for url in urls or [UNKNOWN]:
            _report_url(shell, url, scheme, uses_proxy and not in_role(given, "proxy"))
    for proxy in filter(None, in_role(given, "proxy")):
        shell.scan.url(proxy, scheme="http")
    _report_servers(shell, given, scheme)
    _report_places(shell, given)
    for source in in_role(given, "foreign"):
        if not is_hole(source) or source == DOWNLOADED:
            shell.scan.code("other", source, shell.invocations("csc")[0])
    if "program" in given:
        cmdlets.start(shell, given["program"], values.collapsed(given.get("arguments", [])))


def _report_servers(shell: Machine, given: Given, scheme: str | None) -> None:
    ports: list[str | None] = [*in_role(given, "port")] or [None]
    for host in in_role(given, "host"):
        for port in ports:
            _report_host(shell, host, port, scheme)
    for host in in_role(given, "session"):  # a session that was made earlier has been reported there
        if not is_hole(host):
            _report_host(shell, host, "5985", None)
    for name in texts([address(value) for value in given.get("name", ()) if value is not values.THIS_COMPUTER]):
        shell.scan.host(name)
    for settings in in_role(given, "connection"):
        connection_strings.report(shell.scan, settings, ports[0])


def _report_places(shell: Machine, given: Given) -> None:
    """Text that is usually local, and counts if it is a URL or a share."""
    scan = shell.scan
    for entry in in_role(given, "directory"):
        if found := _DIRECTORY.match(entry):
            scan.url(found[0])
    for source in in_role(given, "source"):
        if not windows.report_share(scan, source):
            scan.url(source)
    for path in in_role(given, "path") + in_role(given, "mention"):
        windows.report_share(scan, path)
    for word in in_role(given, "mention"):
        if endpoints.has_scheme(word):
            scan.url(word.split()[0])


def _report_url(shell: Machine, url: str, scheme: str | None, uses_proxy: bool) -> None:
    if windows.report_share(shell.scan, url):
        return
    if _SEVERAL.match(url):
        shell.scan.gap(GapKind.COMPUTED_DESTINATION)
    shell.scan.url(url, scheme=scheme, reader=UrlReader.EITHER)
    if uses_proxy:
        for env in shell.state.environments():
            proxies.report(shell.scan, env, url, scheme="http")
        for table in shell.statics.values():
            report(shell, {"proxy": [address(table.entries.get(key)) for key in _DEFAULT_PROXIES]}, None)


def address(value: Value) -> Value:
    """An object that holds an address stands for it: a request, an end point, a proxy or its handler."""

    def inner(one: Value) -> Value:
        if type(one) is not Table or one.type == "uribuilder":
            return one
        entries = one.entries
        held = next((entries[key] for key in _ADDRESSES if key in entries), None)
        if held and type(entries.get("port", False)) is not bool:
            return values.lift(_host_and_port, address(held), entries["port"])
        return None if held is None and one.type.endswith(("handler", "proxy")) else address(held or UNKNOWN)

    return values.lift(inner, value)


def _host_and_port(host: Value, port: Value) -> str:
    return f"[{host}]:{text(port)}" if ":" in text(host) else f"{text(host)}:{text(port)}"


def _report_host(shell: Machine, host: str, port: str | None, scheme: str | None) -> None:
    if endpoints.has_scheme(host):
        shell.scan.url(host)
    elif host.lower() not in _THIS_COMPUTER and not host.startswith("."):
        shell.scan.host(host.lstrip("\\"), port, scheme=scheme)


def write_outputs(shell: Machine, given: Given, content: str) -> None:
    for path in in_role(given, "output"):
        if endpoints.has_scheme(path):
            shell.scan.url(path)
        else:
            windows.write(shell.scan, path, shell.state.cwd, content)
