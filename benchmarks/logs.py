"""A month of records for report.py and dashboard.py, decided and written by the real guard.

    python benchmarks/logs.py FOLDER [--shape laptop] [--records 1000000]

A million records take 1.8 GB. Each machine gets a state folder below FOLDER/machines.
"""

import argparse
import functools
import itertools
import random
import threading
import time
import zlib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from msgspec.structs import replace

from netguard import Guard
from netguard.audit import ocsf
from netguard.audit.journal import COUNTING
from netguard.audit.log import Ending, Series, sign_off
from netguard.model import (
    Caller,
    Channel,
    Connection,
    Decision,
    Destination,
    Fault,
    Gap,
    GapKind,
    Origin,
    Process,
    Subject,
)

HOUR = 3_600_000
DAY = 24 * HOUR
POLICY = """
allow: ['pack:github', 'registry:pypi', 'registry:npm', '**.example.com', 'api.example.org:443']
deny: ['pack:drop-sites', '*.internal.example']
"""
BUSIEST = """github.com registry:pypi api.github.com docs.example.com registry:npm cdn.example.net api.example.org
    raw.githubusercontent.com ci.example.com telemetry.vendor.example mirror.example.net db.internal.example
    pastebin.com 169.254.169.254""".split()
WORDS = "atlas birch cedar delta ember fjord grove heron indigo juniper kestrel lumen maple nova orchid pine".split()
SERVICES = ["www", "api", "docs", "cdn", "git", "files", "status", "auth"]
PROJECTS = ["shop", "billing", "website", "mobile", "search", "infra", "docs", "pipeline"]
COMMANDS = ["curl", "git fetch", "git push", "npm install", "pip install", "python", "node", "wget", "gh api"]
AGENTS = ["claude", "codex", "gemini"]


class Shape(NamedTuple):
    hosts: int
    skew: float  # the exponent of Zipf's law; with 0, all hosts are equally busy
    machines: int
    session: int  # decisions in each
    closed: float = 0  # the share of calls that also get a Close record, with their bytes
    commands: int = 2  # that reach each host
    is_confined: bool = False  # as under `netguard run`: each call leads to connections, by a process to an address
    interleaved: int = 0  # if set, each decision is of any of so many sessions, and of any project


SHAPES = {
    "laptop": Shape(hosts=2000, skew=1.3, machines=1, session=200),
    "fleet": Shape(hosts=10_000, skew=1.2, machines=20, session=200, closed=0.1),
    "even": Shape(hosts=10_000, skew=0, machines=1, session=20),
    "scattered": Shape(hosts=10_000, skew=0, machines=20, session=100, commands=9, interleaved=5000),
    "confined": Shape(hosts=3000, skew=1.1, machines=8, session=40, commands=5, is_confined=True),
}


class Session(NamedTuple):
    id: str
    agent: str
    project: str

    @classmethod
    def any(cls, choose: random.Random) -> "Session":
        return cls(choose.randbytes(16).hex(), choose.choice(AGENTS), choose.choice(PROJECTS))


def subjects(hosts: int) -> list[Subject]:
    """From the busiest to the rarest."""
    endings = ("example.com", "example", "test", "example.org", "example.net")
    parts = itertools.product(endings, SERVICES, WORDS, WORDS)
    names = [f"{service}.{first}{second}.{ending}" for ending, service, first, second in parts]
    random.Random(2).shuffle(names)
    found: list[Subject] = [Destination(host, None if ":" in host else 443) for host in [*BUSIEST, *names][:hosts]]
    found.insert(9, Gap(GapKind.COMPUTED_DESTINATION))
    found.append(Fault.tampering("netguard's policy"))
    return found


