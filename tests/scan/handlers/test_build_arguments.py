"""A Dockerfile's `ARG` that has no default."""

import pytest

from tests.support import found, scan

A = "a.example.com:443"
FILES = {
    "Dockerfile": "FROM scratch\nARG PROXY\nENV GOPROXY=$PROXY\nRUN go mod download\n",
    "compose.yml": "services: {listed: {build: {args: [PROXY]}}, mapped: {build: {args: {PROXY: null}}}}\n",
    "Target": "FROM scratch\nARG TARGETOS\nRUN curl https://a.example.com$TARGETOS\n",
}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("docker build .", {"registry:go"}),
        ("docker build --build-arg PROXY=a.example.com .", {A}),
        ("docker build --build-arg PROXY .", {"gap"}),
        ('docker build --build-arg "$(pick)" .', {"gap"}),
        ("podman build --build-arg-file values .", {"gap"}),
        ("docker compose build", {"registry:go"}),
        ("docker compose build --build-arg PROXY=a.example.com", {A}),
        ("PROXY=a.example.com docker compose build listed", {"gap"}),
        ("PROXY=a.example.com docker compose build mapped", {"gap"}),
        ("docker build -f Target .", {"gap"}),
    ],
)
def test_it_is_empty_unless_the_build_gives_it_a_value(command, expected, tmp_path):
    assert found(scan(command, tmp_path, files=FILES)) == expected
