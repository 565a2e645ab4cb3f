"""Control flow. Every branch runs; loops are unrolled while that is cheap, and then run until their values settle."""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence

from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import fingerprint, join, widen
from netguard.scan.abstract.memory import Trail
from netguard.scan.abstract.objects import OFF, Seq, Table, Value, is_number
from netguard.scan.alternatives import ABSENT, options
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.values import OPAQUE, UNKNOWN

# How control may leave a statement, other than by its end. With ALWAYS, it never reaches the end.
BREAK, CONTINUE, RETURN, ALWAYS = 1, 2, 4, 8

_IDLE_STEPS = 1500  # how long a loop is unrolled without a finding
_SUMMARISING_IDLE_STEPS = 30
_PASSES = 4


class Statements(Expressions):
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

    def branches(self, ways: Sequence[Callable[[], int]]) -> int:
        """Exactly one of these runs."""
        results = [self.memory.branch(way) for way in ways]
        self.memory.one_of([changes for _, changes in results])
        return _flow_of_any([flow for flow, _ in results])

    def iterate(self, sequence: Seq, visit: Callable[[Value, Value], int]) -> bool:
        """Item by item while that finds something or is cheap; then once for all the remaining items together."""
        position = 0
        idle_since, effects = self.steps, self.outside_effects
        leaving = 0
        while position < len(sequence.items):
            self.step()
            if self.outside_effects != effects and position < _unrolled_limit(sequence):
                idle_since, effects = self.steps, self.outside_effects
            if self._has_idled(idle_since) and (position < len(sequence.items) - 1 or position > MAX_ALTERNATIVES):
                self.settle(lambda start=position: visit(join(*sequence.items[start:]), OPAQUE))  # type: ignore[misc]
                return False
            value = sequence.items[position]
            if sequence.firm is not None and position >= sequence.firm:
                once = functools.partial(visit, value, OPAQUE)
                if position == len(sequence.items) - 1:
                    self.settle(once)
                else:
                    self.memory.maybe(once)
            elif leaving:
                self.memory.maybe(functools.partial(visit, value, position))
            else:
                leaving = visit(value, position) & (BREAK | RETURN)
            position += 1
        return sequence.firm is None

    def _has_idled(self, since: int) -> bool:
        is_hurried = self.is_hurried or self.summarising
        return self.steps - since > (_SUMMARISING_IDLE_STEPS if is_hurried else _IDLE_STEPS)

    def settle(self, once: Callable[[], int]) -> None:
        """Run a loop's body for any number of passes.

        With `u = "https://h"` and the body `u += "/x"`, the second pass sees "https://h" or "https://h/x". After it
        they are widened to "https://h" with an unknown rest, which a further pass does not change.
        """
        effects = self.outside_effects
        for count in range(_PASSES):
            growth = self.memory.growth
            _, changes = self.memory.branch(once)
            moved = [self._carry(*place, after, count) for place, after in changes.items()]
            if not any(moved) and (count or self.summarising or growth == self.memory.growth):
                return
            if count and self.is_hurried and self.outside_effects == effects:  # nested loops multiply their passes
                return

    def _carry(self, table: Table, key: Value, after: Value, count: int) -> bool:
        """Take a change into the next pass. True if that pass may see something new."""
        before = table.entries.get(key, ABSENT)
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
            if not going or flow & (BREAK | RETURN) or self._has_idled(started) or isinstance(test, ast.Constant):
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
            if decided is not OFF:
                self.rule_out(functools.partial(self.block, node.orelse if decided else node.body))
            return self.block(node.body if decided else node.orelse)
        ways = [functools.partial(self.block, node.body)]
        while len(node.orelse) == 1 and isinstance(inner := node.orelse[0], ast.If):  # chains run to hundreds
            node = inner
            decided = self.decide(node.test)
            if decided is not OFF and (decided is not False or not self.picks_branches):
                ways.append(functools.partial(self.block, node.body))
        return self.branches([*ways, functools.partial(self.block, node.orelse)])

    def _try(self, node: ast.Try) -> int:
        if not node.handlers:
            flow = self.block(node.body)
        else:
            trail: Trail = {}
            results = [self.memory.branch(lambda: self.block([*node.body, *node.orelse]), trail=trail)]
            results += [self.memory.branch(functools.partial(self._handle, one, trail)) for one in node.handlers]
            self.memory.one_of([changes for _, changes in results])
            flow = _flow_of_any([left for left, _ in results])
        return flow | self.block(node.finalbody)

    def _handle(self, handler: ast.ExceptHandler, interrupted: Trail) -> int:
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
        self.gather([part for part in (node.exc, node.cause) if part])
        return RETURN | ALWAYS

    def _break(self, _: ast.Break) -> int:
        return BREAK | ALWAYS

    def _continue(self, _: ast.Continue) -> int:
        return CONTINUE | ALWAYS

    def _pass(self, _: ast.stmt) -> int:
        return 0


def _flow_of_any(flows: list[int]) -> int:
    """Control may leave as it does in any branch, and surely leaves only if it does so in all."""
    possible = functools.reduce(int.__or__, flows) & ~ALWAYS
    return possible | ALWAYS if all(flow & ALWAYS for flow in flows) else possible


def _unrolled_limit(sequence: Seq) -> int:
    """A list that grows as it is read would never end."""
    return len(sequence.items) if sequence.firm is None else MAX_ALTERNATIVES
