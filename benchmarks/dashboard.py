"""The dashboard of a month: the size of the file, the time it takes to open, and the time a selection takes.

    python benchmarks/logs.py FOLDER --shape fleet
    python benchmarks/dashboard.py FOLDER [--screenshot FILE]

It needs Chromium, and the playwright-core that .ci/e2e.d/siem.sh installs into NETGUARD_E2E_TOOLS.
"""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path

from report import NETGUARD, forget, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as logs.py wrote it")
    parser.add_argument("--screenshot", default="", help="save a picture of the page's first screen")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    os.environ["NETGUARD_HOME"] = str(folder)
    forget()
    page = folder / "report.html"
    run = timed([NETGUARD, "report", "--spool", str(folder / "machines"), "--html", str(page)])
    print(f"Written in {run.wall:.1f} s ({run.cpu:.1f} CPU s): {page.stat().st_size / 1e6:.1f} MB")

    tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "siem")
    driver = [Path(__file__).with_suffix(".mjs"), tools, shutil.which("chromium"), page.as_uri(), arguments.screenshot]
    measured = json.loads(subprocess.run(["node", *map(str, driver)], check=True, stdout=subprocess.PIPE).stdout)
    print(f"{'Until it is drawn, median of 3':44}{'wall':>8}{'CPU':>11}{'decisions':>12}")
    for name, each in measured.items():
        print(f"  {name:42}{each['wall']:5.0f} ms{each['cpu']:8.0f} ms{each['decisions']:>12}")


if __name__ == "__main__":
    main()
