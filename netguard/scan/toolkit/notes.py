"""What handlers of different programs remember from earlier in the same call."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from netguard.scan.driver import Scan
from netguard.scan.values import derived


@dataclass
class _Reading:
    """One of the runs of a handler."""

    number: int = 0
    needed: int = 1


@dataclass
class _Notes:
    seen: set[tuple[object, ...]] = field(default_factory=set)
    in_container: bool = False
    in_debian_image: bool = False
    has_swept: bool = False
    readings: list[_Reading] = field(default_factory=list)  # of the running handlers, outermost first


def is_first(scan: Scan, *key: object) -> bool:
    """Whether this scan meets `key` for the first time. It keeps files that name each other from looping."""
    notes = scan.state(_Notes)
    key += tuple([reading.number for reading in notes.readings if reading.number])
    if key in notes.seen:
        return False
    notes.seen.add(key)
    return True


def for_each_version(scan: Scan, handle: Callable[[], str]) -> str:
    """After `check && sed -i s/1/2/ Cargo.toml`, the file has either text. A handler that reads it runs for each."""
    readings, reading = scan.state(_Notes).readings, _Reading()
    readings.append(reading)
    try:
        output = handle()
        while reading.number + 1 < reading.needed:
            reading.number += 1
            output = derived(output, handle())
        return output
    finally:
        readings.pop()


def pick_version(scan: Scan, versions: list[str]) -> str | None:
    """The one for this run of the handler. None if no handler will run again for the others."""
    readings = scan.state(_Notes).readings
    if not versions or not readings:
        return None
    reading = readings[-1]
    reading.needed = max(reading.needed, len(versions))
    return versions[min(reading.number, len(versions) - 1)]


def sees_the_disk(scan: Scan) -> bool:
    """The files are as the running command found them: no other has run before it, and might have removed one."""
    return scan.commands_started == 1 and not is_in_container(scan) and not scan.state(_Notes).has_swept


def note_sweep(scan: Scan) -> None:
    """Files have gone that nothing names, as after `git clean`."""
    scan.state(_Notes).has_swept = True


def is_in_container(scan: Scan) -> bool:
    return scan.state(_Notes).in_container


def is_in_debian_image(scan: Scan) -> bool:
    return scan.state(_Notes).in_debian_image


def note_image(scan: Scan, *, is_debian: bool) -> None:
    """Of the container that is running."""
    scan.state(_Notes).in_debian_image = is_debian


@contextlib.contextmanager
def in_container(scan: Scan, *, shares_files: bool = False) -> Iterator[None]:
    """What a command changes or downloads in a container that mounts nothing stays there."""
    workspace, notes = scan.workspace, scan.state(_Notes)
    count, had_downloads, was_inside = len(workspace.changes), workspace.has_downloads, notes.in_container
    was_debian = notes.in_debian_image
    notes.in_container, notes.in_debian_image = True, False
    try:
        yield
    finally:
        notes.in_container, notes.in_debian_image = was_inside, was_debian
        if not shares_files:
            workspace.has_downloads = had_downloads
            while len(workspace.changes) > count:
                workspace.changes.popitem()
