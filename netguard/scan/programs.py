"""Apply a program's rule to one invocation."""

import os
from collections.abc import Iterator

from netguard.model import REGISTRY_PREFIX, GapKind
from netguard.scan import endpoints, options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.rules import Rule, Rules
from netguard.scan.values import DOWNLOADED, derived, is_known

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/", "/opt/homebrew/", "/snap/bin/")


def run(scan: Scan, rules: Rules, invocation: Invocation) -> str:
    program = invocation.argv[0]
    if not is_known(os.path.basename(program)) or DOWNLOADED in program:
        scan.unknown_code(program)
        return derived(program)
    rule = rules.find(program)
    if "/" in program and not program.startswith(_SYSTEM_FOLDERS) and _is_own_script(scan, invocation, rule):
        reached = scan.reached
        output = scan.script(invocation)
        if scan.reached > reached:
            return output
    return apply(scan, rule, invocation) if rule else _unknown_program(scan, invocation)


def _is_own_script(scan: Scan, invocation: Invocation, rule: Rule | None) -> bool:
    """`./ls` may be anything, but `.venv/bin/pip` is the pip that its rule describes."""
    folder = os.path.basename(os.path.dirname(invocation.argv[0]))
    if rule and folder in ("bin", ".bin", "Scripts", "shims"):
        return scan.workspace.resolve(invocation.argv[0], invocation.cwd) in scan.workspace.changes
    return is_known(invocation.argv[0]) or invocation.argv[0].endswith((".sh", ".py", ".ps1"))


def apply(scan: Scan, rule: Rule, invocation: Invocation) -> str:
    arguments = options.parse(invocation.argv[1:], rule.table)
    while arguments.operands and (inner := rule.subcommands.get(arguments.operands[0]) or rule.subcommands.get("*")):
        rest = options.parse(arguments.operands[1:], inner.table)
        rule, arguments = inner, Arguments(arguments.options + rest.options, rest.operands)
    if any(rule.option_roles.get(name) == "quit" for name, _ in arguments.options):
        return derived()
    if rule.handler:
        return rule.handler(scan, invocation, arguments)
    return _apply_roles(scan, rule, invocation, arguments)


def _apply_roles(scan: Scan, rule: Rule, invocation: Invocation, arguments: Arguments) -> str:
    given: dict[str, list[str]] = {}
    for role, value in _roles(rule, arguments):
        given.setdefault(role, []).append(value)
    for name, role in rule.env_roles.items():
        if role not in given and (value := invocation.env.first(name) or ""):
            given[role] = [value]
    reached = scan.reached
    for port in given.get("port", [rule.port]):
        for text in given.get("host", ()):
            _connect(scan, rule, text, port)
    for text in given.get("url", ()):
        scan.url(text, scheme=rule.scheme)
    if scan.reached == reached and rule.default and not (given.get("host") or given.get("url")):
        _connect_by_default(scan, rule, given.get("port", [rule.port])[-1])
    for text in given.get("proxy", ()):
        scan.url(text, scheme="http")
    output = DOWNLOADED if scan.reached > reached else derived(invocation.stdin)
    for path in given.get("output", ()):
        scan.workspace.write(path, invocation.cwd, output)
    for path in given.get("changed", ()):
        scan.workspace.change(path, invocation.cwd)
    for source in given.get("shell", ()):
        output = scan.code("bash", source, invocation.running("sh"))
    return scan.run(invocation.running(*given["command"])) if "command" in given else output


def _roles(rule: Rule, arguments: Arguments) -> Iterator[tuple[str, str]]:
    yield from ((role, value) for name, value in arguments.options if (role := rule.option_roles.get(name)))
    for position, value in enumerate(arguments.operands if rule.operand_roles else ()):
        role = rule.operand_roles[min(position, len(rule.operand_roles) - 1)]
        if position < len(rule.operand_roles) or role.endswith("...") or role == "command":
            yield role.removesuffix("..."), value


def _connect(scan: Scan, rule: Rule, text: str, port: str | None) -> None:
    if endpoints.has_scheme(text):
        scan.url(text, port=endpoints.read_port(port))
    elif not text.startswith("/"):  # a Unix socket
        scan.host(text, port, scheme=rule.scheme)


def _connect_by_default(scan: Scan, rule: Rule, port: str | None) -> None:
    default = rule.default or ""
    if default == "unknown":
        scan.gap(GapKind.COMPUTED_DESTINATION, "it depends on the program's configuration")
    elif default.startswith(REGISTRY_PREFIX):
        scan.registry(default.removeprefix(REGISTRY_PREFIX))
    else:
        _connect(scan, rule, default, port)


def _unknown_program(scan: Scan, invocation: Invocation) -> str:
    """No gap, but a URL among its arguments is a destination."""
    reached = scan.reached
    for word in invocation.argv[1:]:
        if "://" in word:
            text = word.partition("=")[2] if word.startswith("-") else word
            if endpoints.has_scheme(text):
                scan.url(text.split()[0])
    return DOWNLOADED if scan.reached > reached else derived(invocation.stdin)
