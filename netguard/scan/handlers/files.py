"""Programs that copy, move and link files, so that a script is still known under its new name."""

import contextlib
import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import files, inputs, launch
from netguard.scan.values import UNKNOWN, derived, is_known

_HARMLESS_MODE = re.compile(r"0?[67][0-7][0145]")
_MAY_KEEP_THE_TARGET = ("-n", "--no-clobber", "-u", "--update", "-i", "--interactive")


def _pairs(scan: Scan, invocation: Invocation, arguments: Arguments) -> Iterator[tuple[str, str]]:
    """Each source, with the name that it gets."""
    folder = arguments.last("-t", "--target-directory")
    *sources, target = [*arguments.operands, folder] if folder else arguments.operands or [""]
    must_be_folder = folder or len(sources) > 1 or target.endswith("/")
    is_into = must_be_folder or scan.workspace.is_folder(target, invocation.cwd)
    may_be_gone = os.path.join(scan.workspace.resolve(target, invocation.cwd), "") in scan.workspace.changes
    for source in sources:
        if is_into and not arguments.has("-T", "--no-target-directory"):
            yield source, os.path.join(target, os.path.basename(source.rstrip("/")))
            if must_be_folder or not may_be_gone:
                continue
        yield source, target


def copy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for source, target in _pairs(scan, invocation, arguments):
        if source in ("/dev/stdin", "/dev/null"):
            scan.workspace.write(target, invocation.cwd, inputs.read(scan, invocation, source))
        elif arguments.has(*_MAY_KEEP_THE_TARGET):
            with scan.workspace.maybe():
                files.note_copied(scan, invocation, source, target)
        else:
            files.note_copied(scan, invocation, source, target)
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
    workspace, cwd = scan.workspace, invocation.cwd
    is_symbolic = arguments.has("-s", "--symbolic")
    for source, name in _pairs(scan, invocation, arguments):
        if os.path.basename(name) in ("", ".", ".."):  # it fails, as `ln -s . here` does the second time
            continue
        name = workspace.resolve(name, cwd)
        is_from_link = is_symbolic and not arguments.has("-r", "--relative")
        source = workspace.resolve(source, os.path.dirname(name) if is_from_link else cwd)
        for below in files.settings_below(scan, source, name):
            workspace.touch(os.path.join(name, below), cwd)
        if not is_symbolic:  # a later call could change the file by its other name
            workspace.touch(source, cwd)
        with contextlib.nullcontext() if arguments.has("-f", "--force") else workspace.maybe():  # the name may be taken
            workspace.link(source, name, cwd)
    return ""


def chmod(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`chmod -R u+w .` and `chmod 755 .` neither lock the owner out nor let all write, so nothing below changes."""
    mode = "".join(invocation.argv[1:3])
    only_adds = "+" in mode and "-" not in mode.partition("+")[2] and "o+" not in mode and "a+w" not in mode
    if only_adds:
        return ""
    is_harmless = bool(arguments.operands) and _HARMLESS_MODE.fullmatch(arguments.operands[0])
    for path in arguments.operands:
        if is_harmless and (files.ANY_FOLDERS in path or scan.workspace.is_folder(path, invocation.cwd)):
            scan.workspace.touch(path.partition(files.ANY_FOLDERS)[0] or ".", invocation.cwd)
        else:
            scan.workspace.remove(path, invocation.cwd)
    return ""


def chown(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Programs that change a file's owner or attributes, and leave its text."""
    for path in arguments.operands:
        scan.workspace.touch(path, invocation.cwd)
    return ""


def touch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A new time changes nothing that matters here, but a new file may."""
    for path in arguments.operands:
        if is_known(path) and not scan.workspace.exists(path, invocation.cwd):
            scan.workspace.write(path, invocation.cwd, "\n", append=True)
    return ""


def patch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`patch FILE PATCH`, or a patch that names its own files."""
    source = arguments.last("-i", "--input") or "".join(arguments.operands[1:2]) or "-"
    inner = launch.in_folder(scan, invocation, arguments.last("-d", "--directory"))
    if not arguments.has("--dry-run"):
        files.note_patched(scan, inner, inputs.read(scan, inner, source))
        for path in arguments.all("-o", "--output") or arguments.operands[:1]:
            scan.workspace.change(path, inner.cwd)
    return UNKNOWN


def dd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = dict(word.partition("=")[::2] for word in arguments.operands)
    whole = given.keys().isdisjoint(("skip", "count", "conv", "seek"))
    text = inputs.read(scan, invocation, given.get("if", "-")) if whole else UNKNOWN
    if "of" in given:
        scan.workspace.write(given["of"], invocation.cwd, text)
    return "" if "of" in given else text


def split(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Each piece is named by the prefix and a counter. csplit takes its prefix as an option."""
    if source := arguments.last("--filter"):
        return launch.shell(scan, replace(invocation, stdin=UNKNOWN), source)
    is_by_context = invocation.argv[0].endswith("csplit")
    prefix = arguments.last("-f", "--prefix") or "xx" if is_by_context else "".join(arguments.operands[1:2]) or "x"
    has_own_counter = arguments.has("-a", "--suffix-length", "--digits", "--suffix-format")
    counter = "*" if has_own_counter or (is_by_context and arguments.has("-n", "-b")) else "??"
    scan.workspace.touch(prefix + counter + (arguments.last("--additional-suffix") or ""), invocation.cwd)
    return UNKNOWN


def edit_if_asked(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Programs that print a changed file, or with an option or a verb rewrite it."""
    verbs = {"put", "delete"}.intersection(arguments.operands[:1])
    if verbs or arguments.has("-i", "-I", "--in-place", "--inplace", "--set", "--del", "--merge"):
        for path in (*arguments.all("-f", "--file"), *arguments.operands):
            if is_known(path) and scan.workspace.is_file(path, invocation.cwd):
                scan.workspace.change(path, invocation.cwd)
    files.note_outputs(scan, invocation)
    return derived(invocation.stdin)
