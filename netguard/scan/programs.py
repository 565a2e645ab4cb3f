"""Starting one program: by its rule, as a script of the user's, or as a program of which nothing is known.

One law holds throughout: a URL that an unknown program would show is shown by a known one too, unless its rule says
that this argument is only text. So a rule that lacks a subcommand or an option never finds less than no rule.
"""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from netguard.scan import clues, options, outlines, roles
from netguard.scan.budget import MAX_SOURCE
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.reporting import Watch
from netguard.scan.rules import Rule, Rules
from netguard.scan.toolkit import files, launch, notes, strays, this_machine
from netguard.scan.values import DOWNLOADED, HOLES, derived, is_known
from netguard.scan.workspace import BINARY

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/", "/opt/homebrew/", "/snap/bin/")
_ASKS_ABOUT_THE_PROGRAM = frozenset({"--help", "--version", "-help", "-version", "-V", "-?", "/?"})
_PRINTS_COMPLETIONS = ("completion", "completions")
_PRINTS_HOOKS = ("init", "hook", "activate", "shell-init")
_SHELLS = ("bash", "zsh")
_MARKS_AN_INSTALLATION = ("pyvenv.cfg", "conda-meta", "lib/node_modules")
_HIDDEN = re.compile(r"(?:^|/)\.\w")
_STARTS_ANOTHER = frozenset({"command", "line"})
# Not every program with a rule: `fetch` is one, and `$GIT fetch origin` does not start it.
_NEVER_SUBCOMMANDS = frozenset("apk apt apt-get curl dnf docker git npm pip pip3 podman wget yum zypper".split())
_TEXT_ROLES = ("skip", "changed", "line", "shell")


@dataclass
class _Started:
    """The URLs among the arguments of each program so far. One that a wrapper hands on is the next rule's concern."""

    urls: list[str] = field(default_factory=list)


def run(scan: Scan, rules: Rules, invocation: Invocation) -> str:
    program = invocation.argv[0]
    if not is_known(program) and (not is_known(os.path.basename(program)) or DOWNLOADED in program):
        scan.unknown_code(program)
        if scan.in_project_code:
            _run_after_unknown_word(scan, invocation)
        return derived(program)
    has_urls = "://" in "".join(invocation.argv)
    if has_urls:
        scan.state(_Started).urls.extend(clues.urls_in(invocation.argv[1:]))
    rule = rules.find(program)
    if rule:
        invocation = strays.concealed(rule, invocation)
    if "/" not in program and (path := _found_by_name(scan, invocation, rule)):
        return scan.script(invocation.running(path, *invocation.argv[1:]))
    if "/" in program and _is_own_script(scan, invocation, rule):
        with scan.watch() as watch:
            output = scan.script(invocation)
        is_too_large = scan.workspace.size(program, invocation.cwd) > MAX_SOURCE  # such as a PHP archive
        if watch.reached or not (is_too_large or scan.workspace.read(program, invocation.cwd) in (None, BINARY)):
            return output
        if rule and _is_likely_a_namesake(program, rule):
            rule = None
    if rule:
        return _apply(scan, rule, invocation, has_urls)
    return _run_without_a_rule(scan, rules, invocation)


def unknown_program(scan: Scan, invocation: Invocation) -> str:
    """No gap, but a URL among its arguments is a destination, and so is a domain name after `--host` or the like."""
    if len(invocation.argv) == 3 and invocation.argv[1] in _PRINTS_COMPLETIONS:
        return launch.SHELL_SETUP  # for `eval "$(tool completion bash)"`
    if len(invocation.argv) == 3 and invocation.argv[1] in _PRINTS_HOOKS and invocation.argv[2] in _SHELLS:
        return launch.SHELL_SETUP  # for `eval "$(tool init zsh)"`
    files.note_outputs(scan, invocation)
    with scan.watch() as watch:
        clues.report_arguments(scan, invocation)
        clues.report_variables(scan, invocation)
    return watch.output(invocation.stdin)


