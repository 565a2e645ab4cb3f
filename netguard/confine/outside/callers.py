"""Who is behind a socket inside: the process, and the agent's session and tool call."""

import socket

from msgspec.structs import replace

from netguard import model
from netguard.confine.outside import diagnostics
from netguard.confine.outside.processes import Process, Processes
from netguard.confine.outside.tool_calls import ToolCalls
from netguard.confine.packets import Endpoint
from netguard.model import Caller

_LONGEST_NAME = 15  # the kernel cuts a process's name there
_SHELLS = ("bash", "sh", "dash", "zsh", "fish", "pwsh")
_KEPT = 256


class Callers:
    """`run` is the caller where no more can be told."""

    def __init__(self, proc: int, channel: socket.socket, run: Caller, calls: ToolCalls) -> None:
        self._processes, self._channel, self._run, self._calls = Processes(proc), channel, run, calls
        self._known: dict[Process, tuple[Caller, list[int]]] = {}

    def of_stream(self, source: Endpoint, target: Endpoint, host: str | None = None) -> Caller:
        return self._of(self._processes.holder(diagnostics.stream_socket(self._channel, source, target)), host)

    def of_datagram(self, port: int, host: str | None = None) -> Caller:
        found = diagnostics.datagram_sockets(self._channel, port)
        return self._of(self._processes.holder(found[0].inode) if found else None, host)

    def of_process(self, pid: int) -> Caller:
        return self._of(self._processes.describe(pid), None)

    def _of(self, process: Process | None, host: str | None) -> Caller:
        caller, starts = self._describe(process) if process else (self._run, [])
        return self._calls.with_session(caller, starts, host)

    def _describe(self, process: Process) -> tuple[Caller, list[int]]:
        if process not in self._known:
            if len(self._known) >= _KEPT:
                self._known.clear()
            lineage = self._processes.lineage(process)
            *parents, name = map(_name, lineage)
            # `git-remote-https` is how `git` connects, and a policy's `program: git` means it.
            program = parents[-1] if parents and name.startswith(f"{parents[-1]}-") else name
            described = model.Process(process.pid, process.executable, tuple(parents))
            starts = [each.started for each in lineage if not self._is_open_shell(each)]
            self._known[process] = replace(self._run, tool=name, program=program, process=described), starts
        return self._known[process]

    def _is_open_shell(self, process: Process) -> bool:
        """A shell with no command of its own serves one tool call after another."""
        return process.name in _SHELLS and all(word.startswith("-") for word in self._processes.arguments(process)[1:])


def _name(process: Process) -> str:
    """A script's process bears the script's name. npm adds its arguments, which must not reach a record."""
    name, file = process.name.partition(" ")[0], (process.executable or "").rpartition("/")[2]
    is_cut = len(name) == _LONGEST_NAME and file.startswith(name)
    return file if file and (is_cut or name in ("", "MainThread")) else name  # Node names its main thread
