"""What handlers remember from earlier in the same call."""

from netguard.scan.driver import Scan


def is_first(scan: Scan, *key: object) -> bool:
    """Whether this scan meets `key` for the first time. It keeps files that name each other from looping."""
    seen = scan.memo.setdefault("seen", set())
    if key in seen:
        return False
    seen.add(key)
    return True
