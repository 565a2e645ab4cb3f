"""Parsing a module without the bodies of its functions, most of which no call will reach.

    def fetch(path):                         def fetch(path):
        url = BASE + path            ->          _netguard_body_0
        return requests.get(url)

That is about a tenth of the text. Each name then gives way to an `Unparsed` node, which is parsed if it runs.
Bodies are found by indentation, so the result is checked, and the whole text is parsed if anything is amiss.
"""

import ast
import functools
import re
from collections.abc import Iterator

from netguard.scan.languages.python import parsing

_NAME = "_netguard_body_"
_LINE = r"[^\n#]{0,300}"
# The groups are atomic, as Python before 3.11.5 matches possessive ones wrongly.
_FUNCTION = re.compile(
    r"""\"\"\"(?>(?:[^"\\]++|\\.|\\\n|"(?!""))*)\"\"\"|"""  # a long string is skipped, as it may show a definition
    rf"\n( *+)(?:async )?def \w+\((?:{_LINE}|.*\n(?:(?:\1 .*(?<!:))?\n){{0,60}}?\1{_LINE})\)"
    rf"(?: ?->{_LINE})?: *(?:#.*)?"
    r"(?>(?:\n *(?:#.*)?(?=\n))*)"  # blank lines and comments
    r"(?P<body>\n(?P<indent>\1 ++).*+(?>(?:\n\1 .*+|\n *+(?:#.*+)?(?=\n))*))"
)
_LARGEST_KEPT = 400_000  # characters
_CHARACTERS_PER_FUNCTION = 3_000  # a module with more is mostly data, whose tree would fill the memory
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = ("body", "orelse", "handlers", "finalbody")


class Unparsed(ast.stmt):
    """The body of a function, as it is in the project's last commit."""

    text: str

    @functools.cached_property
    def statements(self) -> list[ast.stmt] | None:
        tree = parsing.parse(f"if 1:{self.text}\n")
        return tree.body[0].body if tree and isinstance(tree.body[0], ast.If) else None


def parse(source: str, committed: str) -> ast.Module | None:
    """Only the functions that `committed` also has are left unparsed. None if it is not Python."""
    has_small_skeleton = len(source) < _CHARACTERS_PER_FUNCTION * (source.count("def ") + 10)
    is_worth_keeping = has_small_skeleton and max(len(source), len(committed)) < _LARGEST_KEPT
    return _kept(source, committed) if is_worth_keeping else _parse(source, committed)


def is_unchanged(function: ast.AST) -> bool:
    return isinstance(function, _DEFINITIONS) and type(function.body[0]) is Unparsed


def _parse(source: str, committed: str) -> ast.Module | None:
    old = None if committed == source else _definitions(committed)
    bodies: dict[str, str] = {}

    def lifted(found: re.Match[str]) -> str:
        body = (found["body"] or "").rstrip()
        ends_in_a_string = body.count('"""') % 2 or body.count("'''") % 2
        if not body or ends_in_a_string or (old is not None and found[0].rstrip() not in old):
            return found[0]
        name = f"{_NAME}{len(bodies)}"
        bodies[name] = body
        return f"{source[found.start() : found.start('body')]}\n{found['indent']}{name}"

    bare = _FUNCTION.sub(lifted, source)
    tree = parsing.parse(bare)
    if tree is not None:
        _put_back(tree, bodies)
    if bodies:
        return _marking_unchanged(parsing.parse(source), source, committed)
    return tree if old is None else _marking_unchanged(tree, bare, committed)


def _marking_unchanged(tree: ast.Module | None, source: str, committed: str) -> ast.Module | None:
    """For the bodies that had to be parsed, such as one with a long string that is not indented."""
    if tree is None or "\r" in source:  # the parser's lines are then not these
        return tree
    lines = source.split("\n")
    for function in _functions(tree):
        if is_unchanged(function):
            continue
        text = "\n".join(lines[function.lineno - 1 : function.end_lineno])
        if committed is source or f"{text}\n" in committed:
            unparsed = Unparsed()
            unparsed.text, unparsed.statements = text, function.body
            function.body = [unparsed]
    return tree


_kept = functools.lru_cache(64)(_parse)  # a long-lived process meets the same modules in call after call


@functools.lru_cache(8)
def _definitions(source: str) -> set[str]:
    """With their first lines, as a changed default changes what a function does."""
    return {found[0].rstrip() for found in _FUNCTION.finditer(source) if found["body"]}


def _put_back(tree: ast.Module, bodies: dict[str, str]) -> None:
    """Takes each body that finds its place out of `bodies`."""
    for function in _functions(tree):
        first, *others = function.body
        if (
            isinstance(first, ast.Expr)
            and isinstance(first.value, ast.Name)
            and first.value.id in bodies
            and not others
        ):
            function.body[0] = unparsed = Unparsed()
            unparsed.text = bodies.pop(first.value.id)


def _functions(tree: ast.Module) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Each before those inside it. Only statements are visited, which is far quicker than `ast.walk`."""
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, _DEFINITIONS):
            yield node
        if hasattr(node, "body"):
            for block in _BLOCKS:
                waiting += getattr(node, block, ())
