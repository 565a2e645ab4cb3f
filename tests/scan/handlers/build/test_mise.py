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
