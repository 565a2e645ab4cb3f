"""The scanner's own regular expressions."""

import re
from pathlib import Path

import netguard.scan

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[0-9,]+\})\+")


def test_no_group_is_possessive_as_python_before_3_11_5_matches_those_wrongly():
    files = list(Path(netguard.scan.__file__).parent.rglob("*.py"))
    assert files and POSSESSIVE_GROUP.search("(?:a|bc)*+")
    assert [file.name for file in files if POSSESSIVE_GROUP.search(file.read_text())] == [], "write (?>(?:...)*)"
