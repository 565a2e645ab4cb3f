"""A module's variables that an edit has changed. Code that was not read may connect to what they now hold.

    API = "https://api.example.com"         counts, as it would if it were given to an unlisted library
    DB = {"host": "db.example.com"}         the same
    HOMEPAGE = "https://example.com"        does not, as its name says that it is only text

A variable that the commit lacks is used by new lines alone, and those are read.
"""

import re
from collections.abc import Iterator

from netguard.scan.abstract import undescribed
from netguard.scan.abstract.edits import Edit
from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.objects import Scope, Seq, Table, Unset, Value
from netguard.scan.alternatives import options

_DEPTH = 3  # how far classes, lists and mappings are looked into


def report_changed(machine: Machine, module: Scope, edit: Edit) -> None:
    committed = machine.scan.workspace.committed_text(module.unit.path or "")
    for variable, value in list(module.entries.items()):
        for name, text, port in _texts(machine, variable, value, None, _DEPTH):
            is_new = name in edit.assigned or (type(text) is not Unset and text in edit.added)
            if is_new and re.search(rf"\b(?:{re.escape(variable)}|{re.escape(name)})\b", committed):
                undescribed.report_argument(machine, name, text, port, 0)


def _texts(machine: Machine, name: str, value: Value, port: Value, depth: int) -> Iterator[tuple[str, str, Value]]:
    """Those that may name a place, each with its key and the port beside it."""
    for one in options(value):
        if isinstance(one, str):
            if type(one) is Unset or "." in one or "://" in one:
                yield name, one, port
        elif type(one) is Seq and depth:
            machine.charge_items(len(one.items))
            for item in one.items:
                yield from _texts(machine, name, item, port, depth - 1)
        elif isinstance(one, Table) and one.kind != "module" and depth:
            machine.charge_items(len(one.entries))
            for key, inner in list(one.entries.items()):
                yield from _texts(machine, str(key), inner, one.entries.get("port"), depth - 1)
