import re
from pathlib import Path

from tests.support import found, scan

PAGE = (Path(__file__).parents[2] / "docs/interpreters.md").read_text()


def test_the_worked_example_gives_what_the_page_says(tmp_path):
    source, claim = re.search(r"```bash\n(.*?)```\s+The scanner reports (.*?), and no gap", PAGE, re.S).groups()
    assert found(scan(source, tmp_path)) == set(re.findall(r"`(.*?)`", claim))
