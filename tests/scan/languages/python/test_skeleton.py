"""Parsing function bodies later gives the tree that parsing the whole text does."""

import ast
import importlib
from pathlib import Path

import pytest

from netguard.scan.languages.python import skeleton

ODD = {
    "a definition in a string": 'TEXT = """\ndef f():\n    pass\n"""\nfetch()\n',
    "a string that leaves the body": 'def f():\n    return """\n"""; fetch()\nfetch()\n',
    "brackets that leave the body": "def f():\n    return (1,\n2)\nfetch()\n",
    "one line": "def f(): return 1\nif (fetch()):\n    fetch()\n",
    "a hash in a default": "def f(a='#'):\n    if (a):\n        return 1\n    fetch()\n",
    "a result on two lines": "def f(a\n      ) -> A[b,\n c]:\n    if (a):\n        return 1\n    fetch()\n",
    "tabs": "class A:\n\tdef f(self):\n\t\treturn 1\n\tfetch()\n",
}


def whole(tree):
    for node in ast.walk(tree):
        if skeleton.is_unchanged(node):
            node.body = node.body[0].statements
    return ast.dump(tree)


@pytest.mark.parametrize("name", ["argparse", "dataclasses", "inspect", "asyncio.base_events", "click.core"])
def test_real_modules(name):
    source = Path(importlib.import_module(name).__file__).read_text() + "\n# not as it is kept\n"
    tree = skeleton.parse(source, source)
    assert sum(map(skeleton.is_unchanged, ast.walk(tree))) > 20
    assert whole(tree) == ast.dump(ast.parse(source))


@pytest.mark.parametrize("name", ODD)
def test_odd_layout(name):
    source = f"\n{ODD[name]}"
    assert whole(skeleton.parse(source, source)) == ast.dump(ast.parse(source))


@pytest.mark.parametrize("rest", ["", ODD["brackets that leave the body"]])
def test_only_bodies_that_were_committed_are_left_for_later(rest):
    committed = f"\ndef kept():\n    return 1\n\ndef edited():\n    return 7\n{rest}"
    tree = skeleton.parse(committed.replace("7", "8"), committed)
    assert [skeleton.is_unchanged(node) for node in tree.body[:2]] == [True, False]
