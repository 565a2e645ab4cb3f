"""What a container's command is, and which names in it are other containers."""

import sys

import pytest

from netguard.scan.handlers.cloud import dockerfile
from tests.scan.repositories import commit
from tests.support import found, scan

A = "a.example.com:80"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("docker run curlimages/curl:8 -s a.example.com", {A}),
        ("docker run curlimages/curl curl a.example.com", {A}),
        ("docker run curlimages/curl sh -c 'echo a.example.com'", set()),
        ("docker run --entrypoint echo curlimages/curl a.example.com", set()),
        ("docker run team/git curl a.example.com", {A}),
        ("docker run team/curling a.example.com", set()),
        ("docker run alpine/git clone git@a.example.com:app", {"a.example.com:22"}),
        ("docker run amazon/aws-cli --endpoint-url=http://a.example.com s3 mb s3://bucket", {A}),
        ("docker run -d --net app --name db x; docker run --net app x psql -h db", set()),
        ("docker run -d --net app --name db x; docker run --net other x psql -h db", {"db:5432"}),
        ("docker run -d --net app --name db x; psql -h db", {"db:5432"}),
        ("docker run -d --name db x; docker run x psql -h db", {"db:5432"}),
        ("docker run --link postgres:db x psql -h db", set()),
        ("docker run --net app --name a.example.com x curl a.example.com", {A}),
    ],
)
def test_a_containers_command(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == {"registry:docker", *expected}


@pytest.mark.parametrize(
    ("command", "is_started"),
    [
        ("docker compose up", False),
        ("docker compose --profile other up", False),
        ("docker compose --profile '*' up", True),
        ('docker compose --profile "$(pick)" up', True),
        ("COMPOSE_PROFILES=other,extra docker compose up", True),
    ],
)
def test_a_profile_starts_its_services(command, is_started, tmp_path):
    files = {"compose.yml": "services: {db: {image: a.example.com/db, profiles: [extra]}}"}
    assert found(scan(command, tmp_path, files=files)) == ({"a.example.com:443"} if is_started else set())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("docker --context colima ps", set()),
        ("docker --context live ps", {"gap"}),
        ("kubectl --context orbstack get pods", {"127.0.0.1"}),
        ("kubectl config set-context orbstack --cluster live; kubectl --context orbstack get pods", {"gap"}),
        ("docker context create colima --docker host=tcp://a.example.com:80; docker --context colima ps", {A}),
    ],
)
def test_a_desktop_tools_context_is_this_machine_unless_it_says_otherwise(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == expected


@pytest.mark.parametrize(("option", "expected"), [("--print", set()), ("--load", {"registry:docker"})])
def test_printing_a_bake_definition_builds_nothing(option, expected, tmp_path):
    assert found(scan(f"docker buildx bake {option}", tmp_path)) == expected


STAGES = """ARG FLAVOUR=small
FROM golang AS tools
RUN curl a.example.com
FROM tools AS Docs
RUN curl b.example.com
FROM scratch AS app-amd64
RUN --mount=from=0,target=/tools curl c.example.com
FROM app-$TARGETARCH
RUN curl d.example.com
"""


def reached(hosts):
    return {"registry:docker", *(f"{one}.example.com:80" for one in hosts.split())}


@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("docker build .", "a c d"),
        ("docker build --target docs .", "a b"),
        ("docker compose build", "a"),
        ('docker build --target "$STAGE" .', "a b c d"),
        ("DOCKER_BUILDKIT=0 docker build .", "a b c d"),
        ("echo >> Dockerfile; docker build .", "a b c d"),
    ],
)
def test_a_committed_stage_counts_only_if_the_target_needs_it(command, hosts, tmp_path):
    commit(tmp_path, {"Dockerfile": STAGES, "compose.yaml": "services: {app: {build: {target: tools}}}"})
    assert found(scan(command, tmp_path)) == reached(hosts)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Docker comes with buildx")
@pytest.mark.parametrize(("plugin", "hosts"), [("docker-buildx", "a c d"), ("docker-scout", "a b c d")])
def test_docker_without_buildx_builds_every_stage(plugin, hosts, tmp_path, monkeypatch):
    monkeypatch.setattr(dockerfile, "_PLUGIN_FOLDERS", ("~/.docker",))
    commit(tmp_path, {"Dockerfile": STAGES, "bin/docker": "", f"home/.docker/cli-plugins/{plugin}": ""})
    (tmp_path / "bin/docker").chmod(0o755)
    assert found(scan("docker build .", tmp_path, env={"PATH": str(tmp_path / "bin")})) == reached(hosts)


