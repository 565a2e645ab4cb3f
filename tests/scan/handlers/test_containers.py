"""What a container's command is, and which names in it are other containers."""

import pytest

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
