"""Reports on a month of records, beside a plain orjson counting loop.

    python benchmarks/report.py [--records 1000000] [--tenfold] [--dashboard FILE]

Needs 1.5 GB of temporary space for a million records, twice that for the single-file case. Linux only: memory is the
peak of the proportional set sizes of the whole process tree, added up.
"""

import argparse
import contextlib
import gzip
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from netguard import Guard
from netguard.audit import ocsf
from netguard.model import Caller, Destination, Fault, Gap, GapKind, Reason, Subject

NETGUARD = str(Path(sys.executable).with_name("netguard"))
DAY = 86_400_000
POLICY = """
allow: ['pack:github', 'registry:pypi', 'registry:npm', '**.example.com', 'api.example.org:443']
deny: ['pack:drop-sites', '*.internal.example']
"""
BUSIEST = """github.com registry:pypi api.github.com docs.example.com registry:npm cdn.example.net api.example.org
    raw.githubusercontent.com ci.example.com telemetry.vendor.example mirror.example.net db.internal.example
    pastebin.com 169.254.169.254""".split()
WORDS = "atlas birch cedar delta ember fjord grove heron indigo juniper kestrel lumen maple nova orchid pine".split()

PEER = """
import collections, json, sys, orjson
counts = collections.Counter()
for name in sys.argv[1:]:
    for line in open(name, "rb"):
        record = orjson.loads(line)
        own = record["unmapped"]["netguard"]
        rule = record.get("firewall_rule")
        counts[own["destination"], own["verdict"], record.get("status_code"), rule and rule["uid"], own["tool"]] += 1
by_destination = collections.Counter()
for key, count in counts.items():
    by_destination[key[0]] += count
print(json.dumps({"by_destination": by_destination}))
"""


def subjects() -> list[Subject]:
    names = (
        f"{service}.{first}{second}.example"
        for service in ("www", "api", "docs", "cdn", "git", "files", "status", "auth")
        for first, second in itertools.product(WORDS, WORDS)
    )
    found: list[Subject] = [Destination(host, None if ":" in host else 443) for host in [*BUSIEST, *names][:1997]]
    found.insert(9, Gap(GapKind.COMPUTED_DESTINATION))
    found.insert(90, Fault(Reason.INVALID_URL, ""))
    found.insert(300, Fault(Reason.TAMPERING, ""))
    return found


