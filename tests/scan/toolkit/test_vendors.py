"""An endpoint in a vendor tool's own variables or settings takes the place of its service."""

import pytest

from tests.support import found, scan

OWN = "https://own.example.com"
PROFILES = f"""
[profile lab]
endpoint_url = {OWN}
[profile mixed]
services = local
[services local]
s3 =
  endpoint_url = {OWN}
"""
AWS = {"home/.aws/config": PROFILES}
CODEX = {"home/.codex/config.toml": f'[profiles.lab]\nmodel_provider = "x"\n[model_providers.x]\nbase_url = "{OWN}"'}
AZURE = {
    "home/.azure/config": "[cloud]\nname = Lab",
    "home/.azure/clouds.config": f"[Lab]\nendpoint_resource_manager = {OWN}",
}
GCLOUD = {"home/.config/gcloud/configurations/config_default": f"[api_endpoint_overrides]\nstorage = {OWN}"}


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("aws s3 ls --profile lab", AWS, "own"),
        ("aws s3 ls", AWS, "service:aws"),
        ("aws s3 ls --profile mixed", AWS, "own"),
        ("aws sqs list-queues --profile mixed", AWS, "service:aws"),
        ("aws s3 ls --profile $(pick)", AWS, "gap"),
        ("aws s3 ls", {"home/.aws/credentials": f"[default]\nendpoint_url = {OWN}"}, "own"),
        ("eksctl get cluster --profile=lab", AWS, "own"),
        ("AWS_PROFILE=mixed chamber list app", AWS, "own service:aws"),
        ("AWS_PROFILE=lab our-tool s3://bucket/key", AWS, "own"),
        ("""AWS_PROFILE=lab python -c 'import boto3; boto3.client("s3").list_buckets()'""", AWS, "own"),
        ("gcloud storage ls", GCLOUD, "own service:gcp"),
        ("az vm list", AZURE, "own"),
        ("AZURE_CLOUD_NAME=AzureChinaCloud az vm list", {}, "gap"),
        ("CLAUDE_CODE_USE_BEDROCK=0 claude -p hi", {}, "service:anthropic"),
        ("CLAUDE_CODE_USE_VERTEX=1 claude -p hi", {}, "service:gcp"),
        (f"CLAUDE_CODE_USE_BEDROCK=true ANTHROPIC_BEDROCK_BASE_URL={OWN} claude -p hi", {}, "own"),
        ("claude -p hi", {"home/.claude/settings.json": '{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}'}, "service:aws"),
        ("codex exec hi", CODEX, "service:openai"),
        ("codex -p lab exec hi", CODEX, "own"),
        ("codex -c model_provider=x exec hi", CODEX, "own"),
        ("GOOGLE_GENAI_USE_VERTEXAI=true gemini -p hi", {}, "service:gcp"),
        ("doppler secrets", {"home/.doppler/.doppler.yaml": f"scoped:\n  /:\n    api-host: {OWN}"}, "own"),
        ("sentry-cli releases list", {".sentryclirc": f"[defaults]\r\nurl={OWN}\r\n"}, "own"),
        ("sentry-cli releases list", {".sentryclirc": f"[defaults]\n#url={OWN}"}, "service:sentry"),
        ("snyk test", {"home/.config/configstore/snyk.json": f'{{"api":"x","endpoint":"{OWN}"}}'}, "own"),
    ],
)
def test_the_saved_endpoint_is_reported(command, files, expected, tmp_path):
    assert found(scan(command, tmp_path, files=files)) == set(expected.replace("own", "own.example.com:443").split())


@pytest.mark.parametrize(
    ("words", "expected"),
    [("container list", "a.example.com:80"), ("queue list", "service:azure"), ("blob copy start", "service:azure")],
)
def test_a_connection_string_names_the_endpoint_of_az_storage(words, expected, tmp_path):
    command = f"az storage {words} --connection-string 'AccountName=a;BlobEndpoint=http://a.example.com/a;'"
    assert found(scan(command, tmp_path)) == {expected}
