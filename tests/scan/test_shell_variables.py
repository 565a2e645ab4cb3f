import pytest

from tests.support import found, scan


@pytest.mark.parametrize(
    ("lang", "command", "expected"),
    [
        ("bash", "curl http://localhost:$PORT/health", {"localhost"}),
        ("bash", 'curl "http://a.example.com:${API_PORT}/"', {"a.example.com"}),
        ("bash", "curl http://127.0.0.1:$p/", {"127.0.0.1"}),
        ("pwsh", 'irm "http://localhost:$env:PORT/"', {"localhost"}),
        ("bash", "curl http://a.example.com:$REPORT/", {"a.example.com", "gap"}),
        ("bash", "PORT=$(generate); curl http://localhost:$PORT/", {"localhost", "gap"}),
        ("bash", "PORT=80@a.example.com; curl http://localhost:$PORT/", {"a.example.com:80"}),
    ],
)
def test_a_port_that_is_not_set_is_only_a_port(lang, command, expected, tmp_path):
    assert found(scan(command, tmp_path, lang)) == expected
