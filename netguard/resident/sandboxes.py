"""What the hook does before each call of a harness that was installed with `--sandbox`."""

import contextlib
import json
import threading

from msgspec.structs import replace

from netguard import paths
from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness import boot
from netguard.harness.sandbox import coverage, settings
from netguard.model import ToolCall
from netguard.resident import launch, transport, wire
from netguard.resident.deadlines import DEADLINE
from netguard.resident.wire import Request

_renewing = threading.Lock()
_renewed: dict[object, tuple[object, object]] = {}  # for each list's file, the policy that it shows and its signature


def prepare(request: Request, harness: Harness, guard: Guard, call: ToolCall) -> ToolCall:
    """Gives the call as it is to be decided. Raises NetguardError if the sandbox would not follow the policy."""
    shape, option = harness.sandbox, request.option("--sandbox")
    try:
        if shape and not shape.proxy:
            _renew_list(harness, guard, request)
        if not (shape and shape.proxy and option.isdecimal() and "command" in call.arguments):
            return call
        _reach_proxy(request, int(option), guard, call)
    except (OSError, ValueError) as error:
        raise NetguardError(f"the sandbox cannot be tied to the policy ({error})") from None
    # The proxy serves every project, so it cannot apply this one's own denials.
    has_no_project_rules = guard.policy_in(call.cwd) is guard.policy_in(None)
    is_confined = has_no_project_rules and coverage.is_sandboxed(harness, int(option), call, request.cwd)
    # Nor would it hear of a person's yes in time.
    return replace(call, caller=replace(call.caller, confined=is_confined, can_ask=False))


def _renew_list(harness: Harness, guard: Guard, request: Request) -> None:
    file = harness.home(request.env) / settings.shape_of(harness).file
    with _renewing:
        guard.policy_in(None)  # follows an edit
        policy, signature = _renewed.get(file, (None, None))
        if policy is not guard.policy or signature != paths.signature(file):
            policy = guard.policy
            if (edit := settings.renewed_list(harness, guard, request.env)).is_needed:
                edit.write()
            _renewed[file] = policy, paths.signature(file)


def _reach_proxy(request: Request, port: int, guard: Guard, call: ToolCall) -> None:
    """Starts it if need be, and tells it whose call comes next."""
    path = transport.address(request.env, f"proxy {port} {guard.file}")
    is_named = request.policy or request.env.get("NETGUARD_POLICY")
    argv = [*boot.command("proxy"), path, str(port), *([str(guard.file)] if is_named else [])]
    connection = launch.start(path, argv, request.env, DEADLINE / 2)
    if not connection:
        raise NetguardError(f"others can write {transport.folder(request.env)}, so the sandbox's proxy is not started")
    with contextlib.closing(connection):
        who = call.caller
        wire.send(connection, [json.dumps([who.agent, who.session, who.call_id]).encode()])
        (problem,) = wire.receive(connection)
    if problem:
        raise NetguardError(f"the sandbox's proxy does not start: {problem.decode()}")
