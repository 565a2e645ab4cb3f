"""Each machine of a fleet, with its mode, its policy and its last sign of life."""

from typing import NamedTuple

from netguard.audit.counts.events import Device
from netguard.audit.counts.sightings import HOUR, Sign
from netguard.audit.counts.tally import Tally

SILENT_AFTER = 24 * HOUR


class Machine(NamedTuple):
    """One installation. Each account on a machine has its own, unless the policy gives them one `installUid`."""

    device: Device
    mode: str | None
    policy: str | None
    policy_uid: str | None
    last_seen: int
    is_silent: bool


def machines(tally: Tally, silent_since: int) -> list[Machine]:
    """By name. The window of the report plays no part: a silent machine has nothing in it."""
    signs: dict[Device, list[tuple[int, Sign]]] = {}
    for sign, time in tally.signs.items():
        signs.setdefault(sign.device, []).append((time, sign))
    return [_machine(device, signs[device], silent_since) for device in sorted(signs)]


def _machine(device: Device, signs: list[tuple[int, Sign]], silent_since: int) -> Machine:
    # A decision's mode may be a project's, so it counts only where there is nothing else, as in a log of 0.1.0.
    _, latest = max(signs, key=lambda pair: (pair[1].policy is not None, pair[0], repr(pair[1])))
    last_seen = max(time for time, _ in signs)
    return Machine(device, latest.mode, latest.policy, latest.policy_uid, last_seen, last_seen < silent_since)
