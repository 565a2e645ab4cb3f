"""Which way a command's data goes."""

import pytest

from tests.support import scan

URL = "https://a.example/x"
QUERY, MUTATION = """'{"query": "{ viewer { id } }"}'""", """'{"query": "mutation { add }"}'"""
JSON = "-H 'Content-Type: application/json'"


def requests(command, tmp_path):
    files = {".git/config": '[remote "origin"]\nurl = https://a.example/team/app.git\n', "q.graphql": "query { a }"}
    return {
        " ".join(filter(None, (one.host, one.method, one.access)))
        for one in scan(command, tmp_path, files=files).destinations
    }


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"curl {URL}", "GET read"),
        (f"curl -sI {URL}", "HEAD read"),
        (f"curl -G -d a=1 {URL}", "GET read"),
        (f"curl -d a=1 {URL}", "POST write"),
        (f"curl -G --no-get -d a=1 {URL}", "POST write"),
        (f"curl --json @body {URL}", "POST write"),
        (f"curl -F f=@x {URL}", "POST write"),
        (f"curl -T x {URL}", "PUT write"),
        (f"curl -XDELETE {URL}", "DELETE write"),
        (f"curl -X GET -d @x {URL}", "GET write"),
        (f"curl -H 'X-HTTP-Method-Override: PUT' {URL}", "write"),
        (f"echo 'data = a' | curl -K - {URL}", "POST write"),
        (f'curl -H "Authorization: Bearer $TOKEN" {URL}/$(pick)', "GET read"),
        (f'curl -H "$(pick)" {URL}', "GET"),
        (f"curl -X $(pick) {URL}", ""),
        (f"curl $(pick) {URL}", ""),
        (f"curl -X hunter2 {URL}", "write"),
        (f"curl -X GET {URL} --next -d a {URL}", ""),
        (f"curl {JSON} -d {QUERY} https://a.example/graphql", "POST read"),
        (f"curl {JSON} -d {MUTATION} https://a.example/graphql", "POST write"),
        (f'curl {JSON} -d "$(pick)" https://a.example/graphql', "POST"),
        ("curl ftp://a.example/x", "read"),
        ("curl -T x ftp://a.example/", "write"),
        ("curl telnet://a.example", ""),
        (f"wget {URL}", "GET read"),
        (f"wget --post-file x {URL}", "POST write"),
        (f"wget -e post_data=a {URL}", "POST write"),
        (f"wget --method PUT --body-data a {URL}", "PUT write"),
        (f"aria2c {URL}", "read"),
        (f"http GET {URL} q==1 Accept:x", "GET read"),
        (f"http -I {URL}", "GET read"),
        (f"http {URL} a=1", "POST write"),
        (f"echo a | http {URL}", "POST write"),
        (f"render | http {URL}", ""),
        ("git fetch", "read"),
        ("git push", "write"),
        ("git lfs push origin main", "write"),
        ("git clone git@a.example:team/app", "read"),
        ("git push git@a.example:team/app", "write"),
        ("GIT_SSH_COMMAND='ssh -i key' git push git@a.example:team/app", "write"),
        ("pip install --no-index git+https://a.example/x", "read"),
        ("ssh a.example", ""),
        ("scp a.example:x .", "read"),
        ("scp x a.example:", "write"),
        ("rsync -a a.example:x .", "read"),
        ("rsync -a -e 'ssh -p 2' . a.example:x", "write"),
        ("rsync --remove-source-files a.example:x .", "write"),
        ("rsync . rsync://a.example/x", "write"),
        ("rclone copy . :sftp,host=a.example:x", "write"),
        ("rclone ls :sftp,host=a.example:x", "read"),
        (f"aws --endpoint-url {URL} s3 cp x s3://b/", "write"),
        (f"aws --endpoint-url {URL} s3 cp s3://b/x .", "read"),
        (f"twine upload --repository-url {URL} x.whl", "write"),
        ("gh pr list", "read"),
        ("gh pr create -t view", "write"),
        ("gh label clone team/other", "write"),
        ("gh frobnicate it", ""),
        ("gh api --hostname a.example user", "GET read"),
        ("gh api --hostname a.example -X DELETE user", "DELETE write"),
        ("gh api --hostname a.example gists -f a=1", "POST write"),
        ("gh api --hostname a.example -X GET search/issues -f q=1", "GET read"),
        ("gh api --hostname a.example graphql -f query='{ a }' -F n=1", "POST read"),
        ("gh api --hostname a.example graphql -F query=@q.graphql", "POST read"),
        ("gh api --hostname a.example graphql -f query='mutation { a }'", "POST write"),
        ('gh api --hostname a.example graphql -f query="$(pick)"', "POST"),
    ],
)
def test_method_and_access(command, expected, tmp_path):
    assert requests(command, tmp_path) == {f"a.example {expected}".strip()}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("scp a.example:x b.example:x", {"a.example read", "b.example write"}),
        (
            "echo FROM a.example/base > Dockerfile; docker build --push -t b.example/app .",
            {"a.example read", "b.example write"},
        ),
        ("gh gist clone 1a2b", {"api.github.com read", "gist.github.com read"}),
        ("gh extension install team/gh-x", {"api.github.com read", "github.com read"}),
        ("gh repo create x --source . --push", {"api.github.com write", "github.com write"}),
        ("gh gist create x", {"api.github.com write"}),
        ("twine upload x.whl", {"registry:pypi-upload write"}),
        ("git -c core.sshCommand='ssh -J b.example' fetch a.example:x", {"a.example read", "b.example"}),
    ],
)
def test_one_command_may_go_both_ways(command, expected, tmp_path):
    assert requests(command, tmp_path) == expected


@pytest.mark.parametrize(
    ("command", "host", "path"),
    [
        ("gh repo clone team/app", "github.com", "/team/app"),
        ("gh api -X PUT /repos/team/app/topics", "api.github.com", "/repos/team/app/topics"),
        ("gh api repos/{owner}/{repo}/pulls", "api.github.com", None),
        ("gh api --hostname a.example repos/team/app", "a.example", "/api/v3/repos/team/app"),
        ("git push git@a.example:team/app.git", "a.example", "/team/app.git"),
    ],
)
def test_the_path_where_it_is_known(command, host, path, tmp_path):
    assert [one.path for one in scan(command, tmp_path).destinations if one.host == host] == [path]
