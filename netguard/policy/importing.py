"""Entries from a text in another tool's format, for `netguard allow -` and `netguard deny -`.

It reads netguard's own lists, the settings of Claude Code, sandbox-runtime and Codex, harden-runner's
`allowed-endpoints`, Squid's ACLs, hosts files, and plain lists of hosts.
"""

import contextlib
import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from netguard import hosts, jsonc, yamlfile
from netguard.errors import InvalidPolicy, NetguardError
from netguard.policy import list_files
from netguard.policy.documents import config_node
from netguard.policy.patterns import InvalidPattern, Shape, parse_entry, without_url_parts
from netguard.policy.written import WrittenEntry

_OWN_FORMAT = re.compile(r"""(?m)^\s*(?:\{\s*)?["']?(?:allow|deny|mode)["']?\s*:(?:\s|$)|^- id:""")
_WEB_FETCH = re.compile(r"WebFetch\(domain:\s*(.*?)\s*\)")
# The keys under which those tools keep hosts, without case, `-` or `_`.
_HOST_KEYS = {"alloweddomains": "allow", "allowedendpoints": "allow", "denieddomains": "deny"}
# A line that only a settings file has: `[table]`, `key = value`, `key: value`, the start of JSON, or a Markdown fence.
_SETTING = re.compile(r"""(?m)^\s*(?:\[[\w."'-]+\]\s*$|(?:- )?["']?[\w.*-]+["']?\s*(?:=|:\s)|\{\s*["\n]|```)""")
_REFUSING = re.compile(r"(?:den(?:y|ied)|block(?:ed)?|reject(?:ed)?|disallow(?:ed)?|forbid(?:den)?)", re.I)
_NETWORK_SECTIONS = ("network", "experimentalnetwork", "networkproxy")


@dataclass
class Imported:
    entries: dict[str, list[WrittenEntry]] = field(default_factory=lambda: {"allow": [], "deny": []})
    left_out: list[str] = field(default_factory=list)  # what could not be carried over, and why

    def add(self, kind: str, word: str) -> None:
        pattern = list_files.as_pattern(word.strip())
        try:
            pattern = without_url_parts(pattern) if "://" in pattern else pattern
            patterns = parse_entry(pattern, grants=kind == "allow")
        except InvalidPattern as problem:
            self.left_out.append(str(problem) if "@" in word or f"`{word}`" in str(problem) else f"`{word}`: {problem}")
            return
        if kind == "deny" and patterns[0].shape is Shape.ANY:
            self.left_out.append("`*` among the denials: whatever is not allowed is denied already")
        elif re.fullmatch(r"[\w-]+", word) and word.lower() != "localhost":
            self.left_out.append(f"`{word}` has no dot or port; if it is a host, write `{word}.`")
        else:
            self.entries[kind].append(pattern)


def read(source: bytes, kind: str) -> Imported:
    """`kind` is the list that a bare host is meant for. Raises NetguardError."""
    if len(source) > yamlfile.MAX_BYTES:
        raise NetguardError(f"stdin is larger than {yamlfile.MAX_BYTES:,} bytes; name such a file as `list:PATH`")
    text, imported = source.decode(json.detect_encoding(source), errors="replace"), Imported()
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise NetguardError("there is nothing on stdin")
    settings = _as_settings(text)
    if isinstance(settings, dict) and not {"allow", "deny", "mode"} & settings.keys():
        _read_settings(settings, imported)
    elif isinstance(settings, list) and all(map(_is_entry, settings)):
        for item in settings:
            if isinstance(item, str):
                imported.add(kind, item)
            else:
                imported.entries[kind].append(item)
    elif isinstance(settings, dict) or _OWN_FORMAT.search(text):
        _read_own(text, kind, imported)
        return imported
    else:
        _read_lines(text, kind, imported)
    if kind == "deny" and imported.entries["allow"]:
        imported.entries["allow"] = []
        imported.left_out.append("its allowed hosts, which `netguard allow -` reads")
    if not any(imported.entries.values()):
        raise NetguardError("; ".join(["found no host on stdin", *imported.left_out[:5]]))
    return imported


def _is_entry(item: object) -> bool:
    """A pattern, or a mapping as it would be copied out of a policy's list."""
    return isinstance(item, str) or (isinstance(item, dict) and not item.keys().isdisjoint(("host", "command")))


def _as_settings(text: str) -> Any:
    for load in (jsonc.load, tomllib.loads, yamlfile.load):
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(value := load(text), dict | list) and value:
                return value
    return None


def _read_own(text: str, kind: str, imported: Imported) -> None:
    root = config_node(text, Path("stdin"))
    carried = {kind, "deny"}
    for key in carried:
        imported.entries[key] += _own_entries(root, key)
    imported.left_out += [f"the key `{key}`" for key in root.plain() if key not in carried]


