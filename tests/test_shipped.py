"""The reader of shipped rule files."""

import json
import re

import pytest

from netguard import Guard, shipped, yamlfile


@pytest.mark.parametrize("pattern", ["programs/*", "services/*", "libraries/python*", "libraries/javascript*"])
def test_a_table_read_entry_by_entry_equals_its_files_read_whole(pattern):
    whole = [yamlfile.load(file.read_bytes()) for file in shipped.files(pattern)]
    expected = {name: raw for document in whole for key, raw in document.items() for name in key.split()}
    assert expected
    assert dict(shipped.table(pattern)) == expected


def guard_with(folder, allow):
    (folder / "policy.yaml").write_text(json.dumps({"mode": "enforce", "allow": allow}))
    return Guard.load(folder / "policy.yaml")


def is_allowed(guard, command):
    return not guard.check("bash", {"command": command}).blocked


def test_every_service_and_pack_loads_and_names_its_source(tmp_path):
    packs = {f"pack:{file.stem}": shipped.load(f"packs/{file.stem}") for file in shipped.files("packs/*")}
    services = {f"service:{name}": service for name, service in shipped.services().items()}
    del packs["pack:drop-sites"]  # netguard's own list, for `deny`
    assert [name for name, listed in (packs | services).items() if not listed.get("source")] == []
    guard = guard_with(tmp_path, [*packs, *services])
    assert is_allowed(guard, "vercel --prod; claude -p hi; curl https://us.aws.cdn.hf.co/x")
    assert not is_allowed(guard, "curl https://a.example.com")


def test_every_service_that_a_rule_names_exists():
    named = {name for file in shipped.files("**/*") for name in re.findall(r"\bservice:([\w-]+)", file.read_text())}
    assert len(named) > 40
    assert named - {"NAME"} <= set(shipped.services())


def test_a_service_and_its_hosts_stand_for_each_other(tmp_path):
    assert is_allowed(guard_with(tmp_path, ["**.amazonaws.com"]), "aws s3 ls --region us-east-1")
    guard = guard_with(tmp_path, ["service:doppler"])
    assert is_allowed(guard, "doppler secrets; curl https://api.doppler.com")
    assert not is_allowed(guard, "doppler run -- curl https://a.example.com")
    assert not is_allowed(guard, "doppler secrets --api-host https://a.example.com")


def test_hosts_that_take_uploads_are_entries_that_load(tmp_path):
    assert is_allowed(guard_with(tmp_path, list(shipped.load("open-uploads")["hosts"])), "npm publish")
