"""Programs whose output follows from their arguments, so that it can be followed into a later command."""

import os
import re
import shlex
from collections.abc import Iterator

from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape, unescape_as_echo
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"%([-+ #0]*)(\*|[0-9]{0,4})(?:\.(\*|[0-9]{0,4}))?l*(\([^)]{0,99}\)T|[a-zA-Z%])")
_WORDLIKE_DATE = re.compile(r"\+(?:%-?[YymdHMSsNjFVuwUWG]|[\w.-])+")


def echo(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words, flags = invocation.argv[1:], ""
    while words and _ECHO_OPTIONS.fullmatch(words[0]):
        flags, words = flags + words[0], words[1:]
    text = " ".join(words)
    if "e" in flags:
        text = unescape_as_echo(text)
    elif "E" not in flags and "\\" in text and invocation.captured and (in_dash := unescape_as_echo(text)) != text:
        # The echo of dash and zsh needs no -e, so there `echo 'ls\ncurl ...' | sh` runs curl.
        text = in_dash if "\n" in in_dash and "\n" not in text and not re.search(r"""['"]""", text) else text
    return text if "n" in flags else f"{text}\n"


def printf(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    template, *values = [word for at, word in enumerate(invocation.argv[1:]) if at or word != "--"] or [""]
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
        width, precision = (pending.pop()[:4] if size == "*" and pending else size for size in (width, precision))
        yield _converted(flags, width, precision, kind, pending.pop() if pending else "")
    yield unescape(template[position:])


def _converted(flags: str, width: str, precision: str | None, kind: str, value: str) -> str:
    is_text = kind in "sbqc"
    value = unescape_as_echo(value) if kind == "b" else shlex.quote(value) if kind == "q" else value
    if not is_known(value):
        return OPAQUE if not is_text else value if precision is None and kind != "c" else derived(value)
    specification = f"%{flags}{width}{'' if precision is None else f'.{precision}'}"
    try:
        if is_text:
            return f"{specification}s" % (value[:1] if kind == "c" else value)
        return f"{specification}{kind}" % int(value or "0", 0)
    except (ValueError, TypeError):
        return OPAQUE


def seq(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    operands = arguments.operands
    if not 0 < len(operands) < 4 or not all(word.isdecimal() and len(word) < 19 for word in operands):
        return f"{OPAQUE}\n"
    first, step, last = (
        int(operands[0]) if operands[1:] else 1,
        int(operands[1]) if operands[2:] else 1,
        int(operands[-1]),
    )
    numbers = range(first, last + 1, step or 1)
    template = re.sub(r"%([0-9]{0,2})g", r"%\1d", arguments.last("-f", "--format") or "%d")
    if len(numbers) > MAX_ALTERNATIVES:
        return _CONVERSION.sub(OPAQUE, template) + "\n"
    if arguments.has("-w", "--equal-width"):
        template = f"%0{max(map(len, operands))}d"
    separator = arguments.last("-s", "--separator") or "\n"
    return separator.join("".join(_formatted(template, [str(number)])) for number in numbers) + "\n"


def basename(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    several = arguments.has("-a", "-s", "--multiple", "--suffix")
    paths = arguments.operands if several else arguments.operands[:1]
    suffix = (arguments.last("-s", "--suffix") if several else "".join(arguments.operands[1:2])) or ""
    return "".join(os.path.basename(path.rstrip("/")).removesuffix(suffix) + "\n" for path in paths)


def dirname(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    folders = (os.path.dirname(path.rstrip("/")) or ("." if is_known(path) else UNKNOWN) for path in arguments.operands)
    return "".join(f"{folder}\n" for folder in folders)


def realpath(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--relative-to", "--relative-base") or (
        invocation.argv[0].endswith("readlink") and not arguments.options
    ):
        return UNKNOWN
    paths = (scan.workspace.resolve(path, invocation.cwd) for path in arguments.operands)
    return "".join(f"{path}\n" if is_known(path[:1]) else f"/{path}\n" for path in paths)


def pwd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{invocation.cwd}\n"


def which(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return "".join(f"{name}\n" if "/" in name else f"/usr/bin/{name}\n" for name in arguments.operands)


def mktemp(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A made-up name, so that what the call writes there can be found again."""
    scan.memo["temporary"] = number = scan.memo.get("temporary", 0) + 1
    path = f"/tmp/tmp.{number}.not-yet-made{arguments.last('--suffix') or ''}"
    if arguments.has("-d", "--directory"):
        scan.workspace.new_folders.add(path)
    return f"{path}\n"


def date(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{OPAQUE}\n" if any(map(_WORDLIKE_DATE.fullmatch, arguments.operands)) else UNKNOWN


def one_word(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{OPAQUE}\n"


def nothing(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return ""


def yes(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{' '.join(arguments.operands) or 'y'}\n"


def printenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return "".join(f"{invocation.env.get(name) or UNKNOWN}\n" for name in arguments.operands) or UNKNOWN
