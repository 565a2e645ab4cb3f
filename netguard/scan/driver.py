"""One scan: what the front ends and handlers report to, and how they reach one another.

A front end evaluates its language and calls `run` for each program and `code` for source in another language.
Both return what that would print, as partly known text.
"""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from msgspec.structs import replace

from netguard.model import REGISTRY_PREFIX, Channel, Destination, Fault, Findings, Gap, GapKind, Span, Subject
from netguard.scan import endpoints, routine
from netguard.scan.budget import MAX_DEPTH, MAX_DESTINATIONS, MAX_SOURCE, Budget, BudgetSpent
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.origins import Description, Origins
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, is_known, known_prefix
from netguard.scan.workspace import BINARY, Workspace

# `other` serves the interpreters that have no front end of their own: ruby, perl, php and the like.
LANGUAGES = frozenset({"bash", "pwsh", "python", "javascript", "cmd", "other"})

_BY_EXTENSION = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), "javascript"),
    **dict.fromkeys((".rb", ".pl", ".php", ".lua"), "other"),
    ".py": "python",
    ".ps1": "pwsh",
    ".bat": "cmd",
    ".cmd": "cmd",
}
_SHEBANG = re.compile(r"#![ \t]*(\S[^\n]*)")


class Dispatcher(Protocol):
    """Knows programs and tools; the driver knows neither."""

    def run_program(self, scan: "Scan", invocation: Invocation) -> str: ...

    def describe(self, argv: Sequence[str]) -> Description: ...

    def call_tool(self, scan: "Scan", name: str, arguments: Mapping[str, object], invocation: Invocation) -> None: ...


