"""Programs that pass text through, so that known text stays known. With an option not modelled here it is unknown."""

import base64
import codecs
import functools
import re
from collections.abc import Callable, Iterable, Sequence

from netguard.scan import posix_regex
from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.programs import read_input
from netguard.scan.regexes import POSIX_CLASSES
from netguard.scan.rules import Handler
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open

Filter = Callable[[str, Arguments], str | None]

_RANGE = re.compile(r"([0-9]{0,9})(-?)([0-9]{0,9})")
_SET_MEMBER = re.compile(r"\[:(\w+):\]|([ -~])-([ -~])|(.)", re.S)
_ASCII = "".join(map(chr, range(128)))
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")


def read_inputs(scan: Scan, invocation: Invocation, paths: Sequence[str]) -> str:
    return scan.budget.text("".join(read_input(scan, invocation, path) for path in paths or ("-",)))


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def text_filter(modelled: str, *, own_operands: int = 0) -> Callable[[Filter], Handler]:
    """Make a handler of a function from text to text. Operands past the program's own are its input files."""
    known_options = frozenset(modelled.split())

    def decorate(function: Filter) -> Handler:
        @functools.wraps(function)
        def handler(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
            if not invocation.captured:
                return UNKNOWN
            text = read_inputs(scan, invocation, arguments.operands[own_operands:])
            scan.budget.step(text.count("\n") >> 4)
            settings = "".join([*arguments.operands[:own_operands], *(value for _, value in arguments.options)])
            followed = all(name in known_options for name, _ in arguments.options) and is_known(settings)
            result = function(text, arguments) if followed and not is_open(text) else None
            return derived(text) if result is None else result

        return handler

    return decorate


def cat(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    text = read_inputs(scan, invocation, arguments.operands) if invocation.captured else UNKNOWN
    return derived(text) if arguments.options else text


def tee(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.operands:
        scan.workspace.write(path, invocation.cwd, invocation.stdin, append=arguments.has("-a", "--append"))
    return invocation.stdin


def _count(arguments: Arguments) -> str:
    digits = "".join(name[1] for name, _ in arguments.options if name[1].isdigit())
    count = digits or arguments.last("-n", "--lines") or "10"
    return count if re.fullmatch(r"[-+]?[0-9]{1,9}", count) else ""


_LINE_COUNTS = "-n --lines -q -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"


@text_filter(_LINE_COUNTS)
def head(text: str, arguments: Arguments) -> str | None:
    return as_text(lines_of(text)[: int(count)]) if (count := _count(arguments)) else None


@text_filter(_LINE_COUNTS)
def tail(text: str, arguments: Arguments) -> str | None:
    if not (count := _count(arguments)):
        return None
    lines = lines_of(text)
    return as_text(lines[max(int(count) - 1 if count[0] == "+" else len(lines) - abs(int(count)), 0) :])


@text_filter("")
def rev(text: str, arguments: Arguments) -> str:
    return "\n".join(line[::-1] for line in text.split("\n"))


@text_filter("")
def tac(text: str, arguments: Arguments) -> str:
    return as_text(reversed(lines_of(text)))


@text_filter("-u --unique -r --reverse")
def _sorted(text: str, arguments: Arguments) -> str:
    lines = set(lines_of(text)) if arguments.has("-u", "--unique") else lines_of(text)
    return as_text(sorted(lines, reverse=arguments.has("-r", "--reverse")))


def sort(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.all("-o", "--output"):
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    return _sorted(scan, invocation, arguments)


@text_filter("")
def uniq(text: str, arguments: Arguments) -> str:
    lines = lines_of(text)
    return as_text(line for at, line in enumerate(lines) if not at or line != lines[at - 1])


@text_filter("-s -d --serial --delimiters")
def paste(text: str, arguments: Arguments) -> str | None:
    delimiter = unescape(arguments.last("-d", "--delimiters") or "\t")
    return delimiter.join(lines_of(text)) + "\n" if arguments.has("-s", "--serial") and len(delimiter) == 1 else None


@text_filter("-d --delimiter -f --fields -c --characters -b -s")
def cut(text: str, arguments: Arguments) -> str | None:
    fields, delimiter = arguments.last("-f", "--fields"), arguments.last("-d", "--delimiter") or "\t"
    written = (fields or arguments.last("-c", "--characters", "-b") or "").split(",")[:100]
    ranges = [
        (int(at[1] or 1), int(at[3] or (10**9 if at[2] else at[1])))
        for at in map(_RANGE.fullmatch, written)
        if at and at[0]
    ]
    if len(ranges) != len(written) or (not fields and not is_known(text)):
        return None

    def chosen(pieces: Sequence[str]) -> list[str]:
        return [piece for at, piece in enumerate(pieces, 1) if any(first <= at <= last for first, last in ranges)]

    if not fields:
        return as_text("".join(chosen(line)) for line in lines_of(text))
    lines = (line for line in lines_of(text) if delimiter in line or not arguments.has("-s"))
    return as_text(delimiter.join(chosen(line.split(delimiter))) if delimiter in line else line for line in lines)


@text_filter("-d --delete -s --squeeze-repeats", own_operands=2)
def tr(text: str, arguments: Arguments) -> str | None:
    first, second, *_ = [*map(_characters, arguments.operands), "", ""]
    if arguments.has("-d", "--delete"):
        text = text.translate(dict.fromkeys(map(ord, first)))
    elif second:
        text = text.translate(dict(zip(map(ord, first), second.ljust(len(first), second[-1]), strict=False)))
    if arguments.has("-s", "--squeeze-repeats") and (squeezed := second or first):
        text = re.sub(f"([{re.escape(squeezed)}])\\1+", r"\1", text)
    return None if UNKNOWN in first + second else text


def _characters(written: str) -> str:
    def spelled_out(found: re.Match[str]) -> str:
        if found[2]:
            return "".join(map(chr, range(ord(found[2]), ord(found[3]) + 1)))
        if found[1] in POSIX_CLASSES:
            return "".join(re.findall(f"[{POSIX_CLASSES[found[1]]}]", _ASCII, re.A))
        return found[4] or UNKNOWN

    return _SET_MEMBER.sub(spelled_out, unescape(written))


def grep(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-q"):
        return ""
    if arguments.has("-c", "--count"):
        return f"{OPAQUE}\n"
    if not invocation.captured or arguments.has("-r", "-R", "-f"):
        return derived(invocation.stdin)
    options = (
        arguments.options
        + [("-E", "")] * invocation.argv[0].endswith("egrep")
        + [("-F", "")] * invocation.argv[0].endswith("fgrep")
    )
    if arguments.has("-e"):
        return _grep(scan, invocation, Arguments(options, arguments.operands))
    return _grep(
        scan, invocation, Arguments([*options, ("-e", "".join(arguments.operands[:1]))], arguments.operands[1:])
    )


@text_filter("-e -E -F -v -i -o -h -s -x -w -m -a")
def _grep(text: str, arguments: Arguments) -> str | None:
    lines = lines_of(text)
    regex = posix_regex.compile_for(
        lines,
        arguments.all("-e"),
        "fixed" if arguments.has("-F") else "extended" if arguments.has("-E") else "basic",
        ignore_case=arguments.has("-i"),
        frame="^(?:{})$" if arguments.has("-x") else r"(?<!\w)(?:{})(?!\w)" if arguments.has("-w") else "{}",
    )
    most = arguments.last("-m") or "999999"
    if regex is None or not most.isdecimal() or len(most) > 9:
        return None
    kept = [line for line in lines if bool(regex.search(line)) != arguments.has("-v")][: int(most)]
    return as_text(
        [found[0] for line in kept for found in regex.finditer(line) if found[0]] if arguments.has("-o") else kept
    )


def _decoded(text: str, decode: Callable[[str], bytes]) -> str | None:
    try:
        return decode("".join(text.split())).decode()
    except ValueError:
        return None


@text_filter("-d -D --decode -i --ignore-garbage -w --wrap")
def base64_(text: str, arguments: Arguments) -> str | None:
    if arguments.has("-d", "-D", "--decode"):
        return _decoded(text, lambda encoded: base64.b64decode(encoded + "=="))
    if not is_known(text):
        return None
    encoded = text.encode(errors="replace")
    return (
        base64.b64encode(encoded) if arguments.last("-w", "--wrap") == "0" else base64.encodebytes(encoded)
    ).decode()


@text_filter("-r -p -ps -revert -plain")
def xxd(text: str, arguments: Arguments) -> str | None:
    reverts = arguments.has("-r", "-revert") and arguments.has("-p", "-ps", "-plain")
    return _decoded(text, lambda digits: codecs.decode(digits, "hex")) if reverts else None


def envsubst(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    only = {short or braced for short, braced in _VARIABLE.findall("".join(arguments.operands))}

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        text = found[0] if only and name not in only else invocation.env.get(name)
        return UNKNOWN if text is None else scan.budget.text(text)

    return _VARIABLE.sub(value, invocation.stdin) if invocation.captured else UNKNOWN


def wc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return UNKNOWN if arguments.operands else f"{OPAQUE}\n"


def unfollowed(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Unknown text, still marked if it came from the network."""
    if not invocation.captured:
        return UNKNOWN
    downloads = scan.workspace.has_downloads
    return derived(read_inputs(scan, invocation, arguments.operands) if downloads else invocation.stdin)
