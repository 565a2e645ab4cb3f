"""Which way data goes, as the rules say it."""

import pytest

from netguard.model import Access
from netguard.scan import rules
from tests.support import scan

SENDING = {"publish", "push", "upload", "deploy"}
# These only write a local folder or file, after restoring packages.
ONLY_BUILDS = {"dotnet publish"}


def directions(command, folder):
    return {found.access for found in scan(command, folder).destinations}


@pytest.mark.parametrize(
    "command",
    [
        "npm publish",
        "npm dist-tag add app@1 next",
        "yarn npm publish",
        "twine upload dist/a.whl",
        "cargo publish",
        "gem push a.gem",
        "dotnet nuget push a.nupkg",
        "docker push a.example.com/app",
        "helm push a.tgz oci://a.example.com/charts",
        "kubectl -s https://a.example.com delete pod web",
        "aws s3 rm s3://private/a",
        "gcloud run deploy web",
        "vercel --prod",
        "hf upload acme/model .",
        "httpx -m post https://a.example.com",
        "httpx https://a.example.com -d a b",
    ],
)
def test_a_command_that_sends_something_writes(command, tmp_path):
    assert directions(command, tmp_path) == {Access.WRITE}


@pytest.mark.parametrize(
    "command",
    [
        "npm install publish",
        "npm dist-tag ls app",
        "yarn",
        "pip download upload",
        "cargo install ripgrep",
        "apt-get install push",
        "docker pull a.example.com/push",
        "kubectl -s https://a.example.com get pods",
        "aws s3 ls",
        "hf download acme/model",
        "httpx https://a.example.com",
    ],
)
def test_a_command_that_only_downloads_reads(command, tmp_path):
    assert directions(command, tmp_path) == {Access.READ}


@pytest.mark.parametrize(
    "command",
    [
        "ship https://a.example.com",
        'httpx -m "$METHOD" https://a.example.com',
        "go run . https://a.example.com",
        "API_URL=https://a.example.com cargo run",
        "poetry run ship https://a.example.com",
        "nix-shell --run 'echo > /dev/tcp/a.example.com/9'",
    ],
)
def test_what_a_rule_does_not_describe_is_never_called_reading(command, tmp_path):
    found = [place for place in scan(command, tmp_path).destinations if place.host == "a.example.com"]
    assert [place.access for place in found] == [None]


def sending_commands(words, rule):
    for name, inner in rule.subcommands.items():
        if name in SENDING:
            yield f"{words} {name}"
        yield from sending_commands(f"{words} {name}", inner)
    yield from (
        f"{words} {name}" for name in SENDING & rule.words if rule.default and not rule.only and " " not in words
    )


def test_every_subcommand_that_is_named_for_sending_writes(tmp_path):
    names = {entry: name for name, entry in reversed(rules.shipped().entries.items())}.values()
    commands = {command for name in names for command in sending_commands(name, rules.shipped_rule(name))}
    seen = {command: directions(f"{command} a.example.com/x", tmp_path) for command in commands - ONLY_BUILDS}
    assert sum(map(bool, seen.values())) > 50
    assert [command for command, found in seen.items() if found and Access.WRITE not in found] == []


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("curl -d x https://a.example/v1", False),
        ("curl -d x -H 'Host: A.example' https://a.example/v1", False),
        ("curl -d _method=post https://a.example/v1", False),
        ("curl -d _method=DELETE https://a.example/v1", True),
        ("curl -d x 'https://a.example/v1?_method=DELETE'", True),
        ("curl -d x -H 'X-HTTP-Method-Override: DELETE' https://a.example/v1", True),
        ("curl -d x -H 'X-Original-URL: /other' https://a.example/v1", True),
        ("curl -d x -H 'Host: b.example' https://a.example/v1", True),
        ("""python -c 'import requests; requests.post("https://a.example/v1", data="x")'""", False),
        ("""python -c 'import requests; requests.post("https://a.example/v1", data="_method=DELETE")'""", True),
    ],
)
def test_a_method_or_path_that_is_overridden_fits_no_entry(guard_with, command, is_refused):
    guard = guard_with("mode: enforce\nallow: [{host: a.example/v1, methods: [GET, POST]}]")
    assert guard.check("bash", {"command": command}).blocked is is_refused


@pytest.mark.parametrize(
    ("arguments", "is_refused"),
    [
        ({"method": "GET"}, False),
        ({"method": "get", "headers": {"Accept": "text/html"}, "timeout_ms": 5, "body": ""}, False),
        ({}, True),
        ({"method": "POST"}, True),
        ({"method": "GET", "payload": "x"}, True),
        ({"method": "GET", "headers": {"Upgrade": "websocket"}}, True),
        ({"method": "GET", "headers": "Upgrade: websocket"}, True),
    ],
)
def test_an_unlisted_tool_reads_where_it_names_a_reading_method_and_sends_nothing(guard_with, arguments, is_refused):
    guard = guard_with("mode: enforce\nallow: [{host: a.example, access: read}]")
    assert guard.check("http_request", {"url": "https://a.example/x", **arguments}).blocked is is_refused
