"""The one option parser, fed by the tables in `rules/programs`."""

import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from netguard.scan.values import is_known

ATTACHED = -1  # the arity of an option whose value is optional, and so must touch it: `-psecret`, `--color=auto`
REST = sys.maxsize  # the arity of an option that takes all the words after it: `nix shell -c curl -s URL`


class OptionTable(NamedTuple):
    arity: Mapping[str, int]  # each spelling, with its dashes, to the number of values it takes
    # getopt: `-abc` is three options. pflag: the same, and `-a=1` is `-a 1`. words: `-abc` is one, as in Java programs
    style: str = "getopt"
    abbreviations: bool = False  # `--prox` means `--proxy`, as with getopt_long
    operands_end_options: int = 0  # options end at this operand, counted from 1; 0 lets them stand anywhere


class Arguments(Struct, frozen=True):
    options: list[tuple[str, str]]  # in order; a flag's value is empty
    operands: list[str]

    def has(self, *spellings: str) -> bool:
        # Handlers ask dozens of times for each command, and a generator takes three times as long.
        for name, _ in self.options:  # noqa: SIM110
            if name in spellings:
                return True
        return False

    def all(self, *spellings: str) -> list[str]:
        return [value for name, value in self.options if name in spellings] if self.options else []

    def last(self, *spellings: str) -> str | None:
        for name, value in reversed(self.options):
            if name in spellings:
                return value
        return None


def parse(words: Sequence[str], table: OptionTable) -> Arguments:
    """An option that the table does not list is a flag. One with two values gives two entries."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    position = 0
    while position < len(words):
        word = words[position]
        position += 1
        if word == "--":
            break
        if len(word) < 2 or word[0] != "-" or not is_known(word[1]):
            operands.append(word)
            if len(operands) == table.operands_end_options:
                break
            continue
        name, attached = _split(word, table, options)
        wanted = table.arity.get(name, 0)
        if attached is not None or wanted <= 0:
            options.append((name, attached or ""))
            wanted -= 1
        if wanted > 0:
            options += [(name, value) for value in words[position : position + wanted]]
            position += wanted
    operands.extend(words[position:])
    return Arguments(options, operands)


def _split(word: str, table: OptionTable, options: list[tuple[str, str]]) -> tuple[str, str | None]:
    """The option that ends this word, and its attached value. Flags before it in a cluster go to `options`."""
    if word in table.arity:
        return word, None
    if word[1] == "-" or table.style == "words":
        name, equals, value = word.partition("=")
        return _spelling(name, table), value if equals else None
    for index in range(1, len(word) - 1):
        name = "-" + word[index]
        if table.arity.get(name):
            return name, word[index + 1 :].removeprefix("=" if table.style == "pflag" else "")
        options.append((name, ""))
    return "-" + word[-1], None


def _spelling(name: str, table: OptionTable) -> str:
    if name in table.arity:
        return name
    if table.style == "words":  # Go's flag package takes one dash or two
        other = name[1:] if name.startswith("--") else f"-{name}"
        if other in table.arity:
            return other
    if table.abbreviations:
        longer = [spelling for spelling in table.arity if spelling.startswith(name)]
        if longer and len({table.arity[spelling] for spelling in longer}) == 1:
            return longer[0]
    return name
