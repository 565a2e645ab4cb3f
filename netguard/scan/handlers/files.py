"""Programs that copy, move and link files, so that a script is still known under its new name."""

import os
from collections.abc import Iterator

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs
from netguard.scan.values import UNKNOWN


def _pairs(scan: Scan, invocation: Invocation, arguments: Arguments) -> Iterator[tuple[str, str]]:
    """Each source, with the name that it gets."""
    folder = arguments.last("-t", "--target-directory")
    *sources, target = [*arguments.operands, folder] if folder else arguments.operands or [""]
    into = folder or len(sources) > 1 or target.endswith("/") or scan.workspace.is_folder(target, invocation.cwd)
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        yield source, os.path.join(target, name) if into and not arguments.has("-T") else target


def copy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for source, target in _pairs(scan, invocation, arguments):
        if source in ("/dev/stdin", "/dev/null"):
            scan.workspace.write(target, invocation.cwd, inputs.read(scan, invocation, source))
        else:
            scan.workspace.copy(source, target, invocation.cwd)
    return ""


def move(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for source, _ in _pairs(scan, invocation, arguments):
        scan.workspace.remove(source, invocation.cwd)
    return copy(scan, invocation, arguments)


def remove(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for path in arguments.operands:
        scan.workspace.remove(path, invocation.cwd)
    return ""


def link(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    symbolic = arguments.has("-s", "--symbolic") and not arguments.has("-r", "--relative")
    for source, name in _pairs(scan, invocation, arguments):
        scan.workspace.link(
            source if symbolic else scan.workspace.resolve(source, invocation.cwd), name, invocation.cwd
        )
    return ""


def chmod(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`chmod -R u+w .` locks nobody out, so it is no change to what lies below."""
    mode = "".join(invocation.argv[1:3])
    if "+" not in mode or "-" in mode.partition("+")[2] or "o+" in mode or "a+w" in mode:
        for path in arguments.operands:
            scan.workspace.remove(path, invocation.cwd)
    return ""


def dd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = dict(word.partition("=")[::2] for word in arguments.operands)
    whole = given.keys().isdisjoint(("skip", "count", "conv", "seek"))
    text = inputs.read(scan, invocation, given.get("if", "-")) if whole else UNKNOWN
    if "of" in given:
        scan.workspace.write(given["of"], invocation.cwd, text)
    return "" if "of" in given else text
