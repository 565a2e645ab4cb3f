"""What a front end hands to the driver: a program, its arguments and its surroundings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from netguard.scan.secrets import conceal_variable
from netguard.scan.values import UNKNOWN


class Inherited(Protocol):
    """A mapping of variables will do. Its names may include some that are not set."""

    def get(self, name: str, /) -> str | None: ...

    def __iter__(self) -> Iterator[str]: ...


class Environment:
    """The call's variables, with secrets concealed, under the changes that the call has made so far."""

    __slots__ = ("_changes", "_inherited", "_set_earlier")

    def __init__(
        self,
        inherited: Inherited,
        changes: Mapping[str, str | None] | None = None,
        set_earlier: Callable[[], list[str]] = list,
    ) -> None:
        """`set_earlier` names those of the inherited variables that come from the call, as a shell's exports do."""
        self._set_earlier = set_earlier
        self._inherited = inherited
        self._changes = changes or {}

    def get(self, name: str) -> str | None:
        """None if the variable is not set."""
        value = self._changes[name] if name in self._changes else self._inherited.get(name)
        return value and conceal_variable(name, value)

    def first(self, *names: str) -> str | None:
        """The first of these that is set and not empty."""
        return next(filter(None, map(self.get, names)), None)

    def changed(self, changes: Mapping[str, str | None]) -> "Environment":
        """A value of None unsets its variable."""
        return Environment(self._inherited, {**self._changes, **changes}, self._set_earlier) if changes else self

    def names_set_by_the_call(self) -> list[str]:
        return [*self._set_earlier(), *self._changes]

    def names(self, prefix: str = "") -> list[str]:
        """Those that are set and start so."""
        return [name for name in self.possible_names() if name.startswith(prefix) and self.get(name) is not None]

    def possible_names(self) -> list[str]:
        """Set or not. Looking up every one of a developer's variables takes longer than the rest of a scan."""
        return list(dict.fromkeys([*self._changes, *self._inherited]))


class Invocation(Struct, frozen=True):
    """Every string here may be partly known (see `values`)."""

    argv: Sequence[str]  # for source code: the script's name, then its arguments
    env: Environment
    cwd: str
    stdin: str = UNKNOWN
    captured: bool = True  # False when nothing reads the output, so that it need not be worked out

    def running(self, *argv: str) -> "Invocation":
        return Invocation(argv, self.env, self.cwd, self.stdin, self.captured)
