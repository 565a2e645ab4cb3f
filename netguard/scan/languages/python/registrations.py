"""The functions that a decorator registers with an application, which an import declares and does not run.

Agents check a new module with `python -c "import app; print('ok')"`. Its `@api.get("/orders")` and `@agent.tool`
functions count only if the program does more than import, print and call helpers that use no library, or if an imported
module may start the application or passes it to a function.
"""

import ast
import re

from netguard.scan.abstract.load_checks import last_name, only_looks

_DECLARES_A_ROUTE = frozenset("route api_route websocket get post put patch delete".split())
_REGISTERS = frozenset("tool tool_plain resource prompt instructions system_prompt on_event middleware".split())
_JOINS_APPLICATIONS = frozenset({"include_router", "register_blueprint", "mount"})
# With no name, the callee may be the application itself or one of its handlers.
_MAY_SERVE = re.compile(
    r"^$|run|serve|start|main|listen|launch|test_?client|transport|dispatch|[aw]sgi|endpoint|call|invoke|^iter$", re.I
)


def only_registers(decorator: ast.expr) -> bool:
    if not isinstance(decorator, ast.Call):
        return getattr(decorator, "attr", "") in _REGISTERS
    name = getattr(decorator.func, "attr", "")
    path = getattr(decorator.args[0], "value", None) if decorator.args else None
    return name in _REGISTERS or (name in _DECLARES_A_ROUTE and isinstance(path, str) and path[:1] in ("/", ""))


def calls_no_method(program: ast.Module) -> bool:
    """What its plain calls lead to is seen as they run."""
    calls = [node for node in ast.walk(program) if isinstance(node, ast.Call)]
    return all(isinstance(call.func, ast.Name) or only_looks(call) for call in calls)


class Applications:
    """The objects with which functions were registered, and whether anything may have made them run those."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._foreign_calls: set[str] = set()
        self.is_past_imports = False  # the program has called something
        self._is_handed_on = False

    def add(self, decorator: ast.expr) -> None:
        method = decorator.func if isinstance(decorator, ast.Call) else decorator
        self.names.add(last_name(getattr(method, "value", method)))

    def note_foreign_call(self, name: str) -> None:
        self._foreign_calls.add(name)
        self._is_handed_on |= self.is_past_imports and not name.startswith("builtins.")

    def note_arguments(self, call: ast.Call) -> None:
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        if not self.names.isdisjoint(filter(None, map(last_name, given))):
            self._is_handed_on |= not (only_looks(call) or last_name(call.func) in _JOINS_APPLICATIONS)

    def may_be_served(self) -> bool:
        return self._is_handed_on or any(_MAY_SERVE.search(name.rpartition(".")[2]) for name in self._foreign_calls)
