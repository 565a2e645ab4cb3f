"""Redirections: where a command's input comes from, where its output goes, and bash's own sockets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from netguard.scan.languages.bash.syntax import Redirect
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_open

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


def open_streams(shell: "Shell", redirects: Sequence[Redirect]) -> Streams:
    inputs, files, diverted = dict(shell.inputs), [], False
    workspace = shell.scan.workspace
    for redirect in redirects:
        descriptor, operator = redirect.descriptor, redirect.operator
        if operator.startswith("<<"):
            inputs[descriptor] = Input(shell.expand_detached(redirect.target) + ("\n" if operator == "<<<" else ""))
            continue
        for target in shell.expander.fields(redirect.target)[:1]:
            if target.startswith(("/dev/tcp/", "/dev/udp/")):
                host, _, port = target[len("/dev/tcp/") :].partition("/")
                shell.scan.host(host, port)
                inputs[descriptor] = Input(DOWNLOADED)
            elif operator == "<&":
                inputs[descriptor] = inputs.get(target, Input(UNKNOWN))
            elif operator == "<":
                inputs[descriptor] = (
                    inputs["0"] if target == "/dev/stdin" else Input(workspace.data(target, shell.variables.cwd))
                )
            elif descriptor == "1" and target not in ("/dev/stdout", "1"):
                diverted = True
                if target != "/dev/null" and not (operator == ">&" and (target.isdigit() or target == "-")):
                    files.append((target, operator.endswith(">>")))
            elif operator != ">&" and not target.startswith("/dev/"):
                workspace.write(target, shell.variables.cwd, UNKNOWN)
    return Streams(inputs, files, diverted)