def moments(count: int, choose: random.Random) -> list[int]:
    """Thirty days, busiest in working hours."""
    start = (int(time.time() * 1000) // DAY - 30) * DAY
    days = [choose.uniform(0.7, 1.2) * (0.25 if (start // DAY + day) % 7 in (2, 3) else 1) for day in range(30)]
    weights = [day * (1 if 7 <= hour < 19 else 0.3) for day in days for hour in range(24)]
    hours = choose.choices(range(len(weights)), weights, k=count)
    return sorted(start + int((hour + choose.random()) * HOUR) for hour in hours)


def record_connections(guard: Guard, hosts: list[str], project: str, call: Caller, choose: random.Random) -> None:
    """A host has up to twelve addresses."""
    program = choose.choice(COMMANDS).split()[0]
    process = Process(choose.randrange(300, 4_000_000), f"/usr/bin/{program}", (call.agent or "", "bash"))
    endings = []
    for host in hosts:
        network = zlib.crc32(host.encode())
        address = f"104.{network % 251}.{network % 241}.{choose.randrange((1, 1, 2, 4, 12)[network % 5]) + 1}"
        caller = replace(call, tool="run", source="run", program=program, process=process)
        caller = replace(caller, connection=choose.randbytes(8).hex())
        question = Connection(Destination(host, 443, channel=Channel.PROXY), (address,))
        decision = replace(guard.preview([question], caller), project=project)
        guard.log.record(decision, caller)
        if not decision.blocked:
            sent, received = int(choose.lognormvariate(7, 2)), choose.randrange(10**6)
            ending = Ending(ocsf.now(), sent, received, ended_ms=ocsf.now() + choose.randrange(5000))
            endings.append((Series(decision, caller), replace(ending, connection=caller.connection)))
    if endings:
        guard.log.record_endings(endings)


def write_machine(home: Path, mode: str, chosen: list[Subject], shape: Shape, choose: random.Random) -> None:
    home.mkdir(parents=True)
    (home / "policy.yaml").write_text(f"mode: {mode}\nfleet: {{installUid: {home.name}}}{POLICY}")
    guard = Guard.load(env={"NETGUARD_HOME": str(home)}, follow=False)
    times, number = moments(len(chosen), choose), 0
    sessions = [Session.any(random.Random(seed)) for seed in range(shape.interleaved)]  # the same on every machine

    @functools.cache
    def decide(subject: Subject) -> Decision:
        return guard.preview([subject], Caller("Bash"))

    with mock.patch.object(ocsf, "now", lambda: times[number]):
        for start in range(0, len(chosen), shape.session):
            session, endings = Session.any(choose), []
            for number in range(start, min(start + shape.session, len(chosen))):
                if shape.interleaved:
                    session = choose.choice(sessions)._replace(project=choose.choice(PROJECTS))
                decision = replace(decide(chosen[number]), project=f"/src/{session.project}")
                caller = Caller("Bash", "hook", session.agent, session.id, f"call-{number}")
                guard.log.record(decision, caller, text=f"command {number}")
                if shape.is_confined:
                    further = choose.choices(chosen, k=choose.choice([0, 0, 1, 2, 7]))
                    hosts = [each.name for each in (chosen[number], *further) if "." in each.name]
                    record_connections(guard, hosts, decision.project, caller, choose)
                if choose.random() < shape.closed and not decision.blocked and decision.rulings[0].destination:
                    sent, received = int(choose.lognormvariate(8, 2.5)), choose.randrange(10**6)
                    ending = Ending(times[number], sent, received, ended_ms=times[number])
                    endings.append((Series(decision, caller), ending))
            if endings:
                guard.log.record_endings(endings)
        sign_off()


def write(folder: Path, shape: Shape, records: int) -> None:
    """Every host occurs. Every third machine enforces."""
    choose, everything = random.Random(1), subjects(shape.hosts)

    @functools.cache
    def reached(rank: int, way: int) -> Subject:
        outline = "sed" if isinstance(everything[rank], Fault) else COMMANDS[(rank + way) % len(COMMANDS)]
        return replace(everything[rank], origin=Origin(outline.split()[0], outline))

    every_rank = range(len(everything))
    weights = [(rank + 1) ** -shape.skew for rank in every_rank]
    ranks = [*every_rank, *choose.choices(every_rank, weights, k=records - len(every_rank))]
    choose.shuffle(ranks)
    for machine in range(shape.machines):
        chosen = [reached(rank, choose.randrange(shape.commands)) for rank in ranks[machine :: shape.machines]]
        mode = "enforce" if machine % 3 == 2 else "audit"
        write_machine(folder / "machines" / f"laptop-{machine + 1:02}", mode, chosen, shape, choose)
    for thread in threading.enumerate():
        if thread.name == COUNTING:
            thread.join()
    (folder / "policy.yaml").write_text(POLICY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="laptop")
    parser.add_argument(
        "--records", type=int, default=1_000_000, help="calls; connections and Close records come on top"
    )
    arguments = parser.parse_args()
    write(arguments.folder.resolve(), SHAPES[arguments.shape], arguments.records)


if __name__ == "__main__":
    main()
