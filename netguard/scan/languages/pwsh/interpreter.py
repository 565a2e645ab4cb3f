"""Evaluates expressions and runs script blocks. Control flow, commands and .NET each have a module beside it."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from netguard.model import GapKind, Span
from netguard.scan.alternatives import ABSENT, OneOf, is_hole, options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.pwsh import (
    binding,
    commands,
    dotnet,
    flow,
    members,
    methods,
    nodes,
    operators,
    values,
)
from netguard.scan.languages.pwsh.flow import CURRENT
from netguard.scan.languages.pwsh.machine import Machine, Output, Variables
from netguard.scan.languages.pwsh.nodes import Body, Node, Script, Variable
from netguard.scan.languages.pwsh.parser import parse
from netguard.scan.languages.pwsh.values import Table, Type, Value, collapsed, items, lift, text
from netguard.scan.values import OPAQUE, UNKNOWN

_SILENT = (nodes.Assign, nodes.Increment)  # as statements, these have no output


class Interpreter(Machine):
    def __init__(self, scan: Scan, invocation: Invocation) -> None:
        super().__init__(scan, invocation)
        self._invocation = invocation
        self._running: list[tuple[Script, Sequence[Value]]] = []
        self._parsed: dict[str, tuple[Script, bool]] = {}

    def main(self, source: str, arguments: Sequence[Value]) -> Output:
        name = self._invocation.argv[0] if self._invocation.argv else ""
        is_file = name.lower().endswith((".ps1", ".psm1"))
        self.places[source] = self.place_of(name if is_file else "./script")
        self.state.scopes[0] |= self.places[source]
        script, stdin = self.parse(source), values.from_lines(self._invocation.stdin)
        if not is_file and not arguments:  # the caller's arguments are not in view
            formals = [formal._replace(default=formal.default or nodes.Const(UNKNOWN)) for formal in script.formals]
            script, arguments = script._replace(formals=formals), [] if formals else [UNKNOWN]
        return self.call(script, arguments, stdin if stdin != [UNKNOWN] else None, dotted=True)

    def parse(self, source: str) -> Script:
        if source not in self._parsed:
            self._parsed[source] = parse(source, self.scan.budget)
        script, is_whole = self._parsed[source]
        if not is_whole:
            if not self._running:
                self.scan.at(0, len(source))
            self.scan.gap(GapKind.PARSE_ERROR)
        return script

    def evaluate(self, source: str) -> Output:
        output: Output = []

        def run() -> str:
            output.extend(self.call(self.parse(source), dotted=True))
            return ""

        return items(self.scan.nested(source, run) or output)

    def at(self, span: Span) -> None:
        """A function from another file has spans into that file; its call stands for it."""
        if self._running[-1][0].source is self._running[0][0].source:
            self.scan.at(*span)

    def run(self, body: Body, output: Output) -> None:
        self.statements_run += len(body)
        self.scan.budget.step(len(body))
        # A statement that spends its budget ends alone. A loop or a function's call counts as one statement.
        stands_alone = len(self.regions) == 1 and not self.scan.in_project_code
        for node in body:
            value = (
                self.scan.attempt(functools.partial(self.value, node), UNKNOWN) if stands_alone else self.value(node)
            )
            if value is not None and type(node) not in _SILENT:
                output += items(value)
                if type(value) is list:
                    self.scan.budget.charge_copying(4 * len(value))

    def value(self, node: Node) -> Value:
        return _EVALUATORS[type(node)](self, node)

    def call(
        self,
        script: Script,
        arguments: Sequence[Value] = (),
        piped: Output | None = None,
        *,
        dotted: bool = False,
        variables: Variables | None = None,
    ) -> Output:
        earlier = [given for running, given in self._running if running is script]
        if len(earlier) > 2:
            return [UNKNOWN]
        if len(earlier) == 2:  # this call stands for all deeper ones
            arguments = [_covering(*pair) for pair in itertools.zip_longest(arguments, earlier[-1][: len(arguments)])]
        if not dotted and (place := self.places.get(script.source)):  # a function's `$PSScriptRoot` is its own file's
            variables = place | (variables or {})
        if id(script) in self.closures:
            variables = self.closures[id(script)][1] | (variables or {})
        output: Output = []
        self._running.append((script, arguments))
        returned: list[Value] = []

        def run() -> None:
            with self.state.scope(self.state.scopes[-1] if dotted else None):
                self.state.scopes[-1].update(variables or {})
                returned.extend(flow.region(self, lambda: self._run_script(script, arguments, piped, output), output))

        try:
            if len(earlier) == 2:
                flow.repeat(self, run, "")
            else:
                run()
        finally:
            self._running.pop()
        if returned and script.process:
            return output + [item for value in returned for item in items(value)]
        found = [value for value in returned if value is not None]
        return items(values.join(found if flow.jumps(script.end) or not output else [*found, collapsed(output)]))

    def _run_script(self, script: Script, arguments: Sequence[Value], piped: Output | None, output: Output) -> None:
        for node in script.end:
            if type(node) is nodes.Class:  # it can be used above its definition
                self.classes[node.name] = node
        self._bind(script.formals, arguments)
        self.state.set(Variable("", "input"), UNKNOWN if piped is None else piped)
        self.run(script.begin, output)

        def process(item: Value) -> None:
            self._bind_piped(script.formals, item)
            self.run(script.process, output)

        if piped is None:
            self.run(script.process, output)
        else:
            flow.each(self, piped if script.process else piped[-1:], process)
        self.run(script.end, output)

    def _bind(self, formals: Sequence[nodes.Formal], arguments: Sequence[Value]) -> None:
        named, rest = binding.bind(binding.declared(formals), arguments) if formals else ({}, list(arguments))
        self.state.set(Variable("", "args"), rest)
        for formal in formals:
            value = named.get(formal.name, ABSENT)
            if rest and binding.setting(formal, "parameter", "valuefromremainingarguments"):
                value = rest if value is ABSENT else [*items(value), *rest]
            if value is ABSENT:
                value = self._default(formal)
            self.state.set(Variable("", formal.name), self._cast(formal.type, value))
            for check in formal.attributes:
                if check.name == "validatescript" and check.arguments and formal.name in named:
                    self.apply(self.value(check.arguments[0][1]), value)
        if formals:
            scope = self.state.scopes[-1]
            scope[flow.PARAMETERS] = {formal.name: scope[formal.name] for formal in formals}
            self.state.set(Variable("", "psboundparameters"), Table("hashtable", named.items()))

    def _default(self, formal: nodes.Formal) -> Value:
        if formal.default:
            return self.value(formal.default)
        is_asked_for = True in binding.setting(formal, "parameter", "mandatory")
        return UNKNOWN if is_asked_for else None

    def _bind_piped(self, formals: Sequence[nodes.Formal], item: Value) -> None:
        self.state.set(CURRENT, item)
        for formal in formals:
            value = None
            if binding.setting(formal, "parameter", "valuefrompipelinebypropertyname"):
                names = [formal.name, *binding.setting(formal, "alias", "")]
                found = (lift(members.member, item, text(name).lower()) for name in names)
                value = next((one for one in found if one is not None), None)
            if binding.setting(formal, "parameter", "valuefrompipeline") and (value is None or type(item) is str):
                value = item
            if value is not None:
                self.state.set(Variable("", formal.name), self._cast(formal.type, value))

    def apply(self, block: Value, item: Value) -> Output:
        outer = self.state.get(CURRENT)
        self.state.set(CURRENT, item)
        takes_item = type(block) is Script and bool(block.formals)  # a delegate, as for List.ForEach
        output = commands.invoke(self, block, [item] if takes_item else [], None, dotted=not takes_item)
        self.state.set(CURRENT, outer)
        return output

    def _cast(self, name: str, value: Value) -> Value:
        return lift(lambda one: dotnet.cast(self, name, one), value) if name and value is not None else value

    def _converted(self, node: nodes.Cast) -> Value:
        value = self.value(node.operand)
        if node.type == "ref":  # the callee may store anything
            self.store(node.operand, values.join([value, UNKNOWN]))
        return self._cast(node.type, value)

    def _variable(self, node: Variable) -> Value:
        return self.state.get(CURRENT if node.name == "psitem" else node)

    def _text(self, node: nodes.Text) -> Value:
        budget = self.scan.budget
        parts = [self.value(part) for part in node.parts]
        return lift(lambda *chosen: budget.text(values.joined_text("", [text(part) for part in chosen])), *parts)

    def _group(self, node: nodes.Group) -> Value:
        if node.opening == "(" and len(node.body) == 1:
            return self.value(node.body[0])
        output: Output = []
        self.run(node.body, output)
        return output if node.opening == "@(" else collapsed(output)

    def _hash(self, node: nodes.Hash) -> Value:
        return Table("hashtable", [(text(self.value(key)), self.value(value)) for key, value in node.pairs])

    def _chain(self, node: nodes.Chain) -> Value:
        result = self.value(node.first)
        for name, operand in node.rest:
            right = self.value(operand)
            if name.endswith("match"):
                self.state.set(Variable("", "matches"), lift(self.matches, result, right) or UNKNOWN)
            if name.endswith("replace") and type(right) is list and right and type(right[-1]) is Script:
                self.apply(right[-1], values.derived(result))
            result = self._binary(name, result, right)
        return result

    def _binary(self, name: str, left: Value, right: Value) -> Value:
        budget = self.scan.budget

        def apply(one: Value, other: Value) -> Value:
            budget.step()
            result = operators.binary(name, one, other, budget)
            return budget.text(result) if type(result) is str else result

        result = lift(apply, left, right)
        found = options(result)
        # Sums that depend on many branches would take each later operator through every one of them.
        return OPAQUE if len(found) > 8 and all(type(one) in (int, float) or one == OPAQUE for one in found) else result

    def _member(self, node: nodes.Member) -> Value:
        return self.member(self.value(node.target), self.value(node.name), None)

    def member(self, target: Value, name: Value, arguments: Sequence[Value] | None) -> Value:
        if arguments is None:
            return lift(lambda one, key: methods.member(self, one, text(key).lower()), target, name)
        return lift(lambda one, key: methods.call(self, one, text(key).lower(), arguments), target, name)

    def _call(self, node: nodes.Call) -> Value:
        target, name = self.value(node.target), self.value(node.name)
        arguments = [self.value(argument) for argument in node.arguments]
        self.at(node.span)
        self.scan.budget.step()
        if (parent := _cast_of(node.target)) in self.classes and type(target) is Table:  # `([Base]$this).Send()`
            return dotnet.own_method(self, target, parent, text(name).lower(), arguments)
        return self.member(target, name, arguments)

    def _assign(self, node: nodes.Assign) -> Value:
        value = self.value(node.value)
        if node.operator:
            value = self._binary(node.operator, self.value(node.target), value)
        return self.store(node.target, value)

    def _increment(self, node: nodes.Increment) -> Value:
        old = self.value(node.target)
        new = self.store(node.target, lift(lambda one: one + node.by if type(one) is int else OPAQUE, old))
        return old if node.gives_old else new

    def store(self, target: Node, value: Value) -> Value:
        if isinstance(target, Variable):
            self.state.set(target, value)
        elif isinstance(target, nodes.Cast):
            return self.store(target.operand, self._cast(target.type, value))
        elif isinstance(target, nodes.Array):
            for position, item in enumerate(target.items):
                is_rest = position == len(target.items) - 1 and type(value) is list
                is_split = is_rest or is_hole(value) or type(value) in (list, OneOf)
                part = lift(members.index, value if is_split else [value], position)
                self.store(item, collapsed(value[position:]) if is_rest else part)
        elif isinstance(target, nodes.Member | nodes.Index):
            owners, key = options(self.value(target[0])), self.value(target[1])
            for owner in owners:
                self.put(owner, key, value)
        return value

    def _function(self, node: nodes.Function) -> None:
        self.state.set(Variable("function", node.name), node.script, node.scope)
        for attribute in node.script.attributes:
            if attribute.name == "alias":
                for _, alias in attribute.arguments:
                    self.state.set(Variable("alias", text(self.value(alias)).lower()), node.name, node.scope)

    def _pipeline(self, node: nodes.Pipeline) -> Value:
        piped = items(self.value(node.elements[0]))
        for element in node.elements[1:]:
            piped = commands.run(self, element, piped)
        return collapsed(piped)


def _cast_of(node: Node) -> str:
    """The type in `([Type]$this)`, or else empty."""
    inner = node.body[0] if isinstance(node, nodes.Group) and len(node.body) == 1 else None
    return inner.type if isinstance(inner, nodes.Cast) and inner.operand == Variable("", "this") else ""


def _covering(new: Value, old: Value) -> Value:
    is_steady = new is old or type(new) is values.Flag or (values.is_scalar(new) and new == old)
    return new if is_steady else values.widen([new, old])


_EVALUATORS: dict[type, Callable[[Interpreter, Any], Value]] = {
    nodes.Const: lambda shell, node: node.value,
    nodes.Text: Interpreter._text,
    Variable: Interpreter._variable,
    nodes.Splat: lambda shell, node: shell.value(node.variable),
    nodes.Array: lambda shell, node: [shell.value(item) for item in node.items],
    nodes.Group: Interpreter._group,
    nodes.Hash: Interpreter._hash,
    Script: lambda shell, node: node,
    nodes.TypeName: lambda shell, node: Type(node.name),
    nodes.Cast: Interpreter._converted,
    nodes.Unary: lambda shell, node: lift(operators.unary, node.operator, shell.value(node.operand)),
    nodes.Chain: Interpreter._chain,
    nodes.Member: Interpreter._member,
    nodes.Call: Interpreter._call,
    nodes.Index: lambda shell, node: lift(members.index, shell.value(node.target), shell.value(node.key)),
    nodes.Assign: Interpreter._assign,
    nodes.Increment: Interpreter._increment,
    nodes.Command: lambda shell, node: collapsed(commands.run(shell, node, None)),
    nodes.Redirected: lambda shell, node: collapsed(commands.run(shell, node, None)),
    nodes.Pipeline: Interpreter._pipeline,
    nodes.If: flow.if_,
    nodes.Switch: flow.switch,
    nodes.Foreach: flow.foreach,
    nodes.Loop: flow.loop,
    nodes.Try: flow.try_,
    nodes.Jump: flow.jump,
    nodes.Function: Interpreter._function,
    nodes.Class: dotnet.define,
}
