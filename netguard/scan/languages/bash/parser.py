"""Reading lists, pipelines and compound commands (Bash Reference Manual, 3.2), by recursive descent."""

import re
from collections.abc import Callable

from netguard.scan.languages.bash.simple_commands import SimpleCommandReader
from netguard.scan.languages.bash.syntax import (
    NOTHING,
    AndOr,
    Arithmetic,
    Arm,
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
from netguard.scan.values import UNKNOWN

_FUNCTION_NAME = re.compile(r"[^ \t\n|&;()<>\\'\"$`]++(?=[ \t\n(])")
_FUNCTION = re.compile(r"([^ \t\n|&;()<>\\'\"$`=]++)[ \t]*\([ \t]*\)")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()]|[<>](?!\()")
_COPROC_NAME = re.compile(r"\w+[ \t]+(?=[{(]|while )")
ALL_ARGUMENTS: list[Word] = [[Parameter("@", quoted=True)]]


class Parser(SimpleCommandReader):
    closers = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";;&", ";&"})
    before_patterns: tuple[Word, ...] = (["=~"],)  # in `[[ ]]`, brackets and bars after these are part of a word

    def line(self) -> list[Command] | None:
        """The next line, with all that belongs to it; None at the end. A shell runs each before it reads the next."""
        if not self._skip_lines():
            return None
        commands = []
        while self._skip_blanks() not in ("\n", ""):
            commands.append(self._list_item())
        self._skip_lines()
        return commands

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

    def _block(self) -> Command:
        commands = []
        while self._skip_lines() and self._keyword() not in self.closers:
            commands.append(self._list_item())
        return commands[0] if len(commands) == 1 else Block(commands)

    def _block_until(self, keyword: str) -> Command:
        block = self._block()
        self._expect(keyword)
        return block

    def _and_or(self) -> Command:
        command = self._pipeline()
        rest = []
        while (operator := self.source[self.position : self.position + 2]) in ("&&", "||"):
            self.position += 2
            self._skip_lines()
            rest.append((operator, self._pipeline()))
        return AndOr(command, rest) if rest else command

    def _list_item(self) -> Command:
        command = self._and_or()
        operator = self.source[self.position : self.position + 2]
        if operator[:1] == "&":
            self.position += 1
            return Subshell(command)
        if operator[:1] == ";" and operator not in self.closers:
            self.position += 1
        elif operator[:1] not in "\n" and self._keyword() not in self.closers:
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

    def _parentheses(self) -> Command:
        self.position -= 2
        if (expression := self.arithmetic()) is not None:
            return Arithmetic(expression)
        self.position += 1
        return Subshell(self._block_until(")"))

    def _group(self) -> Command:
        return self._block_until("}")

    def _if(self) -> Command:
        return self._if_from(self._block())

    def _if_from(self, condition: Command) -> Command:
        self._expect("then")
        clauses = [(condition, self._block())]
        while self._accept("elif"):
            clauses.append((self._block_until("then"), self._block()))
        otherwise = self._block() if self._accept("else") else NOTHING
        self._expect("fi")
        return If(clauses, otherwise)

    def _while_condition(self) -> Command:
        return self._block()

    def _loop_body(self) -> Command:
        if self._skip_blanks() == ";":
            self.position += 1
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
        return self._for_words()

    def _for_words(self) -> Command:
        name = self._required_word()
        words = self._words_of_loop() if self._accept("in") else ALL_ARGUMENTS
        return For(name if isinstance(name, str) else "_", words, self._loop_body())

    def _words_of_loop(self) -> list[Word]:
        words = []
        while self._skip_blanks() not in "\n;":
            words.append(self._required_word())
        return words

    def _repeat(self) -> Command:
        """zsh's `repeat 3 command`, which bash would take for a program. It is read as a loop of any length."""
        return For("_", [[*_parts(self._required_word()), Quoted(UNKNOWN)]], self._loop_body_of_repeat())

    def _loop_body_of_repeat(self) -> Command:
        if self._skip_blanks() in "\n;" or self._keyword() in ("do", "{"):
            return self._loop_body()
        return self._and_or()

    def _case(self) -> Command:
        return Case(self._required_word(), self._case_arms())

    def _case_arms(self) -> list[Arm]:
        self._expect("in")
        return self._arms_until("esac")

    def _arms_until(self, closer: str) -> list[Arm]:
        arms = []
        while not self._accept(closer):
            patterns = self._arm_patterns()
            body, ending = self._block(), self._keyword()
            if ending.startswith(";"):
                self.position += len(ending)
            arms.append(Arm(patterns, body, falls_through=ending.endswith(("&", "|"))))
        return arms

    def _arm_patterns(self) -> list[Word]:
        if self._skip_lines() == "(":
            self.position += 1
        patterns = [self._required_word()]
        while self._skip_blanks() == "|":
            self.position += 1
            patterns.append(self._required_word())
        self._expect(")")
        return patterns

    def _test(self) -> Command:
        words: list[Word] = []
        while not self._accept("]]"):
            if words and words[-1] in self.before_patterns and (pattern := self.word(regex=True)):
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
        name = self._function_name()
        self._skip_blanks()
        if found := _EMPTY_PARENTHESES.match(self.source, self.position):
            self.position = found.end()
        return self._function_body(name)

    def _function_name(self) -> str:
        """With no name, a call of the function would pass for an unknown program, and its body would go unread."""
        self._skip_blanks()
        if not (found := _FUNCTION_NAME.match(self.source, self.position)):
            raise ParseError("a function whose name is not plain")
        self.position = found.end()
        return found[0]

    def _function_body(self, name: str) -> Function:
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
    "{": lambda parser: parser._group(),
    "(": lambda parser: Subshell(parser._block_until(")")),
    "((": lambda parser: parser._parentheses(),
    "[[": lambda parser: parser._test(),
    "!": lambda parser: Not(parser._prefixed()),
    "if": lambda parser: parser._if(),
    "for": lambda parser: parser._for(),
    "select": lambda parser: parser._for(),
    "while": lambda parser: While(parser._while_condition(), parser._loop_body()),
    "until": lambda parser: While(Not(parser._while_condition()), parser._loop_body()),
    "repeat": lambda parser: parser._repeat(),
    "case": lambda parser: parser._case(),
    "function": lambda parser: parser._function(),
    "time": lambda parser: parser._time(),
    "coproc": lambda parser: parser._coproc(),
}


def _parts(word: Word) -> list[Part]:
    return [word] if isinstance(word, str) else word


def _three_expressions(parts: list[Part] | None) -> list[list[Part]]:
    expressions: list[list[Part]] = [[]]
    for part in parts or ():
        first, *rest = part.split(";") if isinstance(part, str) else (part,)
        expressions[-1].append(first)
        expressions += ([piece] for piece in rest)
    if len(expressions) != 3:
        raise ParseError("a `for ((...))` without three expressions")
    return expressions
