"""`argparse`: each option has what the command line gives it, or else its default.

In the project's own code an option that is not given is off, and a subcommand that is not named does not run. In
other code both count either way, as every branch does, except for a plain switch that a script is not given.
"""

import copy
import itertools
import re
from collections.abc import Iterator

from netguard.scan.abstract.conversions import one_text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import join
from netguard.scan.abstract.objects import OFF, Assumed, Call, Function, Native, Ref, Seq, Table, Value, by_name
from netguard.scan.alternatives import ABSENT
from netguard.scan.values import UNKNOWN, is_known

_VALUELESS = frozenset({"store_true", "store_false", "store_const", "count", "version", "help"})
_OPTION = re.compile(r"--?[A-Za-z]\S*")  # argparse takes `-`, `-1` and `-a b` as values
_TURN_SWITCHES_ON = frozenset({"fromfile_prefix_chars", "parents", "argument_default", "prefix_chars"})
_WHEN_NOT_GIVEN = {"store_true": False, "store_false": True}


class _Words:
    """A command line."""

    def __init__(self, words: list[str], counts: dict[str, int]) -> None:
        """`counts` says how many values each flag takes."""
        self.all = words
        self._pairs = list(itertools.pairwise(["", *words]))
        self._are_shared = False  # an argument has taken some of the operands, but it is not known how many
        self.operands = []
        owed = 0
        for word in words:
            if word.startswith("-"):
                owed = _values_after(word, counts)
            elif owed:
                owed -= 1
            else:
                self.operands.append(word)

    def of_option(self, flags: list[str], *, many: bool) -> list[str]:
        given = [word for before, word in self._pairs if _spells(before, flags)]
        for word in self.all:
            flag, equals, value = word.partition("=")
            if equals and _spells(flag, flags):
                given.append(value)
            elif word[:2] in flags and word[2:]:  # as in `-p8080`
                given.append(word[2:])
        return given + self.operands if given and many else given

    def following(self, flags: list[str]) -> list[str]:
        """The words between an option and the next, in order. Empty unless they are all that it gets."""
        places = [at for at, word in enumerate(self.all) if _spells(word.partition("=")[0], flags)]
        if len(places) != 1 or "=" in self.all[places[0]] or not is_known("".join(self.all)):
            return []
        after = self.all[places[0] + 1 :]
        taken = list(itertools.takewhile(lambda word: not word.startswith("-"), after))
        return taken if all(map(_OPTION.fullmatch, after[len(taken) : len(taken) + 1])) else []

    def take_operands(self, *, many: bool) -> list[str]:
        self._are_shared |= many
        if self._are_shared:
            return self.operands[:]
        taken, self.operands = self.operands[:1], self.operands[1:]
        return taken

    def may_have(self, flags: list[str]) -> bool:
        """Short options may be joined, as in `-vf`."""
        letters = {flag[1] for flag in flags if len(flag) == len("-v")}
        joined = "".join(word for word in self.all if word.startswith("-") and not word.startswith("--"))
        return not letters.isdisjoint(joined) or any(_spells(word.partition("=")[0], flags) for word in self.all)


class _Parser:
    """A parser with its groups and subparsers."""

    def __init__(self, machine: Expressions, settings: Call) -> None:
        self._machine = machine
        self._has_settings = settings.rest is not ABSENT or not _TURN_SWITCHES_ON.isdisjoint(settings.named)
        self._declared: list[tuple[list[str], Call]] = []  # each with the names of its subcommand, if it has one
        self._defaults: list[tuple[list[str], Call]] = []
        self._subcommands: list[list[str]] = []
        self._chooser: str | None = None  # the attribute that gets the subcommand's name

    def as_value(self, names: list[str]) -> Table:
        def add_subparsers(call: Call) -> Table:
            if isinstance(attribute := call.named.get("dest"), str) and not names:
                self._chooser = attribute
            return found

        def add_parser(call: Call) -> Table:
            own = [call.get(0, "name"), *self._machine.elements(call.named.get("aliases")).items]
            self._subcommands.append(list(map(one_text, own)))
            return self.as_value(self._subcommands[-1])

        found = Table({}, "parser")
        found.entries = by_name(
            {
                "add_argument": Native(lambda call: self._declared.append((names, call))),
                "set_defaults": Native(lambda call: self._defaults.append((names, call))),
                "parse_args": Native(self._parse),
                "parse_known_args": Native(lambda call: Seq([self._parse(call), UNKNOWN])),
                "add_subparsers": Native(add_subparsers),
                "add_parser": Native(add_parser),
                "add_argument_group add_mutually_exclusive_group": Native(lambda _: found),
            }
        )
        return found

    def _parse(self, call: Call) -> Table:
        machine = self._machine
        given, own = call.get(0, "args"), machine.arguments()
        listed = machine.elements(given).items if given is not None else own.items[1 : own.firm]
        machine.charge_items(len(self._declared) * len(listed))
        counts = {flag: _count(one) for _, one in self._declared for flag in map(one_text, one.args)}
        words = _Words(list(map(one_text, listed)), counts)
        is_exact = machine.picks_branches and own.firm is None and is_known("".join(words.all))
        has_all_words = not call.values() and self._reads_only_its_words()
        found = Table({}, "instance")
        if is_exact:
            self._choose(words, found)
        else:
            self._take_subcommands(words)
        for names, declared, its_words in self._with_words(words):
            if not is_exact or _is_named(names, words):
                is_off = not is_exact and has_all_words and _is_off(declared, words)
                _add_value(found, declared, its_words, is_exact=is_exact, is_off=is_off)
        for names, defaults in self._defaults:
            if not is_exact or _is_named(names, words):
                for name, value in defaults.named.items():
                    machine.memory.add(found, name, value)
        return found

    def _with_words(self, words: _Words) -> Iterator[tuple[list[str], Call, _Words]]:
        """A subcommand that is not named gets a copy of the words, so that it takes no operand from the one that is."""
        copies: dict[tuple[str, ...], _Words] = {}
        for names in self._subcommands:
            if not _is_named(names, words):
                copies[tuple(names)] = copy.copy(words)
        for names, declared in self._declared:
            yield names, declared, copies.get(tuple(names), words)

    def _reads_only_its_words(self) -> bool:
        """`@file` and `set_defaults(**settings)` may turn any switch on."""
        words = self._machine.given_words
        has_open_defaults = any(call.rest is not ABSENT for _, call in self._defaults)
        return words is not None and not has_open_defaults and not self._has_settings

    def _choose(self, words: _Words, found: Table) -> None:
        """Take the subcommands out of the operands. argparse ends the program once it has shown the help."""
        declared = {flag for _, call in self._declared if not _is_switch(call) for flag in map(one_text, call.args)}
        if not {"-h", "--help"}.difference(declared).isdisjoint(words.all):
            self._machine.end_program()
        chosen = self._take_subcommands(words)
        if self._chooser and chosen:
            found.entries[self._chooser] = chosen[0]

    def _take_subcommands(self, words: _Words) -> list[str]:
        known = {name for names in self._subcommands for name in names}
        chosen = [word for word in words.operands if word in known]
        words.operands = [word for word in words.operands if word not in known]
        return chosen


