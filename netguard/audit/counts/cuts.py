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

from netguard.audit.counts.shapes import Bare, Line

_FRAME = b'{"time":0,"metadata":{"%b%b%b"session":{"uid":"?"},"%bkey_id":0}}}'
_NEWLINE = ord("\n")
_decode_bare = msgspec.json.Decoder(Bare).decode

# Each `.{n}` skips, at no cost, fewer bytes than any record has there. `(?:...|)` is a quicker `(?:...)?`, and quickest
# if its first byte tells, so it starts after a key's quote. `(?>...*)` is `(?:...)*+`, which errs before Python 3.11.5.
# A space stands for the one that Python's `json` puts after a comma or a colon, and that netguard does not write.
_PATTERN = "".join(
    (
        r'\{"time": ([^,]++), "',
        r'(?:traffic": (?P<traffic>\{[^}]*+\}), "|)',
        r'metadata": \{"uid": "([^"]++)", "version": "1\.8\.0", "(?:correlation_uid": "[^"]*+", "|)',
        # Shared: all up to the id in `connection_info`. A Close record has its times in between, after `message`.
        r'(?(traffic)(.{360}[^g]*+(?>(?:g(?!e": ")[^g]*+)*)ge": "[^"]*+", )',
        r'"start_time": [0-9]++, "end_time": [0-9]++, "duration": [0-9]++, )',
        r'((?(traffic)|.{420})[^}]*+\}.{48}[^d]*+d")',
        r'(?:, "protocol_name": "[^"]*+", "uid": "[^"]*+"|)',
        # Shared: `policy` and `observables`, up to the brace that opens `actor`.
        r'(.{90}[^{]*+\{(?:(?<="actor": \{)|[^{]*+\{(?:(?<="actor": \{)|[^{]*+\{(?<="actor": \{))))"',
        r'(?:process": \{"pid": [0-9]++(?:, "name": "[^"]*+", "file": \{[^}]*+\}|)(?:, "lineage": \[[^]]*+\]|)\}, "|)',
        r'(?:session": \{"uid": "([^"]++)"\}, "|)',
        # Shared: all that a report groups by, up to `key_id`. Few words on the way have a `k`.
        r'(.{240}[^k]*+(?>(?:k(?!ey_id")[^k]*+)*))key_id": "[^"]*+", "',
        r'(?:retain_days": [0-9]++, "|)(?:job": \{[^}]*+\}, "|)(?:new_host": true, "|)',
        r'(?:call_id": "[^"]*+", "|)(?:request": "[^"]*+", "|)',
        r'(?:text_digest": "[^"]*+", "|)(?:url_digest": "[^"]*+", "|)',
        r'chain": \{[^}]*+\}\}\}\}\r?\n',
        r"|.+",  # a line that does not fit takes the rest of the block with it, and has no time
    )
)


class Cut(NamedTuple):
    """A column for each group of the pattern. A field that a line lacks is None."""

    times: Sequence[bytes]
    traffic: Sequence[bytes | None]
    uids: Sequence[bytes]
    before_times: Sequence[bytes | None]
    source: Sequence[bytes]
    policy: Sequence[bytes]
    sessions: Sequence[bytes | None]
    event: Sequence[bytes]

    @property
    def shared(self) -> tuple[Sequence[bytes], ...]:
        always = self.source, self.policy, self.event
        return ([text or b"" for text in self.before_times], *always) if any(self.traffic) else always

    def record_at(self, position: int) -> Line:
        """A record with the event of every line that shares this one's text.

        A field that was to be cut, but stands elsewhere, keeps it from being bare.
        """
        before_times = self.before_times[position] or b""
        text = _FRAME % (before_times, self.source[position], self.policy[position], self.event[position])
        if _NEWLINE in text:
            raise ValueError("another layout")
        return _decode_bare(text)


def cut(block: bytes) -> Cut:
    # `split` gives what lies before each match, which is nothing, and then its groups.
    cells = _pattern(is_spaced=block.startswith(b'{"time": ')).split(block)
    width = len(Cut._fields) + 1
    columns = Cut(*[cells[start::width] for start in range(1, width)])
    if not (columns.times and columns.times[-1]):
        raise ValueError("another layout")
    if b"\\" in b"".join(columns.uids) or b"\\" in b"".join(filter(None, columns.sessions)):
        raise ValueError("an escape, which only a parser reads right")
    return columns


@functools.cache
def _pattern(is_spaced: bool) -> re.Pattern[bytes]:
    return re.compile((_PATTERN if is_spaced else _PATTERN.replace(" ", "")).encode(), re.DOTALL)
