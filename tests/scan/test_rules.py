"""Users' own rule files, and the option parser that all rules feed."""

import re
from pathlib import Path

import pytest

from netguard.errors import InvalidPolicy
from netguard.model import Caller, ToolCall
from netguard.scan.options import ATTACHED, OptionTable, parse
from netguard.scan.rules import Rules
from netguard.scan.scanner import Scanner
from netguard.yamlfile import load
from tests.support import found

TABLE = OptionTable({"-o": 1, "--output": 1, "--outer": 0, "--pair": 2, "-p": ATTACHED}, abbreviations=True)


@pytest.fixture
def scan_with(tmp_path):
    def scan(rules, command):
        (tmp_path / "own.yaml").write_bytes(rules.encode())
        call = ToolCall(Caller("bash"), {"command": command}, str(tmp_path), {"HOME": str(tmp_path)})
        return found(Scanner(Rules([str(tmp_path / "own.yaml")])).scan(call))

    return scan


@pytest.mark.parametrize(
    ("line", "options", "operands"),
    [
        ("-svo f x", [("-s", ""), ("-v", ""), ("-o", "f")], ["x"]),
        ("x -sof y", [("-s", ""), ("-o", "f")], ["x", "y"]),
        ("--outp f --output=g", [("--output", "f"), ("--output", "g")], []),
        ("--out x", [("--out", "")], ["x"]),
        ("--pair a b c", [("--pair", "a"), ("--pair", "b")], ["c"]),
        ("-p x -psecret", [("-p", ""), ("-p", "secret")], ["x"]),
        ("-o -- - -- -o", [("-o", "--")], ["-", "-o"]),
        ("-o", [], []),
    ],
)
def test_options_are_read_as_getopt_reads_them(line, options, operands):
    parsed = parse(line.split(), TABLE)
    assert (parsed.options, parsed.operands) == (options, operands)


def test_the_rules_in_the_manual_do_what_their_examples_say(scan_with):
    manual = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
    text = "\n".join(re.findall(r"```yaml\n(# rules.*?)```", manual, re.S))
    claims = {command: claim for rule in load(text).values() for command, claim in rule["examples"].items()}
    assert len(claims) > 5
    assert {command: " ".join(sorted(scan_with(text, command))) or "nothing" for command in claims} == claims


def test_an_own_rule_replaces_the_shipped_one(scan_with):
    assert scan_with("", "ping a.example.com") == {"a.example.com"}
    assert scan_with("ping: {}", "ping a.example.com") == set()


def test_a_file_saved_on_windows_reads_the_same(scan_with):
    rules = "\ufeff\r\nShip:\r\n  operands: host\r\n\r\n  port: 7\r\n"
    assert scan_with(rules, "SHIP.exe a.example.com") == {"a.example.com:7"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("- ship", "own.yaml:1: a rule file maps program names"),
        ("a: {}\nship: {operand: url}", "own.yaml:2: ship: unknown key `operand`; did you mean `operands`?"),
        ("ship: {operands: hots}", "unknown role `hots`; did you mean `host`?"),
        ("ship: {values: [-a, -b]}", "`values` must be text, with spaces"),
        ("ship: {values: to}", "write the option `to` with its dashes"),
        ("ship: {options: --to}", "`options` must be a mapping"),
        ("ship: {options: {--to: [host]}}", "unknown role"),
        ("ship: url", "a rule is a mapping"),
        ("ship: {port: 70000}", "`port` must be a number up to 65535"),
        ("ship: {optionsEnd: first}", "`optionsEnd` must be a whole number"),
        ("ship: {style: posix}", "unknown `style` value `posix`; choose from getopt, pflag, words"),
        ("ship: {like: curll}", "unknown shipped rule `curll`; did you mean `curl`?"),
        ("ship: {handler: os.system}", "unknown handler `os.system`"),
        ("ship: {like: curl, operands: host}", "`operands` has no effect"),
        ("ship: {subcommands: {push: {prot: 1}}}", "ship push: unknown key `prot`"),
        ("ship: {}\nship: {}", "own.yaml:2: `ship` is repeated"),
        ("ship: {}\nboat ship: {}", "own.yaml:2: ship: this program has a rule already"),
        ("ship: {operands: url", "own.yaml:"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_place_and_cause(scan_with, rules, message):
    with pytest.raises(InvalidPolicy, match=re.escape(message)):
        scan_with(rules, "true")


def test_a_missing_rule_file_is_named(tmp_path):
    with pytest.raises(InvalidPolicy, match=r"none\.yaml: cannot read this rule file: No such file"):
        Scanner(Rules([str(tmp_path / "none.yaml")]))
