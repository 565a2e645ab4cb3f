"""The forms that zsh adds to bash's grammar (zsh manual, 6.3, 6.4 and 14.8).

A line that bash's grammar refuses is read again with this one, since a call does not say which shell will run it.
"""

import re

from netguard.scan.languages.bash import syntax
from netguard.scan.languages.bash.parser import ALL_ARGUMENTS, Parser
from netguard.scan.languages.bash.syntax import NOTHING, Block, Command, ParseError, Part, Quoted, Word
from netguard.scan.values import OPAQUE, UNKNOWN

_WORD_ENDS = r"(?=[ \t\n|&;)<>]|\Z)"
_KEYWORD = re.compile(rf"(?:foreach|end|always){_WORD_ENDS}|;\|")
_CLOSING_BRACE = re.compile(rf"\}}{_WORD_ENDS}")
_LOOP_NAME = re.compile(r"(?!(?:in|do)\b)\w+(?=[ \t\n;(]|\Z)")
_ANONYMOUS = re.compile(r"(?:\(\)|function(?:[ \t]*\(\))?)[ \t]*(?=\{)")
_FURTHER_NAME = re.compile(r"[\w:.+-]+(?=[ \t(])")
_NUMBER_RANGE = re.compile(r"<[0-9]*-[0-9]*>")
# `(a|b)` and `(#i)`. With a space in it, or no bar, it may be fish's way to write `$(...)`, which must stay an error.
_GROUP = re.compile(r"\((?:[^\s()`;&]*\|[^\s()`;&]*|#[a-zA-Z][a-zA-Z0-9,]*)\)")
_ANONYMOUS_NAME = "(anonymous)"


