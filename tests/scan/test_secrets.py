import pytest

from tests.support import found, scan

SECRET = """STRIPE_KEY_LIVE OPENAI_API_KEY_2 APIKEY2 API_KEY_BILLING MYSQL_PWD DB_PASS_PROD DB_PW JWT SESSION_ID
    AUTH_HEADER GH_PAT_RO AUTHORIZATION accessKeyId CREDS"""
PLAIN = "AUTH_HOST KEY_SERVER SALT_MASTER JWT_ISSUER API_KEY_HOST KEYCLOAK COMPAT BYPASS_TO"


@pytest.mark.parametrize("name", SECRET.split() + PLAIN.split())
def test_a_variable_is_unknown_only_if_its_name_suggests_a_secret(name, tmp_path):
    findings = scan(f"dig ${name}.example.com", tmp_path, env={name: "value"})
    assert found(findings) == ({"gap"} if name in SECRET.split() else {"value.example.com"})


@pytest.mark.parametrize(
    ("content", "source"),
    [
        ("api-key: s3cr3t\n", "dig $(cut -d' ' -f2 settings).example.com"),
        ("//r.example/:_authToken=s3cr3t\n", "dig $(cut -d= -f2 settings).example.com"),
        ('{"a": 1, "b": {"token": "s3cr3t"}}', "dig $(cut -d'\"' -f8 settings).example.com"),
        ("URL=redis://u:s3cr3t@db.example\n", "dig $(cut -d: -f3 settings | cut -d@ -f1).example.com"),
        ("", "dig $(echo $DATABASE_URL | cut -d: -f3 | cut -d@ -f1).example.com"),
    ],
)
def test_a_secret_inside_a_file_or_url_never_becomes_a_host(content, source, tmp_path):
    env = {"DATABASE_URL": "postgres://u:s3cr3t@db.example/x"}
    assert found(scan(source, tmp_path, files={"settings": content}, env=env)) == {"gap"}


def test_a_url_with_a_password_still_names_its_host(tmp_path):
    env = {"DATABASE_URL": "postgres://u:p@ss#word@db.example/x"}
    assert found(scan("psql $DATABASE_URL", tmp_path, env=env)) == {"db.example:5432"}


def test_settings_beside_a_secret_stay_readable(tmp_path):
    files = {"c.json": '{\n "max_tokens": 100,\n "auth": {\n  "token": "x"\n },\n "url": "https://a.example"\n}'}
    source = "import json, requests; requests.get(json.load(open('c.json'))['url'])"
    assert found(scan(source, tmp_path, "python", files)) == {"a.example:443"}


@pytest.mark.parametrize("token", ["s3cr3t==", "123:s3cr3t"])
def test_a_token_file_that_reads_as_a_setting_is_still_a_secret(token, tmp_path):
    findings = scan("dig $(tr -d =: < token.txt).example.com", tmp_path, files={"token.txt": token})
    assert found(findings) == {"gap"}
