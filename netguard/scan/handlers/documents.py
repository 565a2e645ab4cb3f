"""Builders of documentation, which download the inventories of the other manuals that they link to."""

import ast
import os
import re
import warnings
from collections.abc import Iterator

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import files, reach, settings
from netguard.scan.values import UNKNOWN

_MKDOCS_INVENTORY = re.compile(r"""^[ \t-]*+(?:url:[ \t]*+)?["']?(https?://[^\s"']+\.inv)\b""", re.M)


def _inventories(content: str) -> list[str]:
    """The places that a `conf.py` writes out in `intersphinx_mapping`."""
    with warnings.catch_warnings(action="ignore"):  # of escapes such as `\d` in its strings
        tree = ast.parse(content)
    return [
        place
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Call)
        for entry in _mapping_entries(node)
        for place in _places(entry)
    ]


def _mapping_entries(node: ast.Assign | ast.AnnAssign | ast.Call) -> Iterator[ast.Tuple | ast.List]:
    """From `intersphinx_mapping = {...}`, `intersphinx_mapping["x"] = (...)` or `intersphinx_mapping.update(...)`."""
    subject = next(ast.iter_child_nodes(node))  # what is assigned to, or called
    if isinstance(subject, ast.Attribute | ast.Subscript):
        subject = subject.value
    if isinstance(subject, ast.Name) and subject.id == "intersphinx_mapping":
        yield from (one for one in ast.walk(node) if isinstance(one, ast.Tuple | ast.List) and len(one.elts) == 2)


def _places(entry: ast.Tuple | ast.List) -> list[str]:
    """In `(manual, inventory)`, the manual's own address stands in for an inventory that is None."""
    manual, inventory = entry.elts
    choices = inventory.elts if isinstance(inventory, ast.Tuple | ast.List) else [inventory]
    return [_text(manual if isinstance(one, ast.Constant) and not one.value else one) for one in choices]


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    if isinstance(node, ast.BinOp):
        return _text(node.left) + UNKNOWN
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else UNKNOWN


def _download(scan: Scan, invocation: Invocation, path: str, places: list[str]) -> str:
    with scan.directed(Access.READ):
        for place in places:
            if place.startswith(("http://", "https://")):
                reach.url(scan, invocation, place, scan.workspace.short_name(path, invocation.cwd))
    return UNKNOWN


def sphinx(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    files.note_outputs(scan, invocation)
    builder = arguments.last("-b", "--builder", "-M")
    if builder == "linkcheck":
        return reach.unknown(scan)
    if builder in ("help", "clean") or arguments.has("-C", "--isolated") or not arguments.operands:
        return UNKNOWN
    path = os.path.join(arguments.last("-c", "--conf-dir") or arguments.operands[0], "conf.py")

    def read() -> str:
        content = settings.text(scan, path, invocation.cwd)
        if "intersphinx_mapping" not in content:
            return UNKNOWN
        return _download(scan, invocation, path, list(settings.parsed(scan, content, _inventories)))

    return scan.in_file(path, invocation.cwd, read) if scan.workspace.exists(path, invocation.cwd) else UNKNOWN


def mkdocs(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """mkdocstrings lists them. The file is only searched, as it often has tags that name Python objects."""
    path = arguments.last("-f", "--config-file") or settings.nearest(scan, invocation.cwd, "mkdocs.yml", "mkdocs.yaml")
    if not path or not scan.workspace.exists(path, invocation.cwd):
        return UNKNOWN
    return _download(scan, invocation, path, _MKDOCS_INVENTORY.findall(settings.text(scan, path, invocation.cwd)))
