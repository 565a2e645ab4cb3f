"""Programs that pass text through, so that known text stays known.

Each gives exactly what the real program prints, or else unknown text; a test compares the two on generated input.
"""

import base64
import codecs
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterable, Sequence

from netguard.scan.driver import Scan
from netguard.scan.escapes import unescape
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.regexes import POSIX_CLASSES
from netguard.scan.rules import Handler
from netguard.scan.toolkit import inputs, settings
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open

Filter = Callable[[str, Arguments], str | None]  # None for output that is not known

_RANGE = re.compile(r"([1-9][0-9]{0,8})?(?:(-)([1-9][0-9]{0,8})?)?")
_CHARACTER = r"\\[0-7]{1,3}|\\.|[^\\]"
_SET_MEMBER = re.compile(rf"\[:(\w+):\]|({_CHARACTER})-({_CHARACTER})|({_CHARACTER})", re.S)
_UNFOLLOWED_SET = re.compile(r"\[=|\[(?:\\?.|\\[0-7]+)\*|\\[^\\abfnrtv0-7-]|(?<!\\)\\$|[^\0-\x7f]", re.S)
_ASCII = "".join(map(chr, range(128)))
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.A)
_LINE_COUNTS = "-n --lines -q -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"


def read_inputs(scan: Scan, invocation: Invocation, paths: Sequence[str], *, by_line: bool = False) -> str:
    """A program that reads `by_line` starts a new line with each file."""
    texts = [inputs.read(scan, invocation, path) for path in paths or ("-",)]
    if by_line:
        texts[:-1] = [as_text(lines_of(text)) for text in texts[:-1]]
    return scan.budget.text("".join(texts))


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def ending_like(text: str, lines: Iterable[str]) -> str:
    """Without the last newline, if `text` lacks it."""
    return as_text(lines) if text.endswith("\n") else as_text(lines).removesuffix("\n")


