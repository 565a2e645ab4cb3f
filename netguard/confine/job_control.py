"""Standing in for the command towards whoever started netguard: signals, job control, the terminal, the exit."""

import contextlib
import errno
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

ENDING = ("SIGINT", "SIGTERM", "SIGHUP")
# The rest keep their usual effect on netguard itself.
_FORWARDED = "SIGHUP SIGINT SIGQUIT SIGTERM SIGUSR1 SIGUSR2 SIGALRM SIGWINCH SIGTSTP SIGCONT".split()


def forward_signals(send: Callable[[int], None], names: Iterable[str] = _FORWARDED) -> None:
    """One that was ignored, as under nohup, stays ignored."""
    for number in [getattr(signal, name) for name in names if hasattr(signal, name)]:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda received, _: send(received))


def forward_to_child(send: Callable[[int], None]) -> None:
    """For a command that shares netguard's terminal, which gives it Ctrl-C by itself."""
    forward_signals(lambda number: None if number == signal.SIGINT and os.isatty(0) else send(number), ENDING)


def stop_as(number: int) -> None:
    """The command was stopped by this signal. The shell waits for netguard to stop."""
    if number != signal.SIGSTOP:
        before = signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        signal.signal(number, before)
        return
    with contextlib.suppress(OSError), _terminal() as terminal:
        if os.tcgetpgrp(terminal) == os.getpgrp():  # elsewhere, whoever stopped it would not continue netguard
            signal.raise_signal(number)


def take_terminal_back() -> None:
    """A shell inside takes the terminal, and cannot return it to a process group that it cannot see."""
    with contextlib.suppress(OSError), _terminal() as terminal:
        try:
            os.killpg(os.tcgetpgrp(terminal), 0)
        except ProcessLookupError:
            os.tcsetpgrp(terminal, os.getpgrp())


def not_started(program: str, number: int | None, say: Callable[[str], None]) -> int:
    """Says what a shell would say, and gives the status that it would give."""
    if number == errno.ENOENT:
        say(f"{program}: command not found")
        return 127
    say(f"{program}: {os.strerror(number or errno.ENOEXEC)}")
    return 126


def exit_as(status: int) -> NoReturn:
    """Die of the command's signal too, as a shell's loop stops only for that. Waits for no name look-up."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(128 - status if status < 0 else status)


@contextlib.contextmanager
def _terminal() -> Iterator[int]:
    """Raises OSError if there is none."""
    terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    try:
        yield terminal
    finally:
        os.close(terminal)
