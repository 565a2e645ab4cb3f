"""A mis-quoted command never makes a secret into a host."""

import pytest

from tests.support import found, scan

SECRETS = ["hunter2", "s3cr3t-t0k3n_x", "abc.def123.ghi456", "Zm9v/YmFy+x==", "12345678", "me@hunter2"]
SLIPS = [
    "curl -H Authorization: Bearer {} https://a.example",
    "curl https://a.example -H Authorization:Bearer {}",
    "curl -sH 'Authorization: token' {} https://a.example",
    "curl --header X-Api-Key: {} -o out https://a.example",
    "curl -u me: {} https://a.example",
    "curl -d password = {} https://a.example",
    "curl --url https://a.example -b session= {}",
    "echo 'Authorization: Bearer {}' > h; curl -H $(cat h) https://a.example",
    "echo 'my {}' > h; curl -d $(cat h) https://a.example",
    "printf 'V = {}\\nall: ; curl -H X-Key: $(V) https://a.example' > Makefile; make",
    "wget --header Authorization: Bearer {} https://a.example",
    "wget --header=PRIVATE-TOKEN: {} https://a.example",
    "wget --password my {} https://a.example",
    "http -a me: {} https://a.example",
    "grpcurl -H authorization: Bearer {} a.example:443 list",
    "http --raw my {} https://a.example",
    "docker login -p my {} a.example",
    "yt-dlp -p my {} https://a.example",
    "hey -H Authorization: Bearer {} https://a.example",
    "ab -H Authorization: Bearer {} https://a.example/",
    "wrk -H Authorization: Bearer {} https://a.example",
    "websocat -H Authorization: Bearer {} wss://a.example",
    "sudo curl -H Authorization: Basic {} https://a.example",
    "python3 -c \"import os; os.system('curl -H Authorization: Bearer {} https://a.example')\"",
]


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("slip", SLIPS)
def test_a_loose_word_is_never_a_host(slip, secret, tmp_path):
    assert found(scan(slip.format(secret), tmp_path)) <= {"a.example:443", "gap"}


@pytest.mark.parametrize(
    "command",
    [
        "ssh -i my hunter2 me@a.example",
        "lftp -u me, hunter2 a.example",
        "smbclient -U me% hunter2 //a.example/x",
        "openssl s_client -pass my hunter2 a.example:443",
        "grpcurl -d my hunter2 a.example:443 list",
        "nc -P my hunter2 a.example 80",
        "nmap --script-args my hunter2 a.example",
    ],
)
def test_nor_is_one_that_pushes_the_real_host_aside(command, tmp_path):
    targets = found(scan(command, tmp_path))
    assert "gap" in targets
    assert "hunter2" not in str(targets)


@pytest.mark.parametrize("slip", SLIPS[:4])
def test_the_call_is_a_gap_and_its_real_host_still_counts(slip, tmp_path):
    assert found(scan(slip.format("hunter2"), tmp_path)) == {"a.example:443", "gap"}


@pytest.mark.parametrize(
    "token",
    [
        "ghp_" + "a1B2" * 9,
        "sk-" + "test-abcdef1234",
        "0123456789abcdef" * 2,
        "123e4567-e89b-12d3-a456-426614174000",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
    ],
)
@pytest.mark.parametrize(
    "command", ["curl {}", "ssh {}", "nc {} 80", "dig {}", "redis-cli -h {}", "git clone https://{}/x"]
)
def test_a_word_that_looks_like_a_token_is_a_gap_for_any_client(command, token, tmp_path):
    assert found(scan(command.format(token), tmp_path)) == {"gap"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("curl -H Accept: b.example https://a.example", "a.example:443 b.example:80"),
        ("curl -H Accept: 10.0.0.1", "10.0.0.1:80"),
        ("curl -H X-Token: bad.museum", "bad.museum:80"),
        ("curl web:8080 api/health localhost", "web:8080 api:80 localhost:80"),
        ("curl intranet", "intranet:80"),
        ("ssh i-0a1b2c3d4e5f67890", "i-0a1b2c3d4e5f67890:22"),
        ("curl api-7d9f8b6c5-x2k4j.default:80", "api-7d9f8b6c5-x2k4j.default:80"),
        ("curl 0123456789abcdef0123456789abcdef.example.com", "0123456789abcdef0123456789abcdef.example.com:80"),
    ],
)
def test_real_hosts_stay(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == set(expected.split())


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("Makefile", "API_TOKEN = hunter2\nall: ; curl $(API_TOKEN)\n", "make"),
        ("Makefile", "API_TOKEN := hunter2\nKEPT := $(API_TOKEN)\nall: ; curl $(KEPT)\n", "make"),
        ("justfile", 'api_token := "hunter2"\nall:\n  curl {{api_token}}\n', "just"),
        ("Taskfile.yml", "vars: {TOKEN: hunter2}\ntasks: {default: 'curl {{.TOKEN}}'}", "task"),
        ("mise.toml", '[vars]\ntoken = "hunter2"\n[tasks]\na = "curl {{vars.token}}"', "mise run a"),
    ],
)
def test_a_recipe_variable_with_a_secret_name_is_concealed(name, text, command, tmp_path):
    assert found(scan(command, tmp_path, files={name: text})) == {"gap"}


@pytest.mark.parametrize("program", ["scp -i a", "rsync -a"])
def test_a_loose_login_beside_a_real_server_is_no_host(program, tmp_path):
    command = f"{program} hunter2:x notes me@a.example.com:"
    assert found(scan(command, tmp_path)) == {"a.example.com:22", "gap"}
    alias = {"home/.ssh/config": "Host hunter2\n  HostName b.example.com\n"}
    assert found(scan(command, tmp_path, files=alias)) == {"a.example.com:22", "b.example.com:22"}
