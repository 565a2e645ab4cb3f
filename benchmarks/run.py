"""What a connection costs under `netguard run`, beside a tunnel through squid.

    NETGUARD_E2E_TOOLS=/tmp/e2e-tools .ci/e2e.d/proxy.sh
    .venv/bin/python benchmarks/run.py [NAME=PATH_OF_ANOTHER_NETGUARD ...]

The method is that of benchmarks/proxy.py, whose `start` part times the start of a run. CPU is that of the supervisor.
"""

import contextlib
import functools
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import proxy
from benchmarks.proxy import MEGABYTES, NAMES, ORIGIN_PORT, ROUNDS, TARGET, TUNNELS, compare, cpu_seconds
from tests.lab import ADDRESS, Lab, Network
from tests.support import NETGUARD

LOADS = (
    ("microseconds each, 1 at a time", "single", TUNNELS),
    ("microseconds each, 16 at once", "tunnels", TUNNELS),
    ("ms per GB", "bulk", MEGABYTES),
)


def main(others: dict[str, str]) -> None:
    with contextlib.closing(Network(f"{ADDRESS} {NAMES[500]}\n")) as network, contextlib.closing(Lab(network)) as lab:
        source = Path(__file__).with_name("proxy_load.c")
        subprocess.run(["gcc", "-O2", "-pthread", "-o", lab.work / "load", source], check=True)
        lab.start("./load", "origin", ORIGIN_PORT)
        lab.policy(*NAMES)
        squid, squid_port = proxy.start_proxies(lab, {})["squid"]
        shells = {
            "netguard": lab.start(NETGUARD, "run", "sh"),
            proxy.DECRYPTING: lab.start(NETGUARD, "run", "sh", env=proxy.decrypting_state(lab)),
        }
        for name, program in others.items():
            shells[name] = lab.start(program, "run", "sh", env=proxy.own_state(lab, name))

        def load(name: str, kind: str, amount: int) -> None:
            if name == "squid":
                assert lab.call("./load", kind, squid_port, TARGET, amount, timeout=120).returncode == 0
                return
            print(f"./load {kind} {ORIGIN_PORT} {NAMES[500]} {amount}; echo $?", file=shells[name].stdin, flush=True)
            assert shells[name].stdout.readline() == "0\n"

        def measure(kind: str, amount: int, name: str) -> tuple[float, float]:
            pid = squid if name == "squid" else shells[name].pid
            load(name, "tunnels", 20)
            cpu, wall = cpu_seconds(pid), time.perf_counter()
            load(name, kind, amount)
            wall = time.perf_counter() - wall
            time.sleep(0.3)  # for the last closes and their log lines
            return (cpu_seconds(pid) - cpu) * 1e6 / amount, wall * 1e6 / amount

        for title, kind, amount in LOADS:
            compare(title, [*shells, "squid"], ROUNDS, functools.partial(measure, kind, amount), statistics.mean)


if __name__ == "__main__":
    main(dict(argument.split("=", 1) for argument in sys.argv[1:]))
