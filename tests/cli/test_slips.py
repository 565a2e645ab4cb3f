import pytest

from tests.support import netguard


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("reprot", "Did you mean 'report'?"),
        ("scan curl https://example.com", "Put TEXT in quotes"),
        ("check curl -s https://example.com", "Put TEXT in quotes"),
    ],
)
def test_common_slip_gets_its_fix(typed, hint):
    done = netguard(*typed.split())
    assert (done.returncode, hint in done.stderr) == (1, True)
