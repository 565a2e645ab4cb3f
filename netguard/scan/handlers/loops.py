"""Programs that run a command once for each of many items."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known

_DELIMITERS = {"\\n": "\n", "\\t": "\t", "\\0": "\0"}
_PLACEHOLDER = re.compile(r"\{(\d{0,3})(/?\.?|//|#|%)\}")
_SOURCES = (":::", ":::+", "::::", "::::+")


def xargs(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    text = inputs.read(scan, invocation, arguments.last("-a", "--arg-file") or "-")
    command, inner = arguments.operands or ["echo"], replace(invocation, stdin="")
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
    scan.budget.charge_parsing((len(word) + word.count(marker) * len(item)) // 2)
    return word.replace(marker, item)


def _run(scan: Scan, invocation: Invocation, words: list[str]) -> str:
    scan.budget.charge_items(len(words))
    return scan.run(invocation.running(*words))


def _batches(lines: list[list[str]], arguments: Arguments) -> Iterator[list[str]]:
    size = arguments.last("-L", "-l", "--max-lines")
    if size is None:
        lines, size = [[word] for line in lines for word in line], arguments.last("-n", "--max-args")
    count = len(lines)
    if size is not None:
        count = int(size) if size.isdecimal() and len(size) < 9 else 1
    count = max(count, 1)
    for start in range(0, len(lines), count):
        yield [word for line in lines[start : start + count] for word in line]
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
    rows = zip(*sources, strict=False) if is_linked else itertools.product(*sources)
    for items in rows:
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
            if not mark.startswith("::::"):
                sources.append([])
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
    for path in arguments.all("-o", "--output"):
        scan.workspace.write(path, invocation.cwd, UNKNOWN)
    if arguments.has("-i", "--input-range"):
        return f"{OPAQUE}\n"
    if arguments.has("-e", "--echo"):
        return "".join(f"{item}\n" for item in arguments.operands)
    return inputs.read(scan, invocation, (arguments.operands or ["-"])[0])
