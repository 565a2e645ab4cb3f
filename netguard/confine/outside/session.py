"""What a confined run and an advisory one share: the proxy, approvals, notices, and the end of the run."""

import os
import time

from netguard.audit.log import sign_off
from netguard.confine import approval_socket, job_control
from netguard.confine.outside.approvals import Approvals
from netguard.confine.outside.notices import Notices
from netguard.confine.outside.processes import ticks_now
from netguard.confine.request import REFUSED_STATUS, Request
from netguard.errors import cause
from netguard.model import Caller, Decision, Fault, Question, Reason, Verdict
from netguard.net.proxy.gate import Gate
from netguard.net.proxy.loop import Loop
from netguard.net.proxy.reloading import LivePolicy
from netguard.net.proxy.server import Server
from netguard.net.proxy.service import once_each
from netguard.net.proxy.stream import Stream

STALLED_SECONDS = 60.0  # for which a server may take nothing of what the command sent last
_QUIET_SECONDS = 2.0
_IN_VIEW_SECONDS = 10.0


class Session:
    def __init__(self, request: Request, policy: LivePolicy) -> None:
        self.request, self.policy, self.warn = request, policy, once_each(request.warn)
        self.loop = Loop()
        self.counts_allowed = request.summary is not None
        self.notices = Notices(request.say)
        name, cwd = os.path.basename(request.command[0]), os.getcwd()
        self.caller = Caller(name, "run", agent=name, session=f"run-{os.urandom(6).hex()}", cwd=cwd)
        gate = Gate(self.loop, policy, self.warn, heard=self._hear, cwd=cwd)
        self.approvals = Approvals(gate)
        gate.ask = self.approvals.ask_about_connection
        self.server = Server(gate, self.caller)

    def decide(self, question: Question, caller: Caller, firm: bool = False) -> Decision:
        """Record and tell of something that the proxy does not carry."""
        gate = self.server.gate
        decision = gate.current().decide([question], gate.identify(caller), firm=firm)
        for warning in decision.warnings:
            self.warn(warning)
        self._hear(decision, caller)
        return decision

    def crashed(self, error: Exception) -> None:
        self.decide(Fault(Reason.ERROR, f"{cause(error)}."), self.caller, firm=True)

    def deliver(self, has_senders: bool) -> None:
        """Pass on what the command sent just before it ended. `has_senders`: some of its processes may live on."""
        stopped: list[int] = []
        job_control.forward_signals(lambda number: self.loop.post(lambda: stopped.append(number)), job_control.ENDING)
        self.approvals.close()
        moved = time.monotonic()
        while self.loop.turn(0) and self.loop.now < moved + _QUIET_SECONDS:
            pass
        while (sending := self._sending(has_senders, moved)) and not stopped:
            if self.loop.now > moved + STALLED_SECONDS:
                break
            if self.loop.now > moved + _QUIET_SECONDS:
                self.warn("the command has ended, and a server has yet to take what it sent; Ctrl-C stops waiting")
            before = sum(client.received for client in sending)
            self.loop.turn(0.05)
            if sum(client.received for client in sending) > before:
                moved = self.loop.now
        if sending:
            self.warn(f"not all that the command sent was delivered: {len(sending)} of its connections had to be cut")

    def close(self) -> None:
        self.server.close(failure="the run ended before the server had taken all that was sent")

    def end(self, status: int) -> int:
        """Gives netguard's own exit status."""
        guard, request, tally = self.policy.guard, self.request, self.notices.tally
        for line in tally.closing_lines(time.monotonic() - _IN_VIEW_SECONDS):
            request.say(line)
        if tally.has_objections and not request.report_refusal:
            why, suggest = (f"`netguard {command}{guard.policy.option}`" for command in ("why", "report --suggest"))
            request.say(f"{why} says more, and {suggest} drafts a list from {guard.log.path}")
        if request.summary:
            try:
                mode = guard.policy_in(self.caller.cwd).mode
                request.summary.write(tally.markdown(self.caller.tool, mode, status))
                request.summary.flush()
            except OSError as error:
                self.warn(f"the summary cannot be written: {error.strerror}")
        sign_off()
        return REFUSED_STATUS if request.fails_on_refusal and tally.has_refusals and not status else status

    def _sending(self, has_senders: bool, moved: float) -> list[Stream]:
        """Where nothing waits to be passed on and a process lives on, the connection is merely open."""
        is_quiet = has_senders and self.loop.now > moved + _QUIET_SECONDS
        return [client for client in self.server.clients if not client.drained and not (is_quiet and client.reader)]

    def _hear(self, decision: Decision, caller: Caller) -> None:
        if decision.blocked:
            is_question = any(ruling.verdict is Verdict.ASK for ruling in decision.rulings)
            is_watched = not is_question or approval_socket.is_watched()
            self.notices.add(decision, caller, self.loop.now, ticks_now(), is_watched)
            if self.request.report_refusal:
                self.request.report_refusal(decision.rulings[-1], caller)
        elif self.counts_allowed or any(ruling.verdict is not Verdict.ALLOWED for ruling in decision.rulings):
            self.notices.add(decision, caller, self.loop.now, 0)
