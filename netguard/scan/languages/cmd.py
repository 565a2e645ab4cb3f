"""Windows' cmd: `cmd /c` lines and batch files. Every line and branch counts, whatever `goto` and `if` say."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from netguard.scan import windows
from netguard.scan.budget import MAX_ALTERNATIVES, MAX_DEPTH, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_NAMED = r"(?P<name>[^\s%!:=][^%!:=\n]{0,200})(?::(?P<edit>[^%!\n]{0,200}))?"
_PERCENT = re.compile(rf"%%|%(?P<parts>~[a-z]{{0,9}})?(?P<number>[0-9*])|%{_NAMED}%", re.I)
_PERCENT_ON_A_LINE = re.compile(rf"%(?![a-z](?:[\s/\\.\"]|$)){_NAMED}%", re.I)
_DELAYED = re.compile(rf"!{_NAMED}!")
_PIECE = re.compile(r'"[^"]*"?|\^.?|[0-9]?>&[0-9]|(?:(?<!\S)[0-9])?>>?|&&?|\|\|?|[<()]|\s+|[^\s"^&|<>()]+', re.S)
_CONDITION = re.compile(
    r"(?:/i\s++)?(?:not\s++)?(?:(?:exist|defined|errorlevel|cmdextversion)\s+(?P<operand>W)"
    r"|W?\s*(?:==|\s(?:equ|neq|lss|leq|gtr|geq)\s)\s*W)\s*".replace("W", r'(?:(?:"[^"]*"|[^\s"=])++)'),
    re.I,
)
_FOR = re.compile(r"""(?P<options>[^%]{0,200})%(?P<name>\S)\s+in\s*\((?P<set>.{0,8191}?)\)\s*do\b\s*""", re.I)
_KEYWORD = re.compile(r"[\s@(),;]*(?:(if|for|else|rem)\b(?![-.\\])\s*|(:))?", re.I)
_NAME = re.compile(r"(echo)[.:(/]|(cd)(?=[.\\])|([a-z]+)(?=[\s/]|$)", re.I)
_SLICE = re.compile(r"~(-?[0-9]{1,9})(?:,(-?[0-9]{1,9}))?")
_SILENT = frozenset("goto exit pause cls title color setlocal endlocal shift popd prompt ver path assoc ftype".split())
_CHANGING = frozenset("del erase rd rmdir ren rename move md mkdir mklink".split())
_NUMBERS = frozenset({"RANDOM", "ERRORLEVEL", "DATE", "TIME"})


class _Command(NamedTuple):
    text: str
    redirects: list[tuple[str, str]]
    separator: str
    end: int


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    return _Batch(scan, source, invocation).run(0, invocation.argv)


class _Batch:
    def __init__(self, scan: Scan, source: str, invocation: Invocation) -> None:
        self._scan = scan
        self._invocation = invocation
        self._is_file = bool(invocation.argv) and invocation.argv[0].lower().endswith((".bat", ".cmd"))
        self._lines = list(_logical_lines(source))
        self._labels = {
            words[0].lower(): number
            for number, line in enumerate(self._lines)
            if line.startswith(":") and (words := line[1:].split())
        }
        self._called = {name.lower() for name in re.findall(r"\bcall\s+:(\S+)", source, re.I)}
        self._values: dict[str, list[str]] = {}  # every value that a variable may have
        self._choice = 0
        self._choices = 1
        self._uncertain = bool(self._labels)
        self._depth = 0

    def run(self, first: int, argv: Sequence[str]) -> str:
        output = []
        ended = skipping = False
        for number in range(first, len(self._lines)):
            self._scan.budget.step()
            line = self._lines[number]
            if line.startswith(":") and not line.startswith("::") and number > first:
                # A subroutine that nothing falls into runs only with the arguments of its calls.
                skipping = ended and line[1:].strip().lower() in self._called
                if first and skipping:
                    break
            elif not skipping:
                output += [self._line(text, argv) for text in self._expansions(line, argv)]
            ended = bool(re.match(r"@?(?:exit|goto)\b", line, re.I)) or (ended and line.startswith(":"))
        return "".join(output)

    def _expansions(self, line: str, argv: Sequence[str]) -> list[str]:
        """The line once for each value that its variables may have."""
        pattern = _PERCENT if self._is_file else _PERCENT_ON_A_LINE
        self._choice, self._choices = 0, 1
        if not self._is_file:  # on a command line, a variable that is not set yet is left for `call` to expand
            line = re.sub(r"\bcall\s[^&|]*", lambda found: re.sub(r"%(\w+)%", r"!\1!", found[0]), line)
        lines = []
        while self._choice < self._choices:
            lines.append(self._scan.budget.text(pattern.sub(lambda found: self._expand(found, argv), line)))
            self._choice += 1
        return lines

    def _expand(self, found: re.Match[str], argv: Sequence[str] = ()) -> str:
        if found["name"]:
            return self._scan.budget.text(_edited(self._variable(found["name"].upper()), found["edit"]))
        if found[0] == "%%":
            return "%"
        if found["number"] == "*":
            return windows.join_arguments(argv[1:])
        word = "".join(argv[int(found["number"]) :][:1])
        if found["parts"] and found["parts"].lower() == "~dp":
            return self._scan.workspace.resolve(word, self._invocation.cwd).rpartition("/")[0] + "/"
        return word if found["parts"] in (None, "~", "~f") else derived(word)

    def _variable(self, name: str) -> str:
        if values := self._values.get(name):
            self._choices = max(self._choices, len(values))
            return values[-1 - self._choice % len(values)]
        if name == "CD":
            return self._invocation.cwd
        return OPAQUE if name in _NUMBERS else windows.variable(self._invocation.env, name)

    def _line(self, line: str, argv: Sequence[str]) -> str:
        output: list[str] = []
        piped, position = UNKNOWN, 0
        while position < len(line):
            self._scan.budget.step()
            keyword = _KEYWORD.match(line, position)
            assert keyword
            word, position = (keyword[1] or keyword[2] or "").lower(), keyword.end()
            if word in ("rem", ":"):
                position = line.find("\n", position) + 1 or len(line)
            elif word == "for" and (loop := _FOR.match(line, position)):
                return "".join(output) + self._for(loop, line[loop.end() :], argv)
            elif word:
                self._uncertain = True
                if word == "if" and (condition := _CONDITION.match(line, position)):
                    windows.report_share(self._scan, (condition["operand"] or "").strip('"'))
                    position = condition.end()
            else:
                command = _read_command(line, position)
                printed, position = self._redirected(command, piped, argv), command.end
                piped = printed if command.separator == "|" else UNKNOWN
                output.append("" if command.separator == "|" else printed)
        return "".join(output)

    def _for(self, loop: re.Match[str], body: str, argv: Sequence[str]) -> str:
        self._uncertain = True
        names, items = loop["name"], self._items(loop["options"].lower(), loop["set"].strip(), argv)
        further = f"%~?[{re.escape(chr(ord(names) + 1))}-{re.escape(chr(ord(names) + 4))}](?![a-z])"
        if "tokens" in loop["options"].lower():
            body = re.sub(further, derived(*items), body)
        use = re.compile(f"%(~[fdpnx]*)?{re.escape(names)}")
        if len(items) > MAX_ALTERNATIVES:
            items = [derived(*items)]
        return "".join(self._deeper(_substituted(use, body, item), argv) for item in items)

    def _items(self, options: str, written: str, argv: Sequence[str]) -> list[str]:
        if "/l" in options:
            bounds = [int(number) for number in re.findall(r"-?[0-9]{1,9}", written)]
            if len(bounds) != 3 or not bounds[1] or not is_known(written):
                return [OPAQUE]
            numbers = range(bounds[0], bounds[2] + (1 if bounds[1] > 0 else -1), bounds[1])
            return [str(number) for number in numbers[: MAX_ALTERNATIVES + 1]]
        if "/f" not in options:
            return [UNKNOWN if "*" in item else item for item in re.findall(r'"[^"]*"|[^\s,;]+', written)]
        if written.startswith(("'", "`")):
            text = self._deeper(re.sub(r"\^(.)", r"\1", written[1:-1]), argv)
        elif written.startswith('"') and "usebackq" not in options:
            text = written.strip('"')
        else:
            text = windows.read(self._scan, written.strip('"'), self._invocation.cwd)
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if re.search(r'tokens=\*|delims="', options):
            return lines
        return [derived(text)] if "tokens" in options or "delims" in options else [line.split()[0] for line in lines]

    def _deeper(self, line: str, argv: Sequence[str], label: int | None = None) -> str:
        if self._depth >= MAX_DEPTH:
            raise BudgetSpent(f"loops or calls nested more than {MAX_DEPTH} deep")
        self._depth += 1
        try:
            return self._line(self._scan.budget.text(line), argv) if label is None else self.run(label, argv)
        finally:
            self._depth -= 1

    def _redirected(self, command: _Command, stdin: str, argv: Sequence[str]) -> str:
        cwd = self._invocation.cwd
        for operator, path in command.redirects:
            if operator == "<":
                stdin = windows.read(self._scan, path, cwd)
        output = self._command(_DELAYED.sub(self._expand, command.text).strip(), stdin, argv)
        for operator, path in command.redirects:
            if operator != "<":
                windows.write(self._scan, path, cwd, UNKNOWN if operator[0] == "2" else output, append=">>" in operator)
        return output

    def _command(self, text: str, stdin: str, argv: Sequence[str]) -> str:
        found = _NAME.match(text)
        name, rest = (found[found.lastindex or 0].lower(), text[found.end() :].strip()) if found else ("", "")
        if not text or name in _SILENT:
            return ""
        if name == "echo":
            return "" if rest.lower() in ("on", "off") else rest + "\n"
        if name == "set":
            self._set(rest, stdin)
            return ""
        if name == "call" and rest.startswith(":"):
            words = windows.split_arguments(rest)
            return self._deeper("", words, self._labels.get(words[0][1:].lower()))
        if name == "call":
            return self._deeper(_PERCENT_ON_A_LINE.sub(self._expand, rest), argv)
        if name == "start":
            self._start(rest)
            return ""
        if name in _CHANGING or name in ("cd", "chdir", "pushd", "dir", "type", "copy"):
            return self._files(name, [word for word in windows.split_arguments(rest) if not re.match(r"/-?\w\b", word)])
        words = windows.split_arguments(text)
        if self._scan.workspace.exists(f"{words[0]}.bat", self._invocation.cwd):
            words[0] += ".bat"
        return windows.run(self._scan, self._invocation._replace(argv=words, stdin=stdin))

    def _set(self, text: str, stdin: str) -> None:
        switch = text[:2].lower() if text.startswith("/") else ""
        text = text[len(switch) :].strip()
        name, equals, value = (text[1:].rpartition('"')[0] if text.startswith('"') else text).partition("=")
        if not equals:
            return
        name = name.rstrip("+-*/ ").upper()
        value = {"/a": OPAQUE, "/p": stdin.partition("\n")[0]}.get(switch, value)
        earlier = [old for old in self._values.get(name, ()) if old and old != value] if self._uncertain else []
        self._values[name] = [*earlier, value] if len(earlier) < 16 else [derived(*earlier, value)]
        self._invocation = self._invocation._replace(env=self._invocation.env.changed({name: value or None}))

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
                self._invocation = self._invocation._replace(cwd=scan.workspace.resolve(windows.slashed(path), cwd))
        return UNKNOWN


def _logical_lines(source: str) -> Iterator[str]:
    """The body of a `for` stays with it, as its variable is needed there."""
    block: list[str] = []
    depth = 0
    for line in source.replace("\r\n", "\n").replace("^\n", "").split("\n"):
        line = line.strip()
        if block or re.match(r"@?for\s", line, re.I):
            block.append(line)
            depth += line.endswith("(") - line.startswith(")")
            if depth <= 0:
                yield "\n".join(block)
                block, depth = [], 0
        elif line:
            yield line
    yield "\n".join(block)


def _read_command(line: str, position: int) -> _Command:
    text: list[str] = []
    redirects: list[tuple[str, str]] = []
    operator, target, depth = "", "", 0
    separator, end = "", len(line)
    in_block = line.find("(", 0, position) >= 0
    for found in _PIECE.finditer(line, position):
        piece = found[0]
        depth += (piece == "(") - (piece == ")")
        if piece[0] in "&|" or (piece.isspace() and "\n" in piece) or (depth < 0 and in_block):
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


def _substituted(use: re.Pattern[str], body: str, item: str) -> str:
    spellings: dict[str | None, str] = {None: item, "~": item.strip('"'), "~f": item.strip('"')}
    return use.sub(lambda found: spellings.get(found[1], derived(item)), body)


def _edited(value: str, edit: str | None) -> str:
    """`%NAME:~1,3%` and `%NAME:old=new%`."""
    if not edit:
        return value
    if found := _SLICE.fullmatch(edit):
        return value[int(found[1]) :][: int(found[2]) if found[2] else None] if is_known(value) else derived(value)
    old, _, new = edit.partition("=")
    return re.sub(re.escape(old), lambda _: new, value, flags=re.I) if old and old[0] != "*" else derived(value)
