"""`eval` of what the project's own code prints, which is how a printer or a `__repr__` is tested.

    eval(to_python(Min(a, b)))          listed as unread, as the same `eval` inside the project would be
    eval(repr(point))                   the same
    eval(to_python(open(name).read()))  a gap

Code that was not read may hand back whatever it was given. So this holds only while the program has nothing to give it
but its own plain text: nothing that it reads, decodes or downloads.
"""

from netguard.scan.abstract.machine import Machine
from netguard.scan.abstract.modules import UNREAD
from netguard.scan.abstract.objects import Bound, Ref, Table, Value
from netguard.scan.alternatives import options
from netguard.scan.values import OPAQUE, UNKNOWN


class Printed(str):
    """The unknown text of one of the project's objects."""

    __slots__ = ()


def as_text(value: Value, text: Value) -> Value:
    """`text` is what `str(value)` gives."""
    return Printed(UNKNOWN) if text == UNKNOWN and _is_projects_result(value) else text


def as_representation(machine: Machine, value: Value, text: Value) -> Value:
    """`text` is what `repr(value)` gives. That of a string runs nothing, whatever the string holds."""
    if value in (UNKNOWN, OPAQUE):
        return Printed(UNKNOWN)
    if type(value) is Table and type(method := machine.own_member(value, "__repr__")) is Bound:
        is_projects = method.function.file.is_projects or method.function.scope.unit.path in machine.light_edits
        return Printed(UNKNOWN) if is_projects and text == UNKNOWN else text
    return as_text(value, text)


def is_the_projects(machine: Machine, source: Value) -> bool:
    is_printed = all(type(one) is Printed or _is_projects_result(one) for one in options(source))
    return is_printed and not machine.scan.in_project_code and machine.has_only_plain_text()


def _is_projects_result(value: Value) -> bool:
    return type(value) is Ref and value.library == UNREAD and value.path.endswith("()")
