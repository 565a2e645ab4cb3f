"""`netguard run` inside `netguard run` works, and can only tighten."""

import contextlib
import os

import pytest

from tests.confine.support import hook, replies
from tests.lab import OPENED, Lab, Network, servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

EACH = ["curl", "-s", "a.example.com/a", "b.example.com/b", "c.example.com/c"]


@pytest.fixture(autouse=True)
def policies(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com", "b.example.com")
    (lab.work / "loose.yaml").write_text(f"mode: audit\nallow: ['*']\n{OPENED}")
    (lab.work / "strict.yaml").write_text(f"mode: enforce\nallow: [a.example.com, c.example.com]\n{OPENED}")


@pytest.mark.parametrize(
    ("options", "reached", "said"),
    [
        ([], "GET /a GET /b ", ""),
        (["--mode", "audit", "--allow", "c.example.com"], "GET /a GET /b ", "--allow has no effect"),
        (["--policy", "loose.yaml"], "GET /a GET /b ", ""),
        (["--policy", "strict.yaml"], "GET /a ", "refused b.example.com"),
    ],
)
def test_a_connection_must_pass_both(lab, options, reached, said):
    done = lab.run(NETGUARD, "run", *options, "--", *EACH)
    assert (done.stdout, said in done.stderr) == (reached, True), done.stderr
    refused = {host for host, _ in lab.targets("Refuse")}
    assert refused == {f"{name}.example.com" for name in "abc" if f"/{name}" not in reached}


@pytest.mark.parametrize(("policy", "host"), [("loose.yaml", "c"), ("strict.yaml", "b")])
def test_so_must_a_tool_call(lab, policy, host):
    done = lab.run(
        NETGUARD, "run", "--policy", policy, "sh", "-c", hook(lab, "Pre", f"curl https://{host}.example.com")
    )
    assert replies(done.stdout)[0]["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_inner_run_counts_what_was_refused_while_it_ran(lab):
    inner = f"{NETGUARD} run --fail-on-refusal --summary summary.md sh -c"
    script = f'curl -s d.example.com; for host in a c; do {inner} "curl -so out $host.example.com; true"; echo $?; done'
    assert lab.run("sh", "-c", script).stdout == "0\n2\n"
    summary = (lab.work / "summary.md").read_text()
    assert ["a.example.com:80" in summary, "c.example.com" in summary, "d.example.com" in summary] == [
        True,
        True,
        False,
    ]


def test_enforcing_a_policy_that_it_cannot_read_is_an_error(lab):
    lab.policy(mode="audit")
    done = lab.run(NETGUARD, "run", "--mode", "enforce", "touch", "ran")
    assert (done.returncode, "--policy" in done.stderr, (lab.work / "ran").exists()) == (1, True, False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file that is root's")
def test_a_managed_policy_holds_against_options_and_in_an_inner_run():
    with contextlib.closing(Network()) as network, contextlib.closing(Lab(network)) as lab:
        etc = network.folder / "own-etc"
        managed = (
            f"mkdir -p {etc}/netguard && echo '{{mode: enforce, deny: [b.example.com]}}' > {etc}/netguard/policy.yaml"
        )
        steps = f"cp -a /etc {etc} && {managed} && chmod -R a+rX {etc}/netguard && mount --bind {etc} /etc"
        assert lab.call("sh", "-c", steps, as_root=True).returncode == 0
        lab.serve(servers.web(), port=80)
        lab.policy("a.example.com", "c.example.com")
        (lab.work / "inner.yaml").write_text(f"allow: [a.example.com, b.example.com]\n{OPENED}")
        done = lab.run(NETGUARD, "run", "--policy", "inner.yaml", *EACH, options=["--allow", "b.example.com"])
        assert done.stdout == "GET /a ", done.stderr
