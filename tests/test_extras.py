import importlib.util
import shlex
import sys

import pytest

from netguard import extras
from netguard.errors import NetguardError


@pytest.mark.parametrize(
    ("file", "text", "installed", "start"),
    [
        ("pyvenv.cfg", "", ["pip"], [sys.executable, "-m", "pip", "install"]),
        ("pipx_metadata.json", "{}", ["pip"], ["pipx", "inject"]),
        ("pyvenv.cfg", "uv = 0.9\n", [], ["uv", "pip", "install", "--python", sys.executable]),
        ("pyvenv.cfg", "", [], ["pip", "--python", sys.executable, "install"]),
    ],
)
def test_the_advice_suits_the_installer_and_never_names_netguard(tmp_path, monkeypatch, file, text, installed, start):
    (tmp_path / file).write_text(text)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name in installed)
    with pytest.raises(NetguardError) as raised:
        extras.require("mcp", "the MCP server")
    words = shlex.split(str(raised.value).partition("run: ")[2])
    assert words[: len(start)] == start and words[-1].startswith("mcp>=")
    assert "netguard[" not in str(raised.value)
