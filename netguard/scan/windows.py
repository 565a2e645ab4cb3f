"""What cmd, PowerShell and the Windows programs share: paths, shares, command lines and starting a program."""

import re
from collections.abc import Sequence

from netguard.model import GapKind
from netguard.scan import endpoints, shell_variables
from netguard.scan.driver import Scan
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.values import DOWNLOADED, HOLES

# `\\host@SSL@8443\share` is WebDAV. `\\?\C:\`, `\\.\pipe` and `\\wsl$` are local.
_SHARE = re.compile(
    rf"(?:[\w.\\]*FileSystem::)?(?:\\\\[?.]\\UNC\\|\\\\|file://(?://)?|//(?=[\w-]+\.[\w.-]+/))([\w{HOLES}][\w.{HOLES}-]*)"
    r"(@SSL)?(?:@([0-9]+))?(?:[\\/]|$)",
    re.I,
)
_LOCAL_NAMES = frozenset({"wsl.localhost", "tsclient", "localhost"})
_RELATIVE_PATH = re.compile(r"(?:\.\.?|~|/[^\\]*|[\w.-]+)(?:\\[\w. -]*)+")
_ARGUMENT_PIECE = re.compile(r'(\\*)"|\s+|\\+|[^\s"\\]+')


def variable(env: Environment, name: str) -> str:
    """Windows ignores the case of a variable's name."""
    for spelling in (name, name.upper(), name.lower()):
        if (value := env.get(spelling)) is not None:
            return value
    return "cmd.exe" if name.lower() == "comspec" else shell_variables.unset_value(name)


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def report_share(scan: Scan, path: str) -> bool:
    """Report the server if `path` is on a network share."""
    found = _SHARE.match(path)
    if not found or found[1].lower() in _LOCAL_NAMES:
        return False
    if found[2] or found[3]:
        scan.host(found[1], found[3] or 443, scheme="https" if found[2] else "http")
    else:
        scan.host(found[1], 445, scheme="smb")
    return True


def read(scan: Scan, path: str, cwd: str) -> str:
    return DOWNLOADED if report_share(scan, path) else scan.workspace.data(slashed(path), cwd)


def write(scan: Scan, path: str, cwd: str, text: str, *, append: bool = False) -> None:
    if not report_share(scan, path) and path.lower() not in ("", "nul", "con"):
        scan.workspace.write(slashed(path), cwd, text, append=append)


def change(scan: Scan, path: str, cwd: str, *, removes: bool = False) -> None:
    if path and not report_share(scan, path):
        (scan.workspace.remove if removes else scan.workspace.change)(slashed(path), cwd)


def copy(scan: Scan, source: str, target: str, cwd: str) -> None:
    if target.endswith(("\\", "/")) or scan.workspace.is_folder(slashed(target), cwd):
        target += "/" + slashed(source).rpartition("/")[2]
    write(scan, target, cwd, read(scan, source, cwd))


def split_arguments(line: str) -> list[str]:
    """As the C runtime splits a command line: backslashes are special only before a quote."""
    words: list[list[str]] = []
    quoted, between = False, True
    for piece in _ARGUMENT_PIECE.finditer(line):
        text = piece[0]
        if text.isspace() and not quoted:
            between = True
            continue
        if between:
            words.append([])
            between = False
        if piece[1] is not None:
            pairs, escaped = divmod(len(piece[1]), 2)
            text = "\\" * pairs + '"' * escaped
            if not escaped:
                quoted = not quoted
        words[-1].append(text)
    return ["".join(word) for word in words]


def join_arguments(words: Sequence[str]) -> str:
    return " ".join(f'"{word}"' if (" " in word and '"' not in word) or not word else word for word in words)


def check_not_downloaded(scan: Scan, path: str, cwd: str) -> bool:
    """`path` is about to be run or installed. False, with a gap, if it comes from the network."""
    if report_share(scan, path) or (scan.workspace.has_downloads and DOWNLOADED in read(scan, path, cwd)):
        scan.gap(GapKind.DOWNLOADED_CODE)
        return False
    return True


def run(scan: Scan, invocation: Invocation) -> str:
    """Start a program. Any program opens a share that it is given as a path."""
    program, *words = invocation.argv
    for word in words:
        if word.startswith("\\\\") and "\\" in word[2:]:
            report_share(scan, word)
    if not check_not_downloaded(scan, program, invocation.cwd):
        return DOWNLOADED
    program = slashed(program)
    if "/" not in program and program.lower().endswith((".bat", ".cmd", ".ps1")):
        program = f"./{program}" if scan.workspace.exists(program, invocation.cwd) else program
    if program.lower().removesuffix(".exe") == "ping":  # in Windows, `-n` takes a count and `-t` takes nothing
        words = [word for word in words if not re.fullmatch(r"[-/]\w|[0-9]{1,5}", word)]
    words = [slashed(word) if "\\" in word and _RELATIVE_PATH.fullmatch(word) else word for word in words]
    return scan.run(invocation.running(program, *words))


def open_with_shell(scan: Scan, invocation: Invocation) -> None:
    """`start` hands a URL to the browser, and runs anything else."""
    target = invocation.argv[0].removeprefix("microsoft-edge:")
    if endpoints.has_scheme(target) or target.lower().startswith("www."):
        scan.url(target, scheme="http")
    elif re.search(r"\.(?:txt|md|pdf|html?|png|jpe?g|csv|xlsx?|docx?|log|json|xml|zip|sln)$|[\\/.]$", target, re.I):
        report_share(scan, target)
    else:
        run(scan, invocation)
