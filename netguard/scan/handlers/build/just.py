"""just: the recipes that a call runs, with their parameters and variables filled in."""

import os
import re
import shlex
import textwrap
from typing import NamedTuple

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, launch, notes, settings, this_machine
from netguard.scan.values import UNKNOWN, is_known

_STRING = r"""(?:"(?>(?:[^"\\\n]++|\\.)*)"|'[^'\n]*+'|`[^`\n]*+`)"""
_ASSIGNMENT = re.compile(r"^(export |alias |set )?[ \t]*([\w-]+)[ \t]*(?::=[ \t]*(.*))?$", re.M)
_RECIPE = re.compile(
    r"^((?>(?:\[.{0,400}\n){0,16}))"
    rf"""@?([\w-]++)((?>(?:[^:\n"'`]|{_STRING})*)):(?!=)(.*)((?:\n(?:[ \t].*)?(?=\n|\Z))*)""",
    re.M,
)
_PARAMETER = re.compile(rf"([+*]?)\$?([\w-]+)(?:=({_STRING}|\([^)]*\)|[\w-]+))?")
_TERM = re.compile(rf"{_STRING}|[\w-]*\((?>(?:[^()]|\([^()]*\))*)\)|[\w-]+|[^\s+]")
_DEPENDENCY = re.compile(r"\(([\w:-]++)([^)]{0,1000}+)\)|([\w:-]+)")
_MODULE = re.compile(r"""^mod\??[ \t]++([\w-]++)(?:[ \t]++["']([^"'\n]+))?""", re.M)
_MODULE_FILES = ("mod.just", "justfile", "Justfile", ".justfile")
_ATTRIBUTE = re.compile(rf"(?:^\[|,)[ \t]*+([\w-]++)(?:[(:][ \t]*+({_STRING}))?|{_STRING}", re.M)
_SYSTEMS = {"linux": {"Linux"}, "macos": {"Darwin"}, "unix": {"Linux", "Darwin"}, "windows": set[str]()}
_CONTINUED = re.compile(r"^[\w@](?>(?:.*\\\n)+)", re.M)
_IMPORT = re.compile(r"""^import\??[ \t]+["']([^"'\n]+)""", re.M)


class _Recipe(NamedTuple):
    parameters: list[tuple[str, str, str]]  # variadic mark, name, default
    dependencies: str
    body: str
    attributes: dict[str, str]  # `[working-directory("ui")]` and the like

    def suits(self, kernel: str | None) -> bool:
        systems = [_SYSTEMS[name] for name in self.attributes if name in _SYSTEMS]
        return not kernel or not systems or any(kernel in one for one in systems)


def _with_imports(scan: Scan, path: str) -> str:
    """The text of a justfile and of all that it imports, with each continued heading on one line."""
    paths, texts = [path], []
    for one in paths:  # it grows on the way
        scan.budget.step(len(paths))
        texts.append(_CONTINUED.sub(_joined, settings.text(scan, one, "/").replace("\r\n", "\n")))
        imported = (scan.workspace.resolve(name, os.path.dirname(one)) for name in _IMPORT.findall(texts[-1]))
        paths += [name for name in dict.fromkeys(imported) if name not in paths]
    return "\n".join(texts)


def _joined(found: re.Match[str]) -> str:
    return found[0].replace("\\\n", " ")


