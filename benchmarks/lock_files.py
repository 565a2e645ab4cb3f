"""Processor time to scan `npm ci` beside lock files of growing size: python benchmarks/lock_files.py

The last package comes from another host, which the scan must find. Parsing the file as JSON is the yardstick.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner

SCANNER = Scanner(registries={"registry:npm": ["js.example.com"]})


def lock_text(count: int) -> str:
    packages = {
        f"node_modules/p{number}": {
            "version": "1.0.0",
            "resolved": f"https://js.example.com/p{number}/-/p{number}-1.0.0.tgz",
            "integrity": "sha512-" + "A" * 88,
            "dependencies": {"a": "^1.0.0", "b": "^2.0.0"},
        }
        for number in range(count)
    }
    return json.dumps({"packages": packages | {"last": {"resolved": "https://other.example.com/x.tgz"}}}, indent=2)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) * 1000


def scan(folder: str) -> list[str]:
    findings = SCANNER.scan(ToolCall(Caller("bash"), {"command": "npm ci"}, folder, {"HOME": folder}))
    return [destination.host for destination in findings.destinations]


def main() -> None:
    print(f"{'MB':>6} {'first scan':>11} {'again':>9} {'json.loads':>11}")
    with tempfile.TemporaryDirectory() as folder:
        scan(folder)  # loads the rules
        for count in (1_000, 10_000, 100_000):
            text = lock_text(count)
            Path(folder, "package-lock.json").write_text(text)
            first, again = milliseconds(partial(scan, folder)), milliseconds(partial(scan, folder))
            parsing = milliseconds(partial(json.loads, text))
            if "other.example.com" not in scan(folder):
                raise SystemExit("the last package's host was not found")
            print(f"{len(text) / 1e6:6.1f} {first:8.1f} ms {again:6.1f} ms {parsing:8.1f} ms")


if __name__ == "__main__":
    main()
