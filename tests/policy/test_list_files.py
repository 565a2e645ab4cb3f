import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard.model import Caller, Destination
from netguard.policy import list_files
from tests.policy.support import policy

FEED = """\
# a feed
127.0.0.1 localhost
127.0.0.1 localhost.localdomain
255.255.255.255 broadcasthost
::1 ip6-localhost ip6-loopback
0.0.0.0 0.0.0.0
0.0.0.0 ads.example
0.0.0.0\ttwo.example three.example  # both

Plain.Example
https://not a host
*.wild.example
.squid.example
bücher.example
mail.example:25
8.8.4.0/24 ; a block
8.8.8.8
"""
DENIED = {
    "ads.example": 7,
    "three.example": 8,
    "plain.example": 10,
    "a.b.wild.example": 12,
    "squid.example": 13,
    "xn--bcher-kva.example": 14,
    "mail.example": 15,
    "8.8.4.4": 16,
    "8.8.8.8": 17,
}


@pytest.mark.parametrize(
    "saved",
    [FEED.encode(), FEED.replace("\n", "\r\n").encode("utf-8-sig"), FEED.encode("utf-16"), FEED.rstrip().encode()],
    ids=["plain", "windows", "powershell", "no-final-newline"],
)
def test_every_good_line_holds_and_names_its_line(guard_with, home, saved):
    (home / "feed.txt").write_bytes(saved)
    guard = guard_with("allow: ['*']\ndeny: ['list:feed.txt']")
    hosts = [*DENIED, "localhost", "wild.example", "www.ads.example", "other.example"]
    rulings = guard.preview([Destination(host, 25) for host in hosts], Caller("bash")).rulings
    assert {ruling.subject.host: ruling.rule.line for ruling in rulings if ruling.verdict == "denied"} == DENIED
    assert rulings[0].rule.file == str(home / "feed.txt")
    assert guard.policy.notes == (f"{home}/feed.txt:11: this line is skipped: it holds more than one word",)


def test_an_allowed_list_is_held_to_the_rules_for_allow_entries(tmp_path):
    (tmp_path / "hosts.txt").write_text("*\n*.com\n169.254.169.254\n*.good.example\n")
    allowing = policy(allow=[f"list:{tmp_path}/hosts.txt"])
    verdicts = [allowing.evaluate(Destination(host)).verdict for host in ("example.com", "a.good.example")]
    assert verdicts == ["denied", "allowed"] and len(allowing.loaded.notes) == 3


def test_a_guard_follows_the_list_and_reads_it_only_when_it_changes(guard_with, home, monkeypatch):
    (feed := home / "feed.txt").write_text("a.example\n")
    guard = guard_with("mode: enforce\nallow: ['*']\ndeny: ['list:feed.txt']")
    feed.write_text("b.example\n")
    assert [guard.check("bash", {"command": f"curl {name}.example"}).blocked for name in "ab"] == [False, True]
    monkeypatch.setattr(list_files, "ListFile", None)
    (home / "policy.yaml").write_text("mode: enforce\ndeny: ['list:feed.txt']")
    assert guard.check("bash", {"command": "curl b.example"}).rulings[0].reason == "blocked-by-denylist"
    feed.unlink()
    assert "feed.txt: No such file" in guard.check("bash", {"command": "curl localhost"}).message


def test_lines_are_counted_across_pieces(tmp_path):
    (tmp_path / "feed.txt").write_text("".join(f"h{n}.example.com\n" for n in range(1, 20_001)))
    denying = policy(deny=[f"list:{tmp_path}/feed.txt"])
    numbers = range(1, 20_001, 37)
    assert [denying.evaluate(Destination(f"h{n}.example.com")).rule.line for n in numbers] == list(numbers)


def test_a_list_means_what_its_lines_would_in_the_policy(tmp_path_factory):
    names = st.lists(st.sampled_from(["a", "B", "x_1", "10", "0x1"]), min_size=1, max_size=2).map(".".join)
    lines = st.builds(
        "{}{}.example{}".format, st.sampled_from(["", "*.", "**."]), names, st.sampled_from(["", ".", ":22"])
    )

    @given(st.lists(lines, max_size=4), names)
    def check(entries, name):
        (file := tmp_path_factory.mktemp("list") / "feed.txt").write_text("\n".join(entries))
        asked = Destination(f"{name.lower()}.example", 443)
        listed, written = policy(deny=[f"list:{file}"]), policy(deny=entries)
        assert listed.evaluate(asked).reason == written.evaluate(asked).reason

    check()


def test_a_deny_list_with_no_readable_line_is_not_taken_for_an_empty_one(guard_with, home):
    (home / "feed.txt").write_text("bad.example\n")
    guard = guard_with("mode: enforce\nallow: ['*']\ndeny: ['list:feed.txt']")
    (home / "feed.txt").write_text("<html>\n<h1>502 Bad Gateway</h1>\n")
    decision = guard.check("bash", {"command": "curl bad.example"})
    assert decision.blocked and "feed.txt: no line of it can be read" in decision.message


def test_a_deny_list_may_start_empty_but_not_become_so_unless_it_says_so(guard_with, home):
    def refusal(feed):
        (home / "feed.txt").write_text(feed)
        return guard.check("bash", {"command": "curl bad.example"}).message

    (home / "feed.txt").touch()
    guard = guard_with("mode: enforce\nallow: ['*']\ndeny: ['list:feed.txt']")
    assert refusal("") == ""
    assert "blocked-by-denylist" in refusal("bad.example\n")
    assert "feed.txt: it listed hosts and is now empty" in refusal("")
    assert refusal("# nothing today\n") == ""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_may_end_in_any_way(guard_with, home, line_end):
    (home / "feed.txt").write_bytes(line_end.join(["# a feed", "a.example", "b.example", ""]).encode())
    guard = guard_with("mode: enforce\nallow: ['*']\ndeny: ['list:feed.txt']")
    rule = guard.check("bash", {"command": "curl b.example"}).rulings[0].rule
    assert (rule.kind, rule.line) == ("deny", 3)
