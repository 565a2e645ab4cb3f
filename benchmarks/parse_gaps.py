"""How the bash front end fares on real scripts: python benchmarks/parse_gaps.py FOLDER...

Scans every `*.sh` below each folder that `bash -n` accepts, in an empty working folder. Nothing is run.
If tree-sitter-bash is installed, its error rate on the same files is shown too.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner


def tree_sitter_errors(sources):
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    return sum(parser.parse(source.encode()).root_node.has_error for source in sources)


def measure(folder, scanner, empty):
    files = [file for file in sorted(folder.rglob("*.sh")) if file.is_file()]
    accepted = [file for file in files if subprocess.run(["bash", "-n", file], capture_output=True).returncode == 0]
    sources = [file.read_text(errors="replace") for file in accepted]
    kinds, slowest = Counter(), 0.0
    for source in sources:
        started = time.process_time()
        findings = scanner.scan(ToolCall(Caller("bash"), {"command": source}, empty, {"HOME": empty}))
        slowest = max(slowest, time.process_time() - started)
        kinds.update({gap.kind for gap in findings.gaps} | {"any gap" for _ in findings.gaps})
    if find_spec("tree_sitter_bash"):
        kinds["tree-sitter-bash errors"] = tree_sitter_errors(sources)
    print(f"{folder}: {len(sources)} accepted of {len(files)}; slowest scan {slowest * 1000:.0f} ms")
    for kind, count in kinds.most_common():
        print(f"  {kind:24} {count:5}  {count / len(sources):6.2%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        for name in sys.argv[1:]:
            measure(Path(name), Scanner(), empty)