def _own_entries(root: yamlfile.Node, kind: str) -> Iterator[WrittenEntry]:
    node = root.get(kind)
    if node and node.value is not None and not isinstance(node.value, list):
        raise InvalidPolicy(f"stdin:{node.line}: {kind}: must be a list, such as `[a, b]`")
    for entry in node.value if node and isinstance(node.value, list) else ():
        if entry.value is None or any(part.value is None for part in entry.walk()):
            raise InvalidPolicy(f"stdin:{entry.line}: {kind}: an entry or one of its keys has no value")
        yield entry.plain()


def _read_settings(settings: dict[str, Any], imported: Imported) -> None:
    for path, value in _leaves(settings, ()):
        key, section = _plain(path[-1]), _plain(path[-2]) if len(path) > 1 else ""
        values = value if isinstance(value, list) else [value]
        if key in _HOST_KEYS:
            for word in (word for each in values for word in str(each).split()):
                imported.add(_HOST_KEYS[key], word)
        elif section == "domains" and value in ("allow", "deny"):
            imported.add(value, path[-1])
        elif section == "permissions" and key in ("allow", "deny", "ask"):
            _read_permissions(key, map(str, values), imported)
        elif section in _NETWORK_SECTIONS and key != "enabled" and value:
            imported.left_out.append(f"the setting `{'.'.join(path)}`")


def _read_permissions(kind: str, rules: Iterator[str], imported: Imported) -> None:
    others = 0
    for rule in rules:
        found = _WEB_FETCH.fullmatch(rule)
        if found and kind == "ask":
            imported.left_out.append(f"`{rule}` under `permissions.ask`; put that host on the `ask` list")
        elif found:
            imported.add(kind, found[1])
        elif rule.startswith(("WebFetch", "WebSearch")):
            imported.left_out.append(f"`{rule}` under `permissions.{kind}`, which names no host")
        else:
            others += 1  # they may hold whole commands, tokens included
    if others:
        imported.left_out.append(f"{others} under `permissions.{kind}` that are about tools, not hosts")


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(path) > yamlfile.MAX_DEPTH:
        raise NetguardError(f"stdin is nested deeper than the limit of {yamlfile.MAX_DEPTH}")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value


def _read_lines(text: str, kind: str, imported: Imported) -> None:
    lines = [list_files.words_of(line.replace(", ", " ")) for line in text.splitlines()]
    if any(words[:1] == ["acl"] for words in lines):
        _read_squid(lines, kind, imported)
        return
    if found := _SETTING.search(text):  # read word by word, the hosts that it denies would be allowed
        line = text.count("\n", 0, found.end() - 1) + 1
        raise NetguardError(f"stdin:{line}: this looks like a settings file, but it is not valid JSON, TOML or YAML")
    for number, words in enumerate(lines, 1):
        if kind == "allow" and (refusal := next(filter(_REFUSING.fullmatch, _cells(words)), None)):
            imported.left_out.append(f"line {number}, which says `{refusal}`; give such lines to `netguard deny -`")
            continue
        for host in _cells(_without_address(words)):
            imported.add(kind, host)


def _cells(words: list[str]) -> list[str]:
    """Split at commas too, unless those are a pattern's own, as in `{a,b}.example.com`."""
    parts = [part for word in words for part in ([word] if "{" in word else word.split(","))]
    return [cell for part in parts if (cell := part.strip("'\""))]


def _without_address(words: list[str]) -> list[str]:
    """A hosts file's line starts with an address that is no entry. A line of several addresses keeps them all."""
    names = list_files.names_in_hosts_line(words)
    is_list_of_addresses = names and hosts.as_address(hosts.canonical_address(names[0]) or "") is not None
    return words if names is None or is_list_of_addresses else names


def _read_squid(lines: list[list[str]], kind: str, imported: Imported) -> None:
    """An ACL is only a name for some hosts: `http_access` says what becomes of them."""
    kinds = _squid_kinds(lines)
    for words in lines:
        if len(words) < 4 or words[0] != "acl":
            continue
        _, name, test, *values = words
        if test not in ("dstdomain", "dst", "ssl::server_name"):
            imported.left_out.append(f"the ACL `{name}`, which tests `{test}`")
            continue
        if kinds and name not in kinds:
            imported.left_out.append(f"the ACL `{name}`, which no `http_access` line allows or denies")
            continue
        for value in values:
            if value.startswith('"'):
                imported.left_out.append(f"the ACL `{name}`, whose hosts are in {value}; give that file on stdin")
            elif not value.startswith("-"):
                imported.add(kinds.get(name, kind), value)


def _squid_kinds(lines: list[list[str]]) -> dict[str, str]:
    """The list that each ACL's hosts belong on. `deny !good` allows them, and `allow !bad` denies them."""
    kinds: dict[str, str] = {}
    for words in lines:
        if words[:2] not in (["http_access", "allow"], ["http_access", "deny"]):
            continue
        for name in words[2:]:
            if (words[1] == "allow") != name.startswith("!"):
                kinds.setdefault(name.removeprefix("!"), "allow")
            else:
                kinds[name.removeprefix("!")] = "deny"
    return kinds


def _plain(key: str) -> str:
    return re.sub("[-_]", "", key.lower())
