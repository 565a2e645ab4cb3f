"""Programs that run one command in changed surroundings."""

import itertools
import re
from collections.abc import Iterator

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.options import Arguments, OptionTable, parse
from netguard.scan.toolkit import inputs, launch, settings
from netguard.scan.tools import texts
from netguard.scan.values import UNKNOWN, derived

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_SPLIT_OPTION = re.compile(r"--s[\w-]*|-([^S-]*)S")
_SPAWN = re.compile(r"(?:^|[;{])[ \t]*(?:spawn|exec|system)[ \t]+(?:-noecho[ \t]+)?([^;\n}]+)", re.M)
_TMUX_OPTIONS = OptionTable(dict.fromkeys("-c -e -f -F -n -s -t -x -y -l -w -h -T -N".split(), 1), "getopt", False, 1)
_TMUX_STARTS = frozenset(
    """new new-session neww new-window splitw split-window respawnp respawn-pane respawnw respawn-window
    run run-shell popup display-popup pipep pipe-pane""".split()
)
_TMUX_KEYS = {"Enter": "\n", "C-m": "\n", "C-j": "\n", "Space": " ", "Tab": "", "Escape": ""}
_CONTROL_KEY = re.compile(r"[CM]-.|Up|Down|Left|Right|F\d+")
_PROXY_ENTRY = re.compile(r"^[ \t]*(?:socks[45]|http|raw)[ \t]+(\S+)[ \t]+(\d+)", re.M)


