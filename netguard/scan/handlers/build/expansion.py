"""GNU make's variables and functions, over partly known text."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, launch
from netguard.scan.values import UNKNOWN, derived, is_known

_BRACKETS = {"(": re.compile(r"[(),]"), "{": re.compile(r"[{},]")}
_CALL = re.compile(r"([a-z-]+)[ \t]+(.*)", re.S)
# make reads an unset variable as empty. One with such a name is more likely set where the scan cannot see.
_NAMES_A_PLACE = re.compile(r"(?:HOST|HOSTNAME|URL|URI|SERVER|REGISTRY|ENDPOINT|DOMAIN|REMOTE|ADDR)$", re.I)
_BUILT_IN = {
    "MAKE": "make", "CC": "cc", "CXX": "g++", "CPP": "cc -E", "AR": "ar", "AS": "as", "LD": "ld", "RM": "rm -f",
    "LEX": "lex", "YACC": "yacc", "FC": "f77", "SHELL": "/bin/sh", "MAKE_VERSION": "4.3", "MAKELEVEL": "0",
}  # fmt: skip


class Variable(NamedTuple):
    text: str
    is_expanded: bool = False  # set with `:=`
    origin: str = "file"


def match_stem(pattern: str, word: str) -> str | None:
    before, percent, after = pattern.partition("%")
    if not percent:
        return "" if pattern == word else None
    fits = len(word) >= len(before) + len(after) and word.startswith(before) and word.endswith(after)
    return word[len(before) : len(word) - len(after)] if fits else None


def _patsubst(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, match_stem(pattern.strip(), word)) for word in text.split())
    return " ".join(word if stem is None else replacement.strip().replace("%", stem, 1) for word, stem in stems)


def _filter(patterns: str, text: str, *, keep: bool) -> str:
    plain = set(patterns.split())
    wild = [pattern for pattern in plain if "%" in pattern]
    if not is_known(patterns):
        return UNKNOWN
    matches = (word in plain or any(match_stem(one, word) is not None for one in wild) for word in text.split())
    return " ".join(word for word, hit in zip(text.split(), matches, strict=True) if hit == keep or not is_known(word))


def _words(first: str, last: str, text: str) -> str:
    if not (first.strip().isdecimal() and last.strip().isdecimal()):
        return UNKNOWN
    return " ".join(text.split()[int(first) - 1 : int(last)])


def _findstring(part: str, text: str) -> str:
    if part in text:
        return part
    return "" if is_known(part + text) else UNKNOWN


def _each(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(map(change, text.split()))


_PURE: dict[str, tuple[int, Callable[..., str]]] = {
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text + new),
    "patsubst": (3, _patsubst),
    "strip": (1, _each(str)),
    "findstring": (2, _findstring),
    "filter": (2, lambda patterns, text: _filter(patterns, text, keep=True)),
    "filter-out": (2, lambda patterns, text: _filter(patterns, text, keep=False)),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "word": (2, lambda position, text: _words(position, position, text) if is_known(text) else derived(text)),
    "wordlist": (3, _words),
    "words": (1, lambda text: str(len(text.split())) if is_known(text) else UNKNOWN),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "dir": (1, _each(lambda word: word[: word.rfind("/") + 1] or "./")),
    "notdir": (1, _each(os.path.basename)),
    "suffix": (1, _each(lambda word: os.path.splitext(word)[1])),
    "basename": (1, _each(lambda word: os.path.splitext(word)[0])),
    "addprefix": (2, lambda prefix, text: " ".join(prefix + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix for word in text.split())),
    "join": (2, lambda left, right: " ".join(map("".join, zip(left.split(), right.split(), strict=False)))),
    **dict.fromkeys(("info", "warning", "error"), (1, lambda text: "")),
    **dict.fromkeys(("file", "flavor", "let", "intcmp", "guile"), (1, derived)),
}


def split_arguments(text: str, opening: str = "(", most: int = 0) -> list[str]:
    """At the commas outside brackets; the last of `most` arguments takes the rest."""
    parts: list[str] = []
    depth = start = 0
    for found in _BRACKETS[opening].finditer(text):
        if found[0] != ",":
            depth += 1 if found[0] == opening else -1
        elif depth == 0 and len(parts) + 1 != most:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def closing(text: str, start: int) -> int:
    """The place of the bracket that closes the one at `start`, or else the end."""
    depth = 0
    for found in _BRACKETS[text[start]].finditer(text, start):
        if found[0] != ",":
            depth += 1 if found[0] == text[start] else -1
            if depth == 0:
                return found.start()
    return len(text)


class Expander:
    def __init__(
        self, scan: Scan, invocation: Invocation, evaluate: Callable[[str], None], outputs: dict[str, str]
    ) -> None:
        self._scan = scan
        self._invocation = invocation
        self._evaluate = evaluate  # reads text as further lines of the makefile
        self._open: set[str] = set()
        self._read: set[str] = set()  # the names looked up by the expansion in progress
        self._values: dict[tuple[str, bool], tuple[str, set[str]]] = {}  # expansions, with the names behind them
        self._outputs = outputs
        self.variables: dict[str, Variable] = {"CURDIR": Variable(invocation.cwd, True)}
        self.locals: dict[str, Variable] = {}  # automatic and target-specific variables, and a call's arguments
        self.in_recipe = False
        self.via: str | None = None

    def define(self, name: str, variable: Variable) -> None:
        self.variables[name] = variable
        self._values.clear()

    def find(self, name: str) -> Variable | None:
        self._read.add(name)
        if found := self.locals.get(name) or self.variables.get(name):
            return found
        if (value := self._invocation.env.get(name)) is not None and name != "SHELL":
            return Variable(value, True, "environment")
        return Variable(_BUILT_IN[name], True, "default") if name in _BUILT_IN else None

    def value(self, name: str) -> str:
        if (variable := self.find(name)) is None:
            return UNKNOWN if not is_known(name) or (self.in_recipe and _NAMES_A_PLACE.search(name)) else ""
        if variable.is_expanded:
            return conceal_variable(name, variable.text)
        if name in self._open:
            return ""
        # Hundreds of rules may name one long list, which is the same for each unless it reads `$@` or the like.
        kept = self._values.get((name, self.in_recipe))
        if kept is None or not kept[1].isdisjoint(self.locals):
            outer, self._read = self._read, {name}
            self._open.add(name)
            kept = self.expand(variable.text), self._read
            self._open.discard(name)
            self._read = outer
            if kept[1].isdisjoint(self.locals):
                self._values[name, self.in_recipe] = kept
        self._read |= kept[1]
        return conceal_variable(name, kept[0])

    def expand(self, text: str) -> str:
        return self._scan.budget.text("".join(self._pieces(text))) if "$" in text else text

    def shell(self, source: str) -> str:
        if source not in self._outputs:
            output = launch.shell(self._scan, replace(self._invocation, captured=True), source, via=self.via)
            output = inputs.one_program(source, output)
            self._outputs[source] = output.strip("\n").replace("\n", " ")
        return self._outputs[source]

    def _pieces(self, text: str) -> Iterator[str]:
        position = 0
        while (dollar := text.find("$", position)) >= 0:
            self._scan.budget.step()
            yield text[position:dollar]
            mark, position = text[dollar + 1 : dollar + 2], dollar + 2
            if mark in _BRACKETS:
                position = closing(text, dollar + 1) + 1
                self._scan.budget.charge_items(position - dollar)
                yield self._reference(text[dollar + 2 : position - 1], mark)
            else:
                yield "$" if mark == "$" else self.value(mark)
        yield text[position:]

    def _reference(self, inner: str, opening: str) -> str:
        if (call := _CALL.fullmatch(inner)) and (result := self._function(call[1], call[2], opening)) is not None:
            return result
        name, colon, change = self.expand(inner).partition(":")
        if not colon:
            return self.value(name)
        old, _, new = change.partition("=")
        return _patsubst(*((old, new) if "%" in old else (f"%{old}", f"%{new}")), self.value(name))

    def _function(self, name: str, text: str, opening: str) -> str | None:
        if name in _PURE:
            count, function = _PURE[name]
            given = [self.expand(part) for part in split_arguments(text, opening, count)]
            if count > 1:  # each word of the first argument may be tried on each of the last
                self._scan.budget.charge_appending(4 * len(given[0]) * len(given[-1]))
            return function(*given) if len(given) == count else UNKNOWN
        if name in ("if", "or", "and", "foreach", "call"):
            return self._control(name, split_arguments(text, opening, 3 if name in ("if", "foreach") else 0))
        argument = self.expand(text)
        workspace, cwd = self._scan.workspace, self._invocation.cwd
        if name == "shell":
            return self.shell(argument)
        if name == "eval":
            self._evaluate(argument)
            return ""
        if name == "wildcard":
            found = [workspace.glob(pattern, cwd) for pattern in argument.split()]
            return " ".join(UNKNOWN if paths is None else " ".join(paths) for paths in found if paths != [])
        if name in ("abspath", "realpath"):
            return " ".join(workspace.resolve(word, cwd) for word in argument.split())
        if name in ("origin", "value"):
            variable = self.find(argument) or Variable("", origin="undefined")
            return variable.origin if name == "origin" else variable.text
        return None

    def _control(self, name: str, parts: list[str]) -> str:
        if name == "call":
            function, *given = map(self.expand, parts)
            body = self.find(function.strip()) or Variable("")
            return self._with({str(at): value for at, value in enumerate([function, *given, *[""] * 9])}, body.text)
        if name == "foreach":
            variable, words, body_text = [*parts, "", ""][:3]
            return " ".join(
                self._with({self.expand(variable).strip(): word}, body_text) for word in self.expand(words).split()
            )
        if name == "if":
            was_in_recipe, self.in_recipe = self.in_recipe, False
            condition = self.expand(parts[0]).strip()
            self.in_recipe = was_in_recipe
            then, otherwise = [*parts[1:], "", ""][:2]
            if is_known(condition):
                return self.expand(then if condition else otherwise)
            return " ".join(filter(None, (self.expand(then), self.expand(otherwise))))
        result = ""
        for part in parts:
            result = self.expand(part).strip()
            is_settled = bool(result) if name == "or" else not result
            if is_settled:
                break
        return result

    def _with(self, values: dict[str, str], text: str) -> str:
        outer = self.locals
        self.locals = outer | {name: Variable(value, True, "automatic") for name, value in values.items()}
        try:
            return self.expand(text)
        finally:
            self.locals = outer
