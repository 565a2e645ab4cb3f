"""Reports on a month of records, beside DuckDB.

    python benchmarks/logs.py FOLDER
    python benchmarks/report.py FOLDER [own] [unseen] [rewritten] [commands] [memory]

Needs DuckDB, and a netguard whose bytecode is compiled, as it is when installed from a wheel.
Linux only: memory is the peak of the proportional set sizes of the whole process tree, added up.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

NETGUARD = str(Path(sys.executable).with_name("netguard"))
ROUNDS = 5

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


class Run(NamedTuple):
    wall: float
    cpu: float
    output: bytes


def timed(command: list[str], output: int = subprocess.PIPE) -> Run:
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    printed = subprocess.run(command, check=True, stdout=output).stdout
    return Run(time.perf_counter() - start, sum(os.times()[2:4]) - cpu, printed)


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


def compare(files: list[Path], options: list[str], before: Callable[[], None]) -> None:
    """In turns, so that the machine's noise falls on all alike."""
    report = [NETGUARD, "report", *options]
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    for _ in range(ROUNDS):
        runs["DuckDB"].append(timed([sys.executable, "-c", PEER, *map(str, files)]))
        before()
        runs["first report, tables"].append(timed(report))
        before()
        runs["first report, JSON"].append(timed([*report, "--json"]))
        runs["then the same again"].append(timed([*report, "--json"]))
        runs["then --since 7d"].append(timed([*report, "--json", "--since", "7d"]))
    medians = {name: sorted(each)[ROUNDS // 2] for name, each in runs.items()}
    peer = medians["DuckDB"]
    for name, run in medians.items():
        ratio = f"{peer.wall / run.wall:5.2f} times as fast" if name.startswith("first") else ""
        print(f"  {name:24}{run.wall:6.2f} s {run.cpu:6.2f} CPU s {ratio}")
    if json.loads(medians["first report, JSON"].output)["by_destination"] != json.loads(peer.output)["by_destination"]:
        sys.exit("the counts differ")


def spools(folder: Path) -> list[Path]:
    return sorted(folder.glob("**/decisions.ocsf.jsonl*"))


def forget() -> None:
    shutil.rmtree(Path(os.environ["NETGUARD_HOME"], "rollups"), ignore_errors=True)


@contextlib.contextmanager
def as_first_machine(folder: Path) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Its state folder, and a way to put back the roll-ups that its writer left."""
    home, scratch = folder / "machines" / "laptop-01", os.environ["NETGUARD_HOME"]
    as_written = Path(scratch, "as-written")
    (home / "rollups").mkdir(exist_ok=True)
    shutil.copytree(home / "rollups", as_written, dirs_exist_ok=True)

    def restore() -> None:
        forget()
        shutil.copytree(as_written, home / "rollups")

    os.environ["NETGUARD_HOME"] = str(home)
    try:
        yield home, restore
    finally:
        restore()
        os.environ["NETGUARD_HOME"] = scratch


def own(folder: Path) -> None:
    """The machine's own log"""
    with as_first_machine(folder) as (home, restore):
        compare(spools(home), [], restore)


def unseen(folder: Path) -> None:
    """Files never seen before"""
    compare(spools(folder), ["--spool", str(folder / "machines")], forget)


def rewritten(folder: Path) -> None:
    """One file never seen before, with its keys sorted by a shipper"""
    copy = Path(os.environ["NETGUARD_HOME"], "sorted.jsonl")
    with copy.open("wb") as joined:
        for line in (line for file in spools(folder) for line in file.read_bytes().splitlines()):
            joined.write(orjson.dumps(orjson.loads(line), option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE))
    compare([copy], ["--spool", str(copy)], forget)
    copy.unlink()


def commands(folder: Path) -> None:
    """Other commands on the machine's own log, once each"""
    page = Path(os.environ["NETGUARD_HOME"], "report.html")
    with as_first_machine(folder):
        for arguments in (
            ["report", "--since", "7d"],
            ["report", "--suggest"],
            ["report", "--against", str(folder / "policy.yaml")],
            ["report", "--html", str(page)],
            ["tail", "--no-follow"],
            ["tail", "--no-follow", "--host", "absent.example"],
            ["export"],
            ["verify"],
        ):
            run = timed([NETGUARD, *arguments], output=subprocess.DEVNULL)
            print(f"  {' '.join(map(os.path.basename, arguments)):42}{run.wall:6.2f} s {run.cpu:6.2f} CPU s")


def memory(folder: Path) -> None:
    """Memory of a first report on files never seen before"""
    forget()
    print(f"  {peak_memory([NETGUARD, 'report', '--json', '--spool', str(folder / 'machines')])}")


def main() -> None:
    parts = {part.__name__: part for part in (own, unseen, rewritten, commands, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as logs.py wrote it")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all if none is named")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    size = sum(file.stat().st_size for file in spools(folder))
    print(f"{size / 1e9:.2f} GB, {os.cpu_count()} cores; comparisons are the median of {ROUNDS}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NETGUARD_HOME"] = scratch
        for name in arguments.parts or parts:
            print(parts[name].__doc__)
            parts[name](folder)


if __name__ == "__main__":
    main()
