"""Whether a test succeeds, where its words are known, and whether a script's command line alone decides it.

Such a condition picks its branch even in a new script:

    case "$1" in test) ...;; deploy) ...;; esac             `./dev.sh test` does not deploy
    PUSH=0; ... --push) PUSH=1;; ... [ "$PUSH" = 1 ]        nor does it push
    [ "${CI:-no}" = yes ]                                   both ways count: the agent's shell may have set it
"""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Sequence

from netguard.scan.languages.bash import arithmetic, patterns
from netguard.scan.languages.bash.machine import Status
from netguard.scan.languages.bash.syntax import Block, Case, Command, Not, Parameter, Part, Quoted, Simple, Test, Word
from netguard.scan.languages.bash.values import options
from netguard.scan.languages.bash.variables import ARGUMENTS, Variables
from netguard.scan.values import is_known

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_LITERAL = r"""(?:[\w-]*+|"[\w-]*+"|'[\w-]*+')(?=[\s;]|\Z)"""
_POSITIONAL = r""""?\$(?:\d|\{\d(?::?-[\w-]*+)?\})"?(?=[\s;]|\Z)"""
_OPTION_ARM = re.compile(r"[\s|]--?\w[\w-]{0,60}\)((?:(?!;;)[^)]){0,400});;")
_ASSIGNED = re.compile(r"\b(\w+)=")
_FROM_ARGUMENT = re.compile(rf"^(\w+)={_POSITIONAL}", re.M)
# These change how words match, or set a variable where the scanner does not expect it.
_SURPRISES = re.compile(r"nocasematch|lastpipe|trap .{0,200}(?:USR[12]|HUP|DEBUG)\b")
_MOST_SWITCHES = 64


def test(words: Sequence[str]) -> Status:
    """The simple forms of `[ ... ]`, such as `-n x`, `a = b` and `1 -lt 2`."""
    if not all(map(is_known, words)):
        return None
    if len(words) > 2 and words[0] == "!":
        return None if (inner := test(words[1:])) is None else not inner
    if len(words) == 2 and words[0] in ("-n", "-z"):
        return bool(words[1]) == (words[0] == "-n")
    if len(words) == 3 and words[1] in ("=", "==", "!=") and patterns.escape(words[2]) == words[2]:
        return (words[0] == words[2]) != (words[1] == "!=")
    if len(words) == 3 and words[1] in _COMPARISONS:
        left, right = (arithmetic.number(f"10#{word}") for word in words[::2])
        return None if left is None or right is None else _COMPARISONS[words[1]](left, right)
    return None


def combined(words: Sequence[Word], compare: Callable[[Sequence[Word]], Status]) -> Status:
    """`[[ a && b || c ]]`. One part that is known may settle it, as a false `a` does for `a && b`."""
    alternatives = [_joined(list(map(compare, _parts(chain, "&&"))), False) for chain in _parts(words, "||")]
    return _joined(alternatives, True)


def _parts(words: Sequence[Word], symbol: str) -> list[list[Word]]:
    return [list(part) for is_symbol, part in itertools.groupby(words, lambda word: word == symbol) if not is_symbol]


def _joined(statuses: Sequence[Status], settling: bool) -> Status:
    if settling in statuses:
        return settling
    return None if None in statuses else not settling


class Switches:
    def __init__(self, variables: Variables, source: str, arguments: Sequence[str]) -> None:
        self._variables = variables
        self._source = source
        self._arguments = list(arguments)

    def decide(self, condition: Command) -> bool:
        """Whether they alone say how this command ends."""
        if isinstance(condition, Not):
            return self.decide(condition.body)
        if isinstance(condition, Block):
            return len(condition.commands) == 1 and self.decide(condition.commands[0])
        if isinstance(condition, Simple):
            is_test = condition.words[:1] in (["["], [["["]], ["test"]) or len(condition.words) == 1
            words = [word for word in condition.words if isinstance(word, str | list)]
            return is_test and not condition.assignments and self._make(words)
        if isinstance(condition, Case):
            return self._make([condition.subject, *[pattern for arm in condition.arms for pattern in arm.patterns]])
        return isinstance(condition, Test) and self._make(condition.words)

    def _make(self, words: Sequence[Word]) -> bool:
        """Whether these words are made of them, and of plain text."""
        parts = [part for word in words if isinstance(word, list) for part in word if not _is_plain(part)]
        return bool(parts) and all(map(self._is_switch, parts)) and self._is_predictable

    @functools.cached_property
    def _is_predictable(self) -> bool:
        return all(map(is_known, self._arguments)) and not _SURPRISES.search(self._source)

    @functools.cached_property
    def _names(self) -> set[str]:
        """Variables that an option or an argument sets, and that are given nothing else but plain words."""
        source = self._source
        names = {name for arm in _OPTION_ARM.findall(source) for name in _ASSIGNED.findall(arm)}
        names.update(_FROM_ARGUMENT.findall(source))
        rest = _FROM_ARGUMENT.sub("", source)
        tried = sorted(names)[:_MOST_SWITCHES]
        return {name for name in tried if not re.search(rf"{name}(?<![\w${{-]{name})(?!\w|={_LITERAL})", rest)}

    def _is_switch(self, part: Part) -> bool:
        if not isinstance(part, Parameter) or part.prefix or part.subscript or part.flags or part.subject:
            return False
        has_plain_default = part.operator in ("", "-", ":-") and all(
            _is_plain(one) for word in part.operands for one in word
        )
        if not has_plain_default:
            return False
        if part.name == "#" or (part.name.isdigit() and part.name != "0"):
            return self._has_own_arguments()
        if part.name not in self._variables:
            return False
        values = options(self._variables.raw(part.name))
        return all(value and value in self._arguments for value in values) or part.name in self._names

    def _has_own_arguments(self) -> bool:
        """`$1` is the script's, perhaps after `shift` or `main "$@"`."""
        now = self._variables.raw(ARGUMENTS)
        if not isinstance(now, dict):
            return False
        if not now:
            return not self._arguments and not self._variables.frames and "set --" not in self._source
        return list(now.values()) == self._arguments[-len(now) :]


def _is_plain(part: Part) -> bool:
    return isinstance(part, str | Quoted)
