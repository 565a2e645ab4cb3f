"""Apply a program's rule to one invocation."""

import os
import re
from collections.abc import Iterable, Iterator

from netguard import hosts
from netguard.model import NAMED_SETS, Destination, GapKind
from netguard.scan import endpoints, options, outlines, proxies
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.rules import Rule, Rules
from netguard.scan.values import DOWNLOADED, HOLES, derived, is_known
from netguard.scan.workspace import BINARY

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/", "/opt/homebrew/", "/snap/bin/")
_ASKS_ABOUT_THE_PROGRAM = frozenset({"--help", "--version", "-help", "-version", "-V", "-?"})
_NEXT_URL = re.compile(r"[,;](?=[a-z][a-z0-9+.-]{0,30}://)", re.I)
_NAMED_VALUE = re.compile(r"[\w.:-]+=")
_SERVER_OPTIONS = frozenset("--host -h -H --server --endpoint --address --addr --broker --brokers --connect".split())
_USUAL_OPTIONS = OptionTable(dict.fromkeys((*_SERVER_OPTIONS, "--port", "-p", "-P"), 1), "words")
_DOMAIN_NAME = re.compile(
    r"(?:[a-z0-9-]+\.)+(?!(?:[cm]?[jt]sx?|py|json|ya?ml|txt|conf|log|gz)\b)[a-z]{2,}(:\d+)?", re.I
)
_TAKES_THE_REST = ("command", "line")

Given = dict[str, list[str]]  # the values in each role


def run(scan: Scan, rules: Rules, invocation: Invocation) -> str:
    program = invocation.argv[0]
    if not is_known(program) and (not is_known(os.path.basename(program)) or DOWNLOADED in program):
        scan.unknown_code(program)
        return derived(program)
    rule = rules.find(program)
    if "/" not in program and scan.workspace.changes and (path := _just_installed(scan, invocation)):
        return scan.script(invocation.running(path, *invocation.argv[1:]))
    if "/" in program and _is_own_script(scan, invocation, rule):
        reached = scan.reached
        output = scan.script(invocation)
        if scan.reached > reached or scan.workspace.read(program, invocation.cwd) not in (None, BINARY):
            return output
    if rule:
        return apply(scan, rule, invocation)
    if "--" in invocation.argv[:-1]:
        command = invocation.argv[invocation.argv.index("--") + 1 :]
        if "/" not in command[0] and rules.find(command[0]):  # `some-wrapper -- curl ...`
            unknown_program(scan, invocation.running(*invocation.argv[: -len(command)]))
            return scan.run(invocation.running(*command))
    return unknown_program(scan, invocation)


def _just_installed(scan: Scan, invocation: Invocation) -> str | None:
    """As in `curl -o /usr/local/bin/tool ...; tool init`."""
    workspace = scan.workspace
    usual = f"/usr/local/bin:/usr/bin:{workspace.home}/.local/bin:{workspace.home}/bin"
    for folder in f"{invocation.env.get('PATH') or ''}:{usual}"[:4096].split(":"):
        path = f"{folder}/{invocation.argv[0]}"
        path = path if folder[:1] == "/" or not folder else workspace.resolve(path, invocation.cwd)
        if path in workspace.changes:
            text = workspace.read(path, invocation.cwd)
            return path if text and (DOWNLOADED in text or text.strip(f"{HOLES}{BINARY}")) else None
    return None


def _is_own_script(scan: Scan, invocation: Invocation, rule: Rule | None) -> bool:
    """`./ls` may be anything, but `.venv/bin/pip` is the pip that its rule describes."""
    program = invocation.argv[0]
    folder = os.path.basename(os.path.dirname(program))
    is_launcher = folder in ("bin", ".bin", "Scripts", "shims") or program.endswith(("/gradlew", "/mvnw"))
    if program.startswith(_SYSTEM_FOLDERS) or (rule and is_launcher):
        return scan.workspace.resolve(program, invocation.cwd) in scan.workspace.changes
    return is_known(program) or program.endswith((".sh", ".py", ".ps1"))