class Scan:
    def __init__(
        self, dispatcher: Dispatcher, workspace: Workspace, budget: Budget, registries: Mapping[str, Sequence[str]]
    ) -> None:
        self.registries = registries  # `registry:NAME` to its hosts
        self.memo: dict[str, Any] = {}  # what a handler must remember from earlier in the call
        self.workspace = workspace
        self.budget = budget
        self.reached = 0  # how many times a destination or gap was reported; lets a caller see that a step made one
        self.origins = Origins(dispatcher.describe)
        self._dispatcher = dispatcher
        self._found: dict[object, Subject] = {}
        self._span: Span | None = None
        self._via: str | None = None
        self._depth = 0
        self._sources = 0  # how many sources are open; only the outermost one is the call's own text
        self._scripts: list[str] = []
        self._probing: str | None = None  # the running script whose computed commands are routine

    def findings(self, text: str) -> Findings:
        found = self._found.values()
        return Findings(
            tuple([subject for subject in found if isinstance(subject, Destination)]),
            tuple([subject for subject in found if isinstance(subject, Gap)]),
            tuple([subject for subject in found if isinstance(subject, Fault)]),
            tuple(self.workspace.changes),
            text,
        )

    @property
    def in_call_text(self) -> bool:
        """The source being scanned is the call's own text, not a script or a nested string."""
        return self._sources <= 1 and self._via is None

    def at(self, start: int, end: int) -> None:
        """What is reported next comes from these characters of the source being scanned."""
        if self.in_call_text:
            self._span = (start, end)

    def url(
        self,
        text: str,
        *,
        scheme: str | None = None,
        port: int | None = None,
        reader: UrlReader = UrlReader.EITHER,
        channel: Channel = Channel.COMMAND,
        via: str | None = None,
    ) -> None:
        """`scheme` is assumed where none is written; without it such text is a local path. `via` names a file."""
        self.report(endpoints.read_url(text, scheme, port, reader, channel), via)

    def host(
        self,
        text: str,
        port: str | int | None = None,
        *,
        scheme: str | None = None,
        path: str | None = None,
        via: str | None = None,
    ) -> None:
        """`text` may carry its own user and port, and may be a list with commas."""
        self.report(endpoints.read_host(text, endpoints.read_port(port), scheme, path), via)

    def registry(self, name: str) -> None:
        self.report([Destination(REGISTRY_PREFIX + name)])

    def gap(self, kind: GapKind, detail: str = "") -> None:
        """`detail` reaches the reply, so it is never text from the call."""
        self.report([Gap(kind, detail)])

    def unknown_code(self, text: str) -> None:
        """`text` would be run, and is not known."""
        if DOWNLOADED in text:
            self.gap(GapKind.DOWNLOADED_CODE)
        elif not self._probing or self._via != self._probing:
            self.gap(GapKind.COMPUTED_COMMAND)

    def report(self, subjects: Iterable[Subject], via: str | None = None) -> None:
        via = via or self._via
        origin = self.origins.origin(via if via is None or is_known(via) else None)
        command = (origin.outline, origin.typed)  # findings of different commands stay apart
        for subject in subjects:
            self.reached += 1
            if isinstance(subject, Destination):
                if len(self._found) >= MAX_DESTINATIONS:
                    raise BudgetSpent(f"more than {MAX_DESTINATIONS:,} destinations")
                subject = self.origins.directed(subject)
                if (key := (replace(subject, span=None), command)) not in self._found:
                    self._found[key] = replace(subject, span=subject.span or self._span, origin=origin)
            elif isinstance(subject, Gap):
                gap = replace(subject, span=self._span, origin=origin)
                self._found.setdefault((subject.kind, self._span, command), gap)
            else:
                self._found.setdefault(subject, replace(subject, span=self._span, origin=origin))

    def run(self, invocation: Invocation) -> str:
        """Start a program, with no shell involved."""
        self.budget.step()
        outer = self.origins.context
        self.origins.enter_program(invocation.argv, is_typed=self._via is None and outer.script is None)
        try:
            return self._deeper(lambda: self._dispatcher.run_program(self, invocation))
        finally:
            self.origins.context = outer

    def tool(self, name: str, arguments: Mapping[str, object], invocation: Invocation) -> None:
        """Call an agent's tool, as dsh's `tools.bash(...)` does."""
        self._dispatcher.call_tool(self, name, arguments, invocation)

    def code(self, language: str, source: str, invocation: Invocation, *, via: str | None = None) -> str:
        """Run source code in a process of its own."""
        if language not in LANGUAGES:
            self.gap(GapKind.UNKNOWN_LANGUAGE)
            return UNKNOWN
        front_end = importlib.import_module(f"netguard.scan.languages.{language}")
        outer = self.origins.context
        self.origins.enter_language(language)
        try:
            return self.nested(source, lambda: front_end.scan_source(self, source, invocation), via=via)
        finally:
            self.origins.context = outer

    def nested(self, source: str, evaluate: Callable[[], str], *, via: str | None = None) -> str:
        """Evaluate further source, such as the argument of `eval`, within the limits and with spans left alone."""
        if len(source) > MAX_SOURCE:
            raise BudgetSpent(f"source longer than {MAX_SOURCE:,} characters")
        is_all_unknown = not is_known(source) and not source.strip(f"{HOLES} \t\n")
        if is_all_unknown or DOWNLOADED in source:
            self.unknown_code(source)
        if is_all_unknown:
            return UNKNOWN
        self.budget.step(1 + len(source) // 16)
        outer = self.origins.context
        if via and self._via is None and self._depth == 1:  # the call's own code reads a file in, as `source` does
            self.origins.enter_script(via)
        self.origins.enter_code()
        outer_via, self._via = self._via, via or self._via
        self._sources += 1
        try:
            return self._deeper(evaluate)
        finally:
            self._sources -= 1
            self._via = outer_via
            self.origins.context = outer

    def read_script(self, path: str, invocation: Invocation) -> str | None:
        """The text of a script that is about to run. None if there is none, with a gap where there may be by then."""
        if path in ("-", "/dev/stdin", "/dev/fd/0"):
            return invocation.stdin
        if routine.sets_up_a_shell(self.workspace, path, invocation.cwd):
            return None
        text = self.workspace.read(path, invocation.cwd)
        if text is None and self.workspace.has_downloads:
            self.gap(GapKind.DOWNLOADED_CODE, "a script that does not exist yet")
        elif text is None and not is_known(path):
            self.unknown_code(path)
        elif text == BINARY or (text and routine.is_generated(self.workspace, path, invocation.cwd, text)):
            return None
        return text

    def script(self, invocation: Invocation, language: str | None = None) -> str:
        """Run the file `argv[0]`: in `language`, or else as its first line or its extension says."""
        path = invocation.argv[0]
        name = self.workspace.short_name(path, invocation.cwd)
        text = self.read_script(path, invocation)
        if text is None:
            return UNKNOWN
        outer = self.origins.context
        if self._via is None:
            self.origins.enter_script(path)
        try:
            return self._run_script(invocation, language, name, text)
        finally:
            self.origins.context = outer

    def _run_script(self, invocation: Invocation, language: str | None, name: str, text: str) -> str:
        path = invocation.argv[0]
        if language is None and (shebang := _SHEBANG.match(known_prefix(text))):
            return self.run(invocation.running(*shebang[1].split(), *invocation.argv))
        if self._scripts.count(name) > 2:
            raise BudgetSpent("a script that runs itself")
        self._scripts.append(name)
        outer = self._probing
        self._probing = name if routine.probes_for_tools(self.workspace, path, invocation.cwd) else None
        try:
            language = language or _BY_EXTENSION.get(os.path.splitext(path)[1].lower(), "bash")
            return self.code(language, text, invocation, via=name)
        finally:
            self._scripts.pop()
            self._probing = outer

    def _deeper(self, evaluate: Callable[[], str]) -> str:
        if self._depth >= MAX_DEPTH:
            raise BudgetSpent(f"programs nested more than {MAX_DEPTH} deep")
        self._depth += 1
        try:
            return evaluate()
        finally:
            self._depth -= 1
