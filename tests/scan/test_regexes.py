import pytest

from netguard.scan.budget import Budget
from netguard.scan.regexes import compiled


@pytest.mark.parametrize("pattern", [r"(?i)^HTTPS://(?<host>[^/]+)", r"https?://([\w.-]+)--?", r"(?:x|s)://(.*)-"])
def test_an_everyday_pattern_is_run(pattern):
    assert compiled(Budget(), pattern, "https://a.example-").search("https://a.example-")


@pytest.mark.parametrize(
    "pattern", ["(a+)+b", "(?x)(a+) +b", "a*" * 12, "a?" * 40, "(a|a)" * 40, "[[a]", "[a--b]", "("]
)
def test_a_slow_or_doubtful_pattern_is_not(pattern):
    assert compiled(Budget(), pattern, "a" * 60) is None
