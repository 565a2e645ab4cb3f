"""Reading words: quotes, escapes and the `$` forms (Bash Reference Manual, 3.1.2 and 3.5)."""

import re
from abc import ABC, abstractmethod

from netguard.scan.budget import NestedTooDeeply
from netguard.scan.escapes import unescape
from netguard.scan.languages.bash import zsh_words
from netguard.scan.languages.bash.syntax import (
    Arithmetic,
    Command,
    Parameter,
    ParseError,
    Part,
    ProcessSubstitution,
    Quoted,
    Substitution,
    Word,
)
from netguard.scan.values import UNKNOWN

_PLAIN_WORD = re.compile(r"[^ \t\n|&;()<>\\'\"$`*?\[{~]++(?=[ \t\n|&;)]|[<>](?!\()|\Z)")
_UNQUOTED = re.compile(r"[^ \t\n|&;()<>\\'\"$`]+")
_IN_QUOTES = re.compile(r'[^\\"$`]+')
_ENCLOSED = re.compile(r"[^\\'\"$`(){}\[\]/:<>]+")
_ANSI_C = re.compile(r"'((?>(?:[^'\\]++|\\.)*))'", re.S)
_RUNS_NOTHING = re.compile(r"[ \t]*[|)][^\n]*")  # as between the backticks of grep "`a|`|b`", in any shell
_BACKTICKS = re.compile(r"`((?>(?:[^`\\]++|\\.)*))`", re.S)
_CONTINUATIONS = re.compile(r"(?:\\\n)*")
_NAME = re.compile(r"[A-Za-z_](?:\w|\\\n)*|[0-9@*#?$!-]", re.A)
_BRACED_NAME = re.compile(r"([#!](?=[\w@*#]))?([A-Za-z_]\w*|[0-9]+|[@*#?$!-])", re.A)
_ZSH_FLAGS = re.compile(r"(?:\(((?>(?:[sj]([:./_|]).*?\2|[^)\n])*))\))?([=~^+]*)")
_ZSH_SPLITS = re.compile(r"([=~])([A-Za-z_]\w*)")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|@|:|")
_MAX_BRACKETS = 100  # each `((` is tried as arithmetic first, which reads all that it encloses
_CLOSERS = {"(": ")", "[": "]"}


