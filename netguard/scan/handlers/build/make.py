"""make: the recipes of the goals and of all that they depend on. No target is taken to be up to date."""

import os
import re

from netguard.scan.budget import BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.handlers.build.expansion import Variable, match_stem
from netguard.scan.handlers.build.makefile import Makefile, Rule
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, settings
from netguard.scan.values import UNKNOWN, is_known

MAX_READINGS = 64  # of one makefile: one, and one more for each condition whose value is not known

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_GENERATORS = ("CMakeCache.txt", "config.status")
_ASSIGNMENT = re.compile(r"([\w.-]+)[:+?]*=(.*)", re.S)
_COMMAND_END = re.compile(r"(?<!\\)\n")
_INHERITED = "make variables"  # no shell can spell this name, so only a make above this one has set it


class _Build:
    def __init__(self, scan: Scan, invocation: Invocation, makefile: Makefile, *, is_dry: bool) -> None:
        self._scan, self._invocation, self._makefile, self._is_dry = scan, invocation, makefile, is_dry
        self._done: set[str] = set()

    def target(self, name: str, depth: int = 0) -> None:
        """`depth` counts the pattern rules that led here."""
        if (name := name.removeprefix("./")) in self._done:
            return
        self._done.add(name)
        self._scan.budget.step(1 + len(self._makefile.patterns) // 8)
        makefile, expander = self._makefile, self._makefile.expander
        rules = makefile.rules.get(name, [])
        if not any(rule.recipe for rule in rules) and depth < 3:
            rules, depth = self._implicit(name) + rules, depth + (not rules)
        outer, expander.locals = expander.locals, dict(expander.locals)
        for pattern, assignments in makefile.specific.items():
            for assignment in assignments if match_stem(pattern, name) is not None else ():
                makefile.assign(*assignment, local=True)
        prerequisites = [word for rule in rules for word in rule.prerequisites]
        for prerequisite in prerequisites:
            self.target(prerequisite, depth)
        for rule in rules:
            self._run(name, rule, rule.prerequisites + prerequisites if rule.recipe else [])
        expander.locals = outer

    def _implicit(self, name: str) -> list[Rule]:
        stems = ((match_stem(pattern, name), pattern, rule) for pattern, rule in self._makefile.patterns if rule.recipe)
        is_source = self._scan.workspace.exists(name, self._invocation.cwd)
        return [
            rule._replace(prerequisites=[word.replace("%", stem, 1) for word in rule.prerequisites], stem=stem)
            for stem, pattern, rule in stems
            if stem and not (pattern == "%" and (is_source or name in self._makefile.rules))
        ]

    def _run(self, name: str, rule: Rule, prerequisites: list[str]) -> None:
        if not rule.recipe:
            return
        expander = self._makefile.expander
        listed = " ".join(dict.fromkeys(prerequisites))
        automatic = {"@": name, "<": "".join(prerequisites[:1]), "^": listed, "+": listed, "?": listed, "*": rule.stem}
        for key in "@<*":
            automatic |= {
                f"{key}D": os.path.dirname(automatic[key]) or ".",
                f"{key}F": os.path.basename(automatic[key]),
            }
        expander.locals |= {key: Variable(value, True, "automatic") for key, value in automatic.items()}
        expander.in_recipe, expander.via = True, rule.via
        commands = []
        for line in rule.recipe:
            expanded = expander.expand(line)
            if not self._is_dry or "(MAKE)" in line or line.lstrip("@- ").startswith("+"):
                commands += [command.lstrip("@-+ \t") for command in _COMMAND_END.split(expanded)]
        expander.in_recipe = False
        variables = self._exported()
        inner = launch.with_variables(self._invocation._replace(captured=False), variables)
        for command in ["\n".join(commands)] if ".ONESHELL" in self._makefile.rules else filter(None, commands):
            if notes.is_first(self._scan, "recipe", command, inner.cwd, inner.env.get(_INHERITED), *variables.values()):
                launch.shell(self._scan, inner, command, via=rule.via)

    def _exported(self) -> dict[str, str]:
        makefile, expander = self._makefile, self._makefile.expander
        is_all = "*" in makefile.exported or ".EXPORT_ALL_VARIABLES" in makefile.rules
        self._scan.budget.step(len(expander.variables) >> 3)
        names = [name for name in expander.variables if is_all or self._invocation.env.get(name) is not None]
        return {name: expander.value(name) for name in (*names, *sorted(makefile.exported)) if name.isidentifier()}


def _is_generated(scan: Scan, path: str, cwd: str) -> bool:
    """CMake and configure write makefiles that only call compilers, as a build with ninja does."""
    if scan.workspace.resolve(path, cwd) in scan.workspace.changes or not settings.nearest(scan, cwd, *_GENERATORS):
        return False
    return bool(
        re.match(r"# (?:CMAKE generated file|Makefile\.in generated by automake)", settings.text(scan, path, cwd))
    )


def make(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.in_folder(scan, invocation, *arguments.all("-C", "--directory"))
    cwd = invocation.cwd
    files = (
        arguments.all("-f", "--file", "--makefile") or [name for name in _NAMES if scan.workspace.exists(name, cwd)][:1]
    )
    if sources.downloaded_script(scan, invocation, (files or ["Makefile"])[0]) or not files:
        return UNKNOWN
    if not is_known(files[0]):
        scan.unknown_code(files[0])
    if _is_generated(scan, files[0], cwd):
        return UNKNOWN
    words = [*filter(None, (invocation.env.get(_INHERITED) or "").split("\0")), *arguments.operands]
    given = {found[1]: found[2] for word in words if (found := _ASSIGNMENT.fullmatch(word))}
    goals = [word for word in arguments.operands if "=" not in word and not word.isdigit()]
    is_dry = (
        arguments.has("-n", "--dry-run", "--just-print", "--recon", "-q", "--question", "-t", "--touch")
        or "-n" in words
    )
    passed_on = "\0".join([f"{name}={value}" for name, value in given.items()] + ["-n"] * is_dry)
    invocation = launch.with_variables(invocation, {**given, _INHERITED: passed_on, "PWD": cwd})
    _every_way(scan, invocation, files, given, goals, is_dry, arguments.all("--eval", "-E"))
    return UNKNOWN


def _every_way(
    scan: Scan, invocation: Invocation, files: list[str], given: dict[str, str], goals: list[str], is_dry: bool,
    extra: list[str],
) -> None:  # fmt: skip
    """Read the makefile until each unknown condition has gone both ways."""
    met: set[str] = set()
    outputs: dict[str, str] = {}
    readings: list[dict[str, bool]] = [{}]

    def choose(condition: str) -> bool:
        if condition not in met:
            met.add(condition)
            readings.append({**choices, condition: True})
        return choices.get(condition, False)

    for count, choices in enumerate(readings):  # noqa: B007
        if count == MAX_READINGS:
            raise BudgetSpent(f"a makefile with more than {MAX_READINGS - 1} conditions that are not known")
        makefile = Makefile(scan, invocation, choose, outputs)
        makefile.expander.variables |= {name: Variable(value, origin="command line") for name, value in given.items()}
        makefile.expander.variables["MAKECMDGOALS"] = Variable(" ".join(goals), True)
        for text in extra:
            makefile.evaluate(text)
        for path in files:
            makefile.read(path)
        chosen = goals or makefile.expander.value(".DEFAULT_GOAL").split() or [makefile.first_goal or ""]
        build = _Build(scan, invocation, makefile, is_dry=is_dry)
        # A goal that is not known may be any target.
        for goal in makefile.missing + (chosen if is_known("".join(chosen)) else list(makefile.rules)):
            build.target(goal)
