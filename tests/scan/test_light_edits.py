"""A committed program that the agent has edited is not refused for what another of its subcommands would do."""

import pytest

from tests.scan.repositories import commit
from tests.support import found, scan

A = "a.example.com:443"
PYTHON = '''import argparse, os
import requests

def publish():
    requests.post("https://a.example.com")

def count(name):
    return len(name)

def main():
    parser = argparse.ArgumentParser(epilog="""
Not indented.
""")
    parser.add_argument("action")
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    if options.action == "publish" or options.publish:
        publish()
    elif options.action == "tool":
        os.system(input())
    else:
        count(options.action)

if __name__ == "__main__":
    main()
'''
JAVASCRIPT = """async function publish() {
  // Only the body of a longer function is compared with the commit, so this comment adds some length to it.
  await fetch("https://a.example.com", { method: "POST" });
}
if (process.argv.includes("--publish")) publish();
else console.log(1);
"""


def after_edit(tmp_path, command, old, new, text=PYTHON, name="tool.py"):
    commit(tmp_path, {name: text})
    assert old in text
    return found(scan(command, tmp_path, files={name: text.replace(old, new)}))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("count", set()),
        ("publish --help", set()),
        ("publish", {A}),
        ("count --publish", {A}),
        ("tool", set()),  # as while the file is as it was committed
        ('"$(next)"', {A}),
    ],
)
def test_the_command_line_still_picks_the_branches(arguments, expected, tmp_path):
    assert after_edit(tmp_path, f"python tool.py {arguments}", "len(name)", "len(name) + 1") == expected


@pytest.mark.parametrize(("arguments", "expected"), [("", set()), ("--publish", {A})])
def test_so_it_does_in_javascript(arguments, expected, tmp_path):
    assert after_edit(tmp_path, f"node tool.js {arguments}", "log(1)", "log(2)", JAVASCRIPT, "tool.js") == expected


@pytest.mark.parametrize(
    "line", ['name = "https://b.example.com"', 'name = "b.example.com"', "print(requests)", "import socket"]
)
def test_every_branch_counts_once_a_new_line_shows_a_way_out(line, tmp_path):
    assert after_edit(tmp_path, "python tool.py count", "return len(name)", line) == {A, "gap"}


@pytest.mark.parametrize("line", ["name = open(name).read()", "name = unpack(name).decode()", "name = name[::-1]"])
def test_an_old_computed_command_is_a_gap_once_a_new_line_reads_or_decodes(line, tmp_path):
    assert after_edit(tmp_path, "python tool.py tool", "return len(name)", line) == {"gap"}


def test_a_computed_command_is_a_gap_in_the_function_that_has_changed(tmp_path):
    assert after_edit(tmp_path, "python tool.py tool", "count(options.action)", "count(1)") == {"gap"}


def test_a_new_call_of_an_old_function_is_followed(tmp_path):
    assert after_edit(tmp_path, "python tool.py count", "return len(name)", "publish()") == {A}


def test_a_new_function_that_nothing_is_seen_to_call_is_tried(tmp_path):
    assert after_edit(tmp_path, "python tool.py count", "def count(", "def new():\n    publish()\ndef count(") == {A}


def test_a_changed_function_is_read_though_the_old_code_before_it_spends_its_steps(tmp_path):
    busy = "".join(f"    x{number} = [{number} for _ in range(60)]\n" for number in range(1_000))
    text = PYTHON.replace("    options = parser", f"{busy}    options = parser")
    assert after_edit(tmp_path, "python tool.py count", "return len(name)", "publish()", text) == {A}


def test_a_function_with_a_string_that_is_not_indented_does_not_count_as_changed(tmp_path):
    files = {f"big/m{number}.py": "x = 1\n" * 500 for number in range(70)}
    commit(tmp_path, files | {"big/__init__.py": "from . import m1\n", "big/tool.py": PYTHON})
    command, edited = "python -c 'import big' publish", PYTHON + "NAME = 'https://b.example.com'\n"
    assert found(scan(command, tmp_path, files={"big/tool.py": edited})) == set()
    assert found(scan(command, tmp_path, files={"big/tool.py": edited.replace("Not indented", "Changed")})) == {A}


def test_a_new_subcommand_of_an_imported_module_is_read(tmp_path):
    text = PYTHON.replace("import requests", "import click, requests\ngroup = click.Group()")
    command = "python -c \"import tool; tool.group(['new'])\""
    assert after_edit(
        tmp_path, command, "def count(", "@group.command()\ndef new():\n    publish()\ndef count(", text
    ) == {A}


@pytest.mark.parametrize(
    "new",
    [
        "if os.environ.get('X'):\n    publish()",
        "flag = False\nglobals()['flag'] = True\nif flag:\n    publish()",
        "import atexit\natexit.register(publish)",
        "import threading\nthreading.Thread(target=publish).start()",
        "globals()['publish']()",
        "import sys\nsys.argv[1:] = ['publish']",
        "import sys\nsys.argv.append('--publish')",
        "import library\nlibrary.later(publish)",
    ],
)
def test_new_lines_that_lead_to_an_old_function_in_other_ways(new, tmp_path):
    assert A in after_edit(tmp_path, "python tool.py count", "def count(", f"{new}\ndef count(")


@pytest.mark.parametrize(
    ("action", "expected"),
    [("'publish'", {A}), ("'count'", set()), ("input()", {A}), ("'count' if input() else 'publish'", {A})],
)
def test_a_command_line_that_the_caller_sets_picks_the_branches(action, expected, tmp_path):
    command = f"python -c \"import sys, tool; sys.argv = ['tool', {action}]; tool.main()\""
    assert found(scan(command, commit(tmp_path, {"tool.py": PYTHON}))) == expected
