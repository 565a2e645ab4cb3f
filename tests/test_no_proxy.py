import pytest

from netguard.no_proxy import exempts


@pytest.mark.parametrize(
    ("listed", "host", "by_some", "by_all"),
    [
        ("*", "a.example.com", True, True),
        ("b.test, .Example.com", "a.example.com", True, True),
        ("example.com", "badexample.com", False, False),
        ("*.example.com", "a.example.com", True, False),
        ("example.com:443", "a.example.com", True, False),
        ("example.com:80", "a.example.com", False, False),
        ("b.test,*", "a.example.com", True, False),
        ("10.0.0.0/8", "10.1.2.3", True, True),
        ("2.3", "10.1.2.3", False, False),
        ("[::1]", "::1", True, True),
        ("[::1]:443", "::1", True, False),
        (",, .", "a.example.com", False, False),
    ],
)
def test_which_hosts_go_round_the_proxy(listed, host, by_some, by_all):
    assert (exempts(listed, host, 443), exempts(listed, host, 443, by_every_client=True)) == (by_some, by_all)
