"""The keyed hash chain: each line ends with a seal over its own bytes, which name the line before.

    ..."chain":{"uid":"<chain>","sequence":7,"oldest":1,"prev":"<seal 6>","fingerprint":"<seal 7>"}}}}

The seal is taken over the bytes as written, so neither writer nor verifier has to put JSON in a canonical form.
"""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # it loads the policy's schema, which a report does without
    from netguard.audit.keys import Key

_OPENING = b',"chain":{"uid":"'
_SEAL = re.compile(
    re.escape(_OPENING) + rb'([0-9a-f]{16})","sequence":([0-9]{1,18}),"oldest":([0-9]{1,18}),"prev":"([0-9a-f]{32})'
    rb'","fingerprint":"([0-9a-f]{32})"}}}}'
)
_AFTER_SEALED_PART = len(b'","fingerprint":""}}}}') + 32
LONGEST_SEAL = 200


class Link(NamedTuple):
    uid: bytes
    sequence: int
    oldest: int  # the first record that retention had not deleted, so that any other missing start shows
    prev: bytes
    fingerprint: bytes

    @property
    def head(self) -> str:
        """To keep somewhere else, for `netguard verify --head`."""
        return f"{self.uid.decode()}:{self.sequence}:{self.fingerprint.decode()}"

    @property
    def text(self) -> bytes:
        return _OPENING + b'%b","sequence":%d,"oldest":%d,"prev":"%b","fingerprint":"%b"}}}}\n' % self


def origin(bytes_before: int) -> Link:
    """What a new chain's first record follows. It notes how much the file held already, from another tool."""
    return Link(os.urandom(8).hex().encode(), 0, 1, b"0" * 32, b"%032x" % bytes_before)


def seal(body: bytes, before: Link, key: "Key") -> tuple[bytes, Link]:
    """`body` is a record whose last object, `unmapped.netguard`, is still open."""
    uid, sequence, oldest, _, prev = before
    sealed = b'%b%b%b","sequence":%d,"oldest":%d,"prev":"%b' % (body, _OPENING, uid, sequence + 1, oldest, prev)
    fingerprint = key.seal(sealed)
    return b'%b","fingerprint":"%b"}}}}\n' % (sealed, fingerprint), Link(uid, sequence + 1, oldest, prev, fingerprint)


def last_link(text: bytes) -> Link | None:
    """The last whole seal. No field can imitate one, since JSON escapes the quotes in text."""
    end = len(text)
    while (end := text.rfind(_OPENING, 0, end)) >= 0:
        if found := _SEAL.match(text, end):
            return Link(found[1], int(found[2]), int(found[3]), found[4], found[5])
    return None


def is_intact(line: bytes, link: Link, key: "Key") -> bool:
    """`line` comes without its line ending."""
    return line.endswith(link.text[:-1]) and key.seal(line[:-_AFTER_SEALED_PART]) == link.fingerprint
