"""The builtins that change the shell, run other commands or read input. `echo` and `printf` have program rules."""

import functools
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan import drives
from netguard.scan.languages.bash import conditions, zsh_builtins
from netguard.scan.languages.bash.expansion import field_splitter
from netguard.scan.languages.bash.inputs import Input
from netguard.scan.languages.bash.machine import Builtin, Machine, Status, parse_options
from netguard.scan.languages.bash.state import Changes
from netguard.scan.languages.bash.values import array_of, join, widen
from netguard.scan.languages.bash.variables import ARGUMENTS, DEFAULT_IFS, FOLDER, FUNCTION, REFERENCE
from netguard.scan.options import Arguments
from netguard.scan.toolkit import this_machine
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open, known_prefix


def _cd(shell: Machine, words: Sequence[str]) -> Status:
    variables, workspace = shell.variables, shell.scan.workspace
    target = next(iter(parse_options(words).operands), "~")
    if target == "-":
        target = variables.text("OLDPWD") or UNKNOWN
    variables.write("OLDPWD", variables.cwd)
    folder = workspace.resolve(target, variables.cwd)
    exists = workspace.is_folder(folder, "/")
    may_fail = not exists and is_known(folder) and not workspace.has_downloads
    variables.write(FOLDER, join([folder, variables.cwd]) if may_fail else folder)
    variables.write("PWD", drives.as_in_bash(folder) if drives.ON_WINDOWS else variables.raw(FOLDER))
    return exists or None


def _mkdir(shell: Machine, words: Sequence[str]) -> Status:
    """A program, but so often the start of a chain of `&&` that its success is worth knowing."""
    arguments, workspace = parse_options(words, "m"), shell.scan.workspace
    workspace.new_folders.update(workspace.resolve(path, shell.variables.cwd) for path in arguments.operands)
    if arguments.has("-v", "--verbose"):
        shell.write(UNKNOWN)
    return arguments.has("-p") or None


def _pushd(shell: Machine, words: Sequence[str]) -> None:
    here = shell.variables.cwd
    _cd(shell, words or shell.folders[-1:])
    shell.folders.append(here)
    shell.write(UNKNOWN)


def _popd(shell: Machine, _words: Sequence[str]) -> None:
    if shell.folders:
        _cd(shell, [shell.folders.pop()])
    shell.write(UNKNOWN)


def source(shell: Machine, words: Sequence[str]) -> None:
    path, *arguments = parse_options(words).operands or [""]
    scan, cwd = shell.scan, shell.variables.cwd

    def read_and_run() -> str:
        if (text := scan.read_script(path, shell.invocation(words))) is None:
            return ""
        if versions := scan.workspace.read_versions(path, cwd):  # read as one text, the last would undo the others
            shell.branches(*[functools.partial(_run_sourced, shell, path, arguments, one) for one in versions])
        else:
            _run_sourced(shell, path, arguments, text)
        return ""

    if path and scan.workspace.exists(path, cwd) and not path.startswith("/dev/"):
        scan.in_file(path, cwd, read_and_run)
    elif path:  # any gap is that of the code that names it
        read_and_run()


def _run_sourced(shell: Machine, path: str, arguments: Sequence[str], text: str) -> None:
    variables = shell.variables
    changes: Changes = {"BASH_SOURCE": path}
    if arguments:
        changes[ARGUMENTS] = array_of(arguments)
    if variables.is_zsh:
        changes["0"] = path
    saved = {name: variables.read(name) for name in changes}
    for name, value in changes.items():
        variables.write(name, value)
    try:
        via = shell.scan.workspace.short_name(path, variables.cwd)
        shell.region("return", lambda: shell.evaluate(text, None if via.startswith("/dev/") else via))
    finally:
        for name, value in saved.items():
            variables.write(name, value)


def _command(shell: Machine, words: Sequence[str]) -> Status:
    arguments = parse_options(words, "a")
    if arguments.has("-v", "-V"):
        return _which(shell, arguments.operands)
    return shell.dispatch(arguments.operands, functions=False) if arguments.operands else None


def _which(shell: Machine, words: Sequence[str]) -> Status:
    if shell.capturing:
        shell.write(shell.scan.run(shell.invocation(["which", *words])))
    return _is_installed(shell, words)


def _is_installed(shell: Machine, words: Sequence[str]) -> Status:
    """Only the project's own code skips a branch for this."""
    if len(words) != 1 or not shell.scan.in_project_code or FUNCTION + words[0] in shell.variables:
        return None
    return this_machine.has_program(shell.scan, shell.invocation(words), words[0])


def _prefix(shell: Machine, words: Sequence[str]) -> None:
    """fish's `a; and b`."""
    if words:
        shell.branches(lambda: shell.dispatch(words), lambda: None)


def _shows_a_number(shell: Machine, words: Sequence[str]) -> None:
    if not parse_options(words).operands:
        shell.write(f"{OPAQUE}\n")


