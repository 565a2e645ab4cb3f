"""Reports on a month of records, beside DuckDB.

    python benchmarks/report.py [--records 1000000] [--tenfold]

Needs DuckDB, and 2 GB of temporary space for a million records, twice that for the copies. Linux only: memory is the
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
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import orjson
from msgspec.structs import replace

from netguard import Guard
from netguard.audit import ocsf
from netguard.audit.journal import COUNTING
from netguard.audit.log import sign_off
from netguard.model import Caller, Destination, Fault, Gap, GapKind, Origin, Reason, Subject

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

COMMANDS = ["curl", "git fetch", "git push", "npm install", "pip install", "python", "node", "wget", "gh api"]

# The same counts as `report --json`, in one pass, with only the columns that they need.
PEER = """
import collections, json, sys, duckdb
own = "STRUCT(destination TEXT, tool TEXT, program TEXT, command TEXT, project TEXT)"
columns = {
    "activity_id": "INT", "disposition_id": "INT", "status_code": "TEXT", "firewall_rule": "STRUCT(uid TEXT)",
    "device": "STRUCT(hostname TEXT)", "traffic": "STRUCT(bytes_out BIGINT)", "unmapped": f"STRUCT(netguard {own})",
}
duckdb.sql("SET enable_progress_bar = false")
rows = duckdb.sql(f'''
    SELECT unmapped.netguard.destination, count(*) FILTER (activity_id NOT IN (2, 4)), sum(traffic.bytes_out),
        disposition_id, status_code, firewall_rule.uid, device.hostname, unmapped.netguard.tool,
        unmapped.netguard.program, unmapped.netguard.command, unmapped.netguard.project
    FROM read_json({sys.argv[1:]}, format = 'newline_delimited', columns = {columns}) GROUP BY ALL
''').fetchall()
by_destination = collections.Counter()
for destination, count, *_ in rows:
    by_destination[destination] += count
print(json.dumps({"by_destination": +by_destination}))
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
    """Through the real guard: 2,000 Zipf-distributed destinations, audit mode first and then enforce.

    A session has 200 records and one of 12 projects. Each destination is reached by one of three commands.
    """
    choose, everything = random.Random(1), subjects()
    projects = [home / "src" / word for word in WORDS[:12]]
    for project in projects:
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "HEAD").touch()
    ranks = choose.choices(range(len(everything)), [rank**-1.3 for rank in range(1, len(everything) + 1)], k=count)
    times, guard = moments(count, choose), None
    with mock.patch.object(ocsf, "now", lambda: times[number]):
        for number, rank in enumerate(ranks):
            if number in (0, int(0.7 * count)):
                (home / "policy.yaml").write_text(f"mode: {'enforce' if guard else 'audit'}{POLICY}")
                guard = Guard.load(env={"NETGUARD_HOME": str(home)}, follow=False)
            turn = number // 200
            agent, session = ("claude", "codex", "dsh")[turn % 3], f"{(turn + 1) * 2654435761 % 2**32:08x}"
            caller = Caller("Bash", "hook", agent, session, f"call-{number}", cwd=str(projects[turn % len(projects)]))
            outline = COMMANDS[(rank + choose.randrange(3)) % len(COMMANDS)]
            guard.decide([replace(everything[rank], origin=Origin(outline.split()[0], outline))], caller)
        sign_off()
    for thread in threading.enumerate():
        if thread.name == COUNTING:
            thread.join()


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


def median(command: list[str], before: Callable[[], None] = lambda: None) -> Run:
    return sorted((before(), timed(command))[1] for _ in range(3))[1]


def compare(files: list[Path], cases: dict[str, tuple[list[str], Callable[[], None]]]) -> None:
    peer = median([sys.executable, "-c", PEER, *map(str, files)])
    print(f"  {'DuckDB':30}{peer.wall:6.2f} s {peer.cpu:6.2f} CPU s")
    for name, (options, before) in cases.items():
        run = median([NETGUARD, "report", *options], before)
        ratios = f"{peer.wall / run.wall:5.1f} times as fast ({peer.cpu / run.cpu:.1f} by CPU time)"
        print(f"  {name:30}{run.wall:6.2f} s {run.cpu:6.2f} CPU s {ratios}")
        if (
            name.endswith("JSON")
            and json.loads(run.output)["by_destination"] != json.loads(peer.output)["by_destination"]
        ):
            sys.exit("the counts differ")


def measure(home: Path, files: list[Path]) -> None:
    rollups, as_written = home / "rollups", home / "rollups-as-written"
    rollups.mkdir(exist_ok=True)
    shutil.copytree(rollups, as_written)

    def forget() -> None:
        shutil.rmtree(rollups, ignore_errors=True)

    def forget_reports() -> None:
        forget()
        shutil.copytree(as_written, rollups)

    def keep() -> None:
        pass

    print(f"The machine's own log, in {len(files)} files")
    own = {
        "first report, JSON": (["--json"], forget_reports),
        "first report, tables": ([], forget_reports),
        "repeat, JSON": (["--json"], keep),
        "--since 7d": (["--since", "7d"], keep),
        "--suggest": (["--suggest"], keep),
    }
    compare(files, own)
    copy = home / "copy" / "one.jsonl"
    copy.parent.mkdir()
    options = ["--json", "--spool", str(copy)]
    for title, change in (
        ("A file never seen before", bytes),
        ("The same, with its keys in another order", with_sorted_keys),
    ):
        with copy.open("wb") as joined:
            joined.writelines(change(file.read_bytes()) for file in files)
        print(title)
        compare([copy], {"first report, JSON": (options, forget)})
    forget()
    print(f"Memory of a first report: {peak_memory([NETGUARD, 'report'])}")
    copy.unlink()


def with_sorted_keys(text: bytes) -> bytes:
    option = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
    return b"".join([bytes(memoryview(orjson.dumps(orjson.loads(line), option=option))) for line in text.splitlines()])


def tenfold(home: Path, files: list[Path]) -> None:
    """Ten machines' worth, zipped to spare the disk. Each copy gets other ids, so none is a duplicate."""
    for machine, file in itertools.product(range(10), files):
        copy = home / "fleet" / str(machine) / f"{file.name}.gz"
        copy.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(copy, "wb", compresslevel=1) as zipped:
            zipped.write(file.read_bytes().replace(b'"uid":"', b'"uid":"%d-' % machine))
    for name, folder in (("once", home / "fleet" / "0"), ("ten times", home / "fleet")):
        shutil.rmtree(home / "rollups", ignore_errors=True)
        command = [NETGUARD, "report", "--json", "--spool", str(folder)]
        memory = peak_memory(command)
        print(f"  {name}, zipped: {memory} for {json.loads(timed(command).output)['decisions']:,} decisions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--tenfold", action="store_true", help="also measure memory at ten times the records")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        os.environ["NETGUARD_HOME"] = scratch
        generate(home, arguments.records)
        files = [*sorted(home.glob("decisions.ocsf.jsonl.*")), home / "decisions.ocsf.jsonl"]
        size = sum(file.stat().st_size for file in files)
        print(f"{arguments.records:,} records, {size / 1e9:.2f} GB, {os.cpu_count()} cores; wall time, median of 3")
        measure(home, files)
        if arguments.tenfold:
            print("Memory of a first report")
            tenfold(home, files)


if __name__ == "__main__":
    main()
