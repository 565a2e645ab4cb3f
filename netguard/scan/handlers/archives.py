"""Archivers: what they unpack, the commands that they run, and tar's archives on other machines."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan import options
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments, OptionTable
from netguard.scan.toolkit import files, inputs, launch, settings
from netguard.scan.values import DOWNLOADED, derived, is_known

_REMOTE_ARCHIVE = re.compile(r"([\w.@-]{2,}):")
_EXTRACTS = ("-x", "--extract", "--get")
_SEVEN_ZIP = OptionTable({"-o": options.ATTACHED, "-p": options.ATTACHED, "-x": options.ATTACHED})
_JAR = OptionTable({"-C": 1, "--dir": 1})
_UNZIP = OptionTable({"-d": 1, "-P": 1})
_CPIO = OptionTable({"-D": 1, "--directory": 1, "-F": 1, "-H": 1})


def tar(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = invocation.argv[1:]
    if words and words[0].isalpha():
        arguments = inputs.parse_as("tar", _unbundled(words))
    archive = arguments.last("-f", "--file") or "-"
    if (remote := _REMOTE_ARCHIVE.match(archive)) and is_known(archive) and not arguments.has("--force-local"):
        scan.host(remote[1], 22, scheme="ssh")
    is_piped = archive in inputs.STANDARD_INPUT
    is_read = is_piped or settings.may_be_downloaded(scan, [archive], invocation.cwd)
    content = derived(inputs.read(scan, invocation, archive) if is_read else "")
    actions = [text[5:] for text in arguments.all("--checkpoint-action") if text.startswith("exec=")]
    for command in (*arguments.all("--to-command", "-I", "--use-compress-program"), *actions):
        launch.shell(scan, replace(invocation, stdin=content), command)
    if arguments.has(*_EXTRACTS) and content == DOWNLOADED:
        scan.workspace.has_downloads = True
    _note_tar_changes(scan, invocation, arguments, archive)
    return content


def _unbundled(words: Sequence[str]) -> list[str]:
    """`tar xfC a.tar out` means `tar -x -f a.tar -C out`."""
    rest, unbundled = iter(words[1:]), []
    for key in words[0]:
        unbundled += [f"-{key}", next(rest, "")] if key in "bCfgHIKLNTVX" else [f"-{key}"]
    return [*unbundled, *rest]


def _note_tar_changes(scan: Scan, invocation: Invocation, arguments: Arguments, archive: str) -> None:
    folder = arguments.last("-C", "--directory")
    if arguments.has(*_EXTRACTS) and not arguments.has("-O", "--to-stdout", "--to-command"):
        count = arguments.last("--strip-components", "--strip") or ""
        stripped = int(count) if count.isdecimal() and len(count) < 4 else 0
        files.note_unpacked(scan, invocation, archive, folder, arguments.operands, stripped)
    elif arguments.has("-c", "--create", "-r", "--append", "-u", "--update") and archive != "-":
        scan.workspace.change(archive, invocation.cwd)
    if arguments.has("--remove-files"):
        for path in arguments.operands:
            scan.workspace.remove(os.path.join(folder or "", path), invocation.cwd)


def unpack(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """unzip, 7z, cpio and their kin. An archive that was saved first has marked the workspace already."""
    if DOWNLOADED in invocation.stdin:
        scan.workspace.has_downloads = True
    if unpacked := _unpacked(invocation):
        archive, folder = unpacked
        files.note_unpacked(scan, invocation, archive, folder, [])
    return DOWNLOADED if scan.workspace.has_downloads else derived()


def _unpacked(invocation: Invocation) -> tuple[str, str | None] | None:
    """The archive and the folder that it is unpacked into. None if it is only listed, tested or printed."""
    program, words = os.path.basename(invocation.argv[0]), invocation.argv[1:]
    if program.startswith(("7z", "unrar")):
        given = options.parse(words, _SEVEN_ZIP)
        action, archive, *rest = [*given.operands, "", ""]
        folder = given.last("-o") or next((word for word in rest if word.endswith("/")), None)
        return (archive, folder) if action in ("x", "e") else None
    if program in ("zipfile", "tarfile"):  # `python -m zipfile -e ARCHIVE FOLDER`
        action, archive, target = [*words, "", "", ""][:3]
        return (archive, target or None) if action in ("-e", "--extract") else None
    if program in ("jar", "ar", "rar"):
        given = options.parse(words, _JAR)
        mode, archive = [*given.operands, "", ""][:2]
        return (archive, given.last("-C", "--dir")) if "x" in mode[:4] or given.has("-x", "--extract") else None
    if program == "unzip":
        given = options.parse(words, _UNZIP)
        is_read = given.has("-l", "-t", "-p", "-c", "-v", "-z", "-Z") or not given.operands
        return None if is_read else (given.operands[0], given.last("-d"))
    given = options.parse(words, _CPIO)
    return ("-", given.last("-D", "--directory")) if given.has("-i", "--extract", "-r") else None


def zip_files(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`zip -m` removes what it has packed."""
    for path in arguments.operands[:1]:
        scan.workspace.change(path, invocation.cwd)
    if arguments.has("-m", "--move"):
        for path in arguments.operands[1:]:
            scan.workspace.remove(path, invocation.cwd)
    return derived()
