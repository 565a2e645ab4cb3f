"""Running a command with proxy variables and nothing else."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from netguard.confine import job_control, protection, start_note, trust
from netguard.confine.outside.session import Session
from netguard.confine.request import Request
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.server import listen
from netguard.net.proxy.service import once_each
from netguard.policy.projects import Remembered


def advise(request: Request) -> int:
    """Gives the exit status, or minus the signal that ended the command."""
    session = Session(request, LivePolicy(request.load_guard(Remembered({}, {})), once_each(request.warn)))
    with contextlib.closing(session), tempfile.TemporaryDirectory(prefix="netguard-") as folder:
        listener = listen("127.0.0.1", 0)
        secrets = start_note.needs_of(session.policy.guard, Path.cwd()).secret_variables
        changes = protection.environment(secrets, listener.getsockname()[1])
        for_trust, files = trust.provide(session.server.gate, folder, can_overlay=False)
        for path, content in files.items():
            Path(path).write_bytes(content)
        session.server.accept_from(listener, session.server.serve_proxy)
        request.warn(
            "advisory run: the command is not confined, and only programs that obey proxy variables are decided"
        )
        variables = {**os.environ, **changes, **for_trust, **request.environment}
        status = _serve(session, {name: value for name, value in variables.items() if value is not None})
        session.deliver(has_senders=True)
    return session.end(status)


def _serve(session: Session, environment: Mapping[str, str]) -> int:
    command = session.request.command
    try:
        child = subprocess.Popen(command, env=environment)
    except OSError as error:
        return job_control.not_started(command[0], error.errno, session.request.say)

    def wait() -> None:
        child.wait()
        session.loop.post(lambda: None)

    job_control.forward_to_child(child.send_signal)
    threading.Thread(target=wait, daemon=True).start()
    while child.returncode is None:
        session.loop.turn()
    return child.returncode
