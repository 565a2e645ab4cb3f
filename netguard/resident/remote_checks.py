"""Tool calls that a `Guard` inside `netguard run` has checked outside, where the policy and the log are.

The guard imports this, so it must import nothing that leads back to the guard.
"""

import json
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict

from netguard import paths
from netguard.errors import NetguardError
from netguard.model import Decision, Destination, Fault, Findings, Gap, Ruling, ToolCall
from netguard.resident import transport, wire

if TYPE_CHECKING:
    from netguard.resident.supervised import SupervisedWeb


class RemoteChecks:
    """By the run's policy, and by `policy` too if one is named. The methods raise NetguardError."""

    def __init__(self, address: str, policy: paths.PolicyPath) -> None:
        self._address, self._policy = address, policy

    def check(self, call: ToolCall) -> Decision:
        return _decision(self._ask("check", call))

    def preview(self, call: ToolCall) -> tuple[Decision, Findings]:
        decision, findings = self._ask("preview", call)
        return _decision(decision), msgspec.convert(findings, Findings)

    def web(self) -> "SupervisedWeb | None":
        """None if another policy is named, by which the run's own fetch would not go."""
        from netguard.resident.supervised import SupervisedWeb

        return None if self._policy else SupervisedWeb(self._address)

    def _ask(self, operation: str, call: ToolCall) -> Any:
        who = call.caller
        fields: dict[str, object] = {
            "tool_name": who.tool,
            "tool_input": dict(call.arguments),
            "cwd": call.cwd,
            "source": who.source,
        }
        fields |= {"session_id": who.session, "tool_use_id": who.call_id, "agent": who.agent, "can_ask": who.can_ask}
        options = {"--harness": "netguard"}
        if self._policy is not None:
            options["--policy"] = str(paths.named_policy_path(self._policy))
        request = wire.new_request(json.dumps(fields, default=str, skipkeys=True).encode(), options)
        request.operation, request.env = operation, call.env
        reply = transport.ask_supervisor(self._address, request)
        if reply.status:
            raise NetguardError(reply.err.decode(errors="replace").strip())
        return json.loads(reply.out)


# msgspec cannot tell the three kinds of subject apart, so these two leave the subject as it came.
class _RawRuling(Ruling, frozen=True):
    subject: Any


class _RawDecision(Decision, frozen=True):
    rulings: tuple[_RawRuling, ...]


def _decision(fields: object) -> Decision:
    raw = msgspec.convert(fields, _RawDecision)
    return Decision(**{**asdict(raw), "rulings": tuple(map(_ruling, raw.rulings))})


def _ruling(raw: _RawRuling) -> Ruling:
    kind = Destination if "host" in raw.subject else Fault if "reason" in raw.subject else Gap
    return Ruling(**{**asdict(raw), "subject": msgspec.convert(raw.subject, kind)})
