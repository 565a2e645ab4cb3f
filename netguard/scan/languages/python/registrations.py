"""The functions that a decorator registers with an application, which an import declares and does not run.

Agents check a new module with `python -c "import app; print('ok')"`. Its `@api.get("/orders")` and `@agent.tool`
functions count only if the program does more than import and print, or if an imported module may start the application.
"""

import ast
import re
from collections.abc import Iterable

_DECLARES_A_ROUTE = frozenset("route api_route websocket get post put patch delete".split())
_REGISTERS = frozenset("tool tool_plain resource prompt instructions system_prompt on_event middleware".split())
_LOOKS = frozenset("print len type str repr list sorted dir hasattr sys.path.insert sys.path.append".split())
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


def only_imports(program: ast.Module) -> bool:
    return all(ast.unparse(node.func) in _LOOKS for node in ast.walk(program) if isinstance(node, ast.Call))


def may_serve(called: Iterable[str]) -> bool:
    """`called` has the names of the functions out of sight that the program has called."""
    return any(_MAY_SERVE.search(name.rpartition(".")[2]) for name in called)
