"""Reading a member of any value, and calling a method of it."""

import re
from collections.abc import Sequence

from netguard.model import GapKind
from netguard.scan.alternatives import ABSENT, is_hole
from netguard.scan.languages.pwsh import (
    binding,
    cmdlets,
    commands,
    destinations,
    members,
    strings,
    values,
)
from netguard.scan.languages.pwsh.binding import Bound
from netguard.scan.languages.pwsh.dotnet import construct, own_method, run_blocks
from netguard.scan.languages.pwsh.dotnet_rules import apply_rule, rule_of
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Script, Variable
from netguard.scan.languages.pwsh.values import Table, Type, Value, collapsed, derived, items, lift, text
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_SOUNDS_REMOTE = re.compile(r"download|upload|fetch|navigate|browse|connect|(?:async|request)$|^(?:read|load|open)")
_ADDING = ("add", "addrange", "insert", "enqueue", "push", "tryadd", "set_item")
_RUNNING = ("invoke", "invokereturnasis", "begininvoke")
_FOLDER_VARIABLES = {"userprofile": "USERPROFILE", "localapplicationdata": "LOCALAPPDATA", "applicationdata": "APPDATA"}


def member(shell: Machine, target: Value, name: str) -> Value:
    owner = _type_name(target)
    if type(target) is Type and owner in shell.statics and name in shell.statics[owner].entries:
        return shell.statics[owner].entries[name]
    if name in rule_of(owner)["calls"] or (owner in shell.classes and _is_own_method(shell, target, name)):
        return Table("psmethod", [("target", target), ("name", name)])
    if type(target) is list:
        shell.scan.budget.charge_parsing(len(target))
    return members.member(target, name)


def _is_own_method(shell: Machine, target: Value, name: str) -> bool:
    return shell.has_code(target, name) and name not in target.entries


def _type_name(target: Value) -> str:
    if type(target) is Table:
        return target.type
    return target.name if type(target) is Type else ""


def call(shell: Machine, target: Value, name: str, arguments: Sequence[Value]) -> Value:
    """The first of these to know the method gives its result. Each gives ABSENT for one that it does not know."""
    for attempt in (_block_method, _scripted_method, _changing_method):
        if (result := attempt(shell, target, name, arguments)) is not ABSENT:
            return result
    return _library_method(shell, target, name, arguments)


def _block_method(shell: Machine, target: Value, name: str, arguments: Sequence[Value]) -> Value:
    """The methods of a block, and the two that every value has, which take one."""
    if name in ("foreach", "where") and type(target) is not Type and not shell.has_code(target, name):
        run = cmdlets.for_each if name == "foreach" else cmdlets.where
        return run(shell, Bound({"process": arguments[:1], "property": collapsed([*arguments[:1]])}, []), items(target))
    if type(target) is Script and name in _RUNNING:
        return collapsed(commands.invoke(shell, target, [item for one in arguments for item in items(one)], None))
    if type(target) is Script and name == "getnewclosure":
        closure = target._replace()
        shell.closures[id(closure)] = (closure, dict(shell.state.scopes[-1]))
        shell.scan.budget.charge_parsing(len(shell.state.scopes[-1]))
        return closure
    return ABSENT


def _scripted_method(shell: Machine, target: Value, name: str, arguments: Sequence[Value]) -> Value:
    """Those that make an object, or run code of the script's own."""
    owner = _type_name(target)
    if type(target) is list and name not in _ADDING and any(shell.has_code(one, name) for one in target[:1]):
        return [found for one in list(target) for found in items(shell.member(one, name, arguments))]
    if type(target) is Table and owner == "powershell":
        return _runspace(shell, target, name, arguments)
    if owner == "psmethod" and name == "invoke":
        return call(shell, target.entries["target"], target.entries["name"], arguments)
    if type(target) is Type and name == "new":
        return construct(shell, owner, arguments)
    if owner in shell.classes:
        base = text(shell.state.find("base:")) if name == "base" else ""
        return own_method(shell, target, base or owner, "new" if base else name, arguments)
    if type(target) is Table and type(target.entries.get(name)) is Script:
        return collapsed(shell.call(target.entries[name], arguments, variables={"this": target}))
    return ABSENT


