"""Making objects: of .NET and COM types, and of the script's own classes."""

import re
from collections.abc import Sequence

from netguard.scan.alternatives import ABSENT, is_hole
from netguard.scan.languages.pwsh import (
    cmdlets,
    destinations,
    documents,
    members,
    nodes,
    operators,
    values,
)
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.dotnet_rules import apply_rule, rule_of
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Script
from netguard.scan.languages.pwsh.values import Table, Type, Value, collapsed, derived, items, lift, text, texts
from netguard.scan.values import UNKNOWN

_COLLECTION = re.compile(r"(?:list|hashset|queue|stack|collection|bag|\[\])$")
_MAPPING = re.compile(r"(?:hashtable|dictionary|psobject|pscustomobject|^object)$")
_CLIENT = re.compile(r"(?:client|connection|session|channel|proxy|request|service|driver)$")


def define(shell: Machine, node: nodes.Class) -> None:
    shell.classes[node.name] = node
    shell.statics[node.name] = Table(node.name, _properties(shell, node.name))
    for method in node.methods:
        if method.name == node.name and method.scope == "static":
            shell.call(method.script)


def _properties(shell: Machine, name: str) -> list[tuple[str, Value]]:
    declared = [one for owner in reversed(shell.lineage(name)) for one in owner.properties]
    return [(one.name, one.default and shell.value(one.default)) for one in declared]


def own_method(shell: Machine, this: Value, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    """Overloads are told apart by their number of arguments."""
    for one in shell.lineage(owner):
        found = _overloads(one, name, len(arguments))
        if found:
            if name == "new" and not any(map(_calls_base, found)):
                own_method(shell, this, one.base, name, [])
            variables = {"this": this, "base:": one.base}
            return values.join(collapsed(shell.call(script, arguments, variables=variables)) for script in found)
    return UNKNOWN


def _overloads(owner: nodes.Class, name: str, count: int) -> list[Script]:
    if name == "new":
        named = [one for one in owner.methods if one.name == owner.name and one.scope != "static"]
    else:
        named = [one for one in owner.methods if one.name == name]
    return [one.script for one in named if len(one.script.formals) == count]


def _calls_base(constructor: Script) -> bool:
    """One that does not runs its parent's constructor without arguments."""
    return any(isinstance(node, nodes.Call) and node.name == nodes.Const("base") for node in constructor.end[:1])


def construct(shell: Machine, name: str, arguments: Sequence[Value]) -> Value:
    short = name.rpartition(".")[2]
    if name in shell.classes:
        made: Value = Table(name, _properties(shell, name))
        own_method(shell, made, name, "new", arguments)
        return made
    if (made := _computed(short, arguments)) is not ABSENT:
        return made
    if rule_of(name)["calls"]:
        held = rule_of(name).get("holds", {})
        made = Table(name, [(key, construct(shell, kind.lower(), [])) for key, kind in held.items()])
        apply_rule(shell, made, name, "new", arguments)
        return made
    if _COLLECTION.search(short):
        return [item for one in arguments if type(one) is not int for item in items(one)]
    if _CLIENT.search(short):
        destinations.report(shell, {"mention": list(arguments)}, None)
    run_blocks(shell, arguments)
    return Table("hashtable") if _MAPPING.search(short) else Table(name, [("made from", derived(*arguments))])


def _computed(short: str, arguments: Sequence[Value]) -> Value:
    """The types that only hold text. ABSENT for any other."""
    if short == "uri" and arguments:
        return lift(members.combine_uri, *arguments)
    if short == "uribuilder":
        return lift(_uri_builder, *arguments)
    if short == "stringbuilder":
        return Table("text.stringbuilder", [("text", one) for one in arguments[:1] if type(one) is not int])
    if short.endswith("connectionstringbuilder"):
        settings = documents.from_settings(text(collapsed([*arguments])).replace(";", "\n"))
        return Table("connectionstringbuilder", settings.pairs()) if type(settings) is Table else settings
    if short == "string":
        return values.joined_text("", items(arguments[0])) if len(arguments) == 1 else derived(*arguments)
    if short.endswith("encoding"):
        return Type(f"encoding.{short.removesuffix('encoding')}")
    return ABSENT


def _uri_builder(*arguments: Value) -> Value:
    names = ("scheme", "host", "port", "path")
    if len(arguments) != 1:
        return Table("uribuilder", [("scheme", "http"), ("host", "localhost"), *zip(names, arguments, strict=False)])
    written = text(arguments[0])
    parts = members.uri_parts(written if "://" in written else f"http://{written}")
    found = [parts.get(name, UNKNOWN) for name in ("scheme", "host", "port", "absolutepath")]
    return Table("uribuilder", zip(names, found, strict=True))


def cast(shell: Machine, name: str, value: Value) -> Value:
    if name in ("xml", "xml.xmldocument") and type(value) is not Table:
        return documents.from_xml(values.lines(value))
    if name == "type":
        return Type(text(value).lower().removeprefix("system."))
    if name in shell.classes and shell.classes[name].base == "enum":
        return value if type(value) is str else derived(value)
    if name in shell.classes or name.endswith("builder") or "new" in rule_of(name)["calls"]:
        if type(value) is Table and value.type in members.PLAIN_TABLES:
            return _with_properties(shell, construct(shell, name, []), value)
        if type(value) is str and not is_hole(value):
            return construct(shell, name, [value])
    return operators.cast(name, value)


def _with_properties(shell: Machine, made: Value, properties: Value) -> Value:
    if type(properties) is Table:
        for name, value in properties.pairs():
            shell.put(made, name, value)
    return made


@cmdlets.register("New-Object", "TypeName|ComObject ArgumentList|Args", "Strict", "Property")
def _new_object(shell: Machine, bound: Bound, piped: Output | None) -> Output:
    arguments = items(bound.named.get("argumentlist"))
    names = [re.sub(r"^\[?(?:system\.)?|\[[^\]].*|\]$", "", one.lower()) for one in texts(bound.named.get("typename"))]
    made = [_with_properties(shell, construct(shell, name, arguments), bound.named.get("property")) for name in names]
    return [values.join(made)]


def run_blocks(shell: Machine, arguments: Sequence[Value]) -> None:
    for argument in arguments:
        if type(argument) is Script:
            shell.call(argument, [UNKNOWN] * len(argument.formals))
