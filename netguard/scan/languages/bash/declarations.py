"""Assignments, and `declare`, `local`, `export` and their like."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from netguard.scan.languages.bash.expansion import brace_expand
from netguard.scan.languages.bash.state import Array
from netguard.scan.languages.bash.syntax import Assignment, Quoted, Word
from netguard.scan.languages.bash.variables import ATTRIBUTES, EXPORTED, REFERENCE
from netguard.scan.values import OPAQUE, is_known

if TYPE_CHECKING:
    from netguard.scan.languages.bash.shell import Shell

_WRITTEN_ASSIGNMENT = re.compile(r"([^=\[+]+)(?:\[(.*?)\])?(\+?)=(.*)", re.S)


def assign(shell: "Shell", assignment: Assignment, *, local: bool = False) -> None:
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
    elif "i" in str(variables.values.get(ATTRIBUTES + name)):
        number = expander.calculate(f"{name}+({value})" if assignment.appends else value)
        variables.assign(name, OPAQUE if number is None else str(number))
    else:
        variables.assign(name, (variables.text(name) or "") + value if assignment.appends else value)


def _array(shell: "Shell", assignment: Assignment, elements: Sequence[tuple[Word | None, Word]]) -> Array:
    expander = shell.expander
    array = dict(shell.variables.array(assignment.name)) if assignment.appends else {}
    last = next(reversed(array), "")
    position = int(last) + 1 if last.isdecimal() and len(last) < 20 else len(array)
    for key, word in elements:
        if key is None:
            for field in expander.fields(word):
                array[str(position)] = field
                position += 1
        else:
            array[last := expander.array_key(assignment.name, expander.text(key))] = expander.text(word)
            position = int(last) + 1 if last.isdecimal() and len(last) < 20 else position
    return array


def declare_words(shell: "Shell", builtin: str, words: Sequence[Word | Assignment]) -> None:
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


def declare(shell: "Shell", builtin: str, arguments: Sequence[str | Assignment]) -> None:
    variables = shell.variables
    flags = "".join(each[1:] for each in arguments if isinstance(each, str) and each.startswith("-"))
    local = builtin not in ("export", "readonly") and "g" not in flags
    for argument in arguments:
        if isinstance(argument, str):
            if not is_known(written_name := argument.partition("=")[0]):
                variables.assign(written_name, argument)
            if argument.startswith(("-", "+")) or not is_known(written_name):
                continue
            argument = _parsed(argument)
        name = argument if isinstance(argument, str) else argument.name
        if "f" in flags or "p" in flags or "F" in flags:
            if builtin == "export" or "x" in flags:
                variables.set(f"{EXPORTED}BASH_FUNC_{name}%%", "yes")
            continue
        if local and (isinstance(argument, str) or set(flags) & set("Ailun")):
            variables.make_local(name)
        if attributes := "".join(flag for flag in "Ailu" if flag in flags):
            variables.set(ATTRIBUTES + name, attributes)
        if isinstance(argument, Assignment) and "n" in flags and builtin != "export":
            variables.set(REFERENCE + name, shell.expander.text(argument.value))
        elif isinstance(argument, Assignment):
            assign(shell, argument, local=local)
        elif name not in variables and set(flags) & set("aA"):
            variables.set(name, {})
        if builtin == "export" or "x" in flags:
            variables.set(EXPORTED + name, None if "n" in flags else "yes")


def _parsed(argument: str) -> str | Assignment:
    """An argument that became `name=value` only by expansion, as in `export $(cat .env)`."""
    found = _WRITTEN_ASSIGNMENT.fullmatch(argument)
    return Assignment(found[1], found[2], bool(found[3]), [Quoted(found[4])]) if found else argument
