"""The parser's statements: keywords, pipelines and commands."""

import re
from collections.abc import Callable, Sequence

from netguard.scan.budget import Budget
from netguard.scan.languages.pwsh import nodes
from netguard.scan.languages.pwsh.expression_parser import NUMBER, ExpressionParser
from netguard.scan.languages.pwsh.nodes import Body, Const, Node
from netguard.scan.languages.pwsh.reader import ParseError


def _keywords(names: str, then: str = "") -> re.Pattern[str]:
    return re.compile(rf"({names.replace(' ', '|')})(?![\w.\\/:-]){then}", re.I)


_KEYWORD = _keywords(
    "if switch foreach for while do try trap function filter workflow configuration class enum using data "
    "return break continue throw exit"
)
_ELSE = _keywords("elseif else")
_HANDLER = _keywords("catch finally")
_USING = _keywords("using")
_LOOP_END = _keywords("while until")
_PARAM = _keywords("param", r"\s*(?=\()")
_NAMED_BLOCK = _keywords("begin process end dynamicparam clean", r"(?=\s*[{#])")
_MODIFIER = _keywords("static hidden")
_IN = re.compile(r"in\b", re.I)
_LABEL = re.compile(r":\w+\s+")
_FLAG = re.compile(r"-(\w+)")
_NAME = re.compile(r"[^\s(){};|&]+")
_SCOPE = re.compile(r"(global|script|local|private):", re.I)
_IDENTIFIER = re.compile(r"\w+")
_BASES = re.compile(r"\s*(?::\s*([\w.]+)[^{]*)?")
_REST_OF_STATEMENT = re.compile(r"[^\n;]*")
_USED_MODULE = re.compile(r"""\s*+(?:using\s++)?module\s++('[^']*'|"[^"]*"|\S+)""", re.I)
_BEFORE_BLOCK = re.compile(r"[^{}\n]*")
_ASSIGNMENT = re.compile(r"([-+*/%]|\?\?)?=")
_REDIRECT = re.compile(r"([1-6*]?>>?)(&[12])?")
_VERBATIM = re.compile(r'--%((?:"[^"\n]*"|[^|\n])*)')
_PIPE = re.compile(r"\|(?!\|)")
_STARTS_EXPRESSION = re.compile(r"""[$@(\["'{!,+]|-(?:[-$(0-9\[ .]|not|bnot|join|[ci]?split)""", re.I)
_ENDS_COMMAND = ("", "\n", ";", "|", "&", ")", "}")


def parse(source: str, budget: Budget) -> tuple[nodes.Script, bool]:
    """The script and True, or the statements that stand before a syntax error and False."""
    parser = _Parser(source, budget)
    try:
        return parser.script(""), True
    except ParseError:
        return nodes.Script((), (), (), parser.outermost, source, (0, 0)), False


