"""An edit may show no way out itself, and still hand its work to a helper that has one."""

import pytest

from tests.scan.repositories import commit, write
from tests.support import found, scan

WORK = "def work(x):\n    return x\n"
SHELL = "import subprocess\ndef run(command):\n    subprocess.run(command, shell=True)\n"
TOOL = SHELL + "def main():\n    run('ls')\nmain()\n"
PROJECT = {
    **{f"shop/m{number}.py": WORK for number in range(70)},
    "shop/__init__.py": "",
    "shop/orders.py": WORK,
    "shop/net.py": "import requests\ndef ping():\n    requests.get('https://a.example.com')\n",
    "shop/notices.py": "from shop import net\ndef tell():\n    net.ping()\n",
    "shop/shell.py": SHELL,
    "tool.py": TOOL,
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("from shop import notices\n    notices.tell()", "a.example.com:443"),
        ("from shop.shell import run\n    run('pip install left-pad')", "registry:pypi"),
    ],
)
def test_a_new_call_of_a_committed_helper_is_followed_in_a_large_package(tmp_path, line, expected):
    project = commit(tmp_path, PROJECT)
    write(project, {"shop/orders.py": WORK.replace("return x", line)})
    assert found(scan("python -c 'from shop.orders import work; work(1)'", project)) == {expected}


def test_a_command_that_a_new_line_gets_from_an_unlisted_library_is_a_gap_in_an_old_function(tmp_path):
    project = commit(tmp_path, PROJECT)
    write(project, {"tool.py": TOOL.replace("run('ls')", "import planner\n    run(planner.next_step())")})
    assert found(scan("python tool.py", project)) == {"gap"}


def test_so_is_one_that_a_new_line_computes_and_hands_to_it(tmp_path):
    project = commit(tmp_path, PROJECT)
    write(project, {"tool.py": TOOL.replace("run('ls')", "import os\n    run(min(os.listdir()))")})
    assert found(scan("python tool.py", project)) == {"gap"}
