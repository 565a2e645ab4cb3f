"""The shape of one entry of `allow`, `ask` or `deny`: a pattern, or a mapping that adds conditions to one."""

import re
from typing import Annotated, Literal

from netguard import times
from netguard.policy.schema.base import AbsolutePath, Check, Name, Names, NeedsValue, Section, about


def _is_a_date(text: str) -> str:
    times.end_of(text)
    return text


def _are_methods(methods: tuple[str, ...]) -> tuple[str, ...]:
    for method in methods:
        if not re.fullmatch(r"[A-Za-z][A-Za-z-]*", method):
            raise ValueError(f"`{method}` is not one HTTP method; write a list such as `[GET, POST]`")
    return tuple(method.upper() for method in methods)


class EntryMapping(Section, frozen=True):
    """An entry with conditions. It applies only where all of them hold."""

    host: Annotated[Name | None, about("A pattern, or `list:PATH` for a file of patterns."), NeedsValue()] = None
    command: Annotated[Name | None, about("In place of `host`: the gaps of this command."), NeedsValue()] = None
    until: Annotated[str | None, about("Its last day, or a date and a time."), Check(_is_a_date), NeedsValue()] = None
    project: Annotated[AbsolutePath | None, about("A folder, with all below it."), NeedsValue()] = None
    agent: Names = ()
    session: Names = ()
    program: Names = ()
    client: Annotated[Names, about("Names from `proxy.clients`.")] = ()
    methods: Annotated[Names, about("HTTP methods."), Check(_are_methods)] = ()
    access: Annotated[Literal["read", "write"] | None, NeedsValue()] = None
    enforce: Annotated[bool, about("In `deny`: refused in audit mode too."), NeedsValue()] = False
    owner: Annotated[str | None, about("A note for people.")] = None
    reason: Annotated[str | None, about("A note for people.")] = None

    def __post_init__(self) -> None:
        if (self.host is None) == (self.command is None):
            raise ValueError("needs either `host` or `command`")
        if self.command and (self.methods or self.access):
            raise ValueError("a gap's request is not known, so a `command` takes no `methods` or `access`")
