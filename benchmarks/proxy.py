"""`netguard proxy` beside squid and tinyproxy, and the start of `netguard run` beside srt.

    NETGUARD_E2E_TOOLS=/tmp/e2e-tools .ci/e2e.d/proxy.sh
    NETGUARD_E2E_TOOLS=/tmp/e2e-tools .venv/bin/python benchmarks/proxy.py [tunnels] [bulk] [reload] [start]

An argument NAME=PATH adds another installed netguard, such as the last release, to each comparison. One netguard has a
policy that makes it decrypt another host than the one that is timed.

All run as an ordinary user in a closed network namespace. Each proxy has the same 1,000-name allow list, and logs.
Rounds are interleaved. CPU is user and system time of the proxy's process, with its threads and children. For tunnels
and bytes it is the mean, as a median would leave out the signing and counting of the log. Other figures are medians.
"""

import contextlib
import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import trustme

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.lab import ADDRESS, OPENED, Lab, Network, until
from tests.lab.clients import status
from tests.support import NETGUARD

ROUNDS, STARTS, TUNNELS, MEGABYTES = 9, 21, 2000, 1000
NAMES = [f"host{number}.example.com" for number in range(1000)]
ORIGIN_PORT = 9000
TARGET = f"{NAMES[500]}:{ORIGIN_PORT}"
DECRYPTING = "netguard, decrypting"

Proxies = dict[str, tuple[int, int]]  # name to process id and port


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    ended_children = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[13:15]
    return time.clock_gettime(clock.value) + sum(map(int, ended_children)) / os.sysconf("SC_CLK_TCK")


def own_state(lab: Lab, name: str) -> dict[str, str]:
    """The same policy, and a log of its own."""
    return {"NETGUARD_HOME": str(lab.work / name), "NETGUARD_POLICY": str(lab.state / "policy.yaml")}


def decrypting_state(lab: Lab) -> dict[str, str]:
    authority, home = trustme.CA(), lab.work / "decrypting"
    (pem := lab.work / "authority.pem").write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    lists = f"mode: enforce\nallow: {[*NAMES, 'git.example.com/acme']}\n{OPENED}"
    home.mkdir(exist_ok=True)
    (home / "policy.yaml").write_text(f"{lists}proxy: {{authority: {{certificate: {pem}, key: {pem}}}}}\n")
    lab.own(lab.work)
    return {"NETGUARD_HOME": str(home)}


def start_proxies(lab: Lab, others: dict[str, str]) -> Proxies:
    work = lab.work
    # Closed connections would use up the ports, and each proxy would pay for those of the one before.
    assert lab.call("sysctl", "net.ipv4.tcp_max_tw_buckets=0", as_root=True).returncode == 0
    (work / "names").write_text("\n".join(NAMES) + "\n")
    (work / "squid.conf").write_text(
        f'http_port 127.0.0.1:3128\nacl listed dstdomain "{work}/names"\nhttp_access allow listed\n'
        f"http_access deny all\ncache deny all\naccess_log stdio:{work}/squid.log\ncache_log {work}/squid.err\n"
        "pid_filename none\npinger_enable off\nvisible_hostname lab\nmax_filedescriptors 4096\n"
    )
    (work / "tinyproxy.conf").write_text(
        f'Port 8888\nListen 127.0.0.1\nMaxClients 1000\nFilter "{work}/names"\nFilterType fnmatch\n'
        f'FilterDefaultDeny Yes\nLogFile "{work}/tinyproxy.log"\nLogLevel Connect\n'
    )
    ours, decrypting = lab.proxy(), lab.proxy(env=decrypting_state(lab))
    proxies = {
        "netguard": (ours.pid, ours.port),
        DECRYPTING: (decrypting.pid, decrypting.port),
        "squid": (lab.start("squid", "-N", "-n", f"lab{os.getpid()}", "-f", "squid.conf").pid, 3128),
        "tinyproxy": (lab.start("tinyproxy", "-d", "-c", "tinyproxy.conf").pid, 8888),
    }
    for name, program in others.items():
        other = lab.proxy([program], env=own_state(lab, name))
        proxies[name] = other.pid, other.port
    for _, port in proxies.values():
        until(lambda port=port: lab.call("./load", "tunnels", port, TARGET, 50).returncode == 0)
    return proxies


def compare(
    title: str,
    names: list[str],
    rounds: int,
    measure: Callable[[str], tuple[float, float]],
    average: Callable[[Iterator[float]], float] = statistics.median,
) -> None:
    """`measure` gives CPU and wall time."""
    samples = [{name: measure(name) for name in names} for _ in range(rounds)]
    averages = {name: [average(sample[name][at] for sample in samples) for at in (0, 1)] for name in names}
    print(f"\n{title:<28}{'CPU':>9}{'wall':>9}   netguard's share of its CPU, wall")
    for name, (cpu, wall) in averages.items():
        ours = averages["netguard"]
        print(f"  {name:<26}{cpu:9.1f}{wall:9.1f}   {ours[0] / cpu:.2f}, {ours[1] / wall:.2f}", flush=True)