class _Justfile:
    def __init__(self, scan: Scan, invocation: Invocation, path: str, given: dict[str, str]) -> None:
        self._scan, self._invocation = scan, invocation
        self._via = scan.workspace.short_name(path, "/")
        content = _with_imports(scan, path)
        self._path = path
        self._modules = dict(_MODULE.findall(content))
        self.recipes: dict[str, list[_Recipe]] = {}  # a name may have one for each system
        for attributes, name, parameters, dependencies, body in _RECIPE.findall(content):
            recipe = _Recipe(
                _PARAMETER.findall(parameters),
                dependencies.partition("#")[0],
                textwrap.dedent(body).strip(),
                dict(_ATTRIBUTE.findall(attributes)),
            )
            if recipe.suits(this_machine.kernel(scan)):
                self._add(name, recipe)
        self._values = dict(given)
        self._expressions: dict[str, str] = {}
        self._read_statements(_ASSIGNMENT.findall(content))

    def _add(self, name: str, recipe: _Recipe) -> None:
        self._scan.budget.step()
        self.recipes.setdefault(name, []).append(recipe)

    def default(self) -> list[str]:
        marked = [name for name, recipes in self.recipes.items() if any("default" in one.attributes for one in recipes)]
        return (marked or list(self.recipes))[:1]

    def _read_statements(self, statements: list[tuple[str, str, str]]) -> None:
        """Aliases, settings and variables. just evaluates every variable at the start, backticks included."""
        flags, exported = set(), []
        for kind, name, text in statements:
            if kind == "alias " and text in self.recipes:
                self.recipes[name] = self.recipes[text]
            elif kind == "set " and name == "working-directory":
                self._invocation = launch.in_folder(self._scan, self._invocation, self._evaluate(text, {}))
            elif kind == "set " and text != "false":
                flags.add(name)
            elif kind in ("", "export "):
                self._expressions[name] = text
            if kind == "export ":
                exported.append(name)
        if "dotenv-load" in flags:
            self._invocation = launch.with_env_files(
                self._scan, self._invocation, [".env"], overrides="dotenv-override" in flags
            )
        values = {name: self._variable(name) for name in self._expressions}
        if "export" not in flags:
            values = {name: values[name] for name in exported}
        self._invocation = launch.with_variables(self._invocation, values)

    def _variable(self, name: str) -> str:
        if name not in self._values:
            self._values[name] = UNKNOWN
            self._values[name] = self._evaluate(self._expressions[name], {}) if name in self._expressions else UNKNOWN
        return self._values[name]

    def _evaluate(self, expression: str, bound: dict[str, str]) -> str:
        terms = _TERM.findall(expression[:4000])
        terms = terms[: terms.index("#")] if "#" in terms else terms
        parts = [self._term(term, bound) for term in terms]
        return UNKNOWN if "if" in terms else self._scan.budget.text("".join(parts))

    def _term(self, term: str, bound: dict[str, str]) -> str:
        self._scan.budget.step()
        if len(term) > 1 and term[0] == "`":
            output = launch.shell(self._scan, replace(self._invocation, captured=True), term[1:-1], via=self._via)
            return inputs.one_program(term, output).rstrip("\n")
        if term[0] in "\"'":
            return term[1:-1]
        function, bracket, rest = term.partition("(")
        if not bracket:
            if term == "/":
                return term
            return conceal_variable(term, bound[term] if term in bound else self._variable(term))
        if not function:
            return self._evaluate(rest[:-1], bound)
        given = [self._evaluate(part, bound) for part in rest[:-1].split(",")]
        if function in ("env", "env_var", "env_var_or_default"):
            return self._invocation.env.get(given[0]) or [*given[1:], UNKNOWN][0]
        if function == "quote":
            return shlex.quote(given[0])
        if function == "shell":
            return launch.shell(self._scan, self._invocation, given[0], via=self._via).rstrip("\n")
        return {"justfile_directory": self._invocation.cwd, "just_executable": "just"}.get(function, UNKNOWN)

    def run(self, name: str, words: list[str]) -> list[str]:
        """Gives back the words that the recipe does not take."""
        module, _, inner = name.partition("::")
        if module in self._modules:
            return self._run_module(module, [inner, *words] if inner else words)
        left = [self._run_recipe(name, number, words) for number in range(len(self.recipes.get(name, ())))]
        return max(left, key=len, default=words)

    def _run_module(self, name: str, words: list[str]) -> list[str]:
        """`just ui build` and `just ui::build` run a recipe of another file, in that file's folder."""
        scan, folder = self._scan, os.path.dirname(self._path)
        place = self._modules[name] or name
        candidates = (place, f"{place}.just", *(f"{place}/{one}" for one in _MODULE_FILES))
        path = next((one for one in candidates if scan.workspace.is_file(one, folder)), None)
        if not path:
            return words
        path = scan.workspace.resolve(path, folder)
        left: list[str] = []

        def run_there() -> str:
            module = _Justfile(scan, launch.in_folder(scan, self._invocation, os.path.dirname(path)), path, {})
            if asked := words or module.default():
                left.extend(module.run(asked[0], asked[1:]))
            return UNKNOWN

        if notes.is_first(scan, "just module", path, *words):
            scan.in_file(path, "/", run_there)
            return left
        return words[1:]

    def _run_recipe(self, name: str, number: int, words: list[str]) -> list[str]:
        recipe = self.recipes[name][number]
        bound: dict[str, str] = {}
        for variadic, parameter, default in recipe.parameters:
            taken, words = (words, []) if variadic else (words[:1], words[1:])
            bound[parameter] = " ".join(taken) if taken else self._evaluate(default, bound)
        if notes.is_first(self._scan, "just", self._via, name, number, *bound.values(), *self._values.values()):
            for called, given, plain in _DEPENDENCY.findall(recipe.dependencies):
                self.run(called or plain, [self._term(term, bound) for term in _TERM.findall(given)])
            self._run_body(recipe, bound)
        return words

    def _run_body(self, recipe: _Recipe, bound: dict[str, str]) -> None:
        body = re.sub(r"\{\{(.{1,400}?)\}\}", lambda found: self._evaluate(found[1], bound), recipe.body)
        folder = self._evaluate(recipe.attributes.get("working-directory", ""), bound)
        invocation = launch.in_folder(self._scan, launch.with_variables(self._invocation, bound), folder)
        if "script" in recipe.attributes:
            body = f"#!{self._evaluate(recipe.attributes['script'], bound) or 'sh'}\n{body}"
        if body.startswith("#!"):
            launch.program(
                self._scan, replace(invocation, stdin=body), [*body[2:].partition("\n")[0].split(), "-"], self._via
            )
            return
        for line in re.split(r"(?<!\\)\n", body):
            launch.shell(self._scan, invocation, line.lstrip("@- \t"), via=self._via)


