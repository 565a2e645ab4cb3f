import pytest

from tests.support import found, scan

FILES = {
    "mise.toml": """
[env]
HOST = "a.example"
[vars]
other = "b.example"
[tasks]
short = "curl $HOST"
get = "curl"
[tasks.ship]
alias = "s"
depends = ["lint:*"]
run = ["true", "curl {{vars.other}}", {task = "get c.example"}]
[tasks."lint:links"]
run = '''
#!/usr/bin/env python3
import requests; requests.get("http://d.example")
'''
""",
    "mise-tasks/db/seed.sh": "#!/bin/sh\ncurl e.example\n",
}


@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("mise run short", "a"),
        ("mise r s", "b c d"),
        ("mise run get c.example ::: short", "a c"),
        ("mise run db:seed", "e"),
        ("mise short", "a"),
        ("mise run missing", ""),
        ("mise ls", ""),
    ],
)
def test_a_task_runs_with_all_that_it_depends_on(command, hosts, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == {f"{name}.example:80" for name in hosts.split()}


def test_a_computed_task_is_a_gap(tmp_path):
    assert found(scan("mise run $(pick)", tmp_path, files=FILES)) == {"gap"}


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("mise install", {"mise.toml": '[tools]\nnode = "24"\n[env]\nSITE = "http://a.example"'}, set()),
        (
            "mise install",
            {"mise.toml": '[tools]\n"http:x" = {url = "http://a.example/{{ version }}"}'},
            {"a.example:80"},
        ),
        ("mise install", {"mise.toml": '[tools]\n"http:x" = {url = "http://{{ env.SITE }}/x"}'}, {"gap"}),
        ("mise install", {"mise.toml": '[plugins]\nx = "http://a.example/x.git"'}, {"a.example:80"}),
        ("mise install", {"mise.toml": '[tools]\nx = [{postinstall = "curl a.example"}]'}, {"a.example:80"}),
        ("mise install", {"mise.toml": '[hooks]\npreinstall = "curl a.example"'}, {"a.example:80"}),
        ("mise install", {"mise.toml": '[hooks]\npostinstall = [{run = "curl a.example"}]'}, {"a.example:80"}),
        ("mise install", {"mise.toml": 'tasks.x = "curl a.example"\nhooks.postinstall.task = "x"'}, {"a.example:80"}),
        ("mise install", {"mise.toml": '[hooks]\nenter = "curl a.example"'}, set()),
        ("mise install", {"mise.toml": "[tools]", "mise.lock": 'url = "http://a.example/x"'}, {"a.example:80"}),
        ("mise install", {"mise.ci.toml": '[plugins]\nx = "http://a.example/x.git"'}, set()),
        ("mise --env ci install", {"mise.ci.toml": '[plugins]\nx = "http://a.example/x.git"'}, {"a.example:80"}),
        ("mise use 'http:x[url=http://a.example/x]@1'", {}, {"a.example:80"}),
        ("MISE_NODE_MIRROR_URL=http://a.example mise use node", {}, {"a.example:80"}),
        ('mise use "$(pick)"', {}, {"gap"}),
        ("mise use npm:x go", {"mise.toml": 'tools."cargo:x" = "1"'}, {"registry:npm", "registry:crates"}),
    ],
)
def test_installing_tools_reaches_what_the_settings_name(command, files, expected, tmp_path):
    assert found(scan(command, tmp_path, files=files)) == {"service:mise", "github.com:443", *expected}


@pytest.mark.parametrize("command", ["mise run ci", "mise run c"])
def test_a_scripts_comments_name_its_aliases_and_dependencies(command, tmp_path):
    script = (
        '#!/bin/sh\n#MISE alias="c"\n# [MISE] depends=["db:*",\n#MISE "short", "ci"]\n'
        '#MISE env={X="f.example"}\ncurl $X\n'
    )
    files = FILES | {"mise-tasks/ci/_default": script}
    assert found(scan(command, tmp_path, files=files)) == {"a.example:80", "e.example:80", "f.example:80"}
