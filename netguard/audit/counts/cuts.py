"""The quick way to read lines whose fields stand in the order of `audit.record`.

A pattern cuts out the fields that differ from one record to the next. What is left is shared by many lines, and is
parsed only when it is new:

    {"time":1,"metadata":{"uid":"u","profiles":...,"actor":{"session":{"uid":"s"},"user":...,"chain":{...}}}}
    '------------ cut -------------'--- preamble ----------'-------- cut --------'- event --'----- cut -----'

Even a new event is seldom parsed, as a second pattern parts its text into two halves that have mostly been seen.

No layout is taken on trust. The pattern spells out each field that it cuts, so any other field, wherever it stands, is
in the shared text. A block with a line that does not fit is refused with a ValueError, and is then parsed in full.
"""

import functools
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from netguard.audit.counts.shapes import Bare, Line

_FRAME = b'{"time":0,"metadata":{"%b"session":{"uid":"?"},"%b:0}}}'
_NEWLINE, _BACKSLASH = b"\n\\"  # as numbers, which are quicker to search for
_WIDTH = 9  # the groups of a line, and one more
_decode_bare = msgspec.json.Decoder(Bare).decode

# Each `.{n}+` skips, at no cost, no more bytes than any record has there. `(?:...|)` is a quicker `(?:...)?`, and
# quickest if its first byte tells, so it starts after a key's quote. `(?>...*)` is `(?:...)*+`, which errs before
# Python 3.11.5. A space stands for the one that Python's `json` puts after a comma or a colon, unlike netguard.
_AT_ACTOR = r'(?<="actor": \{)'
_TO_ACTOR = rf".{{100}}+[^{{]*+\{{(?:{_AT_ACTOR}|.{{55}}+[^{{]*+\{{(?:{_AT_ACTOR}|[^{{]*+\{{{_AT_ACTOR}))"
_LINE = "".join(
    (
        r'\{"time": ([^,]++), "',
        r'(?:traffic": (?P<traffic>\{[^}]*+\}), "|)',
        r'metadata": \{"uid": "([^"]++)", "version": "1\.8\.0", "(?:correlation_uid": "[^"]*+", "|)',
        # Shared: all up to the brace that opens `actor`, but for a Close record's times and a connection's id.
        r'(?(traffic)(.{360}+[^g]*+(?>(?:g(?!e": ")[^g]*+)*)ge": "[^"]*+", )',
        r'"start_time": [0-9]++, "end_time": [0-9]++, "duration": [0-9]++, )',
        rf'((?(traffic)|.{{440}}+)[^}}]*+\}}.{{48}}+[^d]*+d"(?:\}}{_TO_ACTOR}|))',
        rf'(?:, "protocol_name": "[^"]*+", "uid": "[^"]*+"(\}}{_TO_ACTOR})|)"',
        r'(?:process": \{"pid": [0-9]++(?:, "name": "[^"]*+", "file": \{[^}]*+\}|)(?:, "lineage": \[[^]]*+\]|)\}, "|)',
        r'(?:session": \{"uid": "([^"]++)"\}, "|)',
        # Shared: all that a report groups by, up to `key_id`. Few words on the way have a `k`. Most records are long.
        r'(.{520}+[^k]*+k(?:ey_id"|[^k]*+key_id")|.{240}+[^k]*+(?>(?:k(?!ey_id")[^k]*+)*)key_id"): ".{8}+", "',
        r'(?:retain_days": [0-9]++, "|)(?:job": \{[^}]*+\}, "|)(?:new_host": true, "|)',
        r'(?:call_id": "[^"]*+", "|)(?:request": "[^"]*+", "|)',
        r'(?:text_digest": ".{44}+", "|)(?:url_digest": ".{44}+", "|)',
        r'chain": \{.{130}+[^}]*+\}\}\}\}\r?\n',
        r"|.+",  # a line that does not fit takes the rest of the block with it, and has no time
    )
)


def _optional(*names: str) -> str:
    return "".join(f'(?:{name}": "[^"]*+", "|)' for name in names)


