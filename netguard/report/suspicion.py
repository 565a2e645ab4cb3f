"""Why a name should not be allowed, or widened to a wildcard, without a person's look."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable

from netguard.policy.suffixes import is_open_suffix

_SAME_SHAPE = str.maketrans("015i", "olsl", "-_")
_SHORTEST_IMITATED = 5  # below it, honest names differ by one letter
_NUMBERING = re.compile(r"[0-9]+|(?<=-)[a-z](?=\.)")


@functools.lru_cache(16_384)
def registrable(host: str) -> str:
    """The part of a name that one owner registered."""
    parent = host.partition(".")[2]
    return host if "." not in parent or is_open_suffix(parent) else registrable(parent)


def looks_random(host: str) -> bool:
    """A label that a program made up, or that carries data."""
    return any(_is_random_label(label) for label in host.split(".") if len(label) >= 8)


@functools.lru_cache(16_384)
def _is_random_label(label: str) -> bool:
    return not label.startswith("xn--") and (len(label) >= 40 or any(map(_is_noise, re.split("[-_]", label))))


def _is_noise(word: str) -> bool:
    if len(word) < 8:
        return False
    if re.search(r"[0-9]{10}|[b-df-hj-np-tv-xz]{8}", word) or re.fullmatch(r"[0-9a-f]{12,}", word):
        return True
    switches = len(re.findall(r"[0-9]+|[a-z]+", word)) - 1
    vowels = len(re.findall("[aeiouy]", word))
    return switches >= 4 or (len(word) >= 14 and vowels < 0.2 * len(word))


class KnownNames:
    """Finds the known name that another one imitates."""

    def __init__(self, names: Iterable[str]) -> None:
        self._domains = {registrable(name) for name in names if "." in name}
        long_enough = {name for name in self._domains if name.index(".") >= _SHORTEST_IMITATED}
        self._by_shape = {_shape(name): name for name in sorted(self._domains)}
        self._by_part: dict[str, list[str]] = {}  # one slip leaves a name's start or its end as it was
        for name in sorted(long_enough):
            for part in (name[:3], name[3:], name[4:], name[5:]):
                self._by_part.setdefault(part, []).append(name)

    def imitated_by(self, host: str) -> str | None:
        domain = registrable(host)
        if domain in self._domains or "." not in domain:
            return None
        if "xn--" in domain:
            return self._imitated_in_another_script(domain)
        return self._by_shape.get(_shape(domain)) or self._one_slip_from(domain) or self._embedded_in(host)

    def _one_slip_from(self, domain: str) -> str | None:
        candidates = (*self._by_part.get(domain[:3], ()), *self._by_part.get(domain[4:], ()))
        near = (name for name in candidates if _is_one_slip(name, domain))
        return next((name for name in near if _NUMBERING.sub("", name) != _NUMBERING.sub("", domain)), None)

    def _embedded_in(self, host: str) -> str | None:
        """`github.com.evil.example`, `github-com.example`."""
        words = re.split("[.-]", host)
        runs = (".".join(words[at : at + length]) for length in (2, 3) for at in range(len(words) - length))
        return next((run for run in runs if run in self._domains), None)

    def _imitated_in_another_script(self, domain: str) -> str | None:
        labels = [part[4:].encode().decode("punycode") if part[:4] == "xn--" else part for part in domain.split(".")]
        letters = [c for c in unicodedata.normalize("NFKD", ".".join(labels)) if not unicodedata.combining(c)]
        pattern = re.compile("".join(re.escape(c) if c.isascii() else "[^.]" for c in letters))
        return min(filter(pattern.fullmatch, self._domains), default=None)


def _shape(name: str) -> str:
    return name.replace("rn", "m").replace("vv", "w").translate(_SAME_SHAPE)


def _is_one_slip(name: str, other: str) -> bool:
    """One letter changed, left out, added, or swapped with the next."""
    if abs(len(name) - len(other)) > 1:
        return False
    same = len(os.path.commonprefix((name, other)))
    one, two = name[same:], other[same:]
    return one[1:] in (two, two[1:]) or one == two[1:] or one == two[:2][::-1] + two[2:]
