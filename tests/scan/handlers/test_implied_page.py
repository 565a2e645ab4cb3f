import re
from pathlib import Path

from tests.support import found, scan

PAGE = Path(__file__).parents[3] / "docs/implied.md"


def test_the_examples_on_the_page_hold(tmp_path):
    rows = re.findall(r"^\| `(\w+ [^`]+)` \| `([^`]+)` \|$", PAGE.read_text(), re.M)
    assert rows
    assert [found(scan(command, tmp_path)) for command, _ in rows] == [set(claim.split()) for _, claim in rows]
