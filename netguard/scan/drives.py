"""Paths on Windows, where one file has several spellings, and merely looking at a path may reach a server."""

import ntpath
import os
import re

from netguard.scan.values import DOWNLOADED

ON_WINDOWS = os.name == "nt"

# Git Bash, Cygwin and WSL each have a folder for a drive, and Cursor writes `/c:/`.
# `\\?\` only switches off Windows' own tidying.
_DRIVE = re.compile(r"(?:/cygdrive|/mnt|/)?/([a-z]):?(?:/|$)|[\\/]{2}[?.][\\/]([a-z]):[\\/]", re.I)
_OWN_DRIVE_AS_SHARE = re.compile(r"[\\/]{2}(?:[?.][\\/]UNC[\\/])?(?:localhost|127\.0\.0\.1)[\\/]([a-z])\$[\\/]", re.I)
_STREAM = re.compile(r":[^\\]*")  # `policy.yaml::$DATA` is the file itself
_TEMPORARY = re.compile(r"/tmp(?:/|$)")
_TWO_SLASHES = re.compile(r"[\\/]{2}")


def absolute(path: str, cwd: str, home: str) -> str:
    """As Windows spells it: `/c/proj/a.sh` is `C:\\proj\\a.sh`.

    A path on a share other than that of `cwd` or `home` starts with DOWNLOADED, so that it is never opened.
    """
    if path.startswith("/dev/"):
        return path
    path = ntpath.normpath(ntpath.join(with_drive(cwd, home), with_drive(path, home)))
    drive, rest = ntpath.splitdrive(path)
    if _TWO_SLASHES.match(path) and drive.lower() not in (ntpath.splitdrive(own)[0].lower() for own in (cwd, home)):
        return DOWNLOADED + path
    return (drive.upper() if len(drive) == 2 else drive) + _STREAM.sub("", rest)


def with_drive(path: str, home: str) -> str:
    if found := _DRIVE.match(path):
        return f"{found[1] or found[2]}:/{path[found.end() :]}"
    if found := _OWN_DRIVE_AS_SHARE.match(path):
        return f"{found[1]}:/{path[found.end() :]}"
    if found := _TEMPORARY.match(path):
        return ntpath.join(home, "AppData/Local/Temp", path[found.end() :].lstrip("/"))
    return path


def as_in_bash(path: str) -> str:
    """As `pwd` prints it, so that a script can take it apart at its slashes. Only on Windows does that change it."""
    if not ON_WINDOWS:
        return path
    return re.sub(r"^([a-z]):(?=/)", lambda drive: f"/{drive[1].lower()}", path.replace("\\", "/"), flags=re.I)
