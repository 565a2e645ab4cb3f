"""Runs under Windows. Puts the resident and its pipe into the situation that is named, and prints what was seen."""

import _winapi
import ctypes
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from netguard.harness import boot
from netguard.resident import launch, server, transport
from netguard.resident.windows import pipe, system

ADDRESS = transport.address(os.environ)
STRANGER = "S-1-5-21-1-2-3-1001"
# Wine does not tell whether another process is at work, so a slow start would look like a hang.
PATIENT = (
    "from netguard.resident import client, deadlines; deadlines.PATIENCE = deadlines.DEADLINE = 100; client.main([])"
)
PAYLOAD = json.load(sys.stdin)


def hook(payload=PAYLOAD, command=(sys.executable, "-c", PATIENT)):
    done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True)
    return done.stdout.decode()


def resident():
    with transport.connect(ADDRESS, 30) as connection:
        return transport.peer(connection)


def as_if_listening(rights):
    """A pipe of the name that the address gives, as after the resident's death."""
    server.stop(os.environ)
    with open(ADDRESS, "wb") as file:
        file.write(ending := os.urandom(16))
    attributes = system.security_attributes(rights)
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
    name = pipe.name(ADDRESS, ending.hex())
    return pipe.Connection(_winapi.CreateNamedPipe(name, mode, 0, 1, 65536, 65536, 0, ctypes.addressof(attributes)), 1)


def race():
    server.stop(os.environ)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(hook, [PAYLOAD] * 4))
    first = resident()
    large = {**PAYLOAD, "unused": "x" * 3_000_000}
    return {"replies": [*replies, hook(large)], "is_kept": resident() == first, "stopped": server.stop(os.environ)}


def death_and_upgrade():
    replies, processes = [hook()], [resident()]
    launch.end(resident())
    replies.append(hook())
    processes.append(resident())
    os.utime(sys.modules["netguard"].__file__)
    replies.append(hook())
    processes.append(resident())
    return {"replies": replies, "residents": len(set(processes))}


def impostor():
    """The same pipe but for its owner, to show that the owner is what keeps the call from it."""
    heard = {}
    for owner, name in ((STRANGER, "stranger"), (system.account(), "self")):
        with as_if_listening(f"O:{owner}D:(A;;GA;;;WD)") as listening, ThreadPoolExecutor() as pool:
            connected = _winapi.ConnectNamedPipe(listening.handle, overlapped=True)
            reply = pool.submit(hook)
            connected.GetOverlappedResult(True)
            listening.settimeout(60)
            heard[name] = len(listening.recv(65536))
            listening.close()
            heard[f"reply after {name}"] = reply.result()
    return heard


def rights():
    """Of the resident's pipe, as the system reads them back. Wine stores a pipe's rights, but does not enforce them."""
    hook()
    security, descriptor, text = ctypes.WinDLL("advapi32"), ctypes.c_void_p(), ctypes.c_wchar_p()
    owner_and_access = 5
    with transport.connect(ADDRESS, 30) as connection:
        handle, parts = ctypes.c_void_p(connection.handle), [None] * 4
        assert security.GetSecurityInfo(handle, 6, owner_and_access, *parts, ctypes.byref(descriptor)) == 0
    to_text = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert to_text(descriptor, 1, owner_and_access, ctypes.byref(text), None)
    return text.value.replace(system.account(), "ME")


def endless_input():
    impatient = "from netguard.resident import client; client._STDIN_SECONDS = 1; client.main([])"
    with subprocess.Popen([sys.executable, "-c", impatient], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(PAYLOAD).encode())
        process.stdin.flush()
        process.wait(100)
        return process.stdout.read().decode()


def speed():
    """Seconds for each call, in turns."""
    hook()
    times = {"bare Python": [], "with the resident": [], "without": []}
    for _ in range(int(sys.argv[2]) + 1):
        for name, spent in times.items():
            os.environ["NETGUARD_RESIDENT"] = "0" if name == "without" else "1"
            start = time.perf_counter()
            reply = hook(
                command=[sys.executable, "-I", "-S", "-c", "print('deny')"] if "bare" in name else boot.command("hook")
            )
            spent.append(time.perf_counter() - start)
            assert "deny" in reply
    return {name: spent[1:] for name, spent in times.items()}


print(json.dumps(globals()[sys.argv[1]]()))
