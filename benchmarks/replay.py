"""Replay real commands in real checkouts: python benchmarks/replay.py CHECKOUTS CALLS.jsonl... [--show]

CHECKOUTS is a folder of git checkouts. Each line of a CALLS file is one command, in the order in which it was run:

    checkout   the name of its folder in CHECKOUTS
    command    the text; `root`, if given, is the path at which the checkout lay, and `cwd` a folder inside it
    kind       `task` (an agent fixes one bug), `session` (any other agent's work) or `guide` (a contributor guide)
    task       the name that the calls of one task or session share
    writes     the files that it leaves behind, with their text; `edits` lists those that it changes in some way
    reaches    true if it really goes beyond registries, GitHub and this machine, so that a refusal is right

No command is run. The files that a task writes are put in place after each call, and put back when the task ends.
The policy enforces, and allows what a developer would allow on the first day. Times are processor time.
"""

import argparse
import contextlib
import gc
import itertools
import json
import os
import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from netguard import Guard

PACKS = "github python node go rust ruby java dotnet containers".split()
POLICY = {"mode": "enforce", "allow": [*(f"pack:{name}" for name in PACKS), "registry:apt"]}
STARTS_PYTHON = re.compile(r"(?:^|[\s;&|(/])python[\d.]*\s|^\S+\.py\b", re.M)
LARGE_PROJECT = 100  # Python files


class Result(NamedTuple):
    call: dict
    refusal: str
    seconds: float
    starts_python: bool

    @property
    def is_wrong(self):
        return bool(self.refusal) and not self.call.get("reaches")


@contextlib.contextmanager
def changing(top):
    """Gives a function that applies a call's changes, all of which are undone at the end."""
    before = {}

    def put(name, text=None):
        path = top / name
        if not path.parent.is_dir() or path.is_dir() or not path.resolve().is_relative_to(top):
            return
        old = path.read_bytes() if path.exists() else None
        before.setdefault(path, old)
        if text is not None:
            path.write_text(text, errors="replace")
        elif old is not None:
            path.write_bytes(old + b"\n")

    def apply(call):
        for name, text in call.get("writes", {}).items():
            put(name, text)
        for name in call.get("edits", ()):
            put(name)

    try:
        yield apply
    finally:
        for path, content in before.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(content)


def replay(guard, checkouts, calls, env):
    is_large = {}
    for (name, _), task in itertools.groupby(calls, lambda call: (call["checkout"], call.get("task"))):
        top = (checkouts / name).resolve()
        if name not in is_large:
            is_large[name] = len(list(itertools.islice(top.rglob("*.py"), LARGE_PROJECT))) == LARGE_PROJECT
        with changing(top) as apply:
            for call in task:
                command = call["command"].replace(call["root"], str(top)) if "root" in call else call["command"]
                cwd = top / call.get("cwd", ".")
                started = time.process_time()
                decision = guard.check("bash", {"command": command}, cwd=str(cwd if cwd.is_dir() else top), env=env)
                seconds = time.process_time() - started
                starts_python = is_large[name] and bool(STARTS_PYTHON.search(command))
                yield Result(call, decision.message if decision.blocked else "", seconds, starts_python)
                apply(call)


def share(results):
    wrong = sum(result.is_wrong for result in results)
    return f"{wrong / max(len(results), 1):.2%} ({wrong} of {len(results):,})"


def summarise(results):
    calls = [result for result in results if result.call["kind"] != "guide"]
    guides = [result for result in results if result.call["kind"] == "guide"]
    tasks = [result for result in calls if result.call["kind"] == "task"]
    names, met = ({one.call["task"] for one in group} for group in (tasks, [one for one in tasks if one.is_wrong]))
    times = sorted(result.seconds * 1000 for result in results)
    rows = {
        "Wrongly refused, all calls": share(calls),
        "Wrongly refused, calls that start Python in a large project": share([c for c in calls if c.starts_python]),
        "Bug-fixing tasks that met a wrong refusal": f"{len(met)} of {len(names)}",
        "Wrongly refused, commands from contributor guides": share(guides),
        "Scan time, median; 99th percentile; slowest": "; ".join(
            f"{times[int(part * (len(times) - 1))]:.1f} ms" for part in (0.5, 0.99, 1)
        ),
    }
    for label, figure in rows.items():
        print(f"{label:62} {figure}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("calls", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="list each wrong refusal, and the slowest calls")
    options = parser.parse_args()
    calls = [json.loads(line) for file in options.calls for line in file.read_text().split("\n") if line.strip()]
    gc.freeze()  # or each full collection would be charged for going through the calls
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "NETGUARD_HOME": f"{home}/state", "PATH": os.defpath, "USER": "dev"}
        os.environ.update(env)
        (policy := Path(home, "policy.yaml")).write_text(json.dumps(POLICY))
        results = list(replay(Guard.load(policy), options.checkouts, calls, env))
    if options.show:
        for result in filter(lambda result: result.is_wrong, results):
            print(json.dumps({"id": result.call.get("id"), "command": result.call["command"], "why": result.refusal}))
        for result in sorted(results, key=lambda result: result.seconds)[-15:]:
            print(f"{result.seconds * 1000:.0f} ms in {result.call['checkout']}: {result.call['command'][:80]!r}")
    summarise(results)


if __name__ == "__main__":
    main()
