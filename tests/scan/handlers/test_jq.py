import subprocess

import pytest

from tests.support import scan


@pytest.mark.parametrize(
    ("query", "is_followed"),
    [
        ('.a.list += ["y", {"z": null}]', True),
        ('.new.deep.key = "é" | .a = [] | .other += [1]', True),
        (".a.list = 1 + 1", False),
        (".a.list == 1", False),
        (".a.list.x = 1", False),
        (".a += {}", False),
        (".a = 1, .b = 2", False),
    ],
)
def test_an_assignment_gives_what_jq_prints_or_unknown_text(query, is_followed, tmp_path):
    command = f"jq '{query}' old.json > .hidden.json"
    written = scan(command, tmp_path, files={"old.json": '{"b": true, "a": {"list": ["x"]}}'}).settings_written
    subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True)
    assert [text for _, text in written] == ([(tmp_path / ".hidden.json").read_text()] if is_followed else [])
