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


MORE = """
dotenv: [.env]
vars: {SERVER: '{{.GIVEN | default "a.example"}}'}
tasks:
  get: curl {{.SERVER}}
  check: {status: [curl b.example], preconditions: [{sh: curl c.example}, curl d.example]}
  "start:*": {cmds: [{defer: {task: get}}]}
  each: {cmds: [{for: [e, f], cmd: "curl {{.ITEM}}.example"}]}
"""


@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("task get", "a"),
        ("task get GIVEN=g.example", "g"),
        ("GIVEN=g.example task get", "g"),
        ("echo GIVEN=g.example > .env; task get", "g"),
        ("task check", "b c d"),
        ("task start:web", "a"),
        ("task each", "e f"),
    ],
)
def test_defaults_checks_wildcards_and_loops_are_followed(command, hosts, tmp_path):
    assert found(scan(command, tmp_path, files={"Taskfile.yml": MORE})) == {f"{x}.example:80" for x in hosts.split()}
