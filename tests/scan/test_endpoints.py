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
