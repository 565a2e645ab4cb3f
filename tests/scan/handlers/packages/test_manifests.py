"""Manifests as projects write them, and as a call may or may not have edited them."""

import pytest

from tests.scan.repositories import commit, git
from tests.support import found, scan

A, B = "a.example.com:443", "b.example.com:443"
FILES = {
    "Cargo.toml": '[package]\nversion = "0.1.0"\n[dependencies]\nlib = {git = "https://a.example.com/lib"}\n',
    "package.json": '{"version": "0.1.0", "scripts": {"test": "curl https://a.example.com"}}\n',
    "mise.toml": '[tasks]\ntest = "curl https://a.example.com"\n',
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("check && sed -i s/0.1.0/0.2.0/ Cargo.toml && cargo package", {A}),
        ("check && sed -i s/a.example/b.example/ Cargo.toml; cargo package", {A, B}),
        ("if check; then sed -i s/0.1.0/0.2.0/ package.json; fi; npm test", {A}),
        ("check && sed -i s/a.example/b.example/ mise.toml; mise run test", {A, B}),
        ("one && sed -i s/a.ex/b.ex/ package.json; two && sed -i s/b.ex/a.ex/ package.json; npm test", {A, B}),
        ("check && sed -i s/0.1/0.2/ package.json; sed -i s/a.ex/b.ex/ package.json; npm test", {B}),
        ("check && echo {} > package.json; npm test", {A}),
        (
            "check && sed -i s/0.1/0.2/ Cargo.toml; echo 'log = \"1\"' >> Cargo.toml; cargo build",
            {A, "registry:crates"},
        ),
        ("check && render > package.json; npm test", {A, "gap"}),
        ("for n in {1..9}; do check && sed -i s/$n/2/ package.json; done; npm test", {"gap"}),
    ],
)
def test_each_text_that_a_manifest_may_have_counts(command, expected, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == expected


def test_an_inline_table_may_span_lines(tmp_path):
    manifest = '[dependencies]\nlib = {\n  git = "https://a.example.com/lib",\n}\n'
    assert found(scan("cargo build", tmp_path, files={"Cargo.toml": manifest})) == {A}
    assert found(scan("cargo build", tmp_path, files={"Cargo.toml": manifest[:-2]})) == {"gap"}


POM = """<project><groupId>shop</groupId><version>1-SNAPSHOT</version><modules><module>core</module></modules>
<repositories><repository>
  <id>nightly</id><url>https://a.example.com</url><releases><enabled>false</enabled></releases>
</repository></repositories>
<profiles><profile><id>staging</id>{}<repositories><repository>
  <id>staged</id><url>https://b.example.com</url>
</repository></repositories></profile></profiles></project>"""
MODULE = """<project><dependencies>
<dependency><groupId>{}</groupId><version>{}</version></dependency>
</dependencies></project>"""


@pytest.mark.parametrize(
    ("command", "activation", "dependency", "expected"),
    [
        ("mvn test", "", ("other", "2"), set()),
        ("mvn test", "", ("shop", "1-SNAPSHOT"), set()),
        ("mvn test -pl core -am", "", ("other", "2"), set()),
        ("mvn test -pl core", "", ("other", "2"), {A}),
        ("mvn test", "", ("other", "2-SNAPSHOT"), {A}),
        ("mvn test", "", ("other", "[2,)"), {A}),
        ("mvn test -Pfast,staging", "", ("other", "2"), {B}),
        ("echo -Pstaging > .mvn/maven.config; mvn test", "", ("other", "2"), {B}),
        ("mvn test", "<activation><jdk>21</jdk></activation>", ("other", "2"), {B}),
    ],
)
def test_maven_asks_only_the_repositories_in_use(command, activation, dependency, expected, tmp_path):
    files = {"pom.xml": POM.format(activation), "core/pom.xml": MODULE.format(*dependency)}
    assert found(scan(command, tmp_path, files=files)) == {"registry:maven", *expected}


@pytest.mark.parametrize(
    ("variables", "expected"), [("", "registry:docker"), ("FROM=a.example.com", A), ("TAG=2", "registry:docker")]
)
def test_compose_fills_in_nested_variables(variables, expected, tmp_path):
    files = {"compose.yml": "services:\n  web:\n    image: ${FROM:+$FROM/}app:${TAG:-${VERSION:-1}}\n"}
    assert found(scan(f"{variables} docker compose pull", tmp_path, files=files)) == {expected}


def test_compose_knows_the_working_folder(tmp_path):
    files = {"app/compose.yml": "services: {web: {build: '${PWD}'}}\n", "app/Dockerfile": "FROM a.example.com/base\n"}
    assert found(scan("cd app; docker compose build", tmp_path, files=files)) == {A}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".beads/config.yaml": "# sync.remote: none\n"}, A),
        ({".beads/config.yaml": "sync.remote: git+https://b.example.com/x\n"}, B),
        ({".beads/dolt/x/.dolt/repo_state.json": '{"remotes": {"origin": {"url": "https://b.example.com/x"}}}'}, B),
    ],
)
def test_beads_uses_its_own_remote_or_that_of_git(files, expected, tmp_path):
    git(commit(tmp_path, files), "remote", "add", "origin", "https://a.example.com/x")
    assert found(scan("bd dolt push", tmp_path)) == {expected}


EXPLICIT = '[[tool.uv.index]]\nname = "trial"\nurl = "https://a.example.com"\nexplicit = true\n'


