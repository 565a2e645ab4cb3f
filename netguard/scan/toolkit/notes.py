"""What handlers of different programs remember from earlier in the same call."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from netguard.scan.driver import Scan


@dataclass
class _Notes:
    seen: set[tuple[object, ...]] = field(default_factory=set)
    in_container: bool = False


def is_first(scan: Scan, *key: object) -> bool:
    """Whether this scan meets `key` for the first time. It keeps files that name each other from looping."""
    seen = scan.state(_Notes).seen
    if key in seen:
        return False
    seen.add(key)
    return True


def is_in_container(scan: Scan) -> bool:
    return scan.state(_Notes).in_container


@contextlib.contextmanager
def in_container(scan: Scan) -> Iterator[None]:
    """What a command changes or downloads in a container that mounts nothing stays there."""
    workspace, notes = scan.workspace, scan.state(_Notes)
    count, had_downloads, was_inside = len(workspace.changes), workspace.has_downloads, notes.in_container
    notes.in_container = True
    try:
        yield
    finally:
        while len(workspace.changes) > count:
            workspace.changes.popitem()
        workspace.has_downloads, notes.in_container = had_downloads, was_inside