def _type(shell: Machine, words: Sequence[str]) -> Status:
    arguments = parse_options(words)
    if arguments.has("-p", "-P"):
        return _which(shell, arguments.operands)
    shell.write(UNKNOWN)
    return _is_installed(shell, words)


def _set(shell: Machine, words: Sequence[str]) -> None:
    if not words:
        shell.write(UNKNOWN)
    elif words[0] in ("-A", "+A") and len(words) > 1:  # zsh's and ksh's way to fill an array
        shell.variables.assign(words[1], array_of(word for word in words[2:] if word != "--"))
        return
    for position, word in enumerate(words):
        if word == "--" or not word.startswith(("-", "+")):
            if word == "--" or not position or not words[position - 1].endswith("o"):
                shell.variables.write(ARGUMENTS, array_of(words[position + 1 if word == "--" else position :]))
                return
            if word == "allexport":
                shell.variables.exports_all = words[position - 1][0] == "-"
        elif "a" in word:
            shell.variables.exports_all = word[0] == "-"


def _shift(shell: Machine, words: Sequence[str]) -> None:
    variables = shell.variables
    if variables.get(ARGUMENTS) is None:
        return
    arguments, count = variables.arguments, shell.expander.calculate(words[0]) if words else 1
    if count is None:
        kept = [derived(*arguments)] if arguments else []
    else:  # an unknown word at the end may be several, so it stays
        kept = arguments[count:] or [last for last in arguments[-1:] if len(last) == 1 and is_open(last)]
    variables.write(ARGUMENTS, array_of(kept))


def _unset(shell: Machine, words: Sequence[str]) -> None:
    arguments, variables = parse_options(words), shell.variables
    for reference in arguments.operands:
        name, bracket, index = reference.removesuffix("]").partition("[")
        if not is_known(name):
            variables.assign_unknown(known_prefix(name))
        elif arguments.has("-f") or (name not in variables and FUNCTION + name in variables):
            variables.write(FUNCTION + name, None)
        elif bracket:
            key = shell.expander.array_key(name, index)
            variables.assign(name, {other: text for other, text in variables.array(name).items() if other != key})
        elif name.isidentifier():
            variables.write(REFERENCE + name if arguments.has("-n") else name, None)


def _input(shell: Machine, arguments: Arguments) -> tuple[Input, str]:
    delimiter = arguments.last("-d")
    stream = shell.inputs.get(arguments.last("-u") or "0") or Input(UNKNOWN)
    return stream, "\n" if delimiter is None else delimiter[:1] or "\0"


def _read(shell: Machine, words: Sequence[str]) -> Status:
    arguments, variables = parse_options(words, "adinNptu"), shell.variables
    stream, delimiter = _input(shell, arguments)
    line, status = stream.read_until(delimiter)
    if arguments.has("-n", "-N", "-k", "-q"):
        line, status = derived(line), None
    if not arguments.has("-r"):
        line = re.sub(r"\\(.)", r"\1", line)
    if not arguments.operands and not arguments.has("-a"):
        variables.assign("REPLY", line)
    _assign_fields(shell, arguments, line)
    return status


def _assign_fields(shell: Machine, arguments: Arguments, line: str) -> None:
    variables, separators = shell.variables, shell.expander.separators
    line = line.strip("".join(c for c in separators if c in DEFAULT_IFS))
    names = [name.partition("?")[0] or "REPLY" for name in arguments.operands]  # in zsh, a prompt may follow
    if array := arguments.last("-a") or (names.pop(0) if names and arguments.has("-A") else None):
        variables.assign(array, array_of(field_splitter(separators).split(line)[::2] if line else ()))
    fields = field_splitter(separators).split(line, len(names) - 1)[::2] if len(names) > 1 else [line]
    missing = derived(line) if is_open(line) else ""
    for position, name in enumerate(names):
        shell.expander.assign_to(name, fields[position] if position < len(fields) else missing)


def _mapfile(shell: Machine, words: Sequence[str]) -> None:
    arguments = parse_options(words, "dnOsuCc")
    stream, delimiter = _input(shell, arguments)
    lines = stream.rest.removesuffix(delimiter).split(delimiter) if stream.rest else []
    shell.scan.budget.charge_parsing(len(lines))
    for callback in arguments.all("-C"):
        shell.evaluate(f"{callback} {OPAQUE} {UNKNOWN}")
    ending = "" if arguments.has("-t") else delimiter
    shell.variables.assign((arguments.operands or ["MAPFILE"])[0], array_of(line + ending for line in lines))


def _printf(shell: Machine, words: Sequence[str]) -> None:
    if words[:1] in (["-v"], ("-v",)) and len(words) > 2:
        invocation = replace(shell.invocation(["printf", *words[2:]]), captured=True)
        shell.expander.assign_to(words[1], shell.scan.run(invocation))
    elif shell.capturing:
        shell.write(shell.scan.run(shell.invocation(["printf", *words])))