def apply(scan: Scan, rule: Rule, invocation: Invocation) -> str:
    words = invocation.argv[1:]
    if len(words) == 1 and words[0] in _ASKS_ABOUT_THE_PROGRAM:
        return derived()
    rule, arguments, _ = outlines.descend(rule, words)
    if any(rule.option_roles.get(name) == "quit" for name, _ in arguments.options):
        return derived()
    if rule.default and words and (words[0] in ("help", "version") or words[-1] == "--help") and not rule.operand_roles:
        rule = rule._replace(default=None)
    if rule.handler:
        return rule.handler(scan, invocation, arguments)
    return _apply_roles(scan, rule, invocation, arguments)


def unknown_program(scan: Scan, invocation: Invocation) -> str:
    """No gap, but a URL among its arguments is a destination, and so is a domain name after `--host` or the like."""
    if len(invocation.argv) == 3 and invocation.argv[1] in ("completion", "completions"):
        return "\n"  # for `eval "$(tool completion bash)"`, which only defines functions
    reached = scan.reached
    _named_servers(scan, invocation)
    for word in invocation.argv[1:]:
        if "://" in word:
            named = _NAMED_VALUE.match(word)
            written_url(scan, word[named.end() if named else 0 :])
    return DOWNLOADED if scan.reached > reached else derived(invocation.stdin)


def _named_servers(scan: Scan, invocation: Invocation) -> None:
    """Addresses and `localhost` are left out: after `--host` they usually say where a server listens."""
    arguments = options.parse(invocation.argv[1:], _USUAL_OPTIONS)
    port = arguments.last("--port", "-p", "-P") or ""
    for name, value in arguments.options:
        found = name in _SERVER_OPTIONS and _DOMAIN_NAME.fullmatch(value.partition(",")[0][:300])
        # With one dot and no port, `--server main.js` is as likely a file.
        if found and (name == "--host" or found[1] or found[0].count(".") > 1):
            scan.host(value, port if port.isdecimal() else "any")


def written_url(scan: Scan, text: str) -> None:
    """For text that may just as well name a file: only a URL that is written out counts."""
    if "://" in text and endpoints.has_scheme(text):
        for url in _NEXT_URL.split(text.split()[0]):
            scan.url(url)


def connect(scan: Scan, text: str, port: str | int | None = None, scheme: str | None = None) -> None:
    """A server as clients let one name it: a host, a URL, a list of either, or the path of a Unix socket."""
    for place in _NEXT_URL.split(text) if "://" in text else (text,):
        if endpoints.has_scheme(place):
            is_usual = place.partition(":")[0].lower() in hosts.DEFAULT_PORTS
            scan.url(place, port=None if is_usual else endpoints.read_port(port))
        elif not place.startswith(("/", "./", "unix:")):
            scan.host(place.partition("/")[0], port, scheme=scheme)


def read_input(scan: Scan, invocation: Invocation, path: str) -> str:
    return invocation.stdin if path in ("-", "/dev/stdin") else scan.workspace.data(path, invocation.cwd)


def listed(scan: Scan, text: str) -> Iterator[str]:
    """The lines of a list, without blank lines and comments."""
    for line in text.splitlines():
        scan.budget.step()
        if (entry := line.strip()) and not entry.startswith("#"):
            yield entry


def inserted(scan: Scan, text: str) -> str:
    """Charge for a value each time that it fills a placeholder: many of each would fill the memory."""
    scan.budget.step(len(text) >> 5)
    return text


def with_variables(invocation: Invocation, assignments: Iterable[str]) -> Invocation:
    changes = {name: value for name, equals, value in (text.partition("=") for text in assignments) if equals}
    return invocation._replace(env=invocation.env.changed(changes)) if changes else invocation


def in_folder(scan: Scan, invocation: Invocation, folder: str | None) -> Invocation:
    return invocation._replace(cwd=scan.workspace.resolve(folder, invocation.cwd)) if folder else invocation


def run_command(scan: Scan, invocation: Invocation, words: list[str]) -> str:
    """Start `words` as `env` and `sudo` do: leading `NAME=VALUE` words set variables."""
    start = next((at for at, word in enumerate(words) if "=" not in word[1:]), len(words))
    invocation = with_variables(invocation, words[:start])
    return scan.run(invocation.running(*words[start:])) if start < len(words) else derived()


def run_shell(scan: Scan, invocation: Invocation, source: str) -> str:
    return scan.code("bash", source, invocation.running("sh"))


