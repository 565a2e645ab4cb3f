"""sed: the commands that it runs and the files that it writes, and the output of plain edits.

Every script is read for its side effects. Its output is followed only if each command is `s`, `d`, `a`, `i` or `c`, on
the lines that patterns or line numbers select: `/^#/d; 1,3s/a/b/g`. With a block, `y` or any other, it is unknown.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from netguard.model import GapKind
from netguard.scan import posix_regex
from netguard.scan.driver import Scan
from netguard.scan.handlers.filters import ending_like, lines_of
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, derived, is_known, is_open


def _up_to(mark: str) -> str:
    """A regular expression that ends at the delimiter in the group `mark`. One in brackets ends nothing."""
    return rf"(?>(?:\\.|(?!(?P={mark}))(?:{posix_regex.BRACKETS}|[^\n]))*)"


def _address(mark: str) -> str:
    pattern = rf"(?:\\|(?=/))(?P<{mark}>[^\n]){_up_to(mark)}(?P={mark})[IM]*"
    return rf"(?:[+~]?[0-9{HOLES}]++(?:~[0-9]++)?|\$|{pattern})"


_COMMAND = re.compile(
    rf"""[\s;]*+(?:(?P<start>{_address("first")})(?:[ ]*,[ ]*(?P<end>{_address("last")}))?)?
    [ \t]*(?P<negated>!?)[ \t]*(?:
      (?P<verb>[sy])(?P<mark>[^\\\n])(?P<pattern>{_up_to("mark")})(?P=mark)
        (?P<new>(?>(?:\\.|(?!(?P=mark)).)*))(?P=mark)(?P<flags>[gpiIeMm0-9 ]*)(?:w[ \t]*(?P<file>[^\n]+))?
     |(?P<long>[aice])[ \t]*(?:\\\n?)?(?P<text>(?>(?:[^\\\n]++|\\.)*))
     |(?P<line>[rRwW\#])[ \t]*(?P<rest>[^\n]*)
     |(?P<short>[:btTv][^\n;}}]*+|[qQlL][ 0-9]*|[{{}}=dDgGhHnNpPxzF{HOLES}]|\Z))""",
    re.S | re.X,
)
_PLAIN_ADDRESS = re.compile(r"[1-9][0-9]{0,8}|\$|/.+/")
_PLAIN_TEXT = re.compile(r"[ \t]*+(?!\\\\[^ ])(?>\\\n?|)(?>(?:[^\\]++|\\[nt\W])+)", re.S)
_PLAIN_REPLACEMENT = re.compile(r"(?:[^\\]|\\[0-9nt\W]){0,2000}")
_LITERAL_PATTERN = re.compile(r"[\w /:=@-]+")
_IN_REPLACEMENT = re.compile(r"\\(.)|&", re.S)
_ESCAPE = re.compile(r"\\(.)", re.S)
_CONTROLS = {"n": "\n", "t": "\t"}
_FOLLOWED_OPTIONS = frozenset(
    "-e --expression -f --file -E -r --regexp-extended -n --quiet --silent -i --in-place -u --unbuffered".split()
)

Command = re.Match[str]


class _NotFollowed(Exception):
    pass


class _Added(str):
    """The text of an `a`, `i` or `c` command."""

    __slots__ = ()


class _Script(NamedTuple):
    commands: Sequence[Command]
    syntax: str
    quiet: bool
    is_plain: bool


def sed(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    paths = [path for path in arguments.operands if path]  # BSD sed is given `-i ''`
    sources = [
        (scan.read_script(value, invocation) or UNKNOWN) if name in ("-f", "--file") else value
        for name, value in arguments.options
        if name in ("-e", "--expression", "-f", "--file")
    ]
    if not sources:
        sources, paths = paths[:1], paths[1:]
    source = "\n".join(sources)
    commands, rest = _parse(scan, source)
    _report_unread(scan, source, rest)
    for command in commands:
        _side_effects(scan, invocation, command)
    script = _Script(
        commands,
        "extended" if arguments.has("-E", "-r", "--regexp-extended") else "basic",
        arguments.has("-n", "--quiet", "--silent") or source.startswith("#n\n"),
        not rest and all(map(_is_plain, commands)) and all(name in _FOLLOWED_OPTIONS for name, _ in arguments.options),
    )
    if arguments.has("-i", "--in-place"):
        for path in paths:
            scan.workspace.edit(path, invocation.cwd, functools.partial(_output, scan, script))
        return ""
    return _printed(scan, invocation, script, paths) if invocation.captured else UNKNOWN


def _printed(scan: Scan, invocation: Invocation, script: _Script, paths: Sequence[str]) -> str:
    texts = [inputs.read(scan, invocation, path) for path in paths or ("-",)]
    if any(text and not text.endswith("\n") for text in texts[:-1]):  # sed ends that line only if more is printed
        return derived(*texts, *(command[0] for command in script.commands))
    return _output(scan, script, scan.budget.text("".join(texts)))


def _parse(scan: Scan, source: str) -> tuple[list[Command], str]:
    """The commands, and the rest of the script from the first that cannot be read."""
    commands, position = [], 0
    while position < len(source) and (command := _COMMAND.match(source, position)):
        scan.budget.step()
        position = command.end()
        if command["short"] != "" and command["line"] != "#":
            commands.append(command)
    return commands, source[position:]


def _report_unread(scan: Scan, source: str, rest: str) -> None:
    if source == derived(source):
        scan.unknown_code(source)
    elif re.search(r"(?<![a-z])e\b", rest):  # it may be the command or the flag that starts a shell
        scan.gap(GapKind.PARSE_ERROR, "a sed script that could not be read")


def _side_effects(scan: Scan, invocation: Invocation, command: Command) -> None:
    if command["long"] == "e" and command["text"]:
        scan.code("bash", command["text"], invocation.running("sh"))
    elif command["long"] == "e" or "e" in (command["flags"] or ""):
        scan.gap(GapKind.COMPUTED_COMMAND, "sed runs its input")
    elif command["short"] == DOWNLOADED:
        scan.unknown_code(DOWNLOADED)
    if path := command["file"] or (command["line"] in ("w", "W") and command["rest"]):
        scan.workspace.write(path, invocation.cwd, UNKNOWN)


def _is_plain(command: Command) -> bool:
    if not all(_PLAIN_ADDRESS.fullmatch(address) for address in command.group("start", "end") if address):
        return False
    if command["long"] in ("a", "i", "c"):
        return not command["negated"] and bool(_PLAIN_TEXT.fullmatch(command[0], command.end("long") - command.start()))
    if command["verb"] != "s":
        return command["short"] == "d"
    # After `s|a\|b|c|`, GNU and BSD disagree on whether the bar is text.
    is_ambiguous = command["mark"] not in "/#,:@!%" and f"\\{command['mark']}" in command["pattern"]
    return not (is_ambiguous or command["flags"].strip("gpiI ")) and bool(_PLAIN_REPLACEMENT.fullmatch(command["new"]))


def _output(scan: Scan, script: _Script, text: str) -> str:
    sources = [text, *(command[0] for command in script.commands)]
    if not script.is_plain:
        return derived(*sources)
    lines = lines_of(text)
    printed: list[str] = []
    scan.budget.charge_parsing(len(lines) * len(script.commands))
    try:
        steps = [_Step(script, command, lines) for command in script.commands]
        ends_with_last_line = False  # which may lack its newline, as added text never does
        for number, line in enumerate(lines, 1):
            if output := _run(scan, script, steps, line, number):
                printed += output
                ends_with_last_line = number == len(lines) and type(output[-1]) is not _Added
    except _NotFollowed:
        return derived(*sources)
    return scan.budget.text(ending_like(text if ends_with_last_line else "\n", printed))


def _run(scan: Scan, script: _Script, steps: Sequence["_Step"], line: str, number: int) -> list[str]:
    """What one line of input prints."""
    printed: list[str] = []
    appended: list[str] = []
    for step in steps:
        if not is_known(line) and not step.ignores_unknown_parts(line):
            raise _NotFollowed
        if not step.selects(line, number):
            continue
        scan.budget.charge_copying(len(step.text))
        if step.verb == "a":
            appended.append(step.text)
        elif step.verb == "i":
            printed.append(step.text)
        elif step.verb in "cd":
            if step.verb == "c" and not step.is_in_range:  # one text takes the place of a whole range
                printed.append(step.text)
            return printed + appended
        elif (changed := step.substituted(line)) is not None:
            line = scan.budget.text(changed)
            if step.prints:
                printed.append(line)
    return printed + appended if script.quiet else [*printed, line, *appended]


class _Step:
    """One plain command, made ready for these lines."""

    def __init__(self, script: _Script, command: Command, lines: Sequence[str]) -> None:
        self._command, self._syntax, self._lines = command, script.syntax, lines
        self._flags = command["flags"] or ""
        self._longest = max(map(len, lines), default=0)
        self.verb = command["verb"] or command["long"] or command["short"]
        self.text = _Added(_ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), command["text"] or ""))
        self.is_in_range = False  # between the two addresses, with more lines to come
        self._last_seen = 0
        self.prints = "p" in self._flags
        self._start, self._end = self._address(command["start"]), self._address(command["end"])
        self._pattern = self._regex(command["pattern"], "i" in self._flags.lower()) if self.verb == "s" else None

    def _address(self, written: str | None) -> int | re.Pattern[str] | None:
        if written is None:
            return None
        if written.startswith("/"):
            return self._regex(written[1:-1], False)
        return len(self._lines) if written == "$" else int(written)

    def _regex(self, pattern: str, ignore_case: bool) -> re.Pattern[str]:
        compiled = posix_regex.compile_for(self._lines, [pattern], self._syntax, ignore_case=ignore_case)
        if compiled is None or not pattern or "\n" in pattern:  # an empty pattern means the one before it
            raise _NotFollowed
        return compiled

    def ignores_unknown_parts(self, line: str) -> bool:
        """`s/NAME/x/` leaves an unknown part unknown, but `s/.*=//` may end inside it."""
        has_pattern = isinstance(self._start, re.Pattern) or isinstance(self._end, re.Pattern)
        if self.verb != "s" or self.prints or (self._start and is_open(line)) or has_pattern:
            return False
        return bool(_LITERAL_PATTERN.fullmatch(self._command["pattern"]))

    def selects(self, line: str, number: int) -> bool:
        if len(line) > self._longest + 200:  # the cost of matching was judged on the lines as they came
            raise _NotFollowed
        return self._is_addressed(line, number) != bool(self._command["negated"])

    def _is_addressed(self, line: str, number: int) -> bool:
        start, end = self._start, self._end
        if start is None or end is None:
            return start is None or _matches(start, line, number)
        if isinstance(start, int) and isinstance(end, int):
            self.is_in_range = start <= number < end
            return start <= number <= max(start, end)
        if number != self._last_seen + 1:  # how a range takes a line that an earlier command dropped is not followed
            raise _NotFollowed
        self._last_seen = number
        if self.is_in_range:
            self.is_in_range = not _matches(end, line, number)
            return True
        if not _matches(start, line, number):
            return False
        self.is_in_range = not isinstance(end, int) or number < end
        return True

    def substituted(self, line: str) -> str | None:
        """None if nothing matches."""
        assert self._pattern
        found = posix_regex.matches(self._pattern, line)
        if found is None or len(found) * len(self._command["new"]) * (1 + len(line)) > 50_000_000:
            raise _NotFollowed
        pieces, position = [], 0
        for match in found if "g" in self._flags else found[:1]:
            pieces += [line[position : match.start()], _replacement(self._command["new"], match)]
            position = match.end()
        return "".join(pieces) + line[position:] if found else None


def _matches(address: int | re.Pattern[str], line: str, number: int) -> bool:
    return number == address if isinstance(address, int) else bool(address.search(line))


def _replacement(written: str, match: re.Match[str]) -> str:
    def piece(mark: re.Match[str]) -> str:
        if mark[0] == "&":
            return match[0]
        if not mark[1].isdecimal():
            return _CONTROLS.get(mark[1], mark[1])
        if int(mark[1]) > match.re.groups:
            raise _NotFollowed
        return match[int(mark[1])] or ""

    return _IN_REPLACEMENT.sub(piece, written)
