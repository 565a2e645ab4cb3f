"""`${name...}` in all its forms (Bash Reference Manual, 3.5.3)."""

import functools
import re
import shlex
from typing import NamedTuple, Protocol

from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape
from netguard.scan.languages.bash import patterns, zsh_words
from netguard.scan.languages.bash.syntax import Parameter, ProcessSubstitution, Substitution, Word
from netguard.scan.languages.bash.variables import Variables
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open, known_prefix

_MODIFIERS = re.compile(r"[aAehlPrtu](?::[aAehlPrtu])*")


class Expander(Protocol):
    """A parameter's subscript and operands are words themselves, which `expansion` expands."""

    scan: Scan
    variables: Variables

    def text(self, word: Word) -> str: ...

    def pattern(self, word: Word) -> str: ...

    def reexpand(self, text: str) -> str: ...

    def calculate(self, text: str) -> int | None: ...

    def array_key(self, name: str, index: str) -> str: ...


class Operand(NamedTuple):
    """The result is this word, still to be expanded, as in `${x:-"a b" c}`."""

    word: Word


def expand(expander: Expander, parameter: Parameter) -> str | list[str] | Operand:
    """A list stands for separate words, as `$@` and `${a[@]}` give."""
    value = _operated(expander, parameter)
    if not parameter.flags:
        return value
    value = zsh_words.flagged(parameter.flags, expander.text(value.word) if isinstance(value, Operand) else value)
    if "e" in parameter.flags.partition(":")[0]:  # zsh expands the result once more
        text = value if isinstance(value, str) else " ".join(value)
        if is_open(text):
            expander.scan.unknown_code(text)
        return expander.reexpand(text)
    return value


def _operated(expander: Expander, parameter: Parameter) -> str | list[str] | Operand:
    name, prefix, operator, operands = parameter.name, parameter.prefix, parameter.operator, parameter.operands
    if operator == "unknown" or (prefix == "!" and operator == "@"):
        return derived(*map(expander.text, [parameter.subject or "", *operands]))
    value = _look_up(expander, parameter)
    if operator:
        _try_operands(expander, parameter)
    if prefix == "#":
        return _length(expander, name, value)
    if operator and operator[-1] in "-=+?":
        return _conditional(expander, parameter, value)
    value = expander.variables.unset_text(name) if value is None else value
    if operator == ":":
        return _after_colon(expander, value, parameter)
    if not operator:
        return value
    if isinstance(value, list):
        return [_transform(expander, each, parameter) for each in value]
    return _transform(expander, value, parameter)


def _try_operands(expander: Expander, parameter: Parameter) -> None:
    """An operand may go unused here, but every branch counts."""
    for operand in parameter.operands:
        if any(isinstance(part, Substitution | ProcessSubstitution) for part in operand):
            expander.variables.branch(functools.partial(expander.text, operand), certain=True)


def _after_colon(expander: Expander, value: str | list[str], parameter: Parameter) -> str | list[str]:
    """`${name:1:2}`; or zsh's `${name:h}`, which to bash is a slice from the number in `h`."""
    variables = expander.variables
    written = ":".join(part for word in parameter.operands for part in word if isinstance(part, str))
    is_written_out = all(isinstance(part, str) for word in parameter.operands for part in word)
    if is_written_out and _MODIFIERS.fullmatch(written) and (variables.is_zsh or written[0] not in variables):
        resolve = functools.partial(expander.scan.workspace.real_path, cwd=variables.cwd)
        words = [value] if isinstance(value, str) else value
        return [derived(word) if is_open(word) else zsh_words.modified(word, written, resolve) for word in words]
    if parameter.name in ("@", "*") and isinstance(value, list):
        value = [variables.text("0") or "", *value]
    return _slice(expander, value, parameter)


def _look_up(expander: Expander, parameter: Parameter) -> str | list[str] | None:
    variables, name = expander.variables, parameter.name
    index = None if parameter.subscript is None else expander.text(parameter.subscript)
    if parameter.subject is not None:
        text = expander.text(parameter.subject)
        is_plain = index is None and not any(isinstance(part, Parameter) and part.flags for part in parameter.subject)
        return text.rstrip("\n") if is_plain else derived(text)
    if variables.is_zsh and index is None and name.isidentifier() and isinstance(variables.get(name), dict):
        words = list(variables.array(name).values())
        return " ".join(words) if parameter.quoted and not (parameter.flags or parameter.prefix) else words
    return _indirect(expander, parameter, index) if parameter.prefix == "!" else _element(expander, name, index)


def _indirect(expander: Expander, parameter: Parameter, index: str | None) -> str | list[str] | None:
    """`${!array[@]}` gives the keys, and `${!name}` the variable that `name` names."""
    variables, name = expander.variables, parameter.name
    if index in ("@", "*"):
        return list(variables.array(name)) if name in variables else [UNKNOWN]
    target = _element(expander, name, index)
    if not isinstance(target, str) or not is_known(target):
        return UNKNOWN
    name, bracket, index = target.removesuffix("]").partition("[")
    found = _element(expander, name, index if bracket else None)
    return variables.unset_text(name) if found is None and not parameter.operator else found


def _element(expander: Expander, name: str, index: str | None) -> str | list[str] | None:
    variables = expander.variables
    if name in ("@", "*"):
        return variables.arguments
    if name == "#":
        return str(len(variables.arguments)) if is_known("".join(variables.arguments)) else OPAQUE
    if index is None:
        return variables.text(name)
    if variables.is_zsh and index not in ("@", "*") and (isinstance(variables.get(name), str) or "," in index):
        return derived(*variables.array(name).values())  # characters of a text, or a range of elements
    array = variables.array(name)
    if not array and name not in variables:
        return None
    if index in ("@", "*"):
        return list(array.values())
    return _keyed(expander, name, index)


def _keyed(expander: Expander, name: str, index: str) -> str | None:
    variables = expander.variables
    array, key = variables.array(name), expander.array_key(name, index)
    if is_known(key) and (key in array or all(map(is_known, array))):
        last = next(reversed(array.values()), "")
        return array.get(key, last if len(last) == 1 and is_open(last) else None)  # an unknown word may be several
    chosen = variables.choose((name, index), list(dict.fromkeys(array.values())) or [""])
    return chosen if isinstance(chosen, str) else UNKNOWN


def _length(expander: Expander, name: str, value: str | list[str] | None) -> str:
    value = expander.variables.unset_text(name) if value is None else value
    return str(len(value)) if is_known("".join(value)) else OPAQUE


def _conditional(expander: Expander, parameter: Parameter, value: str | list[str] | None) -> str | list[str] | Operand:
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


def _slice(expander: Expander, value: str | list[str], parameter: Parameter) -> str | list[str]:
    offset, *length = (expander.calculate(expander.text(word).strip() or "0") for word in parameter.operands)
    if offset is None or None in length:
        return derived(*value)
    end = length[0] if length else None
    if end is not None and end >= 0:
        end = offset + end if offset >= 0 or offset + end < 0 else None
    if isinstance(value, str) and not is_known(value):
        known = len(known_prefix(value))
        if not (0 <= offset <= known and (end is None or 0 <= end <= known)):
            return derived(value) if is_open(value) else OPAQUE
    return value[offset:end] if offset >= -len(value) else value[:0]


def _transform(expander: Expander, text: str, parameter: Parameter) -> str:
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
