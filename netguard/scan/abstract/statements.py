"""Control flow. Every branch runs; loops are unrolled while that is cheap, and then run until their values settle."""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.machine import OutOfLeisure
from netguard.scan.abstract.memory import Changes
from netguard.scan.abstract.objects import (
    ABSENT,
    Bound,
    Call,
    Function,
    Seq,
    Table,
    Value,
    fingerprint,
    is_number,
    join,
    options,
    widen,
)
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, derived

# How control may leave a statement, other than by its end. With ALWAYS, it never reaches the end.
BREAK, CONTINUE, RETURN, ALWAYS = 1, 2, 4, 8

_IDLE_STEPS = 1500  # how long a loop is unrolled without a finding
_HURRIED_IDLE_STEPS = 30
_PASSES = 4


class Interpreter(Expressions):
    def block(self, body: Sequence[ast.stmt]) -> int:
        return self._rest(iter(body), 0)

    def _rest(self, statements: Iterator[ast.stmt], flow: int) -> int:
        for statement in statements:
            self.step()
            if left := self.run(statement):
                if left & ALWAYS:
                    return flow | int(left)
                if not flow:
                    return self.memory.maybe(functools.partial(self._rest, statements, left))
                flow |= left
        return flow

    def result(self, flow: int) -> Value:
        """What the function that has just run gives."""
        if self.frame.yielded:
            return Seq(self.frame.yielded, 0, "generator")
        found = join(*self.frame.returned, ABSENT if flow & ALWAYS else None)
        return UNKNOWN if found is ABSENT else found

    def run_main(self, source: str) -> str:
        """Gives what the program would print."""
        reached = self.scan.reached
        self.run_source(source, self.main.unit.path, self.main)
        self._finish()
        return DOWNLOADED if self.scan.reached > reached else derived(self.invocation.stdin)

    def _finish(self) -> None:
        """Run callbacks again in the final state, and then the functions that nothing was seen to call."""
        self.has_ended = True
        self._run_callbacks()
        while waiting := [
            one for node, one in self.defined.items() if node in self.escaped and node not in self.called
        ]:
            for function in waiting:
                self._run_uncalled(function)
        self._run_callbacks()
        self.speculating = True
        with contextlib.suppress(OutOfLeisure):
            for function in list(self.defined.values()):
                self._run_uncalled(function)

    def _run_callbacks(self) -> None:
        while waiting := [key for key in self.later if key not in self._called_back]:
            self._called_back.update(waiting)
            for key in waiting:
                self.step()
                self.memory.maybe(self.later.get(key, int))

    def _run_uncalled(self, function: Function) -> None:
        if function.node not in self.called:
            self.memory.maybe(lambda: self._call_blindly(function))
            self.called.add(function.node)

    def _call_blindly(self, function: Function) -> None:
        call = Call((), {}, UNKNOWN)
        if (cls := function.owner) is None or function.kind == "static":
            self.call(function, call)
        elif function.kind == "class":
            self.call(Bound(function, cls), call)
        else:
            for this in options(join(*(cls.instances or [self.call(cls, call)]))):
                self.call(Bound(function, this), call)

    def branches(self, ways: Sequence[Callable[[], int]]) -> int:
        """Exactly one of these runs."""
        results = [self.memory.branch(way) for way in ways]
        self.memory.merge(changes for _, changes in results)
        flows = [flow for flow, _ in results]
        return functools.reduce(int.__or__, flows) & ~ALWAYS | functools.reduce(int.__and__, flows) & ALWAYS

    def iterate(self, sequence: Seq, visit: Callable[[Value, Value], int]) -> bool:
        position = 0
        idle_since, touches = self.steps, self.touches
        leaving = 0
        while position < len(sequence.items):
            self.step()
            if self.touches != touches and position < _unrolled_limit(sequence):
                idle_since, touches = self.steps, self.touches
            if self._is_tired(idle_since) and (position < len(sequence.items) - 1 or position > MAX_ALTERNATIVES):
                self.settle(lambda start=position: visit(join(*sequence.items[start:]), OPAQUE))  # type: ignore[misc]
                return False
            value = sequence.items[position]
            if sequence.firm is not None and position >= sequence.firm:
                once = functools.partial(visit, value, OPAQUE)
                self.settle(once) if position == len(sequence.items) - 1 else self.memory.maybe(once)
            elif leaving:
                self.memory.maybe(functools.partial(visit, value, position))
            else:
                leaving = visit(value, position) & (BREAK | RETURN)
            position += 1
        return sequence.firm is None

    def _is_tired(self, since: int) -> bool:
        return self.steps - since > (_HURRIED_IDLE_STEPS if self.hurried else _IDLE_STEPS)

    def settle(self, once: Callable[[], int]) -> None:
        """Run a loop's body for any number of passes."""
        for count in range(_PASSES):
            growth = self.memory.growth
            _, changes = self.memory.branch(once)
            moved = [self._carry(*place, values, count) for place, values in changes.items()]
            if not any(moved) and (count or self.hurried or growth == self.memory.growth):
                return

    def _carry(self, table: Table, key: Value, values: list[Value], count: int) -> bool:
        """Take a change into the next pass. True if that pass may see something new."""
        before, after = values[0], values[-1]
        if before is ABSENT:
            self.memory.store(table, key, after)
            return False
        seen = {fingerprint(one, 1) for one in options(before)}
        fresh = [one for one in options(after) if fingerprint(one, 1) not in seen]
        fresh = [OPAQUE if is_number(one) else one for one in fresh if not (is_number(one) and OPAQUE in seen)]
        if not fresh:
            return False
        merged = join(before, *fresh)
        if count or OPAQUE in fresh:
            merged = widen(merged)
        self.memory.store(table, key, merged)
        return bool(fingerprint(merged, 1) != fingerprint(before, 1))

    def loop(self, sequence: Seq, once: Callable[[Value], int]) -> int:
        flows = [0]

        def visit(value: Value, _: Value) -> int:
            flows.append(once(value))
            return flows[-1]

        self.iterate(sequence, visit)
        return functools.reduce(int.__or__, flows) & RETURN

    def repeat(self, test: ast.expr, once: Callable[[], int]) -> int:
        flow = 0

        def again() -> int:
            nonlocal flow
            flow |= (left := once())
            if not left & ALWAYS or left & CONTINUE:
                self.run(test)
            return left

        started = self.steps
        for count in range(MAX_ALTERNATIVES):
            self.step()
            going = self.truth(self.run(test))
            if going is False:
                if not count:
                    self.rule_out(once)
                return flow & RETURN
            if not going or flow & (BREAK | RETURN) or self._is_tired(started) or isinstance(test, ast.Constant):
                break
            flow |= once()
        self.settle(again)
        return flow & RETURN

    def _for(self, node: ast.For) -> int:
        def once(value: Value) -> int:
            self.assign(node.target, value)
            return self.block(node.body)

        return self.loop(self.elements(self.run(node.iter)), once) | self._loop_else(node.orelse)

    def _while(self, node: ast.While) -> int:
        return self.repeat(node.test, lambda: self.block(node.body)) | self._loop_else(node.orelse)

    def _loop_else(self, body: list[ast.stmt]) -> int:
        return self.memory.maybe(lambda: self.block(body)) & ~ALWAYS if body else 0

    def _if(self, node: ast.If) -> int:
        decided = self.decide(node.test)
        if decided is not None:
            self.rule_out(functools.partial(self.block, node.orelse if decided else node.body))
            return self.block(node.body if decided else node.orelse)
        ways = [functools.partial(self.block, node.body)]
        while len(node.orelse) == 1 and isinstance(inner := node.orelse[0], ast.If):  # chains run to hundreds
            node = inner
            self.run(node.test)
            ways.append(functools.partial(self.block, node.body))
        return self.branches([*ways, functools.partial(self.block, node.orelse)])

    def _try(self, node: ast.Try) -> int:
        if not node.handlers:
            flow = self.block(node.body)
        else:
            flow, changes = self.memory.branch(lambda: self.block([*node.body, *node.orelse]))
            results = [self.memory.branch(functools.partial(self._handle, one, changes)) for one in node.handlers]
            self.memory.merge([changes, *[handled for _, handled in results]])
            for left, _ in results:
                flow = (flow | left) & ~ALWAYS | flow & left & ALWAYS
        return flow | self.block(node.finalbody)

    def _handle(self, handler: ast.ExceptHandler, interrupted: Changes) -> int:
        for (table, key), values in interrupted.items():
            self.memory.store(table, key, join(*values))
        if handler.name:
            self.memory.store(self.scope, handler.name, UNKNOWN)
        return self.block(handler.body)

    def _expr(self, node: ast.Expr) -> int:
        self.run(node.value)
        return 0

    def _return(self, node: ast.Return) -> int:
        value = node.value and self.run(node.value)
        self.frame.returned.append(value)
        return RETURN | ALWAYS

    def _raise(self, node: ast.Raise) -> int:
        if node.exc:
            self.run(node.exc)
        return RETURN | ALWAYS

    def _break(self, _: ast.Break) -> int:
        return BREAK | ALWAYS

    def _continue(self, _: ast.Continue) -> int:
        return CONTINUE | ALWAYS

    def _pass(self, _: ast.stmt) -> int:
        return 0


def _unrolled_limit(sequence: Seq) -> int:
    """A list that grows as it is read would never end."""
    return len(sequence.items) if sequence.firm is None else MAX_ALTERNATIVES
