"""The hook on Windows CPython under Wine, with and without its resident: `python -m benchmarks.windows`.

Needs root, and what .ci/e2e.d/wine.sh installs into $NETGUARD_E2E_TOOLS.
"""

import contextlib
import statistics
import tempfile
from pathlib import Path

from tests.e2e.windows.wine import POLICY, PROJECT, Wine

ROUNDS = 15
CALL = {"cwd": str(PROJECT), "tool_name": "Bash", "tool_input": {"command": "git status && curl https://example.com"}}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Wine(Path(folder))) as wine:
        wine.install_netguard()
        wine.write(POLICY, "mode: enforce\n")
        times = wine.script("residents.py", "speed", ROUNDS, given=CALL)
    medians = {name: statistics.median(spent) for name, spent in times.items()}
    for name, median in medians.items():
        print(f"{name:20}{median * 1000:7.0f} ms{median / medians['with the resident']:7.2f}x")


if __name__ == "__main__":
    main()
