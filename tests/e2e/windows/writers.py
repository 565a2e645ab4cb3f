"""Runs under Windows. Several processes write one log, while this one holds its first file open as `tail` would."""

import json
import multiprocessing
import sys

from netguard import Guard, paths
from netguard.audit import segments

WRITERS, CALLS = json.load(sys.stdin) if __name__ == "__main__" else (0, 0)


def write(name, calls):
    guard = Guard.load()
    for number in range(calls):
        decision = guard.check("web_fetch", {"url": f"https://{name}-{number}.ok.example.com/"})
        assert not decision.blocked, decision.message


if __name__ == "__main__":
    write("first", 1)
    *_, live = segments.find([segments.spool_path(None, paths.state_dir())])
    with live.open():
        writers = [multiprocessing.Process(target=write, args=(f"w{name}", CALLS)) for name in range(WRITERS)]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
    print(json.dumps([writer.exitcode for writer in writers]))
