import pytest

from tests.support import found, scan


@pytest.mark.parametrize("name", ["a+b.evil.example", "good.example:x.evil.example", r"x.evil.\101xample"])
def test_a_name_that_only_a_dns_client_takes_is_refused(name, tmp_path):
    assert found(scan(f"dig '{name}'", tmp_path)) == {"(invalid-url)"}


@pytest.mark.parametrize(
    "query", ["(site:a.example|site:b.example)", "site:a.example,b.example", "site:a.example,site:b.example x"]
)
def test_each_site_of_a_query_counts(query, tmp_path):
    assert found(scan(query, tmp_path, "search")) == {"a.example", "b.example"}


@pytest.mark.parametrize("command", ["node job", "sh job", "source job"])
def test_a_nul_does_not_make_a_script_pass_as_a_program(command, tmp_path):
    assert found(scan(command, tmp_path, files={"job": "#\0\ncurl a.example"})) == {"gap"}
    assert found(scan("./tool", tmp_path, files={"tool": "\x7fELF\0"})) == set()


def test_an_option_in_the_place_of_a_host_names_none(tmp_path):
    assert found(scan("psql -h -p 5432", tmp_path)) == set()
    assert found(scan("dig -q -x.example", tmp_path)) == {"-x.example"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("curl localhost:$PORT/health", "localhost"),
        ("curl http://127.0.0.1:${APP_PORT}", "127.0.0.1"),
        ("PORT=80@a.example; curl localhost:$PORT", "a.example:80"),
        ("curl localhost:$(pick)", "gap"),
    ],
)
def test_a_port_that_is_not_known_hides_no_host(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == {expected}


@pytest.mark.parametrize(
    ("operand", "expected"),
    [
        ("data:x@a.example.com", {"a.example.com:80"}),
        ("FILE:x@a.example.com/b", {"a.example.com:80"}),
        ("about:x@a.example.com", {"a.example.com:80"}),
        ("data:8080/b", {"data:8080"}),
        ("data:text/plain,x@a.example.com", set()),
        ("file:notes/x@a.example.com", set()),
        ("about:blank", set()),
    ],
)
def test_a_local_scheme_with_no_slash_may_be_a_login_or_a_host(operand, expected, tmp_path):
    assert found(scan(f"curl {operand}", tmp_path)) == expected
