"""The `re` module, for patterns that cannot take long."""

import re

from netguard.scan import regexes
from netguard.scan.abstract import operations
from netguard.scan.abstract.conversions import wrap
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Native, Table, Value
from netguard.scan.alternatives import is_hole
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import UNKNOWN, is_open


def _regex(name: str) -> Model:
    subject_at = 1 if name == "sub" else 0  # after the pattern

    def model(machine: Definitions, call: Call) -> Value:
        def once(pattern: Value, *rest: Value) -> Value:
            subject = rest[subject_at] if len(rest) > subject_at else None
            found = regexes.compiled(machine.scan.budget, pattern, subject) if not call.named else None
            if found is None or len(rest) > subject_at + 1 or not isinstance(rest[0], str) or is_hole(subject):
                return derived(*rest)
            if is_open(str(subject)) and name != "sub":
                return derived(subject)
            try:
                result = getattr(found, name)(*rest)
            except (re.error, IndexError):
                return derived(*rest)
            return _match(result) if isinstance(result, re.Match) else wrap(result)

        if name == "sub" and not isinstance(call.get(1), str):
            machine.call(call.get(1), Call([derived(call.get(2))]))
        return lift(once, *call.args) if call.args else UNKNOWN

    return model


def _match(found: re.Match[str]) -> Table:
    match = Table({**dict(enumerate([found[0], *found.groups()])), **found.groupdict()}, "instance")
    for name in ("group", "groups", "groupdict"):
        match.entries[name] = Native(lambda call, name=name: operations.computed(getattr(found, name), call))  # type: ignore[misc]
    return match


_REGEX = {name: _regex(name) for name in ("sub", "findall", "search", "match", "fullmatch", "split")}


def _compile(machine: Definitions, call: Call) -> Table:
    pattern = call.get(0) if len(call.values()) == 1 else UNKNOWN

    def method(model: Model) -> Native:
        return Native(lambda later: model(machine, later.with_args([pattern, *later.args])))

    return Table({name: method(model) for name, model in _REGEX.items()}, "instance")


NATIVES: dict[str, Model] = {"re.compile": _compile, **{f"re.{name}": model for name, model in _REGEX.items()}}
