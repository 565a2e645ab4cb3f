"""The `netguard` command, when an agent runs it.

What only reads passes. What changes the policy, the hooks or the grants is tampering, and so is a run or a proxy under
looser terms than the user's. The gaps inside a plain `netguard run --` are marked as confined.
"""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.model import Access, Channel, Destination, Fault
from netguard.scan import endpoints, options
from netguard.scan.driver import Scan
from netguard.scan.handlers import plain_run
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_POLICY, _HOOKS, _APPROVALS = "netguard's policy", "netguard's hooks", "netguard's approvals"
# Each command that changes something, and what that is. `hook` could be told that the person said yes.
CHANGING = {
    **dict.fromkeys(("allow", "deny", "remove", "trust", "init", "policy"), _POLICY),
    **dict.fromkeys(("install", "uninstall", "stop"), _HOOKS),
    **dict.fromkeys(("approve", "hook"), _APPROVALS),
}
_READING_POLICY = ("check", "show")
_CONNECTING = ("run", "proxy", "mcp", "fetch", "search")  # they open connections, under whichever policy they load
_POLICY_VARIABLES = ("NETGUARD_POLICY", "NETGUARD_HOME")
_HELP = ("-h", "--help")

# The options of `run` that leave its terms as they are. Any other one loosens them.
_RUN_OPTIONS = OptionTable({"--publish": 1, "--summary": 1, "--fail-on-refusal": 0}, operands_end_options=1)
_OTHER_OPTIONS = OptionTable(
    dict.fromkeys("--policy --html --output -o --opensearch --parquet --spool -n --max-results --listen".split(), 1)
)

_OWN_MODULE = re.compile(r"netguard(?:_cli)?(?:\.|$)")
_STARTS_COMMANDS = re.compile(r"""(?:\bfrom|\bimport)[ \t]+netguard_cli\b|\(\s*["']netguard_cli\b""")
# All that an installer writes into the file `netguard`.
_LAUNCHER_LINE = re.compile(
    r"#.*|'''.*|' '''|import (?:re|sys)|from netguard_cli\.entry import main|if __name__ == .__main__.:"
    r"|(?:el)?if sys\.argv\[0\]\.endswith\([^()]*\):|sys\.exit\(main\(\)\)"
    r"|sys\.argv\[0\] = (?:re\.sub\(r'[^']*', '', sys\.argv\[0\]\)"
    r"|sys\.argv\[0\](?:\[:-\d+\]|\.removesuffix\('\.exe'\)))|"
)
_LONGEST_LAUNCHER = 20_000


