"""Programs that run ssh against many hosts: pdsh, pssh and their like."""

import re

from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.driver import Scan
from netguard.scan.handlers.ssh import client
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach
from netguard.scan.values import DOWNLOADED, UNKNOWN

_RANGES = re.compile(r"\[(\d{1,9}(?:[-:,]\d{1,9})*)\]")
_LIST_ITEM = re.compile(r"(?:[^,\s\[]|\[[^\]\[]*\])+")


def expand_ranges(name: str) -> list[str]:
    """`web[01-03,7]`, or Ansible's `web[01:03]`."""
    found = _RANGES.search(name)
    if not found or "::" in found[0]:
        return [name]
    numbers: list[str] = []
    for part in found[1].split(","):
        first, last = re.split("[-:]", f"{part}-{part}")[:2]
        numbers += [
            str(number).zfill(len(first)) for number in range(int(first), int(last) + 1)[: MAX_ALTERNATIVES + 1]
        ]
    tails = expand_ranges(name[found.end() :])
    if len(numbers) * len(tails) > MAX_ALTERNATIVES:
        return [UNKNOWN]
    return [name[: found.start()] + number + tail for number in numbers for tail in tails]


def _connect_all(scan: Scan, invocation: Invocation, lists: list[str], files: list[str]) -> str:
    lines = [line for path in files for line in scan.workspace.data(path, invocation.cwd).splitlines()]
    lists = lists + [words[0] for line in lines if (words := line.partition("#")[0].split())]
    for item in (item for text in lists for item in _LIST_ITEM.findall(text)):
        for name in expand_ranges(item.removeprefix("ssh:")):
            client.connect(scan, invocation, f"ssh://{name}")
    return DOWNLOADED if lists else reach.unknown(scan)


def pdsh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = arguments.all("-w")
    files = [word[1:] for word in given if word.startswith("^")] + arguments.all("--hostfile", "--machinefile")
    return _connect_all(scan, invocation, [word for word in given if not word.startswith("^")], files)


def pssh(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _connect_all(scan, invocation, arguments.all("-H", "--host", "--hosts-list"), arguments.all("-h", "--hosts"))


def fabric(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _connect_all(scan, invocation, arguments.all("-H", "--hosts"), [])


def every_operand(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _connect_all(scan, invocation, arguments.operands, [])
