"""The calls to Windows that Python does not wrap. Part of the hook's client."""

import _winapi
import ctypes
import sys
from ctypes import byref, c_ulong, c_void_p, c_wchar_p

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)

_TOKEN_QUERY, _TOKEN_USER, _TOKEN_INTEGRITY_LEVEL = 8, 1, 25
_KERNEL_OBJECT, _OWNER = 6, 1
_QUERY_PROCESS = 0x1000


class _Attributes(ctypes.Structure):
    _fields_ = (("size", c_ulong), ("descriptor", c_void_p), ("inherits", ctypes.c_int))


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def _sid_text(sid: c_void_p) -> str:
    text = c_wchar_p()
    _check(_security.ConvertSidToStringSidW(sid, byref(text)))
    try:
        return str(text.value)
    finally:
        _kernel.LocalFree(text)


def _of_this_process(kind: int) -> str:
    token, answer = c_void_p(), (c_void_p * 32)()  # it starts with a pointer to a SID, which follows in the same buffer
    _check(_security.OpenProcessToken(c_void_p(_winapi.GetCurrentProcess()), _TOKEN_QUERY, byref(token)))
    try:
        _check(_security.GetTokenInformation(token, kind, answer, ctypes.sizeof(answer), byref(c_ulong())))
        return _sid_text(c_void_p(answer[0]))
    finally:
        _kernel.CloseHandle(token)


def account() -> str:
    return _of_this_process(_TOKEN_USER)


def integrity_level() -> str:
    """It is higher in a terminal that runs as administrator, and lower in some sandboxes."""
    return _of_this_process(_TOKEN_INTEGRITY_LEVEL)


def owner(handle: int) -> str:
    """Only an administrator can make an object that another account owns."""
    sid, descriptor = c_void_p(), c_void_p()
    parts = (byref(sid), None, None, None, byref(descriptor))
    if error := _security.GetSecurityInfo(c_void_p(handle), _KERNEL_OBJECT, _OWNER, *parts):
        raise ctypes.WinError(error)
    try:
        return _sid_text(sid)
    finally:
        _kernel.LocalFree(descriptor)


def security_attributes(sddl: str) -> ctypes.Structure:
    """For an object with these rights. The descriptor is never freed."""
    descriptor = c_void_p()
    _check(_security.ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, 1, byref(descriptor), None))
    return _Attributes(ctypes.sizeof(_Attributes), descriptor, False)


def server_of(pipe: int) -> int:
    process = c_ulong()
    _check(_kernel.GetNamedPipeServerProcessId(c_void_p(pipe), byref(process)))
    return process.value


def processor_time(process: int) -> int:
    handle = _winapi.OpenProcess(_QUERY_PROCESS, False, process)
    try:
        started, ended, in_kernel, in_user = (ctypes.c_uint64() for _ in range(4))
        _check(_kernel.GetProcessTimes(c_void_p(handle), *map(byref, (started, ended, in_kernel, in_user))))
        return in_kernel.value + in_user.value
    finally:
        _winapi.CloseHandle(handle)
