"""The scanner, in process: python benchmarks/scan.py"""

import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from netguard.scan.tools import name_arguments

CORPUS = Path(__file__).parents[1] / "tests/scan/corpus"
LONG_SCRIPT_LINES = {
    "bash": 'v{n}=h{m}.example.com; if [ -n "$v{n}" ]; then curl -s "https://$v{n}/p" | wc -l; fi\n',
    "pwsh": '$v{n} = "h{m}.example.com"; if ($v{n}) {{ irm "https://$v{n}/p" | Measure-Object }}\n',
    "python": 'v{n} = "h{m}.example.com"\nif v{n}:\n    print(requests.get(f"https://{{v{n}}}/p").text)\n',
    "javascript": 'const v{n} = "h{m}.example.com"; if (v{n}) {{ console.log(await fetch(`https://${{v{n}}}/p`)); }}\n',
}


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def scan_time(scanner, language, source, cwd):
    call = ToolCall(
        Caller(language), name_arguments(language, {"": source}, scanner.settings), str(cwd), {"HOME": str(cwd)}
    )
    return seconds(scanner.scan, call)


def scanning(home):
    scanner = Scanner()
    for language, line in LONG_SCRIPT_LINES.items():
        times = []
        for number, case in enumerate(map(json.loads, (CORPUS / f"{language}.jsonl").read_text().splitlines())):
            (cwd := home / f"{language}{number}").mkdir()
            for name, text in case.get("files", {}).items():
                (cwd / name).parent.mkdir(parents=True, exist_ok=True)
                (cwd / name).write_text(text)
            took = statistics.median(scan_time(scanner, language, case["source"], cwd) for _ in range(5))
            times.append((took, case["source"].count("\n") <= (language == "python")))  # an import line is allowed
        short = statistics.median(took for took, is_short in times if is_short)
        slow = statistics.quantiles([took for took, _ in times], n=100)[98]
        sizes = []
        for size in (10_000, 100_000, 1_000_000):
            body = "".join(line.format(n=n, m=n % 50) for n in range(size // (len(line) + 4)))
            script = "import requests\n" * (language == "python") + body
            sizes.append(f"{size // 1000} KB {scan_time(scanner, language, script, home) * 1e3:.0f} ms")
        print(f"{language}: one-liner {short * 1e3:.3f} ms, p99 {slow * 1e3:.2f} ms; {', '.join(sizes)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, NETGUARD_HOME=folder)
        scanning(Path(folder))
