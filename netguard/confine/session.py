"""What a confined run and an advisory one share: the proxy, its records and the closing summary."""

import os
import time
from collections.abc import Sequence

from netguard.confine.summary import Summary
from netguard.guard import Guard, PolicyPath
from netguard.model import Caller
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Loop
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.server import Server
from netguard.net.proxy.service import Say, once_each

_DRAIN_SECONDS = 2.0  # with nothing moving


class Session:
    """Raises NetguardError if the policy does not load."""

    def __init__(self, command: Sequence[str], policy_path: PolicyPath, say: Say, warn: Say, confined: bool) -> None:
        self.say, self.warn = say, once_each(warn)
        self.policy = LivePolicy(Guard.load(policy_path, follow=False), self.warn)
        self.loop = Loop()
        self.cwd = os.getcwd()
        self._summary = Summary()
        name = os.path.basename(command[0])
        self.caller = Caller(name, "run", agent=name, session=f"run-{os.urandom(6).hex()}")
        gate = Gate(
            self.loop, self.policy, self.warn, heard=lambda decision, _: self._summary.add(decision), cwd=self.cwd
        )
        self.server = Server(gate, self.caller)

    def close(self) -> None:
        """What the command sent just before it ended is still decided, recorded and delivered."""
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self.loop.turn(0) and self.loop.now < deadline:
            pass
        while self.loop.now < deadline and (sending := [c for c in self.server.clients if not c.drained]):
            before = sum(client.received for client in sending)
            self.loop.turn(0.05)
            if sum(client.received for client in sending) > before:
                deadline = self.loop.now + _DRAIN_SECONDS
        self.server.close()
        for line in self._summary.lines(self.policy.guard.log.path):
            self.say(line)