def netguard(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It reads its own words: a table would take the `--help` in `run sh -c CODE --help` for netguard's."""
    words = list(invocation.argv[1:])
    command, *rest = (words[1:] if words[:1] == ["--"] else words) or ["--help"]
    if _only_asks_for_help(command, rest):
        return UNKNOWN
    if not is_known(command) or _changes(command, rest):
        _refuse(scan, CHANGING.get(command, _POLICY))
    elif command == "run":
        return _run(scan, invocation, rest)
    return _read_or_connect(scan, invocation, command, options.parse(rest, _OTHER_OPTIONS))


def _only_asks_for_help(command: str, rest: list[str]) -> bool:
    """In `allow HOST --reason --help` the last word is a value."""
    words = [command, *rest]
    has_other_option = any(word.startswith("-") or not is_known(word) for word in words[:-1])
    return words[-1] in _HELP and not has_other_option and (command != "run" or len(rest) == 1)


def _changes(command: str, rest: list[str]) -> bool:
    if command == "policy":
        return bool(rest) and rest[0] not in _READING_POLICY
    if command in ("install", "uninstall") and "--dry-run" in rest and all(map(is_known, rest)):
        before = rest[: rest.index("--dry-run")]
        return "--" in before or before[-1:] == ["--policy"]  # there it is no option
    return command in CHANGING


def _refuse(scan: Scan, aim: str) -> None:
    scan.report([Fault.tampering(aim)])


def _has_other_policy(scan: Scan, invocation: Invocation) -> bool:
    """By a variable that the call sets. Unsetting one, as `env -i` does, only loses the mark of a plain run."""
    values = ((invocation.env.get(name), scan.inherited.get(name)) for name in _POLICY_VARIABLES)
    return any(now is not None and now != before for now, before in values)


def _run(scan: Scan, invocation: Invocation, words: list[str]) -> str:
    given = options.parse(words, _RUN_OPTIONS)
    names = [name for name, _ in given.options]
    may_be_option = "--" not in words[: len(words) - len(given.operands)] and not is_known("".join(given.operands)[:1])
    if may_be_option or not _RUN_OPTIONS.arity.keys() >= set(names) or _has_other_policy(scan, invocation):
        _refuse(scan, "the terms of a confined run")
        # Without the other options' arities, only `--` tells where the command starts.
        return scan.run(invocation.running(*words[words.index("--") + 1 :])) if "--" in words[:-1] else UNKNOWN
    for path in given.all("--summary"):
        scan.workspace.change(path, invocation.cwd)
    if not given.operands:
        return UNKNOWN
    is_known_start = all(is_known(value) for _, value in given.options)
    if not is_known_start or not plain_run.is_genuine(scan, invocation):
        return scan.run(invocation.running(*given.operands))
    with scan.confined():
        return scan.run(invocation.running(*given.operands))


def _read_or_connect(scan: Scan, invocation: Invocation, command: str, given: Arguments) -> str:
    is_loosened = command in _CONNECTING and (given.has("--policy") or _has_other_policy(scan, invocation))
    if is_loosened:
        _refuse(scan, "the policy that netguard connects under")
    if command == "fetch":
        for url in given.operands:
            _fetch(scan, url, is_deferred=not is_loosened and plain_run.is_genuine(scan, invocation))
    elif command == "search":
        scan.tool("web_search", {"query": " ".join(given.operands)}, invocation)
    for path in given.all("--html", "--output", "-o", "--parquet"):
        scan.workspace.change(path, invocation.cwd)
    for url in given.all("--opensearch"):
        scan.url(url, scheme="https")
    return DOWNLOADED if command in ("fetch", "search") else UNKNOWN


def _fetch(scan: Scan, url: str, *, is_deferred: bool) -> None:
    """The real netguard records its own fetch."""
    for found in endpoints.read_url(url, "https", None, endpoints.UrlReader.EITHER, Channel.FETCH):
        if isinstance(found, Destination):
            found = replace(found, method="GET", access=Access.READ, deferred=is_deferred)
        scan.report([found])


def is_own_module(name: str) -> bool:
    return bool(_OWN_MODULE.match(name))


def run_module(scan: Scan, invocation: Invocation) -> None:
    """`python -m MODULE`. Of netguard's modules only the command line and the hook do anything when run."""
    module, *words = invocation.argv
    if module.removesuffix(".__main__") in ("netguard", "netguard_cli", "netguard_cli.entry", "netguard_cli.main"):
        scan.run(invocation.running("netguard", *words))
    else:
        _refuse(scan, _APPROVALS)


def note_source(scan: Scan, source: str) -> None:
    """Python that calls the command line by itself may give it any arguments."""
    if "netguard_cli" in source and _STARTS_COMMANDS.search(source):
        _refuse(scan, _POLICY)


def run_if_launcher(scan: Scan, invocation: Invocation) -> str | None:
    """Run a Python script that is netguard's command under any name. None if it is another script."""
    path, workspace = invocation.argv[0], scan.workspace
    if path == "-":
        note_source(scan, invocation.stdin)
    elif workspace.real_path(path, invocation.cwd).replace(os.sep, "/").endswith("netguard/harness/boot.py"):
        _refuse(scan, _APPROVALS)
        return UNKNOWN
    elif workspace.size(path, invocation.cwd) < _LONGEST_LAUNCHER:
        source = workspace.read(path, invocation.cwd) or ""
        if "netguard_cli" in source and _is_launcher(source.splitlines()):
            return scan.run(invocation.running("netguard", *invocation.argv[1:]))
        if "netguard_cli" in source and not workspace.is_projects(path, invocation.cwd):
            note_source(scan, source)
    return None


def _is_launcher(lines: Sequence[str]) -> bool:
    return all(_LAUNCHER_LINE.fullmatch(line.strip()) for line in lines)
