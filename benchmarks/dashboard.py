"""The dashboard of a fleet's month: the size of the file, the time it takes to open, and the time a selection takes.

    python benchmarks/dashboard.py FOLDER [--records 1000000] [--hosts 10000] [--machines 20] [--screenshot FILE]

The records are generated into FOLDER once, which takes 2 GB for a million, and later runs use them again. It needs
Chromium, and the playwright-core that .ci/e2e.d/siem.sh installs into NETGUARD_E2E_TOOLS.
"""

import argparse
import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from msgspec.structs import replace
from report import BUSIEST, COMMANDS, NETGUARD, POLICY, WORDS, moments, timed

from netguard import Guard
from netguard.audit import ocsf
from netguard.audit.log import Ending, sign_off
from netguard.model import Caller, Destination, Fault, Gap, GapKind, Origin, Outcome, Subject

PROJECTS = ["shop", "billing", "website", "mobile", "search", "infra", "docs", "pipeline"]
SERVICES = ["www", "api", "docs", "cdn", "git", "files", "status", "auth"]
SESSION = 200  # records


def subjects(hosts: int) -> list[Subject]:
    """From the busiest to the rarest."""
    endings = ("example.com", "example", "test", "example.org", "example.net")
    parts = itertools.product(endings, SERVICES, WORDS, WORDS)
    names = [f"{service}.{first}{second}.{ending}" for ending, service, first, second in parts]
    random.Random(2).shuffle(names)
    found: list[Subject] = [Destination(host, None if ":" in host else 443) for host in [*BUSIEST, *names][:hosts]]
    found.insert(9, Gap(GapKind.COMPUTED_DESTINATION))
    found.append(Fault.tampering("netguard's policy"))
    return found


def generate_machine(home: Path, mode: str, chosen: list[tuple[int, Subject]], choose: random.Random) -> None:
    """Through the real guard. One record in ten is the end of a connection, with its bytes."""
    home.mkdir(parents=True)
    (home / "policy.yaml").write_text(f"mode: {mode}\nfleet: {{installUid: {home.name}}}{POLICY}")
    times, waiting, number = moments(len(chosen), choose), iter(chosen), 0
    with mock.patch.object(ocsf, "now", lambda: times[min(number, len(times) - 1)]):
        guard = Guard.load(env={"NETGUARD_HOME": str(home)}, follow=False)
        while session := list(itertools.islice(waiting, SESSION)):
            agent, project = choose.choice(["claude", "codex", "gemini"]), f"/src/{choose.choice(PROJECTS)}"
            caller = Caller("Bash", "hook", agent, choose.randbytes(8).hex(), cwd=project)
            for rank, subject in session:
                commands = ["sed"] if isinstance(subject, Fault) else COMMANDS
                outline = commands[(rank + choose.randrange(2)) % len(commands)]
                found = replace(subject, origin=Origin(outline.split()[0], outline))
                decision = guard.decide([found], caller)
                went_ahead = decision.rulings[0].outcome in (Outcome.ALLOWED, Outcome.LOGGED)
                if went_ahead and isinstance(found, Destination) and choose.random() < 0.1:
                    ending = Ending(times[number], int(choose.lognormvariate(8, 2.5)), choose.randrange(10**6))
                    guard.log.record_endings([(decision, caller, ending)])
                number += 1
        sign_off()


def generate(folder: Path, records: int, hosts: int, machines: int) -> None:
    """Hosts are Zipf-distributed, and each occurs. Every third machine enforces, and seldom leaves the busiest few."""
    choose, everything = random.Random(1), subjects(hosts)
    every_rank = range(len(everything))
    modes = ["enforce" if number % 3 == 2 else "audit" for number in range(machines)]
    auditing = [number for number, mode in enumerate(modes) if mode == "audit"]
    for number, mode in enumerate(modes):
        if mode == "audit":
            ranks = list(every_rank[auditing.index(number) :: len(auditing)])
            weights = [(rank + 1) ** -1.2 for rank in every_rank]
        else:
            ranks = []
            weights = [1 / (rank + 1) if rank < 5 else 0.004 * (9 <= rank <= 13) for rank in every_rank]
        ranks += choose.choices(every_rank, weights, k=records // machines - len(ranks))
        choose.shuffle(ranks)
        chosen = [(rank, everything[rank]) for rank in ranks]
        generate_machine(folder / "fleet" / f"laptop-{number + 1:02}", mode, chosen, choose)
    (folder / "policy.yaml").write_text(POLICY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=1_000_000, help="decisions; ends of connections come on top")
    parser.add_argument("--hosts", type=int, default=10_000)
    parser.add_argument("--machines", type=int, default=20)
    parser.add_argument("--screenshot", default="", help="save a picture of the page's first screen")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    os.environ["NETGUARD_HOME"] = str(folder)
    if not (folder / "policy.yaml").exists():
        generate(folder, arguments.records, arguments.hosts, arguments.machines)
    page = folder / "report.html"
    run = timed([NETGUARD, "report", "--spool", str(folder / "fleet"), "--html", str(page)])
    print(f"Written in {run.wall:.1f} s ({run.cpu:.1f} CPU s): {page.stat().st_size / 1e6:.1f} MB")

    tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "siem")
    driver = [Path(__file__).with_suffix(".mjs"), tools, shutil.which("chromium"), page.as_uri(), arguments.screenshot]
    measured = json.loads(subprocess.run(["node", *map(str, driver)], check=True, stdout=subprocess.PIPE).stdout)
    print(f"{'Until it is drawn, median of 3':44}{'wall':>8}{'CPU':>11}{'decisions':>12}")
    for name, each in measured.items():
        print(f"  {name:42}{each['wall']:5.0f} ms{each['cpu']:8.0f} ms{each['decisions']:>12}")


if __name__ == "__main__":
    main()
