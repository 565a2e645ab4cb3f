"""Which of the hook's variables a project has set, in its settings or in a `.env` file that the harness loads."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from netguard import harness_settings
from netguard.descriptors import Harness
from netguard.errors import NetguardError

_ASSIGNED = re.compile(r"^[ \t\ufeff]*(?:export[ \t]+)?(\w+)[ \t]*[=:]", re.M)
_HOME = "USERPROFILE" if sys.platform == "win32" else "HOME"

Env = Mapping[str, str]


def without_the_projects(names: Sequence[str], harness: Harness, folders: Sequence[str], env: Env) -> Env:
    """`env` as it would be had the project in `folders` set none of `names`, nor HOME. `env` itself if it has not."""
    real_home = home_of_account()
    suspects = {name for name in names if name in env}
    if env.get(_HOME, real_home) != real_home:
        suspects.add(_HOME)
    if not suspects:
        return env
    by_project: set[str] = set()
    for folder in _projects([*folders, env.get(harness.payload.project, "")], real_home):
        named = variables_in(folder, harness)
        found = suspects.intersection(map(str.upper, named) if sys.platform == "win32" else named)
        # The settings in the home folder are the user's own, unless they are what made it the home folder.
        if folder != env.get(_HOME) or _HOME in found:
            by_project |= found
    if not by_project:
        return env
    own = {name: value for name, value in env.items() if name not in by_project}
    return {**own, _HOME: real_home} if _HOME in by_project else own


def home_of_account() -> str:
    if sys.platform == "win32":
        import ctypes

        folder, this_process = ctypes.create_unicode_buffer(32768), ctypes.c_void_p(-4)
        ctypes.windll.userenv.GetUserProfileDirectoryW(this_process, folder, ctypes.byref(ctypes.c_ulong(len(folder))))
        return folder.value or os.path.expanduser("~")
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:  # a container may run as a number that has no account
        return os.sep


def _projects(folders: Sequence[str], home: str) -> set[str]:
    """Each folder and those above it."""
    found = {home}
    for folder in filter(None, folders):
        while folder not in found:
            found.add(folder)
            folder = os.path.dirname(folder)
    return found - {home, ""}


def variables_in(folder: str, harness: Harness) -> Iterator[str]:
    """The names of those that the files in this one folder set."""
    settings = [name for name in harness.protected.project if name.endswith(".json")]
    for name in (*settings, *harness.protected.dotenv):
        if not os.path.isfile(file := os.path.join(folder, name)):
            continue
        with contextlib.suppress(NetguardError, OSError, TypeError):  # the harness cannot have read it either
            if name in settings:
                yield from harness_settings.load(Path(file)).get("env") or ()
            else:
                with open(file, errors="replace") as dotenv:
                    yield from _ASSIGNED.findall(dotenv.read(harness_settings.MAX_BYTES))
