"""Assignments, and `declare`, `local`, `export` and their like."""

import re
import shlex
from collections.abc import Sequence

from netguard.scan.languages.bash.expansion import brace_expand
from netguard.scan.languages.bash.machine import Machine
from netguard.scan.languages.bash.syntax import Assignment, Function, Quoted, Word
from netguard.scan.languages.bash.values import Array, Plain
from netguard.scan.languages.bash.variables import ATTRIBUTES, EXPORTED, FUNCTION, REFERENCE
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_WRITTEN_ASSIGNMENT = re.compile(r"([^=\[+]+)(?:\[(.*?)\])?(\+?)=(.*)", re.S)


def assign(shell: Machine, assignment: Assignment, *, local: bool = False) -> None:
    expander, variables, name = shell.expander, shell.variables, assignment.name
    value = expander.text(assignment.value)
    array = None if assignment.elements is None else _array(shell, assignment, assignment.elements)
    if name == "PS4":  # expanded before each command under `set -x`
        expander.reexpand(value)
    if local:
        variables.make_local(name)
    if array is not None:
        variables.assign(name, array)
    elif assignment.subscript is not None:
        index = expander.text(assignment.subscript)
        earlier = variables.array(name).get(expander.array_key(name, index), "") if assignment.appends else ""
        expander.assign_element(name, index, earlier + value)
    elif "i" in variables.attributes(name):
        number = expander.calculate(f"{name}+({value})" if assignment.appends else value)
        variables.assign(name, OPAQUE if number is None else str(number))
    else:
        variables.assign(name, (variables.text(name) or "") + value if assignment.appends else value)


def _array(shell: Machine, assignment: Assignment, elements: Sequence[tuple[Word | None, Word]]) -> Array:
    expander = shell.expander
    array = dict(shell.variables.array(assignment.name)) if assignment.appends else {}
    last = next(reversed(array), "")
    position = _after(last, len(array))
    if "A" in shell.variables.attributes(assignment.name) and all(key is None for key, _ in elements):
        fields = [field for _, word in elements for field in expander.fields(word)]  # keys and values by turns
        return array | dict(zip(fields[::2], [*fields[1::2], ""], strict=False))
    for key, word in elements:
        if key is None:
            for field in expander.fields(word):
                array[str(position)] = field
                position += 1
        else:
            array[last := expander.array_key(assignment.name, expander.text(key))] = expander.text(word)
            position = _after(last, position)
    return array


def _after(key: str, otherwise: int) -> int:
    return int(key) + 1 if key.isdecimal() and len(key) < 20 else otherwise


def declare_words(shell: Machine, builtin: str, words: Sequence[Word | Assignment]) -> None:
    arguments: list[str | Assignment] = []
    for word in words:
        if not isinstance(word, Assignment):
            arguments += shell.expander.fields(word)
        elif isinstance(word.value, str):
            arguments.append(word)
        else:  # unlike a plain assignment, an argument has its braces expanded, and sees no earlier one's effect
            texts = map(shell.expander.text, brace_expand(word.value))
            arguments += [word._replace(value=[Quoted(text)]) for text in texts]
    declare(shell, builtin, arguments)


def declare(shell: Machine, builtin: str, arguments: Sequence[str | Assignment]) -> None:
    flags = {letter for each in arguments if isinstance(each, str) and each.startswith("-") for letter in each[1:]}
    if shell.capturing and builtin != "export" and flags & set("fpF"):
        names = [each for each in arguments if isinstance(each, str) and not each.startswith(("-", "+"))]
        shell.write(_listing(shell, flags, names))
    for argument in arguments:
        if isinstance(argument, Assignment):
            _declare_one(shell, builtin, flags, argument)
        elif not is_known(name := argument.partition("=")[0]):
            shell.variables.assign(name, argument)
            if builtin == "export" or "x" in flags:  # children then see a variable whose name is not known
                shell.variables.write(name, derived(argument))
                shell.variables.write(EXPORTED + name, "yes")
        elif not argument.startswith(("-", "+")):
            _declare_one(shell, builtin, flags, _parsed(argument))


def _listing(shell: Machine, flags: set[str], names: list[str]) -> str:
    """What `declare -f` and `declare -p` print. `sudo bash -c "$(declare -f install); install"` runs it."""
    variables = shell.variables
    if "f" in flags and all(map(is_known, names)):
        keys = [FUNCTION + name for name in names] or [key for key in variables.values if key.startswith(FUNCTION)]
        functions = [function for function in map(variables.get, keys) if isinstance(function, Function)]
        return shell.scan.budget.text("".join(f"{each.name} () {each.source}\n" for each in functions))
    if "p" in flags and names and all(isinstance(variables.get(name), str | dict) for name in names):
        return shell.scan.budget.text("".join(_declaration(name, variables.get(name)) for name in names))
    return UNKNOWN


def _declaration(name: str, value: Plain) -> str:
    if isinstance(value, dict):
        elements = " ".join(f"[{shlex.quote(key)}]={shlex.quote(text)}" for key, text in value.items())
        return f"declare -{'a' if all(map(str.isdecimal, value)) else 'A'} {name}=({elements})\n"
    return f"declare -- {name}={shlex.quote(str(value))}\n"


def _declare_one(shell: Machine, builtin: str, flags: set[str], argument: str | Assignment) -> None:
    variables = shell.variables
    name = argument if isinstance(argument, str) else argument.name
    exports = builtin == "export" or "x" in flags
    if flags & set("fpF"):  # these are about functions, or only print
        if exports:
            variables.write(f"{EXPORTED}BASH_FUNC_{name}%%", "yes")
        return
    local = builtin not in ("export", "readonly") and "g" not in flags
    if local and (isinstance(argument, str) or flags & set("Ailun")):
        variables.make_local(name)
    if attributes := "".join(sorted(flags & set("Ailu"))):
        variables.write(ATTRIBUTES + name, attributes)
    if isinstance(argument, str):
        if name not in variables and flags & set("aA"):
            variables.write(name, {})
    elif "n" in flags and builtin != "export":
        variables.write(REFERENCE + name, shell.expander.text(argument.value))
    else:
        assign(shell, argument, local=local)
    if exports:
        variables.write(EXPORTED + name, None if "n" in flags else "yes")


def _parsed(argument: str) -> str | Assignment:
    """An argument that became `name=value` only by expansion, as in `export $(cat .env)`."""
    found = _WRITTEN_ASSIGNMENT.fullmatch(argument)
    return Assignment(found[1], found[2], bool(found[3]), [Quoted(found[4])]) if found else argument
