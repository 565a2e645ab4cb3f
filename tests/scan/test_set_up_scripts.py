"""What a project's own scripts ask of the machine before they download, and what `setup.py` is asked to do."""

import sys

import pytest

from netguard.scan import hosts_file
from netguard.scan.toolkit import this_machine
from tests.scan.repositories import commit, write
from tests.support import found, scan

A, B = "a.example.com:80", "b.example.com:80"
EITHER = "if {}; then curl a.example.com; else curl b.example.com; fi\n"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the answers are those of Linux")


@pytest.fixture
def env(tmp_path, monkeypatch):
    """A machine that has `uv` and `apt-get`, and nothing else."""
    monkeypatch.setattr(this_machine, "_THEIR_FOLDERS", ())
    write(tmp_path, {"tools/uv": "", "tools/apt-get": ""})
    for path in (tmp_path / "tools").iterdir():
        path.chmod(0o755)
    return {"PATH": str(tmp_path / "tools")}


@on_linux
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('[ "$(uname -s)" = Darwin ]', {B}),
        ("[[ $(uname) == Lin* ]]", {A}),
        ("[[ $(uname) == lin* ]]", {A, B}),  # as with nocasematch
        ('[ "$(uname -m)" = arm64 ]', {A, B}),
        ('[[ "$OSTYPE" == darwin* ]]', {B}),
        ("command -v uv >/dev/null 2>&1", {A}),
        ("! which uv", {B}),
        ("hash uv", {A}),
        ('has() { command -v "$1"; }; has uv', {A}),
        ('has() { check && return 1; command -v "$1"; }; has uv', {A, B}),
        ("type apt-get", {A}),
        ("command -v dnf", {B}),
        ('[ -n "$(command -v brew)" ]', {B}),
        ("command -v helm", {A, B}),  # the agent's shell may have a longer PATH
        ('[ -z "$(command -v helm)" ]', {A, B}),
        ('[ -z "$(command -v uv)" ]', {B}),
        ('[ -x "$(command -v uv)" ]', {A}),
        ('[ -x "$(command -v helm)" ]', {A, B}),
        ('[[ ! -z ${TOKEN+x} && "$TOKEN" != "" ]]', {B}),
        ('TOKEN=$(ask); [[ ! -z ${TOKEN+x} && "$TOKEN" != "" ]]', {A, B}),
        ('[[ "$OSTYPE" == darwin* || "$OSTYPE" == msys* ]]', {B}),
        ('[[ "$OSTYPE" == darwin* || -n $OTHER ]]', {A, B}),
        ("[[ $(uname) == Linux || -n $OTHER && a == b ]]", {A}),
        ("[[ ( $(uname) == Linux || -n $OTHER ) && a == b ]]", {A, B}),
        ('[[ "&&" == "&&" ]]', {A}),
        ('[ -h "$0" ]', {B}),
        ('a=no; [[ x != y ]] && a="${a#*=}" || a=yes || :; [ $a = yes ]', {B}),
        ('a=no; [[ x != y ]] && b="${c:-$(ask)}" || a=yes || :; [ $a = yes ]', {A, B}),
        ("[[ -L missing ]]", {A, B}),
    ],
)
def test_the_machine_picks_the_branch(condition, expected, env, tmp_path):
    project = commit(tmp_path / "app", {"setup.sh": EITHER.format(condition)})
    assert found(scan("bash setup.sh", project, env=env)) == expected
    assert found(scan(EITHER.format(condition), project, env=env)) == {A, B}


@on_linux
@pytest.mark.parametrize(
    "command",
    ["sudo bash setup.sh", "rm -r ../tools; bash setup.sh", "PATH=/none bash setup.sh", "docker exec c bash setup.sh"],
)
def test_a_program_may_be_missing_where_the_script_runs(command, env, tmp_path):
    project = commit(tmp_path / "app", {"setup.sh": EITHER.format("command -v uv")})
    assert found(scan(command, project, env=env)) == {A, B}