def _run_after_unknown_word(scan: Scan, invocation: Invocation) -> None:
    """The project's own code passes with a computed command, so what `$SUDO curl URL` reaches must still be found."""
    words = invocation.argv[1:]
    if words and words[0] in _NEVER_SUBCOMMANDS:
        scan.run(invocation.running(*words))
    else:
        clues.report_arguments(scan, invocation)


def _run_without_a_rule(scan: Scan, rules: Rules, invocation: Invocation) -> str:
    argv = invocation.argv
    if "--" in argv[:-1]:
        dashes = argv.index("--")
        if "/" not in argv[dashes + 1] and rules.find(argv[dashes + 1]):  # `some-wrapper -- curl ...`
            unknown_program(scan, invocation.running(*argv[: dashes + 1]))
            return scan.run(invocation.running(*argv[dashes + 1 :]))
    return unknown_program(scan, invocation)


def _found_by_name(scan: Scan, invocation: Invocation, rule: Rule | None) -> str | None:
    """The script that a bare name starts, if it is not that of an installed program."""
    if scan.workspace.changes and (path := _just_installed(scan, invocation)):
        return path
    return None if rule else _in_the_project(scan, invocation)


def _in_the_project(scan: Scan, invocation: Invocation) -> str | None:
    """As in `PATH=$PWD/scripts:$PATH deploy`. Installed programs lie in hidden folders, or in an environment."""
    workspace, cwd = scan.workspace, invocation.cwd
    for folder in this_machine.path_entries(invocation.env.get("PATH") or ""):
        if not is_known(folder) or f"{folder}/".startswith(_SYSTEM_FOLDERS) or _HIDDEN.search(folder):
            continue
        path = workspace.resolve(f"{folder or '.'}/{invocation.argv[0]}", cwd)
        if not workspace.is_file(path, cwd):
            continue
        above = os.path.dirname(os.path.dirname(path))
        is_installed = above == workspace.home or any(workspace.exists(mark, above) for mark in _MARKS_AN_INSTALLATION)
        is_script = workspace.glance(path, 2) == "#!"
        return path if is_script and not is_installed and workspace.is_in_tree(path) else None
    return None


def _just_installed(scan: Scan, invocation: Invocation) -> str | None:
    """As in `curl -o /usr/local/bin/tool ...; tool init`."""
    workspace = scan.workspace
    usual = f"/usr/local/bin:/usr/bin:{workspace.home}/.local/bin:{workspace.home}/bin"
    for folder in this_machine.path_entries(f"{invocation.env.get('PATH') or ''}:{usual}"):
        path = f"{folder}/{invocation.argv[0]}"
        path = path if folder[:1] == "/" or not folder else workspace.resolve(path, invocation.cwd)
        if path in workspace.changes:
            text = workspace.read(path, invocation.cwd)
            return path if text and (DOWNLOADED in text or text.strip(f"{HOLES}{BINARY}")) else None
    return None


def _is_own_script(scan: Scan, invocation: Invocation, rule: Rule | None) -> bool:
    """`./ls` may be anything, but `.venv/bin/pip` is the pip that its rule describes."""
    program = invocation.argv[0]
    folder = os.path.basename(os.path.dirname(program))
    is_launcher = folder in ("bin", ".bin", "Scripts", "shims") or program.endswith(("/gradlew", "/mvnw"))
    if rule and os.path.dirname(program) in ("bin", "./bin"):
        is_launcher = _launches_an_installed_program(scan, invocation)
    if program.startswith(_SYSTEM_FOLDERS) or (rule and is_launcher) or _is_installed_on_the_path(scan, program):
        return scan.workspace.resolve(program, invocation.cwd) in scan.workspace.changes
    return is_known(program) or program.endswith((".sh", ".py", ".ps1"))


def _is_installed_on_the_path(scan: Scan, program: str) -> bool:
    """As the answer of `command -v tool` is, unless that is a script of the project."""
    return this_machine.was_found(scan, program) and not scan.workspace.is_in_tree(program)


def _is_likely_a_namesake(program: str, rule: Rule) -> bool:
    """`./terraform` is the tool, but `./build` and `target/debug/tor` are what a project has just compiled."""
    return list(rule.default) == ["unknown"] or os.path.basename(program) == "build"


