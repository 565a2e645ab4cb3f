"""`list:PATH`: a file of patterns, one a line, or in the format of /etc/hosts.

A feed may hold a million names. As objects they would fill 150 MB, and freeing them would stall a proxy. So plain names
stay bytes, spread by their hashes over a few thousand buffers: ` a.example.com=12 *.b.example.com=13 `, with the line.
"""

import json
import re
import weakref
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from netguard import hosts, paths
from netguard.errors import InvalidPolicy
from netguard.model import Rule
from netguard.policy import files
from netguard.policy.conditions import Conditions
from netguard.policy.index import Entry, lineage
from netguard.policy.patterns import InvalidPattern, Pattern, Shape, parse_entry

LIST_PREFIX = "list:"
MAX_BYTES = 200_000_000

_PIECE = 65_536  # bytes between two chances for another thread to run
_BYTES_PER_BUFFER = 4096
_NAME = rb"(?:[a-z0-9_-]{1,63}+\.)+[a-z][a-z0-9-]{1,62}+"
_OCTET = rb"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ADDRESS = rb"(?:%b\.){3}%b" % (_OCTET, _OCTET)
# Each line gives a name that is already in its one spelling, or else nothing. Only a deny list may skip the check that
# a wildcard covers no public suffix.
_LINE = rb"(?m)^(?:(?:(?:0\.0\.0\.0|127\.0\.0\.1)[ \t]++(?!localhost|0\.0\.0\.0))?(%b)$|.*)"
_PLAIN_LINE = {True: re.compile(_LINE % _NAME), False: re.compile(_LINE % (rb"(?:\*\*?\.)?%b|%b" % (_NAME, _ADDRESS)))}
_HOSTS_FILE_NAMES = re.compile(r"local(?:host(?:[46]|\..*)?)?|broadcasthost|ip6-.*")  # every hosts file has them


class ListFile:
    def __init__(self, content: bytes, *, grants: bool) -> None:
        self.patterns: list[tuple[int, Pattern]] = []  # by line: all that are no plain name
        self.bad_lines: list[tuple[int, str]] = []
        self.count = 0
        self.is_blank = not content or content.isspace()
        self._grants = grants
        self._has_wildcards = not grants and b"*" in content
        self._buffers = [bytearray(b" ") for _ in range(1 + len(content) // _BYTES_PER_BUFFER)]
        first_line = 1
        for piece in _pieces(content):
            first_line += self._add_piece(piece, first_line)

    def line_of(self, host: str) -> int | None:
        keys = [host]
        if self._has_wildcards:
            keys += [f"**.{host}", *(f"{stars}.{parent}" for parent in lineage(host)[1:] for stars in ("*", "**"))]
        for key in map(str.encode, keys):
            buffer = self._buffers[hash(key) % len(self._buffers)]
            if (start := buffer.find(b" %b=" % key)) >= 0:
                return int(buffer[start + len(key) + 2 : buffer.index(b" ", start + 1)])
        return None

    def _add_piece(self, piece: bytes, first_line: int) -> int:
        names = _PLAIN_LINE[self._grants].findall(piece.lower())
        buffers, size = self._buffers, len(self._buffers)
        lines: list[bytes] = []
        for number, name in enumerate(names, first_line):
            if name:
                buffers[hash(name) % size] += b"%b=%d " % (name, number)
            else:
                lines = lines or piece.split(b"\n")
                self._add_line(lines[number - first_line].decode(errors="replace"), number)
        self.count += len(names) - names.count(b"")
        return len(names)

    def _add_line(self, line: str, number: int) -> None:
        words = words_of(line)
        if (names := names_in_hosts_line(words)) is not None:
            words = names
        elif len(words) > 1:
            self.bad_lines.append((number, "it holds more than one word"))
            return
        for word in words:
            try:
                self._add_word(as_pattern(word), number)
            except InvalidPattern:
                self.bad_lines.append((number, "it is no host, address or pattern that this list can hold"))

    def _add_word(self, word: str, number: int) -> None:
        for pattern in parse_entry(word, grants=self._grants):
            if pattern.shape is Shape.ANY:
                raise InvalidPattern(word)
            self.count += 1
            if pattern == Pattern(Shape.EXACT, pattern.host):
                key = pattern.host.encode()
                self._buffers[hash(key) % len(self._buffers)] += b"%b=%d " % (key, number)
            else:
                self.patterns.append((number, pattern))


class ListedNames:
    """A list file as one entry of a policy names it."""

    def __init__(self, content: ListFile, rule: Rule, conditions: Conditions | None) -> None:
        self._content, self._rule, self._conditions = content, rule, conditions

    def entry_for(self, host: str) -> Entry | None:
        line = self._content.line_of(host)
        if line is None:
            return None
        return Entry(replace(self._rule, line=line), Pattern(Shape.EXACT, host), self._conditions)


# An edit to the policy does not read its lists again, as the policy in force still holds them.
_loaded: weakref.WeakValueDictionary[object, ListFile] = weakref.WeakValueDictionary()


def load(file: Path, sources: files.Sources, *, grants: bool) -> ListFile:
    """Raises InvalidPolicy if the file cannot be read: a deny list that is missing must not read as empty."""
    sources[str(file)] = paths.signature(file)
    if (known := _loaded.get((file, sources[str(file)], grants))) is not None:
        return known
    content = files.read_whole(file, sources, MAX_BYTES)
    if len(content) > MAX_BYTES:
        raise InvalidPolicy(f"{file}: the file is larger than the limit of {MAX_BYTES:,} bytes")
    if (encoding := json.detect_encoding(content)) != "utf-8":
        content = content.decode(encoding, errors="replace").encode()
    if b"\r" in content:  # else one comment could swallow the file
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    loaded = _loaded[file, sources[str(file)], grants] = ListFile(content, grants=grants)
    return loaded


def words_of(line: str) -> list[str]:
    """Feeds begin a comment with `#`, `;` or `!`."""
    return re.split(r"#|^\s*[!;]|\s;", line, maxsplit=1)[0].split()


def names_in_hosts_line(words: list[str]) -> list[str] | None:
    """None unless they are an address and its names."""
    if len(words) < 2 or hosts.as_address(hosts.canonical_address(words[0]) or "") is None:
        return None
    return [word for word in words[1:] if word != words[0] and not _HOSTS_FILE_NAMES.fullmatch(word.lower())]


def as_pattern(word: str) -> str:
    """Squid writes `.example.com` for a domain and all below it."""
    return f"**{word}" if word.startswith(".") else word


def _pieces(content: bytes) -> Iterator[bytes]:
    """Whole lines, without the last line's end."""
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + _PIECE)
        end = len(content) if end < 0 else end
        yield content[start:end]
        start = end + 1
