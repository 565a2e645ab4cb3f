"""Whether `dotnet --version` succeeds. Build scripts download an SDK unless it does."""

import os
import re

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import settings, this_machine

_VERSION = re.compile(r"(\d{1,4})\.(\d{1,4})\.(\d{1,2})(\d\d)")  # major, minor, feature band and patch
_FIXED_PARTS = {"disable": 4, "patch": 3, "feature": 2, "minor": 1, "major": 0}  # by `rollForward`


def _parts(version: str) -> tuple[int, ...]:
    """Empty for a preview, which is never relied on."""
    found = _VERSION.fullmatch(version)
    return tuple(map(int, found.groups())) if found else ()


def is_ready(scan: Scan, invocation: Invocation) -> bool:
    """An SDK that `global.json` accepts surely lies beside the `dotnet` on the PATH."""
    workspace = scan.workspace
    if not (program := this_machine.find_program(scan, invocation, "dotnet")):
        return False
    sdks = workspace.glob("sdk/*/dotnet.dll", os.path.dirname(workspace.real_path(program, "/"))) or []
    installed = list(filter(None, (_parts(os.path.basename(os.path.dirname(path))) for path in sdks)))
    path = settings.nearest(scan, invocation.cwd, "global.json")
    asked = settings.table(settings.load(scan, path, "/", formats.as_json), "sdk") if path else {}
    if "paths" in asked:
        return False
    if "version" not in asked:
        return bool(installed)
    wanted = _parts(settings.string(asked, "version"))
    fixed = _FIXED_PARTS.get((settings.string(asked, "rollForward") or "patch").lower().removeprefix("latest"))
    if not wanted or fixed is None:
        return False
    return any(one >= wanted and one[:fixed] == wanted[:fixed] for one in installed)
