"""Reading one command: its assignments, words and redirections (Bash Reference Manual, 3.2.2 and 3.6)."""

import re

from netguard.scan.languages.bash.syntax import (
    Assignment,
    ParseError,
    Quoted,
    Redirect,
    Simple,
    Word,
)
from netguard.scan.languages.bash.words import WordReader

_ENDS = r"(?=[ \t\n|&;()<>]|\\\n[ \t]|\Z)"
_BLANKS = re.compile(r"(?>(?:[ \t]+|\\\n)*)(?:#[^\n]*)?")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|time|coproc|repeat|[{}]|\[\[|\]\])"
    rf"{_ENDS}|!(?=[ \t\n(]|\Z)|\(\(?|\)|;;&?|;&"
)
_REDIRECT = re.compile(r"([0-9]+(?=[<>])|\{\w+\}(?=[<>])|)(<<<|<<-?|<>|<&|>&|>>?(?:\||!(?=[ \t]))|>>|&>>?|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_](?>(?:\w|\\\n)*))(?:(\+?=)|(?=\[[^\n=]{0,300}\]\+?=))", re.A)
_KEYED_ELEMENT = re.compile(r"\[[^\n]{0,300}?\]\+?=")
_DELIMITER_QUOTES = re.compile(r"""\\\n|\\(.)|\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*)\"""", re.S)
# Most commands begin with a run of words that hold nothing special, which is read in one go.
_PLAIN_WORDS = re.compile(r"([\w./-]+)(?: [\w./:=,@%+-]+)*(?=[ \n|;)]|\Z)", re.A)
DECLARATIONS = frozenset({"declare", "typeset", "local", "export", "readonly"})


class SimpleCommandReader(WordReader):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._heredocs: list[tuple[Redirect, str, bool]] = []  # waiting for their text: delimiter, and if it is quoted
        self._substitutions = 0

    def _skip_blanks(self) -> str:
        """Gives the next character."""
        character = self.source[self.position : self.position + 1]
        if character == " ":  # most often there is just one
            self.position += 1
            character = self.source[self.position : self.position + 1]
        if character not in " \t\\#" or not character:
            return character
        self._take(_BLANKS, "")
        return self.source[self.position : self.position + 1]

    def _skip_lines(self) -> str:
        while (character := self._skip_blanks()) == "\n":
            self.position += 1
            waiting, self._heredocs = self._heredocs, []
            for heredoc in waiting:
                self._read_heredoc(*heredoc)
        return character

    def _keyword(self) -> str:
        found = _KEYWORD.match(self.source, self.position)
        return found[0] if found else ""

    def _accept(self, keyword: str) -> bool:
        self._skip_lines()
        if accepted := self._keyword() == keyword:
            self.position += len(keyword)
        return accepted

    def _expect(self, keyword: str) -> None:
        if not self._accept(keyword):
            raise ParseError(f"a missing `{keyword}`")

    def _required_word(self) -> Word:
        self._skip_blanks()
        if (word := self.word()) is None:
            raise ParseError("a missing word")
        return word

    def _ends_simple_command(self) -> bool:
        """At a `}`, which to bash is one more argument."""
        return False

    def _simple(self) -> Simple:
        assignments: list[Assignment] = []
        words: list[Word | Assignment] = []
        redirects: list[Redirect] = []
        start = end = self.position
        assigning = True
        if (plain := _PLAIN_WORDS.match(self.source, start)) and plain[1] not in DECLARATIONS:
            words += plain[0].split(" ")
            self.position = end = plain.end()
            assigning = False
        while (character := self._skip_blanks()) not in "\n;|)":
            if character == "}" and self._ends_simple_command():
                break
            if character in "<>&0123456789{" and (redirect := self._redirect()):
                redirects.append(redirect)
            elif assigning and (assignment := self._assignment()):
                (words if words else assignments).append(assignment)
            elif (word := self.word()) is not None:
                assigning = assigning and (bool(words) or (isinstance(word, str) and word in DECLARATIONS))
                words.append(word)
            else:
                break
            end = self.position
        if end == start:
            raise ParseError("a missing command")
        return Simple(assignments, words, redirects, start, end)

    def _assignment(self) -> Assignment | None:
        start = self.position
        if not (found := _ASSIGNMENT.match(self.source, start)):
            return None
        self.position = found.end()
        index, operator = None, found[2]
        if not operator:
            index = self.subscript()
            operator = "+=" if self.source.startswith("+=", self.position) else "="
            if not self.source.startswith(operator, self.position):
                self.position = start
                return None
            self.position += len(operator)
        name = found[1].replace("\\\n", "")
        if self.source.startswith("(", self.position):
            return Assignment(name, index, operator == "+=", "", self._elements())
        return Assignment(name, index, operator == "+=", self.word() or "")

    def _elements(self) -> list[tuple[Word | None, Word]]:
        self.position += 1
        elements: list[tuple[Word | None, Word]] = []
        while self._skip_lines() != ")":
            if _KEYED_ELEMENT.match(self.source, self.position):
                key = self.subscript()
                if self.source.startswith("=", self.position):
                    self.position += 1
                elements.append((key, self.word() or ""))
            else:
                elements.append((None, self._required_word()))
        self.position += 1
        return elements

    def _redirect(self) -> Redirect | None:
        if not (found := _REDIRECT.match(self.source, self.position)):
            return None
        self.position = found.end()
        self._skip_blanks()
        start = self.position
        redirect = Redirect(found[1], found[2], self._required_word())
        if found[2] in ("<<", "<<-"):
            written = self.source[start : self.position].replace("\\\n", "")
            delimiter = _DELIMITER_QUOTES.sub(lambda quoted: quoted[quoted.lastindex or 0], written)
            if "\\" in delimiter:
                raise ParseError("an escape in the delimiter of a here-document")
            redirect.target = ""
            self._heredocs.append((redirect, delimiter, delimiter != written))
        return redirect

    def _read_heredoc(self, redirect: Redirect, delimiter: str, quoted: bool) -> None:
        lines = []
        while self.position < len(self.source):
            start = self.position
            line = self._heredoc_line(quoted)
            line = line.lstrip("\t") if redirect.operator == "<<-" else line
            if line == delimiter:
                break
            if self._substitutions and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                self.position = self.source.find(delimiter, start, self.position) + len(delimiter)
                if self.position < start + len(delimiter):
                    raise ParseError("a split delimiter of a here-document")
                break
            lines.append(f"{line}\n")
        text = "".join(lines)
        redirect.target = [Quoted(text)] if quoted else type(self)(text).quoted_text("")

    def _heredoc_line(self, quoted: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.source.find("\n", self.position)
            piece = self.source[self.position : end if end >= 0 else None]
            self.position = end + 1 if end >= 0 else len(self.source)
            if quoted or end < 0 or (len(piece) - len(piece.rstrip("\\"))) % 2 == 0:
                return "".join([*pieces, piece])
            pieces.append(piece[:-1])
