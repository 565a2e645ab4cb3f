"""The builtins that change the shell, run other commands or read input. `echo` and `printf` have program rules."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from netguard.scan import options
from netguard.scan.languages.bash import flow
from netguard.scan.languages.bash.expansion import field_splitter
from netguard.scan.languages.bash.flow import Status
from netguard.scan.languages.bash.redirects import Input
from netguard.scan.languages.bash.state import array_of, one_of, widen
from netguard.scan.languages.bash.variables import ARGUMENTS, DEFAULT_IFS, FOLDER, FUNCTION, REFERENCE
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open

if TYPE_CHECKING:
    from netguard.scan.languages.bash.shell import Shell

Builtin = Callable[["Shell", Sequence[str]], Status]


def _parse(words: Sequence[str], with_values: str = "") -> Arguments:
    return options.parse(words, OptionTable({f"-{letter}": 1 for letter in with_values}, operands_end_options=1))


def _cd(shell: "Shell", words: Sequence[str]) -> Status:
    variables, workspace = shell.variables, shell.scan.workspace
    target = next(iter(_parse(words).operands), "~")
    if target == "-":
        target = variables.text("OLDPWD") or UNKNOWN
    variables.set("OLDPWD", variables.cwd)
    folder = workspace.resolve(target, variables.cwd)
    exists = workspace.is_folder(folder, "/")
    may_fail = not exists and is_known(folder) and not workspace.has_downloads
    variables.set(FOLDER, one_of([folder, variables.cwd]) if may_fail else folder)
    variables.set("PWD", variables.raw(FOLDER))
    return exists or None


def _mkdir(shell: "Shell", words: Sequence[str]) -> Status:
    """A program, but so often the start of a chain of `&&` that its success is worth knowing."""
    arguments, workspace = _parse(words, "m"), shell.scan.workspace
    workspace.new_folders.update(workspace.resolve(path, shell.variables.cwd) for path in arguments.operands)
    return arguments.has("-p") or None


def _pushd(shell: "Shell", words: Sequence[str]) -> None:
    here = shell.variables.cwd
    _cd(shell, words or shell.folders[-1:])
    shell.folders.append(here)


def _popd(shell: "Shell", _words: Sequence[str]) -> None:
    if shell.folders:
        _cd(shell, [shell.folders.pop()])


def source(shell: "Shell", words: Sequence[str]) -> None:
    path, *arguments = _parse(words).operands or [""]
    variables, scan = shell.variables, shell.scan
    if not path or (text := scan.read_script(path, shell.invocation(words))) is None:
        return
    saved = {name: variables.save(name) for name in ("BASH_SOURCE", *([ARGUMENTS] if arguments else []))}
    variables.set("BASH_SOURCE", path)
    if arguments:
        variables.set(ARGUMENTS, array_of(arguments))
    try:
        via = scan.workspace.short_name(path, variables.cwd)
        shell.flow.region("return", lambda: shell.evaluate(text, None if via.startswith("/dev/") else via))
    finally:
        for name, value in saved.items():
            variables.restore(name, value)


def _command(shell: "Shell", words: Sequence[str]) -> Status:
    arguments = _parse(words, "a")
    if arguments.has("-v", "-V"):
        return shell.dispatch(["which", *arguments.operands], functions=False)
    return shell.dispatch(arguments.operands, functions=False) if arguments.operands else None


def _type(shell: "Shell", words: Sequence[str]) -> Status:
    arguments = _parse(words)
    if arguments.has("-p", "-P"):
        return shell.dispatch(["which", *arguments.operands], functions=False)
    shell.write(UNKNOWN)
    return None


def _set(shell: "Shell", words: Sequence[str]) -> None:
    for position, word in enumerate(words):
        if word == "--" or not word.startswith(("-", "+")):
            if word == "--" or not position or not words[position - 1].endswith("o"):
                shell.variables.set(ARGUMENTS, array_of(words[position + (word == "--") :]))
                return
            if word == "allexport":
                shell.variables.exports_all = words[position - 1][0] == "-"
        elif "a" in word:
            shell.variables.exports_all = word[0] == "-"


def _shift(shell: "Shell", words: Sequence[str]) -> None:
    variables = shell.variables
    if variables.get(ARGUMENTS) is None:
        return
    arguments, count = variables.arguments, shell.expander.calculate(words[0]) if words else 1
    if count is None:
        kept = [derived(*arguments)] if arguments else []
    else:  # an unknown word at the end may be several, so it stays
        kept = arguments[count:] or [last for last in arguments[-1:] if len(last) == 1 and is_open(last)]
    variables.set(ARGUMENTS, array_of(kept))


def _unset(shell: "Shell", words: Sequence[str]) -> None:
    arguments, variables = _parse(words), shell.variables
    for reference in arguments.operands:
        name, bracket, index = reference.removesuffix("]").partition("[")
        if arguments.has("-f") or (name not in variables and FUNCTION + name in variables):
            variables.set(FUNCTION + name, None)
        elif bracket:
            key = shell.expander.array_key(name, index)
            variables.assign(name, {other: text for other, text in variables.array(name).items() if other != key})
        elif name.isidentifier():
            variables.set(REFERENCE + name if arguments.has("-n") else name, None)


def _input(shell: "Shell", arguments: Arguments) -> tuple[Input, str]:
    delimiter = arguments.last("-d")
    stream = shell.inputs.get(arguments.last("-u") or "0") or Input(UNKNOWN)
    return stream, "\n" if delimiter is None else delimiter[:1] or "\0"


def _read(shell: "Shell", words: Sequence[str]) -> Status:
    arguments, variables = _parse(words, "adinNptu"), shell.variables
    stream, delimiter = _input(shell, arguments)
    separators = shell.expander.separators
    line, status = stream.read_until(delimiter)
    if arguments.has("-n", "-N"):
        line, status = derived(line), None
    if not arguments.has("-r"):
        line = re.sub(r"\\(.)", r"\1", line)
    if not arguments.operands and not arguments.has("-a"):
        variables.assign("REPLY", line)
    line = line.strip("".join(c for c in separators if c in DEFAULT_IFS))
    if array := arguments.last("-a"):
        variables.assign(array, array_of(field_splitter(separators).split(line)[::2] if line else ()))
    names = arguments.operands
    fields = field_splitter(separators).split(line, len(names) - 1)[::2] if len(names) > 1 else [line]
    missing = derived(line) if is_open(line) else ""
    for position, name in enumerate(names):
        shell.expander.assign_to(name, fields[position] if position < len(fields) else missing)
    return status


def _mapfile(shell: "Shell", words: Sequence[str]) -> None:
    arguments = _parse(words, "dnOsuCc")
    stream, delimiter = _input(shell, arguments)
    lines = stream.rest.removesuffix(delimiter).split(delimiter) if stream.rest else []
    shell.scan.budget.step(len(lines) >> 4)
    for callback in arguments.all("-C"):
        shell.evaluate(f"{callback} {OPAQUE} {UNKNOWN}")
    ending = "" if arguments.has("-t") else delimiter
    shell.variables.assign((arguments.operands or ["MAPFILE"])[0], array_of(line + ending for line in lines))


def _printf(shell: "Shell", words: Sequence[str]) -> None:
    if words[:1] in (["-v"], ("-v",)) and len(words) > 2:
        invocation = shell.invocation(["printf", *words[2:]])._replace(captured=True)
        shell.expander.assign_to(words[1], shell.scan.run(invocation))
    elif shell.capturing:
        shell.write(shell.scan.run(shell.invocation(["printf", *words])))


def _getopts(shell: "Shell", words: Sequence[str]) -> Status:
    if len(words) < 2:
        return False
    variables = shell.variables
    given = words[2:] or ([] if variables.get(ARGUMENTS) is None else variables.arguments)
    parsed = _parse(given, "".join(re.findall(r"(\w):", words[0])))
    done = variables.text("getopts done") if variables.text("OPTIND") not in (None, "1") else "0"
    if not all(is_known(word[:2]) for word in given) or not done or not done.isdecimal():
        for name, value in ((words[1], UNKNOWN), ("OPTARG", widen([*given, UNKNOWN])), ("OPTIND", OPAQUE)):
            variables.set(name, value)
        return None
    option, value = next(iter(parsed.options[int(done) :]), ("-?", ""))
    variables.assign(words[1], option[1:])
    variables.set("OPTARG", value)
    variables.set("getopts done", str(int(done) + 1))
    variables.set("OPTIND", str(len(given) - len(parsed.operands) + 1))
    return option != "-?"


def _trap(shell: "Shell", words: Sequence[str]) -> None:
    operands = _parse(words).operands
    if len(operands) > 1 and operands[0] not in ("", "-", *shell.traps[-20:]):
        shell.traps.append(operands[0])
        if "DEBUG" in operands[1:]:  # runs before every command, and may change what that command reads
            shell.flow.branches(lambda: shell.evaluate(operands[0]), lambda: None)


def _alias(shell: "Shell", words: Sequence[str]) -> None:
    shell.aliases.update(word.partition("=")[::2] for word in words if "=" in word)


def _hash(shell: "Shell", words: Sequence[str]) -> None:
    arguments = _parse(words, "p")
    shell.aliases.update({name: path for path in arguments.all("-p") for name in arguments.operands})


def _test(shell: "Shell", words: Sequence[str]) -> Status:
    if words[-2:-1] == ["-v"]:
        shell.expander.calculate(words[-1])  # for the sake of its subscript
    return flow.test(words)


def _let(shell: "Shell", words: Sequence[str]) -> Status:
    values = [shell.expander.calculate(word) for word in words]
    return None if not values or values[-1] is None else bool(values[-1])


def _leave(how: str) -> Builtin:
    def leave(shell: "Shell", words: Sequence[str]) -> None:
        levels = shell.expander.calculate(words[0]) if words and how in ("break", "continue") else 1
        shell.flow.leave(how, levels or 1)

    return leave


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(("true", ":"), lambda shell, words: True),
    **dict.fromkeys(
        "shopt wait umask ulimit unalias jobs bg fg disown dirs complete".split(), lambda shell, words: None
    ),
    **dict.fromkeys(("command", "builtin", "exec", "noglob", "nocorrect"), _command),
    "repeat": lambda shell, words: _command(shell, words[1:]),
    **dict.fromkeys(("source", "."), source),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **{how: _leave(how) for how in ("exit", "return", "break", "continue")},
    "false": lambda shell, words: False,
    "test": _test,
    "[": lambda shell, words: _test(shell, words[:-1]),
    "eval": lambda shell, words: shell.evaluate(" ".join(words[1:] if words and words[0] == "--" else words)),
    "alias": _alias,
    "cd": _cd,
    "getopts": _getopts,
    "hash": _hash,
    "let": _let,
    "mkdir": _mkdir,
    "popd": _popd,
    "printf": _printf,
    "pushd": _pushd,
    "read": _read,
    "set": _set,
    "shift": _shift,
    "trap": _trap,
    "type": _type,
    "unset": _unset,
}