class ZshParser(Parser):
    closers = Parser.closers | {"end", ";|"}
    before_patterns = (*Parser.before_patterns, "=", "==", "!=")
    has_bare_subscripts = True
    _braces = 0  # how many `{` are open
    _loops = 0  # how many `foreach` are open; elsewhere `end` is an ordinary word

    def _keyword(self) -> str:
        found = _KEYWORD.match(self.source, self.position)
        return found[0] if found and (found[0] != "end" or self._loops) else super()._keyword()

    def _ends_simple_command(self) -> bool:
        """`{ echo a }` needs no semicolon."""
        return bool(self._braces and _CLOSING_BRACE.match(self.source, self.position))

    def _more_of_word(self, parts: list[Part]) -> bool:
        source = self.source
        if parts == ["="] and source.startswith("(", self.position):  # as `<(...)`, but with a real file
            self.position += 1
            parts[:] = [syntax.ProcessSubstitution(self.substitution_body(")"), reads=True)]
        elif found := _NUMBER_RANGE.match(source, self.position) or _GROUP.match(source, self.position):
            self.position = found.end()
            parts.append(Quoted(OPAQUE))
        else:
            return bool(parts) and source.startswith("(", self.position) and self._qualifiers(parts)
        return True

    def _redirect(self) -> syntax.Redirect | None:
        return None if _NUMBER_RANGE.match(self.source, self.position) else super()._redirect()

    def word(self, *, regex: bool = False) -> Word | None:
        word = super().word(regex=regex)
        if isinstance(word, str) and _NUMBER_RANGE.match(self.source, self.position):
            return [word, *(super().word() or ())]
        return word

    def _list_item(self) -> Command:
        if self.source.startswith(";", self.position) and self._keyword() not in self.closers:  # as in `a &; b`
            self.position += 1
            return NOTHING
        command = super()._list_item()
        if self.source.startswith(("&!", "&|"), self.position - 1):  # in the background, and disowned
            self.position += 1
        return command

    def _command(self) -> Command:
        if found := _ANONYMOUS.match(self.source, self.position):
            self.position = found.end()
            return self._anonymous_function()
        if self._keyword() == "foreach":
            self.position += len("foreach")
            return self._foreach()
        return super()._command()

    def _anonymous_function(self) -> Command:
        function, start = self._function_body(_ANONYMOUS_NAME), self.position
        words: list[Word] = [_ANONYMOUS_NAME]
        while self._skip_blanks() and not self._ends_simple_command() and (word := self.word()) is not None:
            words.append(word)
        return Block([function, syntax.Simple((), words, (), start, self.position)])

    def _function(self) -> Command:
        """`function a b { ... }` defines both."""
        names = [self._function_name()]
        while self._skip_blanks() and (found := _FURTHER_NAME.match(self.source, self.position)):
            self.position = found.end()
            names.append(found[0])
        if self.source.startswith("()", self.position):
            self.position += 2
        function = self._function_body("")
        return Block([function._replace(name=name) for name in names])

    def _group(self) -> Command:
        body = self._braced_block()
        self._skip_blanks()
        if self._keyword() != "always":
            return body
        self.position += len("always")
        self._expect("{")
        return Block([body, self._braced_block()])

    def _braced_block(self) -> Command:
        self._braces += 1
        try:
            return self._block_until("}")
        finally:
            self._braces -= 1

    def _condition(self) -> tuple[Command, bool]:
        """A condition, and whether a short body follows it, as in `if [[ $a ]] { b }` or `while (( n-- )) b`."""
        self._skip_lines()
        if self._keyword() not in ("[[", "(("):
            return self._block(), False
        condition = self._and_or()
        if self._skip_blanks() not in "\n;" and self._keyword() not in ("then", "do"):
            return condition, True
        if self._skip_blanks() == ";":
            self.position += 1
        rest = self._block()
        return Block([condition, rest]) if rest != Block([]) else condition, False

    def _if(self) -> Command:
        condition, is_short = self._condition()
        if not is_short:
            return self._if_from(condition)
        clauses = [(condition, self._short_body())]
        while self._accept_on_this_line("elif"):
            clauses.append((self._condition()[0], self._short_body()))
        return syntax.If(clauses, self._short_body() if self._accept_on_this_line("else") else NOTHING)

    def _accept_on_this_line(self, keyword: str) -> bool:
        return self._skip_blanks() not in "\n" and self._accept(keyword)

    def _while_condition(self) -> Command:
        return self._condition()[0]

    def _short_body(self) -> Command:
        return self._braced_block() if self._accept("{") else self._and_or()

    def _loop_body(self) -> Command:
        if self._skip_blanks() == ";":
            self.position += 1
        return self._block_until("done") if self._accept("do") else self._short_body()

    def _loop_head(self) -> tuple[list[str], list[Word]]:
        """`NAME... in WORD...` or `NAME... (WORD...)`."""
        names = []
        while self._skip_blanks() and (found := _LOOP_NAME.match(self.source, self.position)):
            self.position = found.end()
            names.append(found[0])
        if not names:
            raise ParseError("a missing word")
        if self._skip_blanks() == "(":
            return names, [word for _, word in self._elements()]
        return names, self._words_of_loop() if self._accept("in") else ALL_ARGUMENTS

    def _for_words(self) -> Command:
        return _loop(*self._loop_head(), self._loop_body())

    def _foreach(self) -> Command:
        names, words = self._loop_head()
        if self._skip_blanks() == ";":
            self.position += 1
        self._loops += 1
        try:
            return _loop(names, words, self._block_until("end"))
        finally:
            self._loops -= 1

    def _arm_patterns(self) -> list[Word]:
        """In `(a|b)*)` the first bracket opens a group, and in `(a|b)` it only matches the last one."""
        if self._skip_lines() != "(":
            return super()._arm_patterns()
        self.position += 1
        group = self.enclosed(")", opener="(")
        self.position += 1
        if self.source[self.position : self.position + 1] in " \t\n;":
            has_bars = any(isinstance(part, str) and re.search(r"[|\s]", part) for part in group)
            return [[Quoted(UNKNOWN), *group] if has_bars else group]
        rest = self.enclosed(")", opener="(")
        self.position += 1
        return [[Quoted(UNKNOWN), *group, *rest]]

    def _case_arms(self) -> list[syntax.Arm]:
        if not self._accept("{"):
            return super()._case_arms()
        self._braces += 1
        try:
            return self._arms_until("}")
        finally:
            self._braces -= 1


def _loop(names: list[str], words: list[Word], body: Command) -> Command:
    if len(names) == 1:
        return syntax.For(names[0], words, body)
    # `for key value in ...` takes several words a pass. Which name gets which is not followed.
    unknown = syntax.Simple([syntax.Assignment(name, None, False, UNKNOWN) for name in names], (), (), 0, 0)
    return syntax.For("_", words, Block([unknown, body]))
