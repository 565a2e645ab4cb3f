"""What the lines that are new since the last commit show. After most edits a file reaches what it reached before."""

import ast
import collections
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

_WORD = re.compile(r"[\w$]+")
_ASSIGNED = re.compile(r"^[ \t]*+(?>(?:(?:export|const|let|var) ++)*)([\w$]++)(?::[^=\n]*+| *+)=(?!=)", re.M)

_EXACT_QUIET_STEPS = 1_000
_COMPUTING_STEPS = 4_000
_LARGEST_KEPT = 800_000  # characters of a file and its committed text together


class Edit(NamedTuple):
    """The new lines of a file."""

    added: str
    words: frozenset[str]
    assigned: frozenset[str]  # the variables that they set
    is_light: bool  # the file is not new, and they show no way out and name no host
    brings_text: bool


_edits: Cache[tuple[str, str, str], Edit] = Cache(64)  # by the language, the text and the committed text


class Edits(Sources):
    def __init__(self, scan: Scan, invocation: Invocation, unit: Unit, size: int) -> None:
        super().__init__(scan, invocation, unit, size)
        self.has_asked_a_stranger = False  # new code has called something that may fetch, for all that is known
        self.plain_edits: set[str | None] = set()  # light ones that give their old functions no new text to run
        self.edits: dict[str | None, Edit] = {}  # of the files that run, except a program that is all new
        self._earlier_findings = len(scan.trail)
        self._unweighed: list[tuple[str, str | None]] = []  # the text and the path of code that is not the project's
        self._is_all_plain = self._only_computes = True  # of the new code that has been weighed

    @staticmethod
    @abstractmethod
    def imported_names(source: str) -> set[str]:
        """The libraries that a module seems to import, at a glance."""

    @property
    def summarising(self) -> bool:
        """New code that only computes gains nothing from exact values, so it is summarised sooner."""
        if super().summarising:
            return True
        if self.steps <= _EXACT_QUIET_STEPS:
            return False
        self._weigh_new_code()
        return self._only_computes

    @property
    def has_computed_enough(self) -> bool:
        """A program of one file that only computes has taken so many steps that no function is read again."""
        if self.steps <= _COMPUTING_STEPS or not self.source or self.main.unit.file.is_projects:
            return False
        self._weigh_new_code()
        return self._only_computes

    @classmethod
    def imported_clients(cls, source: str) -> list[str]:
        return [name for name in cls.imported_names(source) if libraries.connects(cls.language, name)]

    def may_reach_out(self, source: str) -> bool:
        """At a glance: it has a URL, or names a way to connect or to run more code."""
        return glances.evaluates(source) or self.shows_a_way_out(source)

    def shows_a_way_out(self, source: str) -> bool:
        """The same, `eval` aside."""
        return glances.starts_a_program(source) or glances.has_url(source) or bool(self.imported_clients(source))

    def had_its_way_out(self, path: str | None) -> bool:
        """The file showed one before it was edited, and the new lines bring in no further network library."""
        if path is None or path not in self.edits:
            return False
        committed = self.scan.workspace.committed_text(path)
        gained = set(self.imported_clients(self.edits[path].added)).difference(self.imported_clients(committed))
        return not gained and self.shows_a_way_out(committed)

    def has_only_plain_text(self) -> bool:
        """The new code so far shows no way out but `eval`, and nothing in it reads or decodes."""
        if self.has_asked_a_stranger or len(self.scan.trail) > self._earlier_findings:
            return False
        self._weigh_new_code()
        return self._is_all_plain

    def is_plain(self, source: str, path: str | None) -> bool:
        self.scan.budget.charge_copying(len(source))
        added = self.added_lines(source, path)
        return is_known(added) and not glances.brings_text(added) and not self.shows_a_way_out(added)

    def added_lines(self, source: str, path: str | None) -> str:
        return self._edit(source, path).added if path and self.scan.workspace.committed_text(path) else source

    def note_new_code(self, source: str, path: str | None) -> None:
        """For each text that runs and is not the project's own."""
        self._unweighed.append((source, path))
        if not (path and is_known(source)):
            return
        if path == self.main.unit.path and not self.scan.workspace.committed_text(path):
            return
        edit = self.edits[path] = self._edit(source, path)
        if edit.is_light:
            self.light_edits.add(path)
            if not edit.brings_text:
                self.plain_edits.add(path)

    def is_new_call(self, node: ast.Call) -> bool:
        """The new lines of the running file name all of `a.b.c(x)`, or set its `x`."""
        if (edit := self.edits.get(self.scope.unit.path)) is None:
            return False
        if any(type(one) is ast.Name and one.id in edit.assigned for one in node.args):
            return True
        part = node.func
        while type(part) is ast.Attribute and part.attr in edit.words:
            part = part.value
        if type(part) is ast.Name:
            return part.id in edit.words
        return part is not node.func and type(part) is not ast.Attribute

    def _weigh_new_code(self) -> None:
        while self._unweighed:
            source, path = self._unweighed[-1]
            if self._is_all_plain:
                self._is_all_plain = self.is_plain(source, path)
            if self._only_computes:
                self._only_computes = not (self.may_reach_out(source) or glances.changes_files(source))
            self._unweighed.pop()  # only now, as weighing may spend the budget

    def _edit(self, source: str, path: str) -> Edit:
        committed = self.scan.workspace.committed_text(path)
        if len(source) + len(committed) >= _LARGEST_KEPT:
            return self._compare_texts(source, committed)
        return _edits.get((self.language, source, committed), lambda _: self._compare_texts(source, committed))

    def _compare_texts(self, source: str, committed: str) -> Edit:
        added = _added_lines(source, committed) if committed else source
        words, assigned = frozenset(_WORD.findall(added)), frozenset(_ASSIGNED.findall(added))
        if not committed:
            return Edit(added, words, assigned, is_light=False, brings_text=True)
        uses_a_client = not words.isdisjoint(_WORD.findall(" ".join(self.imported_clients(source))))
        is_light = not (uses_a_client or glances.names_a_host(added) or self.may_reach_out(added))
        return Edit(added, words, assigned, is_light, glances.brings_text(added))


def _added_lines(source: str, committed: str) -> str:
    """Those that the last commit does not have in this file, or has less often."""
    lines = source.split("\n")
    now, before = collections.Counter(lines), collections.Counter(committed.split("\n"))
    return "\n".join([line for line in lines if now[line] > before.get(line, 0)])
