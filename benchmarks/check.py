"""`Guard.check`, record included, in this Python and in others: python benchmarks/check.py [NAME=PYTHON ...]

Each Python has its own netguard installed. They take turns of a hundred calls, so that all meet the same noise from the
machine. Each figure is the median of the rounds' CPU times, and each round has new processes and an empty log.
"""

import contextlib
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS, CALLS, TURN = 7, 1000, 100
CORPUS = Path(__file__).parents[1] / "tests/scan/corpus/bash.jsonl"
TEMPLATES = {
    "no network": "ls -la src/{}",
    "writes a file": "echo hi > out{}.txt",
    "one URL": "curl -sS https://docs.example.com/page/{}",
}


def serve(home):
    """Answers each line of calls with the seconds that they took."""
    from netguard import Guard

    (project := home / "src/shop").mkdir(parents=True)
    (home / "netguard").mkdir()
    (home / "netguard/policy.yaml").write_text("mode: enforce\nallow: ['**.example.com']\n")
    guard = Guard.load()
    for calls in map(json.loads, sys.stdin):
        if not calls:  # loading is over, and its full collection would otherwise fall on some timed call
            gc.collect()
        started = time.process_time()
        for command, session in calls:
            guard.check("bash", {"command": command}, cwd=project, session=session)
        print(time.process_time() - started, flush=True)


@contextlib.contextmanager
def checker(python):
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "HOME": home, "NETGUARD_HOME": f"{home}/netguard"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([python, __file__, "--serve"], env=env, text=True, **pipes) as process:
            yield process


def take_turns(processes, commands, attempt):
    """Microseconds for a call, in each process."""
    calls = [(f"{command}\n# {attempt}", f"{attempt}{number // 20}") for number, command in enumerate(commands)]
    seconds = dict.fromkeys(processes, 0.0)
    for turn in [[], *(calls[start : start + TURN] for start in range(0, len(calls), TURN))]:
        for name, process in processes.items():
            print(json.dumps(turn), file=process.stdin, flush=True)
            seconds[name] += float(process.stdout.readline())
    return {name: spent / len(calls) * 1e6 for name, spent in seconds.items()}


def one_round(pythons, kinds):
    times = {}
    with contextlib.ExitStack() as stack:
        processes = {name: stack.enter_context(checker(python)) for name, python in pythons.items()}
        for kind, commands in kinds.items():
            take_turns(processes, commands, "loads what it needs")
            times[kind] = take_turns(processes, commands, "is timed")
    return times


def main(pythons):
    kinds = {name: [template.format(number) for number in range(CALLS)] for name, template in TEMPLATES.items()}
    cases = map(json.loads, CORPUS.read_text().splitlines())
    kinds["the bash corpus"] = [case["source"] for case in cases if not case.get("files")]
    rounds = [one_round(pythons, kinds) for _ in range(ROUNDS)]
    print(f"{'microseconds':<18}", *(f"{name:>9}" for name in pythons))
    for kind in kinds:
        print(f"{kind:<18}", *(f"{statistics.median(each[kind][name] for each in rounds):9.0f}" for name in pythons))


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve(Path.home())
    else:
        main({"this": sys.executable, **dict(argument.split("=", 1) for argument in sys.argv[1:])})