def _apply_roles(scan: Scan, rule: Rule, invocation: Invocation, arguments: Arguments) -> str:
    given: Given = {}
    for role, value in _roles(rule, arguments):
        given.setdefault(role, []).append(value)
    named = "host" in given or "url" in given
    for name, role in rule.env_roles.items():
        if role not in given and not (named and role in ("host", "url")) and (value := invocation.env.get(name) or ""):
            given[role] = [value]
    if not (given or rule.default or rule.stdin):
        return derived(invocation.stdin)
    reached = scan.reached
    _reach(scan, rule, invocation, given)
    if (
        scan.reached == reached
        and not named
        and not {"url", "url...", "host", "host..."}.isdisjoint(rule.operand_roles)
    ):
        unknown_program(scan, invocation)  # in another version of the program, some option takes no value
    output = DOWNLOADED if scan.reached > reached else derived(invocation.stdin)
    for path in given.get("output", ()):
        scan.workspace.write(path, invocation.cwd, output)
    for path in given.get("changed", ()):
        scan.workspace.change(path, invocation.cwd)
    outputs = list(_start(scan, rule, invocation, given))
    return "".join(outputs) if outputs else output


def _roles(rule: Rule, arguments: Arguments) -> Iterator[tuple[str, str]]:
    yield from ((role, value) for name, value in arguments.options if (role := rule.option_roles.get(name)))
    for position, value in enumerate(arguments.operands if rule.operand_roles else ()):
        role = rule.operand_roles[min(position, len(rule.operand_roles) - 1)]
        if position < len(rule.operand_roles) or role.endswith("...") or role in _TAKES_THE_REST:
            yield role.removesuffix("..."), value


def _reach(scan: Scan, rule: Rule, invocation: Invocation, given: Given) -> None:
    lists = given.get("urls", ["-"] if rule.stdin == "urls" and "url" not in given else [])
    lines = [line for path in lists for line in listed(scan, read_input(scan, invocation, path))]
    urls = [*given.get("url", ()), *(_first_url(line) for line in lines)]
    servers = given.get("host") or ([rule.default] if rule.default and not urls else [])
    for text in servers:
        for port in given.get("port", [rule.port]):
            scan.budget.step()
            _reach_server(scan, rule, text, port, "port" in given)
    for text in urls:
        scan.url(text, scheme=rule.scheme, port=endpoints.read_port(given["port"][-1]) if "port" in given else None)
    for text in given.get("input", ()):
        written_url(scan, text)
    for text in given.get("proxy", ()):
        scan.url(text, scheme="http")
    if rule.proxies and "proxy" not in given:
        for text in (*urls, *filter(endpoints.has_scheme, (*servers, *given.get("input", ())))):
            proxies.report(scan, invocation.env, text, scheme=rule.scheme)


def _first_url(line: str) -> str:
    """Load testers put a method before the URL, and downloaders a file name after it."""
    words = line.split()
    return next(filter(endpoints.has_scheme, words), words[0])


def _reach_server(scan: Scan, rule: Rule, text: str, port: str | None, port_was_given: bool) -> None:
    if text == rule.default == "unknown":
        scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    elif text == rule.default and text.startswith(NAMED_SETS):
        scan.report([Destination(text)])
    elif port_was_given and endpoints.has_scheme(text):
        scan.url(text, port=endpoints.read_port(port))
    else:
        connect(scan, text, port, rule.scheme)


def _start(scan: Scan, rule: Rule, invocation: Invocation, given: Given) -> Iterator[str]:
    """The output of each command that the program starts."""
    invocation = with_variables(invocation, given.get("variable", ()))
    invocation = in_folder(scan, invocation, given.get("folder", [None])[-1])
    for source in given.get("shell", ()):
        yield run_shell(scan, invocation, source)
    for path in given.get("script", ()):
        yield scan.script(invocation.running(path))
    if "line" in given:
        yield run_shell(scan, invocation, " ".join(given["line"]))
    if words := given.get("command"):
        yield run_command(scan, invocation, words[1:] if words[0] == "--" else words)
    if rule.stdin == "shell" and given.keys().isdisjoint(("shell", "script", *_TAKES_THE_REST)):
        yield scan.run(invocation.running("sh"))
