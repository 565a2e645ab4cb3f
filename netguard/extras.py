"""The optional libraries, and the command that adds them to this very installation."""

import importlib.metadata
import importlib.util
import os
import re
import shlex
import subprocess
import sys

from netguard.errors import NetguardError

_MODULES = {"mcp": "mcp", "parquet": "pyarrow"}


def require(extra: str, purpose: str) -> None:
    """Raises NetguardError, with the command to run, if the extra is missing."""
    if not importlib.util.find_spec(_MODULES[extra]):
        raise NetguardError(f"{purpose} needs the `{extra}` extra. To add it, run: {install_command(extra)}")


def install_command(extra: str) -> str:
    """It names the extra's own libraries: `netguard[EXTRA]` would fetch whatever an index has under our name."""
    if _has("pipx_metadata.json"):
        installer = ["pipx", "inject", os.path.basename(sys.prefix)]
    elif importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    elif _is_made_by_uv():
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        installer = ["pip", "--python", sys.executable, "install"]
    words = [*installer, *_requirements(extra)]
    return subprocess.list2cmdline(map(_without_version, words)) if os.name == "nt" else shlex.join(words)


def _requirements(extra: str) -> list[str]:
    try:
        declared = importlib.metadata.requires("netguard") or []
    except importlib.metadata.PackageNotFoundError:
        declared = []
    marker = re.compile(rf"""extra == ["']{extra}["']""")
    return [line.partition(";")[0].strip() for line in declared if marker.search(line)] or [_MODULES[extra]]


def _has(name: str) -> bool:
    return os.path.exists(os.path.join(sys.prefix, name))


def _is_made_by_uv() -> bool:
    if not _has("pyvenv.cfg"):
        return False
    with open(os.path.join(sys.prefix, "pyvenv.cfg"), errors="replace") as settings:
        return any(line.startswith("uv = ") for line in settings)


def _without_version(word: str) -> str:
    """To cmd, `>=2` is a redirect."""
    return word.partition(">=")[0]
