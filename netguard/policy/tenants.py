"""Domains below which other people hold names, so that a wildcard over one would allow their hosts too."""

import functools
import re
from pathlib import Path

from netguard import shipped
from netguard.policy.suffixes import is_open_suffix


def covers_shared_hosting(parent: str) -> bool:
    """`amazonaws.com` is no public suffix, but `s3.amazonaws.com` is."""
    return is_open_suffix(parent) or parent in _shared_suffixes()[1]


def is_shared(parent: str) -> bool:
    """Strangers may hold names somewhere below it."""
    suffixes, _ = _shared_suffixes()
    labels = parent.split(".")
    return (
        len(labels) < 2
        or covers_shared_hosting(parent)
        or any(".".join(labels[cut:]) in suffixes for cut in range(len(labels) - 1))
    )


@functools.cache
def _shared_suffixes() -> tuple[set[str], set[str]]:
    """Shared-hosting suffixes, and the names above them."""
    from publicsuffixlist import PSLFILE

    private = Path(PSLFILE).read_text("utf-8").partition("===BEGIN PRIVATE DOMAINS===")[2]
    suffixes = set(re.findall(r"^(?:\*\.)?([^/\s!]\S*)", private, re.M))
    suffixes |= set(shipped.load("packs/shared/tenants"))
    holders, level = set(), suffixes
    while level := {name.partition(".")[2] for name in level} - {""}:
        holders |= level
    return suffixes, holders