def compare_load(lab: Lab, proxies: Proxies, title: str, kind: str, full_amount: int) -> None:
    spent = {name: cpu_seconds(pid) for name, (pid, _) in proxies.items()}

    def measure(name: str) -> tuple[float, float]:
        pid, port = proxies[name]
        lab.call("./load", "tunnels", port, TARGET, 1)  # its look-up of the name may have lapsed
        amount = full_amount // 4 if name == "tinyproxy" else full_amount  # it is far slower
        wall = time.perf_counter()
        done = lab.call("./load", kind, port, TARGET, amount, timeout=120)
        wall = time.perf_counter() - wall
        assert done.returncode == 0, f"{name}: {done.stderr}"
        time.sleep(0.3)  # for the last closes and their log lines
        before, spent[name] = spent[name], cpu_seconds(pid)  # with all that it did since its last round
        return (spent[name] - before) * 1e6 / amount, wall * 1e6 / amount

    compare(title, list(proxies), ROUNDS, measure, statistics.mean)


def time_reload(lab: Lab) -> None:
    """The longest wait of any new tunnel, in a quiet second and while a long deny list loads."""
    (feed := lab.work / "feed").write_text("".join(f"h{number}.bad.example\n" for number in range(1_000_000)))
    lab.policy(*NAMES)
    proxy = lab.proxy()

    def waits(is_over: Callable[[], bool]) -> Iterator[float]:
        while not is_over():
            started = time.perf_counter()
            assert status(lab, proxy, TARGET) == 200
            yield (time.perf_counter() - started) * 1e3
            time.sleep(0.005)

    started = time.monotonic()
    quiet = max(list(waits(lambda: time.monotonic() > started + 1))[1:])
    lab.policy(*NAMES, more=f"deny: ['list:{feed}', '{NAMES[500]}:1']")
    started = time.monotonic()
    loading = list(waits(lambda: time.monotonic() > started + 0.2 and status(lab, proxy, f"{NAMES[500]}:1") == 403))
    print(f"\nlongest wait for a tunnel: {quiet:.0f} ms when quiet; {max(loading):.0f} ms during a reload", end=" ")
    print(f"of 1,000,000 hosts, which took {time.monotonic() - started:.1f} s and saw {len(loading)} tunnels")


def compare_starts(lab: Lab, others: dict[str, str]) -> None:
    network = {"allowedDomains": NAMES[:10], "deniedDomains": []}
    files = {"denyRead": [], "allowWrite": ["."], "denyWrite": []}
    (lab.work / "srt.json").write_text(json.dumps({"network": network, "filesystem": files}))
    srt = Path(os.environ["NETGUARD_E2E_TOOLS"]) / "proxy/node_modules/.bin/srt"
    ours = [NETGUARD, "run", "--", "true"]
    commands = {"netguard, policy changed": ours, "netguard": ours, "srt": [srt, "--settings", "srt.json", "true"]}
    for name, program in others.items():
        variables = map("=".join, own_state(lab, name).items())
        commands[f"{name}, policy changed"] = commands[name] = ["env", *variables, program, *ours[1:]]

    def measure(name: str) -> tuple[float, float]:
        if "changed" in name:
            lab.policy(*NAMES[:10])
        cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        done = lab.call(*commands[name])
        wall = time.perf_counter() - wall
        assert done.returncode == 0, f"{name}: {done.stderr}"
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu) * 1e3, wall * 1e3

    compare("ms to run `true`", list(commands), STARTS, measure)


def main(parts: list[str], others: dict[str, str]) -> None:
    # The lab's user cannot write bytecode beside the sources, as an installer would have.
    folders = [Path(__file__).parents[1] / name for name in ("netguard", "cli")] + [Path(sys.prefix) / "lib"]
    subprocess.run([sys.executable, "-m", "compileall", "-qq", *folders], check=False)
    with contextlib.closing(Network(f"{ADDRESS} {NAMES[500]}\n")) as network, contextlib.closing(Lab(network)) as lab:
        if {"tunnels", "bulk", "reload"} & set(parts):
            source = Path(__file__).with_name("proxy_load.c")
            subprocess.run(["gcc", "-O2", "-pthread", "-o", lab.work / "load", source], check=True)
            lab.start("./load", "origin", ORIGIN_PORT)
            lab.policy(*NAMES)
            proxies = start_proxies(lab, others)
        if "tunnels" in parts:
            compare_load(lab, proxies, "microseconds per tunnel, 1", "single", TUNNELS)
            compare_load(lab, proxies, "microseconds per tunnel, 16", "tunnels", TUNNELS)
            log = b"".join(segment.read_bytes() for segment in lab.state.glob("decisions*.jsonl*"))
            assert min(log.count(b'"Open"'), log.count(b'"Close"')) >= 2 * ROUNDS * TUNNELS
        if "bulk" in parts:
            # netguard turns pacing off on loopback, so where the default paces, also compare with it off for all.
            setting = "net.ipv4.tcp_congestion_control"
            for algorithm in dict.fromkeys([lab.call("sysctl", "-n", setting).stdout.strip(), "reno"]):
                assert lab.call("sysctl", f"{setting}={algorithm}", as_root=True).returncode == 0
                compare_load(lab, proxies, f"ms per GB, TCP {algorithm}", "bulk", MEGABYTES)
        if "reload" in parts:
            time_reload(lab)
        if "start" in parts:
            compare_starts(lab, others)


if __name__ == "__main__":
    chosen = [argument for argument in sys.argv[1:] if "=" not in argument]
    named = dict(argument.split("=", 1) for argument in sys.argv[1:] if "=" in argument)
    main(chosen or ["tunnels", "bulk", "reload", "start"], named)
