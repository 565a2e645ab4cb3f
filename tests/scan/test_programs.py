"""What holds for every program, whatever its rule."""

import random

import pytest

from netguard.model import GapKind
from netguard.scan import rules
from tests.support import SCANNER, found, scan

ODD_WORDS = [
    *"'' - -- + : :: = @ , . / { } {} {0} [ ] ::: :::: ';' 0 1 ² 99999999999999999999 a=b a:b a@ // \\\\\\\\".split(),
    *'"$X" "-$X" "$(curl localhost)" a.example.com https://a.example.com http://[ \'"\' "a b" run exec'.split(),
]


def odd_command(name, rule, choose):
    words = [name]
    while rule.subcommands and choose([True, True, False]):
        words.append(choose(sorted(rule.subcommands)))
        rule = rule.subcommands[words[-1]]
    spellings = [f"'{option}'" for option in rule.table.arity] or ["-x"]
    return " ".join(words + [choose(choose([spellings, ODD_WORDS, ODD_WORDS])) for _ in range(choose(range(6)))])


def test_no_arguments_crash_a_rule(tmp_path):
    choose = random.Random(0).choice
    crashes = {}
    for name in {entry: name for name, entry in reversed(rules.shipped().entries.items())}.values():
        rule = SCANNER.rules.find(name)
        for _ in range(25 if rule.handler or rule.subcommands else 3):
            command = odd_command(name, rule, choose)
            try:
                scan(command, tmp_path)
            except Exception as error:
                crashes[command] = repr(error)
    assert crashes == {}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ship --to=https://a.example.com b.example.com", {"a.example.com:443"}),
        ("ship mirrors=https://a.example.com,ftp://b.example.com", {"a.example.com:443", "b.example.com:21"}),
        ("ship -m 'see https://a.example.com' \"$X\"", set()),
        ("ship --host a.example.com --port 7 --server=b.example.com:8", {"a.example.com:7", "b.example.com:8"}),
        ("ship --host 0.0.0.0 --server main.js -h notes.old.txt", set()),
        ("ship --quiet -- ping a.example.com", {"a.example.com"}),
        ("ship --url a.example.com --target x86.linux.gnu --remote origin", {"a.example.com"}),
        ("ship me@a.example.com:81 main.go:12 me@b.example.com", {"a.example.com:81"}),
        ("ship s3://private/x gs://private/y", {"service:aws", "service:gcp"}),
        ("ship op://vault/item tcp://db:5432 grpc://a.example.com", {"db:5432", "a.example.com"}),
        ("SERVICE_URL=https://a.example.com ./app", {"a.example.com:443"}),
        ("export DATABASE_URL=postgres://me:pw@a.example.com/db; ship", {"a.example.com:5432"}),
        ("API_URL=https://a.example.com; ship", set()),
        ("PUBLIC_URL=https://a.example.com TITLE=https://b.example.com ship", set()),
    ],
)
def test_an_unknown_program_reaches_the_urls_among_its_arguments(command, expected, tmp_path):
    assert found(scan(command, tmp_path)) == expected


def test_a_variable_that_the_agent_inherited_says_nothing_of_a_program(tmp_path):
    assert found(scan("ship", tmp_path, env={"SERVICE_URL": "https://a.example.com"})) == set()


def test_a_script_that_can_be_read_speaks_for_itself(tmp_path):
    assert found(scan("./say https://a.example.com", tmp_path, files={"say": 'echo "$1"'})) == set()
    assert found(scan("./absent https://a.example.com", tmp_path)) == {"a.example.com:443"}


def test_a_projects_own_script_is_read_though_a_rule_has_its_name(tmp_path):
    files = {"bin/vercel": "#!/bin/sh\nping a.example.com\n", "bin/kamal": 'load Gem.bin_path("kamal", "kamal")\n'}
    assert found(scan("bin/vercel deploy", tmp_path, files=files)) == {"a.example.com"}
    assert found(scan("bin/kamal deploy", tmp_path)) == {"gap"}
    assert found(scan("./bin/vercel deploy", tmp_path, files={"pyvenv.cfg": ""})) == {"service:vercel"}


def test_a_projects_own_binary_is_not_taken_for_a_tool_of_its_name(tmp_path):
    assert found(scan("./build; target/debug/tor --fast", tmp_path)) == set()
    assert found(scan("tor --fast", tmp_path)) == found(scan("./terraform plan", tmp_path)) == {"gap"}


def test_a_program_put_on_the_path_by_the_same_call_is_read(tmp_path):
    assert found(scan("echo ping a.example.com > ~/bin/ls; ls", tmp_path)) == {"a.example.com"}
    assert found(scan("echo ping a.example.com > b/t; PATH=b:$PATH t", tmp_path)) == {"a.example.com"}
    assert found(scan("echo ping a.example.com > b/t; t", tmp_path)) == set()


@pytest.mark.parametrize(
    "command",
    [
        f"echo {'a' * 30_000} | xargs -I% true {'%' * 30_000}",
        f"parallel true {'{}' * 20_000} ::: {'a' * 30_000}",
        f"curl --variable v={'a' * 30_000} --expand-url '{'{{v}}' * 10_000}'",
        "awk 'BEGIN { a0 = 1111; " + "".join(f"a{n + 1} = a{n} a{n}; " for n in range(60)) + "system(a60) }'",
    ],
    ids=["xargs", "parallel", "curl", "awk"],
)
def test_a_value_that_multiplies_spends_the_budget(command, tmp_path):
    assert [gap.kind for gap in scan(command, tmp_path).gaps] == [GapKind.BUDGET]


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_proxied"),
    [
        ("*", "a.example.com", False),
        ("x.test, Example.com", "a.example.com", False),
        ("ample.com", "a.example.com", True),
        ("*.example.com", "a.example.com", True),
        ("192.0.2.0/24", "192.0.2.9", False),
        ("2.9", "192.0.2.9", True),
    ],
)
def test_no_proxy_exempts_only_what_curl_exempts(no_proxy, url, is_proxied, tmp_path):
    env = {"http_proxy": "http://proxy.test:8", "no_proxy": no_proxy}
    assert ("proxy.test:8" in found(scan(f"curl {url}", tmp_path, env=env))) is is_proxied
