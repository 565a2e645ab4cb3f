"""Whether a program is only started to see that it loads, as agents do after an edit.

    python -c "import shop.cli; print(dir(shop.cli))"
    python -m shop --version

Such a run calls few of the project's functions, so those that nothing is seen to call give no gaps.
"""

import ast
import re

_LOOKS = frozenset(
    """print len type str repr list sorted dir hasattr inspect.signature sys.path.insert sys.path.append
    require console.log console.error Object.keys JSON.stringify""".split()
)
_STARTS_AN_APPLICATION = re.compile(r"(?:run|serve|start|listen|launch)(?:_\w+|[A-Z]\w*)?|main|cli|app")
_READS_THE_COMMAND_LINE = re.compile(r"parse_(?:known_)?(?:args|arguments|options)")
_TOP_LEVEL_LINE = re.compile(r"^(?!(?:export |default |async )*(?:def|class|function)\b)[\w@$].*", re.M)
_CALLED = re.compile(r"(?<![\w$])[\w$]++(?=\()|(?<=@)\w+$", re.M)


def last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def only_looks(call: ast.Call) -> bool:
    return _dotted(call.func) in _LOOKS or last_name(call.func) in ("then", "catch")


def _dotted(node: ast.expr) -> str:
    return f"{_dotted(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def starts_an_application(call: ast.Call) -> bool:
    return bool(_STARTS_AN_APPLICATION.fullmatch(last_name(call.func)))


def called_on_import(source: str) -> set[str]:
    """At a glance: the names that are called, or used as decorators, on lines that are not indented."""
    return set(_CALLED.findall("\n".join(_TOP_LEVEL_LINE.findall(source))))


def reads_the_command_line(name: str) -> bool:
    return bool(_READS_THE_COMMAND_LINE.fullmatch(name))
