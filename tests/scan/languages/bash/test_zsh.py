import pytest

from tests.support import found, scan

A, B = "a.example.com:80", "b.example.com:80"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm run dev &; sleep 1", set()),
        ("ls *.py(N) src/**/*(.om[1,5]) *.(js|ts)", set()),
        ("diff =(ls) =(curl a.example.com)", {A}),
        ("for h (a b) curl $h.example.com", {A, B}),
        ("repeat 3 { curl a.example.com }", {A}),
        ("if [[ -f x ]] { curl a.example.com } else { curl b.example.com }", {A, B}),
        ("print -l https://a.example.com", set()),
        ("print curl a.example.com | sh", {A}),
        ("ls *(e:'curl a.example.com':)", {A}),
        ("c='curl a.example.com'; $=c", {A}),
        ("h=a.example.com,b.example.com; curl ${(s:,:)h}", {A, B}),
        ("x='$(curl a.example.com)'; echo ${(e)x}", {A}),
        ("echo ${(e)$(generate)}", {"gap"}),
        ("echo curl a.example.com >! s; sh s", {A}),
        ("zmodload zsh/net/tcp; ztcp a.example.com 80", {A}),
        ("echo curl a.example.com > ~/.zshenv; zsh -c true", {A}),
    ],
)
def test_zsh_is_read_whichever_shell_is_named(command, expected, tmp_path):
    assert found(scan(command, tmp_path, files={"package.json": "{}"})) == expected


@pytest.mark.parametrize("command", ["curl (echo a.example.com)", "curl (hostname)", 'get("https://a.example.com")'])
def test_brackets_that_are_no_pattern_stay_an_error(command, tmp_path):
    assert found(scan(command, tmp_path)) == {"gap"}


@pytest.mark.parametrize(
    "command",
    [
        "h=(a.example.com b.example.com); curl $h",
        "h=(a.example.com b.example.com); curl ${h[1]}",
        "h=a.example.com; echo b.example.com | read h; curl $h",
    ],
)
def test_both_readings_count_for_a_user_of_zsh(command, tmp_path):
    assert len(found(scan(command, tmp_path, env={"SHELL": "/bin/bash"}))) == 1
    assert found(scan(command, tmp_path, env={"SHELL": "/bin/zsh"})) == {A, B}


def test_a_script_for_zsh_is_read_as_zsh_and_its_children_are_not(tmp_path):
    script = "#!/bin/zsh\nsource ${0:A:h}/lib.zsh\ncurl $h[2]\nbash -c 'h=(a x); curl $h.example.com'\n"
    files = {"bin/run": script, "bin/lib.zsh": "h=(x.example.com b.example.com)"}
    assert found(scan("bin/run", tmp_path, files=files)) == {A, B}


def test_a_long_text_is_not_read_again_for_every_line_that_bash_refuses(tmp_path):
    lines = "{ true }\n" * 20
    assert found(scan(lines + "curl a.example.com", tmp_path)) == {A}
    assert found(scan(lines + "# a long comment\n" * 5000, tmp_path)) == {"gap"}
