import doctest
import re
from pathlib import Path

from tests.support import records


def test_the_examples_run(home):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text()
    (home / "policy.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    examples = doctest.DocTestParser().get_doctest(page.replace("```", ""), {}, "python.md", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
    assert len(records(home)) == 6
