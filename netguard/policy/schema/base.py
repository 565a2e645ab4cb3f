"""What the sections of the policy file have in common, and the marks by which a field says how it is read."""

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from netguard import paths


class Section(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A mapping in the file. Its `__post_init__` may raise ValueError, with words for the user."""

    shorthand: ClassVar[str | None] = None  # the key that may be written alone, as a bare value


class Check(Struct, frozen=True):
    """A function from a field's value to the value that is kept. It raises ValueError, with words for the user."""

    function: Callable[[Any], Any]


class HomePath:
    """The field is an absolute path, and may begin with `~`."""


class NeedsValue:
    """Written with no value, the field is an error. Read as absent, it would allow more than was meant."""


class MayBeOne:
    """The field is a list, and a single value needs no brackets."""


def about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


def absolute_path(path: str, env: Mapping[str, str]) -> str:
    if "\0" in path:
        raise ValueError("a path cannot hold a NUL; in double quotes YAML reads `\\0` as one, so use single quotes")
    path = paths.expand_home(path, env)
    if not os.path.isabs(path):
        raise ValueError(f"`{path}` is relative, so it would follow the agent's folder; write an absolute path")
    return path


def _is_a_variable(text: str) -> str:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError("must be the name of an environment variable, such as API_TOKEN, and not its value")
    return text


AbsolutePath = Annotated[str, HomePath()]
Variable = Annotated[str, Check(_is_a_variable)]
Milliseconds = Annotated[int, Meta(ge=1, le=2_147_483_647)]
Name = Annotated[str, Meta(min_length=1)]
Names = Annotated[tuple[Name, ...], Meta(min_length=1), MayBeOne(), NeedsValue()]
