import os

import pytest

from netguard import InvalidPolicy
from netguard.model import Destination, Mode
from netguard.policy.loading import load_policy
from tests.policy.support import Asked

PLAIN = """\
mode: enforce
allow: ['**.github.com', 'pkgs.example.com:443']
deny: ['*.internal.example']
spoolPath: /var/log/dsh/netguard.ocsf.jsonl
shell: {enabled: true, readTextHosts: false}
"""
ROW = "- id: dsh-netguard\n  config:\n" + "".join(f"    {line}\n" for line in PLAIN.splitlines())


@pytest.fixture
def load(home):
    def write_and_load(source):
        (home / "policy.yaml").write_bytes(source if isinstance(source, bytes) else source.encode())
        return load_policy()

    return write_and_load


@pytest.mark.parametrize(
    "source",
    [
        ROW,
        f"- id: other\n  config: !!js/function 'process.exit()'\n{ROW}",
        f"{ROW}- id: other\n  config: {{watch: [{{id: dsh-netguard, config: {{mode: audit}}}}]}}\n",
        "- insert:\n" + "".join(f"    {line}\n" for line in ROW.splitlines()),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f"---\n\n{PLAIN.replace('enforce', 'Enforce').replace('true', 'yes')}\nask:\n\n",
    ],
)
def test_other_ways_to_save_a_policy_give_the_same_one(load, source):
    assert load(source).config == load(PLAIN).config


def test_no_policy_means_audit_and_empty_lists():
    assert (load_policy().mode, load_policy().config.allow) == (Mode.AUDIT, ())


def test_a_named_policy_must_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("NETGUARD_POLICY", str(tmp_path / "missing.yaml"))
    with pytest.raises(InvalidPolicy, match=r"missing\.yaml: No such file"):
        load_policy()


def test_a_fifo_is_refused_without_waiting(home):
    os.mkfifo(home / "policy.yaml")
    with pytest.raises(InvalidPolicy, match="not a regular file"):
        load_policy()


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mode: audit\nalow: [a.example]", "policy.yaml:2: alow: unknown key; did you mean `allow`?"),
        ("fetch:\n  timeoutMS: 3", "policy.yaml:2: fetch.timeoutMS: unknown key; did you mean `timeoutMs`?"),
        ("allow: []\nallow: []", "policy.yaml:2: `allow` is repeated"),
        ("mode: block", "'audit' or 'enforce'"),
        ("allow: a.example", "must be a list"),
        ("allow:\n  - *.example.com", "policy.yaml:2: YAML reads a leading `*` as an alias"),
        ("spoolPath: log.jsonl", "write an absolute path"),
        ("mode: !!js process.env.MODE", "does not run `!!js`"),
        ("- a.example", "a policy is a mapping"),
        (
            "allow:\n- a.example\n- https://docs.example.com/",
            "policy.yaml:3: allow[1]: a URL is no pattern; write `docs.example.com`",
        ),
        ("allow: ['me:pw@example.com']", "write `example.com`"),
        ("allow: ['::1']", "write `[::1]`"),
        ("allow: ['*.com']", "anyone can register"),
        ("allow: ['**.co.uk']", "anyone can register"),
        ("allow: ['git*.com']", "anyone can register"),
        ("allow: ['example.*']", "anyone can register"),
        ("", "it is empty"),
        ("# mode: enforce\n", "it is empty"),
        ("allow: [{host: a.example, until: }]", "allow[0].until: has no value"),
        ("allow: [{host: a.example, untill: 2030-01-01}]", "did you mean `until`?"),
        ("allow: [{host: a.example, until: 03/04/2030}]", "may be 2030-03-04 or 2030-04-03"),
        ("allow: [{host: a.example, until: March}]", "not a whole date"),
        ("allow: [{host: a.example, until: '1 March 2027 17:00 IST'}]", "the zone `IST`"),
        (f"allow: [{{host: a.example, until: '2027-03-01 17:{'9' * 40}'}}]", "not a whole date"),
        ("allow: [{host: a.example, project: src}]", "write an absolute path"),
        ("allow: [{host: a.example, methods: []}]", "is empty"),
        ("allow: [{host: a.example, methods: GET POST}]", "not one HTTP method"),
        ("allow: [{host: a.example, enforce: true}]", "belongs to a deny entry"),
        ("allow: [{until: 2030-01-01}]", "either `host` or `command`"),
        ("allow:\n- service: aws", "write `service:aws`"),
        ("allow: ['service:asw']", "did you mean `service:aws`?"),
        ("allow:\n-\n- a.example", "no empty `-` line"),
        ("deny: ['list:missing.txt']", "missing.txt: No such file"),
        ("search: {providers: [{nme: exa}]}", "search.providers[0]"),
        ("allow: [169.254.169.254]", "no entry can allow"),
        ("allowPrivateAddresses: [169.254.0.0/16]", "no entry can allow"),
        ("allow: [a.example]\ndeny: ['*']", "no allow entry could ever match"),
        ("allow: ['a.example:70000']", "not a port"),
        ("mode:\nallow: []", "mode: has no value"),
        ("shell:\n\tenabled: true", "a tab indents"),
        ("mode:\xa0enforce\nallow: []", "no-break space"),
        ("```yaml\nmode: enforce\n```", "Markdown fence"),
        ("allow: [10.0.0.1/8]", "write `10.0.0.0/8`"),
        ("allow: ['10.0.*.*']", "write a block"),
        ("allow: [.example.com]", "write `**.example.com`"),
        ("allow: ['example.com/org/*']", "takes no wildcard"),
        ("allow: ['registry:pipy']", "did you mean `registry:pypi`?"),
        ("allow: ['pack:gthub']", "did you mean `pack:github`?"),
        (f"allow: ['{'{a,b}' * 40}.example.com']", "limit of 1000 alternatives"),
        (BOMB, "with aliases expanded"),
        ("allow: " + "[" * 100_000, "nest"),
        ("allow: " + "[" * 100 + "]" * 100, "nested deeper than the limit"),
        (b"mode: \xe9", "not UTF-8"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_error_says_where_what_and_the_fix(load, source, message):
    with pytest.raises(InvalidPolicy) as error:
        load(source)
    assert message in str(error.value)


def test_a_hundred_thousand_rules_load_and_match(load):
    policy = load("allow:\n" + "".join(f"- h{n}.example.com\n" for n in range(100_000)))
    assert str(Asked(policy).evaluate(Destination("h99999.example.com", 443)).rule) == "allow:h99999.example.com"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("deny: [“a.example”]", "typographic"),
        ("deny: [a–b.example]", "typographic"),
        ("allow:\n- [::1]:80", "in quotes"),
        ("allow: ['fe80::/10']", "no entry can allow"),
        ("allow: [192.168.1.0/255.255.255.0]", "CIDR block such as"),
        ("allow: ['git@git.example:acme/app']", "write `git.example/acme/app`"),
        ("allow: ['bü*.example.com']", "ASCII letters"),
        (r'spoolPath: "/logs\01"', "single quotes"),
    ],
)
def test_a_setting_that_could_never_work_is_refused(load, source, said):
    with pytest.raises(InvalidPolicy, match=said):
        load(source)