@on_linux
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("[ -f bin/tool ] || curl a.example.com", set()),
        ("if [[ ! -x bin/tool ]]; then curl a.example.com; fi", set()),
        ("test -d bin && exit; curl a.example.com", set()),
        ("command -v bin/tool || curl a.example.com", set()),
        ("command -v ./bin || curl a.example.com", {A}),
        ("[ -f bin/other ] || curl a.example.com", {A}),
        ("[ -f bin/other ] && curl a.example.com", {A}),  # a program may have made it
        ("[ -f bin ] || curl a.example.com", {A}),
        ("[ -x setup.sh ] || curl a.example.com", {A}),
        ('[ -e "" ] || curl a.example.com', {A}),
        ("rm -rf bin; [ -f bin/tool ] || curl a.example.com", {A}),
        ("rm bin/t*; [ -f bin/tool ] || curl a.example.com", {A}),
        ("git clean -dfx; [ -f bin/tool ] || curl a.example.com", {A}),
        ("while [ -f bin/tool ]; do sleep 1; done; curl a.example.com", {A}),
    ],
)
def test_a_tool_that_is_there_is_not_downloaded_again(script, expected, tmp_path):
    project = commit(tmp_path, {"setup.sh": script})
    write(project, {"bin/tool": ""})
    (project / "bin/tool").chmod(0o755)
    assert found(scan("bash setup.sh", project)) == expected
    assert found(scan("tidy; bash setup.sh", project)) == {A}
    assert found(scan(script, project)) == {A}


@pytest.mark.parametrize(("first", "has_gap"), [("a.example.com", False), ("b.example.com", True)])
def test_many_lists_of_urls_keep_the_host_that_they_share(first, has_gap, tmp_path):
    lines = [f'if check; then urls=(http://a.example.com/{number} "${{urls[@]}}"); fi' for number in range(7)]
    targets = found(scan("\n".join([f"urls=(http://{first}/)", *lines, 'curl "${urls[@]}"']), tmp_path))
    assert targets == ({"gap"} if has_gap else {A})


def test_a_script_finds_its_own_folder(tmp_path):
    script = """SOURCE=$0
while [ -h "$SOURCE" ]; do SOURCE=$(readlink "$SOURCE"); done
sh "$(dirname "$SOURCE")/get.sh"
"""
    project = commit(tmp_path, {"bin/run.sh": script, "bin/get.sh": "curl a.example.com\n"})
    assert found(scan("bash bin/run.sh", project)) == {A}


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("shop.test", "localhost:80"),
        ("box", "localhost:80"),
        ("both.test", "both.test:80"),
        ("old.test", "old.test:80"),
        ("ads.example.com", "ads.example.com:80"),
    ],
)
def test_a_private_name_in_the_hosts_file_is_this_machine(host, expected, tmp_path, monkeypatch):
    lines = "127.0.0.1\tBox shop.test both.test ads.example.com # old.test\r\n\n192.0.2.1 both.test\n"
    write(tmp_path, {"hosts": lines})
    monkeypatch.setattr(hosts_file, "PATH", str(tmp_path / "hosts"))
    project = commit(tmp_path / "app", {"test.sh": f"curl http://{host}\n"})
    assert found(scan("sh test.sh", project)) == {expected}
    assert found(scan("pick >> ../hosts; sh test.sh", project)) == {f"{host}:80"}
    assert found(scan(f"curl http://{host}", project)) == {f"{host}:80"}


SETUP = """from urllib.request import urlopen
from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

class Extensions(build_ext):
    def run(self):
        urlopen("http://a.example.com")
        {more}

class Archive(sdist):
    def run(self):
        urlopen("http://b.example.com")

setup(cmdclass={{"build_ext": Extensions, "sdist": Archive}})
"""


@pytest.mark.parametrize(
    ("words", "more", "expected"),
    [
        ("build_ext --inplace", "", {A}),
        ("develop", "", {A}),
        ("sdist", "", {A, B}),
        ("release", "", {A, B}),
        ('"$(pick)"', "", {A, B}),
        ("build_ext", "self.run_command('sdist')", {A, B}),
    ],
)
def test_the_command_line_picks_the_commands_of_setup_py(words, more, expected, tmp_path):
    project = commit(tmp_path, {"setup.py": SETUP.format(more=more)})
    assert found(scan(f"python setup.py {words}", project)) == expected


@pytest.mark.parametrize(
    ("new_files", "command", "is_gap"),
    [
        ({}, "sh stage.sh", False),
        ({}, "cp -r src out && sh out/job.sh", True),  # the call's own copy
        ({"src/other.sh": "true\n"}, "sh stage.sh", True),
        ({"src/new.sh": "$TOOL\n"}, "sh stage.sh", True),
        ({}, "echo true > src/other.sh; sh stage.sh", True),
    ],
)
def test_the_projects_copy_of_its_unchanged_code_is_its_own_code(tmp_path, new_files, command, is_gap):
    stage, job = "cp -r src out\nfor job in job new; do sh out/$job.sh; done\n", "curl a.example.com\n$TOOL\n"
    commit(tmp_path, {"stage.sh": stage, "src/job.sh": job, "src/other.sh": ""})
    write(tmp_path, new_files)
    findings = scan(command, tmp_path)
    assert ([each.target for each in findings.destinations], bool(findings.gaps)) == ([A], is_gap)


