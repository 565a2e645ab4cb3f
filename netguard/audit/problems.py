"""What `verify` can find wrong with a log."""

from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Problem(NamedTuple):
    kind: str  # edited, removed, reordered, inserted, other-key, cut, unsealed or unsigned
    message: str
    place: Place | None = None
    sequence: int | None = None


class Broken(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def span(first: int, last: int) -> str:
    return f"record {first} was" if first == last else f"records {first} to {last} were"