def text_filter(modelled: str, *, own_operands: int = 0, joins_files: bool = False) -> Callable[[Filter], Handler]:
    """Make a handler of a function from text to text, which knows the options in `modelled`.

    Operands past the program's own are its input files. Most programs treat several files otherwise than one.
    """
    known_options = frozenset(modelled.split())

    def decorate(function: Filter) -> Handler:
        @functools.wraps(function)
        def handler(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
            if not invocation.captured:
                return UNKNOWN
            paths = arguments.operands[own_operands:]
            text = read_inputs(scan, invocation, paths, by_line=True)
            scan.budget.charge_parsing(text.count("\n"))
            settings = "".join([*arguments.operands[:own_operands], *(value for _, value in arguments.options)])
            is_modelled = all(name in known_options for name, _ in arguments.options) and is_known(settings)
            if not is_modelled or is_open(text) or (len(paths) > 1 and not joins_files):
                return derived(text)
            result = function(text, arguments)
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
    count = arguments.last("-n", "--lines") or digits or "10"
    return count if re.fullmatch(r"[-+]?[0-9]{1,9}", count) and count != "-0" else ""


def _with_endings(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@text_filter(_LINE_COUNTS)
def head(text: str, arguments: Arguments) -> str | None:
    return "".join(_with_endings(text)[: int(count)]) if (count := _count(arguments)) else None


@text_filter(_LINE_COUNTS)
def tail(text: str, arguments: Arguments) -> str | None:
    if not (count := _count(arguments)):
        return None
    lines = _with_endings(text)
    first = int(count) - 1 if count[0] == "+" else len(lines) - abs(int(count))
    return "".join(lines[max(first, 0) :])


@text_filter("")
def rev(text: str, arguments: Arguments) -> str:
    return "\n".join(line[::-1] for line in text.split("\n"))


@text_filter("")
def tac(text: str, arguments: Arguments) -> str:
    return "".join(reversed(_with_endings(text)))


@text_filter("-u --unique -r --reverse", joins_files=True)
def _sorted(text: str, arguments: Arguments) -> str | None:
    lines = sorted(set(lines_of(text)) if arguments.has("-u", "--unique") else lines_of(text))
    # The order depends on the locale, which may ignore case and punctuation. It is known where all of those agree.
    for keys in ([line.lower() for line in lines], [re.sub(r"[\W_]", "", line.lower()) for line in lines]):
        if keys != sorted(keys) or len(set(keys)) != len(set(lines)) or not text.isascii():
            return None
    return as_text(reversed(lines) if arguments.has("-r", "--reverse") else lines)


def sort(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.all("-o", "--output"):
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    return _sorted(scan, invocation, arguments)


@text_filter("")
def _without_repeats(text: str, arguments: Arguments) -> str | None:
    return as_text(line for line, _ in itertools.groupby(lines_of(text))) if is_known(text) else None


def uniq(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.operands[1:]:
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    return _without_repeats(scan, invocation, arguments)


@text_filter("-s -d --serial --delimiters")
def paste(text: str, arguments: Arguments) -> str | None:
    written = arguments.last("-d", "--delimiters")
    delimiter = {None: "\t", r"\t": "\t", r"\n": "\n"}.get(written, written or "")
    is_followed = arguments.has("-s", "--serial") and len(delimiter) == 1 and delimiter.isascii()
    return delimiter.join(lines_of(text)) + "\n" if is_followed else None


@text_filter("-d --delimiter -f --fields -c --characters -b -s", joins_files=True)
def cut(text: str, arguments: Arguments) -> str | None:
    fields, delimiter = arguments.last("-f", "--fields"), arguments.last("-d", "--delimiter")
    ranges = _ranges(fields or arguments.last("-c", "--characters", "-b") or "")
    if not ranges or delimiter in ("", "\n") or not (fields or text.isascii()):
        return None

    def chosen(pieces: Sequence[str]) -> list[str]:
        return [piece for at, piece in enumerate(pieces, 1) if any(at in each for each in ranges)]

    if not fields:
        return as_text("".join(chosen(line)) for line in lines_of(text))
    delimiter = delimiter or "\t"
    lines = (line for line in lines_of(text) if delimiter in line or not arguments.has("-s"))
    return as_text(delimiter.join(chosen(line.split(delimiter))) if delimiter in line else line for line in lines)


def _ranges(written: str) -> list[range]:
    """Of a list such as `1,3-5,7-`. Empty if it is not understood."""
    ranges: list[range] = []
    for each in written.split(","):
        found = _RANGE.fullmatch(each)
        if not found or not (found[1] or found[3]) or len(ranges) > 100:
            return []
        first, dash, last = found.groups()
        ranges.append(range(int(first or 1), int(last or (10**9 if dash else first)) + 1))
    return ranges


@text_filter("-d --delete -s --squeeze-repeats", own_operands=2)
def tr(text: str, arguments: Arguments) -> str | None:
    if any(map(_UNFOLLOWED_SET.search, arguments.operands)):
        return None
    first, second, *_ = [*(_SET_MEMBER.sub(_characters, written) for written in arguments.operands), "", ""]
    if not (first + second).isascii():
        return None
    if arguments.has("-d", "--delete"):
        text = text.translate(dict.fromkeys(map(ord, first)))
    elif second:
        text = text.translate(dict(zip(map(ord, first), second.ljust(len(first), second[-1]), strict=False)))
    if arguments.has("-s", "--squeeze-repeats") and (squeezed := second or first):
        text = re.sub(f"([{re.escape(squeezed)}])\\1+", r"\1", text)
    return text


def _characters(member: re.Match[str]) -> str:
    """Of one member of a set of `tr`: a class, a range or a character."""
    name, *written = member.groups()
    if name:
        return "".join(re.findall(f"[{POSIX_CLASSES[name]}]", _ASCII, re.A)) if name in POSIX_CLASSES else UNKNOWN
    first, last, single = ("-" if each == r"\-" else unescape(each or "") for each in written)
    if single:
        return single
    return "".join(map(chr, range(ord(first), ord(last) + 1))) if (first + last).isascii() else UNKNOWN


def _decoded(text: str, decode: Callable[[str], bytes]) -> str | None:
    try:
        return decode(text.replace("\n", "")).decode()
    except ValueError:
        return None


def base64_(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.all("-o", "--output"):  # on macOS
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    return _base64(scan, invocation, arguments)


@text_filter("-d -D --decode -w --wrap")
def _base64(text: str, arguments: Arguments) -> str | None:
    if arguments.has("-d", "-D", "--decode"):
        return _decoded(text, lambda digits: base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True))
    width = arguments.last("-w", "--wrap")
    if not is_known(text) or width not in (None, "0"):
        return None
    encode = base64.b64encode if width else base64.encodebytes
    return encode(text.encode(errors="replace")).decode()


def xxd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.operands[1:2]:
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    return _from_hex(scan, invocation, arguments)


@text_filter("-r -p -ps -revert -plain")
def _from_hex(text: str, arguments: Arguments) -> str | None:
    reverts = arguments.has("-r", "-revert") and arguments.has("-p", "-ps", "-plain")
    return _decoded(text.replace(" ", ""), lambda digits: codecs.decode(digits, "hex")) if reverts else None


def envsubst(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not invocation.captured or arguments.options or not is_known("".join(arguments.operands)):
        return derived(invocation.stdin)
    only = {short or braced for short, braced in _VARIABLE.findall("".join(arguments.operands))}

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        text = found[0] if arguments.operands and name not in only else invocation.env.get(name)
        return UNKNOWN if text is None else scan.budget.text(text)

    return _VARIABLE.sub(value, invocation.stdin)


def wc(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return f"{OPAQUE}\n" if len(arguments.options) == 1 and not arguments.operands else UNKNOWN


def unfollowed(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Unknown text, still marked if it came from the network."""
    if not invocation.captured:
        return UNKNOWN
    downloads = settings.may_be_downloaded(scan, arguments.operands, invocation.cwd)
    return derived(read_inputs(scan, invocation, arguments.operands) if downloads else invocation.stdin)


def compress(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """gzip and its like replace each file by its packed or unpacked form, unless they print it."""
    output = unfollowed(scan, invocation, arguments)
    if arguments.has("-c", "--stdout", "--to-stdout", "-l", "--list", "-t", "--test"):
        return output
    workspace, cwd = scan.workspace, invocation.cwd
    program = os.path.basename(invocation.argv[0])
    unpacks = "un" in program or arguments.has("-d", "--decompress", "--uncompress")
    keeps = not arguments.has("--rm") if "zstd" in program else arguments.has("-k", "--keep")
    for path in arguments.operands:
        if unpacks:
            content = derived(workspace.data(path, cwd)) if settings.may_be_downloaded(scan, [path], cwd) else UNKNOWN
            workspace.write(arguments.last("-o") or os.path.splitext(path)[0], cwd, content)
        if not keeps:
            workspace.remove(path, cwd)
    for path in arguments.all("-o"):
        workspace.change(path, cwd)
    return output