class _Parser(ExpressionParser):
    outermost: Body = ()

    def script(self, closing: str, formals: Sequence[nodes.Formal] = ()) -> nodes.Script:
        start = self.position
        self.descend()
        blocks: dict[str, list[Node]] = {"begin": [], "process": [], "end": []}
        while not closing and self.ahead(_USING):
            blocks["begin"].append(self._using(""))
            self.take(";")
        attributes, declared = self._param_block()
        while found := self.ahead(_NAMED_BLOCK):
            blocks.get(found[1].lower(), blocks["end"]).extend(self._block())
            self.take(";")
        blocks["end"] += self.statements(closing)
        self.ascend()
        span = (start, self.position - len(closing))
        begin, process, end = blocks.values()
        return nodes.Script(declared or formals, begin, process, end, self.source, span, attributes)

    def _param_block(self) -> tuple[list[nodes.Attribute], list[nodes.Formal]]:
        self.skip_lines()
        start = self.position
        if self.source.startswith(("[", "p", "P"), start):
            _, attributes = self._attributes()
            if self.match(_PARAM):
                return attributes, self._formals()
        self.position = start
        return [], []

    def _attributes(self) -> tuple[str, list[nodes.Attribute]]:
        type_name, attributes = "", []
        while self.skip_lines() == "[":
            name, is_attribute = self.type_name()
            if is_attribute:
                attributes.append(self.attribute(name))
            else:
                type_name = name
        return type_name, attributes

    def _formals(self) -> list[nodes.Formal]:
        self.expect("(")
        formals = []
        while self.skip_lines() != ")":
            formals.append(self._formal(*self._attributes(), commas=False))
            self.skip_lines()
            self.take(",")
        self.position += 1
        return formals

    def _formal(self, type_name: str, attributes: list[nodes.Attribute], commas: bool) -> nodes.Formal:
        name = self._variable().name
        default = self.expression(commas) if self.ahead(_ASSIGNMENT) else None
        return nodes.Formal(name, type_name, default, attributes)

    def _variable(self) -> nodes.Variable:
        self.skip_lines()
        if variable := self.variable():
            return variable
        raise ParseError

    def statements(self, closing: str) -> Body:
        body: list[Node] = []
        if not closing:
            self.outermost = body
        while (first := self.skip_lines()) != closing:
            if first in (";", "&") and (first == ";" or self.source[self.position + 1 : self.position + 2] in "\n;"):
                self.position += 1
            else:
                body.append(self.statement())
        self.position += len(closing)
        return body

    def _block(self) -> Body:
        self.expect("{")
        return self.statements("}")

    def statement(self) -> Node:
        self.descend()
        self.match(_LABEL)
        if found := self.match(_KEYWORD):
            keyword = found[1].lower()
            node = _STATEMENTS.get(keyword, _Parser._jump)(self, keyword)
        else:
            node = self._pipeline_chain()
        self.ascend()
        return node

    def _condition(self) -> Node:
        self.expect("(")
        self.skip_lines()
        node = self.statement()
        self.expect(")")
        return node

    def _if(self, _: str) -> Node:
        clauses = [(self._condition(), self._block())]
        while found := self.ahead(_ELSE):
            if found[1].lower() == "else":
                return nodes.If(clauses, self._block())
            clauses.append((self._condition(), self._block()))
        return nodes.If(clauses, None)

    def _switch(self, _: str) -> Node:
        flags = ""
        subject: Node | None = None
        while found := self.ahead(_FLAG):
            flags += found[1][0].lower()
            if flags[-1] == "f" and self.peek():
                subject = nodes.Command("", Const("Get-Content"), [self.word()], found.span())
        subject = subject or self._condition()
        self.expect("{")
        clauses = []
        while self.skip_lines() != "}":
            if not self.take(";"):
                clauses.append((self.word(), self._block()))
        self.position += 1
        return nodes.Switch(subject, clauses, flags)

    def _foreach(self, _: str) -> Node:
        self.ahead(_FLAG)
        self.expect("(")
        self._attributes()
        variable = self._variable()
        self.skip_lines()
        self.need(_IN)
        self.skip_lines()
        items = self.statement()
        self.expect(")")
        return nodes.Foreach(variable, items, self._block())

    def _for(self, keyword: str) -> Node:
        self.expect("(")
        parts: list[list[Node]] = []
        for _ in range(3):
            parts.append([] if self.skip_lines() in (";", ")") else [self.statement()])
            self.skip_lines()
            self.take(";")
        self.expect(")")
        return nodes.Loop(keyword, parts[0], parts[1][0] if parts[1] else None, [*self._block(), *parts[2]])

    def _while(self, keyword: str) -> Node:
        return nodes.Loop(keyword, (), self._condition(), self._block())

    def _do(self, keyword: str) -> Node:
        body = self._block()
        self.skip_lines()
        return nodes.Loop(keyword + self.need(_LOOP_END)[1].lower(), (), self._condition(), body)

    def _try(self, _: str) -> Node:
        body = self._block()
        handlers: list[Body] = []
        while found := self.ahead(_HANDLER):
            if found[1].lower() == "finally":
                return nodes.Try(body, handlers, self._block())
            handlers.append(self._handler())
        return nodes.Try(body, handlers, ())

    def _handler(self) -> Body:
        self._attributes()
        while self.take(","):
            self._attributes()
        return self._block()

    def _trap(self, _: str) -> Node:
        return nodes.Try((), [self._handler()], ())

    def _function(self, keyword: str) -> Node:
        self.skip_lines()
        scope = found[1].lower() if (found := self.match(_SCOPE)) else ""
        name = self.need(_NAME)[0].lower()
        formals = self._formals() if self.skip_lines() == "(" else []
        self.expect("{")
        script = self.script("}", formals)
        if keyword == "filter" and not script.process:
            script = script._replace(process=script.end, end=())
        return nodes.Function(name, script, scope)

    def _class(self, _: str) -> Node:
        self.skip_lines()
        name, base = self.need(_IDENTIFIER)[0].lower(), self.need(_BASES)[1] or ""
        self.expect("{")
        properties, methods = [], []
        scope = ""
        while self.skip_lines() != "}":
            type_name, attributes = self._attributes()
            if self.take(";"):
                continue
            if modifier := self.match(_MODIFIER):
                scope = "static" if modifier[1].lower() == "static" else scope
                continue
            if self.peek() == "$":
                properties.append(self._formal(type_name, attributes, commas=True))
            else:
                methods.append(self._method()._replace(scope=scope))
            scope = ""
        self.position += 1
        return nodes.Class(name, base.lower(), properties, methods)

    def _method(self) -> nodes.Function:
        name, formals = self.need(_IDENTIFIER)[0].lower(), self._formals()
        first: list[Node] = []
        if self.skip_lines() == ":":
            self.expect(":")
            self.skip_lines()
            start = self.need(_IDENTIFIER).start()
            self.expect("(")
            arguments = [item for node in self.statements(")") for item in _items(node)]
            first.append(nodes.Call(nodes.Variable("", "this"), Const("base"), arguments, (start, self.position)))
        self.expect("{")
        script = self.script("}", formals)
        return nodes.Function(name, script._replace(end=[*first, *script.end]))

    def _enum(self, _: str) -> Node:
        self.skip_lines()
        name, labels = self.need(_IDENTIFIER)[0].lower(), []
        self.need(_BASES)
        self.expect("{")
        while self.skip_lines() != "}":
            if not self.take(";"):
                labels.append(self.need(_IDENTIFIER)[0])
                if self.ahead(_ASSIGNMENT):
                    self.expression()
        self.position += 1
        return nodes.Class(name, "enum", [nodes.Formal(one.lower(), "", Const(one), ()) for one in labels], ())

    def _using(self, _: str) -> Node:
        start = self.position
        found = _USED_MODULE.match(self.need(_REST_OF_STATEMENT)[0])
        if not found:
            return nodes.Group("$(", ())
        return nodes.Command("using", Const("Import-Module"), [Const(found[1].strip("'\""))], (start, self.position))

    def _data(self, _: str) -> Node:
        name = self.need(_BEFORE_BLOCK)[0].split()
        body = nodes.Group("$(", self._block())
        return nodes.Assign(nodes.Variable("", name[0].lower()), "", body) if name else body

    def _jump(self, keyword: str) -> Node:
        if self.peek() in _ENDS_COMMAND and self.peek() != "&":
            return nodes.Jump(keyword, None)
        return nodes.Jump(keyword, self.word() if keyword in ("break", "continue") else self.statement())

    def _pipeline_chain(self) -> Node:
        body = [self._pipeline()]
        while self.take("&&") or self.take("||"):
            self.skip_lines()
            body.append(nodes.If([(nodes.Variable("", "?"), [self._pipeline()])], None))
        if self.peek() not in _ENDS_COMMAND and type(body[-1]) is not nodes.Assign:
            raise ParseError
        self.take("&")
        return nodes.Group("$(", body) if len(body) > 1 else body[0]

    def _pipeline(self) -> Node:
        if _STARTS_EXPRESSION.match(self.source, self.position) or NUMBER.match(self.source, self.position):
            first = self.expression()
            if self.peek() and (found := self.match(_ASSIGNMENT)):
                self.skip_lines()
                return nodes.Assign(first, found[1] or "", self.statement())
            files: list[tuple[str, Node]] = []
            while self._redirect(files):
                pass
            elements = [nodes.Redirected(first, files) if files else first]
        else:
            elements = [self._command()]
        while self.ahead(_PIPE):
            self.skip_lines()
            elements.append(self._command())
        return nodes.Pipeline(elements) if len(elements) > 1 else elements[0]

    def _redirect(self, files: list[tuple[str, Node]]) -> bool:
        found = self.match(_REDIRECT) if self.peek() in "123456*>" else None
        if found and not found[2]:
            self.peek()
            files.append((found[1], self.word()))
        return bool(found)

    def _command(self) -> Node:
        start = self.position
        operator = ""
        if re.match(r"&|\.[\s$(\"'{]", self.source[start : start + 2]):
            operator = self.source[start]
            self.position += 1
            self.peek()
        name = self.word()
        arguments: list[Node] = []
        files: list[tuple[str, Node]] = []
        end, are_named = self.position, True
        while (first := self.peek()) not in _ENDS_COMMAND:
            if first == "-" and (verbatim := self.match(_VERBATIM)):
                arguments.append(nodes.Verbatim(verbatim[1]))
            elif not self._redirect(files):
                arguments += self.argument(are_named)
                are_named = are_named and arguments[-1] != Const("--")
            end = self.position
        command = nodes.Command(operator, name, arguments, (start, min(end, self.position)))
        return nodes.Redirected(command, files) if files else command


def _items(node: Node) -> Sequence[Node]:
    return node.items if isinstance(node, nodes.Array) else [node]


_STATEMENTS: dict[str, Callable[[_Parser, str], Node]] = {
    "if": _Parser._if,
    "switch": _Parser._switch,
    "foreach": _Parser._foreach,
    "for": _Parser._for,
    "while": _Parser._while,
    "do": _Parser._do,
    "try": _Parser._try,
    "trap": _Parser._trap,
    "class": _Parser._class,
    "enum": _Parser._enum,
    "using": _Parser._using,
    "data": _Parser._data,
    **dict.fromkeys(("function", "filter", "workflow", "configuration"), _Parser._function),
}
