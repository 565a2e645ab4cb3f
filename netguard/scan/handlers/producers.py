"""Programs whose output follows from their arguments, so that it can be followed into a later command."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from netguard.scan import drives
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape, unescape_as_echo
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import this_machine
from netguard.scan.values import HOLE, OPAQUE, UNKNOWN, derived, is_known, is_open

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"%([-+ #0]*)(\*|[0-9]{0,4})(?:\.(\*|[0-9]{0,4}))?l*(\([^)]{0,99}\)T|[a-zA-Z%])")
_SIZE = re.compile(r"-?[0-9]{0,4}(?:\.[0-9]{0,4})?")
_SEQ_FIELD = re.compile(r"([^%]*)%([0-9]{0,2})(?:g|\.0?f)([^%]*)")
_WORDLIKE_DATE = re.compile(r"\+(?:%-?[YymdHMSsNjFVuwUWG]|[\w.-])+")


def echo(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words, flags = invocation.argv[1:], ""
    while words and _ECHO_OPTIONS.fullmatch(words[0]):
        flags, words = flags + words[0], words[1:]
    text = " ".join(words)
    if flags.rfind("e") > flags.rfind("E") or (
        "E" not in flags and "\\" in text and invocation.captured and _splits_lines_in_dash(text)
    ):
        text = unescape_as_echo(text)
    return text if "n" in flags else f"{text}\n"


def _splits_lines_in_dash(text: str) -> bool:
    """The echo of dash and zsh needs no -e, so there `echo 'ls\\ncurl ...' | sh` runs curl."""
    return not re.search(r"""['"\n]""", text) and "\n" in unescape_as_echo(text)


def printf(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    template, *values = [word for at, word in enumerate(invocation.argv[1:]) if at or word != "--"] or [""]
    if "%" in _CONVERSION.sub("", template) or "\\c" in template or (is_open(template) and values):
        return derived(template, *values)  # an unknown part of the template may use the values in any way
    pieces, pending = [], values[::-1]
    while True:
        left = len(pending)
        pieces.append(scan.budget.text("".join(_formatted(template, pending))))
        scan.budget.step()
        if not pending or len(pending) == left:
            return scan.budget.text("".join(pieces))


def _formatted(template: str, pending: list[str]) -> Iterator[str]:
    position = 0
    for found in _CONVERSION.finditer(template):
        yield unescape(template[position : found.start()])
        position = found.end()
        flags, width, precision, kind = found.groups()
        if kind == "%":
            yield "%"
            continue
        width, precision = (pending.pop() if size == "*" and pending else size for size in (width, precision))
        value = pending.pop() if pending else ""
        size = width if precision is None else f"{width}.{precision}"
        if not _SIZE.fullmatch(size):
            yield derived(value)
        else:
            yield _as_text(f"%{flags}{size}", kind, value) if kind in "sbqc" else _as_number(flags, size, kind, value)
    yield unescape(template[position:])


def _as_text(specification: str, kind: str, value: str) -> str:
    is_cut = "." in specification or kind == "c"
    if not value.isascii() and (is_cut or (specification != "%" and is_known(value))):  # sizes count bytes
        return derived(value)
    if kind == "b":
        value = unescape_as_echo(value)
    elif kind == "q":
        value = shlex.quote(value)
    elif kind == "c":
        return f"{specification.partition('.')[0]}s" % (value[:1] or "\0")
    return f"{specification}s" % value if is_known(value) else value


def _as_number(flags: str, size: str, kind: str, value: str) -> str:
    is_plain = re.fullmatch(r"0?|[1-9][0-9]{0,14}", value) and "." not in size and not flags.strip("-0")
    return f"%{flags}{size}{kind}" % int(value or 0) if is_plain and kind in "diuoxX" else OPAQUE


def seq(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    operands, template = arguments.operands, arguments.last("-f", "--format") or "%g"
    separator = arguments.last("-s", "--separator")
    field = _SEQ_FIELD.fullmatch(template)
    numbers = _counted(operands)
    if not field or not is_known(separator or ""):
        return UNKNOWN
    before, width, after = field.groups()
    if numbers is None or len(numbers) > MAX_ALTERNATIVES:
        return f"{before}{OPAQUE}{after}\n" if separator is None else UNKNOWN  # one item stands for any number
    if arguments.has("-w", "--equal-width"):
        width = f"0{max(len(operands[0]), len(operands[-1]))}"
    items = [before + f"%{width}d" % number + after for number in numbers]
    return scan.budget.text(("\n" if separator is None else separator).join(items)) + "\n" if items else ""


def _counted(operands: list[str]) -> range | None:
    """`LAST`, `FIRST LAST` or `FIRST STEP LAST`, in plain numbers."""
    if not 0 < len(operands) < 4 or not all(re.fullmatch("[0-9]{1,6}", word) for word in operands):
        return None
    *start, last = map(int, operands)
    first, step = [*start, 1, 1][:2]
    return range(first, last + 1, step) if step else None


def basename(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    several = arguments.has("-a", "-s", "--multiple", "--suffix")
    paths = arguments.operands if several else arguments.operands[:1]
    suffix = (arguments.last("-s", "--suffix") if several else "".join(arguments.operands[1:2])) or ""
    if arguments.has("-z", "--zero") or not is_known(suffix):
        return derived(*paths)
    return "".join(f"{_last_part(path, suffix)}\n" for path in paths)


def _last_part(path: str, suffix: str) -> str:
    name = os.path.basename(path.rstrip("/")) or path[:1]
    if is_open(name):  # an unknown part may hold a slash, so only what follows it is certain
        name = derived(name) + HOLE.split(name)[-1]
    return name.removesuffix(suffix) or name


def dirname(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.options:
        return derived(*arguments.operands)
    return "".join(f"{_folder_of(path)}\n" for path in arguments.operands)


def _folder_of(path: str) -> str:
    folder, slash, name = drives.as_in_bash(path).rstrip("/").rpartition("/")
    if is_open(name):  # it may hold more folders
        return folder + derived(name)
    return folder.rstrip("/") or ("/" if slash or path.startswith("/") else ".")


def realpath(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--relative-to", "--relative-base") or (
        invocation.argv[0].endswith("readlink") and not arguments.options
    ):
        return UNKNOWN
    follow = scan.workspace.resolve if arguments.has("-s", "--strip", "--no-symlinks") else scan.workspace.real_path
    paths = (drives.as_in_bash(follow(path, invocation.cwd)) for path in arguments.operands)
    return "".join(f"{path}\n" if is_known(path[:1]) else f"/{path}\n" for path in paths)


def pwd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{drives.as_in_bash(invocation.cwd)}\n"


def which(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return "".join(_location(scan, invocation, name) for name in arguments.operands)


def _location(scan: Scan, invocation: Invocation, name: str) -> str:
    """The project's own code skips a branch for `[ -z "$(which uv)" ]`, so there the answer must not be made up."""
    if "/" in name:
        return f"{name}\n"
    if not scan.in_project_code:
        return f"/usr/bin/{name}\n"
    is_there = this_machine.has_program(scan, invocation, name)
    if is_there:
        return f"{this_machine.find_program(scan, invocation, name)}\n"
    return f"{UNKNOWN}/bin/{name}\n" if is_there is None else ""


def python_path(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`uv python find`, whose answer is then run."""
    return "/usr/bin/python3\n"


@dataclass
class _Temporaries:
    count: int = 0


def mktemp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A made-up name, so that what the call writes there can be found again."""
    made = scan.state(_Temporaries)
    made.count += 1
    path = f"/tmp/tmp.{made.count}.not-yet-made{arguments.last('--suffix') or ''}"
    if arguments.has("-d", "--directory"):
        scan.workspace.new_folders.add(scan.workspace.resolve(path, invocation.cwd))
    return f"{path}\n"


def date(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{OPAQUE}\n" if any(map(_WORDLIKE_DATE.fullmatch, arguments.operands)) else UNKNOWN


def one_word(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{OPAQUE}\n"


def uname(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    asks_for_the_kernel = all(word in ("-s", "--kernel-name") for word in invocation.argv[1:])
    return f"{(asks_for_the_kernel and this_machine.kernel(scan)) or OPAQUE}\n"


def tty(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return "" if arguments.has("-s", "--silent", "--quiet") else UNKNOWN


def nothing(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return ""


def yes(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{' '.join(arguments.operands) or 'y'}\n"


def printenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return "".join(f"{invocation.env.get(name) or UNKNOWN}\n" for name in arguments.operands) or UNKNOWN
