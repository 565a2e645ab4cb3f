"""The ways out that a network namespace leaves open, closed by Landlock and seccomp."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterable

from netguard.confine.inside import kernel
from netguard.confine.inside.kernel import Abi, Machine

_REFER, _RESOLVE_UNIX = 1 << 13, 1 << 16
_FIRST_ABI_WITH_SOCKETS = 9

_X32_CALLS = 0x40000000
_AF_UNIX, _AF_VSOCK, _DATAGRAM, _RAW, _TIOCSTI, _TIOCLINUX = 1, 40, 2, 3, 0x5412, 0x541C
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_UNSHARE_FLAGS, _OPEN_TREE_FLAGS, _FSMOUNT_FLAGS = 0x7E070F80, 0x89901, 0x1
_SET_FILTER, _NEW_LISTENER, _IGNORE_SIGNALS_ONCE_SEEN = 1, 8, 32
_INTERNET_ADDRESS_SIZES = (16, 28, 128)  # sockaddr_in, sockaddr_in6 and sockaddr_storage

Program = list[tuple[int, int, int, int]]  # classic BPF: code, jump if true, jump if false, operand

_ALLOW: Program = [(_RETURN, 0, 0, 0x7FFF0000)]
_ASK_INIT: Program = [(_RETURN, 0, 0, 0x7FC00000)]


def landlock_closes_sockets() -> bool:
    try:
        return kernel.call("syscall", kernel.LANDLOCK_CREATE_RULESET, None, 0, 1) >= _FIRST_ABI_WITH_SOCKETS
    except OSError:
        return False


def apply_landlock(open_sockets: Iterable[str]) -> None:
    """Only these Unix sockets, and those that the command makes itself, can be reached."""
    handled = struct.pack("=Q", _REFER | _RESOLVE_UNIX)
    ruleset = kernel.call("syscall", kernel.LANDLOCK_CREATE_RULESET, handled, 8, 0, about="Landlock")
    # Any ruleset forbids renames between folders unless it grants them.
    for path, right in [("/", _REFER), *((path, _RESOLVE_UNIX) for path in open_sockets)]:
        beneath = struct.pack("=Qi", right, os.open(path, os.O_PATH))
        kernel.call("syscall", kernel.LANDLOCK_ADD_RULE, ruleset, 1, beneath, 0, about="Landlock")
    kernel.call("syscall", kernel.LANDLOCK_RESTRICT_SELF, ruleset, 0, about="Landlock")


def refusing_program(refuse_unix: bool) -> bytes:
    """The filter that the confinement rests on."""
    program: Program = []
    for abi in kernel.machine().abis:
        program += _when(_ARCH_AT, abi.arch, _rules(abi, refuse_unix) + _ALLOW)
    return _pack(program + _fail(errno.ENOSYS))


def asking_program(has_landlock: bool) -> bytes:
    """The filter that shows some calls to the init process first: see `calls`."""
    machine = kernel.machine()
    # A filter cannot read an address, but its size tells most connections that are not to a Unix socket.
    passing = [step for size in _INTERNET_ADDRESS_SIZES for step in _when(_ARGUMENTS_AT + 16, size, _ALLOW)]
    rules = _when(_NUMBER_AT, machine.connect, passing + _ASK_INIT) + _when(_NUMBER_AT, machine.listen, _ASK_INIT)
    if has_landlock:
        for number in _mounting_calls(machine):
            rules += _when(_NUMBER_AT, number, _ASK_INIT)
    return _pack(_when(_ARCH_AT, machine.abis[0].arch, rules) + _ALLOW)


def apply_seccomp(program: bytes) -> None:
    _install(program, 0)


def apply_asking(program: bytes) -> int | None:
    """The descriptor on which the calls arrive. None if the kernel is too old, or another process has that place."""
    for flags in (_NEW_LISTENER | _IGNORE_SIGNALS_ONCE_SEEN, _NEW_LISTENER):
        try:
            return _install(program, flags)
        except OSError:
            continue
    return None


def _install(program: bytes, flags: int) -> int:
    steps = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    return kernel.call("syscall", kernel.machine().seccomp, _SET_FILTER, flags, described, about="seccomp")


def _mounting_calls(machine: Machine) -> tuple[int, ...]:
    return machine.mount, machine.umount2, machine.pivot_root, kernel.MOVE_MOUNT, kernel.LANDLOCK_RESTRICT_SELF


def _pack(program: Program) -> bytes:
    return b"".join(struct.pack("=HBBI", *step) for step in program)


def _rules(abi: Abi, refuse_unix: bool) -> Program:
    rules: Program = [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _X32_CALLS), *_fail(errno.ENOSYS)]
    # io_uring makes sockets unseen by this filter; `request_key` can have the host resolve a name.
    for number in (kernel.IO_URING_SETUP, abi.request_key):
        rules += _when(_NUMBER_AT, number, _fail(errno.ENOSYS))
    rules += _refuse(abi.socket, 0, _AF_VSOCK)  # reaches the hypervisor from any namespace
    rules += _refuse(abi.ioctl, 1, _TIOCSTI) + _refuse(abi.ioctl, 1, _TIOCLINUX)  # types into the user's shell
    if abi.socketcall:  # its `socket` and `socketpair` keep their arguments where a filter cannot look
        rules += _refuse(abi.socketcall, 0, 1) + _refuse(abi.socketcall, 0, 8)
    if refuse_unix:  # a datagram pair can send to any named socket
        rules += _refuse(abi.socket, 0, _AF_UNIX)
        rules += _refuse(abi.socketpair, 1, _DATAGRAM, 0xF) + _refuse(abi.socketpair, 1, _RAW, 0xF)
    return rules + _only_copied_mount_namespaces(abi)


def _only_copied_mount_namespaces(abi: Abi) -> Program:
    """Newer flags make a namespace without the mounts that hold netguard's folders in place. Act as Linux 6 does."""
    rules = _when(_NUMBER_AT, kernel.CLONE3, _fail(errno.ENOSYS))  # a filter cannot see its flags; callers use `clone`
    for number, argument, known in (
        (abi.unshare, 0, _UNSHARE_FLAGS),
        (kernel.OPEN_TREE, 2, _OPEN_TREE_FLAGS),
        (kernel.OPEN_TREE_ATTR, 2, _OPEN_TREE_FLAGS),
        (kernel.FSMOUNT, 1, _FSMOUNT_FLAGS),
    ):
        has_only_known = _when(_ARGUMENTS_AT + 8 * argument, 0, _ALLOW, mask=0xFFFFFFFF & ~known)
        rules += _when(_NUMBER_AT, number, has_only_known + _fail(errno.EINVAL))
    return rules


def _refuse(number: int, argument: int, value: int, mask: int = 0xFFFFFFFF) -> Program:
    return _when(_NUMBER_AT, number, _when(_ARGUMENTS_AT + 8 * argument, value, _fail(errno.EPERM), mask))


def _when(offset: int, value: int, then: Program, mask: int = 0xFFFFFFFF) -> Program:
    return [(_LOAD, 0, 0, offset), (_AND, 0, 0, mask), (_IF_EQUAL, 0, len(then), value), *then]


def _fail(number: int) -> Program:
    return [(_RETURN, 0, 0, 0x00050000 | number)]
