"""Each command as a whole process, small and large: python benchmarks/commands.py

Run it with the Python of an ordinary (not editable) install, since an editable one adds to every start.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NETGUARD = str(Path(sys.executable).with_name("netguard"))
BARE = [sys.executable, "-c", "pass"]
SMALL_POLICY = "mode: enforce\nallow: ['**.example.com', 'registry:go', 'pack:github']\n"


def milliseconds(command, stdin=""):
    started = time.perf_counter()
    subprocess.run(command, input=stdin.encode(), capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000


def batch(count):
    sources = (f"H=h{n}.example.com; curl -s https://$H/x | jq . && git status" for n in range(count))
    return "".join(json.dumps({"id": n, "source": source}) + "\n" for n, source in enumerate(sources))


def main(home):
    (home / "policy.yaml").write_text(SMALL_POLICY)
    (large := home / "large.yaml").write_text("allow:\n" + "".join(f"- h{n}.example.com\n" for n in range(100_000)))
    many = "curl " + " ".join(f"https://h{n}.example.com" for n in range(10_000))
    for label, arguments, stdin, runs in (
        ("--help", ["--help"], "", 31),
        ("report --help", ["report", "--help"], "", 31),
        ("scan, one line", ["scan", "curl a.example.com"], "", 9),
        ("check, one line", ["check", "curl a.example.com"], "", 9),
        ("policy check", ["policy", "check"], "", 9),
        ("allow", ["allow", "b.example.org"], "", 9),
        ("report, 9 records", ["report"], "", 9),
        ("scan --batch, 10,000 lines", ["scan", "--batch"], batch(10_000), 1),
        ("check, 10,000 destinations", ["check", "-"], many, 3),
        ("policy check, 100,000 rules", ["policy", "check", str(large)], "", 1),
        ("check, 100,000 rules", ["check", "--policy", str(large), "curl a.example.com"], "", 1),
        ("verify, 30,000 records", ["verify"], "", 3),
        ("export, 30,000 records", ["export"], "", 3),
        ("report --html, 30,000 records, 10,000 hosts", ["report", "--html", str(home / "r.html")], "", 1),
        ("report --against, the same", ["report", "--against", str(home / "policy.yaml")], "", 1),
        ("report --suggest, the same", ["report", "--suggest"], "", 1),
    ):
        turns = [(milliseconds([NETGUARD, *arguments], stdin), milliseconds(BARE)) for _ in range(runs)]
        took, bare = map(statistics.median, zip(*turns, strict=True))
        print(f"{label:46} {took:7.0f} ms {took / bare:7.1f} times `python -c pass`")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, NETGUARD_HOME=folder)
        os.chdir(folder)
        main(Path(folder))
