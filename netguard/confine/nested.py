"""`netguard run` started from inside a run.

The outer run goes on deciding every connection and answering every hook, so nothing here can loosen it. With no
policy of its own the inner run only starts the command. With one, it confines the command a second time.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable

import msgspec

from netguard import paths
from netguard.confine import job_control
from netguard.confine.outside.inner_runs import OuterRun, Query, Refusal
from netguard.confine.outside.tally import Tally
from netguard.confine.request import REFUSED_STATUS, Request
from netguard.errors import NetguardError
from netguard.model import Caller, Mode, Ruling

Ask = Callable[[bytes], bytes]  # carries a Query to the outer run, and gives its OuterRun. Raises NetguardError.


def run_inside(request: Request, ask: Ask, confine: Callable[[Request], int]) -> int:
    """Gives the exit status. `confine` is what an ordinary run does."""

    def query(asked: Query) -> OuterRun:
        return msgspec.json.decode(ask(msgspec.json.encode(asked)), type=OuterRun)

    def report(ruling: Ruling, caller: Caller) -> None:
        if (refused := ruling.destination) and ruling.reason:
            try:
                query(Query(refusal=Refusal(refused.host, refused.port, ruling.reason, caller.program)))
            except NetguardError as error:
                request.warn(f"a refusal cannot be recorded: {error}")

    counting = Query(wants_rows=bool(request.summary or request.fails_on_refusal))
    outer, policy = query(counting), paths.policy_path(request.policy_path)
    is_named = paths.named_policy_path(request.policy_path) is not None
    if os.path.realpath(policy) != os.path.realpath(outer.policy) and (is_named or policy.exists()):
        inner = request._replace(policy_path=str(policy), summary=None, fails_on_refusal=False, report_refusal=report)
        status = _confine_again(inner, confine)
    else:
        _check_options(request, outer)
        if not counting.wants_rows:
            return _become(request)
        status = _call(request)
    if not counting.wants_rows:
        return status
    tally = Tally.between(outer.rows, query(counting).rows)
    if request.summary:
        request.summary.write(tally.markdown(os.path.basename(request.command[0]), outer.mode, status))
        request.summary.flush()
    return REFUSED_STATUS if request.fails_on_refusal and tally.has_refusals and not status else status


def _confine_again(request: Request, confine: Callable[[Request], int]) -> int:
    """The outer run's log has every connection, and netguard's own folder is out of reach, so a spare one serves."""
    # The command keeps its variables, and its hooks go to the outer run, which applies both policies.
    restored = {name: os.environ.get(name) for name in ("NETGUARD_HOME", "NETGUARD_SUPERVISOR")}
    request = request._replace(environment={**restored, "NETGUARD_POLICY": request.policy_path})
    with tempfile.TemporaryDirectory(prefix="netguard-") as spare:
        os.environ["NETGUARD_HOME"] = spare
        del os.environ["NETGUARD_SUPERVISOR"]
        return confine(request)


def _check_options(request: Request, outer: OuterRun) -> None:
    if request.mode == Mode.ENFORCE and outer.mode is Mode.AUDIT:
        raise NetguardError(
            "this is inside another `netguard run`, whose policy is in audit mode and cannot be read from here; "
            "name a policy to enforce with --policy"
        )
    ignored = {
        "--allow": request.allow,
        "--mode audit": request.mode == Mode.AUDIT and outer.mode is Mode.ENFORCE,
        "--publish": request.published or request.publishes_all,
        "--allow-socket": request.open_sockets,
    }
    for option in filter(ignored.get, ignored):
        request.warn(f"{option} has no effect inside another `netguard run`; give it to the outer one")


def _become(request: Request) -> int:
    """Returns only if the command cannot be started."""
    sys.stderr.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(request.command[0], list(request.command))
    except OSError as error:
        return job_control.not_started(request.command[0], error.errno, request.say)


def _call(request: Request) -> int:
    try:
        child = subprocess.Popen(request.command, close_fds=False)
    except OSError as error:
        return job_control.not_started(request.command[0], error.errno, request.say)
    job_control.forward_to_child(child.send_signal)
    return child.wait()
