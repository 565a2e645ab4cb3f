"""What a command's name stands for, in PowerShell's order: an alias, a function, a cmdlet, a script or a program."""

import re
from collections.abc import Sequence

from netguard.scan import windows
from netguard.scan.alternatives import ABSENT, OneOf, options
from netguard.scan.languages.pwsh import binding, cmdlet_rules, cmdlets, files, nodes, values
from netguard.scan.languages.pwsh.machine import Machine, Output
from netguard.scan.languages.pwsh.nodes import Node, Script
from netguard.scan.languages.pwsh.values import Flag, Value, text
from netguard.scan.values import UNKNOWN, is_known

_CMDLET_NAME = re.compile(r"[a-z]+-\w+")
_MODULE_PREFIX = re.compile(r"(?<![\w.])[\w.]+\\(?=[a-z]+-\w+$)")


def run(shell: Machine, node: Node, piped: Output | None) -> Output:
    if isinstance(node, nodes.Redirected):
        return _redirected(shell, node, piped)
    if not isinstance(node, nodes.Command):
        return values.items(shell.value(node))
    name = shell.value(node.name)
    arguments = [argument for written in node.arguments for argument in _arguments(shell, written)]
    shell.at(node.span)
    shell.scan.budget.step()
    shell.scan.budget.charge_parsing(len(piped or ()))
    return invoke(shell, name, arguments, piped, dotted=node.operator == ".")


def _redirected(shell: Machine, node: nodes.Redirected, piped: Output | None) -> Output:
    output = run(shell, node.element, piped)
    for operator, target in node.files:
        is_output = operator[0] in ">1*"
        for path in values.texts(shell.value(target)):
            content = values.lines(output) if is_output else UNKNOWN
            windows.write(shell.scan, path, shell.state.cwd, content, append=">>" in operator)
        output = [] if is_output else output
    return output


def _arguments(shell: Machine, node: Node) -> list[Value]:
    if isinstance(node, nodes.Parameter):
        return [Flag(node.name, shell.value(node.value) if node.value else ABSENT)]
    if isinstance(node, nodes.Splat):
        return binding.splatted(shell.value(node.variable))
    if isinstance(node, nodes.Verbatim):
        return list(windows.split_arguments(shell.state.expanded(node.text)))
    value = shell.value(node)
    return [_Listed(value) if isinstance(node, nodes.Array) else value]


class _Listed(list[Value]):
    """`a,b` as written: a list for a cmdlet, and one word for a program."""


def invoke(
    shell: Machine, name: Value, arguments: Sequence[Value], piped: Output | None, *, dotted: bool = False
) -> Output:
    results = [
        shell.call(one, _plain(arguments), piped, dotted=dotted)
        if type(one) is Script
        else _named(shell, text(one), arguments, piped, dotted)
        for one in options(name)
        if one is not None
    ]
    return results[0] if len(results) == 1 else values.items(values.join(map(values.collapsed, results)))


def _plain(arguments: Sequence[Value]) -> list[Value]:
    return [list(argument) if type(argument) is _Listed else argument for argument in arguments]


def _named(shell: Machine, name: str, arguments: Sequence[Value], piped: Output | None, dotted: bool) -> Output:
    """None among a name's meanings stands for the branch in which it was not defined."""
    output: Output = []
    for alias in _meanings(shell, f"alias:{name.lower()}"):
        real = cmdlet_rules.unaliased(text(alias) or name)
        if "\\" in real:
            real = _without_module(shell, real)
        functions = _meanings(shell, f"function:{real.lower()}")
        if (
            None not in functions
            and "-" not in real
            and (real.lower() in cmdlets.CMDLETS or cmdlet_rules.knows(real.lower()))
        ):
            functions = [*functions, None]  # a built-in alias beats a function, on the systems that have it
        for function in functions:
            if type(function) is Script:
                output += shell.call(function, _plain(arguments), piped, dotted=dotted)
            elif function is not None:
                output += shell.evaluate(text(function))
            elif real:
                output += _defined_elsewhere(shell, real, arguments, piped, dotted)
    return output


