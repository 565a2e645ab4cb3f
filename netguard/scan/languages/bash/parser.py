"""Reading commands (Bash Reference Manual, 3.2 and 3.6)."""

import re
from collections.abc import Callable, Iterator

from netguard.scan.languages.bash.syntax import (
    NOTHING,
    AndOr,
    Arithmetic,
    Arm,
    Assignment,
    Block,
    Case,
    Command,
    For,
    Function,
    If,
    Not,
    Parameter,
    ParseError,
    Part,
    Pipeline,
    Quoted,
    Redirect,
    Redirected,
    Simple,
    Subshell,
    Test,
    While,
    Word,
)
from netguard.scan.languages.bash.words import WordReader

_ENDS = r"(?=[ \t\n|&;()<>]|\\\n[ \t]|\Z)"
_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|time|coproc|[{}]|\[\[|\]\])"
    rf"{_ENDS}|!(?=[ \t\n(]|\Z)|\(\(?|\)|;;&?|;&"
)
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";;&", ";&"})
_REDIRECT = re.compile(r"([0-9]+(?=[<>])|\{\w+\}(?=[<>])|)(<<<|<<-?|<>|<&|>&|>>|>\||&>>?|[<>](?!\())")
_ASSIGNMENT = re.compile(r"([A-Za-z_](?:\w|\\\n)*+)(?:(\+?=)|(?=\[[^\n=]{0,300}\]\+?=))", re.A)
_FUNCTION = re.compile(r"([^ \t\n|&;()<>\\'\"$`=]++)[ \t]*\([ \t]*\)")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()]|[<>](?!\()")
_COPROC_NAME = re.compile(r"\w+[ \t]+(?=[{(]|while )")
_KEYED_ELEMENT = re.compile(r"\[[^\n]{0,300}?\]\+?=")
_DELIMITER_QUOTES = re.compile(r"""\\\n|\\(.)|\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*)\"""", re.S)
DECLARATIONS = frozenset({"declare", "typeset", "local", "export", "readonly"})
_ALL_ARGUMENTS: list[Word] = [[Parameter("@", quoted=True)]]


class Parser(WordReader):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._heredocs: list[tuple[Redirect, str, bool]] = []  # waiting for their text: delimiter, and if it is quoted
        self._substitutions = 0

    def lines(self) -> Iterator[Command]:
        """One line at a time, because bash runs each before it reads the next, and so before any later error."""
        while self._skip_lines():
            line = []
            while self._skip_blanks() not in ("\n", ""):
                line.append(self._list_item())
            self._skip_lines()
            yield from line

    def substitution_body(self, closer: str) -> Command:
        waiting, self._heredocs = self._heredocs, []
        self._substitutions += 1
        try:
            return self._block_until(closer)
        finally:
            self._substitutions -= 1
            self._heredocs = waiting + self._heredocs

    def parse_apart(self, source: str) -> Command:
        # As `eval`: bash too reads this text only when it gets there, and its offsets are not those of the script.
        return Simple((), ["builtin", "eval", [Quoted(source)]], (), self.position - len(source) - 2, self.position)

    def _skip_blanks(self) -> str:
        """Gives the next character."""
        character = self.source[self.position : self.position + 1]
        if character not in " \t\\#":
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

    def _block(self) -> Command:
        commands = []
        while self._skip_lines() and self._keyword() not in _CLOSERS:
            commands.append(self._list_item())
        return commands[0] if len(commands) == 1 else Block(commands)

    def _block_until(self, keyword: str) -> Command:
        block = self._block()
        self._expect(keyword)
        return block

    def _list_item(self) -> Command:
        command = self._pipeline()
        rest = []
        while (operator := self.source[self.position : self.position + 2]) in ("&&", "||"):
            self.position += 2
            self._skip_lines()
            rest.append((operator, self._pipeline()))
        command = AndOr(command, rest) if rest else command
        if operator[:1] == "&":
            self.position += 1
            return Subshell(command)
        if operator[:1] == ";" and operator not in (";;", ";&"):
            self.position += 1
        elif operator[:1] not in "\n" and self._keyword() not in _CLOSERS:
            raise ParseError("an unexpected word or operator")
        return command

    def _pipeline(self) -> Command:
        commands = [self._command()]
        while self._skip_blanks() == "|" and not self.source.startswith("||", self.position):
            self.position += 1
            if self.source.startswith("&", self.position):
                self.position += 1
                commands[-1] = Redirected(commands[-1], [Redirect("2", ">&", "1")], self.position - 2, self.position)
            self._skip_lines()
            commands.append(self._command())
        return commands[0] if len(commands) == 1 else Pipeline(commands)

    def _command(self) -> Command:
        start = self.position
        if not (keyword := self._keyword()):
            if found := _FUNCTION.match(self.source, start):
                self.position = found.end()
                return self._function_body(found[1])
            return self._simple()
        if keyword not in _COMPOUND:
            raise ParseError(f"an unexpected `{keyword}`")
        self.position += len(keyword)
        command = _COMPOUND[keyword](self)
        redirects = []
        while self._skip_blanks() and (redirect := self._redirect()):
            redirects.append(redirect)
        return Redirected(command, redirects, start, self.position) if redirects else command

    def _simple(self) -> Simple:
        assignments: list[Assignment] = []
        words: list[Word | Assignment] = []
        redirects: list[Redirect] = []
        start = end = self.position
        assigning = True
        while (character := self._skip_blanks()) not in "\n;|)":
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
                self.position += self.source.startswith("=", self.position)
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
        redirect.target = [Quoted(text)] if quoted else Parser(text).quoted_text("")

    def _heredoc_line(self, quoted: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.source.find("\n", self.position)
            piece = self.source[self.position : end if end >= 0 else None]
            self.position = end + 1 if end >= 0 else len(self.source)
            if quoted or end < 0 or (len(piece) - len(piece.rstrip("\\"))) % 2 == 0:
                return "".join([*pieces, piece])
            pieces.append(piece[:-1])

    def _parentheses(self) -> Command:
        self.position -= 2
        if (expression := self.arithmetic()) is not None:
            return Arithmetic(expression)
        self.position += 1
        return Subshell(self._block_until(")"))

    def _if(self) -> Command:
        clauses = [(self._block_until("then"), self._block())]
        while self._accept("elif"):
            clauses.append((self._block_until("then"), self._block()))
        otherwise = self._block() if self._accept("else") else NOTHING
        self._expect("fi")
        return If(clauses, otherwise)

    def _loop_body(self) -> Command:
        self.position += self._skip_blanks() == ";"
        if self._accept("{"):
            return self._block_until("}")
        self._expect("do")
        return self._block_until("done")

    def _for(self) -> Command:
        self._skip_blanks()
        if self._keyword() == "((":
            first, condition, step = _three_expressions(self.arithmetic())
            body = Block([self._loop_body(), Arithmetic(step)])
            return Block([Arithmetic(first), While(Arithmetic(condition), body)])
        name, words = self._required_word(), _ALL_ARGUMENTS
        if self._accept("in"):
            words = []
            while self._skip_blanks() not in "\n;":
                words.append(self._required_word())
        return For(name if isinstance(name, str) else "_", words, self._loop_body())

    def _case(self) -> Command:
        subject, arms = self._required_word(), []
        self._expect("in")
        while not self._accept("esac"):
            self.position += self._skip_lines() == "("
            patterns = [self._required_word()]
            while self._skip_blanks() == "|":
                self.position += 1
                patterns.append(self._required_word())
            self._expect(")")
            body, ending = self._block(), self._keyword()
            self.position += len(ending) if ending.startswith(";") else 0
            arms.append(Arm(patterns, body, ending.endswith("&")))
        return Case(subject, arms)

    def _test(self) -> Command:
        words: list[Word] = []
        while not self._accept("]]"):
            if words[-1:] == [["=~"]] and (pattern := self.word(regex=True)):
                words.append(pattern)
            elif found := _TEST_OPERATOR.match(self.source, self.position):
                self.position = found.end()
                words.append(found[0])
            elif self.source.startswith("!(", self.position):
                self.position += 1
                words.append("!")
            else:
                words.append(self._required_word())
        return Test(words)

    def _function(self) -> Command:
        name = self._required_word()
        self._skip_blanks()
        if found := _EMPTY_PARENTHESES.match(self.source, self.position):
            self.position = found.end()
        return self._function_body(name if isinstance(name, str) else "")

    def _function_body(self, name: str) -> Command:
        self._skip_lines()
        start = self.position
        return Function(name, self._command(), self.source[start : self.position])

    def _prefixed(self) -> Command:
        return self._pipeline() if self._skip_blanks() not in "\n;" else NOTHING

    def _time(self) -> Command:
        while self._skip_blanks() == "-":
            if not self.source.startswith(("-p ", "-- "), self.position):
                self.position = self.source.rindex("time", 0, self.position)  # in sh, this is the program
                return self._simple()
            self.position += 2
        return self._prefixed()

    def _coproc(self) -> Command:
        self._skip_blanks()
        if found := _COPROC_NAME.match(self.source, self.position):
            self.position = found.end()
        return Subshell(self._command())


_COMPOUND: dict[str, Callable[[Parser], Command]] = {
    "{": lambda parser: parser._block_until("}"),
    "(": lambda parser: Subshell(parser._block_until(")")),
    "((": Parser._parentheses,
    "[[": Parser._test,
    "!": lambda parser: Not(parser._prefixed()),
    "if": Parser._if,
    "for": Parser._for,
    "select": Parser._for,
    "while": lambda parser: While(parser._block(), parser._loop_body()),
    "until": lambda parser: While(Not(parser._block()), parser._loop_body()),
    "case": Parser._case,
    "function": Parser._function,
    "time": Parser._time,
    "coproc": Parser._coproc,
}


def _three_expressions(parts: list[Part] | None) -> list[list[Part]]:
    expressions: list[list[Part]] = [[]]
    for part in parts or ():
        first, *rest = part.split(";") if isinstance(part, str) else (part,)
        expressions[-1].append(first)
        expressions += ([piece] for piece in rest)
    if len(expressions) != 3:
        raise ParseError("a `for ((...))` without three expressions")
    return expressions
