import pytest

from tests.support import found, scan

FILES = {
    "Taskfile.yml": """
vars: {HOST: a.example}
includes:
  docs: {taskfile: ./site, dir: ./site, aliases: [d], vars: {OTHER: b.example}}
  flat: {taskfile: flat.yml, flatten: true}
  remote: http://e.example/Taskfile.yml
tasks:
  get: {aliases: [g], cmds: ["curl {{.HOST}}"]}
  all: {deps: ["docs:build"]}
""",
    "site/Taskfile.yml": """
tasks:
  default: curl {{.OTHER}}
  build: {cmds: [sh get.sh, {task: ":get"}]}
""",
    "site/get.sh": "curl c.example",
    "flat.yml": "includes: {again: {taskfile: Taskfile.yml, flatten: true}}\ntasks: {plain: curl d.example}",
}


@pytest.mark.parametrize(
    ("name", "hosts"),
    [("g", "a"), ("docs", "b"), ("d:build", "a c"), ("all", "a c"), ("plain", "d"), ("build", ""), ("docs:get", "")],
)
def test_aliases_and_included_files_are_followed(name, hosts, tmp_path):
    assert found(scan(f"task {name}", tmp_path, files=FILES)) == {f"{one}.example:80" for one in hosts.split()}


@pytest.mark.parametrize("command", ["task remote:get", "git clone http://e.example/app && cd app && task"])
def test_downloaded_tasks_are_a_gap(command, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == {"e.example:80", "gap"}
