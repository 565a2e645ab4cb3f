"""Programs that run a command once for each of many items."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_DELIMITERS = {"\\n": "\n", "\\t": "\t", "\\0": "\0"}
_PLACEHOLDER = re.compile(r"\{(\d{0,3})(/?\.?|//|#|%)\}")
_SOURCES = (":::", ":::+", "::::", "::::+")
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


def xargs(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    text = inputs.read(scan, invocation, arguments.last("-a", "--arg-file") or "-")
    command, inner = arguments.operands or ["echo"], invocation._replace(stdin="")
    marker = arguments.last("-I", "-i", "--replace", "-J")
    delimiter = "\0" if arguments.has("-0", "--null") else arguments.last("-d", "--delimiter")
    if delimiter:
        lines = [[item] for item in text.split(_DELIMITERS.get(delimiter, delimiter)) if item]
    elif marker is not None:
        lines = [[" ".join(inputs.split_exactly(scan, line))] for line in text.splitlines() if line.strip()]
    else:
        lines = [words for line in text.splitlines() if (words := inputs.split_exactly(scan, line))]
    if marker is not None:
        commands = ([_replaced(scan, word, marker or "{}", item) for word in command] for (item,) in lines)
    else:
        commands = (command + batch for batch in _batches(lines, arguments))
    return "".join(_run(scan, inner, words) for words in commands)


def _replaced(scan: Scan, word: str, marker: str, item: str) -> str:
    scan.budget.step((len(word) + word.count(marker) * len(item)) >> 5)
    return word.replace(marker, item)


def _run(scan: Scan, invocation: Invocation, words: list[str]) -> str:
    scan.budget.step(len(words) >> 3)
    return scan.run(invocation.running(*words))


def _batches(lines: list[list[str]], arguments: Arguments) -> Iterator[list[str]]:
    size = arguments.last("-L", "-l", "--max-lines")
    if size is None:
        lines, size = [[word] for line in lines for word in line], arguments.last("-n", "--max-args")
    count = len(lines) if size is None else int(size) if size.isdecimal() and len(size) < 9 else 1
    for start in range(0, len(lines), count or 1):
        yield [word for line in lines[start : start + (count or 1)] for word in line]
    if not lines and not arguments.has("-r", "--no-run-if-empty"):
        yield []


def parallel(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for login in ",".join(arguments.all("-S", "--sshlogin")).split(","):
        if login not in ("", ":"):
            scan.run(invocation.running("ssh", *login.rpartition("/")[2].removeprefix("ssh ").split()))
    words = arguments.operands
    end = next((at for at, word in enumerate(words) if word in _SOURCES), len(words))
    template = (shlex.join if arguments.has("-q", "--quote") else " ".join)(words[:end])
    template = template.replace(arguments.last("-I") or "{}", "{}")
    invocation = launch.in_folder(scan, invocation, arguments.last("--workdir", "--wd"))
    if arguments.has("--pipe", "--pipepart"):
        return launch.shell(scan, invocation, template)
    if template and not _PLACEHOLDER.search(template):
        template += " {}"
    sources = _parallel_sources(scan, invocation, arguments.all("-a", "--arg-file"), words[end:])
    is_linked = arguments.has("--link", "--xapply") or ":::+" in words
    separator = arguments.last("-C", "--colsep")
    outputs = []
    for items in zip(*sources, strict=False) if is_linked else itertools.product(*sources):
        columns = [part for item in items for part in _columns(item, separator)]
        outputs.append(launch.shell(scan, invocation, _filled(scan, template, columns) or " ".join(columns)))
    return "".join(outputs)


def _parallel_sources(scan: Scan, invocation: Invocation, files: list[str], words: list[str]) -> list[list[str]]:
    def lines(path: str) -> list[str]:
        return inputs.read(scan, invocation, path).splitlines()

    sources, mark = [lines(path) for path in files], ""
    for word in words:
        if word in _SOURCES:
            mark = word
            sources += [] if mark.startswith("::::") else [[]]
        elif mark.startswith("::::"):
            sources.append(lines(word))
        else:
            sources[-1].append(word)
    return sources or [lines("-")]


def _columns(item: str, separator: str | None) -> list[str]:
    return item.split(_DELIMITERS.get(separator, separator)) if separator else [item]


def _filled(scan: Scan, template: str, items: list[str]) -> str:
    def value(found: re.Match[str]) -> str:
        chosen = (items[int(found[1]) - 1 : int(found[1])] or [derived(*items)]) if found[1] else items
        parts = (_part(item, found[2]) for item in chosen)
        return inputs.inserted(scan, " ".join(shlex.quote(part) if is_known(part) else part for part in parts))

    return _PLACEHOLDER.sub(value, template)


def _part(item: str, form: str) -> str:
    if form in ("#", "%"):
        return OPAQUE
    if form == "//":
        return os.path.dirname(item)
    item = os.path.basename(item) if "/" in form else item
    return os.path.splitext(item)[0] if "." in form else item


def find(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P", "-E"), invocation.argv[1:]))
    roots = list(itertools.takewhile(lambda word: word[:1] not in "-(!", words)) or ["."]
    names = [name for test, name in itertools.pairwise(words) if test in ("-name", "-iname")]
    paths = [os.path.join(root, UNKNOWN) for root in roots]
    if "-delete" in words:
        for root, name in itertools.product(roots, names[:20] or ["*"]):
            scan.workspace.remove(os.path.join(root, name), invocation.cwd)
    rest = iter(words)
    for word in rest:
        if word in _FIND_RUNS and (command := list(itertools.takewhile(lambda part: part not in (";", "+"), rest))):
            reached = scan.reached
            _run_on(scan, invocation, command, paths)
            if scan.reached > reached and len(names) == 1 and {"!", "-not"}.isdisjoint(words):
                _run_on(scan, invocation, command, _nearby(scan, invocation, roots, names[0]))
    return "".join(path + ("\0" if "-print0" in words else "\n") for path in paths) if _lists(words) else UNKNOWN


def _run_on(scan: Scan, invocation: Invocation, command: list[str], paths: list[str]) -> None:
    for path in paths:
        _run(scan, invocation, [_replaced(scan, part, "{}", path) for part in command])


def _nearby(scan: Scan, invocation: Invocation, roots: list[str], name: str) -> list[str]:
    """Some of the files that match: the tree is not walked, so the rest stay unknown."""
    patterns = [os.path.join(root, depth, name) for root in roots[:4] for depth in ("", "*")]
    return [path for pattern in patterns for path in (scan.workspace.glob(pattern, invocation.cwd) or [])[:16]]


def _lists(words: list[str]) -> bool:
    return {*_FIND_RUNS, "-printf", "-ls"}.isdisjoint(words)


def hyperfine(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    lists = arguments.all("-L", "--parameter-list")
    choices = {name: values.split(",") for name, values in zip(lists[::2], lists[1::2], strict=False)}
    choices |= {name: [OPAQUE] for name in arguments.all("-P", "--parameter-scan")}
    steps = arguments.all("-s", "--setup", "-p", "--prepare", "-c", "--cleanup", "--conclude", "--reference")
    for source, *values in itertools.product([*steps, *arguments.operands], *choices.values()):
        for name, value in zip(choices, values, strict=True):
            scan.budget.step()
            source = _replaced(scan, source, f"{{{name}}}", value)
        launch.shell(scan, invocation, source)
    return UNKNOWN


def shuf(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Any item may be drawn, so all are given."""
    if arguments.has("-i", "--input-range"):
        return f"{OPAQUE}\n"
    if arguments.has("-e", "--echo"):
        return "".join(f"{item}\n" for item in arguments.operands)
    return inputs.read(scan, invocation, (arguments.operands or ["-"])[0])


def fd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = invocation.argv
    start = next((at for at, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), len(words))
    command = [_PLACEHOLDER.sub(f"./{UNKNOWN}", word) for word in itertools.takewhile(";".__ne__, words[start + 1 :])]
    if not command:
        return UNKNOWN
    return scan.run(invocation.running(*command, *([] if any(UNKNOWN in w for w in command) else [f"./{UNKNOWN}"])))
