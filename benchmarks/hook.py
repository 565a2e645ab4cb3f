"""The hook and the resident's commands, beside bare Python and three peers: `python benchmarks/hook.py [FOLDER]`.

Installs this checkout and the peers into FOLDER (default: a temporary one), each with its own installer and a throwaway
home, then times each one's command through `sh -c`, as a harness runs it, in turns and with no network. Needs Linux,
Node and npm. An argument NAME=PATH adds the hook of another installed netguard, such as the last release.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 60
PLUGIN_CALLS = 3000
POLICY = "mode: enforce\nallow: ['**.example.com']\n"
PEERS = {"nah": "nah==0.11.0", "prismor": "prismor==1.68.3"}
NPM_PEER = "cc-safety-net@2.4.5"


def prepare(folder: Path) -> None:
    source = folder / "source"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "tests"))
    for name, package in {"netguard": str(source), **PEERS}.items():
        if not (folder / name).exists():
            subprocess.run([sys.executable, "-m", "venv", "--upgrade-deps", folder / name], check=True)
        subprocess.run([folder / name / "bin/pip", "install", "-q", "--disable-pip-version-check", package], check=True)
    subprocess.run(["npm", "install", "--silent", "--prefix", folder / "npm", NPM_PEER], check=True)
    # setuptools, which a venv has up to Python 3.11, slows every start and would flatter the ratios.
    subprocess.run([folder / "netguard/bin/pip", "uninstall", "-qqy", "setuptools"], check=True)


def environment(folder: Path, scratch: Path, name: str) -> dict[str, str]:
    (scratch / name / ".claude").mkdir(parents=True, exist_ok=True)
    return {"HOME": str(scratch / name), "PATH": f"{folder / name / 'bin'}:{Path(node()).parent}:/usr/bin:/bin"}


def node() -> str:
    return shutil.which("node") or sys.exit("node is not on the path")


def installed(command: str, env: dict[str, str]) -> str:
    """Runs an installer, and gives the command that it wrote for Claude Code's Bash tool."""
    subprocess.run(command.split(), env=env, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    groups = json.loads(Path(env["HOME"], ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    return str(
        next(group for group in groups if group["matcher"] == "*" or "Bash" in group["matcher"])["hooks"][0]["command"]
    )


def time_commands(commands: dict[str, tuple[str, dict[str, str]]], payload: bytes) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(ROUNDS + 1):
        for name, (command, env) in commands.items():
            start = time.perf_counter()
            subprocess.run(["sh", "-c", command], input=payload, env=env, capture_output=True, check=True)
            times[name].append((time.perf_counter() - start) * 1000)
    return {name: statistics.median(found[1:]) for name, found in times.items()}


def time_plugin(folder: Path, env: dict[str, str]) -> list[float]:
    (plugin,) = folder.glob("netguard/lib/*/site-packages/netguard/harness/netguard.mjs")
    config = {"command": [str(folder / "netguard/bin/python"), "-I", "-S", str(plugin.with_name("boot.py")), "dsh"]}
    host = [node(), str(ROOT / "tests/e2e/dsh_plugin_host.mjs"), plugin.as_uri(), json.dumps(config)]
    calls = "".join(f"curl -sS https://docs.example.com/page/{n}\n" for n in range(PLUGIN_CALLS))
    lines = subprocess.run(host, input=calls, env=env, capture_output=True, text=True, check=True).stdout.splitlines()
    return [json.loads(line)["ms"] for line in lines[1:]]


def measure(folder: Path, scratch: Path, others: dict[str, str]) -> None:
    os.chdir(tempfile.mkdtemp(dir=scratch))
    own, nah, prismor, npm = (environment(folder, scratch, name) for name in ("netguard", *PEERS, "npm"))
    policy = Path(own["HOME"], ".config/netguard/policy.yaml")
    policy.parent.mkdir(parents=True)
    policy.write_text(POLICY)
    hook = installed("netguard install claude", own)
    stopped = f"rm {shlex.quote(own['HOME'])}/cold/resident/*.sock 2>/dev/null; {hook}"  # its resident then leaves
    cold = {**own, "NETGUARD_HOME": f"{own['HOME']}/cold", "NETGUARD_POLICY": str(policy)}
    peers = {
        "cc-safety-net": (f"{folder}/npm/node_modules/.bin/cc-safety-net hook --coding-cli", npm),
        "nah": (installed("nah install claude", nah), nah),
        "prismor": (installed("prismor install-hooks --agent claude --scope user --mode enforce", prismor), prismor),
    }
    commands = {
        "python -c pass": ("python -c pass", own),
        "netguard, installed": (hook, own),
        "netguard, after a call": (f"{hook.partition(' || ')[0]} --event after", own),
        "netguard hook": ("netguard hook", own),
        "netguard check": ("netguard check 'curl -sS https://docs.example.com/page'", own),
        "netguard scan": ("netguard scan 'curl -sS https://docs.example.com/page'", own),
        "netguard why": ("netguard why", own),
        "netguard, no resident": (hook, {**own, "NETGUARD_RESIDENT": "0"}),
        "netguard, starting one": (stopped, cold),
    }
    residents = [("netguard", own), ("netguard", cold)]
    for name, program in others.items():
        env = environment(folder, scratch, name) | {"NETGUARD_POLICY": str(policy)}
        other_hook = installed(f"{program} install claude", env)
        commands[name] = other_hook, env
        commands[f"{name}, no resident"] = other_hook, {**env, "NETGUARD_RESIDENT": "0"}
        residents.append((program, env))
    call = json.loads((ROOT / "docs/examples/claude-bash.json").read_text()) | {"cwd": os.getcwd()}
    try:
        subprocess.run(["netguard", "check", "curl https://other.example"], env=own, stderr=subprocess.DEVNULL)
        medians = time_commands(commands | peers, json.dumps(call).encode())
    finally:
        for program, env in residents:
            subprocess.run([program, "stop"], env=env, check=True, stdout=subprocess.DEVNULL)
    plugin = time_plugin(folder, own)
    log = Path(own["HOME"], ".local/state/netguard/decisions.ocsf.jsonl").read_text()
    if log.count('"verdict":"allowed"') != 4 * (ROUNDS + 1) + PLUGIN_CALLS:
        sys.exit("not every timed call was allowed and recorded")
    fastest = min(medians[name] for name in peers)
    print(f"{f'median of {ROUNDS}':24}{'ms':>8}{'/ python':>10}{'fastest peer /':>16}")
    for name, median in medians.items():
        print(f"{name:24}{median:8.1f}{median / medians['python -c pass']:10.2f}{fastest / median:16.2f}")
    slow = statistics.quantiles(plugin, n=100)[98]
    print(f"dsh plugin, a call: median {statistics.median(plugin):.2f} ms, 99th percentile {slow:.2f} ms")


def main() -> None:
    named = [argument for argument in sys.argv[1:] if "=" in argument]
    folders = [argument for argument in sys.argv[1:] if argument not in named]
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:2] == ["--measure"]:
            return measure(Path(sys.argv[2]), Path(scratch), dict(each.split("=", 1) for each in named))
        folder = Path(folders[0] if folders else scratch).absolute()
        prepare(folder)
        isolate = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        again = [sys.executable, Path(__file__).resolve(), "--measure", folder, *named]
        sys.exit(subprocess.run([*isolate, *again]).returncode)


if __name__ == "__main__":
    main()
