"""Deciding and loading, in process and by CPU time: python benchmarks/policy.py"""

import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from netguard import Guard, paths
from netguard.model import Destination
from netguard.policy import changes, managed, trust
from netguard.policy.conditions import Context
from netguard.policy.evaluator import evaluate

SHAPES = ["h{}.example.com", "*.s{}.example.com", "p{}.example.org:443", "example.net/org/r{}"]
HOSTS = ["h{}.example.com", "a.s{}.example.com", "a.d{}.example.com", "unlisted{}.example.org"]


def lists(first, count):
    allowed = [shape.format(n) for n, shape in zip(range(first, first + count), itertools.cycle(SHAPES))]
    return {"allow": allowed, "deny": [f"*.d{n}.example.com" for n in range(first, first + count // 10 + 1)]}


def decisions(home):
    """A quarter each: allowed by name, allowed by a wildcard, denied, and not listed."""
    for count, layers in itertools.product((12, 1_000, 100_000), (1, 4)):
        folder = home / f"{count}-{layers}"
        (project := folder / "project").mkdir(parents=True)
        os.environ["NETGUARD_HOME"] = str(folder)
        paths.managed_dir = lambda folder=folder: folder / "etc"
        managed.ADMINISTRATOR = os.getuid()
        share = count // (1 if layers == 1 else 2)
        (folder / "policy.yaml").write_text(json.dumps({"mode": "enforce", **lists(0, share)}))
        if layers == 4:
            (folder / "etc").mkdir(mode=0o755)
            (folder / "etc/policy.yaml").write_text(json.dumps(lists(share, share)))
            own = lists(count, 12)
            (file := project / ".netguard.yml").write_text(json.dumps({"allow": own["allow"], "addDeny": own["deny"]}))
            trust.trust(file, file.read_bytes(), os.environ)
            changes.allow(lists(count + 12, 12)["allow"], scope=changes.Scope(seconds=3600))
        started = time.process_time()
        policy = Guard.load().policy_in(str(project))
        loading = time.process_time() - started
        context = Context(time.time(), "claude", "s-1", folder=f"{project}/")
        asked = [Destination(HOSTS[n % 4].format(n * 7919 % count), 443, path="/x") for n in range(20_000)]
        best = float("inf")
        for _ in range(5):
            started = time.process_time()
            for destination in asked:
                evaluate(policy, destination, context)
            best = min(best, time.process_time() - started)
        print(f"{count:>7,} entries, {layers} layers: {best / len(asked) * 1e6:.1f} µs (load {loading:.2f} s)")


def long_list(home):
    chance = random.Random(0)
    with open(home / "feed.txt", "w") as feed:
        for n in range(1_000_000):
            feed.write(f"0.0.0.0 {chance.getrandbits(40):x}.site{n % 50_000}.example.com\n")
    (home / "policy.yaml").write_text("mode: enforce\ndeny: ['list:feed.txt']\n")
    subprocess.run([sys.executable, __file__, "--load"], env={**os.environ, "NETGUARD_HOME": str(home)}, check=True)


def load_long_list():
    """In a process of its own, so that its peak memory is the list's."""
    started = time.process_time()
    guard = Guard.load(follow=False)
    took, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    os.utime(paths.state_dir() / "feed.txt")
    (reloading := threading.Thread(target=guard.reloaded)).start()
    longest, last = 0.0, time.perf_counter()
    while reloading.is_alive():
        time.sleep(0.001)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    print(f"a list of 1,000,000 hosts: {took:.2f} s, {peak:.0f} MB at the peak")
    print(f"while it is read again, another thread waits at most {longest * 1e3:.0f} ms")


if __name__ == "__main__":
    if sys.argv[1:] == ["--load"]:
        load_long_list()
    else:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["HOME"] = temporary
            long_list(Path(temporary))
            decisions(Path(temporary))
