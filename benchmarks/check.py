"""`Guard.check`, record included, in this Python and in others: python benchmarks/check.py [NAME=PYTHON ...]

Each Python has its own netguard installed. They take turns, and each figure is the median of the rounds' CPU times.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS, CALLS = 7, 1000
CORPUS = Path(__file__).parents[1] / "tests/scan/corpus/bash.jsonl"
TEMPLATES = {
    "no network": "ls -la src/{}",
    "writes a file": "echo hi > out{}.txt",
    "one URL": "curl -sS https://docs.example.com/page/{}",
}


def one_round(home):
    """Microseconds for a call of each kind."""
    from netguard import Guard

    (project := home / "src/shop").mkdir(parents=True)
    (home / "netguard").mkdir()
    (home / "netguard/policy.yaml").write_text("mode: enforce\nallow: ['**.example.com']\n")
    guard = Guard.load()
    kinds = {name: [template.format(number) for number in range(CALLS)] for name, template in TEMPLATES.items()}
    cases = map(json.loads, CORPUS.read_text().splitlines())
    kinds["the bash corpus"] = [case["source"] for case in cases if not case.get("files")]
    times = {}
    for name, commands in kinds.items():
        for attempt in ("loads what it needs", "is timed"):
            started = time.process_time()
            for number, command in enumerate(commands):
                guard.check(
                    "bash", {"command": f"{command}\n# {attempt}"}, cwd=project, session=f"{attempt}{number // 20}"
                )
            times[name] = (time.process_time() - started) / len(commands) * 1e6
    return times


def run_round(python):
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "HOME": home, "NETGUARD_HOME": f"{home}/netguard"}
        return json.loads(subprocess.check_output([python, __file__, "--round"], env=env))


def main(pythons):
    rounds = [{name: run_round(python) for name, python in pythons.items()} for _ in range(ROUNDS)]
    print(f"{'microseconds':<18}", *(f"{name:>9}" for name in pythons))
    for kind in rounds[0]["this"]:
        print(f"{kind:<18}", *(f"{statistics.median(each[name][kind] for each in rounds):9.0f}" for name in pythons))


if __name__ == "__main__":
    if sys.argv[1:] == ["--round"]:
        print(json.dumps(one_round(Path.home())))
    else:
        main({"this": sys.executable, **dict(argument.split("=", 1) for argument in sys.argv[1:])})
