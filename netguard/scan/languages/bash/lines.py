"""A script as lines to run, each read with the first grammar that takes it."""

import re
from collections.abc import Callable, Iterator

from netguard.scan.languages.bash.parser import Parser
from netguard.scan.languages.bash.syntax import Command, ParseError
from netguard.scan.languages.bash.zsh_parser import ZshParser
from netguard.scan.values import is_known

_BARE_BACKTICK = re.compile(r"(?<!\\)`")
# Slips that agents make, and what was meant.
_SLIPS = (
    (re.compile(r"\\'"), "'\"'\"'"),  # sed 's/don\'t/do/'
    (re.compile(r"(?<=/)\(([\w.@-]{1,100})\)(?=/)"), r"\\(\1\\)"),  # app/(shop)/page.tsx
    (re.compile(r"""(?<=["'\w]) done(?= *(?:[&|;]|$))""", re.M), "; done"),
    (re.compile(r'(?<=\nEOF\n)"'), ')"'),  # git commit -m "$(cat <<EOF, with no bracket at the end
    (re.compile(r"(?<![<\w])<[A-Za-z][\w ./-]{0,60}>"), "${placeholder}"),  # git checkout <branch>
    (re.compile(r"(?<=[\w %])\((?=[^().\n]{1,200}\))"), "$("),  # make test (on Linux); to fish it is a command
)
_MAX_ERRORS = 8
_MAX_REREAD = 200_000  # characters; a grammar may read all the rest of the text before it refuses a line


def commands(source: str, is_zsh: bool, report: Callable[[ParseError, int], bool]) -> Iterator[Command]:
    """`report` is given an error and its position, and says whether to go on.

    A shell stops at an error, but the error may be ours. So reading goes on at the next line, where a denied host
    must still be found.
    """
    first, second = (ZshParser, Parser) if is_zsh else (Parser, ZshParser)
    parser, errors, wasted = first(source), 0, 0
    while errors < _MAX_ERRORS:
        start = parser.position
        try:
            line = parser.line()
        except ParseError as error:
            wasted += parser.position - start
            if wasted > _MAX_REREAD + len(source):
                report(error, parser.position)
                return
            other = _at(second, source, start)
            try:
                line, end = other.line(), other.position
            except ParseError:
                if (meant := _as_meant(first, source[start:])) is not None:
                    yield meant
                    return
                if not report(error, parser.position):
                    return
                errors += 1
                line, end = [], source.find("\n", max(parser.position - 1, start)) + 1 or len(source)
            parser = _at(first, source, end)
        if line is None:
            return
        yield from line


def _as_meant(grammar: type[Parser], rest: str) -> Command | None:
    """For `sed 's/a/don\\'t/'` and `grep "a`b"`, a shell runs nothing. What was meant is read all the same."""
    if "://" in rest or len(rest) > _MAX_REREAD or not is_known(rest):
        return None
    for meant in dict.fromkeys(_corrections(rest)):
        if meant != rest and _parses(grammar(meant)):
            return grammar(meant).parse_apart(meant)
    return None


def _corrections(text: str) -> Iterator[str]:
    has_stray_backtick = len(_BARE_BACKTICK.findall(text)) % 2 and "\n" not in text.strip()
    if has_stray_backtick:
        text = _BARE_BACKTICK.sub(r"\\`", text)
    for slip, meant in _SLIPS:
        yield slip.sub(meant, text)


def _parses(parser: Parser) -> bool:
    try:
        while parser.line() is not None:
            pass
    except ParseError:
        return False
    return True


def _at(grammar: type[Parser], source: str, position: int) -> Parser:
    parser = grammar(source)
    parser.position = position
    return parser
