"""awk: the commands and sockets that a program opens, and the output of programs as plain as `/x/ {print $2}`."""

import itertools
import operator
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from netguard.scan import programs
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import derived, is_known

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|#[^\n]*|\$?\w+|\|[|&]?|&&|[=!<>]=|!~|\S|\n')
_PATTERN = re.compile(r"/(?:\[\^?\]?[^\]\n]{0,200}\]|[^/\\\n]|\\.)*+/?")
_ENDS_A_VALUE = re.compile(r'[\w$")\]]')
_SOCKET = re.compile(r"/inet[46]?/(?:tcp|udp)/[^/]*/([^/]+)/([^/]+)")
_PLAIN_PATTERN = re.compile(r"/(\^?)((?:[^\\.*+?()\[\]{}|^$]|\\\W)*)(\$?)/")
_CONVERSION = re.compile(r"%[sd]")
_ESCAPE = re.compile(r"\\(.)")
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, ">": operator.gt, ">=": operator.ge, "<": operator.lt}
_BOUNDS = frozenset(["{", "}", ";", "\n", "&&", "||", "|", "|&", ">", "<", "==", "!="])
_EDITS_RECORDS = frozenset({"sub", "gsub", "FS", "RS", "FPAT", "FIELDWIDTHS"})
_LONGEST_EXPRESSION = 200  # tokens
_MOST_WORK = 20_000  # lines of input times tokens of the program; beyond it the input is unknown
_MAY_OPEN = re.compile(r"system|\||/inet")


class Record(NamedTuple):
    names: dict[str, str]  # `$0`, `$1`, `NR` and the like, and the variables that are known
    unknown: str


def awk(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    sources, operands = arguments.all("-e", "--source"), arguments.operands
    sources += [scan.read_script(path, invocation) or "" for path in arguments.all("-f", "--file", "-E", "--exec")]
    source = "\n".join(sources) if sources else "".join(operands[:1])
    operands = operands if sources else operands[1:]
    if source == derived(source):
        scan.unknown_code(source)
    for path in operands if "inplace" in arguments.all("-i", "--include") else ():
        scan.workspace.change(path, invocation.cwd)
    tokens = list(_tokens(scan, source)) if invocation.captured or _MAY_OPEN.search(source) else []
    opens = "/inet" in source or not {"system", "|", "|&"}.isdisjoint(tokens)
    if not (opens or invocation.captured):
        return derived(invocation.stdin)
    text = "".join(programs.read_input(scan, invocation, path) for path in operands[:50] or ["-"] if "=" not in path)
    is_small = len(operands) <= 50 and text.count("\n") * len(tokens) <= _MOST_WORK
    given = dict(
        _unescaped(word).split("=", 1) for word in [*arguments.all("-v", "--assign"), *operands] if "=" in word
    )
    given["FS"] = arguments.last("-F", "--field-separator") or given.get("FS", " ")
    tokens = _after_settings(tokens, given)
    is_plain = is_small and "RS" not in given and _EDITS_RECORDS.isdisjoint(tokens)
    records = _records(text if is_plain else derived(text), given)
    if opens:
        _open_all(scan, invocation, tokens, records)
    return _output(scan, tokens, records) if is_plain and is_known(text) else derived(text)


def _tokens(scan: Scan, source: str) -> Iterator[str]:
    position, previous = 0, ""
    while found := _TOKEN.search(source, position):
        scan.budget.step()
        if found[0] == "/" and not _ENDS_A_VALUE.fullmatch(previous[-1:]):
            found = _PATTERN.match(source, found.start()) or found
        position = found.end()
        if not found[0].startswith("#"):
            yield (previous := found[0])


def _after_settings(tokens: list[str], given: dict[str, str]) -> list[str]:
    """Move an opening `BEGIN { FS = "," }`, which holds only literals, into `given`."""
    if tokens[:2] != ["BEGIN", "{"] or "}" not in tokens:
        return tokens
    block = [token for token in tokens[2 : tokens.index("}")] if token not in (";", "\n")]
    if len(block) % 3 or set(block[1::3]) != {"="} or any(value[0] != '"' for value in block[2::3]):
        return tokens
    given.update({name: _unescaped(value[1:-1]) for name, value in zip(block[::3], block[2::3], strict=True)})
    return tokens[tokens.index("}") + 1 :]


def _records(text: str, given: dict[str, str]) -> list[Record]:
    separator = _unescaped(given["FS"])
    lines = text.removesuffix("\n").split("\n") if text else []
    if not is_known(text) or not lines or not re.fullmatch(r".|[^\\\[|*+?.(]+", separator):
        return [Record(given, derived(text))]
    records = []
    for number, line in enumerate(lines, 1):
        fields = line.split(None if separator == " " else separator)
        names = {f"${at}": field for at, field in enumerate([line, *fields])}
        counts = {"NR": str(number), "FNR": str(number), "NF": str(len(fields)), "$NF": "".join(fields[-1:])}
        records.append(Record(given | names | counts, derived()))
    return records


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1]), text)


def _value(tokens: list[str], record: Record) -> str:
    """Literals, fields and variables side by side, or `sprintf` of those."""
    if tokens[:1] in (["sprintf"], ["printf"]):
        template, *values = _values(tokens[1:], record)
        rest = iter(values)
        text = _CONVERSION.sub(lambda _: next(rest, record.unknown), template)
        return re.sub(r"%[-\d.]+[a-z]", record.unknown, text)
    literals = (_unescaped(token[1:-1]) if token[0] == '"' else _named(token, record) for token in tokens)
    return "".join(literals)


