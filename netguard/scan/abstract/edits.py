"""What the lines that are new since the last commit show. After most edits a file reaches what it reached before."""

import re
from abc import abstractmethod
from typing import NamedTuple

from netguard.scan.abstract import glances, libraries
from netguard.scan.abstract.objects import Unit
from netguard.scan.abstract.sources import Sources
from netguard.scan.driver import Scan
from netguard.scan.history.content import Cache
from netguard.scan.invocation import Invocation
from netguard.scan.values import is_known

_WORD = re.compile(r"\w+")

_EXACT_QUIET_STEPS = 4_000
_LARGEST_KEPT = 800_000  # characters of a file and its committed text together


class LightEdit(NamedTuple):
    """New lines that show no way out, and name no host."""

    added: str
    words: frozenset[str]
    brings_text: bool


_edits: Cache[tuple[str, str, str], LightEdit | None] = Cache(16)  # by the language, the text and the committed text


class Edits(Sources):
    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self.has_asked_a_stranger = False  # new code has called something that may fetch, for all that is known
        self.plain_edits: set[str | None] = set()  # light ones that give their old functions no new text to run
        self._earlier_findings = len(scan.trail)
        self._new_code: list[tuple[str, str | None]] = []  # the text and the path of all that is not the project's own
        self._plain_count = 0  # of those, as far as they have been found plain
        self._quiet_count = 0  # the same for showing no way out
        self._is_loud = False

    @staticmethod
    @abstractmethod
    def imported_names(source: str) -> set[str]:
        """The libraries that a module seems to import, at a glance."""

    @property
    def summarising(self) -> bool:
        """New code that only computes gains nothing from exact values, so it is summarised sooner."""
        return super().summarising or (self.steps > _EXACT_QUIET_STEPS and self._only_computes())

    def imported_clients(self, source: str) -> list[str]:
        return [name for name in self.imported_names(source) if libraries.connects(self.language, name)]

    def may_reach_out(self, source: str) -> bool:
        """At a glance: it has a URL, or names a way to connect or to run more code."""
        return glances.evaluates(source) or self.shows_a_way_out(source)

    def shows_a_way_out(self, source: str) -> bool:
        """The same, `eval` aside."""
        return glances.starts_a_program(source) or glances.has_url(source) or bool(self.imported_clients(source))

    def has_only_plain_text(self) -> bool:
        """The new code so far shows no way out but `eval`, and nothing in it reads or decodes."""
        if self.has_asked_a_stranger or len(self.scan.trail) > self._earlier_findings:
            return False
        for source, path in self._new_code[self._plain_count :]:
            if not self.is_plain(source, path):
                return False
            self._plain_count += 1
        return True

    def is_plain(self, source: str, path: str | None) -> bool:
        self.scan.budget.charge_copying(len(source))
        added = self.added_lines(source, path)
        return is_known(added) and not glances.brings_text(added) and not self.shows_a_way_out(added)

    def added_lines(self, source: str, path: str | None) -> str:
        """Those that the last commit does not have in this file."""
        old_lines = set(self.scan.workspace.committed_text(path).split("\n") if path else ())
        return "\n".join(line for line in source.split("\n") if line not in old_lines)

    def note_new_code(self, source: str, path: str | None) -> None:
        """For each text that runs and is not the project's own."""
        self._new_code.append((source, path))
        if path and (edit := self.light_edit(source, path)):
            self.light_edits.add(path)
            if not edit.brings_text:
                self.plain_edits.add(path)

    def light_edit(self, source: str, path: str) -> LightEdit | None:
        """None for a new file, or for an edit that may lead somewhere new."""
        if not (is_known(source) and (committed := self.scan.workspace.committed_text(path))):
            return None
        if len(source) + len(committed) < _LARGEST_KEPT:
            return _edits.get((self.language, source, committed), lambda _: self._weighed(source, path))
        return self._weighed(source, path)

    def _only_computes(self) -> bool:
        for source, _ in self._new_code[self._quiet_count :]:
            self._is_loud = self._is_loud or self.may_reach_out(source) or glances.changes_files(source)
            self._quiet_count += 1
        return not self._is_loud

    def _weighed(self, source: str, path: str) -> LightEdit | None:
        added = self.added_lines(source, path)
        words = frozenset(_WORD.findall(added))
        uses_a_client = not words.isdisjoint(_WORD.findall(" ".join(self.imported_clients(source))))
        if uses_a_client or glances.names_a_host(added) or self.may_reach_out(added):
            return None
        return LightEdit(added, words, glances.brings_text(added))
