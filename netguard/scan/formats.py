"""Text to data, for the files that scanned programs read. Bad text raises ValueError or SyntaxError."""

import json
import re
from typing import Any

from netguard import yamlfile
from netguard.scan.values import UNKNOWN

_LONGEST_QUOTED = 100_000
# As `shlex.split` reads them, which takes ten times as long.
_QUOTED_PART = re.compile(r"""\\(.)|'([^']*+)'|"((?>(?:[^"\\]++|\\.)*))\"""", re.S)
_WORD = re.compile(r"""(?>(?:[^ \t\r\n'"\\]++|\\.|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)")+)|(['"\\])""", re.S)
_DOTENV_LINE = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))""", re.M)
_INI_LINE = re.compile(r"([^=:]*+(?::[\w-]++(?=\s*+=))?)\s*+[=:]\s*(.*)")
_JSON_NOISE = re.compile(r'("(?>(?:[^"\\]++|\\.)*)"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[}\]])', re.S)


def as_toml(content: str) -> Any:
    import tomli  # Cargo and uv take TOML 1.1, which tomllib does not read

    return tomli.loads(content)


def as_json(content: str) -> Any:
    """With the comments and trailing commas that several tools accept."""
    try:
        return json.loads(content)
    except ValueError:
        return json.loads(_JSON_NOISE.sub(lambda found: found[1] or "", content))


def as_yaml(content: str) -> Any:
    return yamlfile.load(content)


def as_xml(content: str) -> Any:
    from xml.etree import ElementTree

    if "<!ENTITY" in content:
        raise ValueError("entities can expand without bound")
    return ElementTree.fromstring(content.lstrip())


def as_ini(content: str) -> dict[str, dict[str, str]]:
    """Keys before any heading are in the section "". configparser refuses files that npm, hg and dnf accept."""
    sections: dict[str, dict[str, list[str]]] = {"": {}}
    section = sections[""]
    value: list[str] = []
    depth = 0
    for raw in content.splitlines():
        line = raw.strip()
        if not line or line[0] in "#;":
            continue
        indent = len(raw) - len(raw.lstrip())
        if value and indent > depth:
            value.append(line)
        elif line[0] == "[" and "]" in line:
            section, value = sections.setdefault(line[1 : line.index("]")].strip(), {}), []
        elif found := _INI_LINE.fullmatch(line[:2000]):
            value, depth = [found[2]], indent
            section[found[1].rstrip()] = value
    return {name: {key: "\n".join(lines).strip() for key, lines in keys.items()} for name, keys in sections.items()}


def as_dotenv(content: str) -> dict[str, str]:
    """Loaders disagree on `$NAME` in a value, so it is unknown."""
    return {name: value.replace("$", UNKNOWN) for name, value in as_written_dotenv(content).items()}


def as_written_dotenv(content: str) -> dict[str, str]:
    return {name: "".join(value) for name, *value in _DOTENV_LINE.findall(content)}


def as_words(content: str) -> list[str]:
    """With shell-like quoting and no expansion."""
    if not any(mark in content for mark in "\"'\\"):
        return content.split()
    if len(content) > _LONGEST_QUOTED:
        raise ValueError("too long to split")
    words = []
    for found in _WORD.finditer(content):
        if found[1]:
            raise ValueError("a quote is left open")
        words.append(_QUOTED_PART.sub(_unquoted, found[0]))
    return words


def _unquoted(part: re.Match[str]) -> str:
    escaped, single, double = part.groups()
    return re.sub(r'\\(["\\])', r"\1", double) if double is not None else escaped or single or ""
