"""A URL that an unknown program would show is shown by a known one, unless its rule says that it is only text."""

import pytest

from netguard import shipped
from netguard.scan import rules
from tests.support import found, scan

URL = "https://hidden.example.com/x"
# Where a URL may stand that a rule does not expect: as any operand, or beside an option of a later version.
PLACES = [URL, f"one two {URL}", f"--later-option 1 {URL}", f"--later-option={URL}"]


def commands(words, rule, seen):
    """Each rule and subcommand once, under its first name; and a subcommand that the rule does not list."""
    if id(rule) in seen:
        return
    seen.add(id(rule))
    if rule.subcommands and "*" not in rule.subcommands:
        yield f"{words} unlisted", rule
    elif not rule.subcommands:
        yield words, rule
    for name, inner in rule.subcommands.items():
        yield from commands(f"{words} {'any' if name == '*' else name}", inner, seen)


def calls_it_text(rule):
    return rule.other_urls == "text" or not {"skip", "skip...", "changed...", "line", "shell"}.isdisjoint(
        rule.operand_roles
    )


@pytest.mark.parametrize("file", shipped.files("programs/*"), ids=lambda file: file.stem)
def test_every_rule_and_subcommand_shows_a_url_that_it_does_not_call_text(file, tmp_path):
    hidden, seen = [], set()
    for name in (name for name, entry in rules.shipped().entries.items() if entry.file == file):
        for words, rule in commands(name, rules.shipped_rule(name), seen):
            for command in () if calls_it_text(rule) else (f"env {words} {place}" for place in PLACES):
                targets = found(scan(command, tmp_path))
                is_shown = any(target.startswith("hidden.example.com") for target in targets)
                if not is_shown and not (rule.other_urls == "fallback" and targets):
                    hidden.append(command)
    assert seen
    assert hidden == []


@pytest.mark.parametrize(
    "command",
    [
        f"dnf in {URL}",
        f"jj git clone --depth 1 {URL}",
        f"git clone --later-option 1 {URL}",
        f"docker plugin install {URL}",
        f"sudo telnet --later-option 1 {URL}",
    ],
)
def test_a_subcommand_or_option_that_a_rule_lacks_hides_no_url(command, tmp_path):
    assert "hidden.example.com:443" in found(scan(command, tmp_path))


def test_an_option_that_a_rule_lacks_hides_no_subcommand(tmp_path):
    assert found(scan("apt-get --later-option 1 --another 2 install jq", tmp_path)) == {"registry:apt"}
    assert found(scan("apt-get --later-flag remove jq", tmp_path)) == set()
