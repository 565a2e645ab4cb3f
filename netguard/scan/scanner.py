"""The way into the scanner: a tool call in, findings out."""

import contextlib
import os
import shlex
import time
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from netguard.model import Findings, GapKind, ToolCall
from netguard.scan import mentions, outlines, programs, tools
from netguard.scan.budget import MAX_SOURCE, Budget, BudgetSpent, Clock
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.origins import Description
from netguard.scan.rules import Rules
from netguard.scan.workspace import Workspace


class Scanner(NamedTuple):
    """Holds settings only, so one serves any number of threads."""

    rules: Rules = Rules()
    settings: tools.ToolSettings = tools.ToolSettings()
    registries: Mapping[str, Sequence[str]] = MappingProxyType({})
    private_files: tuple[str, ...] = ()  # netguard's own, by real path
    clock: Clock = time.thread_time

    def scan(self, call: ToolCall) -> Findings:
        text = tools.main_text(call.caller.tool, call.arguments, self.settings)
        budget = Budget(min(len(text), MAX_SOURCE), self.clock)
        home = call.env.get("HOME") or call.env.get("USERPROFILE") or os.path.expanduser("~")
        scan = Scan(self, Workspace(call.cwd, home, budget, self.private_files), budget, self.registries)
        scan.inherited = Environment(call.env)
        try:
            self.call_tool(scan, call.caller.tool, call.arguments, Invocation((), scan.inherited, call.cwd))
            if self.settings.read_text_hosts:
                mentions.report_mentions(scan, text[:MAX_SOURCE])
        except BudgetSpent as spent:
            scan.gap(GapKind.BUDGET, str(spent))
        except RecursionError:
            scan.gap(GapKind.BUDGET, "nested too deeply")
        return scan.findings(text)

    def run_program(self, scan: Scan, invocation: Invocation) -> str:
        return programs.run(scan, self.rules, invocation)

    def describe(self, argv: Sequence[str]) -> Description:
        return outlines.describe(self.rules, argv)

    def run_unread(self, scan: Scan, invocation: Invocation) -> str:
        return programs.unknown_program(scan, invocation)

    def call_tool(self, scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation) -> None:
        tools.call(scan, name, arguments, invocation, self.settings)


def outline_of(command: str, cwd: str, scanner: Scanner | None = None) -> str:
    """What `Origin.typed` says of this command's findings: `terraform plan` for `sudo terraform plan -out x`.

    Raises ValueError, with the cause, for text that is not one command with a plain name.
    """
    lexer = shlex.shlex(command.strip(), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words = list(lexer)
    if not words or any(word and not word.strip(lexer.punctuation_chars) for word in words):
        raise ValueError("give one command, with no pipe, redirection or list, as in `terraform plan`")
    scanner = scanner or Scanner()
    budget = Budget()
    scan = Scan(scanner, Workspace(cwd, os.path.expanduser("~"), budget), budget, scanner.registries)
    with contextlib.suppress(BudgetSpent):
        scan.code("bash", command, Invocation(("bash",), Environment({}), cwd))
    gaps = scan.findings(command).gaps
    outline = gaps[0].origin.typed if gaps else scan.origins.typed(scan.origins.last_typed)
    if outline is None:
        raise ValueError("it does not start with a plain program name")
    return outline
