"""Windows' cmd: `cmd /c` lines and batch files, read once from top to bottom.

Every command counts, and `if`, `for`, `goto` and `call :label` are not followed. What they could change is unknown
instead: a loop's variable, a subroutine's arguments, and a variable that a file with any of them sets twice. So
`for %%h in (a b) do curl %%h` is a gap, and `if exist x curl example.com` reaches example.com.
"""

import functools
import re
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from netguard.scan import windows
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import OPAQUE, UNKNOWN, derived

_NAMED = r"(?P<name>[^\s%!:=][^%!:=\n]{0,200})(?P<edit>:[^%!\n]{0,200})?"
_PERCENT = re.compile(rf"%%|%(?P<parts>~[a-z]{{0,9}})?(?P<number>[0-9*])|%{_NAMED}%", re.I)
_PERCENT_ON_A_LINE = re.compile(rf"%(?![a-z](?:[\s/\\.\"]|$)){_NAMED}%", re.I)
_DELAYED = re.compile(rf"!{_NAMED}!")
_LOOP_VARIABLE = re.compile(r"%(?:~[a-z]{0,9})?[^\s0-9%]", re.I)
_PIECE = re.compile(r'"[^"]*"?|\^.?|[0-9]?>&[0-9]|(?:(?<!\S)[0-9])?>>?|&&?|\|\|?|[<()]|\s+|[^\s"^&|<>()]+', re.S)
_CONDITION = re.compile(
    r"(?:/i\s++)?(?:not\s++)?(?:(?:exist|defined|errorlevel|cmdextversion)\s+(?P<operand>W)"
    r"|W?\s*(?:==|\s(?:equ|neq|lss|leq|gtr|geq)\s)\s*W)\s*".replace("W", r'(?:(?>(?:"[^"]*"|[^\s"=])+))'),
    re.I,
)
_FOR = re.compile(r"[^%]{0,200}%\S\s+in\s*\(\s*(?P<set>.{0,8191}?)\s*\)\s*do\b\s*", re.I)
_KEYWORD = re.compile(r"[\s@(),;]*(?:(if|for|else|rem)\b(?![-.\\])\s*|(:))?", re.I)
_NAME = re.compile(r"(echo)[.:(/]|(cd)(?=[.\\])|([a-z]+)(?=[\s/]|$)", re.I)
_BRANCHES = re.compile(r"\b(?:if|for|goto)\s|\bcall\s+:|\|\|", re.I)
_SETS = re.compile(r'\bset\s+(?:/\w\s*)?"?([^\s="]+)\s*=', re.I)
_SILENT = frozenset("goto exit pause cls title color setlocal endlocal shift popd prompt ver path assoc ftype".split())
_CHANGING = frozenset("del erase rd rmdir ren rename move md mkdir mklink".split())
_NUMBERS = frozenset({"RANDOM", "ERRORLEVEL", "DATE", "TIME"})


class _Command(NamedTuple):
    text: str
    redirects: list[tuple[str, str]]
    separator: str
    end: int


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    batch = _Batch(scan, source, invocation)
    lines = source.replace("\r\n", "\n").replace("^\n", "").split("\n")
    return "".join(scan.attempt(functools.partial(batch.run, line.strip()), UNKNOWN) for line in lines)


