"""What may be told of a command: its program, its outline (`aws s3 ls`) and the direction of its data.

These reach records and replies, so each word comes from a rule file. The one exception is a program's own name.
"""

import re
from collections.abc import Sequence

from netguard.model import Access
from netguard.scan import options
from netguard.scan.options import Arguments
from netguard.scan.origins import Description
from netguard.scan.rules import Rule, Rules, plain_name

MAX_WORDS = 5  # after the program's name

_UNLISTED_OPTIONS = 4  # that may take a value before a subcommand
_NAME_PART = re.compile(r"[A-Z]?[a-z0-9]{1,14}")
_READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_METHODS = _READING_METHODS | {"POST", "PUT", "PATCH", "DELETE"}


def describe(rules: Rules, argv: Sequence[str]) -> Description:
    name = rules.name_of(argv[0])
    rule = rules.find(argv[0])
    if name is None or rule is None:
        program = _safe_name(argv[0])
        return Description(program, program)
    lead = _spelt_out(rules, name)
    if not (rule.subcommands or rule.words or rule.reads or rule.writes or "method" in rule.option_roles.values()):
        return Description(lead[0], " ".join(lead), rule.access)  # no argument could add to it
    rule, arguments, words = descend(rule, argv[1:])
    if not words or not _is_a_verb(rule, words[-1]):
        words += _known_words(rule, arguments.operands)
    outline = [*lead, *words[:MAX_WORDS]]
    return Description(lead[0], " ".join(outline), *_direction(rule, words, arguments))


def descend(rule: Rule, words: Sequence[str]) -> tuple[Rule, Arguments, list[str]]:
    """The rule of the innermost subcommand, its arguments, and the subcommands on the way there."""
    arguments = _parse(rule, words)
    path: list[str] = []
    while arguments.operands:
        word, *rest = arguments.operands
        inner = rule.subcommands.get(word) or rule.subcommands.get("*")
        if inner is None:
            return rule, _read_to_the_end(rule, arguments), path
        if word in rule.subcommands or word in rule.words:
            path.append(word)
        further = _parse(inner, rest)
        rule, arguments = inner, Arguments(arguments.options + further.options, further.operands)
    return rule, arguments, path


def _read_to_the_end(rule: Rule, arguments: Arguments) -> Arguments:
    """The options stopped at what might have been a subcommand. It is none that the rule lists, so they go on."""
    if not rule.subcommands or rule.handler or rule.table.operands_end_options != 1:
        return arguments
    if "command" in rule.operand_roles or "line" in rule.operand_roles:
        return arguments
    rest = options.parse(arguments.operands, rule.table._replace(operands_end_options=0))
    return Arguments(arguments.options + rest.options, rest.operands)


def _parse(rule: Rule, words: Sequence[str]) -> Arguments:
    """In `tool --profile work deploy`, an option that the rule does not list must not hide the subcommand."""
    arguments = options.parse(words, rule.table)
    if rule.handler or rule.default or not rule.subcommands or "*" in rule.subcommands:
        return arguments
    if not arguments.options or not arguments.operands or arguments.operands[0] in rule.subcommands:
        return arguments
    table = rule.table
    for _ in range(_UNLISTED_OPTIONS):
        parsed = options.parse(words, table)
        operands = parsed.operands
        if not operands or len(operands) == len(words):
            break
        if operands[0] in rule.subcommands:
            return parsed
        option = words[-len(operands) - 1]
        if not option.startswith("-") or "=" in option or option in table.arity:
            break
        table = table._replace(arity={**table.arity, option: 1})
    return arguments


def _spelt_out(rules: Rules, name: str) -> list[str]:
    """`git-push` is how git starts `git push`, and `bun-pm` is the package manager inside `bun`."""
    program, _, part = name.partition("-")
    if not part or not (outer := rules.find(program)):
        return [name]
    if part == "pm":
        return [program]
    return [program, part] if part in outer.words else [name]


def _known_words(rule: Rule, operands: Sequence[str]) -> list[str]:
    words = []
    for word in operands[:MAX_WORDS]:
        if word not in rule.words:
            break
        words.append(word)
        if _is_a_verb(rule, word):
            break
    return words


def _is_a_verb(rule: Rule, word: str) -> bool:
    """After one come the user's own names."""
    return word in rule.reads or word in rule.writes


def _safe_name(program: str) -> str | None:
    """A slip of quoting can put a token where the program belongs. Tokens are long, or mix cases and digits."""
    name = program.replace("\\", "/").rpartition("/")[2]
    if len(name) > 40 or sum(map(str.isdigit, name)) > 3:
        return None
    parts = re.split(r"[-_.+]", name)
    return plain_name(name) if len(parts) <= 5 and all(map(_NAME_PART.fullmatch, parts)) else None


def _direction(rule: Rule, words: Sequence[str], arguments: Arguments) -> tuple[Access | None, str | None]:
    marks = {*words, *dict(arguments.options)}
    methods = {value.upper() for name, value in arguments.options if rule.option_roles.get(name) == "method"}
    method = min(methods) if len(methods) == 1 and methods <= _METHODS else None
    if not marks.isdisjoint(rule.writes):
        return Access.WRITE, method
    if methods and method is None:
        return None, None
    if method:
        return (Access.READ if method in _READING_METHODS else Access.WRITE), method
    if not marks.isdisjoint(rule.reads):
        return Access.READ, None
    return rule.access, None