def _getopts(shell: Machine, words: Sequence[str]) -> Status:
    if len(words) < 2:
        return False
    variables = shell.variables
    given = words[2:] or ([] if variables.get(ARGUMENTS) is None else variables.arguments)
    parsed = parse_options(given, "".join(re.findall(r"(\w):", words[0])))
    done = variables.text("getopts done") if variables.text("OPTIND") not in (None, "1") else "0"
    if not all(is_known(word[:2]) for word in given) or not done or not done.isdecimal():
        for name, value in ((words[1], UNKNOWN), ("OPTARG", widen([*given, UNKNOWN])), ("OPTIND", OPAQUE)):
            variables.write(name, value)
        return None
    option, value = next(iter(parsed.options[int(done) :]), ("-?", ""))
    variables.assign(words[1], option[1:])
    variables.write("OPTARG", value)
    variables.write("getopts done", str(int(done) + 1))
    variables.write("OPTIND", str(len(given) - len(parsed.operands) + 1))
    return option != "-?"


def _trap(shell: Machine, words: Sequence[str]) -> None:
    operands = parse_options(words).operands
    if len(operands) > 1 and operands[0] not in ("", "-", *shell.traps[-20:]):
        shell.traps.append(operands[0])
        if "DEBUG" in operands[1:]:  # runs before every command, and may change what that command reads
            shell.branches(lambda: shell.evaluate(operands[0]), lambda: None)


def _alias(shell: Machine, words: Sequence[str]) -> None:
    shell.aliases.update(word.partition("=")[::2] for word in words if "=" in word)
    if not words or not all("=" in word for word in words):
        shell.write(UNKNOWN)


def _hash(shell: Machine, words: Sequence[str]) -> Status:
    arguments = parse_options(words, "p")
    shell.aliases.update({name: path for path in arguments.all("-p") for name in arguments.operands})
    return _is_installed(shell, words)


def _enable(shell: Machine, words: Sequence[str]) -> None:
    """`enable -f FILE NAME` makes a builtin of compiled code."""
    arguments = parse_options(words, "f")
    if arguments.has("-f"):
        shell.aliases.update(dict.fromkeys(arguments.operands, UNKNOWN))


def _test(shell: Machine, words: Sequence[str]) -> Status:
    if words[-2:-1] == ["-v"]:
        shell.expander.calculate(words[-1])  # for the sake of its subscript
    return test(shell, words)


def test(shell: Machine, words: Sequence[str]) -> Status:
    """What `[ ... ]` and `[[ ... ]]` share. Only the project's own code learns anything from the disk."""
    status = conditions.test(words)
    if status is not None or not shell.scan.in_project_code:
        return status
    if len(words) == 3 and words[0] == "!":
        status = _test_file(shell, *words[1:])
        return None if status is None else not status
    return _test_file(shell, *words) if len(words) == 2 else None


def _test_file(shell: Machine, option: str, path: str) -> Status:
    scan, cwd = shell.scan, shell.variables.cwd
    if option in ("-h", "-L"):  # many scripts find their own folder with `while [ -h "$0" ]; do ...`
        return False if scan.workspace.is_projects(path, cwd) and not scan.workspace.is_link(path, cwd) else None
    may_be_waiting = bool(shell.regions["break"])  # a loop may wait for another process to remove the file
    if option not in this_machine.FILE_TESTS or may_be_waiting:
        return None
    return this_machine.passes_file_test(scan, option, path, cwd) or None


def _let(shell: Machine, words: Sequence[str]) -> Status:
    values = [shell.expander.calculate(word) for word in words]
    return None if not values or values[-1] is None else bool(values[-1])


def _leave(how: str) -> Builtin:
    def leave(shell: Machine, words: Sequence[str]) -> None:
        levels = shell.expander.calculate(words[0]) if words and how in ("break", "continue") else 1
        shell.leave(how, levels or 1)

    return leave


BUILTINS: dict[str, Builtin] = {
    **zsh_builtins.BUILTINS,
    **dict.fromkeys(("true", ":"), lambda shell, words: True),
    **dict.fromkeys(("shopt", "wait", "unalias", "bg", "fg", "disown", "complete"), lambda shell, words: None),
    **dict.fromkeys(("umask", "ulimit"), _shows_a_number),
    **dict.fromkeys(("dirs", "jobs"), lambda shell, words: shell.write(UNKNOWN)),
    **dict.fromkeys(("and", "or", "not"), _prefix),
    **dict.fromkeys(("command", "builtin", "exec", "noglob", "nocorrect", "-"), _command),
    **dict.fromkeys(("source", "."), source),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **{how: _leave(how) for how in ("exit", "return", "break", "continue")},
    "false": lambda shell, words: False,
    "test": _test,
    "[": lambda shell, words: _test(shell, words[:-1]),
    "eval": lambda shell, words: shell.evaluate(" ".join(words[1:] if words and words[0] == "--" else words)),
    "alias": _alias,
    "cd": _cd,
    "chdir": _cd,
    "enable": _enable,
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
    "which": _which,
}