@pytest.mark.parametrize(
    ("source", "expected"),
    [("$(built)", set()), ("$(curl a.example.com)", {A, "gap"}), ("$(curl a.example.com | tar x; arch)", {A, "gap"})],
)
def test_so_is_its_copy_of_a_file_whose_name_it_computes(tmp_path, source, expected):
    script = f'cp "{source}" out/tool; out/tool\n'
    assert found(scan("sh run.sh", commit(tmp_path, {"run.sh": script}))) == expected
    assert "gap" in found(scan(script, tmp_path))


@pytest.mark.parametrize(("source", "expected"), [("job.sh", set()), ("built", set()), ("new.sh", {"gap"})])
def test_so_is_its_copy_of_its_own_file(tmp_path, source, expected):
    script = f"compile > built; cp {source} copy; mv copy tool\n"
    commit(tmp_path, {"build.sh": script, "job.sh": "$TOOL\n"})
    write(tmp_path, {"new.sh": "$TOOL\n"})
    assert found(scan("sh build.sh && ./tool", tmp_path)) == expected
    assert found(scan(f"{script}./tool", tmp_path)) == {"gap"}


@pytest.mark.parametrize(
    ("script", "is_gap"),
    [
        ("curl a.example.com > types.yaml; go install x; bin/x", False),
        ("curl a.example.com > tools; unpack tools; bin/x", True),
        ("curl a.example.com > types.yaml; tar xf types.yaml; bin/x", True),
        ("curl a.example.com > types.yaml; awk 1 types.yaml | sh", True),
        ("curl a.example.com > types.json; base32 types.json | sh", True),
        ("curl a.example.com > Taskfile.yml; task", True),
        ("curl a.example.com > package.json; npm test", True),
    ],
)
def test_downloaded_data_brings_no_program_unless_it_is_run(tmp_path, script, is_gap):
    assert ("gap" in found(scan("sh run.sh", commit(tmp_path, {"run.sh": script})))) == is_gap


@pytest.mark.parametrize(
    ("action", "is_gap"),
    [
        ("get(response.headers.location)", False),
        ("get(new URL(response.headers.location, url))", False),
        ("get(response.body.location)", True),
        ("eval(response.headers.location)", True),
    ],
)
def test_an_installer_may_follow_redirects_by_hand(tmp_path, action, is_gap):
    script = f"const get = url => require('http').get(url, response => {action}); get('http://a.example.com')"
    assert "gap" in found(scan("node install.js", tmp_path, files={"install.js": script}))
    assert found(scan("node install.js", commit(tmp_path, {}))) == ({A, "gap"} if is_gap else {A})


@on_linux
@pytest.mark.parametrize(
    ("sdk", "expected"),
    [
        ("", {A}),
        ('"version": "9.0.301"', {A}),
        ('"version": "9.0.100"', {A, B}),
        ('"version": "9.0.100", "rollForward": "latestFeature"', {A}),
        ('"version": "9.0.301", "rollForward": "disable"', {A, B}),
        ('"version": "8.0.400", "rollForward": "latestMinor"', {A, B}),
        ('"version": "8.0.400", "rollForward": "major"', {A}),
        ('"version": "10.0.100", "rollForward": "major"', {A, B}),
    ],
)
def test_dotnet_is_ready_if_it_has_the_sdk_that_the_project_asks_for(sdk, expected, tmp_path):
    write(tmp_path, {"tools/dotnet": "", "tools/sdk/9.0.304/dotnet.dll": ""})
    (tmp_path / "tools/dotnet").chmod(0o755)
    script = EITHER.format('[ -x "$(command -v dotnet)" ] && dotnet --version &>/dev/null')
    project = commit(tmp_path / "app", {"build.sh": script, "global.json": f'{{"sdk": {{{sdk}}}}}'})
    assert found(scan("bash build.sh", project, env={"PATH": str(tmp_path / "tools")})) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("$SUDO curl a.example.com", {A}),
        ("$(pick) -O http://a.example.com/tool", {A}),
        ("$GIT fetch origin", set()),
    ],
)
def test_what_follows_a_computed_word_still_counts(script, expected, tmp_path):
    assert found(scan("bash setup.sh", commit(tmp_path, {"setup.sh": script}))) == expected
