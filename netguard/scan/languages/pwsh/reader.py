"""The lowest layer of the parser: position, blanks, variables, type names and strings.

PowerShell has no tokens apart from its grammar, as `a-b` is one word or three by where it stands.
"""

import re
from abc import ABC, abstractmethod

from netguard.scan.budget import Budget, BudgetSpent
from netguard.scan.languages.pwsh.nodes import Body, Const, Group, Node, Text, Variable

MAX_NESTING = 60

_SMART_QUOTES = str.maketrans("“”„‘’‚‛", "\"\"\"''''")
_SMART_DASH = re.compile(r"(?<![\w.])[–—―]")
_BLANKS = re.compile(r"(?>(?:[^\S\n]+|`\n|<#.*?(?:#>|\Z)|#[^\n]*)*)", re.S)
_LINES = re.compile(r"(?>(?:\s+|`\n|<#.*?(?:#>|\Z)|#[^\n]*)*)", re.S)
_VARIABLE = re.compile(r"[$@](?:(\w+):(?!:)(?=[\w?]))?(\w(?:\w|\?(?![.\[?]))*|[$?^])|\$\{(?:(\w+):)?((?:[^}`]|`.)+)\}")
_SINGLE = re.compile(r"'((?>(?:[^']+|'')*))'")
_HERE_OPENING = re.compile(r"@(['\"])[^\S\n]*\n")
_PLAIN_IN_STRING = re.compile(r'[^"`$]+')
_ESCAPE = re.compile(r"`(?:u\{((?:10|0?[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}|(.))", re.S)
_ESCAPES = {"0": "\0", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_BRACKET = re.compile(r"[()]")
_ESCAPED_QUOTE = re.compile(r'[`"]"')
_TYPE = re.compile(r"\[\s*([^\W\d][\w.+`]*)\s*")
_TYPE_TAIL = re.compile(r"[\w.+`,=\s-]*([\[\]])")


class ParseError(Exception):
    pass


class Reader(ABC):
    def __init__(self, source: str, budget: Budget) -> None:
        if not source.isascii():
            source = _SMART_DASH.sub("-", source.translate(_SMART_QUOTES)).replace("\ufeff", " ")
        # Lengths stay as they are, for spans. A lone carriage return ends a line, and so a comment.
        self.source = re.sub(r"`\r\n", " `\n", source).replace("\r\n", " \n").replace("\r", "\n")
        self.position = 0
        self._budget = budget
        self._nesting = 0

    @abstractmethod
    def statements(self, closing: str) -> Body:
        """Up to and including `closing`."""

    def peek(self) -> str:
        """The next character on this line that is not blank, or nothing at the end."""
        next_character = self.source[self.position : self.position + 1]
        if next_character in "`<#" or next_character.isspace():
            self.match(_BLANKS)
            return self.source[self.position : self.position + 1]
        return next_character

    def skip_lines(self) -> str:
        self.match(_LINES)
        return self.source[self.position : self.position + 1]

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.position):
            self.position = found.end()
        return found

    def need(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self.match(pattern):
            return found
        raise ParseError

    def ahead(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match on this line or a later one, or else stay."""
        start = self.position
        self.skip_lines()
        if not (found := self.match(pattern)):
            self.position = start
        return found

    def take(self, text: str) -> bool:
        if found := self.source.startswith(text, self.position):
            self.position += len(text)
        return found

    def expect(self, text: str) -> None:
        self.skip_lines()
        if not self.take(text):
            raise ParseError

    def descend(self) -> None:
        self._nesting += 1
        self._budget.step()
        if self._nesting > MAX_NESTING:
            raise BudgetSpent(f"PowerShell nested more than {MAX_NESTING} deep")

    def ascend(self) -> None:
        self._nesting -= 1

    def variable(self) -> Variable | None:
        found = self.match(_VARIABLE)
        if not found:
            return None
        scope, name = (found[1] or found[3] or "").lower(), found[2] or found[4].replace("`", "")
        return Variable(scope, name if scope == "env" else name.lower())

    def type_name(self) -> tuple[str, bool]:
        """The name without `System.` or generic arguments, and whether an attribute's arguments follow it."""
        name = self.need(_TYPE)[1].lower().removeprefix("system.")
        if self.take("("):
            return name, True
        name += "[]" if self.source.startswith("[]", self.position) else ""
        depth = 1
        while depth:
            depth += 1 if self.need(_TYPE_TAIL)[1] == "[" else -1
        return name, False

    def string(self) -> Node | None:
        first = self.source[self.position : self.position + 1]
        if first == "'":
            return Const(self.need(_SINGLE)[1].replace("''", "'"))
        if self.take('"'):
            return self._expandable(None)
        opening = self.match(_HERE_OPENING)
        if not opening:
            return None
        start, end = self.position, self.source.find(f"\n{opening[1]}@", self.position - 1)
        if end < 0:
            raise ParseError
        text = Const(self.source[start:end].replace(" \n", "\n").rstrip(" "))
        node = text if opening[1] == "'" else self._expandable(end)
        self.position = end + 3
        return node

    def _expandable(self, end: int | None) -> Node:
        """Up to the closing quote, or to `end` in a here-string."""
        parts: list[Node] = []
        while end is None or self.position < end:
            if plain := _PLAIN_IN_STRING.match(self.source, self.position, end or len(self.source)):
                self.position = plain.end()
                text = plain[0].replace(" \n", "\n")
                parts.append(Const(text.removesuffix(" ") if self.position == end else text))
            elif not self.take('"'):
                parts.append((end is None and self._requoted()) or self.expansion())
            elif end is None and not self.take('"'):
                break
            else:
                parts.append(Const('"'))
        return joined(parts)

    def _requoted(self) -> Node | None:
        """Within a string, `$(...)` ends where its brackets balance, and an escaped quote in it is a plain one."""
        if not self.source.startswith("$(", self.position):
            return None
        start, depth = self.position + 2, 1
        for bracket in _BRACKET.finditer(self.source, start):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                break
        else:
            raise ParseError
        text = _ESCAPED_QUOTE.sub('"', written := self.source[start : bracket.end()])
        if text == written:
            return None
        self._budget.charge_copying(start)
        outer, self.source, self.position = self.source, text.rjust(start + len(text)), start
        body = self.statements(")")
        self.source, self.position = outer, start + len(written)
        return Group("$(", body)

    def expansion(self) -> Node:
        """What a backtick or a dollar sign starts, within a string or a word."""
        if escape := self.match(_ESCAPE):
            return Const(chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2]))
        if self.take("$("):
            return Group("$(", self.statements(")"))
        if variable := self.variable():
            return variable
        if self.take("$") or self.take("`"):
            return Const("$")
        raise ParseError


def joined(parts: list[Node]) -> Node:
    if all(type(part) is Const for part in parts):
        return Const("".join([part[0] for part in parts]))
    return Text(parts)
