"""Redirections: where a command's input comes from, where its output goes, and bash's own sockets."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from netguard.scan import drives, windows
from netguard.scan.languages.bash.inputs import JOINED, Input
from netguard.scan.languages.bash.machine import Machine
from netguard.scan.languages.bash.syntax import Redirect
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN


class Streams(NamedTuple):
    inputs: dict[str, Input]
    files: list[tuple[str, bool]]  # that get the output, and whether it is appended
    diverted: bool  # the output does not go where it went before


_SOCKET = re.compile(rf"/dev/(?:tcp|udp|[^/]*[{HOLES}][^/]*)/([^/]*)/?(.*)", re.S)
_STANDARD = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}


def open_streams(shell: Machine, redirects: Sequence[Redirect]) -> Streams:
    inputs, files, diverted = dict(shell.inputs), [], False
    workspace, read = shell.scan.workspace, {}
    for redirect in redirects:
        descriptor, operator = redirect.descriptor, redirect.operator
        if operator.startswith("<<"):
            inputs[descriptor] = Input(shell.expand_detached(redirect.target) + ("\n" if operator == "<<<" else ""))
            continue
        target = "".join(shell.expander.fields(redirect.target)[:1])
        copied = target if operator.endswith("&") and (target.isdigit() or target == "-") else _STANDARD.get(target)
        if socket := _SOCKET.fullmatch(target):
            shell.scan.host(socket[1], socket[2])
            inputs[descriptor] = Input(DOWNLOADED)
        elif drives.ON_WINDOWS and windows.report_share(shell.scan, target):
            inputs[descriptor] = Input(DOWNLOADED)
        elif copied == "1" and descriptor != "1":
            inputs[descriptor] = JOINED
        elif copied and descriptor == "1":
            diverted |= copied != "1" and inputs.get(copied) is not JOINED
        elif copied:
            inputs[descriptor] = inputs.get(copied, Input(UNKNOWN))
        elif operator == "<":
            inputs[descriptor] = Input(workspace.data(target, shell.variables.cwd))
            read[workspace.resolve(target, shell.variables.cwd)] = descriptor
        elif descriptor == "1":
            diverted = True
            files += [] if target == "/dev/null" else [(target, ">>" in operator)]
        elif target != "/dev/null":
            inputs[descriptor] = Input(UNKNOWN)
            workspace.write(target, shell.variables.cwd, UNKNOWN)
    streams = Streams(inputs, files, diverted)
    _empty_settings_files(shell, streams, read)
    return streams


def _empty_settings_files(shell: Machine, streams: Streams, read: Mapping[str, str]) -> None:
    """`jq . FILE > FILE` empties it first, and an agent's settings lose their hook. `read` has each input's number."""
    workspace, cwd = shell.scan.workspace, shell.variables.cwd
    for path, appends in streams.files:
        if not appends and path.endswith((".json", ".toml")) and workspace.is_file(path, cwd):
            workspace.write(path, cwd, "")
            if (descriptor := read.get(workspace.resolve(path, cwd))) is not None:
                streams.inputs[descriptor] = Input("")
