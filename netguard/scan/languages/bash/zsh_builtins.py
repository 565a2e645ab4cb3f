"""The builtins that only zsh has. They count in every shell, since a call does not say which one will run it."""

from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan.escapes import unescape_as_echo
from netguard.scan.languages.bash.inputs import Input
from netguard.scan.languages.bash.machine import Builtin, Machine, Status, parse_options
from netguard.scan.values import DOWNLOADED, OPAQUE, derived

_SILENT = "autoload bindkey compdef compinit rehash unfunction unsetopt zle zmodload zstyle".split()


def _print(shell: Machine, words: Sequence[str]) -> None:
    arguments = parse_options(words, "CfuvxX")
    if (template := arguments.last("-f")) is not None:
        text = shell.scan.run(replace(shell.invocation(["printf", template, *arguments.operands]), captured=True))
    elif all(name in ("-r", "-l", "-n", "-u", "-v") for name, _ in arguments.options):
        text = ("\n" if arguments.has("-l") else " ").join(arguments.operands)
        text = text if arguments.has("-r") else unescape_as_echo(text)
        text += "" if arguments.has("-n", "-v") else "\n"
    else:
        text = derived(*words)
    if name := arguments.last("-v"):
        shell.expander.assign_to(name, text)
    elif arguments.last("-u") in (None, "1"):
        shell.write(text)


def _emulate(shell: Machine, words: Sequence[str]) -> None:
    """`emulate sh` reads what follows as sh does, and `emulate sh -c CODE` only that code."""
    variables = shell.variables
    was_zsh = variables.is_zsh
    if not {"sh", "bash", "ksh"}.isdisjoint(words):
        variables.is_zsh = False
    if "-c" in words[:-1]:
        shell.evaluate(words[words.index("-c") + 1])
        variables.is_zsh = was_zsh


def _setopt(shell: Machine, words: Sequence[str]) -> None:
    if any(word.lower().replace("_", "") in ("shwordsplit", "ksharrays") for word in words):
        shell.variables.is_zsh = False


def _whence(shell: Machine, words: Sequence[str]) -> Status:
    return shell.dispatch(["which", *parse_options(words).operands], functions=False)


def _ztcp(shell: Machine, words: Sequence[str]) -> None:
    arguments = parse_options(words, "d")
    if arguments.operands and not arguments.has("-l", "-a", "-c", "-L"):
        host, port, *_ = [*arguments.operands, "23"]
        shell.scan.host(host, port)
        shell.variables.assign("REPLY", OPAQUE)
        shell.inputs = {**shell.inputs, arguments.last("-d") or OPAQUE: Input(DOWNLOADED)}


def _zftp(shell: Machine, words: Sequence[str]) -> None:
    if len(words) > 1 and words[0] in ("open", "params"):
        shell.scan.host(words[1], 21, scheme="ftp")


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys(_SILENT, lambda shell, words: None),
    "emulate": _emulate,
    "print": _print,
    "setopt": _setopt,
    "whence": _whence,
    "zftp": _zftp,
    "ztcp": _ztcp,
}
