import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard import Guard
from netguard.policy import trust
from netguard.policy.projects import Remembered


def check(guard, cwd, command="curl a.example"):
    return guard.check("bash", {"command": command}, cwd=cwd)


@pytest.mark.parametrize("name", [".netguard.yml", ".dsh-netguard.yml"])
def test_it_tightens_below_its_folder_and_is_read_again_when_it_changes(guard_with, tmp_path, name):
    guard = guard_with("allow: ['*']")
    (tmp_path / name).write_text("v: 1\naddDeny: [a.example]\n")
    rule = check(guard, tmp_path / "sub").rulings[0].rule
    assert (str(rule), rule.layer, rule.place) == ("deny:a.example", "project", f"{tmp_path / name}:2")
    (tmp_path / name).write_text("v: 1\nenforce: true\n")
    assert check(guard, tmp_path).mode == "enforce"


@pytest.mark.parametrize(
    "text",
    [
        "v: 1\naddDeny: [a.example, '::1']",
        "v: 1\naddDeny: ['https://a.example/']",
        "v: 1\naddDeny: [.a.example]",
        "v: 1\naddDeny: c.example, a.example",
        "v: 1\naddDeny: [c.example a.example]",
        "v: 1\naddDeny: [[a.example]]",
        "v: 1\naddDeny: [{hosts: a.example}]",
        "v: 1\naddDeny: [{host: [c.example, a.example]}]",
        "v: 1\naddDeny: [{host: a.example, until: soon}]",
        "v: 1\naddDeny: [a.example]\nenforce: false",
        "v: 1\naddDeny: [a.example]\ncolour: blue",
        "v: 2\naddDeny: [a.example]",
    ],
)
def test_a_slip_costs_no_denial_and_is_pointed_out(guard_with, tmp_path, text):
    (tmp_path / ".netguard.yml").write_text(text)
    guard = guard_with("mode: enforce\nallow: ['*']")
    decision = check(guard, tmp_path)
    assert decision.rulings[0].reason == "blocked-by-denylist" and ".netguard.yml:" in decision.warnings[0]
    assert not check(guard, tmp_path, "curl b.example").blocked


@pytest.mark.parametrize(
    "text", ["addDeny: ['*']", "addDeny: a.example", "v: 1\ndeny: [a.example]", "v: 1\nadd_deny: [a.example]"]
)
def test_other_ways_to_write_a_denial(guard_with, tmp_path, text):
    (tmp_path / ".netguard.yml").write_text(text)
    assert check(guard_with("mode: enforce\nallow: ['*']"), tmp_path).blocked


@pytest.mark.parametrize("text", ["", "v: 1\naddDeny: [a.example", "v: 1\nadDeny: [a.example]", "addDeny: ['list:no']"])
def test_a_file_that_cannot_be_read_refuses_what_reaches_the_network(guard_with, tmp_path, text):
    (tmp_path / ".netguard.yml").write_text(text)
    guard = guard_with("allow: ['*']")
    assert ".netguard.yml" in check(guard, tmp_path).message
    assert not check(guard, tmp_path, "ls").blocked


@pytest.mark.parametrize("command", ["cd p && curl a.example", "(cd p/src; curl a.example)", "env -C p curl a.example"])
def test_it_holds_for_a_call_that_enters_its_folder(guard_with, tmp_path, command):
    (tmp_path / "p/src").mkdir(parents=True)
    (tmp_path / "p/.netguard.yml").write_text("v: 1\naddDeny: [a.example]\nenforce: true\n")
    guard = guard_with("allow: ['*']")
    assert check(guard, tmp_path, command).blocked
    assert not check(guard, tmp_path).blocked


def test_it_never_loosens_unless_it_is_trusted(guard_with, tmp_path):
    guard = guard_with("mode: enforce\nallow: [b.example]\ndeny: [a.example]")
    lines = [
        "v: 1",
        "enforce: true",
        "enforce: false",
        "mode: audit",
        "allow: ['*']",
        "addDeny: [b.example]",
        "deny: []",
    ]

    @given(st.lists(st.sampled_from(lines), unique=True))
    def never_loosens(chosen):
        (tmp_path / ".netguard.yml").write_text("\n".join(chosen))
        assert all(check(guard, tmp_path, f"curl {name}.example").blocked for name in "ac")

    never_loosens()


def test_trust_is_for_one_file_with_one_content(guard_with, tmp_path):
    guard = guard_with("mode: enforce")
    for project in ("ours", "copy", "linked"):
        (tmp_path / project).mkdir()
    file = tmp_path / "ours/.netguard.yml"
    for each in (file, tmp_path / "copy/.netguard.yml"):
        each.write_text("v: 1\nallow: [a.example]\n")
    (tmp_path / "linked/.netguard.yml").symlink_to(file)
    assert f"`netguard trust {file}`" in check(guard, file.parent).message
    trust.trust(file, file.read_bytes(), os.environ)
    assert [check(guard, tmp_path / project).blocked for project in ("ours", "copy", "linked", "")] == [False] + [
        True
    ] * 3
    file.write_text("v: 1\nallow: [a.example, b.example]\n")
    assert check(guard, file.parent).blocked


def test_a_remembered_content_goes_on_tightening(home, tmp_path):
    (home / "policy.yaml").write_text("mode: enforce\nallow: ['*']")
    guard, file = Guard.load(project_files=Remembered({}, {})), tmp_path / ".netguard.yml"
    file.write_text("v: 1\naddDeny: [a.example]")
    assert check(guard, tmp_path).blocked
    file.write_text("v: 1\naddDeny: [b.example]")
    assert [check(guard, tmp_path, f"curl {name}.example").blocked for name in "abc"] == [True, True, False]
    file.unlink()
    assert check(guard.reloaded(), tmp_path).blocked


def test_a_link_that_is_pointed_at_another_project_gets_that_projects_file(guard_with, tmp_path):
    guard, link = guard_with(""), tmp_path / "current"
    for project in ("plain", "strict"):
        (tmp_path / project / "src").mkdir(parents=True)
    (tmp_path / "strict/.netguard.yml").write_text("v: 1\nenforce: true\n")
    link.symlink_to(tmp_path / "plain/src")
    assert check(guard, link).mode == "audit"
    link.unlink()
    link.symlink_to(tmp_path / "strict/src")
    assert check(guard, link).mode == "enforce"
