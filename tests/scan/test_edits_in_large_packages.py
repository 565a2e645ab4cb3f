"""Most of a large package is left unread, and an edit that leads to a request is still followed."""

import textwrap

import pytest

from tests.scan.repositories import commit, git, write
from tests.support import found, scan

A = "a.example.com:443"
PING = "import requests\ndef ping():\n    requests.get('https://a.example.com')\n"
WORK = "def work(x):\n    return x\n"
IMPORTS_SHOP = "python -c 'import shop'"
PACKAGE = {
    **{f"shop/m{number}.py": f"from shop import m{number + 1}\n" for number in range(70)},
    "shop/__init__.py": "from shop import m0\n",
    "shop/api/__init__.py": "from ..net import (\n    other,  # first\n    ping,\n)\n",
    "shop/net.py": PING,
    "shop/plain.py": "import os\n" + WORK,
    "shop/middle.py": "from .net import ping\ndef old():\n    ping()\n" + WORK,
    "shop/loud.py": PING + WORK,
    "beside.py": PING,
}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("project"), PACKAGE)


@pytest.fixture
def project(committed):
    yield committed
    git(committed, "checkout", "-q", ".")


def edit(project, name, line):
    write(project, {name: PACKAGE[name].replace("return x", line)})


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("shop/plain.py", "from shop.net import ping\n    ping()"),
        ("shop/plain.py", "from . import net as other\n    other.ping()"),
        ("shop/plain.py", "import shop.net\n    shop.net.ping()"),
        ("shop/plain.py", "import beside\n    beside.ping()"),
        ("shop/plain.py", "import library\n    library.connect('a.example.com', 443)"),
        ("shop/plain.py", "from os import system as run\n    run('curl' + ' https:' + '//a.exam' + 'ple.com')"),
        ("shop/middle.py", "old()"),
        ("shop/loud.py", "ping()"),
    ],
)
def test_an_edit_that_leads_to_a_request_is_followed(project, name, line):
    edit(project, name, line)
    assert found(scan(IMPORTS_SHOP, project)) == {A}


def test_so_is_one_that_leads_through_what_a_package_hands_on(project):
    edit(project, "shop/plain.py", "from shop.api import ping\n    ping()")
    assert found(scan("python -c 'import shop.api'", project)) == {A}


def test_so_is_one_that_leads_to_a_new_module(project):
    write(project, {"shop/fresh.py": PING})
    edit(project, "shop/plain.py", "from . import fresh\n    fresh.ping()")
    assert found(scan(IMPORTS_SHOP, project)) == {A}


@pytest.mark.parametrize(
    "line", ["os.remove('kept')", "open('kept', 'w')", "from pathlib import Path\n    Path('kept').unlink()"]
)
def test_an_edit_that_changes_a_file_is_followed(project, line):
    edit(project, "shop/plain.py", line)
    assert any("kept" in path for path in scan(IMPORTS_SHOP, project).changes)


def test_what_an_edited_function_returns_is_still_followed(project):
    edit(project, "shop/plain.py", "return x + '.com'")
    source = "import requests\nfrom shop.plain import work\nrequests.get(work('https://a.example'))"
    assert found(scan(source, project, "python")) == {A}


IDLE_CALLS = "from shop.plain import work\n" + "work(False)\n" * 400


@pytest.mark.parametrize(
    ("line", "last", "expected"),
    [
        ("return [x]", "work(True)", set()),
        ("if x:\n        from shop import net\n        net.ping()", "work(True)", {A}),
        ("import library\n    library.store(x)", "work('https:/' + '/a.example.com')", {A}),
        (
            "if x:\n        inner(x)\ndef inner(x):\n    if x == 2: import beside; beside.ping()",
            "work(2)",
            {A},
        ),
    ],
)
@pytest.mark.parametrize("start", ["if 1:\n", "def uncalled():\n"])
def test_a_late_call_counts_after_many_that_had_no_effect(project, line, last, expected, start):
    edit(project, "shop/plain.py", line)
    findings = scan(start + textwrap.indent(IDLE_CALLS + last, "    "), project, "python")
    assert found(findings) == expected
    assert "shop/plain.py" in [gap.origin.file for gap in findings.unread]


def test_an_edited_function_that_gives_a_host_is_followed_however_often_it_is_called(project):
    edit(project, "shop/plain.py", "return '.'.join([str(x), 'example', 'com'])")
    assert found(scan(IDLE_CALLS + "import library\nlibrary.connect(work('a'), 443)", project, "python")) == {A}


def test_so_is_any_when_a_new_program_may_run_what_it_gives(project):
    edit(project, "shop/plain.py", "return [x, '-l']")
    assert found(scan(IDLE_CALLS + "import subprocess\nsubprocess.run(work('ls'))", project, "python")) == set()


def test_a_module_is_judged_anew_when_its_edit_is_undone(project):
    write(project, {"shop/net.py": "def ping():\n    pass\n"})
    command = "python -c 'import shop; from shop import net; net.ping()'"
    assert found(scan(command, project)) == set()
    write(project, {"shop/net.py": PING})
    assert found(scan(command, project)) == {A}
