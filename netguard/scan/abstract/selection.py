"""Finding the argument that a library rule points at."""

from collections.abc import Callable, Iterator

from netguard.scan.abstract import operations
from netguard.scan.abstract.joining import derived, join
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.objects import Call, Ref, Seq, Table, Unset, Value
from netguard.scan.alternatives import ABSENT, is_hole, options
from netguard.scan.values import OPAQUE, UNKNOWN


def select(rule: Rule, role: str, call: Call, fits: Callable[[Value], bool] = lambda _: True) -> Value:
    """The first of the role's places that holds a fitting value, or ABSENT."""
    for path in rule.get(role, ()):
        found = [one for one in _follow(path, call) if one is not None and fits(one)]
        if found:
            return join(*found)
    return ABSENT


def option(call: Call, name: str) -> Value:
    return select({name: [[name]]}, name, call)


def _follow(path: list[str], call: Call) -> list[Value]:
    if path[0].isdigit():
        found = list(options(call.args[int(path[0])])) if int(path[0]) < len(call.args) else []
    elif path[0] in call.named:
        found = list(options(call.named[path[0]]))
    else:
        found = [one for table in _option_objects(call) for one in _inside(table, path[0])]
        if len(path) > 1 and not found:  # a key such as `bootstrap.servers`
            return [one for table in _option_objects(call) for one in _inside(table, ".".join(path))]
    for step in path[1:]:
        found = [inner for one in found for inner in _inside(one, step)]
    return found


def _option_objects(call: Call) -> Iterator[Table]:
    """JavaScript's named arguments. A URL object is one argument, not a set of them."""
    return (one for value in call.args for one in options(value) if type(one) is Table and not one.show)


def _inside(value: Value, step: str) -> list[Value]:
    if type(value) is Table and step in value.entries:
        return list(options(value.entries[step]))
    if type(value) is Seq:
        found = operations.item(value, int(step)) if step.isdigit() else ABSENT
        return [] if found is ABSENT else list(options(found))
    return [derived(value)] if is_hole(value) or type(value) is Ref else []


def has_unknown_options(call: Call) -> bool:
    """An object among the arguments has keys that are not known, as after `{...settings}`."""
    return any(UNKNOWN in table.entries for table in _option_objects(call))


def may_hide_options(call: Call) -> bool:
    """Some named arguments are not known, so a default may not be what is used."""
    first = options(call.get(0))
    return (
        call.rest is not ABSENT
        or has_unknown_options(call)
        or any(is_hole(one) and one != OPAQUE and type(one) is not Unset for one in first)
    )