def _launches_an_installed_program(scan: Scan, invocation: Invocation) -> bool:
    """A project's `bin/render` is its own script, though a rule has that name. Bundler's `bin/rspec` is not."""
    workspace, cwd = scan.workspace, invocation.cwd
    if not workspace.is_in_tree(f"{cwd}/bin") or any(workspace.exists(mark, cwd) for mark in _MARKS_AN_INSTALLATION):
        return True
    return "Gem.bin_path" in (workspace.read_large(invocation.argv[0], cwd) or "")


def _apply(scan: Scan, rule: Rule, invocation: Invocation, has_urls: bool) -> str:
    words = invocation.argv[1:]
    if len(words) == 1 and words[0] in _ASKS_ABOUT_THE_PROGRAM:
        return derived()
    rule, arguments, subcommands = outlines.descend(rule, words)
    for name, _ in arguments.options:
        if rule.option_roles.get(name) == "quit":
            return derived()
    asks_for_completions = len(words) == 2 and words[0] in _PRINTS_COMPLETIONS
    if asks_for_completions and rule.subcommands and not subcommands and not rule.handler:
        return launch.SHELL_SETUP
    if rule.default and not _uses_its_default(rule, words, arguments):
        rule = rule._replace(default=())
    if rule.other_urls == "text" or not has_urls:
        return _interpret(scan, rule, invocation, arguments)
    started = scan.state(_Started).urls
    own = len(started)
    with scan.watch() as watch:
        output = _interpret(scan, rule, invocation, arguments)
    scan.origins.forget_direction()
    with scan.watch() as further:
        for url in _hidden_urls(rule, arguments, watch, handed_on=set(started[own:])):
            clues.report_url(scan, invocation, url)
    return DOWNLOADED if further.reached else output


def _interpret(scan: Scan, rule: Rule, invocation: Invocation, arguments: Arguments) -> str:
    if rule.handler and scan.workspace.changes:
        output = notes.for_each_version(scan, functools.partial(rule.handler, scan, invocation, arguments))
    elif rule.handler:
        output = rule.handler(scan, invocation, arguments)
    else:
        if _STARTS_ANOTHER.isdisjoint(rule.operand_roles):
            files.note_outputs(scan, invocation)
        output = roles.apply(scan, rule, invocation, arguments)
    if "*" in rule.env_roles:  # it runs a program of the user's, which may read any variable
        scan.origins.forget_direction()
        clues.report_variables(scan, invocation)
    return output


def _uses_its_default(rule: Rule, words: Sequence[str], arguments: Arguments) -> bool:
    if rule.only and not arguments.has(*rule.only):
        return False
    if not words:
        return True
    # It must be the program's own option, and not that of a command that it runs.
    asks_for_help = words[-1] in ("--help", "-help", "-h") and arguments.has(words[-1])
    if asks_for_help or (len(words) == 1 and words[0] == "-v"):
        return False
    return words[0] not in ("help", "version", *_PRINTS_COMPLETIONS) or not set(rule.operand_roles) <= {"input..."}


def _hidden_urls(rule: Rule, arguments: Arguments, watch: Watch, handed_on: set[str]) -> Iterator[str]:
    """The URLs that the rule neither reported, nor handed on, nor calls text."""
    if rule.other_urls == "fallback" and watch.reached:
        return
    if rule.subcommands and rule.handler:  # one that the rule does not list, whose options have not been read
        rest = options.parse(arguments.operands, rule.table._replace(operands_end_options=0))
        arguments = Arguments(arguments.options + rest.options, rest.operands)
    shown = watch.hosts
    unlisted = [value for name, value in arguments.options if name not in rule.table.arity]
    operands = [word for role, word in roles.of_operands(rule, arguments.operands) if role not in _TEXT_ROLES]
    for url in clues.urls_in([*unlisted, *operands]):
        # Where it did reach something, `s3://bucket` and the like are the program's own way to name a thing there.
        is_own_naming = watch.reached and not clues.is_usual(url)
        if url not in handed_on and not is_own_naming and shown.isdisjoint(clues.hosts_of(url)):
            yield url
