import pytest

from tests.support import found, scan

A = "a.example.com:80"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("s/b/a/", A),
        ("/^#/d; s|^b|a|", A),
        ("/nomatch/{p;s/b/a/}", "gap"),
        ("/nomatch/,/b/s/b/a/", "b.example.com:80"),
        ("s/b/a/;t;s/a/c/", "gap"),
        ("y/b/a/", "gap"),
        ("s/b\\|b.e/a/", "gap"),
        ("s/b/\\U&/", "gap"),
    ],
)
def test_only_plain_edits_are_followed(script, expected, tmp_path):
    assert found(scan(f"curl $(echo b.example.com | sed '{script}')", tmp_path)) == {expected}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -n '/x/{p;e curl a.example.com\n}' f", {A}),
        ("sed '0~2e curl a.example.com' f", {A}),
        ("sed '\\,x,Ie curl a.example.com' f", {A}),
        ("sed ':a;/x/,+2e curl a.example.com' f", {A}),
        ("sed 's/[/]/x/ge' f", {"gap"}),
        ("sed 'y/a/b/;e' f", {"gap"}),
        ("echo '1e curl a.example.com' | sed -f - f", {A}),
        ('sed "$(curl a.example.com)" f', {A, "gap"}),
        ('sed "$SCRIPT" f', {"gap"}),
        ('sed -n "${FIRST},${LAST}p" f', set()),
        ("sed '1a e curl a.example.com' f", set()),
        ("sed -n '/x/w s.sh' f; sh s.sh", {"gap"}),
        ("sed -i '1a curl a.example.com' s.sh; sh s.sh", {A}),
        ("sed -i '1{p;p}' s.sh; sh s.sh", {"gap"}),
        ("sed -i 's/echo/curl/' s.sh; sh s.sh", {A}),
        ('sed -i "s/a.example.com/$(curl a.example.com)/" s.sh; sh s.sh', {A, "gap"}),
    ],
)
def test_what_a_script_runs_or_writes_is_never_missed(command, expected, tmp_path):
    assert found(scan(command, tmp_path, files={"s.sh": "echo a.example.com\n"})) == expected


@pytest.mark.parametrize(("start", "expected"), [("^ *", "a.example.com:80"), (".*.*", "gap")])
def test_an_anchored_pattern_is_cheap_enough_for_long_lines(start, expected, tmp_path):
    files = {"ci.yml": f"# {'word ' * 30}\n  host: a.example.com # test\n"}
    command = rf"curl $(sed -n 's|{start}host: *\([^ ]*\).*|\1|p' ci.yml)"
    assert found(scan(command, tmp_path, files=files)) == {expected}
