"""The names that this machine's hosts file gives to the machine itself."""

import functools

from netguard import hosts
from netguard.scan.workspace import Workspace

PATH = "/etc/hosts"

# Block lists map public names to loopback too, and a proxy or a program with its own resolver would still reach those.
_PRIVATE_ENDINGS = (".test", ".local", ".localdomain", ".internal")


def means_this_machine(workspace: Workspace, host: str) -> bool:
    if ("." in host or ":" in host) and not host.endswith(_PRIVATE_ENDINGS):
        return False
    if hosts.is_loopback(host) or PATH in workspace.changes:
        return False
    return host in _loopback_names(workspace.read_large(PATH, "/") or "")


@functools.lru_cache(1)
def _loopback_names(content: str) -> frozenset[str]:
    near: set[str] = set()
    far: set[str] = set()
    for line in content.lower().splitlines():
        address, *names = line.partition("#")[0].split() or [""]
        is_loopback = address == "::1" or address.startswith("127.")
        (near if is_loopback else far).update(names)
    return frozenset(near - far)
