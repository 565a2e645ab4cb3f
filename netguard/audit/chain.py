"""The keyed hash chain: each line ends with a seal over its own bytes, which name the line before.

    ..."chain":{"uid":"<chain>","sequence":7,"oldest":1,"prev":"<seal 6>","fingerprint":"<seal 7>"}}}}

The seal is taken over the bytes as written, so neither writer nor verifier has to put JSON in a canonical form.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple

if TYPE_CHECKING:  # it loads the policy's schema, which a report does without
    from netguard.audit.keys import Key

_OPENING = b',"chain":{"uid":"'
_UP_TO_FINGERPRINT = _OPENING + b'%b","sequence":%d,"oldest":%d,"prev":"%b'
_SEAL = re.compile(
    re.escape(_OPENING) + rb'([0-9a-f]{16})","sequence":([0-9]{1,18}),"oldest":([0-9]{1,18}),"prev":"([0-9a-f]{32})'
    rb'","fingerprint":"([0-9a-f]{32})"}}}}'
)
_AFTER_SEALED_PART = len(b'","fingerprint":""}}}}') + 32
_KEY_ID = re.compile(rb'"key_id":"([0-9a-f]{8})"')
CLOSING = b"}}}"  # of `netguard`, of `unmapped` and of the record
LONGEST_SEAL = 200


class Link(Struct, frozen=True, gc=False):
    uid: bytes
    sequence: int
    oldest: int  # the first record that retention had not deleted, so that any other missing start shows
    prev: bytes
    fingerprint: bytes

    @property
    def head(self) -> str:
        """To keep somewhere else, for `netguard verify --head`."""
        return f"{self.uid.decode()}:{self.sequence}:{self.fingerprint.decode()}"


def origin(bytes_before: int) -> Link:
    """What a new chain's first record follows. It notes how much the file held already, from another tool."""
    return Link(os.urandom(8).hex().encode(), 0, 1, b"0" * 32, b"%032x" % bytes_before)


def seal(bodies: Iterable[bytes], before: Link, key: "Key") -> tuple[bytes, Link]:
    """Their lines, and the last link. Each is a record that ends with `unmapped.netguard`, into which its link goes."""
    uid, sequence, oldest = before.uid, before.sequence, before.oldest
    prev, fingerprint = before.prev, before.fingerprint
    parts: list[bytes] = []
    for body in bodies:
        sequence, prev = sequence + 1, fingerprint
        sealed = body.removesuffix(CLOSING) + _UP_TO_FINGERPRINT % (uid, sequence, oldest, prev)
        fingerprint = key.seal(sealed)
        parts += sealed, b'","fingerprint":"', fingerprint, b'"}}}}\n'
    return b"".join(parts), Link(uid, sequence, oldest, prev, fingerprint)


def follow(lines: Iterable[bytes], last: Link, key: "Key") -> Link:
    """The link up to which these lines, with their newlines, are as `seal` would have made them after `last`."""
    ending = _UP_TO_FINGERPRINT + b'","fingerprint":"%b"}}}}\n'
    uid, sequence, oldest, prev, fingerprint = astuple(last)
    for line in lines:
        found = key.seal(line[: -_AFTER_SEALED_PART - 1])
        if not line.endswith(ending % (uid, sequence + 1, oldest, fingerprint, found)):
            break
        sequence, prev, fingerprint = sequence + 1, fingerprint, found
    return Link(uid, sequence, oldest, prev, fingerprint)


def last_link(text: bytes) -> Link | None:
    """The last whole seal. No field can imitate one, since JSON escapes the quotes in text."""
    end = len(text)
    while (end := text.rfind(_OPENING, 0, end)) >= 0:
        if found := _SEAL.match(text, end):
            return Link(found[1], int(found[2]), int(found[3]), found[4], found[5])
    return None


def is_intact(line: bytes, link: Link, key: "Key") -> bool:
    """`line` comes without its line ending, and `link` is its last. Any text after the seal shifts what is checked."""
    return key.seal(line[:-_AFTER_SEALED_PART]) == link.fingerprint


def key_id(line: bytes) -> str | None:
    """The key that a line says it was sealed with."""
    found = _KEY_ID.search(line)
    return found[1].decode() if found else None


def is_under_other_key(line: bytes, link: Link, keys: "Sequence[Key]") -> bool:
    """Whether none of these keys can check it. An edit must not get by through merely naming another key."""
    named = key_id(line)
    if named is None or named in [key.id for key in keys]:
        return False
    restored = ((line.replace(f'"key_id":"{named}"'.encode(), f'"key_id":"{key.id}"'.encode()), key) for key in keys)
    return not any(is_intact(text, link, key) for text, key in restored)