def _library_method(shell: Machine, target: Value, name: str, arguments: Sequence[Value]) -> Value:
    owner = _type_name(target)
    calls = rule_of(owner)["calls"]
    if name in calls:
        return apply_rule(shell, target, owner, name, arguments)
    if calls and not is_known(name):
        shell.scan.gap(GapKind.COMPUTED_COMMAND)
    if _SOUNDS_REMOTE.search(name):
        destinations.report(shell, {"mention": list(arguments)}, None)
    if type(target) is Type:
        return lift(lambda *chosen: _static(shell, owner, name, chosen), *arguments)
    if (is_hole(target) or (type(target) is Table and not calls)) and name in rule_of("*")["calls"]:
        return apply_rule(shell, target, "*", name, arguments)
    run_blocks(shell, arguments)
    result = lift(members.method, target, name, *arguments)
    return shell.scan.budget.text(result) if type(result) is str else result


def _runspace(shell: Machine, target: Table, name: str, arguments: Sequence[Value]) -> Value:
    """A PowerShell object gathers commands and their arguments, and then runs them as a pipeline."""
    gathered = target.entries.setdefault("gathered:", [])
    if name in ("addscript", "addcommand") and arguments:
        is_source = name == "addscript" and type(arguments[0]) is not Script
        gathered.append([lift(lambda one: _compiled(shell, text(one)), arguments[0]) if is_source else arguments[0]])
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


def _changing_method(shell: Machine, target: Value, name: str, arguments: Sequence[Value]) -> Value:
    """The methods that add to a list, a table or a string builder."""
    owner = _type_name(target)
    if type(target) is list and name in _ADDING and arguments:
        target += items(arguments[-1]) if name == "addrange" else arguments[-1:]
        if name == "addrange":
            shell.scan.budget.charge_copying(len(target))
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
            return shell.scan.budget.text(text(old) + added + ("\n" if name == "appendline" else ""))

        shell.put(target, "text", lift(grown, target.entries.get("text"), *arguments))
        return target
    return ABSENT


def _static(shell: Machine, owner: str, name: str, arguments: Sequence[Value]) -> Value:
    first = text(arguments[0]) if arguments else ""
    key = f"{owner.rpartition('.')[2]}.{name}"
    if key == "scriptblock.create":
        return _compiled(shell, first)
    if key == "activator.createinstance" and arguments and type(arguments[0]) is Type:
        return construct(shell, arguments[0].name, [item for one in arguments[1:] for item in items(one)])
    if key.startswith("environment.") and name.endswith(("variable", "variables")):
        return _environment(shell, name, arguments)
    if key == "environment.getfolderpath" and (variable := _FOLDER_VARIABLES.get(first.lower())):
        return shell.state.get(Variable("env", variable))
    if key == "array.reverse" and arguments and type(arguments[0]) is list:
        arguments[0].reverse()
    if key.startswith("regex.") and (matched := _regex(shell, name, arguments)) is not ABSENT:
        return matched
    if key in ("assembly.load", "assembly.loadfrom", "assembly.loadfile") and derived(*arguments) == DOWNLOADED:
        shell.scan.gap(GapKind.DOWNLOADED_CODE)
    run_blocks(shell, arguments)
    result = members.static(owner, name, *arguments)
    return shell.scan.budget.text(result) if type(result) is str else result


def _environment(shell: Machine, name: str, arguments: Sequence[Value]) -> Value:
    first = text(arguments[0]) if arguments else ""
    if name == "expandenvironmentvariables":
        return shell.state.expanded(first)
    if name == "getenvironmentvariable":
        return shell.state.get(Variable("env", first))
    if name == "setenvironmentvariable" and len(arguments) == 2:
        shell.state.set(Variable("env", first), arguments[1])
    return derived(*arguments)


def _regex(shell: Machine, name: str, arguments: Sequence[Value]) -> Value:
    if len(arguments) < 2 or is_hole(subject := text(arguments[0])):
        return ABSENT
    compiled = strings.regex(text(arguments[1]), subject, shell.scan.budget, False)
    if compiled and name == "replace" and len(arguments) == 3 and type(arguments[2]) is str:
        return strings.substitute(compiled, subject, arguments[2])
    if compiled and name == "match" and is_known(subject) and (found := compiled.search(subject)):
        return Table("match", [("Value", found[0]), ("Groups", strings.captures(found))])
    return ABSENT


def _compiled(shell: Machine, source: str) -> Value:
    """Text that is not known stays as it is, and is a gap when it is run."""
    if DOWNLOADED in source or is_hole(source):
        return derived(source)
    shell.scan.budget.charge_parsing(len(source))
    return shell.parse(source)
