"""Running a command with proxy variables and nothing else."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Sequence

from netguard.confine import protection, shell
from netguard.confine.session import Session
from netguard.guard import PolicyPath
from netguard.net.proxy.server import listen
from netguard.net.proxy.service import ENDING_SIGNALS, Say


def advise(command: Sequence[str], policy_path: PolicyPath, say: Say, warn: Say) -> int:
    """Gives the exit status, or minus the signal that ended the command."""
    with contextlib.closing(Session(command, policy_path, say, warn, confined=False)) as session:
        listener = listen("127.0.0.1", 0)
        changes = protection.environment(session.policy.guard.config.hmac_key.variable, listener.getsockname()[1])
        session.server.accept_from(listener, session.server.serve_proxy)
        warn("advisory run: the command is not confined, and only programs that obey proxy variables are decided")
        try:
            child = subprocess.Popen(command, env={k: v for k, v in (os.environ | changes).items() if v is not None})
        except OSError as error:
            line, status = shell.not_started(command[0], error.errno)
            say(line)
            return status

        def pass_on(number: int) -> None:
            if number != signal.SIGINT or not os.isatty(0):  # a terminal gives Ctrl-C to the command itself
                child.send_signal(number)

        def wait() -> None:
            child.wait()
            session.loop.post(lambda: None)

        shell.forward_signals(pass_on, ENDING_SIGNALS)
        threading.Thread(target=wait, daemon=True).start()
        while child.returncode is None:
            session.loop.turn()
        return child.returncode
