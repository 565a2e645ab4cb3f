"""ssh itself: the host behind an alias, and every hop on the way to it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard import hosts
from netguard.model import Access
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh.config import HostSettings
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_KEYWORDS = {"-p": "port", "-J": "proxyjump", "-l": "user", "-L": "localforward", "-R": "remoteforward"}
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*):([^:]*)")
_FORWARD_TARGET = re.compile(r"[: \t](\[[^\]]*\]|[^: \t/]+):([^: \t/]+)$")
# The remote commands of git and rsync, which tell which way the data goes.
_SERVICE = re.compile(r"git-(upload|receive)-pack '([^']*)'|rsync --server( --sender)?")
_USER_AT_HOST = re.compile(r"[\w.-]+@[\w.-]+")
_FAR_END = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")


def ssh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The remote command is not scanned, unless the remote host is this one."""
    if not arguments.operands:
        return UNKNOWN
    target = arguments.operands[0]
    rest = inputs.parse_as("ssh", arguments.operands[1:])  # options may follow the host too
    if rest.has("-G", "-V", "-O"):
        return UNKNOWN
    is_pushed_aside = bool(rest.operands) and _USER_AT_HOST.fullmatch(rest.operands[0])  # `ssh $OPTIONS me@host`
    if is_pushed_aside and not endpoints.is_surely_a_place(target):
        target = UNKNOWN
    command = " ".join(rest.operands)
    service = _SERVICE.fullmatch(command)
    options = arguments.options + rest.options
    if service:
        with scan.directed(Access.READ if service[1] == "upload" or service[3] else Access.WRITE):
            connect(scan, invocation, target, options, service[2])
    elif connect(scan, invocation, target, options):
        launch.shell(scan, replace(invocation, cwd=scan.workspace.home), command or "true")
    if is_pushed_aside and target == UNKNOWN:
        connect(scan, invocation, rest.operands[0], options)
    return DOWNLOADED


def connect(
    scan: Scan, invocation: Invocation, target: str, options: Sequence[tuple[str, str]] = (), path: str | None = None
) -> bool:
    """`target` is `[user@]host` or an ssh URL; `options` are spelt as ssh's own. True if it is this machine."""
    user, alias, port = _split_target(target)
    if not is_known(alias):
        scan.host(alias)
        return False
    leading = [("-p", port)] if target.startswith(("scp:", "sftp:")) else []  # there a URL's port beats the option
    config = _settings(scan, invocation, alias, [*leading, *options, ("-l", user), ("-p", port)])
    names = config.host_names()
    for name in names:
        host = name.value
        for number in config.or_default("port", "22"):
            scan.host(host, number.value, scheme="ssh", path=path and f"/{path.lstrip('/')}", via=name.via)
            _run_commands(scan, invocation, config, {"%h": host, "%p": number.value, "%n": alias, "%r": user})
    with scan.directed(None):
        _reach_hops(scan, invocation, config, options)
    addresses = filter(None, (hosts.canonical_address(name.value) for name in names))
    return any(hosts.is_loopback(address) for address in addresses)


def is_alias(scan: Scan, invocation: Invocation, name: str, options: list[tuple[str, str]]) -> bool:
    """The settings give another host for this name."""
    return is_known(name) and any(one.value != name for one in _settings(scan, invocation, name, options).host_names())


def _reach_hops(scan: Scan, invocation: Invocation, config: HostSettings, options: Sequence[tuple[str, str]]) -> None:
    """Jump hosts, and the far ends of tunnels."""
    files = [option for option in options if option[0] == "-F"]
    for jump in config.get("proxyjump"):
        for hop in jump.value.split(","):
            if hop.lower() != "none" and notes.is_first(scan, "jump", hop, *files):
                words = [word for option in files for word in option]
                launch.program(scan, invocation, ["ssh", *words, f"ssh://{hop.removeprefix('ssh://')}"], jump.via)
    tunnels = [settings.Setting(f":{value}") for name, value in options if name == "-W"]
    for forward in tunnels + config.get("localforward") + config.get("remoteforward"):
        if (found := _FORWARD_TARGET.search(forward.value[-600:])) and _is_further_host(forward.value, found):
            scan.host(found[1], found[2], via=forward.via)


def _is_further_host(forward: str, found: re.Match[str]) -> bool:
    return found[1] not in _FAR_END and not found[1].isdigit() and "%" not in forward


def _split_target(target: str) -> tuple[str, str, str]:
    is_url = target.startswith(("ssh://", "scp://", "sftp://"))
    user, _, host = (target.partition("://")[2].partition("/")[0] if is_url else target).rpartition("@")
    found = _HOST_AND_PORT.fullmatch(host) if is_url else None
    host, port = found.groups() if found else (host, "")
    return user, host.strip("[]"), port


def _settings(scan: Scan, invocation: Invocation, alias: str, options: list[tuple[str, str]]) -> HostSettings:
    config = HostSettings(scan, invocation, alias)
    file = None
    for name, value in options:
        if name == "-o" and is_known(value[:1]):
            config.set_option(value)
        elif name == "-o" or (name == "-F" and not is_known(value)):
            reach.unknown(scan)
        elif name == "-F":
            file = value
        elif name in _KEYWORDS and value:
            config.set(_KEYWORDS[name], value)
    config.read_all([(file, "~/.ssh")] if file else [("~/.ssh/config", "~/.ssh"), ("/etc/ssh/ssh_config", "/etc/ssh")])
    return config


def _run_commands(scan: Scan, invocation: Invocation, config: HostSettings, tokens: dict[str, str]) -> None:
    for command in config.get("proxycommand") + config.get("localcommand") + config.get("knownhostscommand"):
        source = re.sub("%[hpnr]", lambda found: tokens[found[0]], command.value)
        if source.lower() != "none" and notes.is_first(scan, "ssh command", source):
            launch.shell(scan, invocation, source, via=command.via)


def through(
    scan: Scan, invocation: Invocation, command: str | None, words: Sequence[str], via: str | None = None
) -> bool:
    """Run the user's stand-in for ssh, as git and rsync do. False if nothing is known of where it connects."""
    with scan.watch() as watch, scan.origins.as_transport():
        if command and command != "ssh":
            launch.shell(scan, invocation, command, words, via)
        else:
            launch.program(scan, invocation, ["ssh", *words], via)
    return watch.reached


def first_operand(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return last_operand(scan, invocation, replace(arguments, operands=arguments.operands[:1]))


def last_operand(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A program that hands ssh one operand, and the options that they spell alike."""
    shared = [option for option in arguments.options if option[0] in ("-p", "-o", "-F", "-J")]
    for target in arguments.operands[-1:]:
        connect(scan, invocation, target, shared)
    return DOWNLOADED


def agent(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands:
        return launch.program(scan, invocation, arguments.operands)
    return launch.SHELL_SETUP


def mosh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for target in arguments.operands[:1]:
        if not through(scan, invocation, arguments.last("--ssh"), [target]):
            connect(scan, invocation, target)
    return DOWNLOADED


def sshuttle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for remote in arguments.all("-r", "--remote"):
        through(scan, invocation, arguments.last("-e", "--ssh-cmd"), [f"ssh://{remote}"])
    return DOWNLOADED


def keyscan(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It reads no ssh configuration."""
    listed = [inputs.read(scan, invocation, path) for path in arguments.all("-f")]
    names = [line.split()[0] for text in listed for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    for name in arguments.operands + names:
        scan.host(name, arguments.last("-p") or 22, scheme="ssh")
    return DOWNLOADED
