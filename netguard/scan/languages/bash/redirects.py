"""Redirections: where a command's input comes from, where its output goes, and bash's own sockets."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from netguard.scan.languages.bash.syntax import Redirect
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, derived, is_open

if TYPE_CHECKING:
    from netguard.scan.languages.bash.shell import Shell


class Input:
    """Text on a descriptor, which `read` uses up."""

    __slots__ = ("_position", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    @property
    def rest(self) -> str:
        return self._text[self._position :]

    @property
    def left(self) -> int:
        return len(self._text) - self._position

    def forget(self) -> None:
        """The rest will not be read record by record."""
        self._text, self._position = derived(self.rest), 0

    def read_until(self, delimiter: str) -> tuple[str, bool | None]:
        """The next record, and whether it was complete: None where that is not known."""
        end = self._text.find(delimiter, self._position)
        record = self._text[self._position : end if end >= 0 else None]
        if is_open(record) and (end < 0 or len(record.strip()) == 1):
            return derived(self.rest) if end >= 0 else record, None  # it may be any number of records
        self._position += len(record) + (end >= 0)
        return record, end >= 0


class Streams(NamedTuple):
    inputs: dict[str, Input]
    files: list[tuple[str, bool]]  # that get the output, and whether it is appended
    diverted: bool  # the output does not go where it went before


JOINED = Input(UNKNOWN)  # marks a descriptor that was made a copy of the output, as by `2>&1`

_SOCKET = re.compile(rf"/dev/(?:tcp|udp|[^/]*[{HOLES}][^/]*)/([^/]*)/?(.*)", re.S)
_STANDARD = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}


def open_streams(shell: "Shell", redirects: Sequence[Redirect]) -> Streams:
    inputs, files, diverted = dict(shell.inputs), [], False
    workspace = shell.scan.workspace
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
        elif copied == "1" and descriptor != "1":
            inputs[descriptor] = JOINED
        elif copied and descriptor == "1":
            diverted |= copied != "1" and inputs.get(copied) is not JOINED
        elif copied:
            inputs[descriptor] = inputs.get(copied, Input(UNKNOWN))
        elif operator == "<":
            inputs[descriptor] = Input(workspace.data(target, shell.variables.cwd))
        elif descriptor == "1":
            diverted = True
            files += [] if target == "/dev/null" else [(target, operator.endswith(">>"))]
        elif target != "/dev/null":
            inputs[descriptor] = Input(UNKNOWN)
            workspace.write(target, shell.variables.cwd, UNKNOWN)
    return Streams(inputs, files, diverted)