# The text of an event, with every key spelt out, in groups that hold only fields of `What` or only fields of `Who`.
# The mode counts for both.
_EVENT = "".join(
    (
        r'(user": \{[^}]*+\}(?:, "app_name": "[^"]*+"|)\}, ")',
        rf'(activity_id": [0-9]++, "disposition_id": [0-9]++, "{_optional("status_code")}',
        r'dst_endpoint": \{[^}]*+\}, "(?:firewall_rule": \{[^}]*+\}, "|))',
        r'(device": \{[^}]*+\}, ")',
        r'(unmapped": \{"netguard": \{"v": 1, "verdict": "[^"]*+", "(mode": "[^"]*+", ")',
        rf'{_optional("source", "destination")}(?:any_port": true, "|))',
        f"({_optional('tool')})",
        f"({_optional('channel', 'scheme', 'method', 'access')})",
        f"({_optional('client', 'project', 'remote', 'program', 'command', 'started_by')})",
        f"({_optional('gap', 'aim', 'rule_layer')})",
        f"({_optional('rule_file')})",
        rf'((?:rule_line": [0-9]++, "|){_optional("remedy")}(?:alerts": \[[^]]*+\], "|))',
        f'({_optional("policy_file")})key_id"',
    )
)
_WHAT, _WHO = (2, 4, 7, 9, 11), (1, 3, 5, 6, 8, 10, 12)


class Cut:
    """A block, with a column for each group of the pattern. A field that a line lacks is None."""

    def __init__(self, block: bytes) -> None:
        is_spaced = block.startswith(b'{"time": ')
        self._match_event = _compiled(_EVENT, is_spaced).fullmatch
        # `split` gives what lies before each match, which is nothing, and then its groups.
        self._cells: list[Any] = _compiled(_LINE, is_spaced).split(block)
        self.times: list[bytes] = self._column(1)
        if not (self.times and self.times[-1]):
            raise ValueError("another layout")
        self.traffic: list[Any] = self._column(2)
        self.uids: list[bytes] = self._column(3)
        self.preambles: list[bytes] = self._column(5)
        self.events: list[bytes] = self._column(8)
        if any(self.traffic) or any(self._column(6)):
            pieces = zip(self._column(4), self.preambles, self._column(6), strict=True)
            self.preambles = [b"".join((first or b"", second, third or b"")) for first, second, third in pieces]
        _require_no_escape(self.uids)

    def _column(self, group: int) -> list[Any]:
        return self._cells[group::_WIDTH]

    def sessions(self) -> list[bytes | None]:
        sessions = self._column(7)
        _require_no_escape(filter(None, sessions))
        return sessions

    def halves(self, event: bytes) -> tuple[bytes, bytes] | None:
        """The text that settles an event's `What`, and the one that settles its `Who`."""
        found = self._match_event(event)
        if not found or (_BACKSLASH in event and b'\\"' in event):
            return None
        return b"".join(found.group(*_WHAT)), b"".join(found.group(*_WHO))


def record(preamble: bytes, event: bytes) -> Line:
    """A record with the event of every line that has these texts.

    A field that was to be cut, but stands elsewhere, keeps it from being bare.
    """
    text = _FRAME % (preamble, event)
    if _NEWLINE in text:
        raise ValueError("another layout")
    return _decode_bare(text)


def require_no_field(preamble: bytes) -> None:
    """No field that a report counts, so that the text after it settles the event alone."""
    if record(preamble, _LEAST_EVENT) != _LEAST_RECORD:
        raise ValueError("another layout")


_LEAST_EVENT = b'user":{}},"disposition_id":1,"dst_endpoint":{},"unmapped":{"netguard":{"key_id"'
_LEAST_RECORD = record(b'":0},"actor":{', _LEAST_EVENT)


def _require_no_escape(texts: Iterable[bytes]) -> None:
    if _BACKSLASH in b"".join(texts):
        raise ValueError("an escape, which only a parser reads right")


@functools.cache
def _compiled(pattern: str, is_spaced: bool) -> re.Pattern[bytes]:
    return re.compile((pattern if is_spaced else pattern.replace(" ", "")).encode(), re.DOTALL)
