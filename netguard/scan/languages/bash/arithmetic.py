"""Shell arithmetic, enough to follow counters and indexes. None is a number that is not known.

Precedence climbing: in `1 + 2 * 3`, the right operand of `+` takes in every operator that binds tighter than `+`.
"""

import operator
import re
from collections.abc import Callable

_TOKEN = re.compile(r"\w+#\w+|\w+(?:\[[^\]]*\])?|\+\+|--|\*\*|&&|\|\||(?:<<|>>|[-+*/%&|^<>!=])=?|\S")
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (3, lambda a, b: bool(a or b)), "&&": (4, lambda a, b: bool(a and b)),
    "|": (5, operator.or_), "^": (6, operator.xor), "&": (7, operator.and_),
    "==": (8, operator.eq), "!=": (8, operator.ne),
    "<": (9, operator.lt), "<=": (9, operator.le), ">": (9, operator.gt), ">=": (9, operator.ge),
    "<<": (10, lambda a, b: a << (b & 63)), ">>": (10, lambda a, b: a >> (b & 63)),
    "+": (11, operator.add), "-": (11, operator.sub), "*": (12, operator.mul),
    "/": (12, lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)),
    "%": (12, lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1)),
    "**": (13, lambda a, b: pow(a, abs(b), 1 << 64)),
}  # fmt: skip
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "!": operator.not_, "~": operator.inv}
_ASSIGNING = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})


class Calculation:
    def __init__(self, text: str, load: Callable[[str], int | None], store: Callable[[str, int | None], None]) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._load = load
        self._store = store
        self._optional = 0  # above zero in an operand that may not be evaluated

    def result(self) -> int | None:
        value = self._sequence()
        return None if self._tokens[-1] else value

    def _next(self) -> str:
        return self._tokens.pop() if self._tokens[-1] else ""

    def _sequence(self) -> int | None:
        value = self._expression(0)
        while self._tokens[-1] == ",":
            self._next()
            value = self._expression(0)
        return value

    def _expression(self, tightest: int) -> int | None:
        value = self._operand()
        while (symbol := self._tokens[-1]) in _BINARY and _BINARY[symbol][0] > tightest:
            self._next()
            value = _apply(symbol, value, self._right_operand(symbol))
        if symbol == "?" and not tightest:
            self._next()
            self._optional += 1
            chosen, _, other = self._sequence(), self._next(), self._expression(0)
            self._optional -= 1
            if value is not None:
                return chosen if value else other
        return value

    def _right_operand(self, symbol: str) -> int | None:
        precedence, outer = _BINARY[symbol][0], self._optional
        if symbol in ("&&", "||"):
            self._optional += 1
        value = self._expression(precedence - 1 if symbol == "**" else precedence)  # `**` groups from the right
        self._optional = outer
        return value

    def _operand(self) -> int | None:
        token = self._next()
        if token == "(":
            value, _ = self._sequence(), self._next()
            return value
        if token in ("++", "--"):
            name = self._next()
            return self._assign(name, _apply(token[0], self._load(name), 1))
        if token in _UNARY:
            return None if (value := self._operand()) is None else int(_UNARY[token](value))
        if not (token[:1].isalpha() or token[:1] == "_"):
            return number(token)
        if self._tokens[-1] in _ASSIGNING:
            symbol, value = self._next()[:-1], self._expression(0)
            return self._assign(token, _apply(symbol, self._load(token), value) if symbol else value)
        value = self._load(token)
        if self._tokens[-1] in ("++", "--"):
            self._assign(token, _apply(self._next()[0], value, 1))
        return value

    def _assign(self, name: str, value: int | None) -> int | None:
        self._store(name, None if self._optional else value)
        return value


def number(text: str) -> int | None:
    base, _, digits = text.strip().rpartition("#")
    try:
        if base:
            return int(digits, int(base))
        return int(digits, 16 if digits[:2].lower() == "0x" else 8 if digits[:1] == "0" else 10)
    except ValueError:
        return None


def _apply(symbol: str, left: int | None, right: int | None) -> int | None:
    if left is None or right is None or (symbol in "/%" and not right):
        return None
    return (_BINARY[symbol][1](left, right) + 2**63) % 2**64 - 2**63