def just(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    named = arguments.last("-f", "--justfile")
    first = "".join(arguments.operands[:1])
    if "/" in first and "=" not in first and not named:  # `just web/build` looks for the justfile from that folder
        folder, _, recipe = first.rpartition("/")
        invocation = launch.in_folder(scan, invocation, folder)
        arguments = replace(arguments, operands=[*filter(None, [recipe]), *arguments.operands[1:]])
    if sources.downloaded_script(scan, invocation, named or "justfile"):
        return UNKNOWN
    if not (path := named or settings.nearest(scan, invocation.cwd, "justfile", "Justfile", ".justfile")):
        return UNKNOWN
    path = scan.workspace.resolve(path, invocation.cwd)
    invocation = launch.in_folder(
        scan, invocation, arguments.last("-d", "--working-directory") or os.path.dirname(path)
    )
    start = next((at for at, word in enumerate(arguments.operands) if "=" not in word), len(arguments.operands))
    set_words = arguments.all("--set")
    given = inputs.pairs(arguments.operands[:start]) | dict(zip(set_words[::2], set_words[1::2], strict=False))
    words = arguments.operands[start:]
    if words and not is_known(words[0]):
        scan.unknown_code(words[0])
    return scan.in_file(path, "/", lambda: _run_all(scan, _Justfile(scan, invocation, path, given), words))


def _run_all(scan: Scan, justfile: _Justfile, words: list[str]) -> str:
    if words and words[0] in justfile.recipes:
        scan.origins.name_task(words[0])
    words = words or justfile.default()
    while words:
        if not is_known(words[0]):
            scan.unknown_code(words[0])
        words = justfile.run(words[0], words[1:])
    return UNKNOWN
