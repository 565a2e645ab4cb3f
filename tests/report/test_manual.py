"""The examples in the pages on the log, reports and SIEMs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from netguard.policy.packs import pack_names
from tests.audit.support import visit
from tests.support import NETGUARD

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["records.md", "reports.md", "dashboard.md", "siem.md"])
def test_commands_run(guard_with, tmp_path, page):
    visit(guard_with(""), "example.com")
    (tmp_path / "new.yaml").write_text("allow: [example.com]")
    env = os.environ | {"PATH": f"{Path(NETGUARD).parent}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    result = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert script and result.returncode == 0, result.stderr


def test_the_settings_load(guard_with):
    assert guard_with(*blocks("records.md", "yaml")).policy.config.log.retain_days == 90


def test_every_pack_is_listed():
    assert [name for name in pack_names() if f"`{name}`" not in (DOCS / "reports.md").read_text()] == []
