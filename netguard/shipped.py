"""The one reader of the rule files that ship in `rules/`.

What it returns is shared between callers, so nobody changes it.
"""

import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from netguard import paths, yamlfile

# An entry starts in the first column. A key too long for one line is written `? names`, with its `:` on a later line.
_BETWEEN_ENTRIES = re.compile(r"\n(?=[^\s#:])")
_KEY = re.compile(r"(?:\? )?([^#:]+(?::[^\s:]+[^#:]*)*):")


def files(pattern: str) -> list[Path]:
    """`pattern` is a glob below `rules/`, without `.yaml`: `packs/*`."""
    return sorted(paths.rules_dir().glob(f"{pattern}.yaml"))


@functools.cache
def load(name: str) -> Any:
    """One whole file, such as `packs/go`."""
    return _load(paths.rules_dir() / f"{name}.yaml")


@functools.cache
def _load(file: Path) -> Any:
    return yamlfile.load(file.read_bytes())


class Entry(NamedTuple):
    file: Path
    key: str  # its names, with spaces between
    text: str


class Table(Mapping[str, Any]):
    """The top-level entries of several files, by each name in their keys.

    An entry is parsed when it is first asked for, as parsing them all would take longer than a whole hook.
    """

    def __init__(self, pattern: str, lower_case: bool) -> None:
        self.entries: dict[str, Entry] = {}
        for file in files(pattern):
            for text in _BETWEEN_ENTRIES.split(file.read_text("utf-8")):
                if found := _KEY.match(text):
                    key = found[1].strip("'\"\n")
                    names = key.lower() if lower_case else key
                    self.entries.update(dict.fromkeys(names.split(), Entry(file, key, text)))

    def __getitem__(self, name: str) -> Any:
        return parse(self.entries[name])

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)


@functools.cache
def table(pattern: str, lower_case: bool = False) -> Table:
    return Table(pattern, lower_case)


@functools.cache
def parse(entry: Entry) -> Any:
    try:
        return next(iter(yamlfile.load(entry.text).values()), {})
    except yamlfile.InvalidYaml:  # it uses an anchor from another entry
        return _load(entry.file)[" ".join(entry.key.split())]


def services() -> Table:
    """Each service by its name, without `service:`: a `description`, its `hosts` as patterns, and their `source`."""
    return table("services/*")


def service_hosts(name: str) -> list[str]:
    return list(services()[name]["hosts"])
