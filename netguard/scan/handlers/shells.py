"""Shells, and the programs whose work is to start one."""

import os

from msgspec.structs import replace

from netguard.scan import options, programs
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.shell_variables import IS_ZSH
from netguard.scan.toolkit import launch
from netguard.scan.values import UNKNOWN, is_known

_SET_OPTIONS = OptionTable({"-o": 1, "-O": 1}, operands_end_options=1)


def shell(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    arguments = _with_plus_options(arguments)
    operands = arguments.operands[1:] if arguments.operands[:1] == ["-"] else arguments.operands
    if (arguments.has("-n", "--no-execute") or "noexec" in arguments.all("-o")) and not arguments.has("-i"):
        return UNKNOWN
    is_zsh = os.path.basename(invocation.argv[0]).startswith("zsh") and not arguments.has("--emulate")
    if is_zsh:
        invocation = launch.with_variables(invocation, {IS_ZSH: "zsh"})
    _read_startup_files(scan, invocation, arguments)
    return _run(scan, invocation, arguments, operands)


def _read_startup_files(scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
    startup = [*filter(None, [invocation.env.get("BASH_ENV")]), *arguments.all("--rcfile", "--init-file")]
    if invocation.env.get(IS_ZSH) and not arguments.has("-f"):  # every zsh reads it, but one on disk is set-up
        own = os.path.join(invocation.env.get("ZDOTDIR") or "~", ".zshenv")
        startup += [] if scan.workspace.is_untouched(own, invocation.cwd) else [own]
    for path in startup:
        if text := scan.workspace.read(path, invocation.cwd):
            unset = replace(invocation, env=invocation.env.changed({"BASH_ENV": None}))
            scan.code("bash", text, unset.running(path), via=scan.workspace.short_name(path, invocation.cwd))


def _run(scan: Scan, invocation: Invocation, arguments: Arguments, operands: list[str]) -> str:
    if sources := arguments.all("--init-command", "--command"):
        return scan.code("bash", "\n".join(sources), invocation.running(invocation.argv[0], *operands))
    if arguments.has("-c"):
        return scan.code("bash", operands[0], invocation.running(*(operands[1:] or ["sh"]))) if operands else ""
    if arguments.has("-s") or not operands:
        return run_stdin(scan, "bash", invocation.running(invocation.argv[0], *operands))
    is_wrapper = os.path.basename(operands[0]) in ("gradlew", "mvnw")
    if is_wrapper and scan.workspace.is_untouched(operands[0], invocation.cwd):  # as `./gradlew`, which has a rule
        return scan.run(invocation.running(os.path.join(".", operands[0]), *operands[1:]))
    return run_file(scan, "bash", invocation.running(*operands))


def _with_plus_options(arguments: Arguments) -> Arguments:
    """`+x` switches an option off, and other options may follow it."""
    given, words = list(arguments.options), arguments.operands
    if not words or not words[0].startswith("+"):
        return arguments
    count = next((at for at, word in enumerate(words) if word == "--" or " " in word), len(words))
    flipped = [_as_dashed(word) for word in words[:count]]
    rest = options.parse([*flipped, *words[count:]], _SET_OPTIONS)
    return Arguments(given + rest.options, words[len(words) - len(rest.operands) :])


def _as_dashed(word: str) -> str:
    """Only the arity of a `+` option matters."""
    return ("-O" if word[-1] in "oO" else "-x") if word.startswith("+") else word


def run_stdin(scan: Scan, language: str, invocation: Invocation) -> str:
    # The program uses up its standard input, so a `bash` inside it does not run the same text again.
    return scan.code(language, invocation.stdin, replace(invocation, stdin=""))


def run_file(scan: Scan, language: str, invocation: Invocation) -> str:
    """A script that cannot be read is an unknown program."""
    path = invocation.argv[0]
    if path in ("-", "/dev/stdin"):
        return run_stdin(scan, language, invocation)
    output = scan.script(invocation, language)
    if not is_known(path) or not scan.workspace.is_file(path, invocation.cwd):
        return programs.unknown_program(scan, invocation)
    return output


def su(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Also `runuser` and `sg`. What follows the user's name goes to the shell."""
    if sources := arguments.all("-c", "--command", "--session-command"):
        return launch.shell(scan, invocation, sources[-1])
    if arguments.has("-u", "--user"):
        return launch.command(scan, invocation, arguments.operands)
    words = arguments.operands[2 if arguments.operands[:1] == ["-"] else 1 :]
    if invocation.argv[0].endswith("sg") and words:
        return launch.shell(scan, invocation, words[0])
    return scan.run(invocation.running("sh", *words))


def sudo(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-e", "--edit"):
        for path in arguments.operands:
            scan.workspace.change(path, invocation.cwd)
        return UNKNOWN
    invocation = launch.in_folder(scan, invocation, arguments.last("-D", "--chdir"))
    wants_shell = arguments.has("-s", "--shell", "-i", "--login")
    return launch.command(scan, invocation, arguments.operands or (["sh"] if wants_shell else []))
