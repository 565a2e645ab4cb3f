"""The parser's expression mode, and its argument mode, in which bare words are text."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from netguard.scan.languages.pwsh import nodes
from netguard.scan.languages.pwsh.nodes import Const, Node
from netguard.scan.languages.pwsh.reader import ParseError, Reader, joined
from netguard.scan.values import HOLES

_COMPARISONS = "eq ne gt ge lt le like notlike match notmatch replace contains notcontains in notin split".split()
_PRECEDENCE = {
    **dict.fromkeys(("-and", "-or", "-xor"), 1),
    **dict.fromkeys(("-band", "-bor", "-bxor"), 2),
    **{f"-{case}{name}": 3 for name in _COMPARISONS for case in ("", "c", "i")},
    **dict.fromkeys(("-join", "-is", "-isnot", "-as", "-shl", "-shr"), 3),
    "??": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "-f": 7, "..": 8,
}  # fmt: skip
_OPERATOR = re.compile(r"-[a-z]+|\.\.|(?:\?\?|[-+/%]|\*(?!>))(?!=)", re.I)
_UNARY = re.compile(r"-(?:not|bnot|join|[ci]?split)(?![a-z])|\+\+|--|[-+!,]", re.I)
_DIGITS = r"(?:0x([0-9a-f]{1,32})|0b([01]{1,64})|((?:[0-9]{1,40}(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?))"
NUMBER = re.compile(rf"{_DIGITS}(?:u?[lsy]|[dnu])?([kmgtp]b)?(?![\w\\]|\.[\w])", re.I)
_MEMBER = re.compile(r"(?:\??\.(?!\.)|::)")
_NAME = re.compile(rf"[\w{HOLES}]+")
_KEY = re.compile(r"[^\W\d][\w.-]*(?=\s*=)")
_HOLE = re.compile(f"[{HOLES}]+")
_STARTS_OPERAND = re.compile(r"""[$@(\["'{!+0-9]|-(?:[-$(0-9\[]|not\b|bnot\b|join\b(?=\s*[$@(\[]))""", re.I)
_PARAMETER = re.compile(r"-([^\W\d][\w-]*|\?)(?:(:)|(?=[\s(){};,|&]|$))")
_PLAIN_IN_WORD = re.compile(r"""[^\s;,|&(){}"'`$]+""")
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ATTRIBUTE_KEY = re.compile(r"([a-z]\w*)\s*(=)?", re.I)


class ExpressionParser(Reader):
    @abstractmethod
    def statement(self) -> Node: ...

    @abstractmethod
    def script(self, closing: str, formals: Sequence[nodes.Formal] = ()) -> nodes.Script: ...

    def expression(self, commas: bool = True) -> Node:
        self.descend()
        node = self._binary(0, commas)
        if self.peek() == "?" and not self.source.startswith("??", self.position):
            self.position += 1
            chosen = self.expression(commas)
            self.expect(":")
            node = nodes.If([(node, [chosen])], [self.expression(commas)])
        self.ascend()
        return node

    def _binary(self, lowest: int, commas: bool) -> Node:
        first = self._list() if commas else self._unary()
        rest = []
        while self.peek() and (found := _OPERATOR.match(self.source, self.position)):
            operator = found[0].lower()
            if operator not in _PRECEDENCE:
                raise ParseError
            if _PRECEDENCE[operator] <= lowest:
                break
            self.position = found.end()
            rest.append((operator, self._binary(_PRECEDENCE[operator], commas)))
        return nodes.Chain(first, rest) if rest else first

    def _list(self) -> Node:
        items = [self._unary()]
        while self.peek() == ",":
            self.position += 1
            items.append(self._unary())
        return nodes.Array(items) if len(items) > 1 else items[0]

    def _unary(self) -> Node:
        first = self.skip_lines()
        if first == "[":
            return self._typed()
        found = self.match(_UNARY) if first in "-+!," else None
        if not found:
            return self._postfix(self._primary(), True)
        self.descend()
        operator, operand = found[0].lower(), self._unary()
        self.ascend()
        if operator in ("++", "--"):
            return nodes.Increment(operand, 1 if operator == "++" else -1, False)
        return nodes.Array([operand]) if operator == "," else nodes.Unary(operator, operand)

    def _typed(self) -> Node:
        self.descend()
        name, is_attribute = self.type_name()
        if is_attribute:
            self.attribute(name)
            node = self._unary()
        elif self.peek() and _STARTS_OPERAND.match(self.source, self.position):
            node = nodes.Cast(name, self._unary())
        else:
            node = self._postfix(nodes.TypeName(name), True)
        self.ascend()
        return node

    def attribute(self, name: str) -> nodes.Attribute:
        arguments: list[tuple[str, Node]] = []
        while self.skip_lines() != ")":
            key = self.match(_ATTRIBUTE_KEY)
            value = Const(True) if key and not key[2] else self.expression(False)
            arguments.append((key[1].lower() if key else "", value))
            self.skip_lines()
            self.take(",")
        self.position += 1
        self.expect("]")
        return nodes.Attribute(name, arguments)

    def _primary(self) -> Node:
        if node := self._delimited() or self.variable():
            return node
        if hole := self.match(_HOLE):
            return Const(hole[0])
        found = self.need(NUMBER)
        digits = found[3] or ""
        number = int(found[1], 16) if found[1] else int(found[2], 2) if found[2] else None
        value = number if number is not None else int(digits) if digits.isdigit() else float(digits)
        return Const(value * 1024 ** (" kmgtp".index(found[4][0].lower()) if found[4] else 0))

    def _delimited(self) -> Node | None:
        """A string, or anything in brackets."""
        for opening in ("(", "$(", "@("):
            if self.take(opening):
                return nodes.Group(opening, self.statements(")"))
        if self.take("@{"):
            return self._hash()
        return self.script("}") if self.take("{") else self.string()

    def _hash(self) -> Node:
        pairs = []
        self.descend()
        while (first := self.skip_lines()) != "}":
            if first == ";":
                self.position += 1
                continue
            word = self.match(_KEY)
            key = Const(word[0]) if word else self.expression(False)
            self.expect("=")
            self.skip_lines()
            pairs.append((key, self.statement()))
        self.position += 1
        self.ascend()
        return nodes.Hash(pairs)

    def _postfix(self, node: Node, in_expression: bool) -> Node:
        start = self.position
        while self.source[self.position : self.position + 1] in (".", ":", "[", "?"):
            if self.take("[") or self.take("?["):
                node = nodes.Index(node, self.expression())
                self.expect("]")
            elif (member := self._member(node, start, in_expression)) is not None:
                node = member
            else:
                break
        if in_expression and self.peek() in ("+", "-") and (self.take("++") or self.take("--")):
            return nodes.Increment(node, 1 if self.source[self.position - 1] == "+" else -1, True)
        return node

    def _member(self, target: Node, start: int, in_expression: bool) -> Node | None:
        before = self.position
        if not self.match(_MEMBER):
            return None
        if in_expression:
            self.skip_lines()
        word = self.match(_NAME)
        name = Const(word[0]) if word else self._delimited() or self.variable()
        if name is None:
            self.position = before
            return None
        if word and (generic := re.compile(r"\[[\w.,\[\] ]+\](?=\()").match(self.source, self.position)):
            self.position = generic.end()
        if self.take("{"):
            return nodes.Call(target, name, [self.script("}")], (start, self.position))
        if not self.take("("):
            return nodes.Member(target, name)
        arguments = []
        while self.skip_lines() != ")":
            arguments.append(self.expression(False))
            self.skip_lines()
            self.take(",")
        self.position += 1
        return nodes.Call(target, name, arguments, (start, self.position))

    def argument(self, may_be_named: bool) -> list[Node]:
        found = self.match(_PARAMETER)
        if found and may_be_named:
            return [nodes.Parameter(found[1], self._words() if found[2] else None)]
        return [Const(found[0]) if found else self._words()]

    def _words(self) -> Node:
        if self.peek() == ",":
            self.position += 1
            self.skip_lines()
            return nodes.Array([self.word()])
        items = [self.word()]
        while self.peek() == ",":
            self.position += 1
            self.skip_lines()
            items.append(self.word())
        return nodes.Array(items) if len(items) > 1 else items[0]

    def word(self) -> Node:
        start = self.position
        first = self.source[start : start + 1]
        if first in "$@({\"'":
            if node := self._delimited():
                return self._postfix(node, False)
            if variable := self.variable():
                following = self.source[self.position : self.position + 3]
                if re.match(r"[\s;,|&(){}\[]|\??\.[\w$('\"]|::|$", following):
                    return nodes.Splat(variable) if first == "@" else self._postfix(variable, False)
                self.position = start
        parts: list[Node] = []
        while following := self.source[self.position : self.position + 1]:
            if plain := self.match(_PLAIN_IN_WORD):
                parts.append(Const(plain[0]))
            elif following in "$`" and not self.source.startswith("`\n", self.position):
                parts.append(self.expansion())
            elif following in "\"'" and (quoted := self.string()):
                parts.append(quoted)
            else:
                break
        if not parts:
            raise ParseError
        written = self.source[start : self.position]
        return Const(int(written)) if _PLAIN_NUMBER.fullmatch(written) else joined(parts)
