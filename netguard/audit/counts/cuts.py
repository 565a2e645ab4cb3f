"""The quick way to read lines whose fields stand in the order of `audit.record`.

A pattern cuts out the fields that differ from one record to the next. What is left is shared by many lines, and is
parsed only when it is new:

    {"time":1,"metadata":{"uid":"u","profiles":...,"actor":{"session":{"uid":"s"},"user":...,"chain":{...}}}}
    '------------ cut -------------'---- shared -----------'-------- cut --------'- shared -'----- cut -----'

No layout is taken on trust. The pattern spells out each field that it cuts, so any other field, wherever it stands, is
in the shared text. A block with a line that does not fit is refused with a ValueError, and is then parsed in full.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from netguard.audit.counts.shapes import Line

_FRAME = b'{"time":0,"metadata":{%b"session":{"uid":"?"},%bkey_id":0}}}'
_decode_line = msgspec.json.Decoder(Line).decode

# Each `.{n}` skips, at no cost, fewer bytes than any record has there. `(?:...|)` is a quicker `(?:...)?`.
# A space stands for the one that Python's `json` puts after a comma or a colon, and that netguard does not write.
_PATTERN = "".join(
    (
        r'\{"time": ([0-9]{1,14}+), ',
        r'(?:"traffic": (?P<traffic>\{[^}]*+\}), |)',
        r'"metadata": \{"uid": "([^"]++)", "version": "1\.8\.0", (?:"correlation_uid": "[^"]*+", |)',
        # Shared: all up to the id in `connection_info`. A Close record has its times in between, after `message`.
        r'(?(traffic)(.{360}[^g]*+(?:g(?!e": ")[^g]*+)*ge": "[^"]*+", )',
        r'"start_time": [0-9]++, "end_time": [0-9]++, "duration": [0-9]++, )',
        r"((?(traffic)|.{420})[^}]*+\}.{48}[^,}]*+)",
        r'(?:, "protocol_name": "[^"]*+", "uid": "[^"]*+"|)',
        # Shared: `policy` and `observables`, up to the brace that opens `actor`.
        r'(.{90}[^{]*+\{(?:(?<="actor": \{)|[^{]*+\{(?:(?<="actor": \{)|[^{]*+\{(?<="actor": \{))))',
        r'(?:"process": \{"pid": [0-9]++(?:, "name": "[^"]*+", "file": \{[^}]*+\}|)(?:, "lineage": \[[^]]*+\]|)\}, |)',
        r'(?:"session": \{"uid": "([^"]++)"\}, |)',
        # Shared: all that a report groups by, up to `key_id`. Few words on the way have a `k`.
        r'(.{240}[^k]*+(?:k(?!ey_id")[^k]*+)*)key_id": "[^"]*+"',
        r'(?:, "retain_days": [0-9]++|)(?:, "job": \{[^}]*+\}|)(?:, "new_host": true|)',
        r'(?:, "call_id": "[^"]*+"|)(?:, "request": "[^"]*+"|)',
        r'(?:, "text_digest": "[^"]*+"|)(?:, "url_digest": "[^"]*+"|)',
        r'(?:, "chain": \{[^}]*+\}|)\}\}\}\r?\n',
        r"|.+",  # a line that does not fit takes the rest of the block with it, and has no time
    )
)


class Cut(NamedTuple):
    """A column for each group of the pattern. A field that a line lacks is empty."""

    times: Sequence[bytes]
    traffic: Sequence[bytes]
    uids: Sequence[bytes]
    before_times: Sequence[bytes]
    source: Sequence[bytes]
    policy: Sequence[bytes]
    sessions: Sequence[bytes]
    event: Sequence[bytes]

    @property
    def shared(self) -> tuple[Sequence[bytes], ...]:
        always = self.source, self.policy, self.event
        return (self.before_times, *always) if any(self.traffic) else always

    def record_at(self, position: int) -> Line:
        """A record with the event of every line that shares this one's text."""
        before_session = self.before_times[position] + self.source[position] + self.policy[position]
        text = _FRAME % (before_session, self.event[position])
        record = _decode_line(text)
        # A field that was to be cut, but stands elsewhere, would show here.
        is_bare = (record.time, record.traffic, record.metadata.uid, record.session) == (0, None, None, "?")
        if b"\n" in text or not (is_bare and record.unmapped.netguard):
            raise ValueError("another layout")
        return record


def cut(block: bytes) -> Cut:
    found = _pattern(is_spaced=block.startswith(b'{"time": ')).findall(block)
    if not (found and found[-1][0]):
        raise ValueError("another layout")
    columns = Cut(*zip(*found, strict=True))
    if b"\\" in b"".join((*columns.uids, *columns.sessions)):
        raise ValueError("an escape, which only a parser reads right")
    return columns


@functools.cache
def _pattern(is_spaced: bool) -> re.Pattern[bytes]:
    return re.compile((_PATTERN if is_spaced else _PATTERN.replace(" ", "")).encode(), re.DOTALL)
