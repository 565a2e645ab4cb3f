"""Read a makefile into variables and rules, as GNU make's first phase does."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from netguard.scan.driver import Scan
from netguard.scan.handlers.build.expansion import Expander, Variable, closing, match_stem, split_arguments
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import inputs, notes, settings
from netguard.scan.values import is_known

_LINE = re.compile(r"(?>(?:[^\\\n]++|\\.|\\\Z)+)", re.S)
_COMMENT = re.compile(r"(?<!\\)#.*", re.S)
_SEPARATOR = re.compile(r"\$[({]|:{1,3}=|[?+!]?=|::?")
_PREFIXES = re.compile(r"(?:(?:export|override|private)[ \t]+(?![:?+!]*=))*")
_DEFINE = re.compile(r"define[ \t]+(\S+?)[ \t]*(:{1,3}=|[?+!]?=)?$")
_CONDITION = re.compile(r"(else[ \t]+)?(ifn?eq|ifn?def)\b[ \t]*(.*)|else$|endif\b")


class Rule(NamedTuple):
    prerequisites: list[str]
    recipe: list[str]
    via: str | None
    stem: str = ""


class Makefile:
    """`choose` settles a condition whose value is not known. `outputs` keeps each `$(shell ...)` between readings."""

    def __init__(
        self, scan: Scan, invocation: Invocation, choose: Callable[[str], bool], outputs: dict[str, str]
    ) -> None:
        self._scan = scan
        self._invocation = invocation
        self._choose = choose
        self._recipe: list[str] | None = None  # of the rule being read
        # By short name, each changed file that a committed one includes, and the reverse.
        self._other_kind: dict[str | None, str] = {}
        self.expander = Expander(scan, invocation, self.evaluate, outputs)
        self.rules: dict[str, list[Rule]] = {}
        self.patterns: list[tuple[str, Rule]] = []
        self.specific: dict[str, list[tuple[str, str, str]]] = {}  # assignments that hold for one target
        self.exported: set[str] = set()
        self.always: set[str] = set()  # the targets of `::` rules, which may run whatever the times of the files
        self.missing: list[str] = []  # included files, which make tries to build
        self.first_goal: str | None = None

    def read(self, path: str) -> None:
        workspace, cwd, expander = self._scan.workspace, self._invocation.cwd, self.expander
        content = settings.given(self._scan, self._invocation, path)
        if not content:
            self.missing.append(path)
        elif notes.is_first(self._scan, "makefile", self, path, len(expander.variables)):
            self.assign("MAKEFILE_LIST", "+=", path)
            outer, expander.via = expander.via, workspace.short_name(path, cwd)
            if workspace.is_projects(path, cwd) != self._scan.in_project_code:
                self._other_kind[expander.via] = path
            self.in_file(expander.via, lambda: self.evaluate(content))
            expander.via = outer

    def in_file(self, name: str | None, evaluate: Callable[[], None]) -> None:
        """A file that the agent has changed is read in full, though a committed makefile includes it."""

        def printing_nothing() -> str:
            evaluate()
            return ""

        if name in self._other_kind:
            self._scan.in_file(self._other_kind[name], self._invocation.cwd, printing_nothing)
        else:
            evaluate()

    def evaluate(self, content: str) -> None:
        branches: list[bool | None] = []  # None once an earlier branch was taken, or inside one that was not
        lines = (found[0] for found in _LINE.finditer(content))
        self._recipe = None
        for line in lines:
            self._scan.budget.step()
            prefix = self.expander.variables.get(".RECIPEPREFIX")
            if self._recipe is not None and line[0] == ((prefix and prefix.text[:1]) or "\t"):
                if all(branches):
                    self._recipe.append(line[1:].replace("\\\n\t", "\\\n"))
                continue
            line = " ".join(map(str.strip, line.split("\\\n")))
            bare = _COMMENT.sub("", line).strip() if "#" in line else line
            modifiers = found[0] if (found := _PREFIXES.match(bare)) else ""
            if condition := _CONDITION.match(bare):
                self._branch(branches, condition)
            elif definition := _DEFINE.match(bare, len(modifiers)):
                body = "\n".join(_until_endef(lines))
                if all(branches):
                    self.assign(self.expander.expand(definition[1]), definition[2] or "=", body, modifiers)
            elif bare and all(branches):
                self._statement(bare[len(modifiers) :], modifiers, line)
        self._recipe = None

    def assign(self, name: str, operator: str, text: str, modifiers: str = "", *, local: bool = False) -> None:
        expander = self.expander
        old = expander.find(name)
        if "export" in modifiers:
            self.exported.add(name)
        if old and old.origin == "command line" and "override" not in modifiers:
            return
        if operator == "?=" and old:
            return
        if operator == "+=" and old:
            new = Variable(f"{old.text} {expander.expand(text) if old.is_expanded else text}".lstrip(), old.is_expanded)
            self._scan.budget.text(new.text)
        elif operator == "!=":
            new = Variable(expander.shell(expander.expand(text)), True)
        else:
            new = Variable(expander.expand(text), True) if operator.startswith(":") else Variable(text)
        if local:
            expander.locals[name] = new
        else:
            expander.define(name, new)

    def _branch(self, branches: list[bool | None], found: re.Match[str]) -> None:
        if found[0] == "endif":
            del branches[-1:]
        elif not found[0].startswith("else"):
            branches.append(self._holds(found[2], found[3]) if all(branches) else None)
        elif branches:
            was_waiting = branches[-1] is False
            branches[-1] = (not found[2] or self._holds(found[2], found[3])) if was_waiting else None

    def _holds(self, kind: str, text: str) -> bool:
        if kind.endswith("def"):
            variable = self.expander.find(self.expander.expand(text).strip())
            left, right, is_equal = variable.text if variable else "", "", kind == "ifndef"
        else:
            sides = split_arguments(text[1:-1], "(", 2) if text.startswith("(") else inputs.split(text)
            left, right = (self.expander.expand(side).strip() for side in [*sides, "", ""][:2])
            is_equal = kind == "ifeq"
        return (left == right if is_known(left + right) else self._choose(f"{left}\n{right}\n{text}")) == is_equal

    def _statement(self, text: str, modifiers: str, whole: str) -> None:
        word, _, rest = text.replace("\t", " ").partition(" ")
        separator = _separator(text)
        self._recipe = None
        if separator and separator[0].endswith("="):
            name = self.expander.expand(text[: separator.start()]).strip()
            self.assign(name, separator[0], text[separator.end() :].lstrip().replace("\\#", "#"), modifiers)
        elif word in ("include", "-include", "sinclude"):
            for pattern in self.expander.expand(rest).split():
                self._include(pattern, is_needed=word == "include")
        elif separator:
            self._rule(text[: separator.start()], text[separator.end() :], whole, separator[0])
        elif "export" in modifiers or text == "export":
            self.exported.update(self.expander.expand(text).split() if modifiers else ["*"])
        elif "$" in text and ":" in (expanded := self.expander.expand(text)):
            self.evaluate(expanded.replace("$", "$$"))

    def _include(self, pattern: str, *, is_needed: bool) -> None:
        if pattern.endswith(".d"):  # a compiler's dependency lists hold no recipes, and there may be thousands
            return
        if is_known(pattern):
            for path in settings.matching(self._scan, pattern, self._invocation.cwd) or [pattern]:
                self.read(path)
        elif is_needed:
            self._scan.unknown_code(pattern)

    def _rule(self, left: str, right: str, whole: str, colons: str) -> None:
        targets = self.expander.expand(left).removesuffix("&").split()
        if colons == "::":
            self.always.update(target.removeprefix("./") for target in targets)
        right, semicolon, _ = right.partition(";")
        if (inner := _separator(right)) and inner[0].endswith("="):
            *modifiers, name = right[: inner.start()].split() or [""]
            self.exported.update([name] if "export" in modifiers else [])
            for target in targets:
                self.specific.setdefault(target, []).append((name, inner[0], right[inner.end() :].strip()))
            return
        shape, _, listed = self.expander.expand(right).rpartition(":")
        prerequisites = listed.replace("|", " ").split()
        self._recipe = recipe = [whole.partition(";")[2]] if semicolon else []
        self._scan.budget.charge_items(len(targets) * len(prerequisites) // 2)
        for target in targets:
            if "%" in target:
                self.patterns.append((target, Rule(prerequisites, recipe, self.expander.via)))
                continue
            stem = (match_stem(shape.strip(), target) if shape else None) or ""
            own = [word.replace("%", stem, 1) for word in prerequisites] if shape else prerequisites
            self.rules.setdefault(target.removeprefix("./"), []).append(Rule(own, recipe, self.expander.via, stem))
            if not self.first_goal and (not target.startswith(".") or "/" in target):
                self.first_goal = target


def _separator(text: str) -> re.Match[str] | None:
    """The first colon or assignment outside any reference."""
    position = 0
    while (found := _SEPARATOR.search(text, position)) and found[0][0] == "$":
        position = closing(text, found.end() - 1)
    return found


def _until_endef(lines: Iterator[str]) -> Iterator[str]:
    depth = 1
    for line in lines:
        first_word = line.split(maxsplit=1)[:1]
        if first_word == ["define"]:
            depth += 1
        elif first_word == ["endef"]:
            depth -= 1
        if depth == 0:
            return
        yield line
