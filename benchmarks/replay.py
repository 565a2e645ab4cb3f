"""Replay real commands in real checkouts: python benchmarks/replay.py CHECKOUTS CALLS.jsonl... [--show]

CHECKOUTS is a folder of git checkouts. Each line of a CALLS file is one command, in the order in which it was run:

    checkout   the name of its folder in CHECKOUTS; `commit`, if given, is checked out there when the task starts
    command    the text; `root`, if given, is the path at which the checkout lay, and `cwd` a folder inside it
    kind       `task` (an agent fixes one bug), `session` (any other agent's work) or `guide` (a contributor guide)
    task       the name that the calls of one task or session share
    changes    what the agent does to files before its next command. Each has a `file` and its `new` text, or the `new`
               text that replaces an `old` one. A line may hold only changes, and no command
    reaches    true if it really goes beyond registries, GitHub and this machine, so that a refusal is right

No command is run. A task's changes are undone when it ends, and a folder of its own stands in for /tmp.
The policy enforces, and allows what a developer would allow on the first day. Times are processor time.
"""

import argparse
import contextlib
import gc
import itertools
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from netguard import Guard

PACKS = "github python node go rust ruby java dotnet php dart elixir haskell alpine containers".split()
POLICY = {"mode": "enforce", "allow": [*(f"pack:{name}" for name in PACKS), "registry:apt"]}
STARTS_PYTHON = re.compile(r"(?:^|[\s;&|(/])python[\d.]*\s|^\S+\.py\b", re.M)
IN_TMP = re.compile(r"(?<![\w/.~-])/tmp/")
LARGE_PROJECT = 100  # Python files


class Result(NamedTuple):
    call: dict
    refusal: str
    seconds: float
    starts_python: bool

    @property
    def is_wrong(self):
        return bool(self.refusal) and not self.call.get("reaches")


class Task:
    """The files of one task, in its checkout and in its stand-in for /tmp."""

    def __init__(self, top, scratch):
        self.top, self.scratch = top, scratch
        self._before = {}

    def moved(self, text, root):
        """With the paths that the agent saw replaced by those here."""
        text = IN_TMP.sub(f"{self.scratch}/", text)
        return text.replace(root, str(self.top)) if root else text

    def change(self, change, root):
        path = (self.top / self.moved(change["file"], root)).resolve()
        if path.is_dir() or not (path.is_relative_to(self.top) or path.is_relative_to(self.scratch)):
            return
        content = path.read_bytes() if path.exists() else None
        new = self.moved(change["new"], root).encode(errors="replace")
        if "old" in change:
            if content is None:
                return
            old = self.moved(change["old"], root).encode(errors="replace")
            new = content.replace(old, new, 1) if old in content else content + b"\n"  # it has changed in any case
        self._before.setdefault(path, content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(new)

    def undo(self):
        for path, content in self._before.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(content)


@contextlib.contextmanager
def started(top, commit):
    if commit:
        subprocess.run(["git", "-C", top, "checkout", "--quiet", "--force", "--detach", commit], check=True)
        time.sleep(0.06)  # no agent is quicker, and netguard keeps no answer about a file that has only just changed
    with tempfile.TemporaryDirectory() as scratch:
        task = Task(top, Path(scratch).resolve())
        try:
            yield task
        finally:
            task.undo()


def decide(guard, task, call, env):
    command = task.moved(call["command"], call.get("root"))
    cwd = task.top / call.get("cwd", ".")
    cwd = str(cwd if cwd.is_dir() else task.top)
    start = time.process_time()
    decision = guard.check("bash", {"command": command}, cwd=cwd, env=env)
    seconds = time.process_time() - start
    return decision.message if decision.blocked else "", seconds


def replay(guard, checkouts, calls, env):
    is_large = {}
    for (name, _, commit), group in itertools.groupby(calls, lambda c: (c["checkout"], c.get("task"), c.get("commit"))):
        top = (checkouts / name).resolve()
        with started(top, commit) as task:
            if name not in is_large:
                is_large[name] = len(list(itertools.islice(top.rglob("*.py"), LARGE_PROJECT))) == LARGE_PROJECT
            for call in group:
                if "command" in call:
                    starts_python = is_large[name] and bool(STARTS_PYTHON.search(call["command"]))
                    yield Result(call, *decide(guard, task, call, env), starts_python)
                for change in call.get("changes", ()):
                    task.change(change, call.get("root"))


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