BAKE = """# with a { in a comment
variable "SERVER" { default = "e.example.com" }
group "default" {
  targets = ["tools"]
}
target "tools" {
  target = "tools"
  tags = [
    "images.example.com/tools:${SERVER}",
  ]
  platforms = SERVER != null ? ["linux/amd64"] : []
}
target "_lint" {
  args = { HOST = SERVER }
}
target "lint" {
  inherits = ["_lint"]
  dockerfile = "hack/lint.Dockerfile"
}
target "both" {
  target = "docs"
  contexts = { linted = "target:lint" }
}
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("docker buildx bake", reached("a")),
        ("docker buildx bake -f docker-bake.hcl lint", reached("e")),
        ("SERVER=f.example.com docker bake lint", reached("f")),
        ("docker buildx bake --set '*.args.HOST=f.example.com' lint", reached("f")),
        ("docker buildx bake both", reached("a b e")),
        ("docker buildx bake --push", reached("a") | {"images.example.com:443"}),
        ('docker buildx bake "$NAME"', reached("a b c d e")),
        ("echo 'target \"x\" {' >> docker-bake.hcl; docker buildx bake", {"gap"}),
    ],
)
def test_bake_builds_the_targets_of_its_file(command, expected, tmp_path):
    lint = "FROM golang\nARG HOST\nRUN curl $HOST\n"
    commit(tmp_path, {"Dockerfile": STAGES, "docker-bake.hcl": BAKE, "hack/lint.Dockerfile": lint})
    assert found(scan(command, tmp_path)) == expected


TWO_STAGES = "FROM golang AS dev\nRUN curl a.example.com\nFROM golang\nRUN curl b.example.com\n"
DEV = "services: {app: {build: {context: ., target: dev}}}"
IMAGE = "images.example.com:443"


@pytest.mark.parametrize(
    "dockerfile_text",
    [
        'FROM python\r\nRUN true \\\r\n  && curl a.example.com\r\nRUN python -c "\\\r\nfrom os import path"\r\n',
        "FROM python\nRUN curl a.example.com\nRUN <<A cat >a && <<B cat >b\n1\nA\nfrom os import path\nB\n",
    ],
)
def test_a_line_of_python_starts_no_stage(dockerfile_text, tmp_path):
    commit(tmp_path, {"Dockerfile": dockerfile_text})
    assert found(scan("docker build .", tmp_path)) == reached("a")


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("DOCKER_BUILDKIT=false docker build .", {}, reached("a b")),
        ("docker build --build-context golang=docker-image://images.example.com/go .", {}, reached("b") | {IMAGE}),
        ("docker compose build", {"compose.override.yaml": "services: {app: {build: {args: [A=1]}}}"}, reached("a")),
        (
            "docker compose -f more.yaml build c",
            {"more.yaml": "services: {b: {extends: {file: compose.yaml, service: app}}, c: {extends: b}}"},
            reached("a"),
        ),
        (
            "docker compose build web",
            {"compose.override.yaml": "services: {web: {build: {additional_contexts: {x: 'service:app'}}}}"},
            reached("a b"),
        ),
        (
            "docker compose -f more.yaml build",
            {"more.yaml": 'services: {b: {build: {dockerfile_inline: "FROM go\\nRUN curl $${H:-c}.example.com"}}}'},
            reached("c"),
        ),
        ("docker buildx bake app", {"docker-bake.hcl": 'target "web" {}'}, reached("a")),
        ("docker buildx bake web", {"docker-bake.hcl": 'target "web" {}'}, reached("b")),
        ("docker buildx bake", {"docker-bake.hcl": 'target "default" {}'}, reached("a b")),
        ("BUILDX_BAKE_FILE=x.hcl docker buildx bake web", {"x.hcl": 'target "web" {}'}, reached("b")),
        ("docker buildx bake web", {"docker-bake.hcl": 'target "web" { inherits = [target.x.name] }'}, reached("a b")),
        (
            "docker buildx bake web",
            {"docker-bake.hcl": 'target "web" { cache-to = [{ type = "registry", ref = "images.example.com/x" }] }'},
            reached("b") | {IMAGE},
        ),
        (
            "docker buildx bake web",
            {"docker-bake.hcl": 'target "web" { contexts = { golang = "docker-image://images.example.com/go" } }'},
            reached("b") | {IMAGE},
        ),
    ],
)
def test_what_a_build_takes_from_other_settings_counts(command, files, expected, tmp_path):
    commit(tmp_path, {"Dockerfile": TWO_STAGES, "compose.yaml": DEV} | files)
    assert found(scan(command, tmp_path)) == expected


def test_a_fresh_clone_is_not_taken_to_use_the_compose_file_around_it(tmp_path):
    command = "git clone http://a.example.com/app && cd app && docker compose up"
    assert found(scan(command, tmp_path, files={"compose.yaml": DEV})) == {A, "gap"}
