import re
from pathlib import Path

from tests.support import found, scan

PAGE = Path(__file__).parents[3] / "docs/implied.md"


def test_the_examples_on_the_page_hold(tmp_path):
    rows = re.findall(r"^\| `(\w+ [^`]+)` \| `([^`]+)` \|$", PAGE.read_text(), re.M)
    assert rows
    assert [found(scan(command, tmp_path)) for command, _ in rows] == [set(claim.split()) for _, claim in rows]


def test_so_do_the_directions(tmp_path):
    rows = re.findall(r"^\| `([^`]+)` \| ?([A-Z]*) \| ?(read|write|) \|$", PAGE.read_text(), re.M)
    seen = [{(one.method or "", one.access or "") for one in scan(row[0], tmp_path).destinations} for row in rows]
    assert len(rows) > 5
    assert seen == [{row[1:]} for row in rows]
