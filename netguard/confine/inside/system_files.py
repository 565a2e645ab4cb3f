"""What is read from the system before the namespaces are made: the files to replace, and the sockets to cover."""

import contextlib
import glob
import os
import re
import socket
import stat
from collections.abc import Iterator

NO_DOMAIN = "netguard.invalid"  # no name under it exists

# A line of /etc/hosts that names this machine, or that shuts a name off.
_OWN_NAMES = re.compile(rb"(?m)^[ \t]*(?:127\.[\d.]+|0\.0\.0\.0|::1?)[ \t].*")


def replacements() -> dict[str, bytes]:
    """What stands in for each system file. Call it outside, where the user's name can still be looked up."""
    files = {
        "/etc/resolv.conf": _resolver_settings(),
        "/etc/hosts": own_hosts(),
        "/etc/nsswitch.conf": re.sub(rb"(?m)^\s*hosts:.*", b"hosts: files dns", _read("/etc/nsswitch.conf")),
    }
    files |= _own_account() | dict(_ssh_includes("/etc/ssh/ssh_config", set()))
    return {path: content for path, content in files.items() if os.path.isfile(path)}


def outside_sockets() -> set[str]:
    """Call it outside. A socket that a container was handed is not in the kernel's list, hence the walk."""
    listed = {os.fsdecode(path) for path in re.findall(rb"(?m)^(?:\S+ +){7}(/.*)$", _read("/proc/net/unix"))}
    for folder, folders, names in os.walk("/run"):
        listed.update(os.path.join(folder, name) for name in names)
        if folder.count("/") >= 4 or folder == "/run/media":
            folders.clear()
    return {os.path.realpath(path) for path in listed if is_socket(path)}


def own_hosts() -> bytes:
    """Other machines' names are left out, so that each is asked of netguard, which then knows it by its address."""
    lines = _OWN_NAMES.findall(_read("/etc/hosts"))
    named = set(b" ".join(line.partition(b"#")[0] for line in lines).split())
    # git and Java look up the machine's own name.
    lines += [b"127.0.0.1 " + name for name in (b"localhost", os.fsencode(socket.gethostname())) if name not in named]
    return b"\n".join([*lines, b""])


def _resolver_settings() -> bytes:
    """With no `search`, glibc tries a refused name again under the machine's domain, and with `search .` as it is."""
    search = f"search {NO_DOMAIN}\n" if "." in socket.gethostname() else ""
    return f"nameserver 127.0.0.1\n{search}options timeout:30 attempts:1\n".encode()


def _own_account() -> dict[str, bytes]:
    """A directory service answers over a socket that is closed inside, and ssh stops if it finds no user."""
    import pwd

    accounts = _read("/etc/passwd")
    if re.search(rb"(?m)^[^:]*:[^:]*:%d:" % os.geteuid(), accounts):
        return {}
    with contextlib.suppress(KeyError):
        return {"/etc/passwd": os.fsencode(":".join(map(str, pwd.getpwuid(os.geteuid())))) + b"\n" + accounts}
    return {}


def _ssh_includes(path: str, seen: set[str]) -> Iterator[tuple[str, bytes]]:
    """Root's files seem to be nobody's inside, and ssh refuses an included file of another owner. A copy is ours."""
    for patterns in re.findall(rb"(?im)^[ \t]*include[ \t=]+(.*)", _read(path)):
        for pattern in os.fsdecode(patterns).replace('"', "").split():
            for included in sorted(set(glob.glob(os.path.join("/etc/ssh", pattern))) - seen):
                seen.add(included)
                yield included, _read(included)
                yield from _ssh_includes(included, seen)


def is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError:
        return False


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