def _named(token: str, record: Record) -> str:
    if token in ("(", ")") or (token[0] == "$" and token[1:].isdecimal() and "NF" in record.names):
        return record.names.get(token, "")
    return token if token.isdecimal() else record.names.get(token, record.unknown)


def _values(tokens: list[str], record: Record) -> list[str]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        elif token not in ("sprintf", "printf"):
            groups[-1].append(token)
    return [_value(group, record) for group in groups]


def _expression(tokens: list[str], start: int, step: int) -> list[str]:
    """The tokens from `start`, forwards or backwards, as far as one expression reaches."""
    taken: list[str] = []
    depth = 0
    for at in range(start, start + step * _LONGEST_EXPRESSION, step):
        token = tokens[at] if 0 <= at < len(tokens) else ";"
        depth += step * ((token == "(") - (token == ")"))
        if depth < 0 or token in _BOUNDS or (step < 0 and token in ("=", "print", "printf")):
            return taken[::step]
        taken.append(token)
    return ["_too_long"] * _LONGEST_EXPRESSION


def _open_all(scan: Scan, invocation: Invocation, tokens: list[str], records: list[Record]) -> None:
    def value(start: int, step: int, record: Record) -> str:
        expression = _expression(tokens, start, step)
        scan.budget.step(sum(len(record.names.get(token, token)) + 8 for token in expression) >> 5)
        return _value(expression, record)

    opened: dict[str, list[str]] = {}  # each command, and what is printed to it
    unsteady = _unsteady(tokens, records[0])
    for record in records:
        scan.budget.step(len(tokens) // 4)
        record.names.update(dict.fromkeys(unsteady, record.unknown))
        for at, token in enumerate(tokens):
            following = tokens[at + 1 : at + 2]
            if token == "=" and at:
                assigned = value(at + 1, 1, record)
                record.names[tokens[at - 1]] = derived(assigned) if tokens[at - 1] in unsteady else assigned
            elif token == "system" and following == ["("]:
                opened.setdefault(value(at + 2, 1, record), [])
            elif token in ("|", "|&") and following == ["getline"]:
                opened.setdefault(value(at - 1, -1, record), [])
            elif token in ("|", "|&", "<", ">"):
                target = value(at + 1, 1, record)
                if token[0] == "|" or target.startswith("/inet"):
                    opened.setdefault(target, []).append(value(at - 1, -1, record) or _value(["$0"], record))
    for command, lines in opened.items():
        if socket := _SOCKET.fullmatch(command):
            if socket[1] != "0":  # a listener
                scan.host(socket[1], socket[2])
        else:
            programs.run_shell(scan, invocation._replace(stdin="\n".join(lines)), command)


def _unsteady(tokens: list[str], record: Record) -> set[str]:
    """Branches and loops are not followed, so a variable is known only if one plain assignment sets it."""
    targets = [tokens[at - 1 - (tokens[at - 1] in "+-*/%^")] for at, token in enumerate(tokens) if token == "=" and at]
    targets += [name for before, name in itertools.pairwise(tokens) if before == "getline"] * 2
    counts = Counter([*targets, *record.names])
    is_edited = "sub" in tokens or "gsub" in tokens
    return {name for name, count in counts.items() if count > 1 or is_edited}


def _output(scan: Scan, tokens: list[str], records: list[Record]) -> str:
    tokens = [token for token in tokens if token not in (";", "\n")]
    if "{" not in tokens:
        tokens += ["{", "print", "}"]
    condition, action = tokens[: tokens.index("{")], tokens[tokens.index("{") + 1 : -1]
    stops = action[-1:] == ["exit"]
    action = action[: len(action) - stops]
    if action[:1] not in (["print"], ["printf"]) or not _BOUNDS.isdisjoint(action):
        return derived()
    lines = []
    for record in records[:1] if condition == ["BEGIN"] else records[-1:] if condition == ["END"] else records:
        scan.budget.step(sum(len(record.names.get(token, token)) + 4 for token in tokens) >> 5)
        if _holds(condition, record):
            names = record.names
            printed = names.get("OFS", " ").join(_values(action[1:] or ["$0"], record)) + names.get("ORS", "\n")
            lines.append(scan.budget.text(_value(action, record) if action[0] == "printf" else printed))
            if stops and _holds(condition, record) is True:
                break
    return "".join(lines)


def _holds(condition: list[str], record: Record) -> bool | str:
    """A condition that is not followed may hold, so its line is printed."""
    if "&&" in condition and "||" not in condition and len(condition) < 30:
        at = condition.index("&&")
        return _holds(condition[:at], record) and _holds(condition[at + 1 :], record)
    match condition:
        case []:
            return True
        case ["NF"]:
            return record.names.get("NF") != "0"
        case [left, sign, right] if sign in _COMPARISONS:
            one, other = _value([left], record), _value([right], record)
            if is_known(one + other):
                numeric = all(side.isdecimal() and len(side) < 20 for side in (one, other))
                compare = _COMPARISONS[sign]
                return bool(compare(int(one), int(other)) if numeric else compare(one, other))
        case [*before, pattern] if found := _PLAIN_PATTERN.fullmatch(pattern):
            subject = _value(before[:1] if len(before) == 2 else ["$0"], record)
            if is_known(subject) and before[-1:] in ([], ["!"], ["~"], ["!~"]) and len(before) < 3:
                matches = re.search(found[1] + re.escape(_unescaped(found[2])) + found[3], subject)
                return bool(matches) != (before[-1:] in (["!"], ["!~"]))
    return "maybe"