def parser(machine: Expressions, settings: Call) -> Table:
    return _Parser(machine, settings).as_value([])


def _is_named(subcommand: list[str], words: _Words) -> bool:
    return not subcommand or any(name in words.all or not is_known(name) for name in subcommand)


def _add_value(found: Table, declared: Call, words: _Words, *, is_exact: bool, is_off: bool) -> None:
    flags = [one_text(flag) for flag in declared.args] or [UNKNOWN]
    many = declared.named.get("nargs") not in (None, "?")
    is_option = flags[0].startswith("-")
    given = words.of_option(flags, many=many) if is_option else words.take_operands(many=many)
    if any(not is_known(word[:1]) for word in words.operands):
        given.append(UNKNOWN)
    value: Value
    if is_off:
        value = OFF
    elif is_exact and is_option and is_known("".join(flags)) and not words.may_have(flags):
        value = _default(declared)
    elif is_option and _takes_a_run_of_words(declared) and (following := words.following(flags)):
        value = Seq(list(following))
    else:
        value = _value(declared, given, many=many or declared.named.get("action") == "append")
    name = one_text(declared.named.get("dest") or max(flags, key=len).lstrip("-").replace("-", "_"))
    found.entries[name] = join(found.entries.get(name, ABSENT), value)


def _is_off(declared: Call, words: _Words) -> bool:
    flags = list(map(one_text, declared.args))
    is_plain = declared.named.get("action") == "store_true" and "default" not in declared.named
    return is_plain and declared.rest is ABSENT and is_known("".join(flags)) and not words.may_have(flags)


def _takes_a_run_of_words(call: Call) -> bool:
    return call.named.get("nargs") in ("+", "*") and "action" not in call.named


def _is_switch(call: Call) -> bool:
    action = call.named.get("action")
    return action.path.endswith(".BooleanOptionalAction") if type(action) is Ref else one_text(action) in _VALUELESS


def _count(call: Call) -> int:
    count = call.named.get("nargs")
    return count if type(count) is int else 0 if _is_switch(call) else 1


def _values_after(word: str, counts: dict[str, int]) -> int:
    """An option may be cut short, negated, joined to others as in `-qv`, or hold its own value."""
    if word in counts:
        return counts[word]
    if word == "--" or "=" in word:
        return 0
    if word.startswith("--"):
        meant = (count for flag, count in counts.items() if flag.startswith(word) or word == f"--no-{flag[2:]}")
        return next(meant, 1)
    letters = [counts.get(f"-{letter}", 1) for letter in word[1:]]
    return 0 if any(letters[:-1]) or not letters else letters[-1]


def _spells(word: str, flags: list[str]) -> bool:
    """A long option may be cut short."""
    return word in flags or (len(word) > 2 and word[:2] == "--" and any(flag.startswith(word) for flag in flags))


def _default(call: Call) -> Value:
    return call.named.get("default", _WHEN_NOT_GIVEN.get(one_text(call.named.get("action"))))


def _value(call: Call, given: list[str], *, many: bool) -> Value:
    default = call.named.get("default")
    if type(call.named.get("const")) is Function:
        return join(call.named["const"], default)
    if call.named.get("action") == "append" and type(default) is Seq and given:
        return Seq([*default.items, *given], 0)
    if _is_switch(call) or (not given and default is None):
        return UNKNOWN
    if not given:
        return Assumed(default) if type(default) is str else default
    return Seq(list(given), 0) if many else join(*given)
