"""The subcommands that a project's own program declares to a library such as click or commander.

The library is out of sight, so the command line decides here: `tool build` does not run the function for `deploy`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from netguard.scan.abstract.objects import Seq
from netguard.scan.values import UNKNOWN, is_known

LIBRARY = "<subcommand>"  # stands for a subcommand while its options and its action are declared

_ASKS_ABOUT_THE_PROGRAM = frozenset({"--help", "--version", "-h", "-V"})


class Subcommand(NamedTuple):
    names: Sequence[str]
    run: Callable[[], object]


def only_asks(arguments: Seq) -> bool:
    """The command line asks for the help or the version. Before a value, `-h` names a host."""
    words = _words(arguments)
    return arguments.firm is None and bool(words) and (words[-1] in _ASKS_ABOUT_THE_PROGRAM or "--help" in words)


def chosen(declared: list[Subcommand], arguments: Seq) -> list[Subcommand]:
    """If the command line names none, it may use an alias or a default, and then all count."""
    if only_asks(arguments):
        return []
    words = _words(arguments)
    named = [one for one in declared if any(name in words for name in one.names)]
    return named if named and all(map(is_known, words)) else declared


def _words(arguments: Seq) -> list[str]:
    """A program may have put any value among its own arguments."""
    return [word if isinstance(word, str) else UNKNOWN for word in arguments.items[1:]]
