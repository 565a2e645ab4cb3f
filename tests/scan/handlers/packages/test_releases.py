import pytest

from netguard.model import Access
from tests.scan.repositories import commit, git
from tests.support import found, scan

GIT = "git.example:443"
GEMSPEC = "spec.metadata['allowed_push_host'] = 'https://a.example'"


@pytest.fixture
def project(tmp_path):
    commit(tmp_path, {"package.json": "{}", "Cargo.toml": "package.name = 'a'"})
    git(tmp_path, "remote", "add", "origin", "https://git.example/a.git")
    git(tmp_path, "remote", "add", "other", "https://other.example/a.git")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("release-it", {}, f"{GIT} registry:npm"),
        ("release-it --npm.publish=false", {}, GIT),
        ("release-it", {"package.json": '{"private": true}'}, GIT),
        ("release-it --no-git", {".release-it.yml": "npm: false\nhooks: {after:bump: curl a.example}"}, "a.example:80"),
        ("release-it --no-npm", {".release-it.json": '{"git": {"pushRepo": "other"}}'}, f"{GIT} other.example:443"),
        ("release-it --no-npm --github.release --github.host=a.example", {}, f"{GIT} a.example:443"),
        ("cargo release patch -x", {}, f"{GIT} registry:crates"),
        ("cargo release version minor", {}, GIT),
        ("cargo release -x --no-publish --push-remote other", {}, "other.example:443"),
        ("cargo release", {"release.toml": "publish = false\npre-release-hook = ['ping', 'a.test']"}, f"{GIT} a.test"),
        ("cargo release config", {}, ""),
        ("rake release", {}, f"{GIT} registry:rubygems"),
        ("rake 'release[other]'", {"a.gemspec": GEMSPEC}, "other.example:443 a.example:443"),
        ("rake release", {"a.gemspec": f"# {GEMSPEC}"}, f"{GIT} registry:rubygems"),
        ("rake release", {"a.gemspec": "spec.metadata['allowed_push_host'] = HOST"}, f"{GIT} gap"),
        ("gem_push=no rake release", {}, GIT),
        ("rake build", {}, ""),
    ],
)
def test_a_release_reaches_the_remote_and_the_registry(command, files, expected, project):
    assert found(scan(command, project, files=files)) == set(expected.split())


@pytest.mark.parametrize(
    ("command", "writes"),
    [("release-it", True), ("release-it -d", False), ("cargo release -x", True), ("cargo release", False)],
)
def test_a_dry_run_only_reads(command, writes, project):
    written = {one.target for one in scan(command, project).destinations if one.access is Access.WRITE}
    assert len(written) == (2 if writes else 0)