def _without_module(shell: Machine, name: str) -> str:
    """`Tools\\Get-It` may be an imported function, but is never one that hides a cmdlet."""
    short = _MODULE_PREFIX.sub("", name.lower(), 1)
    is_cmdlet = short in cmdlets.CMDLETS or cmdlet_rules.knows(short)
    return name if is_cmdlet or shell.state.find(f"function:{short}") is ABSENT else short


def _meanings(shell: Machine, key: str) -> Sequence[Value]:
    found = shell.state.find(key)
    return (None,) if found is ABSENT else options(found)


def _defined_elsewhere(
    shell: Machine, name: str, arguments: Sequence[Value], piped: Output | None, dotted: bool
) -> Output:
    key = _MODULE_PREFIX.sub("", name.lower(), 1) if "\\" in name else name.lower()
    if key in ("curl", "wget") and cmdlet_rules.suits_web_cmdlet(arguments):
        key = "invoke-webrequest"
    if built_in := cmdlets.CMDLETS.get(key):
        bound = binding.bind(built_in.signature, _plain(arguments))
        output = cmdlets.kept(shell, bound, built_in.run(shell, bound, piped))
        return [UNKNOWN] if not output and "passthru" in bound.named else output
    if key.endswith((".ps1", ".psm1")):
        return files.run_script(shell, name, _plain(arguments), piped, dotted=dotted)
    if cmdlet_rules.knows(key) or (_CMDLET_NAME.fullmatch(key) and cmdlet_rules.has_verb(key)):
        return cmdlet_rules.run_cmdlet(shell, key, _plain(arguments), piped)
    if is_known(name) and name.startswith(".") and shell.scan.workspace.exists(f"{name}.ps1", shell.state.cwd):
        return files.run_script(shell, f"{name}.ps1", _plain(arguments), piped, dotted=dotted)
    return _program(shell, name, arguments, piped)


def _program(shell: Machine, name: str, arguments: Sequence[Value], piped: Output | None) -> Output:
    blocks = [position for position, argument in enumerate(arguments) if type(argument) is Script]
    if blocks and name.lower().removesuffix(".exe") in ("pwsh", "powershell"):  # `pwsh { ... } -args 1, 2`
        passed = [item for one in _plain(arguments[blocks[0] + 2 :]) for item in values.items(one)]
        return shell.call(arguments[blocks[0]], passed, piped)
    for position in blocks:  # it may be a function that was defined elsewhere
        shell.call(arguments[position], [UNKNOWN])
    return _native(shell, name, arguments, piped)


def _native(shell: Machine, name: str, arguments: Sequence[Value], piped: Output | None) -> Output:
    stdin = UNKNOWN if piped is None else values.lines(piped)
    outputs = []
    for chosen in values.combinations([_words(argument) for argument in arguments]):
        flat = [word for words in chosen for word in words]
        for words in values.combinations(flat):
            for invocation in shell.invocations(name, *map(text, words), stdin=stdin):
                outputs.append(values.collapsed(values.from_lines(windows.run(shell.scan, invocation))))
    return values.items(values.join(outputs))


def _words(argument: Value) -> Value:
    """A tuple of words, or a OneOf of tuples."""
    if type(argument) is OneOf:
        return OneOf(tuple(map(_words, argument.options)))
    if type(argument) is Flag:
        if argument.value is ABSENT:
            return (f"-{argument.name}",)
        return (
            values.lift(lambda one: f"-{argument.name}:{values.joined_text(',', values.items(one))}", argument.value),
        )
    if type(argument) is _Listed:
        return (values.joined_text(",", argument),)
    return tuple(_words(item)[0] if type(item) is Flag else item for item in values.items(argument) if item is not None)
