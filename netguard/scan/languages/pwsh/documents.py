"""JSON, CSV, XML and settings, read into tables. Text that does not parse gives an unknown value."""

import csv
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from netguard.scan import formats
from netguard.scan.budget import Budget
from netguard.scan.languages.pwsh.values import Table, Value, collapsed, derived, is_scalar
from netguard.scan.values import is_open

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def from_json(text: str) -> Value:
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: Table("pscustomobject", pairs), parse_constant=derived)
    except ValueError:
        return derived(text)


def to_json(value: Value, budget: Budget) -> str:
    def plain(one: Value, depth: int) -> Value:
        budget.step()
        if type(one) is list and depth:
            return [plain(item, depth - 1) for item in one]
        if type(one) is Table and depth:
            return {name: plain(item, depth - 1) for name, item in one.pairs()}
        return budget.text(one) if type(one) is str else one if is_scalar(one) else derived(one)

    return budget.text(json.dumps(plain(value, 5), ensure_ascii=False))


def from_csv(text: str, delimiter: str, header: Sequence[str]) -> list[Value]:
    if is_open(text) or len(delimiter) != 1:
        return [derived(text)]
    try:
        rows = [row for row in csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True) if row]
    except (csv.Error, ValueError):
        return [derived(text)]
    names = header or (rows.pop(0) if rows else ())
    return [Table("pscustomobject", zip(names, row, strict=False)) for row in rows]


def from_settings(text: str) -> Value:
    lines = (line.partition("=") for line in text.splitlines() if "=" in line and not line.lstrip().startswith("#"))
    pairs = [(name.strip(), value.strip()) for name, _, value in lines]
    return derived(text) if is_open(text) else Table("hashtable", pairs)


def from_xml(text: str) -> Value:
    try:
        root = formats.as_xml(text)
    except (SyntaxError, ValueError):
        return derived(text)
    return Table("xml", [(root.tag.rpartition("}")[2], _element(root))])


def _element(element: "Element") -> Value:
    if not element.attrib and not len(element):
        return (element.text or "").strip()
    children: dict[str, list[Value]] = {}
    for child in element:
        children.setdefault(child.tag.rpartition("}")[2], []).append(_element(child))
    return Table("xmlelement", [*element.attrib.items(), *((name, collapsed(one)) for name, one in children.items())])
