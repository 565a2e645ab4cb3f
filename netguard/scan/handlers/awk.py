"""awk: the commands, sockets and files that a program opens. What it prints is not followed.

The program is read as tokens, and never run. In `BEGIN { c = "curl " h; c | getline }` with `-v h=example.com`, the
tokens before `| getline` name the command. Strings are known, and so is a variable that is set once; a field such as
`$2` is unknown, so `system("curl " $2)` is a gap.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from netguard.model import GapKind
from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape
from netguard.scan.handlers.filters import read_inputs
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import settings
from netguard.scan.values import DOWNLOADED, derived

_TOKEN = re.compile(r'"(?>(?:[^"\\\n]++|\\.)*)"?|#[^\n]*|\\\n|[$@]?\w+|\|[|&]?|&&|>>|\+\+|--|[-+*/%^=!<>]=|\S|\n', re.S)
_PATTERN = re.compile(r"/(?>(?:\[\^?\]?[^\]\n]{0,200}\]|[^/\\\n]|\\.)*)/?")
_ENDS_A_VALUE = re.compile(r'(?!(?:printf?|return|else|do|case|in)$).*(?:[\w$")\]]|\+\+|--)', re.S)
_SOCKET = re.compile(r"/inet[46]?/(?:tcp|udp)/[^/]*/([^/]+)/([^/]+)")
_CONVERSION = re.compile(r"%[-\d.]*[a-zA-Z]")
_MAY_OPEN = re.compile(r"system|getline|[|>@]|/inet")
_BOUNDS = frozenset(["{", "}", ";", "\n", "&&", "||", "|", "|&", ">", ">>", "<", "==", "!=", "=", "print", "printf"])
_STATEMENT_ENDS = ("{", "}", ";", "\n")
_CHANGES = frozenset("= += -= *= /= %= ^= ++ -- in".split())
_CHANGE_ANY_VARIABLE = frozenset({"sub", "gsub", "function", "func", "SYMTAB"})
_LONGEST_EXPRESSION = 200  # tokens


def awk(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    sources, operands = arguments.all("-e", "--source"), arguments.operands
    sources += [scan.read_script(path, invocation) or "" for path in arguments.all("-f", "--file", "-E", "--exec")]
    if not sources:
        sources, operands = operands[:1], operands[1:]
    libraries = arguments.all("-i", "--include")
    sources += [scan.read_script(path, invocation) or "" for path in libraries if path != "inplace"]
    source = "\n".join(sources)
    if any(each == derived(each) for each in sources):
        scan.unknown_code(source)
    paths = [word for word in operands if "=" not in word]
    # Files are read only to see if they came from the network.
    is_read = settings.may_be_downloaded(scan, paths, invocation.cwd)
    unknown = derived(source, read_inputs(scan, invocation, paths) if is_read else invocation.stdin)
    if _MAY_OPEN.search(source):
        assignments = [unescape(word) for word in [*arguments.all("-v", "--assign"), *operands] if "=" in word]
        unknown = _Program(scan, invocation, list(_tokens(scan, source)), assignments, unknown).open_all()
    if "inplace" in libraries:
        for path in paths:
            scan.workspace.write(path, invocation.cwd, unknown)
    return unknown


def _tokens(scan: Scan, source: str) -> Iterator[str]:
    position, previous = 0, ""
    while found := _TOKEN.search(source, position):
        scan.budget.step()
        if found[0] in ("/", "/=") and not _ENDS_A_VALUE.fullmatch(previous):
            found = _PATTERN.match(source, found.start()) or found
        position = found.end()
        if not found[0].startswith(("#", "\\\n")):
            yield (previous := found[0])


class _Program:
    def __init__(self, scan: Scan, invocation: Invocation, tokens: list[str], assignments: list[str], unknown: str):
        self._scan, self._invocation, self._tokens = scan, invocation, tokens
        self._unknown = unknown  # DOWNLOADED once the input or a command's output is
        given = [one.split("=", 1) for one in assignments]
        self._steady = _set_once(tokens, [name for name, _ in given])
        self._known = {name: value for name, value in given if name in self._steady}

    def open_all(self) -> str:
        """Report what the program opens, and give its output."""
        blocks: list[list[str]] = []  # for each open one, the variables that are known only until it ends
        in_begin = False
        for at, token in enumerate(self._tokens):
            if token == "{":
                in_begin = in_begin if blocks else self._token(at - 1) == "BEGIN"
                blocks.append([])
            elif token == "}" and blocks:
                for name in blocks.pop():
                    del self._known[name]
            elif token == "=" and blocks and self._token(at - 1) in self._steady and self._always_runs(at - 1):
                name = self._token(at - 1)
                self._known[name] = self._value(at + 1, 1)
                if not in_begin or len(blocks) > 1:
                    blocks[-1].append(name)
            else:
                self._open(at, token)
        return self._unknown

    def _open(self, at: int, token: str) -> None:
        if token == "system":
            self._run(self._value(at + 2, 1))
        elif token in ("|", "|&"):
            self._run(self._value(at - 1, -1) if self._token(at + 1) == "getline" else self._value(at + 1, 1))
        elif token in (">", ">>") and self._statement_has(at, ("print", "printf")):
            if not self._connect(path := self._value(at + 1, 1)):
                self._scan.workspace.write(path, self._invocation.cwd, self._unknown, append=token == ">>")
        elif token == "<" and "getline" in (self._token(at - 1), self._token(at - 2)):
            self._connect(self._value(at + 1, 1))
        elif token.startswith("@") and token != "@namespace" and self._token(at + 1) != '"inplace"':
            self._scan.gap(GapKind.COMPUTED_COMMAND, "awk loads more code, or calls a function by a variable")

    def _run(self, command: str) -> None:
        if not self._connect(command):
            shell = replace(self._invocation, argv=("sh",), stdin=self._unknown)
            self._unknown = derived(self._unknown, self._scan.code("bash", command, shell))

    def _connect(self, path: str) -> bool:
        """False if this is not one of gawk's sockets."""
        socket = _SOCKET.fullmatch(path)
        if socket and socket[1] != "0":  # that is a listener
            self._scan.host(socket[1], socket[2])
            self._unknown = DOWNLOADED
        elif not socket and path.startswith("/inet"):
            self._scan.gap(GapKind.COMPUTED_DESTINATION)
        return path.startswith("/inet")

    def _token(self, at: int) -> str:
        return self._tokens[at] if 0 <= at < len(self._tokens) else ";"

    def _always_runs(self, at: int) -> bool:
        """The statement that starts here is not the body of an `if` or a loop without braces."""
        earlier = next(self._token(back) for back in range(at - 1, -2, -1) if self._token(back) != "\n")
        return self._token(at - 1) in _STATEMENT_ENDS and earlier not in (")", "else", "do")

    def _statement_has(self, at: int, keywords: tuple[str, ...]) -> bool:
        """One of these stands before `at` in its statement, and `at` is not in brackets."""
        depth = 0
        for back in range(at - 1, at - _LONGEST_EXPRESSION, -1):
            token = self._token(back)
            depth += {")": 1, "(": -1}.get(token, 0)
            if token in keywords:
                return True
            if depth < 0 or (token in _STATEMENT_ENDS and self._token(back - 1) != ","):
                return False
        return True

    def _value(self, start: int, step: int) -> str:
        """Of the expression that reaches from `start` forwards, or backwards if `step` is -1."""
        taken: list[str] = []
        depth = 0
        for at in range(start, start + step * _LONGEST_EXPRESSION, step):
            token = self._token(at)
            depth += step * {"(": 1, ")": -1}.get(token, 0)
            if depth < 0 or token in _BOUNDS:
                self._scan.budget.step(len(taken))
                return self._scan.budget.text(self._evaluate(taken[::step]))
            taken.append(token)
        return self._unknown

    def _evaluate(self, tokens: list[str]) -> str:
        if "?" in tokens:
            return self._unknown
        if tokens[:2] == ["sprintf", "("] and tokens.count("(") == 1 and tokens[-1] == ")":
            groups = itertools.groupby(tokens[2:-1], key=lambda token: token == ",")
            values = iter([self._evaluate(list(group)) for is_comma, group in groups if not is_comma])
            return _CONVERSION.sub(
                lambda found: next(values, "") if found[0] == "%s" else derived(next(values, "")), next(values, "")
            )
        pieces, position = [], 0
        while position < len(tokens):
            token = tokens[position]
            position += 1
            if token.isidentifier() and tokens[position : position + 1] in (["("], ["["]):
                pieces.append(self._unknown)  # a call or an element, and whatever follows it
                break
            if token not in ("(", ")"):
                pieces.append(unescape(token[1:-1]) if token[0] == '"' else self._known.get(token, self._unknown))
        return "".join(pieces) or self._unknown


def _set_once(tokens: list[str], given: list[str]) -> set[str]:
    """Branches and loops are not followed, so a variable is known only if one assignment or option sets it."""
    if not _CHANGE_ANY_VARIABLE.isdisjoint(tokens):
        return set()
    counts = Counter(given)
    for one, following in itertools.pairwise(tokens):
        if following in _CHANGES:
            counts[one] += 1 if following == "=" else 2
        if one in ("getline", "++", "--"):
            counts[following] += 2
    return {name for name, count in counts.items() if count == 1 and name.isidentifier()}
