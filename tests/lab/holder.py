"""Runs in new network and mount namespaces: furnishes them, then makes sockets there on request."""

import os
import socket
import subprocess
import sys
from pathlib import Path


def run(*command):
    subprocess.run(list(map(str, command)), check=True, close_fds=False)


def reveal(needed, stage):
    """Python may lie under a folder that only root can enter. Here that folder shows nothing but what is needed."""
    closed = {}
    for path in needed:
        if top := next((p for p in reversed([path, *path.parents]) if not p.stat().st_mode & 1), None):
            closed.setdefault(top, []).append(path)
    for number, (top, paths) in enumerate(closed.items()):
        (twin := stage / str(number)).mkdir()
        for path in paths:
            for part in path.iterdir() if path == top else [path]:
                (place := twin / part.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
                place.mkdir(exist_ok=True) if part.is_dir() else place.touch()
                run("mount", "--rbind", part, place)
        run("mount", "--rbind", twin, top)


def main(channel, etc, *addresses):
    os.umask(0o022)
    run("ip", "link", "set", "lo", "up")
    for address in addresses:
        run("ip", "address", "add", address, "dev", "lo")
    for file in Path(etc).iterdir():
        run("mount", "--bind", file, Path("/etc") / file.name)
    (stage := Path(etc).with_name("stage")).mkdir()
    needed = [sys.base_prefix, sys.prefix, Path(__file__).parents[2]]
    reveal([Path(path).resolve() for path in needed], stage)
    channel = socket.socket(fileno=int(channel))
    while request := channel.recv(2):
        with socket.socket(*request) as made:
            socket.send_fds(channel, [b"."], [made.fileno()])


main(*sys.argv[1:])