class WordReader(ABC):
    has_bare_subscripts = False  # `$name[1]` is an element, as in zsh

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def substitution_body(self, closer: str) -> Command:
        """Parse commands up to and including `closer`."""

    @abstractmethod
    def parse_apart(self, source: str) -> Command:
        """Parse the text between backticks."""

    def word(self, *, regex: bool = False) -> Word | None:
        source = self.source
        if not regex and (found := _PLAIN_WORD.match(source, self.position)):
            self.position = found.end()
            return found[0]
        parts: list[Part] = []
        while character := source[self.position : self.position + 1]:
            if found := _UNQUOTED.match(source, self.position):
                self.position = found.end()
                _add_text(parts, found[0])
            elif character in "\\'\"$`":
                self._special(character, parts, quoted=False)
            elif character in "<>" and source.startswith("(", self.position + 1):
                self._process_substitution(parts)
            elif character == "(" and (regex or _opens_pattern_list(parts)):
                self._pattern_list(parts)
            elif regex and character in "|<>":
                self.position += 1
                parts.append(character)
            elif not self._more_of_word(parts):
                break
        return parts or None

    def _more_of_word(self, parts: list[Part]) -> bool:
        """Where bash's word ends, read on if another shell's does not."""
        return False

    def _pattern_list(self, parts: list[Part]) -> None:
        """bash's `*(a|b)`. To zsh, `*(e:'command':)` is any file for which the command succeeds."""
        found = zsh_words.qualifiers(self.source, self.position)
        if found and (found[1] or self.has_bare_subscripts):
            self._qualifiers(parts)
        else:
            self.position += 1
            parts += ["(", *self.enclosed(")", opener="("), ")"]
            self.position += 1

    def _qualifiers(self, parts: list[Part]) -> bool:
        """zsh's `*.py(N.om)`. They only narrow what the pattern matches, so they are left out."""
        if not (found := zsh_words.qualifiers(self.source, self.position)):
            return False
        self.position, code, renames = found
        if renames:
            parts[:0] = [Quoted(UNKNOWN), *(Substitution(self.parse_apart(each), quoted=True) for each in code)]
        return True

    def quoted_text(self, closer: str) -> list[Part]:
        """The inside of double quotes; or, with no closer, of a here-document."""
        parts: list[Part] = []
        source = self.source
        while (character := source[self.position : self.position + 1]) != closer:
            if found := _IN_QUOTES.match(source, self.position):
                self.position = found.end()
                parts.append(Quoted(found[0]))
            elif not character:
                raise ParseError("an unclosed quote")
            elif character == '"' or (
                character == "\\" and source[self.position + 1 : self.position + 2] not in f"$`\\\n{closer}"
            ):
                self.position += 1
                parts.append(Quoted(character))
            else:
                self._special(character, parts, quoted=True)
        self.position += len(closer)
        return parts or [Quoted("")]

    def enclosed(self, closers: str, *, opener: str = "", quoted: bool = False) -> list[Part]:
        """Text up to one of `closers`, which is left unread. Each `opener` on the way needs a closer of its own."""
        parts: list[Part] = []
        source, depth = self.source, 0
        while character := source[self.position : self.position + 1]:
            if character in closers and not depth:
                return parts
            if character == "'" and quoted:
                # Within "${x:-'...'}" the quotes stay as text, and what they enclose is still expanded.
                parts += [Quoted("'"), *type(self)(self._single_quoted()).quoted_text(""), Quoted("'")]
            elif character in "\\'\"$`":
                self._special(character, parts, quoted)
            elif character in "<>" and closers[-1] == "}" and not quoted and source.startswith("(", self.position + 1):
                self._process_substitution(parts)
            else:
                text = found[0] if (found := _ENCLOSED.match(source, self.position)) else character
                if text in (opener, _CLOSERS.get(opener)):
                    depth += 1 if text == opener else -1
                    if depth > _MAX_BRACKETS:
                        raise NestedTooDeeply(f"brackets nested more than {_MAX_BRACKETS} deep")
                self.position += len(text)
                _add_text(parts, text)
        raise ParseError(f"a missing `{closers[-1]}`")

    def arithmetic(self) -> list[Part] | None:
        """At `((`: the expression, or None where this opens two subshells, as in `((a); b)`."""
        start = self.position
        if start not in self._not_arithmetic:
            self.position += 2
            try:
                parts = self.enclosed(")", opener="(", quoted=True)
                if self.source.startswith("))", self.position):
                    self.position += 2
                    return parts
            except ParseError:
                pass
            self._not_arithmetic.add(start)  # trying again at each level of nesting would take exponential time
        self.position = start
        return None

    def _special(self, character: str, parts: list[Part], quoted: bool) -> None:
        if character == "\\":
            escaped = self.source[self.position + 1 : self.position + 2]
            self.position += 1 + len(escaped)
            if escaped != "\n":
                parts.append(Quoted(escaped or "\\"))
        elif character == "'":
            parts.append(Quoted(self._single_quoted()))
        elif character == '"':
            self.position += 1
            parts += self.quoted_text('"')
        elif character == "`":
            text = re.sub(
                r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", self._take(_BACKTICKS, "an unclosed backtick")
            )
            parts.append(Substitution(self.parse_apart("" if _RUNS_NOTHING.fullmatch(text) else text), quoted))
        else:
            self._dollar(parts, quoted)

    def _single_quoted(self) -> str:
        start, end = self.position + 1, self.source.find("'", self.position + 1)
        if end < 0:
            raise ParseError("an unclosed quote")
        self.position = end + 1
        return self.source[start:end]

    def _take(self, pattern: re.Pattern[str], problem: str) -> str:
        found = pattern.match(self.source, self.position)
        if not found:
            raise ParseError(problem)
        self.position = found.end()
        return found[found.lastindex or 0]

    def _process_substitution(self, parts: list[Part]) -> None:
        reads = self.source[self.position] == "<"
        self.position += 2
        parts.append(ProcessSubstitution(self.substitution_body(")"), reads))

    def _dollar(self, parts: list[Part], quoted: bool) -> None:
        self.position += 1
        source = self.source
        if source[self.position : self.position + 1] == "\\":
            self._take(_CONTINUATIONS, "")
        character = source[self.position : self.position + 1]
        if found := _NAME.match(source, self.position):
            self.position = found.end()
            has_index = self.has_bare_subscripts and source.startswith("[", self.position)
            parts.append(Parameter(found[0].replace("\\\n", ""), quoted, "", self.subscript() if has_index else None))
        elif not quoted and (found := _ZSH_SPLITS.match(source, self.position)):
            self.position = found.end()
            parts.append(Parameter(found[2], quoted, flags=found[1]))
        elif source.startswith("((", self.position) and (expression := self.arithmetic()) is not None:
            parts.append(Arithmetic(expression))
        elif character == "(" or source.startswith(("{ ", "{\t", "{\n", "{|"), self.position):
            self.position += 1 if character == "(" else 2
            parts.append(Substitution(self.substitution_body(")" if character == "(" else "}"), quoted))
        elif character == "{":
            self.position += 1
            parts.append(self._braced(quoted))
        elif character == "[":
            parts.append(Arithmetic(self.subscript()))
        elif character == "'" and not quoted:
            parts.append(Quoted(unescape(self._take(_ANSI_C, "an unclosed quote")).partition("\0")[0]))
        elif character != '"' or quoted:
            parts.append(Quoted("$") if quoted else "$")  # bare, it is an anchor after `=~`

    def subscript(self) -> list[Part]:
        """At `[`: up to and including its `]`."""
        self.position += 1
        parts = self.enclosed("]", opener="[")
        self.position += 1
        return parts

    def _braced(self, quoted: bool) -> Parameter:
        """After `${`. zsh's flags are read for every shell, as bash refuses them only when it expands them."""
        prefix, name, index, operator, subject = "", "", None, "", None
        flags = _ZSH_FLAGS.match(self.source, self.position)
        assert flags
        self.position = flags.end()
        if self.source.startswith(("${", "$(", '"'), self.position):
            subject = list[Part]()
            self._special(self.source[self.position], subject, quoted=True)
        elif found := _BRACED_NAME.match(self.source, self.position):
            self.position = found.end()
            prefix, name = found[1] or "", found[2]
        if name or subject:
            index = self.subscript() if self.source.startswith("[", self.position) else None
            operator = self._take(_OPERATOR, "")
        separator = operator[:1] if operator == ":" or operator.startswith("/") else ""
        as_quoted = quoted and operator[-1:] in ("-", "=", "+", "?")
        operands = [self.enclosed(f"{separator}}}", quoted=as_quoted)]
        if self.source[self.position] == separator:
            self.position += 1
            operands.append(self.enclosed("}"))
        self.position += 1
        if not operator and operands[0]:
            operator = "unknown"  # another shell's form
        return Parameter(name, quoted, prefix, index, operator, operands, (flags[1] or "") + flags[3], subject)


def _add_text(parts: list[Part], text: str) -> None:
    if parts and isinstance(parts[-1], str) and len(parts[-1]) < 1000:
        parts[-1] += text
    else:
        parts.append(text)


def _opens_pattern_list(parts: list[Part]) -> bool:
    return bool(parts) and isinstance(parts[-1], str) and parts[-1][-1] in "?*+@!"
