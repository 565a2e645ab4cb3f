"""`eval` of what the project's own code prints passes, and `eval` of text from anywhere else stays a gap."""

import pytest

from tests.scan.repositories import commit, write
from tests.support import found, scan

START = "from algebra import Point, symbols, to_python\nfrom algebra.remote import formula\nx, y = symbols('x y')\n"
UNREAD = "x = 1\n" * 3_000
PROJECT = {
    **{f"algebra/m{number}.py": "" for number in range(70)},
    "algebra/__init__.py": UNREAD,
    "algebra/remote.py": "import requests\n" + UNREAD,
    "shapes.py": "class Square:\n    def __repr__(self):\n        return 'Square()'\n",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("project"), PROJECT)


@pytest.mark.parametrize(
    "source",
    [
        "print(eval(to_python(x + y), {'x': 1, 'y': 2}))",
        "code = to_python(x)\nassert eval(code) == x",
        "assert eval(repr(x * y)) == x * y",
        "eval(str(Point(1, 2)))",
        "exec(compile(to_python(x), 'text', 'exec'))",
        "from shapes import Square\neval(repr(Square()))",
    ],
)
def test_it_is_listed_as_unread(project, source):
    findings = scan(START + source, project, "python")
    assert found(findings) == set()
    assert "computed-command" in {gap.kind for gap in findings.unread}


@pytest.mark.parametrize(
    "source",
    [
        "eval(to_python(open('/srv/text').read()))",
        "import sys\neval(to_python(sys.stdin.read()))",
        "import os\neval(to_python(os.environ['TEXT']))",
        "import base64\neval(to_python(base64.b64decode(x)))",
        "from algebra import decode\neval(decode('cHJpbnQoMSk'))",
        "eval(to_python(')1(tnirp'[::-1]))",
        "import requests\neval(to_python(requests.get('http://localhost').text))",
        "import subprocess\neval(to_python(subprocess.check_output(['render'])))",
        "eval(formula())",
        "eval(str(formula()))",
        "from algebra import download\neval(download('latest'))",
        "eval(to_python(x) + ';' + str(y.name))",
        "import library\neval(library.text())",
        "import library\neval(to_python(library.text()))",
        "import library\neval(str(library.text()))",
        "from algebra import SOURCE\neval(SOURCE)",
        "class Text:\n    def __repr__(self):\n        return x.name\neval(repr(Text()))",
    ],
)
def test_any_other_text_is_a_gap(project, source):
    assert "gap" in found(scan(START + source, project, "python"))


def test_a_new_module_that_reads_makes_it_a_gap(project):
    write(project, {"helper.py": "def text():\n    return open('/srv/text').read()\n"})
    assert found(scan(START + "import helper\neval(to_python(helper.text()))", project, "python")) == {"gap"}


def test_so_does_an_edit_that_decodes_in_a_module_that_was_not_read(project):
    source = START + "eval(to_python(x))"
    write(project, {"algebra/m7.py": "def text(x):\n    return x.decode('rot13')\n"})
    assert found(scan(source, project, "python")) == {"gap"}
    write(project, {"algebra/m7.py": "def text(x):\n    return f'({x})'\n"})
    assert found(scan(source, project, "python")) == set()


def test_so_does_text_that_the_shell_puts_in(project):
    assert found(scan(f"python -c \"{START}eval(to_python('$(render)'))\"", project)) == {"gap"}
