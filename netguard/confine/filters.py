"""The ways out that a network namespace leaves open, closed by Landlock and seccomp."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterable
from typing import NamedTuple

from netguard.confine import kernel

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_REFER, _RESOLVE_UNIX = 1 << 13, 1 << 16
_FIRST_ABI_WITH_SOCKETS = 9


def landlock_closes_sockets() -> bool:
    try:
        return kernel.call("syscall", _CREATE_RULESET, None, 0, 1) >= _FIRST_ABI_WITH_SOCKETS
    except OSError:
        return False


def apply_landlock(open_sockets: Iterable[str]) -> None:
    """Only these Unix sockets, and those that the command makes itself, can be reached."""
    ruleset = kernel.call("syscall", _CREATE_RULESET, struct.pack("=Q", _REFER | _RESOLVE_UNIX), 8, 0, about="Landlock")
    # Any ruleset forbids renames between folders unless it grants them.
    for path, right in [("/", _REFER), *((path, _RESOLVE_UNIX) for path in open_sockets)]:
        beneath = struct.pack("=Qi", right, os.open(path, os.O_PATH))
        kernel.call("syscall", _ADD_RULE, ruleset, 1, beneath, 0, about="Landlock")
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0, about="Landlock")


class Abi(NamedTuple):
    """An AUDIT_ARCH value, and its numbers for the system calls that matter."""

    arch: int
    socket: int
    socketpair: int
    ioctl: int
    request_key: int
    socketcall: int | None = None


_ABIS = {
    "x86_64": (Abi(0xC000003E, 41, 53, 16, 249), Abi(0x40000003, 359, 360, 54, 287, socketcall=102)),
    "aarch64": (Abi(0xC00000B7, 198, 199, 29, 218), Abi(0x40000028, 281, 288, 54, 310)),
    "riscv64": (Abi(0xC00000F3, 198, 199, 29, 218),),
}
_IO_URING_SETUP, _X32_CALLS = 425, 0x40000000
_AF_UNIX, _AF_VSOCK, _DATAGRAM, _RAW, _TIOCSTI, _TIOCLINUX = 1, 40, 2, 3, 0x5412, 0x541C
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000

Program = list[tuple[int, int, int, int]]  # classic BPF: code, jump if true, jump if false, operand


def seccomp_program(refuse_unix: bool) -> bytes:
    if (machine := os.uname().machine) not in _ABIS:
        raise OSError(errno.ENOSYS, f"netguard has no system call filter for {machine}", "seccomp")
    program: Program = []
    for abi in _ABIS[machine]:
        program += _when(_ARCH_AT, abi.arch, [*_rules(abi, refuse_unix), (_RETURN, 0, 0, _ALLOW)])
    return b"".join(struct.pack("=HBBI", *step) for step in program + _fail(errno.ENOSYS))


def apply_seccomp(program: bytes) -> None:
    steps = ctypes.create_string_buffer(program)
    kernel.prctl(kernel.SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(steps)))


def _rules(abi: Abi, refuse_unix: bool) -> Program:
    rules: Program = [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _X32_CALLS), *_fail(errno.ENOSYS)]
    # io_uring makes sockets unseen by this filter; `request_key` can have the host resolve a name.
    for number in (_IO_URING_SETUP, abi.request_key):
        rules += _when(_NUMBER_AT, number, _fail(errno.ENOSYS))
    rules += _refuse(abi.socket, 0, _AF_VSOCK)  # reaches the hypervisor from any namespace
    rules += _refuse(abi.ioctl, 1, _TIOCSTI) + _refuse(abi.ioctl, 1, _TIOCLINUX)  # types into the user's shell
    if abi.socketcall:  # its `socket` and `socketpair` keep their arguments where a filter cannot look
        rules += _refuse(abi.socketcall, 0, 1) + _refuse(abi.socketcall, 0, 8)
    if refuse_unix:  # a datagram pair can send to any named socket
        rules += _refuse(abi.socket, 0, _AF_UNIX)
        rules += _refuse(abi.socketpair, 1, _DATAGRAM, 0xF) + _refuse(abi.socketpair, 1, _RAW, 0xF)
    return rules


def _refuse(number: int, argument: int, value: int, mask: int = 0xFFFFFFFF) -> Program:
    return _when(_NUMBER_AT, number, _when(_ARGUMENTS_AT + 8 * argument, value, _fail(errno.EPERM), mask))


def _when(offset: int, value: int, then: Program, mask: int = 0xFFFFFFFF) -> Program:
    return [(_LOAD, 0, 0, offset), (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(then), value), *then]


def _fail(number: int) -> Program:
    return [(_RETURN, 0, 0, _ERRNO | number)]
