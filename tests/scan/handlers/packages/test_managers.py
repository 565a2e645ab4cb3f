import pytest

from netguard.model import Caller, ToolCall
from netguard.scan.scanner import Scanner
from tests.support import found, scan


@pytest.mark.parametrize(
    "command", ["pip uninstall -y netguard", "uv tool uninstall netguard", "pipx uninstall NetGuard"]
)
def test_removing_netguard_is_tampering(command, tmp_path):
    assert found(scan(command, tmp_path)) == {"(tampering)"}
    assert found(scan(f"{command}-extras", tmp_path)) == set()


def test_a_lock_file_counts_for_hosts_other_than_the_registry(tmp_path):
    (tmp_path / "package-lock.json").write_text(
        '{"a": {"resolved": "https://js.example.com/a.tgz"}, "b": {"resolved": "https://b.example.com/b.tgz"}}'
    )
    scanner = Scanner(registries={"registry:npm": ["js.example.com"]})
    call = ToolCall(Caller("bash"), {"command": "npm ci"}, str(tmp_path), {"HOME": str(tmp_path)})
    assert found(scanner.scan(call)) == {"registry:npm", "b.example.com:443"}


def test_an_index_names_the_file_that_set_it(tmp_path):
    files = {"home/.config/pip/pip.conf": "\ufeff[global]\r\nextra_index_url =\r\n  https://a.example.com\r\n"}
    destinations = scan("pip install x", tmp_path, files=files).destinations
    assert {(one.host, one.origin.file) for one in destinations} == {
        ("registry:pypi", None),
        ("a.example.com", "home/.config/pip/pip.conf"),
    }


def test_a_file_that_cannot_be_parsed_is_a_gap(tmp_path):
    assert found(scan("npm test", tmp_path, files={"package.json": '{"scripts": '})) == {"gap"}


def test_files_and_scripts_that_name_each_other_end(tmp_path):
    files = {"a.txt": "-r a.txt\n", "package.json": '{"scripts": {"a": "npm run a; curl a.example.com"}}'}
    assert found(scan("pip install -r a.txt; npm run a", tmp_path, files=files)) == {
        "registry:pypi",
        "a.example.com:80",
    }


def test_a_proxy_counts_beside_the_registry(tmp_path):
    env = {"HTTPS_PROXY": "http://a.example.com:3128"}
    assert found(scan("npm install", tmp_path, env=env)) == {"registry:npm", "a.example.com:3128"}


def test_what_a_build_changes_stays_in_its_container(tmp_path):
    files = {"Dockerfile": "FROM a.example.com/base\nRUN rm -rf /tmp/cache\n"}
    assert scan("docker build .", tmp_path, files=files).changes == ()


def test_env_files_reach_containers_and_compose(tmp_path):
    files = {".env": "HOST=a.example.com\n", "compose.yml": "services: {web: {image: '${HOST}/web'}}"}
    assert found(scan("docker compose pull", tmp_path, files=files)) == {"a.example.com:443"}
    assert found(scan("docker exec --env-file .env web sh -c 'curl $HOST'", tmp_path)) == {"a.example.com:80"}


def test_a_build_wrapper_is_the_tool_that_it_starts(tmp_path):
    files = {
        "gradlew": '#!/bin/sh\neval "set -- $(quote-arguments)"\nexec "$JAVACMD" "$@"\n',
        "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=https\\://a.example.com/gradle.zip\n",
    }
    assert found(scan("./gradlew test", tmp_path, files=files)) == {"registry:maven", "a.example.com:443"}
