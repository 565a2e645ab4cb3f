import sys

import pytest

from tests.support import found, scan

FILES = {
    "justfile": """mod ui 'web/app'
mod? absent
mod db

first:
    curl a.example

[group('a, windows'), default]
lint: ui::check db::seed

[linux]
setup:
    curl b.example

[macos]
[private]
setup:
    curl c.example

[working-directory: 'web/app']
build:
    sh build.sh

[script('python3')]
ask:
    import requests
    requests.get("http://f.example")
""",
    "web/app/justfile": "check:\n    sh build.sh\n\nget host:\n    curl {{host}}\n",
    "web/app/build.sh": "curl d.example",
    "db.just": "mod db 'db.just'\nseed: db::seed\n    curl e.example\n",
}


def reached(command, tmp_path):
    return {one.removesuffix(".example:80") for one in found(scan(command, tmp_path, files=FILES))}


@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("just", "d e"),
        ("just ui", "d"),
        ("just ui get g.example first", "g a"),
        ("just ui::get g.example", "g"),
        ("just absent::x", ""),
        ("just build", "d"),
        ("just ask", "f"),
    ],
)
def test_modules_and_attributes_say_what_runs(command, hosts, tmp_path):
    assert reached(command, tmp_path) == set(hosts.split())


@pytest.mark.skipif(sys.platform != "linux", reason="the answer is that of Linux")
def test_the_system_picks_the_recipe(tmp_path):
    assert reached("just setup", tmp_path) == {"b"}


def test_a_condition_in_brackets_leaves_the_rest_of_a_value_known(tmp_path):
    text = "url := ('http://a.example/' + (if os() == 'x' { 'y' } else { '' }))\nget:\n    curl {{quote(url)}}\n"
    assert found(scan("just", tmp_path, files={"justfile": text})) == {"a.example:80"}


@pytest.mark.parametrize("command", ["just all", "just tools/get", "just tools/"])
def test_imports_continued_headings_and_folders_are_followed(command, tmp_path):
    files = {
        "justfile": "import 'more/one.just'\nall: \\\n  get\n",
        "more/one.just": "import 'two.just'\nimport '../justfile'\n",
        "more/two.just": "get \\\n  host='a.example':\n    curl {{host}}\n",
        "tools/justfile": "get:\n    curl a.example\n",
    }
    assert found(scan(command, tmp_path, files=files)) == {"a.example:80"}
