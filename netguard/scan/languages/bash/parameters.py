"""`${name...}` in all its forms (Bash Reference Manual, 3.5.3)."""

import functools
import shlex
from typing import TYPE_CHECKING

from netguard.scan.escapes import unescape
from netguard.scan.languages.bash import patterns
from netguard.scan.languages.bash.syntax import Parameter, ProcessSubstitution, Substitution, Word
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open, known_prefix

if TYPE_CHECKING:
    from netguard.scan.languages.bash.expansion import Expander


class Operand:
    """The result is this word, still to be expanded, as in `${x:-"a b" c}`."""

    def __init__(self, word: Word) -> None:
        self.word = word


def expand(expander: "Expander", parameter: Parameter) -> str | list[str] | Operand:
    """A list stands for separate words, as `$@` and `${a[@]}` give."""
    name, _, prefix, _, operator, operands = parameter
    if operator == "unknown" or (prefix == "!" and operator == "@"):
        return derived(*map(expander.text, operands))
    value = _look_up(expander, parameter)
    for operand in operands:  # it may go unused here, but every branch counts
        if any(isinstance(part, Substitution | ProcessSubstitution) for part in operand):
            expander.variables.attempt(functools.partial(expander.text, operand))
    if prefix == "#":
        return _length(expander, name, value)
    if operator and operator[-1] in "-=+?":
        return _conditional(expander, parameter, value)
    value = expander.variables.unset_text(name) if value is None else value
    if operator == ":":
        if name in "@*" and isinstance(value, list):
            value = [expander.variables.text("0") or "", *value]
        return _slice(expander, value, parameter)
    if not operator:
        return value
    if isinstance(value, list):
        return [_transform(expander, each, parameter) for each in value]
    return _transform(expander, value, parameter)


def _look_up(expander: "Expander", parameter: Parameter) -> str | list[str] | None:
    variables, name = expander.variables, parameter.name
    index = None if parameter.subscript is None else expander.text(parameter.subscript)
    if parameter.prefix == "!":
        if index in ("@", "*"):
            return list(variables.array(name)) if name in variables else [UNKNOWN]
        target = _element(expander, name, index)
        if not isinstance(target, str) or not is_known(target):
            return UNKNOWN
        name, bracket, index = target.removesuffix("]").partition("[")
        found = _element(expander, name, index if bracket else None)
        return variables.unset_text(name) if found is None and not parameter.operator else found
    return _element(expander, name, index)


def _element(expander: "Expander", name: str, index: str | None) -> str | list[str] | None:
    variables = expander.variables
    if name in ("@", "*"):
        return variables.arguments
    if name == "#":
        return str(len(variables.arguments)) if is_known("".join(variables.arguments)) else OPAQUE
    if index is None:
        return variables.text(name)
    array = variables.array(name)
    if not array and name not in variables:
        return None
    if index in ("@", "*"):
        return list(array.values())
    key = expander.array_key(name, index)
    if is_known(key) and (key in array or all(map(is_known, array))):
        last = next(reversed(array.values()), "")
        return array.get(key, last if len(last) == 1 and is_open(last) else None)  # an unknown word may be several
    chosen = variables.choose((name, index), list(dict.fromkeys(array.values())) or [""])
    return chosen if isinstance(chosen, str) else UNKNOWN


def _length(expander: "Expander", name: str, value: str | list[str] | None) -> str:
    value = expander.variables.unset_text(name) if value is None else value
    return str(len(value)) if is_known("".join(value)) else OPAQUE


def _conditional(
    expander: "Expander", parameter: Parameter, value: str | list[str] | None
) -> str | list[str] | Operand:
    operator, operand = parameter.operator, parameter.operands[0]
    text = "".join(value or "")
    missing = value is None or value == [] or (operator[0] == ":" and not text)
    if len(text) == 1 and is_open(text) and operator[-1] != "?":
        missing = expander.variables.choose(id(parameter), ["", None]) is None
    if operator[-1] == "+":
        return "" if missing else Operand(operand)
    if not missing:
        return value or ""
    if operator[-1] == "?":
        expander.text(operand)
        return expander.variables.unset_text(parameter.name)
    if operator[-1] == "=":
        expander.variables.assign(parameter.name, assigned := expander.text(operand))
        return assigned
    # `${HOST:-}` is how a script under `set -u` writes plain `$HOST`.
    return Operand(operand) if operand or value is not None else expander.variables.unset_text(parameter.name)


def _slice(expander: "Expander", value: str | list[str], parameter: Parameter) -> str | list[str]:
    offset, *length = (expander.calculate(expander.text(word).strip() or "0") for word in parameter.operands)
    if offset is None or None in length:
        return derived(*value)
    end = None if not length or length[0] is None else length[0]
    if end is not None and end >= 0:
        end = offset + end if offset >= 0 or offset + end < 0 else None
    if isinstance(value, str) and not is_known(value):
        known = len(known_prefix(value))
        if not (0 <= offset <= known and (end is None or 0 <= end <= known)):
            return derived(value) if is_open(value) else OPAQUE
    return value[offset:end] if offset >= -len(value) else value[:0]


def _transform(expander: "Expander", text: str, parameter: Parameter) -> str:
    operator, operands = parameter.operator, parameter.operands
    if operator[0] in "#%":
        return patterns.trim(text, operator, expander.pattern(operands[0]))
    if operator[0] == "/":
        replacement = expander.text(operands[1]) if len(operands) > 1 else ""
        return patterns.replace(text, operator, expander.pattern(operands[0]), replacement)
    form = operator + expander.text(operands[0])
    if form == "@P":
        return expander.reexpand(text)
    change = _FORMS.get(form)
    return change(text) if change else derived(text)


_FORMS = {
    **dict.fromkeys(("^^", "@U"), str.upper),
    **dict.fromkeys((",,", "@L"), str.lower),
    **dict.fromkeys(("^", "@u"), lambda text: text[:1].upper() + text[1:]),
    ",": lambda text: text[:1].lower() + text[1:],
    "@Q": shlex.quote,
    "@E": unescape,
}
