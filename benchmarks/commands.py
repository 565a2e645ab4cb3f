"""Each command as a whole process: python benchmarks/commands.py [small|large]

Run it with the Python of an ordinary (not editable) install, since an editable one adds to every start.
"""

import http.server
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

NETGUARD = str(Path(sys.executable).with_name("netguard"))
BARE = [sys.executable, "-c", "pass"]
POLICY = "mode: enforce\nallow: ['**.example.com', 'registry:go', 'pack:github', 127.0.0.1]\n"


class Case(NamedTuple):
    label: str
    command: str
    stdin: str = ""
    before: str = ""  # a command that is run first each time, and is not timed
    runs: int = 9
    alone: bool = False  # with no resident


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + b"<p>Some text.</p>" * 100)


def small(port):
    subprocess.run([NETGUARD, "check", "curl refused.example"], capture_output=True)
    Path(".netguard.yml").write_text("v: 1\nallow: [c.example.org]\n")
    call = json.dumps({"tool_name": "Bash", "tool_input": {"command": "curl a.example.com"}})
    yield Case("--help", "--help")
    yield Case("hook", "hook", call, runs=31)
    for command in ("check 'curl a.example.com'", "scan 'curl a.example.com'", "why"):
        yield Case(command.split()[0], command, runs=31)
        yield Case(f"{command.split()[0]}, with no resident", command, alone=True)
    yield Case("init", "init --force --policy new.yaml")
    yield Case("install", "install claude", before="uninstall claude")
    yield Case("doctor", "doctor")
    yield Case("allow", "allow b.example.org", before="remove b.example.org")
    yield Case("allow --for", "allow d.example.org --for 1h")
    yield Case("allow --command", "allow --command 'terraform plan' --for 1h")
    yield Case("remove", "remove b.example.org", before="allow b.example.org")
    yield Case("fetch", f"fetch http://127.0.0.1:{port}/")
    yield Case("fetch --markdown", f"fetch --markdown http://127.0.0.1:{port}/")
    for command in ("trust", "policy check", "policy show", "run -- true", "report", "tail --no-follow", "verify"):
        yield Case(command, command)


def large(_port):
    hosts = [f"h{n}.example.org" for n in range(100_000)]
    Path("large.yaml").write_text("allow:\n" + "".join(f"- {host}\n" for host in hosts))
    sources = (f"H=h{n}.example.com; curl -s https://$H/x | jq . && git status" for n in range(10_000))
    batch = "".join(json.dumps({"id": n, "source": source}) + "\n" for n, source in enumerate(sources))
    many = "curl " + " ".join(f"https://h{n}.example.com" for n in range(10_000))
    yield Case("scan --batch, 10,000 lines", "scan --batch", batch, runs=1)
    yield Case("check, 10,000 destinations", "check -", many, runs=3)
    yield Case("policy check, 100,000 entries", "policy check large.yaml", runs=1)
    yield Case("allow, 100,000 entries", "allow --policy large.yaml a.example.com", runs=1)
    yield Case("remove, 100,000 entries", "remove --policy large.yaml a.example.com", runs=1)
    yield Case("check, the same with no resident", "check --policy large.yaml 'curl a.example'", runs=1, alone=True)
    yield Case("allow -, 10,000 hosts", "allow --policy imported.yaml -", "\n".join(hosts[:10_000]), runs=1)
    for command in ("why", "verify", "export", "report", "report --suggest", "report --against policy.yaml"):
        yield Case(f"{command}, 30,000 records", command, runs=3)
    yield Case("report --html, 30,000 records", "report --html page.html", runs=1)


def milliseconds(command, stdin="", env=None):
    started = time.perf_counter()
    subprocess.run(command, input=stdin.encode(), capture_output=True, check=True, env=env)
    return (time.perf_counter() - started) * 1000


def measure(case):
    env = {**os.environ, "NETGUARD_RESIDENT": "0"} if case.alone else None
    took, bare = [], []
    for _ in range(case.runs):
        if case.before:
            subprocess.run([NETGUARD, *shlex.split(case.before)], capture_output=True)
        took.append(milliseconds([NETGUARD, *shlex.split(case.command)], case.stdin, env))
        bare.append(milliseconds(BARE))
    median = statistics.median(took)
    print(f"{case.label:46} {median:7.0f} ms {median / statistics.median(bare):7.1f} times `python -c pass`")


def main(size):
    server = http.server.HTTPServer(("127.0.0.1", 0), Page)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, NETGUARD_HOME=f"{folder}/state", NETGUARD_POLICY=f"{folder}/policy.yaml")
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY)
        try:
            for case in size(server.server_port):
                measure(case)
        finally:
            subprocess.run([NETGUARD, "stop"], capture_output=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("small", "large"):
        main({"small": small, "large": large}[name])
