"""Cmdlets and .NET calls that are described as data in `rules/libraries`, and the reporting of their arguments."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from netguard import paths, yamlfile
from netguard.model import REGISTRY_PREFIX, GapKind
from netguard.scan import endpoints, proxies, windows
from netguard.scan.endpoints import UrlReader
from netguard.scan.languages.pwsh import binding, cmdlets, files, flow, strings, values
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.flow import Output
from netguard.scan.languages.pwsh.nodes import Script, Variable
from netguard.scan.languages.pwsh.values import Flag, Table, Value, items, text, texts
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

if TYPE_CHECKING:
    from netguard.scan.languages.pwsh.interpreter import Interpreter

Given = dict[str, list[Value]]  # by role

_ADDRESSES = ("requesturi", "address", "proxy", "hostname", "computername")
_DEFAULT_PROXIES = ("defaultwebproxy", "defaultproxy")
_THIS_COMPUTER = frozenset({"", ".", "(local)", "(localdb)"})
_NO_HOST = re.compile(r"$|(?!file)\w+://(?:[/.:]|$)")  # where a variable was empty; .NET refuses it
_SEVERAL = re.compile(r"\w+://[^/?#\s]*+\s+\S")  # a list in a string, of which only one item may be there
_SERVER = re.compile(r"(?:^|;)\s*(?:server|data ?source|host|addr(?:ess)?|network address)\s*=\s*([^;]*)", re.I)
_DIRECTORY = re.compile(r"ldaps?://[^/=]+(?=/|$)", re.I)
_PORT = re.compile(r"(?:^|;)\s*port\s*=\s*([^;]*)", re.I)
_VERBS = frozenset(
    """add approve assert backup block build checkpoint clear close compare complete compress confirm connect convert
    convertfrom convertto copy debug deny deploy disable disconnect dismount edit enable enter exit expand export find
    format get grant group hide import initialize install invoke join limit lock measure merge mount move new open
    optimize out ping pop protect publish push read receive redo register remove rename repair request reset resize
    resolve restart restore resume revoke save search select send set show skip split start step stop submit suspend
    switch sync test trace unblock undo uninstall unlock unprotect unpublish unregister update use wait watch
    write""".split()
)


class Rule(NamedTuple):
    signature: binding.Signature
    roles: Mapping[str, str]  # by parameter
    raw: Mapping[str, Any]


@functools.cache
def load(name: str) -> dict[str, Any]:
    """A key lists names with spaces between."""
    document = yamlfile.load((paths.rules_dir() / "libraries" / f"{name}.yaml").read_bytes())
    return {one: raw for names, raw in document.items() for one in names.lower().split()}


@functools.cache
def _wildcards() -> re.Pattern[str]:
    patterns = [name for name in load("pwsh") if "*" in name]
    return re.compile("|".join(f"({name.replace('*', '.*')})" for name in patterns))


@functools.lru_cache(1024)
def _rule(name: str) -> Rule:
    rules = load("pwsh")
    if name not in rules:
        found = _wildcards().fullmatch(name)
        assert found and found.lastindex  # the last rule is for every name
        name = [pattern for pattern in rules if "*" in pattern][found.lastindex - 1]
    raw = rules[name]
    raw = {**rules[raw["like"].lower()], **raw} if "like" in raw else raw
    roles = {names: role for key, role in raw.get("roles", {}).items() for names in key.lower().split()}
    named = " ".join([*roles, raw.get("values", "")])
    switches = f"{raw.get('switches', '')} {' '.join(raw.get('ports', ()))}"
    known = binding.signature(raw.get("positional", ""), switches, named, raw.get("others", "value"))
    return Rule(known, {names.partition("|")[0]: role for names, role in roles.items()}, raw)


def knows(name: str) -> bool:
    return name in load("pwsh")


def unaliased(name: str) -> str:
    return str(load("pwsh").get(name.lower(), {}).get("aliases", {}).get(name.lower(), name))


def has_verb(name: str) -> bool:
    """`apt-get` and `docker-compose` are programs."""
    return name.partition("-")[0] in _VERBS


def suits_web_cmdlet(arguments: Sequence[Value]) -> bool:
    """`curl` is Invoke-WebRequest in Windows PowerShell, and the real one elsewhere."""
    names = [*_rule("invoke-webrequest").signature.names]
    written = [argument.name.lower() for argument in arguments if type(argument) is Flag]
    fits = all(any(name.startswith(flag) for name in names) for flag in written)
    return fits and any(len(flag) > 2 and flag != "ssl" for flag in written)  # `-sSL` is no `-SslProtocol`


def run_cmdlet(shell: "Interpreter", name: str, arguments: Sequence[Value], piped: Output | None) -> Output:
    rule = _rule(name)
    bound = binding.bind(rule.signature, [*_defaults(shell, name), *arguments])
    output: Output = []
    if piped is None or "piped" not in rule.raw:
        output = _apply(shell, rule, bound, piped)
    else:

        def one(item: Value) -> None:
            output.extend(_apply(shell, rule, _piped(shell, rule, bound, item), [item]))

        flow.each(shell, piped or [None], one)
    return cmdlets.kept(shell, bound, output)


def _defaults(shell: "Interpreter", name: str) -> list[Value]:
    found = [flag for flag in binding.splatted(shell.state.find("psdefaultparametervalues")) if type(flag) is Flag]
    return [
        Flag(parts[2], flag.value) for flag in found if strings.is_like(name, (parts := flag.name.partition(":"))[0])
    ]


def _piped(shell: "Interpreter", rule: Rule, bound: Bound, item: Value) -> Bound:
    """An object gives the parameters that are named like its properties; a block gives one from `$_`."""
    named = {
        name: values.collapsed(shell.apply(value, item)) if type(value) is Script and name != "scriptblock" else value
        for name, value in bound.named.items()
    }
    if type(item) is Table and item.type == "pscustomobject":
        found = {rule.signature.names.get(key, key): value for key, value in item.entries.items()}
    else:
        found = {rule.raw["piped"].lower(): item}
    return Bound(found | named, bound.rest)


def _apply(shell: "Interpreter", rule: Rule, bound: Bound, piped: Output | None) -> Output:
    named, raw = bound.named, rule.raw
    given: Given = {}
    for name, value in named.items():
        role = rule.roles.get(name) or raw.get("rest")
        if role and value is not True:
            given.setdefault("block" if role == "host" and type(value) is Script else role, []).append(value)
    given.setdefault(raw.get("rest", "skip"), []).extend(bound.rest)
    for variable, role in raw.get("variables", {}).items():
        given.setdefault(role, [shell.state.get(Variable("", variable.lower()))])
    _follow_repositories(shell, given)
    chosen = [port for name, port in raw.get("ports", {}).items() if values.truth(named.get(name.lower())) is not False]
    chosen += [port for name, port in raw.get("portsByParameter", {}).items() if name.lower() in named]
    services = [raw.get("services", {}).get(name.lower(), UNKNOWN) for name in texts(given.pop("service", []))]
    given.setdefault("port", services or chosen[:1] or [raw.get("port")])
    reached = shell.scan.reached
    report(shell, given, raw.get("scheme"), uses_proxy="proxies" in raw and "noproxy" not in named)
    if "default" in raw and not _names_a_place(given):
        _report_default(shell, raw["default"])
    result = DOWNLOADED if shell.scan.reached > reached else values.unknown(piped, *named.values())
    write_outputs(shell, given, result)
    is_silent = ("silent" in raw or "output" in given) and "passthru" not in named
    return _run_blocks(shell, given, bound, piped) or ([] if is_silent else [result])


def _follow_repositories(shell: "Interpreter", given: Given) -> None:
    """A name stands for the place that it was registered with, which is not known if that was done elsewhere."""
    registered = shell.statics.setdefault("repositories", Table())
    for name in _all(given, "registers"):
        shell.put(registered, name, values.either(given.get("source", []) + given.get("kept", [])))
    for name in _all(given, "repository"):
        if name.lower() not in ("psgallery", "nuget", "nuget.org") or name.lower() in registered.entries:
            place = name if re.search(r"[/\\]", name) else registered.entries.get(name.lower(), UNKNOWN)
            given.setdefault("source", []).append(place)


def _names_a_place(given: Given) -> bool:
    return "host" in given or any(re.search(r"[/\\]", one) or not is_known(one) for one in _all(given, "source"))


def _report_default(shell: "Interpreter", default: str) -> None:
    if default.startswith(REGISTRY_PREFIX):
        shell.scan.registry(default.removeprefix(REGISTRY_PREFIX))
    elif default == "unknown":
        shell.scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    else:
        shell.scan.url(default)


def _run_blocks(shell: "Interpreter", given: Given, bound: Bound, piped: Output | None) -> Output:
    """A command may run any block that it is given."""
    arguments = items(bound.named.get("argumentlist"))
    output: Output = []
    for value in (*bound.named.values(), *bound.rest):
        for block in values.options(value):
            if type(block) is Script:
                output += shell.call(block, arguments, piped, variables={"_": values.unknown(piped)})
    for block in given.get("block", ()):
        for source in [option for option in values.options(block) if type(option) is str]:
            output += shell.evaluate(source)
    for path in _all(given, "script"):
        output += files.run_script(shell, path, arguments, None, dotted=False)
    return output


def _all(given: Given, role: str) -> list[str]:
    found = [one for value in given.get(role, ()) for item in items(value) for one in values.options(item)]
    return texts([address(one) for one in found if one is not values.THIS_COMPUTER] if role == "host" else found)


def report(shell: "Interpreter", given: Given, scheme: str | None, *, uses_proxy: bool = False) -> None:
    scan = shell.scan
    ports: list[str | None] = [*_all(given, "port")] or [None]
    for url in [url for url in _all(given, "url") if not _NO_HOST.match(url)] or [UNKNOWN] * ("url" in given):
        _report_url(shell, url, scheme, uses_proxy and not _all(given, "proxy"))
    for proxy in _all(given, "proxy"):
        if proxy:
            scan.url(proxy, scheme="http")
    for host in _all(given, "host"):
        for port in ports:
            _report_host(shell, host, port, scheme)
    for host in _all(given, "session"):  # a session that was made earlier has been reported there
        if not values.is_hole(host):
            _report_host(shell, host, "5985", None)
    for entry in _all(given, "directory"):
        if found := _DIRECTORY.match(entry):
            scan.url(found[0])
    for name in texts([address(value) for value in given.get("name", ()) if value is not values.THIS_COMPUTER]):
        scan.host(name)
    for source in _all(given, "source"):
        if not windows.report_share(scan, source):
            scan.url(source)
    for path in _all(given, "path") + _all(given, "mention"):
        windows.report_share(scan, path)
    for word in _all(given, "mention"):
        if endpoints.has_scheme(word):
            scan.url(word.split()[0])
    for settings in _all(given, "connection"):
        _report_connection(shell, settings, ports[0])
    for source in _all(given, "foreign"):
        if not values.is_hole(source) or source == DOWNLOADED:
            scan.code("other", source, shell.invocations("csc")[0])
    if "program" in given:
        cmdlets.start(shell, given["program"], values.collapsed(given.get("arguments", [])))


def _report_url(shell: "Interpreter", url: str, scheme: str | None, uses_proxy: bool) -> None:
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
            return values.lifted(_host_and_port, address(held), entries["port"])
        return None if held is None and one.type.endswith(("handler", "proxy")) else address(held or UNKNOWN)

    return values.lifted(inner, value)


def _host_and_port(host: Value, port: Value) -> str:
    return f"[{host}]:{text(port)}" if ":" in text(host) else f"{text(host)}:{text(port)}"


def _report_host(shell: "Interpreter", host: str, port: str | None, scheme: str | None) -> None:
    if endpoints.has_scheme(host):
        shell.scan.url(host)
    elif host.lower() not in _THIS_COMPUTER and not host.startswith("."):
        shell.scan.host(host.lstrip("\\"), port, scheme=scheme)


def _report_connection(shell: "Interpreter", settings: str, port: str | None) -> None:
    """A connection string, or SQL Server's `tcp:host\\instance,port`."""
    if "=" in settings:
        server, written = _SERVER.search(settings), _PORT.search(settings)
        if not server or re.search(r"\.(?:db|sqlite3?|mdb|accdb|xlsx?|mdf)\s*$|:memory:", server[1], re.I):
            if not server and not is_known(settings):
                shell.scan.gap(GapKind.COMPUTED_DESTINATION)
            return
        settings, port = server[1], written[1] if written else port
    place, _, written_port = re.sub(r"^(?:tcp|np|lpc):", "", settings.strip(), flags=re.I).partition(",")
    host, _, instance = place.partition("\\")
    _report_host(shell, host, written_port or (None if instance else port), None)


def write_outputs(shell: "Interpreter", given: Given, content: str) -> None:
    for path in _all(given, "output"):
        if endpoints.has_scheme(path):
            shell.scan.url(path)
        else:
            windows.write(shell.scan, path, shell.state.cwd, content)
