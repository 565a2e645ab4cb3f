"""Reading repositories, with real git as the second opinion."""

import os
import random
import subprocess

import pytest

from netguard.scan.history import content
from netguard.scan.history.checkout import Checkout
from tests.scan.repositories import commit, git, write

FILES = {"a.py": "print(1)\n", "pkg/__init__.py": "", "pkg/deep/é b.py": "x = 1\ny = 2\n"}


def held(top):
    checkout = Checkout(str(top))
    return {name for name in FILES if checkout.holds(str(top / name))}


@pytest.fixture(autouse=True)
def nothing_is_remembered(monkeypatch):
    """Each test reads its own repository, though an earlier one had the same objects."""
    for name in ("_roots", "_trees", "_blobs", "_listings"):
        monkeypatch.setattr(f"netguard.scan.history.checkout.{name}", content.Cache(0))


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["gc -q"],
        ["checkout -q --detach"],
        ["checkout -qb topic/long", "pack-refs --all"],
        ["update-index --index-version 4", "update-index --split-index"],
    ],
    ids=str,
)
@pytest.mark.parametrize("options", ["", "--object-format=sha256", "--ref-format=reftable"])
def test_committed_files_are_held_until_they_change(tmp_path, options, steps):
    try:
        commit(tmp_path, FILES, *options.split())
    except subprocess.CalledProcessError:
        pytest.skip(f"this git has no {options}")
    for step in steps:
        git(tmp_path, *step.split())
    assert held(tmp_path) == set(FILES)
    write(tmp_path, {"a.py": "print(2)\n"})
    assert held(tmp_path) == set(FILES) - {"a.py"}


@pytest.mark.parametrize(
    "steps", [["add a.py"], ["add a.py", "write-tree"], ["update-index --assume-unchanged a.py"], ["stash create"]]
)
def test_only_a_commit_makes_a_change_the_projects(tmp_path, steps):
    write(commit(tmp_path, FILES), {"a.py": "print(2)\n"})
    for step in steps:
        git(tmp_path, *step.split())
    assert "a.py" not in held(tmp_path)
    git(tmp_path, "update-index", "--no-assume-unchanged", "a.py")
    assert "a.py" in held(commit(tmp_path, {}))


@pytest.mark.parametrize("age", [0, 60], ids=["in the same tick", "long after"])
def test_edit_that_keeps_the_size_and_the_date_is_seen(tmp_path, monkeypatch, age):
    file = commit(tmp_path, FILES) / "a.py"
    before = file.stat()
    monkeypatch.setattr(content.time, "time_ns", lambda: before.st_ctime_ns + age * 10**9)
    listing = Checkout(str(tmp_path)).files(str(tmp_path), (".py",), str(tmp_path))
    assert "a.py" in held(tmp_path) and not content.changed_files(listing, str(tmp_path), (".py",))
    file.write_text("print(2)\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    if not age:  # as on a file system whose clock has not moved on
        real = os.stat
        monkeypatch.setattr(os, "stat", lambda path, **more: before if path == str(file) else real(path, **more))
    assert "a.py" not in held(tmp_path) and content.changed_files(listing, str(tmp_path), (".py",)) == {str(file)}


def test_worktree_has_its_own_commit(tmp_path):
    main = commit(tmp_path / "main", FILES)
    git(main, "worktree", "add", "-q", "-b", "other", tmp_path / "linked")
    commit(tmp_path / "linked", {"a.py": "print(2)\n"})
    write(main, {"a.py": "print(2)\n"})
    assert held(tmp_path / "linked") == set(FILES)
    assert "a.py" not in held(main)


def test_submodule_and_borrowed_objects(tmp_path):
    library, top = commit(tmp_path / "library", FILES), commit(tmp_path / "top", {"x": ""})
    git(top, "submodule", "add", "-q", library, "vendor")
    git(tmp_path, "clone", "-q", "--shared", library, "borrower")
    assert held(top / "vendor") == held(tmp_path / "borrower") == set(FILES)


def test_line_ends_that_git_converts_are_no_change(tmp_path):
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", commit(tmp_path / "origin", FILES), "clone")
    assert b"\r\n" in (tmp_path / "clone/a.py").read_bytes()
    assert held(tmp_path / "clone") == set(FILES)


@pytest.mark.parametrize("by_offset", ["true", "false"])
def test_every_version_is_rebuilt_from_a_pack(tmp_path, by_offset):
    chance, lines, versions = random.Random(1), [f"line {number}\n" for number in range(9000)], {}
    for _ in range(12):
        lines.insert(chance.randrange(len(lines)), f"{chance.random()}\n")
        commit(tmp_path, {"a.py": "".join(lines)})
        versions[git(tmp_path, "rev-parse", "HEAD").decode().strip()] = "".join(lines).encode()
    git(tmp_path, "-c", f"repack.useDeltaBaseOffset={by_offset}", "repack", "-adfq")
    assert b"chain length = 1" in git(tmp_path, "verify-pack", "-s", *tmp_path.glob(".git/objects/pack/*.idx"))
    for name, text in versions.items():
        (tmp_path / ".git/HEAD").write_text(f"{name}\n")
        assert Checkout(str(tmp_path)).committed_content(str(tmp_path / "a.py")) == text


def test_damaged_repository_never_vouches_for_a_change(tmp_path):
    git(commit(tmp_path, FILES), "gc", "-q")
    write(tmp_path, {"a.py": "print(2)\n"})
    chance = random.Random(2)
    for file in [tmp_path / ".git/HEAD", tmp_path / ".git/packed-refs", *tmp_path.glob(".git/objects/pack/*")]:
        whole = file.read_bytes()
        file.chmod(0o600)
        for _ in range(150):
            at = chance.randrange(len(whole))
            file.write_bytes(whole[:at] + chance.choice([b"", chance.randbytes(1) + whole[at + 1 :]]))
            assert "a.py" not in held(tmp_path)
        file.write_bytes(whole)


def test_nothing_is_held_without_a_commit_that_can_be_read(tmp_path):
    write(tmp_path, FILES)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-A")
    assert held(tmp_path) == set()
    (commit(tmp_path, {}) / ".git/HEAD").unlink()
    os.mkfifo(tmp_path / ".git/HEAD")
    assert held(tmp_path) == set()


def test_files_are_compared_anew_once_another_commit_is_current(tmp_path, monkeypatch):
    def changed():
        listing = Checkout(str(tmp_path)).files(str(tmp_path), (".py",), str(tmp_path))
        return content.changed_files(listing, str(tmp_path), (".py",))

    now = content.time.time_ns()
    monkeypatch.setattr(content.time, "time_ns", lambda: now + 60 * 10**9)
    write(commit(tmp_path, FILES), {"a.py": "print(2)\n"})
    assert changed() == {str(tmp_path / "a.py")}
    commit(tmp_path, {})
    assert changed() == set()
    git(tmp_path, "reset", "-q", "--soft", "HEAD~")
    assert changed() == {str(tmp_path / "a.py")}