class _Batch:
    def __init__(self, scan: Scan, source: str, invocation: Invocation) -> None:
        self._scan = scan
        self._invocation = invocation
        self._is_file = bool(invocation.argv) and invocation.argv[0].lower().endswith((".bat", ".cmd"))
        self._moves_arguments = bool(re.search(r"\bshift\b|\bcall\s+:", source, re.I))
        counts = Counter(name.upper() for name in _SETS.findall(source))
        self._unsteady = {name for name, count in counts.items() if count > 1} if _BRANCHES.search(source) else set()
        self._loop_item: str | None = None  # what a loop's variable holds, once there has been a loop

    def run(self, line: str) -> str:
        if not self._is_file:  # on a command line, a variable that is not set yet is left for `call` to expand
            line = re.sub(r"\bcall\s[^&|]*", lambda found: re.sub(r"%(\w+)%", r"!\1!", found[0]), line)
        pattern = _PERCENT if self._is_file else _PERCENT_ON_A_LINE
        return self._line(self._scan.budget.text(pattern.sub(self._expand, line)))

    def _expand(self, found: re.Match[str]) -> str:
        if found["name"]:
            value = self._variable(found["name"].upper())
            return derived(value) if found["edit"] else self._scan.budget.text(value)
        return "%" if found[0] == "%%" else self._argument(found["number"], (found["parts"] or "").lower())

    def _argument(self, number: str, parts: str) -> str:
        argv = self._invocation.argv
        if number != "0" and self._moves_arguments:
            return derived(*argv)
        if number == "*":
            return windows.join_arguments(argv[1:])
        word = "".join(argv[int(number) :][:1])
        if parts == "~dp":
            return self._scan.workspace.resolve(word, self._invocation.cwd).rpartition("/")[0] + "/"
        return word if parts in ("", "~", "~f") else derived(word)

    def _variable(self, name: str) -> str:
        if name == "CD":
            return self._invocation.cwd
        return OPAQUE if name in _NUMBERS else windows.variable(self._invocation.env, name)

    def _line(self, line: str) -> str:
        output: list[str] = []
        piped, position = UNKNOWN, 0
        while position < len(line):
            self._scan.budget.step()
            keyword = _KEYWORD.match(line, position)
            assert keyword
            word, position = (keyword[1] or keyword[2] or "").lower(), keyword.end()
            if word in ("rem", ":"):
                break
            if word == "for":
                position = self._loop_head(line, position)
            elif word == "if" and (condition := _CONDITION.match(line, position)):
                windows.report_share(self._scan, (condition["operand"] or "").strip('"'))
                position = condition.end()
            elif not word:
                command = _read_command(line, position)
                printed, position = self._redirected(command, piped), command.end
                piped = printed if command.separator == "|" else UNKNOWN
                output.append("" if command.separator == "|" else printed)
        return "".join(output)

    def _loop_head(self, line: str, position: int) -> int:
        """Runs the command that a loop may read its items from, and gives the position of the loop's body."""
        loop = _FOR.match(line, position)
        self._loop_item = self._loop_item or UNKNOWN
        if loop is None:  # its items go on in further lines, where they would be taken for commands
            self._scan.unknown_code(UNKNOWN)
            return len(line)
        if loop["set"].startswith(("'", "`")):
            items = self._nested(re.sub(r"\^(.)", r"\1", loop["set"][1:-1]))
        else:
            items = windows.read(self._scan, loop["set"].strip('"'), self._invocation.cwd)
        self._loop_item = derived(self._loop_item, items)
        return loop.end()

    def _nested(self, line: str) -> str:
        return self._scan.nested(line, lambda: self._line(line))

    def _redirected(self, command: _Command, stdin: str) -> str:
        cwd = self._invocation.cwd
        redirects = [(operator, self._late(path)) for operator, path in command.redirects]
        for operator, path in redirects:
            if operator == "<":
                stdin = windows.read(self._scan, path, cwd)
        output = self._command(self._late(command.text).strip(), stdin)
        for operator, path in redirects:
            if operator != "<":
                windows.write(self._scan, path, cwd, UNKNOWN if operator[0] == "2" else output, append=">>" in operator)
        return output

    def _late(self, text: str) -> str:
        """`!NAME!` and a loop's variable are expanded only when their command runs."""
        if self._loop_item:
            text = _LOOP_VARIABLE.sub(self._loop_item, text)
        return _DELAYED.sub(self._expand, text)

    def _command(self, text: str, stdin: str) -> str:
        found = _NAME.match(text)
        name, rest = (found[found.lastindex or 0].lower(), text[found.end() :].strip()) if found else ("", "")
        if not text or name in _SILENT:
            return ""
        if name == "echo":
            return "" if rest.lower() in ("on", "off") else rest + "\n"
        if name == "set":
            self._set(rest, stdin)
            return ""
        if name == "call":
            return UNKNOWN if rest.startswith(":") else self._nested(_PERCENT_ON_A_LINE.sub(self._expand, rest))
        if name == "start":
            self._start(rest)
            return ""
        if name in _CHANGING or name in ("cd", "chdir", "pushd", "dir", "type", "copy"):
            return self._files(name, [word for word in windows.split_arguments(rest) if not re.match(r"/-?\w\b", word)])
        words = windows.split_arguments(text)
        if self._scan.workspace.exists(f"{words[0]}.bat", self._invocation.cwd):
            words[0] += ".bat"
        return windows.run(self._scan, replace(self._invocation, argv=words, stdin=stdin))

    def _set(self, text: str, stdin: str) -> None:
        switch = text[:2].lower() if text.startswith("/") else ""
        text = text[len(switch) :].strip()
        name, equals, value = (text[1:].rpartition('"')[0] if text.startswith('"') else text).partition("=")
        if not equals:
            return
        name = name.rstrip("+-*/ ").upper()
        value = {"/a": OPAQUE, "/p": stdin.partition("\n")[0]}.get(switch, value)
        if name in self._unsteady and value != OPAQUE:
            value = derived(value, self._variable(name))
        self._invocation = replace(self._invocation, env=self._invocation.env.changed({name: value}))

    def _start(self, text: str) -> None:
        options = re.compile(r'(?:/d\s*(?:"[^"]*"|\S+)\s*|/\w+\s*)*', re.I)
        text = options.sub("", text, 1)
        text = options.sub("", re.sub(r'^"[^"]*"\s*', "", text), 1)  # the first quoted word is the window's title
        if words := windows.split_arguments(text):
            windows.open_with_shell(self._scan, self._invocation.running(*words))

    def _files(self, name: str, paths: list[str]) -> str:
        scan, cwd = self._scan, self._invocation.cwd
        if name == "type":
            return "".join(windows.read(scan, path, cwd) for path in paths)
        if name in ("copy", "move") and paths:
            windows.copy(scan, paths[0], paths[-1] if paths[1:] else ".", cwd)
        for path in paths[:1] if name == "move" else paths:
            if name in _CHANGING:
                windows.change(scan, path, cwd, removes=not name.startswith(("md", "mk")))
            elif not windows.report_share(scan, path) and name in ("cd", "chdir", "pushd"):
                self._invocation = replace(self._invocation, cwd=scan.workspace.resolve(windows.slashed(path), cwd))
        return UNKNOWN


def _read_command(line: str, position: int) -> _Command:
    text: list[str] = []
    redirects: list[tuple[str, str]] = []
    operator, target, depth = "", "", 0
    separator, end = "", len(line)
    in_block = line.find("(", 0, position) >= 0
    for found in _PIECE.finditer(line, position):
        piece = found[0]
        depth += {"(": 1, ")": -1}.get(piece, 0)
        if piece[0] in "&|" or (depth < 0 and in_block):
            separator, end = piece, found.end()
            break
        is_redirect = piece[0] not in '"^' and (">" in piece or piece == "<")
        if target and (is_redirect or piece.isspace()):
            redirects.append((operator, target))
            operator = target = ""
        if is_redirect:
            operator = "" if "&" in piece else piece
        elif operator:
            target += piece.strip().strip('"')
        else:
            text.append(piece.removeprefix("^"))
    return _Command("".join(text), [*redirects, (operator, target)] if target else redirects, separator, end)
