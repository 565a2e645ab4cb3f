"""Where the program rules disagree with the shell completions of carapace and fish.

    python benchmarks/completions.py --carapace COMPLETERS --fish COMPLETIONS [--list]

COMPLETERS is the `completers` folder of https://github.com/carapace-sh/carapace-bin, and COMPLETIONS is
`share/completions` of https://github.com/fish-shell/fish-shell. Only options whose arity can move a destination or a
command are compared. Where the two sources differ, or call a value optional, the option is left out.
"""

import argparse
import itertools
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from netguard.scan import rules
from netguard.scan.rules import Rule

Command = tuple[str, ...]  # a program and its subcommands

DECLARED = re.compile(r'var (\w+) = &cobra\.Command\{\s*Use:\s*"([^" ]+)(.*?)\n\}', re.S)
ADDED = re.compile(r"(\w+)\.AddCommand\((\w+)\)")
FLAG = re.compile(r'(\w+)\.(?:Persistent)?Flags\(\)\.([A-Z]\w*?)([PSN]?)\("([^"]+)"(?:, "([^"]*)")?')
OPTIONAL = re.compile(r'(\w+)\.Flag\("([^"]+)"\)\.NoOptDefVal')
ALIASES = re.compile(r"Aliases:\s*\[\]string\{([^}]*)\}")
MOVES_NOTHING = {"skip", "skip...", "changed...", "input..."}


class Option(NamedTuple):
    command: Command
    spelling: str
    takes_value: bool | None  # None if the value is optional


class Completer(NamedTuple):
    options: list[Option]
    aliases: list[tuple[Command, list[str]]]


def read_carapace(folder: Path) -> Completer:
    text = "\n".join(file.read_text("utf-8") for file in sorted(folder.glob("cmd/*.go")))
    declared = {variable: (name, body) for variable, name, body in DECLARED.findall(text)}
    parents = {child: parent for parent, child in ADDED.findall(text)}

    def command(variable: str) -> Command:
        if variable not in parents:
            return (folder.name.removesuffix("_completer"),) if variable == "rootCmd" else ("?",)
        return (*command(parents[variable]), declared[variable][0] if variable in declared else "?")

    optional = set(OPTIONAL.findall(text))
    options = []
    for variable, kind, style, name, short in FLAG.findall(text):
        if kind.startswith(("Bool", "Count", "String", "Int", "Uint", "Float", "Duration")):
            spellings = {"": [f"--{name}"], "P": [f"--{name}", f"-{short}"], "S": [f"-{short}"], "N": [f"-{name}"]}
            takes_value = None if (variable, name) in optional else not kind.startswith(("Bool", "Count"))
            options += [Option(command(variable), spelling, takes_value) for spelling in spellings[style]]
    aliases = [
        (command(variable), re.findall(r'"([^"]+)"', found[1]))
        for variable, (_, body) in declared.items()
        if (found := ALIASES.search(body))
    ]
    return Completer(options, aliases)


def read_fish(file: Path) -> Iterator[Option]:
    """fish rarely marks a flag as one, so only the options that require a value are taken."""
    for line in file.read_text("utf-8").replace("\\\n", " ").splitlines():
        try:
            words = shlex.split(line, comments=True) if line.startswith("complete ") else []
        except ValueError:
            continue
        is_conditional = any(re.fullmatch(r"-[fxrk]*n|--condition.*", word) for word in words)
        requires = any(
            re.fullmatch(r"-[fkF]*[rx][fkF]*[adsl]?|--require-parameter|--exclusive", word) for word in words
        )
        if requires and not is_conditional:
            for key, name in itertools.pairwise(words):
                if re.fullmatch(r"-[frxk]*[slo]", key) and re.fullmatch(r"\w[\w.-]*", name):
                    yield Option((file.stem,), ("--" if key.endswith("l") else "-") + name, True)


def rule_of(command: Command) -> Rule | None:
    program, *words = command
    if program == "git" and words:
        program = f"git-{words.pop(0)}"
    rule = rules.shipped_rule(program)
    for word in words:
        rule = rule.subcommands.get(word) if rule else None
    return rule


def arity_matters(rule: Rule) -> bool:
    if rule.handler:
        return rule.other_urls != "text" or bool(rule.table.operands_end_options)
    return not set(rule.operand_roles) <= MOVES_NOTHING


def listed_arity(rule: Rule, spelling: str) -> int:
    other = spelling[1:] if spelling.startswith("--") else f"-{spelling}"
    return rule.table.arity.get(spelling, rule.table.arity.get(other, 0) if rule.table.style == "words" else 0)


def compare_options(options: list[Option]) -> tuple[int, list[Option]]:
    claims = defaultdict(set)
    for option in options:
        claims[option.command, option.spelling].add(option.takes_value)
    compared, wrong = 0, []
    for (command, spelling), (takes_value, *others) in claims.items():
        rule = rule_of(command)
        if rule and arity_matters(rule) and takes_value is not None and not others:
            compared += 1
            arity = listed_arity(rule, spelling)
            if (arity > 0) != takes_value and arity >= 0 and rule.option_roles.get(spelling) != "quit":
                wrong.append(Option(command, spelling, takes_value))
    return compared, wrong


def missing_aliases(aliases: list[tuple[Command, list[str]]]) -> Iterator[str]:
    for command, others in aliases:
        if len(command) > 1 and (parent := rule_of(command[:-1])):
            names = {command[-1], *others}
            if (listed := names & parent.subcommands.keys()) and listed != names:
                yield f"{' '.join(command[:-1])} {min(listed)}: also {' '.join(sorted(names - listed))}"


def read_sources(carapace: Path, fish: Path) -> Completer:
    everything = Completer([], [])
    for folder in sorted(folder for system in ("common", "unix", "linux") for folder in (carapace / system).iterdir()):
        if rules.shipped_rule(folder.name.removesuffix("_completer")):
            completer = read_carapace(folder)
            everything.options.extend(completer.options)
            everything.aliases.extend(completer.aliases)
    for file in sorted(fish.glob("*.fish")):
        if rules.shipped_rule(file.stem):
            everything.options.extend(read_fish(file))
    return everything


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--carapace", type=Path, required=True)
    parser.add_argument("--fish", type=Path, required=True)
    parser.add_argument("--list", action="store_true", help="list the disagreements")
    arguments = parser.parse_args()
    sources = read_sources(arguments.carapace, arguments.fish)
    compared, wrong = compare_options(sources.options)
    aliases = list(missing_aliases(sources.aliases))
    print(f"{len(wrong)} of {compared} options have another arity; {len(aliases)} subcommands lack an alias")
    if arguments.list:
        grouped = defaultdict(list)
        for option in wrong:
            grouped[" ".join(option.command), "values" if option.takes_value else "flags"].append(option.spelling)
        for (command, key), names in grouped.items():
            print(f"{command}: {key}: {' '.join(names)}")
        print(*aliases, sep="\n")


if __name__ == "__main__":
    main()
