"""The system calls that Python 3.11 does not offer."""

import contextlib
import ctypes
import errno
import functools
import os
import struct
from typing import NamedTuple

NEW_MOUNT, NEW_USER, NEW_PID, NEW_NET = 0x20000, 0x10000000, 0x20000000, 0x40000000
SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, DROP_CAPABILITY, SET_NO_NEW_PRIVS = 1, 4, 22, 24, 38

# Calls added since Linux 5.1 have one number on every machine.
IO_URING_SETUP, PIDFD_OPEN, CLONE3, PIDFD_GETFD = 425, 434, 435, 438
OPEN_TREE, MOVE_MOUNT, FSMOUNT, OPEN_TREE_ATTR = 428, 429, 432, 467
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446

_PAGE = 4096


class Abi(NamedTuple):
    """An AUDIT_ARCH value, and its numbers for the system calls that are refused."""

    arch: int
    socket: int
    socketpair: int
    ioctl: int
    request_key: int
    unshare: int
    socketcall: int | None = None


class Machine(NamedTuple):
    """The ABIs that a machine can run, its own first, and its own numbers for the calls that init looks at."""

    abis: tuple[Abi, ...]
    seccomp: int = 277
    connect: int = 203
    listen: int = 201
    mount: int = 40
    umount2: int = 39
    pivot_root: int = 41


_MACHINES = {
    "x86_64": Machine(
        (Abi(0xC000003E, 41, 53, 16, 249, 272), Abi(0x40000003, 359, 360, 54, 287, 310, socketcall=102)),
        seccomp=317,
        connect=42,
        listen=50,
        mount=165,
        umount2=166,
        pivot_root=155,
    ),
    "aarch64": Machine((Abi(0xC00000B7, 198, 199, 29, 218, 97), Abi(0x40000028, 281, 288, 54, 310, 337))),
    "riscv64": Machine((Abi(0xC00000F3, 198, 199, 29, 218, 97),)),
}


@functools.cache
def machine() -> Machine:
    if (name := os.uname().machine) not in _MACHINES:
        raise OSError(errno.ENOSYS, f"netguard has no system call filter for {name}", "seccomp")
    return _MACHINES[name]


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: "int | bytes | ctypes.Array[ctypes.c_char] | None", about: str = "") -> int:
    """Raises OSError, whose `filename` is `about` or the function."""
    result: int = getattr(_libc(), function)(*(ctypes.c_ulong(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), about or function)
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def open_descriptors() -> list[int]:
    """To close all, ask this. Where Python was built without `close_range`, `os.closerange` tries every number."""
    return [int(name) for name in os.listdir("/proc/self/fd")]


def close_all_but(*kept: int) -> None:
    for descriptor in set(open_descriptors()).difference(kept):
        with contextlib.suppress(OSError):  # one is that of the listing itself
            os.close(descriptor)


def read_memory(thread: int, address: int, size: int) -> bytes:
    """Up to a page, and less where the process's memory ends. /proc/PID/mem is closed for a hardened process."""
    buffer = ctypes.create_string_buffer(size)
    on_first_page = min(size, _PAGE - address % _PAGE)
    local = struct.pack("PN", ctypes.addressof(buffer), size)
    remote = struct.pack("PNPN", address, on_first_page, (address + on_first_page) % 2**64, size - on_first_page)
    count = call("process_vm_readv", thread, local, 1, remote, 2, 0)
    return buffer.raw[:count]


def enter_user_namespace(with_others: int = 0) -> None:
    """A new one, in which this process keeps its user and group."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", NEW_USER | with_others)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as setting:
            setting.write(text)
