"""The shape of one entry of `allow`, `ask` or `deny`: a pattern, or a mapping that adds conditions to one."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from netguard import times
from netguard.policy.schema.base import AbsolutePath, AnyCase, Section

_Name = Annotated[str, Field(min_length=1)]
_Names = Annotated[
    Annotated[tuple[_Name, ...], Field(min_length=1)] | None,
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]),
]


class EntryMapping(Section):
    """An entry with conditions. It applies only where all of them hold."""

    host: _Name | None = Field(None, description="A pattern, or `list:PATH` for a file of patterns.")
    command: _Name | None = Field(None, description="In place of `host`: the gaps of this command.")
    until: str | None = Field(None, description="Its last day, or a date and a time.")
    project: AbsolutePath | None = Field(None, description="A folder, with all below it.")
    agent: _Names = None
    session: _Names = None
    program: _Names = None
    client: _Names = Field(None, description="A name from `proxy.clients`.")
    methods: _Names = Field(None, description="HTTP methods.")
    access: Annotated[Literal["read", "write"] | None, AnyCase] = None
    enforce: bool = Field(False, description="In `deny`: refused in audit mode too.")
    owner: str | None = Field(None, description="A note for people.")
    reason: str | None = Field(None, description="A note for people.")

    @field_validator("until")
    @classmethod
    def _is_a_date(cls, text: str) -> str:
        times.end_of(text)
        return text

    @field_validator("methods")
    @classmethod
    def _are_methods(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        for method in methods:
            if not re.fullmatch(r"[A-Za-z][A-Za-z-]*", method):
                raise ValueError(f"`{method}` is not one HTTP method; write a list such as `[GET, POST]`")
        return tuple(method.upper() for method in methods)

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.host is None) == (self.command is None):
            raise ValueError("needs either `host` or `command`")
        if self.command and (self.methods or self.access):
            raise ValueError("a gap's request is not known, so a `command` takes no `methods` or `access`")
        return self


# Each entry is checked as its list is indexed, where its line is known. A key with nothing under it is an empty list.
Entries = Annotated[
    tuple[Any, ...], BeforeValidator(lambda value: value, json_schema_input_type=list[str | EntryMapping] | None)
]
