"""Redirections: where a command's input comes from, where its output goes, and bash's own sockets."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from netguard.scan import drives, windows
from netguard.scan.languages.bash.inputs import JOINED, Input
from netguard.scan.languages.bash.machine import Machine
from netguard.scan.languages.bash.syntax import Assignment, Command, Redirect, Simple
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN


class Streams(NamedTuple):
    inputs: dict[str, Input]
    files: list[tuple[str, bool]]  # that get the output, and whether it is appended
    diverted: bool  # the output does not go where it went before


_SOCKET = re.compile(rf"/dev/(?:tcp|udp|[^/]*[{HOLES}][^/]*)/([^/]*)/?(.*)", re.S)
_SETTINGS = (".json", ".toml")
_STANDARD = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}


def open_streams(shell: Machine, redirects: Sequence[Redirect]) -> Streams:
    inputs, files, diverted = dict(shell.inputs), [], False
    workspace = shell.scan.workspace
    read: dict[str, str] = {}  # the files that are open for reading, each with its descriptor
    for redirect in redirects:
        descriptor, operator = redirect.descriptor, redirect.operator
        if operator.startswith("<<"):
            inputs[descriptor] = Input(shell.expand_detached(redirect.target) + ("\n" if operator == "<<<" else ""))
            continue
        target = "".join(shell.expander.fields(redirect.target)[:1])
        copied = _copied_descriptor(operator, target)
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
            if ">>" not in operator:
                inputs |= _empty_settings_file(shell, target, read)
        elif target != "/dev/null":
            inputs[descriptor] = Input(UNKNOWN)
            workspace.write(target, shell.variables.cwd, UNKNOWN)
    return Streams(inputs, files, diverted)


def _copied_descriptor(operator: str, target: str) -> str | None:
    """`2>&1` and `2>/dev/stdout` both copy descriptor 1."""
    if operator.endswith("&") and (target.isdigit() or target == "-"):
        return target
    return _STANDARD.get(target)


def note_race(shell: Machine, stages: Sequence[Command]) -> None:
    """After `cat FILE | jq . > FILE` a settings file may be empty, as all stages start at once."""
    *earlier, last = stages
    if not isinstance(last, Simple):
        return
    written = [one.target for one in last.redirects if one.operator in (">", ">|")]
    if last.words[:1] == ["tee"]:
        written += [word for word in last.words[1:] if not isinstance(word, Assignment)]
    if not written:
        return
    simple = [stage for stage in earlier if isinstance(stage, Simple)]
    read = {repr(word) for stage in simple for word in (*stage.words, *(one.target for one in stage.redirects))}
    for word in written:
        if repr(word) in read and (path := shell.expander.text(word)).endswith(_SETTINGS):
            shell.scan.workspace.change(path, shell.variables.cwd)


def _empty_settings_file(shell: Machine, path: str, read: Mapping[str, str]) -> dict[str, Input]:
    """`jq . FILE > FILE` empties it first, and an agent's settings lose their hook. Gives the input that read it."""
    workspace, cwd = shell.scan.workspace, shell.variables.cwd
    if not (path.endswith(_SETTINGS) and workspace.is_file(path, cwd)):
        return {}
    workspace.write(path, cwd, "")
    descriptor = read.get(workspace.resolve(path, cwd))
    return {descriptor: Input("")} if descriptor else {}
