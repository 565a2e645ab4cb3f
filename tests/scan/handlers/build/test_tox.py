import pytest

from tests.scan.repositories import commit
from tests.support import found, scan

INI = """
[tox]
envlist = py{311,312}, lint
labels = out = get, put

[vars]
host = b.example

[testenv]
deps = pytest  # and not https://x.example/a.zip
commands =
    pytest {posargs:tests}
    online,extra-!slow: curl a.example
    curl --silent \\
        far: g.example \\
        --fail

[testenv:lint]
commands = {envpython} -c "print({'a': 1})"

[testenv:{get,also}]
labels = fetch
commands = - curl \\
    {posargs:{[vars]host}}

[testenv:put]
setenv = SERVER = c.example
changedir = {toxinidir}/tools
commands_pre = curl {env:SERVER} {env:OTHER:d.example}
commands = sh put.sh

[testenv:both]
deps = tool @ http://f.example/tool.zip
commands =
    {[testenv:lint]commands}
    {[testenv:{get,also}]commands}

[testenv:loop]
commands = {[testenv:loop]commands}
"""
TOML = """
env_list = ["py311", "lint"]
labels.out = ["get", "put"]
env_run_base.commands = [["pytest", {replace = "posargs", default = ["tests"], extend = true}]]
env.lint.commands = [["{env_python}", "-c", "print(1)"]]
env.get.labels = ["fetch"]
env.get.commands = [["-", "curl", {replace = "posargs", default = ["b.example"], extend = true}]]
env.both.deps = ["tool @ http://f.example/tool.zip"]
env.both.commands = [{replace = "ref", env = "get", key = "commands", extend = true}]

[env.put]
set_env.SERVER = "c.example"
change_dir = "{tox_root}{/}tools"
commands_pre = [["curl", "{env:SERVER}", {replace = "env", name = "OTHER", default = "d.example"}]]
commands = [["sh", "put.sh"]]
"""
LAYOUTS = {
    "ini": {"tox.ini": INI},
    "crlf": {"tox.ini": INI.replace("\n", "\r\n")},
    "cfg": {"setup.cfg": INI.replace("[tox]", "[tox:tox]")},
    "legacy": {"setup.cfg": "[metadata]", "pyproject.toml": f"tool.tox.legacy_tox_ini = '''{INI}'''"},
    "toml": {"pyproject.toml": "project.name = 'a'", "tox.toml": TOML},
    "pyproject": {"pyproject.toml": "[tool.tox]" + TOML.replace("[env.put]", "[tool.tox.env.put]")},
}


def reached(hosts):
    return {"registry:pypi", *(f"{one}.example:80" for one in hosts.split())}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("tox", ""),
        ("tox -e py -- -k slow", ""),
        ("tox -e lint", ""),
        ("tox run -e lint,get", "b"),
        ("TOXENV=get python -m tox -- g.example", "g"),
        ("cd tools && tox -e put", "c d e"),
        ("tox -e both", "b f"),
        ("tox -e both --notest", "f"),
        ("tox devenv -e get", ""),
        ("tox exec -e get -- curl g.example", "g"),
        ("tox -m out", "b c d e"),
        ("tox -m fetch", "b"),
        ("tox p -f get", "b"),
    ],
)
def test_only_the_chosen_environments_count(layout, command, hosts, tmp_path):
    files = LAYOUTS[layout] | {"tools/put.sh": "curl e.example"}
    assert found(scan(command, tmp_path, files=files)) == reached(hosts)


@pytest.mark.parametrize(("name", "hosts"), [("py-online", "a"), ("extra", "a"), ("extra-slow", ""), ("far", "g")])
def test_a_line_counts_only_for_its_factors(name, hosts, tmp_path):
    assert found(scan(f"tox -e {name}", tmp_path, files={"tox.ini": INI})) == reached(hosts)


def test_a_computed_name_may_be_any_environment(tmp_path):
    assert found(scan('tox -e "$NAME"', tmp_path, files={"tox.ini": INI})) >= reached("b c d f")


def test_a_computed_command_is_a_gap_until_it_is_committed(tmp_path):
    assert "gap" in found(scan("tox -e loop", tmp_path, files={"tox.ini": INI}))
    assert found(scan("tox -e loop", commit(tmp_path, {}))) == reached("")


def test_endless_names_spend_the_budget(tmp_path):
    assert "gap" in found(scan("tox", tmp_path, files={"tox.ini": f"[testenv:{'{a,b}' * 40}]\ncommands = ls"}))


@pytest.mark.parametrize("word", ["config", "list", "d"])
def test_a_word_for_the_tests_is_no_subcommand(word, tmp_path):
    files = {"tox.ini": "[testenv]\ncommands = curl a.example"}
    assert found(scan(f"tox -e py -- {word}", tmp_path, files=files)) == reached("a")
    assert "a.example:80" not in found(scan(f"tox {word} -e py", tmp_path, files=files))


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[testenv]\ninstall_command = pip install -i http://a.example {opts} {packages}"},
        {"tox.toml": 'env_run_base.install_command = ["pip", "install", "-i", "http://a.example", "{packages}"]'},
    ],
)
def test_the_command_that_installs_counts(files, tmp_path):
    assert found(scan("tox", tmp_path, files=files)) == reached("a")


def test_commands_that_an_option_replaces_are_a_gap(tmp_path):
    assert "gap" in found(scan("tox -x 'testenv.commands=curl a.example'", tmp_path, files={"tox.ini": INI}))
    assert found(scan("tox -x testenv.pass_env+=CI", tmp_path, files={"tox.ini": INI})) == reached("")
