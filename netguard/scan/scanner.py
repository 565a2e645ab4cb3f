"""The way into the scanner: a tool call in, findings out."""

import os
import time
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from netguard.model import Findings, GapKind, ToolCall
from netguard.scan import mentions, programs, tools
from netguard.scan.budget import DEADLINE_SECONDS, MAX_SOURCE, Budget, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.rules import Rules
from netguard.scan.workspace import Workspace


class Scanner(NamedTuple):
    """Holds settings only, so one serves any number of threads."""

    rules: Rules = Rules()
    settings: tools.ToolSettings = tools.ToolSettings()
    registries: Mapping[str, Sequence[str]] = MappingProxyType({})
    private_files: tuple[str, ...] = ()  # netguard's own, by real path

    def scan(self, call: ToolCall) -> Findings:
        budget = Budget(time.monotonic() + DEADLINE_SECONDS)
        home = call.env.get("HOME") or call.env.get("USERPROFILE") or os.path.expanduser("~")
        scan = Scan(self, Workspace(call.cwd, home, budget, self.private_files), budget, self.registries)
        text = tools.main_text(call.caller.tool, call.arguments, self.settings)
        budget.grant(min(len(text), MAX_SOURCE))
        try:
            self.call_tool(scan, call.caller.tool, call.arguments, Invocation((), Environment(call.env), call.cwd))
            if self.settings.read_text_hosts:
                mentions.report_mentions(scan, text[:MAX_SOURCE])
        except BudgetSpent as spent:
            scan.gap(GapKind.BUDGET, str(spent))
        except RecursionError:
            scan.gap(GapKind.BUDGET, "nested too deeply")
        return scan.findings(text)

    def run_program(self, scan: Scan, invocation: Invocation) -> str:
        return programs.run(scan, self.rules, invocation)

    def call_tool(self, scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation) -> None:
        tools.call(scan, name, arguments, invocation, self.settings)
