"""A settings file whose text is not known never reads as empty."""

import pytest

from tests.support import found, scan

READERS = [
    ("db.cnf", "mysql --defaults-file=db.cnf"),
    ("db.cnf", "mysqldump --defaults-extra-file=db.cnf app"),
    ("~/.my.cnf", "mariadb app"),
    ("~/.pg_service.conf", "psql service=app"),
    ("c", "curl -K c https://a.example"),
    ("~/.curlrc", "curl https://a.example"),
    ("~/.wgetrc", "wget https://a.example"),
    ("proxychains.conf", "proxychains true"),
    ("~/.gnupg/dirmngr.conf", "gpg --recv-keys 1"),
    ("batch", "sftp -b batch a.example"),
    ("c", "ssh -F c a.example"),
    ("~/.gitconfig", "git clone https://a.example/x"),
    ("r.txt", "pip install -r r.txt"),
    ("~/.config/pip/pip.conf", "pip install x"),
    (".npmrc", "npm install x"),
    ("package-lock.json", "npm ci"),
    ("uv.toml", "uv pip install x"),
    (".cargo/config.toml", "cargo install x"),
    ("~/.condarc", "conda install x"),
    ("~/.aws/config", "aws s3 ls"),
    ("c", "kafka-topics --list --command-config c"),
    (".env", "dotenv -- npm install"),
    ("Dockerfile", "docker build ."),
    ("Makefile", "make"),
    ("justfile", "just"),
    ("mise.toml", "mise run x"),
]


@pytest.mark.parametrize("fill", ["render > {}", "render >> {}", "echo '#' > {0}; render | tee -a {0}"])
@pytest.mark.parametrize(("file", "command"), READERS)
def test_a_file_that_the_call_fills_with_unknown_text_is_a_gap(file, command, fill, tmp_path):
    assert "gap" in found(scan(f"{fill.format(file)}; {command}", tmp_path))


@pytest.mark.parametrize(
    "command",
    [
        "mysql --defaults-file=<(render)",
        "render | mysql --defaults-file=/dev/stdin",
        'mysql --defaults-file="$(locate-it)"',
        "render | pip install -r -",
        "perl -pi -e s/a/b/ .npmrc; npm install",
        'echo "$(name)=x" > .npmrc; npm install',
        "echo '!include more.cnf' > db.cnf; render > more.cnf; mysql --defaults-file=db.cnf",
        "curl -so db.cnf https://a.example; mysql --defaults-file=db.cnf",
    ],
)
def test_so_is_one_that_comes_by_another_way(command, tmp_path):
    assert "gap" in found(scan(command, tmp_path, files={".npmrc": "a=1\n"}))


@pytest.mark.parametrize(
    "command",
    [
        'echo "//a.example/:_authToken=$NPM_TOKEN" > .npmrc; npm install',
        "touch .npmrc; chown me .npmrc; npm install",
        "git clone https://a.example/x && cd x && pip install -r requirements.txt",
        'cd "$(pick)" && git config user.name me && npm install',
    ],
)
def test_a_value_that_cannot_name_a_server_is_none(command, tmp_path):
    assert "gap" not in found(scan(command, tmp_path))


def test_mysql_follows_includes_and_group_suffixes(tmp_path):
    files = {"db.cnf": "!includedir d\n", "d/a.cnf": "[Client_x] # ours\nhost = a.example # primary\n"}
    assert found(scan("mysql --defaults-file=db.cnf --defaults-group-suffix=_x", tmp_path, files=files)) == {
        "a.example:3306"
    }
