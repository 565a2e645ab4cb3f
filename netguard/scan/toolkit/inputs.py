"""Taking apart what a program is given: its input, lists, words and `NAME=VALUE` pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from netguard.scan import formats, options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.rules import Rules
from netguard.scan.values import derived

_MOST_PROGRAMS = 4
_CHOOSES = re.compile(r"\|\||\b(?:if|case) ")
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")


def read(scan: Scan, invocation: Invocation, path: str) -> str:
    """A file that the program reads as data. What cannot be read is unknown text, never empty."""
    return invocation.stdin if path in STANDARD_INPUT else scan.workspace.data(path, invocation.cwd)


def listed(scan: Scan, text: str) -> Iterator[str]:
    """The lines of a list, without blank lines and comments."""
    for line in text.splitlines():
        scan.budget.step()
        if (entry := line.strip()) and not entry.startswith("#"):
            yield entry


def inserted(scan: Scan, text: str) -> str:
    """Charge for a value each time that it fills a placeholder: many of each would fill the memory."""
    scan.budget.charge_parsing(len(text))
    return text


def split(text: str) -> list[str]:
    """Words with shell-like quoting. Where a quote is left open, it is an ordinary character."""
    try:
        return formats.as_words(text)
    except ValueError:
        return text.split()


def split_exactly(scan: Scan, text: str) -> list[str]:
    """The same for words that will be run, where an open quote leaves them unknown."""
    scan.budget.charge_parsing(len(text))
    try:
        return formats.as_words(text)
    except ValueError:
        return [derived(text)]


def pairs(assignments: Iterable[str]) -> dict[str, str]:
    """`NAME=VALUE` words as a mapping. Other words are left out."""
    return {name: value for name, equals, value in (word.partition("=") for word in assignments) if equals}


def one_program(source: str, output: str) -> str:
    """For text that is put into a recipe. Output that depends on a branch has each version on a line of its own.

    `command -v podman >/dev/null && echo podman || echo docker` names programs that take the same arguments. Side by
    side they would read as `podman docker pull`, which pulls nothing.
    """
    lines = [line for line in output.splitlines() if line.strip()]
    if not 1 < len(lines) <= _MOST_PROGRAMS or not _CHOOSES.search(source):
        return output
    rules = Rules()
    return lines[0] if all(rules.find(line.split()[0]) for line in lines) else output


def parse_as(program: str, words: Sequence[str]) -> Arguments:
    """Read words with the options of a shipped rule."""
    rule = Rules().find(program)
    assert rule
    return options.parse(words, rule.table)