@pytest.mark.parametrize(
    ("command", "more", "expected"),
    [
        ("uv sync", "", set()),
        ("uv sync", '[tool.uv.sources]\nlib = [{index = "trial"}]\n', {A}),
        ("uv sync", '[tool.uv.workspace]\nmembers = ["*"]\n', {A}),
        ("uv sync", '[tool.uv.workspace]\nmembers = ["plain"]\n', set()),
        ("uv add lib --index trial", "", {A}),
    ],
)
def test_an_explicit_index_counts_only_if_something_may_name_it(command, more, expected, tmp_path):
    members = {"plain/pyproject.toml": "[tool.uv]", "pinned/pyproject.toml": 'tool.uv.sources.lib.index = "trial"'}
    assert found(scan(command, tmp_path, files={"pyproject.toml": EXPLICIT + more, **members})) == {
        "registry:pypi",
        *expected,
    }


@pytest.mark.parametrize(
    ("before", "expected"),
    [("", "proxy.golang.org:443"), ("go env -w GOPROXY=a.example.com;", A), ("export GOPROXY=$(pick);", "gap")],
)
def test_go_prints_its_own_proxy(before, expected, tmp_path):
    assert found(scan(f"{before} GOPROXY=$(go env GOPROXY) go mod download", tmp_path)) == {expected}


@pytest.mark.parametrize(("name", "expected"), [("GIT_TOKEN", {A}), ("LOGIN", {A, "gap"})])
def test_a_token_that_is_not_set_leaves_a_requirements_host_known(name, expected, tmp_path):
    files = {"requirements.txt": f"git+https://${{{name}}}@a.example.com/lib.git\n"}
    assert found(scan("pip install -r requirements.txt", tmp_path, files=files)) == {"registry:pypi", *expected}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("run-many -t lint test", {A, B}),
        ("affected --target=test -p one", {A}),
        ("run two:test", {B}),
        ("test one", {A}),
        ("run-many -t lint", set()),
    ],
)
def test_nx_runs_the_scripts_of_the_projects_that_it_names(words, expected, tmp_path):
    files = {"package.json": '{"workspaces": ["*"]}'}
    for name, host in (("one", A), ("two", B)):
        files[f"{name}/package.json"] = f'{{"name": "@shop/{name}", "scripts": {{"test": "curl https://{host}"}}}}'
    assert found(scan(f"nx {words}", tmp_path, files=files)) == expected


@pytest.mark.parametrize(
    ("command", "more", "expected"),
    [
        ("poetry install", "", set()),
        ("poetry install", '[tool.poetry.group.dev.dependencies]\nlib = {source = "Trial"}\n', {A}),
        ("poetry add lib --source trial", "", {A}),
    ],
)
def test_an_explicit_source_of_poetry_counts_only_if_it_is_named(command, more, expected, tmp_path):
    source = '[[tool.poetry.source]]\nname = "trial"\nurl = "https://a.example.com"\npriority = "explicit"\n'
    assert found(scan(command, tmp_path, files={"pyproject.toml": source + more})) == {"registry:pypi", *expected}


@pytest.mark.parametrize(
    ("block", "task", "expected"),
    [
        ("configure<PublishingExtension>", "test", "registry:maven"),
        ("extensions.configure(PublishingExtension::class.java)", "test", "registry:maven"),
        ("configure<PublishingExtension>", "publish", A),
        ("configure(subprojects)", "test", A),
    ],
)
def test_a_repository_for_publishing_counts_only_when_gradle_publishes(block, task, expected, tmp_path):
    files = {"build.gradle.kts": block + ' { repositories { maven { url = uri("https://a.example.com") } } }'}
    assert found(scan(f"gradle {task}", tmp_path, files=files)) == {expected}


SNAPSHOTS = 'maven("https://a.example.com/snapshots")'


@pytest.mark.parametrize(
    ("repositories", "more", "command", "is_reached"),
    [
        (f"mavenCentral(); {SNAPSHOTS}", {}, "gradle test", False),
        (f"mavenCentral(); {SNAPSHOTS}; google()", {}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {}, "gradle dependencyUpdates", True),
        (f"mavenCentral(); {SNAPSHOTS}", {"gradle.properties": "version.log=2-SNAPSHOT"}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {"a/b/c/build.gradle": 'api "a:log:${v}-SNAPSHOT"'}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {"app/build.gradle": "api 'a:log:[2,3)'"}, "gradle test", True),
        (SNAPSHOTS + " { mavenContent { snapshotsOnly() } }; mavenCentral()", {}, "gradle test", False),
        (SNAPSHOTS + "; maven { url = uri(other); mavenContent { snapshotsOnly() } }", {}, "gradle test", True),
        (f"{SNAPSHOTS}; mavenCentral()", {}, "gradle test", True),
        ('mavenCentral(); maven("https://a.example.com/releases")', {}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {"gradle/libs.versions.toml": "log = '2-SNAPSHOT'"}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {"app/build.gradle": "api 'a:log:2.+'"}, "gradle test", True),
        (f"mavenCentral(); {SNAPSHOTS}", {}, "gradle test -Plog=2-SNAPSHOT", True),
        (f"mavenCentral(); {SNAPSHOTS}", {}, "echo 'api(\"a:new:1\")' >> build.gradle.kts; gradle test", True),
    ],
)
def test_gradle_asks_for_snapshots_only_if_the_build_may_need_one(repositories, more, command, is_reached, tmp_path):
    files = {"build.gradle.kts": f"repositories {{ {repositories} }}\n", "gradle.properties": "version=1-SNAPSHOT"}
    commit(tmp_path, files | more)
    assert ("a.example.com:443" in found(scan(command, tmp_path))) == is_reached


def test_a_secret_that_stands_for_a_whole_url_is_a_gap(tmp_path):
    files = {"requirements.txt": "--index-url ${SECRET_INDEX}\n"}
    assert found(scan("pip install -r requirements.txt", tmp_path, files=files)) == {"gap"}
