import pytest

from tests.support import found, scan

A = "a.example.com:80"


@pytest.mark.parametrize(
    "printer", ["alias", "dirs", "jobs", "set", "pushd x", "mkdir -v x", "declare -p", "declare -F"]
)
def test_what_a_builtin_prints_is_unknown_and_not_empty(printer, tmp_path):
    assert found(scan(f"curl $({printer})", tmp_path)) == {"gap"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('get() { curl "$1"; }; sudo bash -c "$(declare -f get); get a.example.com"', {A}),
        ('h=a.example.com; unset "$(generate)"; curl ${h:-b.example.com}', {A, "b.example.com:80", "gap"}),
        ("echo curl a.example.com > ~/s; sh ~home/s", {A}),
        ("fish -c 'true; and curl a.example.com'", {A}),
        ("sh $(readlink -f /proc/1/exe)", {"gap"}),
        ("enable -f ./x.so ls; ls", {"gap"}),
    ],
)
def test_no_builtin_hides_a_command(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == expected
