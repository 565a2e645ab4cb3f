import pytest

from tests.support import found, scan

GET = 'get = "curl a.example"\n'


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("poe all", "pyproject.toml", '[tool.poe.tasks]\nall.sequence = [{cmd = "true"}, {shell = "curl a.example"}]'),
        ("poe all", "pyproject.toml", f'[tool.poe.tasks]\n{GET}all = {{cmd = "true", deps = ["get"]}}'),
        ("poe all", "pyproject.toml", f'[tool.poe.tasks]\n{GET}all.ref = "get"'),
        ("poe get", "poe_tasks.toml", f"[tasks]\n{GET}"),
        ("pixi run all", "pixi.toml", f'[tasks]\n{GET}all.depends-on = [{{task = "get"}}]'),
        ("pixi run get", "pixi.toml", f"[feature.docs.target.linux-64.tasks]\n{GET}"),
        ("pixi run get", "pyproject.toml", f"[tool.pixi.feature.docs.tasks]\n{GET}"),
    ],
)
def test_a_task_runs_with_those_that_it_names(command, name, text, tmp_path):
    assert "a.example:80" in found(scan(command, tmp_path, files={name: text}))
