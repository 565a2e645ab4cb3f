"""Applying a rule that is all data: each argument has a role, such as `host` or `command`."""

from collections.abc import Iterator, Sequence

from netguard.model import REGISTRY_PREFIX, SERVICE_PREFIX
from netguard.scan import clues, endpoints, proxies
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.rules import Rule
from netguard.scan.toolkit import inputs, launch, reach, strays
from netguard.scan.values import derived

_TAKES_THE_REST = ("command", "line")
_STARTS_SOMETHING = ("shell", "script", *_TAKES_THE_REST)
_NAMES_A_SERVER = frozenset({"url", "url...", "host", "host..."})
_ONLY_CONNECTS = _NAMES_A_SERVER | {"port", "port...", "input..."}

Given = dict[str, list[str]]  # the values in each role


def apply(scan: Scan, rule: Rule, invocation: Invocation, arguments: Arguments) -> str:
    given = _given(rule, invocation, arguments)
    if not (given or rule.default or rule.stdin):
        return derived(invocation.stdin)
    with scan.watch() as watch:
        _reach(scan, rule, invocation, given)
        if "host" not in given and "url" not in given and not _NAMES_A_SERVER.isdisjoint(rule.operand_roles):
            clues.report_arguments(scan, invocation)  # in another version of the program, some option takes no value
    output = watch.output(invocation.stdin)
    for path in given.get("output", ()):
        scan.workspace.write(path, invocation.cwd, output)
    for path in given.get("changed", ()):
        scan.workspace.change(path, invocation.cwd)
    outputs = list(_start(scan, rule, invocation, given))
    return "".join(outputs) if outputs else output


def of_operands(rule: Rule, operands: list[str]) -> Iterator[tuple[str | None, str]]:
    """Each operand with its role, or with None if it lies beyond those that the rule lists."""
    roles = rule.operand_roles
    repeats = bool(roles) and (roles[-1].endswith("...") or roles[-1] in _TAKES_THE_REST)
    for position, operand in enumerate(operands):
        if position < len(roles) or repeats:
            yield roles[min(position, len(roles) - 1)].removesuffix("..."), operand
        else:
            yield None, operand


def _given(rule: Rule, invocation: Invocation, arguments: Arguments) -> Given:
    given: Given = {}
    for name, value in arguments.options:
        if name in rule.option_roles:
            given.setdefault(rule.option_roles[name], []).append(value)
    if rule.operand_roles:
        starts_with_server = rule.operand_roles[0] in _NAMES_A_SERVER and set(rule.operand_roles) <= _ONLY_CONNECTS
        operands = strays.first_doubted(arguments.operands) if starts_with_server else arguments.operands
        for role, operand in of_operands(rule, operands):
            if role:
                given.setdefault(role, []).append(operand)
    names_its_server = "host" in given or "url" in given
    for name, role in rule.env_roles.items():
        is_settled = role in given or (names_its_server and role in ("host", "url"))
        if not is_settled and (setting := invocation.env.get(name)):
            given[role] = [setting]
    return given


def _reach(scan: Scan, rule: Rule, invocation: Invocation, given: Given) -> None:
    urls = [*strays.doubted(given.get("url", ())), *_listed_urls(scan, rule, invocation, given)]
    servers = given.get("host", [])
    sources = list(filter(_is_written_url, given.get("source", ())))
    if not (servers or urls or sources):
        servers = [place for place in rule.default if not _reach_named(scan, invocation, place)]
    for text in servers:
        _reach_server(scan, rule, text, given.get("port"))
    port = endpoints.read_port(given["port"][-1]) if "port" in given else None
    for text in urls:
        scan.url(text, scheme=rule.scheme, port=port)
    written = [*sources, *filter(_is_written_url, given.get("input", ()))]
    for text in written:
        clues.report_url(scan, invocation, text)
    for text in given.get("proxy", ()):
        scan.url(text, scheme="http")
    if rule.proxies and "proxy" not in given:
        for text in (*urls, *filter(endpoints.has_scheme, servers), *written):
            proxies.report(scan, invocation.env, text, scheme=rule.scheme)


def _is_written_url(text: str) -> bool:
    return "://" in text and endpoints.has_scheme(text)


def _listed_urls(scan: Scan, rule: Rule, invocation: Invocation, given: Given) -> Iterator[str]:
    paths = given.get("urls", [])
    if not paths and rule.stdin == "urls" and "url" not in given:
        paths = ["-"]
    for path in paths:
        for line in inputs.listed(scan, inputs.read(scan, invocation, path)):
            words = line.split()  # load testers put a method before the URL, and downloaders a file name after it
            yield next(filter(endpoints.has_scheme, words), words[0])


def _reach_named(scan: Scan, invocation: Invocation, default: str) -> bool:
    """Whether this default was a name, and not a host or URL."""
    if default == "unknown":
        reach.unknown(scan)
    elif default.startswith(REGISTRY_PREFIX):
        reach.registry(scan, invocation, default.removeprefix(REGISTRY_PREFIX))
    elif default.startswith(SERVICE_PREFIX):
        from netguard.scan.toolkit import vendors  # most calls name no service, and a cold start counts each import

        vendors.service(scan, invocation, default.removeprefix(SERVICE_PREFIX))
    else:
        return False
    return True


def _reach_server(scan: Scan, rule: Rule, text: str, given_ports: list[str] | None) -> None:
    ports: Sequence[str | None] = given_ports or (rule.port,)
    for port in ports:
        scan.budget.step()
        if given_ports and endpoints.has_scheme(text):
            scan.url(text, port=endpoints.read_port(port))
        else:
            reach.server(scan, text, port, rule.scheme)


def _start(scan: Scan, rule: Rule, invocation: Invocation, given: Given) -> Iterator[str]:
    """The output of each command that the program starts."""
    invocation = launch.with_assignments(invocation, given.get("variable", ()))
    invocation = launch.in_folder(scan, invocation, *given.get("folder", [])[-1:])
    for source in given.get("shell", ()):
        yield launch.shell(scan, invocation, source)
    for path in given.get("script", ()):
        yield scan.script(invocation.running(path))
    if "line" in given:
        yield launch.shell(scan, invocation, " ".join(given["line"]))
    if words := given.get("command"):
        yield launch.command(scan, invocation, words[1:] if words[0] == "--" else words)
    if rule.stdin == "shell" and given.keys().isdisjoint(_STARTS_SOMETHING):
        yield scan.run(invocation.running("sh"))
