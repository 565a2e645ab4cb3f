"""Objects and their methods: .NET and COM types from `rules/libraries`, and the script's own classes."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from netguard.model import GapKind
from netguard.scan import endpoints, windows
from netguard.scan.languages.pwsh import (
    binding,
    cmdlets,
    commands,
    documents,
    library,
    members,
    nodes,
    operators,
    strings,
    values,
)
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.flow import Output
from netguard.scan.languages.pwsh.nodes import Script, Variable
from netguard.scan.languages.pwsh.values import Table, Type, Value, collapsed, items, lifted, text, texts, unknown
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

if TYPE_CHECKING:
    from netguard.scan.languages.pwsh.interpreter import Interpreter

_COLLECTION = re.compile(r"(?:list|hashset|queue|stack|collection|bag|\[\])$")
_MAPPING = re.compile(r"(?:hashtable|dictionary|psobject|pscustomobject|^object)$")
_CLIENT = re.compile(r"(?:client|connection|session|channel|proxy|request|service|driver)$")
_SOUNDS_REMOTE = re.compile(r"download|upload|fetch|navigate|browse|connect|(?:async|request)$|^(?:read|load|open)")
_ADDING = ("add", "addrange", "insert", "enqueue", "push", "tryadd", "set_item")
_RUNNING = ("invoke", "invokereturnasis", "begininvoke")


@functools.lru_cache(1024)
def _rule(type_name: str) -> Mapping[str, Any]:
    """By the last part of the name, as `using namespace` makes the rest optional. Its methods are by name."""
    raw = library.load("pwsh-dotnet").get(re.sub(r"(?:\.[0-9]+)+$", "", type_name).rpartition(".")[2], {})
    calls = {name: roles for names, roles in raw.get("calls", {}).items() for name in names.lower().split()}
    return {**raw, "calls": calls}


def define(shell: "Interpreter", node: nodes.Class) -> None:
    shell.classes[node.name] = node
    shell.statics[node.name] = Table(node.name, _properties(shell, node.name))


def _lineage(shell: "Interpreter", name: str) -> list[nodes.Class]:
    found: dict[str, nodes.Class] = {}
    while name in shell.classes and name not in found:
        found[name] = shell.classes[name]
        name = found[name].base
    return list(found.values())


def _properties(shell: "Interpreter", name: str) -> list[tuple[str, Value]]:
    declared = [one for owner in reversed(_lineage(shell, name)) for one in owner.properties]
    return [(one.name, one.default and shell.value(one.default)) for one in declared]


def _own_method(shell: "Interpreter", this: Value, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    """Overloads are told apart by their number of arguments."""
    for one in _lineage(shell, owner):
        wanted = one.name if name == "new" else name
        found = [script for key, script in one.methods if key == wanted and len(script.formals) == len(arguments)]
        if found:
            variables = {"this": this, "base:": one.base}
            return values.either(collapsed(shell.call(script, arguments, variables=variables)) for script in found)
    return UNKNOWN


def construct(shell: "Interpreter", name: str, arguments: Sequence[Value]) -> Value:
    short = name.rpartition(".")[2]
    if name in shell.classes:
        made = Table(name, _properties(shell, name))
        _own_method(shell, made, name, "new", arguments)
        return made
    if short == "uri" and arguments:
        return lifted(members.combine_uri, *arguments)
    if short == "uribuilder":
        return lifted(_uri_builder, *arguments)
    if short == "stringbuilder":
        return Table("text.stringbuilder", [("text", one) for one in arguments[:1] if type(one) is not int])
    if short.endswith("connectionstringbuilder"):
        settings = documents.from_settings(text(collapsed([*arguments])).replace(";", "\n"))
        return Table("connectionstringbuilder", settings.pairs()) if type(settings) is Table else settings
    if short == "string":
        return values.join("", items(arguments[0])) if len(arguments) == 1 else unknown(*arguments)
    if short.endswith("encoding"):
        return Type(f"encoding.{short.removesuffix('encoding')}")
    if _rule(name)["calls"]:
        held = _rule(name).get("holds", {})
        made = Table(name, [(key, construct(shell, kind.lower(), [])) for key, kind in held.items()])
        _described(shell, made, name, "new", arguments)
        return made
    if _COLLECTION.search(short):
        return [item for one in arguments if type(one) is not int for item in items(one)]
    if _CLIENT.search(short):
        library.report(shell, {"mention": list(arguments)}, None)
    _run_blocks(shell, arguments)
    return Table("hashtable") if _MAPPING.search(short) else Table(name, [("made from", unknown(*arguments))])


def _uri_builder(*arguments: Value) -> Value:
    names = ("scheme", "host", "port", "path")
    if len(arguments) != 1:
        return Table("uribuilder", [("scheme", "http"), ("host", "localhost"), *zip(names, arguments, strict=False)])
    written = text(arguments[0])
    parts = members.uri_parts(written if "://" in written else f"http://{written}")
    found = [parts.get(name, UNKNOWN) for name in ("scheme", "host", "port", "absolutepath")]
    return Table("uribuilder", zip(names, found, strict=True))


def cast(shell: "Interpreter", name: str, value: Value) -> Value:
    if name in ("xml", "xml.xmldocument") and type(value) is not Table:
        return documents.from_xml(values.lines(value))
    if name == "type":
        return Type(text(value).lower().removeprefix("system."))
    if name in shell.classes and shell.classes[name].base == "enum":
        return value if type(value) is str else unknown(value)
    if name in shell.classes or name.endswith("builder") or "new" in _rule(name)["calls"]:
        if type(value) is Table and value.type in members.PLAIN_TABLES:
            return _with_properties(shell, construct(shell, name, []), value)
        if type(value) is str and not values.is_hole(value):
            return construct(shell, name, [value])
    return operators.cast(name, value)


def _with_properties(shell: "Interpreter", made: Value, properties: Value) -> Value:
    for name, value in properties.pairs() if type(properties) is Table else ():
        shell.put(made, name, value)
    return made


@cmdlets.register("New-Object", "TypeName|ComObject ArgumentList|Args", "Strict", "Property")
def _new_object(shell: "Interpreter", bound: Bound, piped: Output | None) -> Output:
    arguments = items(bound.named.get("argumentlist"))
    names = [re.sub(r"^\[?(?:system\.)?|\[[^\]].*|\]$", "", one.lower()) for one in texts(bound.named.get("typename"))]
    made = [_with_properties(shell, construct(shell, name, arguments), bound.named.get("property")) for name in names]
    return [values.either(made)]


def member(shell: "Interpreter", target: Value, name: str) -> Value:
    owner = target.type if type(target) is Table else target.name if type(target) is Type else ""
    if type(target) is Type and owner in shell.statics and name in shell.statics[owner].entries:
        return shell.statics[owner].entries[name]
    if name in _rule(owner)["calls"]:
        return Table("psmethod", [("target", target), ("name", name)])
    shell.scan.budget.step(len(target) >> 4 if type(target) is list else 0)
    return members.member(target, name)


def call(shell: "Interpreter", target: Value, name: str, arguments: Sequence[Value]) -> Value:
    kind = type(target)
    if name in ("foreach", "where") and kind is not Type:
        run = cmdlets.for_each if name == "foreach" else cmdlets.where
        return run(shell, Bound({"process": arguments[:1], "property": collapsed([*arguments[:1]])}, []), items(target))
    if kind is Script and name in _RUNNING:
        return collapsed(commands.invoke(shell, target, [item for one in arguments for item in items(one)], None))
    if kind is Script and name == "getnewclosure":
        closure = target._replace()
        shell.closures[id(closure)] = (closure, dict(shell.state.scopes[-1]))
        shell.scan.budget.step(len(shell.state.scopes[-1]) >> 4)
        return closure
    owner = target.type if kind is Table else target.name if kind is Type else ""
    if kind is Table and owner == "powershell":
        return _runspace(shell, target, name, arguments)
    if owner == "psmethod" and name == "invoke":
        return call(shell, target.entries["target"], target.entries["name"], arguments)
    if kind is Type and name == "new":
        return construct(shell, owner, arguments)
    if owner in shell.classes:
        base = text(shell.state.find("base:")) if name == "base" else ""
        return _own_method(shell, target, base or owner, "new" if base else name, arguments)
    if kind is Table and type(target.entries.get(name)) is Script:
        return collapsed(shell.call(target.entries[name], arguments, variables={"this": target}))
    if (changed := _change(shell, target, owner, name, arguments)) is not values.ABSENT:
        return changed
    if name in _rule(owner)["calls"]:
        return _described(shell, target, owner, name, arguments)
    if not is_known(name) and _rule(owner)["calls"]:
        shell.scan.gap(GapKind.COMPUTED_COMMAND)
    if _SOUNDS_REMOTE.search(name):
        library.report(shell, {"mention": list(arguments)}, None)
    if kind is Type:
        return lifted(lambda *chosen: _static(shell, owner, name, chosen), *arguments)
    if (values.is_hole(target) or (kind is Table and not _rule(owner)["calls"])) and name in _rule("*")["calls"]:
        return _described(shell, target, "*", name, arguments)
    _run_blocks(shell, arguments)
    result = lifted(members.method, target, name, *arguments)
    return shell.scan.budget.text(result) if type(result) is str else result


def _runspace(shell: "Interpreter", target: Table, name: str, arguments: Sequence[Value]) -> Value:
    """A PowerShell object gathers commands and their arguments, and then runs them as a pipeline."""
    gathered = target.entries.setdefault("gathered:", [])
    if name in ("addscript", "addcommand") and arguments:
        is_source = name == "addscript" and type(arguments[0]) is not Script
        gathered.append([lifted(lambda one: _compiled(shell, text(one)), arguments[0]) if is_source else arguments[0]])
    elif name == "addparameter" and gathered and arguments:
        gathered[-1].append(values.Flag(text(arguments[0]), *arguments[1:2]))
    elif name in ("addargument", "addparameters") and gathered and arguments:
        gathered[-1] += arguments[:1] if name == "addargument" else binding.splatted(arguments[0])
    elif "invoke" in name:
        output: Output | None = None
        for command, *given in gathered:
            output = commands.invoke(shell, command, given, output or None)
        return collapsed(output or [UNKNOWN])
    return target


def _run_blocks(shell: "Interpreter", arguments: Sequence[Value]) -> None:
    for argument in arguments:
        if type(argument) is Script:
            shell.call(argument, [UNKNOWN] * len(argument.formals))


def _change(shell: "Interpreter", target: Value, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    """The methods that add to a list, a table or a string builder."""
    if type(target) is list and name in _ADDING and arguments:
        target += items(arguments[-1]) if name == "addrange" else arguments[-1:]
        shell.scan.budget.step(len(target) >> 8 if name == "addrange" else 0)
        return None
    if owner == "hashtable" and type(target) is Table and name in _ADDING and len(arguments) == 2:
        shell.put(target, *arguments)
        return None
    if owner == "hashtable" and type(target) is Table and name == "remove" and len(arguments) == 1:
        if values.is_certain(arguments[0]) and text(arguments[0]).lower() in target.entries:
            shell.put(target, arguments[0], None)
        return None
    if owner == "text.stringbuilder" and name.startswith(("append", "insert", "replace")):

        def grown(old: Value, *parts: Value) -> Value:
            if not name.startswith("append"):
                return members.method(text(old), name, *parts)
            added = members.static("string", "format" if name == "appendformat" else "concat", *parts)
            return shell.scan.budget.text(text(old) + added + "\n" * (name == "appendline"))

        shell.put(target, "text", lifted(grown, target.entries.get("text"), *arguments))
        return target
    return values.ABSENT


def _static(shell: "Interpreter", owner: str, name: str, arguments: Sequence[Value]) -> Value:
    first = text(arguments[0]) if arguments else ""
    key = f"{owner.rpartition('.')[2]}.{name}"
    if key == "scriptblock.create":
        return _compiled(shell, first)
    if key == "activator.createinstance" and arguments and type(arguments[0]) is Type:
        return construct(shell, arguments[0].name, [item for one in arguments[1:] for item in items(one)])
    if key == "environment.expandenvironmentvariables":
        return shell.state.expanded(first)
    if key == "environment.getenvironmentvariable":
        return shell.state.get(Variable("env", first))
    if key == "environment.setenvironmentvariable" and len(arguments) == 2:
        shell.state.set(Variable("env", first), arguments[1])
    if key == "array.reverse" and arguments and type(arguments[0]) is list:
        arguments[0].reverse()
    if key.startswith("regex.") and arguments[1:] and not values.is_hole(first):
        compiled = strings.regex(text(arguments[1]), first, shell.scan.budget, False)
        if compiled and name == "replace" and len(arguments) == 3 and type(arguments[2]) is str:
            return strings.substitute(compiled, first, arguments[2])
        if compiled and name == "match" and is_known(first) and (found := compiled.search(first)):
            return Table("match", [("Value", found[0]), ("Groups", strings.captures(found))])
    if key in ("assembly.load", "assembly.loadfrom", "assembly.loadfile") and unknown(*arguments) == DOWNLOADED:
        shell.scan.gap(GapKind.DOWNLOADED_CODE)
    _run_blocks(shell, arguments)
    result = members.static(owner, name, *arguments)
    return shell.scan.budget.text(result) if type(result) is str else result


def _compiled(shell: "Interpreter", source: str) -> Value:
    """Text that is not known stays as it is, and is a gap when it is run."""
    if DOWNLOADED in source or values.is_hole(source):
        return unknown(source)
    shell.scan.budget.step(len(source) >> 4)
    return shell.parse(source)


def _described(shell: "Interpreter", target: Value, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    """Apply a call's rule: see the head of `pwsh-dotnet.yaml`."""
    rule = _rule(owner)
    words = rule["calls"].get(name, "").lower().split()
    made = next((Table(word[1:]) for word in words if word[0] == ">"), None)
    holder = made or (target if type(target) is Table else Table())
    given: library.Given = {}
    for word, argument in zip([word for word in words if word[0] != ">" and "=" not in word], arguments, strict=False):
        if word[0] == ".":
            shell.put(holder, word[1:], argument)
        else:
            given.setdefault(word, []).append(argument)
    for role, _, key in (word.partition("=") for word in words if "=" in word):
        if key in holder.entries and role not in given:
            given[role] = [holder.entries[key]]
        elif role in ("url", "host", "connection") and role not in given:
            given[role] = [UNKNOWN]
    reached = shell.scan.reached
    _report(shell, given, holder, rule)
    result = DOWNLOADED if shell.scan.reached > reached else unknown(target, *arguments)
    content = values.lines(given["content"][0]) if "content" in given else result
    library.write_outputs(shell, given, content)
    read = _files_and_code(shell, given, name, content)
    return made or read or result