def env(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if given := arguments.all("-S", "--split-string"):
        return scan.run(invocation.running("env", *_with_split_string(scan, invocation, given[0])))
    words = arguments.operands
    if arguments.has("-i", "--ignore-environment") or words[:1] == ["-"]:
        invocation = replace(invocation, env=Environment({}))
    if words[:1] == ["-"]:
        words = words[1:]
    invocation = launch.with_variables(invocation, dict.fromkeys(arguments.all("-u", "--unset")))
    return launch.command(scan, launch.in_folder(scan, invocation, arguments.last("-C", "--chdir")), words)


def _with_split_string(scan: Scan, invocation: Invocation, text: str) -> list[str]:
    """The arguments of `env`, with `-S text` replaced by the words of that text."""
    words = invocation.argv[1:]
    at, option = next((at, found) for at, word in enumerate(words) if (found := _SPLIT_OPTION.match(word)))
    expanded = _REFERENCE.sub(lambda found: inputs.inserted(scan, invocation.env.get(found[1]) or UNKNOWN), text)
    before = [*words[:at], *([f"-{option[1]}"] if option[1] else [])]
    is_attached = option[0] != words[at]
    after = words[at + 1 :] if is_attached else words[at + 2 :]
    return [*before, *inputs.split_exactly(scan, expanded), *after]


def dotenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands
    if words[:1] in (["get"], ["set"], ["list"], ["unset"]):
        return UNKNOWN
    if words[:1] == ["run"]:
        rest = parse(words[1:], OptionTable({"-f": 1, "-e": 1, "--env-file": 1}, operands_end_options=1))
        arguments = Arguments(arguments.options + rest.options, rest.operands)
    paths = arguments.all("-e", "-f", "--file", "--env-file") or [".env"]
    name = invocation.argv[0]
    if name.endswith("env-cmd") or (name.endswith("dotenv") and words[:1] == ["run"]):  # the latter is Python's
        overrides = not arguments.has("--no-override")
    else:
        overrides = arguments.has("-o", "--override", "--overload")
    invocation = launch.with_env_files(scan, invocation, paths if overrides else paths[::-1], overrides=overrides)
    return launch.command(scan, launch.with_assignments(invocation, arguments.all("-v")), arguments.operands)


def own_commands(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Each operand holds the arguments for one more run of the same program. With none, it reads them from a pipe."""
    if not arguments.operands:
        scan.gap(GapKind.COMPUTED_COMMAND)
    for line in arguments.operands:
        launch.program(scan, invocation, [invocation.argv[0], *inputs.split_exactly(scan, line)])
    return UNKNOWN


def direnv_exec(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    folder, *words = arguments.operands or ["."]
    setup = scan.read_script(f"{folder}/.envrc", invocation) or ""
    return scan.code("bash", f'{setup}\n"$@"', invocation.running("direnv", *words)) if words else UNKNOWN


def after_dashes(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The command is whatever follows `--`, as in `mise exec node@22 -- node app.js`."""
    words = list(invocation.argv)
    for source in arguments.all("-c", "--command", "--exec", "-x"):
        launch.shell(scan, invocation, source)
    return launch.command(scan, invocation, words[words.index("--") + 1 :]) if "--" in words else UNKNOWN


def start_stop_daemon(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    program = arguments.last("-a", "--startas") or arguments.last("-x", "--exec")
    is_starting = arguments.has("-S", "--start")
    return scan.run(invocation.running(program, *arguments.operands)) if program and is_starting else UNKNOWN


def flock(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands[1:]
    if words[:1] in (["-c"], ["--command"]):
        words = ["sh", "-c", *words[1:]]
    return launch.command(scan, invocation, words)


def watch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-x", "--exec"):
        return launch.command(scan, invocation, arguments.operands)
    return launch.shell(scan, invocation, " ".join(arguments.operands)) if arguments.operands else UNKNOWN


def entr(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = ["sh", "-c", *arguments.operands] if arguments.has("-s") else arguments.operands
    return launch.command(scan, invocation, words)


def proxychains(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    paths = [arguments.last("-f") or "proxychains.conf", "~/.proxychains/proxychains.conf", "/etc/proxychains4.conf"]
    content = next(filter(None, (settings.text(scan, path, invocation.cwd) for path in paths)), "")
    for host, port in _PROXY_ENTRY.findall(content):
        scan.host(host, port)
    return launch.command(scan, invocation, arguments.operands)


def tmux(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for source in arguments.all("-c"):
        launch.shell(scan, invocation, source)
    for action, *words in _tmux_commands(arguments.operands):
        # For `split-window`, -h is a flag; for `send-keys`, -l is.
        given = parse([word for word in words if word != ("-l" if action.startswith("send") else "-h")], _TMUX_OPTIONS)
        inside = launch.in_folder(scan, launch.with_assignments(invocation, given.all("-e")), given.last("-c"))
        if action in _TMUX_STARTS and given.operands:
            is_line = len(given.operands) == 1
            launch.command(scan, inside, ["sh", "-c", *given.operands] if is_line else given.operands)
        elif action in ("send", "send-keys"):
            keys = (_TMUX_KEYS.get(key, "" if _CONTROL_KEY.fullmatch(key) else key) for key in given.operands)
            _type(scan, invocation, "".join(keys))
    return UNKNOWN


def _type(scan: Scan, invocation: Invocation, keys: str) -> str:
    """Keys for a terminal, in which a shell may wait, or an editor or a Python prompt."""
    if texts.is_python_program(keys):
        return scan.code("python", keys, invocation.running("-"))
    return launch.shell(scan, invocation, keys)


def _tmux_commands(words: list[str]) -> Iterator[list[str]]:
    start = 0
    for at, word in enumerate([*words, ";"]):
        if word == ";":
            if at > start:
                yield words[start:at]
            start = at + 1


def screen(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands
    if not arguments.has("-X"):
        names_session = arguments.has("-r", "-x")
        return launch.command(scan, invocation, words[1:] if names_session else words)
    if words[:1] == ["stuff"]:
        return _type(scan, invocation, re.sub(r"\\[nr]|\^M|\r", "\n", "".join(words[1:])))
    return launch.command(scan, invocation, words[1:]) if words[:1] in (["exec"], ["screen"]) else UNKNOWN


def crontab(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The jobs run later, out of any hook's sight."""
    table = inputs.read(scan, invocation, (arguments.operands or ["-"])[0])
    for line in inputs.listed(scan, table):
        fields = line.split(None, 1 if line.startswith("@") else 5)
        if len(fields) > 1 and "=" not in fields[0]:
            launch.shell(scan, invocation, re.split(r"(?<!\\)%", fields[-1])[0])
    if table == derived(table) and arguments.operands:
        scan.gap(GapKind.COMPUTED_COMMAND)
    return UNKNOWN


def expect(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The programs that the script spawns. Its other commands talk to those."""
    sources = arguments.all("-c") or [
        scan.read_script(path, invocation) or "" for path in (arguments.all("-f") or arguments.operands or ["-"])[:1]
    ]
    for source in sources:
        if source == derived(source):
            scan.unknown_code(source)
        for command in _SPAWN.findall(source):
            launch.shell(scan, replace(invocation, stdin=""), command.replace("$", UNKNOWN))
    return UNKNOWN


def retry(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Programs of this name differ: some take the count and the delay as bare numbers."""
    return launch.command(scan, invocation, list(itertools.dropwhile(str.isdecimal, arguments.operands)))


def shell_setup(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A command such as `direnv hook bash`, whose output is given to `eval`."""
    return launch.SHELL_SETUP
