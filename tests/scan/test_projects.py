"""Shapes that real projects' scripts have, and files that are not what they seem."""

import os

import pytest

from tests.support import found, scan

CONFIGURE = "#!/bin/sh\ncc=${CC-${PREFIX}gcc}\n$cc -c probe.c\n"


@pytest.mark.parametrize(
    ("command", "more", "expected"),
    [
        ("./configure --static", "", set()),
        ("sh configure", "curl -O https://a.example.com/sdk.tgz", {"a.example.com:443"}),
        ("./configure", "curl https://a.example.com | sh", {"a.example.com:443", "gap"}),
        ("./configure", 'curl "$MIRROR"', {"gap"}),
        ("./configure; $NEXT", "", {"gap"}),
        ("echo '$NEXT' >> configure; ./configure", "", {"gap"}),
        ("cp configure setup; ./setup", "", {"gap"}),
    ],
)
def test_hand_written_configure_may_run_compilers_that_it_works_out(tmp_path, command, more, expected):
    assert found(scan(command, tmp_path, files={"configure": CONFIGURE + more})) == expected


def test_build_wrapper_is_known_when_a_shell_is_named(tmp_path):
    files = {"gradlew": '#!/bin/sh\neval "set -- $(options)"\n', "build.gradle": "repositories { mavenCentral() }"}
    assert found(scan("sh gradlew build", tmp_path, files=files)) == {"registry:maven"}
    assert found(scan("echo 'curl a.example.com' > gradlew; sh gradlew", tmp_path)) == {"a.example.com:80"}


def test_costly_loop_over_a_data_file_is_summarised(tmp_path):
    loop = "while read -r line; do %s %s done < data"
    work = "n=$(echo $line | sed s/a/b/); " * 150
    files = {"data": "".join(f"h{n}.example.com\n" for n in range(200))}
    assert found(scan(loop % (work, ""), tmp_path, files=files)) == set()
    reached = found(scan(loop % (work, "curl $line;"), tmp_path))
    assert "gap" in reached or "h199.example.com:80" in reached


def test_makefile_that_calls_itself_is_not_read_again_for_each_condition(tmp_path):
    conditions = "".join(f"ifeq ($(shell uname),OS{n})\nFLAGS += -D{n}\nendif\n" for n in range(30))
    listing = "ifndef INNER\nALL := $(shell $(MAKE) INNER=1 list)\nendif\n"
    makefile = conditions + listing + "get:\n\tcurl a.example.com\nlist:\n\t@echo get\n"
    assert found(scan("make get", tmp_path, files={"Makefile": makefile})) == {"a.example.com:80"}


@pytest.mark.parametrize(("name", "command"), [("Makefile", "make"), (".git/config", "git push"), (".npmrc", "npm i")])
def test_pipe_in_place_of_a_settings_file_is_a_gap(tmp_path, name, command):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    os.mkfifo(tmp_path / name)
    assert "gap" in found(scan(command, tmp_path))


@pytest.mark.parametrize("skipped", [3, 20, 1500])
@pytest.mark.parametrize("start", ["while read -r line; do", "while true; do read -r line || break;"])
def test_line_after_many_like_ones_is_not_lost(tmp_path, start, skipped):
    files = {"list": "a.example.com\n" * skipped + "b.example.com\n"}
    assert found(scan(f"{start} curl $line; done < list", tmp_path, files=files)) & {"gap", "b.example.com:80"}


def test_links_of_the_scanners_own_process_are_not_followed(tmp_path):
    assert found(scan('"$(readlink -f /proc/self/exe)" job; cat /proc/1/cwd/list', tmp_path)) == {"gap"}


def test_empty_git_folder_does_not_widen_what_is_read_as_data(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "work").mkdir()
    (tmp_path / "outside").write_text("a.example.com")
    assert found(scan("curl $(cat ../outside)", tmp_path / "work")) == {"gap"}
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    assert found(scan("curl $(cat ../outside)", tmp_path / "work")) == {"a.example.com:80"}
