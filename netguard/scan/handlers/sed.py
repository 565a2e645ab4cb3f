"""sed: its common commands on known text, the files that it changes, and the commands that GNU sed can run."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from netguard.model import GapKind
from netguard.scan import posix_regex
from netguard.scan.driver import Scan
from netguard.scan.handlers.filters import as_text, lines_of, read_inputs
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import UNKNOWN, derived, is_known, is_open

_ADDRESS = r"(?:[0-9]{1,9}|\$|/(?:[^/\\\n]|\\.)*+/)"
_COMMAND = re.compile(
    rf"[\s;{{}}]*+(?:(?P<first>{_ADDRESS})(?:,(?P<last>{_ADDRESS}))?)?[ \t]*(?P<negated>!?)[ \t]*(?:"
    r"s(?P<mark>[^\\\n])(?P<pattern>(?:\\.|(?!(?P=mark)).)*+)(?P=mark)(?P<new>(?:\\.|(?!(?P=mark)).)*+)(?P=mark)"
    r"(?P<flags>[gpiIeMm0-9]*)(?:w[ \t]*(?P<file>[^\n]+))?"
    r"|(?P<long>[aicerwRW#])[ \t]*(?:\\\n?)?(?P<text>(?:[^\\\n]|\\.)*+)|(?P<short>[^\s;}][^\n;{]*+|\Z))",
    re.S,
)
_IN_REPLACEMENT = re.compile(r"\\(.)|&", re.S)


class _NotFollowed(Exception):
    pass


class _Script(NamedTuple):
    commands: Sequence[re.Match[str]]
    syntax: str
    quiet: bool
    followed: bool


def sed(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    paths = [path for path in arguments.operands if path]  # BSD sed is given `-i ''`
    sources = arguments.all("-e", "--expression") + [
        scan.workspace.data(path, invocation.cwd) for path in arguments.all("-f", "--file")
    ]
    if not sources:
        sources, paths = paths[:1], paths[1:]
    source = "\n".join(sources)
    script = _Script(
        [command for command in _COMMAND.finditer(source) if command[0].strip("; \n{}")],
        "extended" if arguments.has("-E", "-r", "--regexp-extended") else "basic",
        arguments.has("-n", "--quiet", "--silent"),
        is_known(source) and not arguments.has("-z", "--null-data"),
    )
    for command in script.commands:
        _side_effects(scan, invocation, command)
    if arguments.has("-i", "--in-place"):
        for path in paths:
            scan.workspace.edit(path, invocation.cwd, lambda text: _edited(scan, script, source, text))
        return ""
    return _output(scan, script, read_inputs(scan, invocation, paths)) if invocation.captured else UNKNOWN


def _side_effects(scan: Scan, invocation: Invocation, command: re.Match[str]) -> None:
    if command["long"] == "e" and command["text"]:
        scan.code("bash", command["text"], invocation.running("sh"))
    elif command["long"] == "e" or "e" in (command["flags"] or ""):
        scan.gap(GapKind.COMPUTED_COMMAND, "sed runs its input")
    if path := command["file"] or (command["long"] in ("w", "W") and command["text"]):
        scan.workspace.write(path, invocation.cwd, UNKNOWN)


def _edited(scan: Scan, script: _Script, source: str, text: str) -> str:
    result = _output(scan, script, text)
    # A version number or a path that is filled in leaves a script readable; a line made of unknown text does not.
    return (
        result
        if is_known(source) or not all(command["mark"] for command in script.commands)
        else _output(scan, script._replace(followed=True), text)
    )


def _output(scan: Scan, script: _Script, text: str) -> str:
    lines = lines_of(text)
    scan.budget.step(len(lines) * len(script.commands) >> 5)
    try:
        if not script.followed or any(is_open(line) and len(line.strip()) == 1 for line in lines):
            raise _NotFollowed
        return scan.budget.text(as_text(_run(scan, script, lines)))
    except (_NotFollowed, IndexError):
        return derived(text)


def _run(scan: Scan, script: _Script, lines: list[str]) -> Iterator[str]:
    def regex(pattern: str, ignore_case: bool = False) -> re.Pattern[str]:
        compiled = posix_regex.compile_for(lines, [pattern], script.syntax, ignore_case=ignore_case)
        if compiled is None or not pattern:
            raise _NotFollowed
        return compiled

    steps = [
        (command, _selector(command, regex, len(lines)), _substitution(command, regex)) for command in script.commands
    ]
    for number, line in enumerate(lines, 1):
        after, letter = [], ""
        for command, selects, substitute in steps:
            if selects(number, line) == bool(command["negated"]):
                continue
            letter = "s" if substitute else command["long"] or command["short"].rstrip(" }")
            if substitute:
                line, changed = substitute(line)
                scan.budget.text(line)
                yield from [line] * (changed > 0 and "p" in command["flags"])
            elif letter in ("i", "c"):
                yield _literal(command["text"])
            elif letter == "a":
                after.append(_literal(command["text"]))
            elif letter == "p":
                yield line
            elif letter not in ("d", "q", "#"):
                raise _NotFollowed
            if letter in ("d", "c", "q"):
                break
        yield from [line] * (not script.quiet and letter not in ("d", "c")) + after
        if letter == "q":
            return


def _selector(
    command: re.Match[str], regex: Callable[[str], re.Pattern[str]], count: int
) -> Callable[[int, str], bool]:
    patterns = {at: regex(at[1:-1]) for at in (command["first"], command["last"]) if at and at[0] == "/"}
    inside = False

    def is_at(address: str, number: int, line: str) -> bool:
        return (
            bool(patterns[address].search(line))
            if address in patterns
            else number == (count if address == "$" else int(address))
        )

    def selects(number: int, line: str) -> bool:
        nonlocal inside
        if inside:
            inside = not is_at(command["last"], number, line)
            return True
        started = not command["first"] or is_at(command["first"], number, line)
        last = command["last"]
        inside = started and bool(last) and not (last.isdigit() and int(last) <= number)
        return started

    return selects


def _substitution(
    command: re.Match[str], regex: Callable[[str, bool], re.Pattern[str]]
) -> Callable[[str], tuple[str, int]] | None:
    if not command["mark"]:
        return None
    flags = command["flags"]
    if flags.strip("gpiI") or re.search(r"\\[LUluEx]", command["new"]) or len(command["new"]) > 2000:
        raise _NotFollowed
    compiled = regex(command["pattern"], "i" in flags.lower())

    def replacement(found: re.Match[str]) -> str:
        def piece(mark: re.Match[str]) -> str:
            if mark[0] == "&":
                return found[0]
            return found[int(mark[1])] or "" if mark[1].isdecimal() else _literal(mark[0])

        return _IN_REPLACEMENT.sub(piece, command["new"])

    return lambda line: compiled.subn(replacement, line, count=0 if "g" in flags else 1)


def _literal(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text, flags=re.S)