def _report(shell: "Interpreter", given: library.Given, holder: Table, rule: Mapping[str, Any]) -> None:
    # Alone, the first argument of a socket is its local end. Of an unknown object, only a number shows a port.
    if "peer" in given and "port" in given and (rule is not _rule("*") or type(given["port"][0]) is int):
        given["host"] = given["peer"]
    for role in given.keys() & {"url", "host", "proxy"}:
        given[role] = [library.address(value) for value in given[role]]
    if base := holder.entries.get("baseaddress"):
        given["url"] = [lifted(_on_base, base, url) for url in given.get("url", ())]
    for program in given.get("program", [])[:1]:
        if type(program) is Table:
            given["program"] = [program.entries.get("filename", UNKNOWN)]
            given["arguments"] = [program.entries.get("arguments") or program.entries.get("argumentlist")]
    given = {role: found for role, found in given.items() if found}
    given.setdefault("port", [rule.get("port")])
    library.report(shell, given, rule.get("scheme"), uses_proxy="proxies" in rule)


def _on_base(base: Value, url: Value) -> Value:
    return members.combine_uri(base, text(url)) if not endpoints.has_scheme(text(url)) else url


def _files_and_code(shell: "Interpreter", given: library.Given, name: str, content: str) -> Value:
    scan, cwd = shell.scan, shell.state.cwd
    for role in given.keys() & {"changed", "removed"}:
        for path in texts(given[role]):
            windows.change(scan, path, cwd, removes=role == "removed")
    for path in texts(given.get("appended", [])):
        windows.write(scan, path, cwd, content, append=True)
    for line in texts(given.get("line", [])):
        scan.code("cmd", line, shell.invocations("cmd")[0])
    for source in texts(given.get("code", [])):
        shell.evaluate(source)
    if templates := texts(given.get("template", [])):
        return values.either(collapsed(shell.evaluate(f'@"\n{template}\n"@')) for template in templates)
    read = [windows.read(scan, path, cwd) for path in texts(given.get("input", []))]
    return collapsed([line for one in read for line in values.from_lines(one)]) if "lines" in name else collapsed(read)
