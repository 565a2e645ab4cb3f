"""How many tldr examples that reach the network give no finding, and how many local ones give one.

    python benchmarks/tldr.py PAGES --sample 900 --seed 1 [--without old-labels.tsv] > sample.tsv
    python benchmarks/tldr.py PAGES --labels labels.tsv [--wrong]

PAGES is the `pages` folder of https://github.com/tldr-pages/tldr. A line of labels is an example's id, a tab, and
`network`, `local` or `unclear`. Draw the sample first, write rules from the other examples, and label it last.
"""

import argparse
import hashlib
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner

PLATFORMS = ("common", "linux", "osx", "windows")
EXAMPLE = re.compile(r"^- (.*)\n\n`(.*)`$", re.M)
PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}(?!\})")
CHECKOUT = {"HEAD": "ref: refs/heads/main\n", "config": '[remote "origin"]\nurl = https://example.com/x.git\n'}
STAND_INS = (
    (re.compile("remote_name|remote"), "origin"),
    (re.compile(r"remote_repository\w*"), "https://example.com/x"),
    (re.compile(r"(?:\w+_)?ur[li]\d?", re.I), "https://example.com/x"),
    (re.compile(r"(?:\w+_)?(?:host|host_?name|server|domain|domain_name)\d?", re.I), "example.com"),
    (re.compile(r"(?:\w+_)?ip(?:_address)?\d?", re.I), "192.0.2.1"),
    (re.compile(r"(?:\w+_)?port(?:_number)?", re.I), "8080"),
)


class Example(NamedTuple):
    id: str
    purpose: str
    command: str
    tool: str


def filled(placeholder: re.Match[str]) -> str:
    """`{{[-a|--all]}}` and `{{start|stop}}` give their last spelling; `{{url}}` and its like give a real one."""
    text = placeholder[1].removesuffix(" ...")
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    text = text.removesuffix("|...").rpartition("|")[2]
    return next((stand_in for name, stand_in in STAND_INS if name.fullmatch(text)), text)


def examples(pages: Path) -> Iterator[Example]:
    for page in sorted(page for platform in PLATFORMS for page in (pages / platform).glob("*.md")):
        tool = "powershell" if page.parent.name == "windows" else "bash"
        for purpose, written in EXAMPLE.findall(page.read_text("utf-8")):
            if not written.startswith(("tldr ", "<", "{{<")):  # a pointer to another page, or a key to press
                digest = hashlib.sha256(f"{page.stem} {written}".encode()).hexdigest()
                yield Example(digest[:10], purpose, PLACEHOLDER.sub(filled, written), tool)


def findings(example: Example, folder: str) -> list[str]:
    found = Scanner().scan(ToolCall(Caller(example.tool), {"command": example.command}, folder, {"HOME": folder}))
    return [place.target for place in found.destinations] + [gap.kind for gap in found.gaps]


def is_flagged(found: list[str]) -> bool:
    """The default policy lets a command reach this machine."""
    return any(not name.startswith(("localhost", "127.", "[::1]")) for name in found)


def score(pages: Path, labels: dict[str, str], show_wrong: bool) -> None:
    wrong: dict[str, list[str]] = {"network": [], "local": []}
    labelled = [example for example in examples(pages) if labels.get(example.id) in wrong]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / ".git").mkdir()
        for name, text in CHECKOUT.items():  # so that `git pull` has somewhere to go
            (Path(folder) / ".git" / name).write_text(text)
        for example in labelled:
            found = findings(example, folder)
            is_wrong = not found if labels[example.id] == "network" else is_flagged(found)
            if is_wrong:
                wrong[labels[example.id]].append(f"{example.command}  {' '.join(found)}")
    for label, fault in (("network", "give nothing"), ("local", "are flagged")):
        total = sum(labels[example.id] == label for example in labelled)
        print(f"{len(wrong[label])} of {total} {label} examples {fault} ({len(wrong[label]) / max(total, 1):.1%})")
        if show_wrong:
            print(*(f"  {line}" for line in wrong[label]), sep="\n")


def read_labels(file: Path) -> dict[str, str]:
    rows = [line.split() for line in file.read_text("utf-8-sig").splitlines()]
    return {row[0]: row[1] for row in rows if len(row) > 1}


def sample(pages: Path, size: int, seed: int, used: dict[str, str]) -> list[Example]:
    unused = {example.id: example for example in examples(pages) if example.id not in used}
    return sorted(random.Random(seed).sample(sorted(unused.values()), min(size, len(unused))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--sample", type=int, help="print this many examples, to be labelled")
    job.add_argument("--labels", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", type=Path, help="the labels of earlier samples, whose examples are left out")
    parser.add_argument("--wrong", action="store_true", help="list the wrong answers")
    arguments = parser.parse_args()
    if not (arguments.pages / "common").is_dir():
        parser.error(f"{arguments.pages} is not tldr's `pages` folder")
    if arguments.labels:
        score(arguments.pages, read_labels(arguments.labels), arguments.wrong)
    else:
        used = read_labels(arguments.without) if arguments.without else {}
        for example in sample(arguments.pages, arguments.sample, arguments.seed, used):
            print(*example, sep="\t")


if __name__ == "__main__":
    main()
