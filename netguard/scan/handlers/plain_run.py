"""Whether a `netguard` in a call is the installed one, started so that it loads the policy which the hook has.

Only then may the hook leave a decision to it. `PATH=.:$PATH netguard run -- ...` may start anything, and
`sudo netguard run -- ...` loads root's policy. The guard checks the folder and the policy.
"""

import functools
import os
import re
import sys
import sysconfig
from collections.abc import Iterable

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.values import is_known

# Variables that choose the program, its Python and libraries, its policy and state, or the way out of its proxy.
_STEERING = re.compile(
    r"NETGUARD|PYTHON|_?_?PYVENV|PYENV|ASDF|MISE|LD_|DYLD_|GCONV|GLIBC|XDG_|SSL|OPENSSL|BASH_|RES_OPTIONS"
    r"|(?:PATH|PATHEXT|HOME|USER|LOGNAME|USERPROFILE|(?:LOCAL)?APPDATA|TMPDIR|ENV|HOSTALIASES|LOCALDOMAIN|.*_PROXY)$",
    re.I,
)
# Programs that start a command as the same user, on the same files and by the same PATH.
_PLAIN_STARTERS = frozenset(
    "bash sh dash zsh env time timeout nice nohup setsid stdbuf ionice xargs command exec pwsh powershell".split()
)
_STARTUP_FILES = (".bashrc", ".bash_aliases", ".bash_profile", ".profile", ".zshenv", ".zprofile", ".zshrc")
_DEFINITION = re.compile(
    r"""(?:[\s'"]netguard=|function\s+netguard(?![\w.-])|(?<![\w-])netguard *\(\)|hash -p \S+ netguard)"""
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.M)
_ASSIGNED = re.compile(r"(?<![\w$-])(\w+)\+?=")
_USUAL_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:(PATH|PYTHONHOME)="\$\{?_OLD_VIRTUAL_\1(?::-)?\}?"|PATH="\$VIRTUAL_ENV/"?bin"?:\$PATH")$""", re.M
)
_RUNS_MORE = re.compile(r"(?:^|[;&|({]|\b(?:then|else|do) )[ \t]*(?:source|\.|eval|enable|trap|read|printf -v) ", re.M)
_ENVIRONMENT_FOLDER = re.compile(r"""(?<!\w)VIRTUAL_ENV=["']?(/[^"'\n]*)""")


def is_genuine(scan: Scan, invocation: Invocation) -> bool:
    starters = [os.path.basename(program) for program in scan.programs[:-1]]
    return (
        _PLAIN_STARTERS.issuperset(starters)
        and not _may_be_redefined(scan)
        and not _is_steered(scan, invocation)
        and _is_installed_program(scan, invocation)
    )


def _may_be_redefined(scan: Scan) -> bool:
    """A front end follows what the call itself defines. The agent's shell also has what it inherits and starts with."""
    if not all(_is_plain_activation(scan, path) for path in scan.unread_setups):
        return True
    if scan.inherited.names("BASH_FUNC_netguard"):
        return True
    return any(_DEFINITION.search(scan.workspace.read_large(f"~/{name}", "/") or "") for name in _STARTUP_FILES)


def _is_plain_activation(scan: Scan, path: str) -> bool:
    """A virtual environment's script, which only puts its own folder first on the PATH."""
    workspace = scan.workspace
    text = workspace.read(path, "/") if path.endswith("/bin/activate") and workspace.is_untouched(path, "/") else None
    if not text or not is_known(text) or _DEFINITION.search(text):
        return False
    code = _COMMENT.sub("", text)
    steering = (name for name in _ASSIGNED.findall(_USUAL_ASSIGNMENT.sub("", code)) if _STEERING.match(name))
    if any(steering) or _RUNS_MORE.search(code):
        return False
    folders = [os.path.dirname(path), *(f"{root}/bin" for root in _ENVIRONMENT_FOLDER.findall(code))]
    return all(_is_first_own(scan, [os.path.join(folder, "netguard")]) is not False for folder in folders)


def _is_steered(scan: Scan, invocation: Invocation) -> bool:
    now, before = invocation.env, scan.inherited
    for name in {*now.names(), *before.names()}:
        if not is_known(name) or (_STEERING.match(name) and now.get(name) != before.get(name)):
            return True
    return False


def _is_installed_program(scan: Scan, invocation: Invocation) -> bool:
    """The first file that the name can mean is netguard's own. If there is none, the command fails."""
    workspace, program = scan.workspace, invocation.argv[0]
    if os.path.basename(program) not in ("netguard", "netguard.exe"):
        return False
    folders = [""] if "/" in program else (invocation.env.get("PATH") or os.defpath).split(os.pathsep)
    is_own = _is_first_own(scan, (workspace.resolve(os.path.join(one, program), invocation.cwd) for one in folders))
    return "/" not in program if is_own is None else is_own


def _is_first_own(scan: Scan, paths: Iterable[str]) -> bool | None:
    """None if none of these files exists."""
    workspace = scan.workspace
    for path in paths:
        is_changed = path in workspace.changes or os.path.dirname(path) in workspace.changes
        if not is_known(path) or is_changed or not workspace.is_untouched(path, "/"):
            return False
        if workspace.exists(path, "/"):
            return _is_own_file(scan, path)
    return None


def _is_own_file(scan: Scan, path: str) -> bool:
    """A version manager such as pyenv starts it through a stub, in a folder of the home folder."""
    folder = os.path.dirname(scan.workspace.real_path(path, "/"))
    is_stub = os.path.basename(folder) == "shims" and folder.startswith(os.path.join(scan.workspace.home, "."))
    return is_stub or folder in script_folders()


@functools.cache
def script_folders() -> frozenset[str]:
    """Where an installer puts the commands of this Python's packages."""
    own_user = sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    is_in_user_site = os.path.realpath(__file__).startswith(
        os.path.dirname(os.path.realpath(own_user)) + os.sep + "lib"
    )
    folders = [own_user] if is_in_user_site else [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
    return frozenset(map(os.path.realpath, folders))