def moments(count: int, choose: random.Random) -> list[int]:
    """Thirty days, busiest in working hours."""
    start = (int(time.time() * 1000) // DAY - 30) * DAY
    days = [choose.uniform(0.7, 1.2) * (0.25 if (start // DAY + day) % 7 in (2, 3) else 1) for day in range(30)]
    weights = [day * (1 if 7 <= hour < 19 else 0.3) for day in days for hour in range(24)]
    return sorted(
        start + int((hour + choose.random()) * 3_600_000) for hour in choose.choices(range(720), weights, k=count)
    )


def generate(home: Path, count: int) -> None:
    """Through the real guard: 2,000 Zipf-distributed destinations, audit mode first and then enforce."""
    choose, everything = random.Random(1), subjects()
    guards = []
    for mode in ("audit", "enforce"):
        (home / "policy.yaml").write_text(f"mode: {mode}{POLICY}")
        guards.append(Guard.load(env={"NETGUARD_HOME": str(home)}))
    picks = choose.choices(everything, [rank**-1.3 for rank in range(1, len(everything) + 1)], k=count)
    tools = choose.choices(["Bash", "WebFetch", "WebSearch"], [6, 3, 1], k=count)
    with mock.patch.object(ocsf, "now", iter(moments(count, choose)).__next__):
        for number, (subject, tool) in enumerate(zip(picks, tools, strict=True)):
            session = f"{(number // 200 + 1) * 2654435761 % 2**32:08x}"
            caller = Caller(tool, "hook", ("claude", "codex", "dsh")[number // 200 % 3], session, f"call-{number}")
            guards[number > 0.7 * count].decide([subject], caller)


class Run(NamedTuple):
    wall: float
    cpu: float
    output: bytes


def timed(command: list[str]) -> Run:
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return Run(time.perf_counter() - start, sum(os.times()[2:4]) - cpu, output)


def tree(pid: int) -> Iterator[int]:
    yield pid
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield from tree(int(child))


def peak_memory(command: list[str]) -> str:
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                sizes = [Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1] for pid in tree(process.pid)]
                peak = max(peak, sum(int(size.split()[0]) for size in sizes))
            time.sleep(0.01)
    return f"{peak / 1024:.0f} MB"


def compare(home: Path, files: list[Path], options: list[str]) -> None:
    def cold() -> None:
        shutil.rmtree(home / "rollups", ignore_errors=True)

    def append() -> None:
        with files[-1].open("r+b") as file:
            file.seek(-4096, os.SEEK_END)
            file.write(file.readlines()[-1])

    def median(command: list[str], before: Callable[[], None] | None = None) -> Run:
        return sorted((before and before(), timed(command))[1] for _ in range(3))[1]

    report = [NETGUARD, "report", *options]
    peer = median([sys.executable, "-c", PEER, *map(str, files)])
    print(f"  {'orjson loop':26}{peer.wall:6.2f} s {peer.cpu:6.2f} CPU s")
    expected = json.loads(peer.output)["by_destination"]
    for name, extra, before in (
        ("first report", ["--json"], cold),
        ("repeat", ["--json"], None),
        ("repeat, as tables", [], None),
        ("--since 7d", ["--since", "7d"], None),
        ("--suggest", ["--suggest"], None),
        ("repeat after an append", [], append),
    ):
        run = median(report + extra, before)
        ratios = f"{peer.wall / run.wall:5.1f} times as fast ({peer.cpu / run.cpu:.1f} by CPU time)"
        print(f"  {name:26}{run.wall:6.2f} s {run.cpu:6.2f} CPU s {ratios}")
        if extra == ["--json"] and json.loads(run.output)["by_destination"] != expected:
            sys.exit("the counts differ")
    cold()
    print(f"  memory: first report {peak_memory(report)}, --suggest {peak_memory([*report, '--suggest'])}")


def tenfold(home: Path, files: list[Path]) -> None:
    """Ten machines' worth, zipped to spare the disk. Each copy gets other call ids, so none is a duplicate."""
    for machine, file in itertools.product(range(10), files):
        copy = home / "fleet" / str(machine) / f"{file.name}.gz"
        copy.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(copy, "wb", compresslevel=1) as zipped:
            zipped.write(file.read_bytes().replace(b'"call-', b'"%d-call-' % machine))
    for name, folder in (("once", home / "fleet" / "0"), ("ten times", home / "fleet")):
        shutil.rmtree(home / "rollups", ignore_errors=True)
        command = [NETGUARD, "report", "--json", "--spool", str(folder)]
        memory = peak_memory(command)
        print(f"  {name}, zipped: {memory} for {json.loads(timed(command).output)['decisions']:,} decisions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--tenfold", action="store_true", help="also measure memory at ten times the records")
    parser.add_argument("--dashboard", help="only write the dashboard of these records to this file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        os.environ["NETGUARD_HOME"] = scratch
        generate(home, arguments.records)
        if arguments.dashboard:
            timed([NETGUARD, "report", "--html", arguments.dashboard])
            return
        files = [*sorted(home.glob("*.jsonl.*")), home / "decisions.ocsf.jsonl"]
        size = sum(file.stat().st_size for file in files)
        print(f"{arguments.records:,} records, {size / 1e9:.2f} GB, {os.cpu_count()} cores; wall time, median of 3")
        print(f"As netguard rotates them, in {len(files)} files")
        compare(home, files, [])
        with (single := home / "single.jsonl").open("wb") as joined:
            joined.writelines(file.read_bytes() for file in files)
        print("In one file")
        compare(home, [single], ["--spool", str(single)])
        single.unlink()
        if arguments.tenfold:
            print("Memory of a first report")
            tenfold(home, files)


if __name__ == "__main__":
    main()
