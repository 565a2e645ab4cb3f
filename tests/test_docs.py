"""The manual's examples work, its links lead somewhere, and every command's help has an example."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import click
import pytest
import yaml

from netguard.policy.loading import parse_policy
from netguard.policy.schema import Config
from netguard_cli.main import main
from tests.support import NETGUARD

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
POLICY_KEYS = set(Config.__struct_encode_fields__)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def is_policy(source):
    data = yaml.safe_load(source)
    if isinstance(data, list):
        return data[0].get("id") == "dsh-netguard"
    return "v" not in data and not POLICY_KEYS.isdisjoint(data)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console_examples_print_what_they_show(page, tmp_path):
    """A page's commands share one fresh home. `...` stands for any text."""
    env = {**os.environ, "PATH": f"{Path(NETGUARD).parent}:/usr/bin:/bin", "COLUMNS": "100"}
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, input="", capture_output=True, text=True)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, done.stdout + done.stderr, flags), (command, done)


def test_policy_examples_load():
    policies = [(page, source) for page in PAGES for source in blocks(page, "yaml") if is_policy(source)]
    assert len([parse_policy(source.encode(), page) for page, source in policies]) > 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        return anchor in anchors if anchor else target.exists()

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not exists(*link)] == []


def commands(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        yield (command := group.get_command(context, name))
        yield from commands(command) if isinstance(command, click.Group) else ()


def test_every_command_has_an_example_in_its_help():
    assert [command.name for command in commands(main) if "Example" not in command.help] == []
