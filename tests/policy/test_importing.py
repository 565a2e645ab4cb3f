import json

import pytest

from netguard import NetguardError
from netguard.policy import importing

WORKFLOW = """\
jobs:
  build:
    steps:
      - uses: step-security/harden-runner@v2
        with:
          egress-policy: block
          allowed-endpoints: >
            a.example:443
            *.b.example:443
"""
CODEX = """\
model = "some-model"
[permissions.work.network]
enabled = true
allow_local_binding = true
[permissions.work.network.domains]
"a.example" = "allow"
"**.b.example" = "allow"
"bad.b.example" = "deny"
"""
CLAUDE = {
    "permissions": {
        "allow": ["WebFetch(domain:a.example)", "Bash(curl -H 's3cr3t':*)", "WebSearch"],
        "deny": ["WebFetch(domain:bad.example)"],
    },
    "sandbox": {"network": {"allowedDomains": ["*.b.example"], "allowUnixSockets": ["/run/x.sock"]}},
}
SQUID = """\
acl good dstdomain .a.example b.example
acl bad dstdomain bad.a.example
acl odd dstdom_regex ^x
http_access deny bad
http_access allow good
"""


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize(
    ("text", "allow", "deny", "left_out"),
    [
        ("a.example\n\n# ours\nhttps://b.example/\n", ["a.example", "b.example"], [], []),
        ("a.example, b.example\n*.com\n", ["a.example", "b.example"], [], ["*.com"]),
        ("a.example,allow\nb.example,Block\nDENY c.example\n", ["a.example"], [], ["`allow`", "line 2", "line 3"]),
        ('// ours\n{"network": {"allowedDomains": ["a.example",]}}', ["a.example"], [], []),
        (CODEX.replace("\n", "\r"), ["a.example", "**.b.example"], ["bad.b.example"], ["allow_local_binding"]),
        ("- a.example\n- {command: make}\n", ["a.example", {"command": "make"}], [], []),
        ("- a.example\n- b.example\n", ["a.example", "b.example"], [], []),
        (".a.example\nb.example\n", ["**.a.example", "b.example"], [], []),
        (SQUID, ["**.a.example", "b.example"], ["bad.a.example"], ["dstdom_regex"]),
        (SQUID.replace("allow good", "deny !good"), ["**.a.example", "b.example"], ["bad.a.example"], ["odd"]),
        (SQUID.replace("deny bad", "allow good !bad"), ["**.a.example", "b.example"], ["bad.a.example"], ["odd"]),
        (SQUID.replace("http_access deny", "cache deny"), ["**.a.example", "b.example"], [], ["`bad`", "odd"]),
        ("acl good dstdomain a.example\n", ["a.example"], [], []),
        ("allow: ['*.a.example']\ndeny: [b.a.example]\nask: [c.example]", ["*.a.example"], ["b.a.example"], ["`ask`"]),
        ("a.example:443 b.example:80\n", ["a.example:443", "b.example:80"], [], []),
        (WORKFLOW, ["a.example:443", "*.b.example:443"], [], []),
        ("127.0.0.1 localhost\n10.0.0.5 a.example b.example\n", ["a.example", "b.example"], [], []),
        (
            json.dumps(CLAUDE),
            ["a.example", "*.b.example"],
            ["bad.example"],
            ["WebSearch", "about tools", "UnixSockets"],
        ),
        (
            '{"network": {"allowedDomains": ["a.example"], "deniedDomains": ["*"]}}',
            ["a.example"],
            [],
            ["denied already"],
        ),
        (CODEX, ["a.example", "**.b.example"], ["bad.b.example"], ["allow_local_binding"]),
        ('[experimental_network]\nallowed_domains = ["a.example"]\n', ["a.example"], [], []),
        ("allow:\n- a.example\n- {command: aws s3 ls}\n", ["a.example", {"command": "aws s3 ls"}], [], []),
        ("# nothing to suggest\nallow:\n# - held.example\n", [], [], []),
    ],
)
def test_each_format_loads_and_names_what_it_leaves(save, text, allow, deny, left_out):
    imported = importing.read(save(text), "allow")
    assert imported.entries == {"allow": allow, "deny": deny}
    assert len(imported.left_out) == len(left_out)
    assert all(word in said for word, said in zip(left_out, imported.left_out, strict=True))
    assert "s3cr3t" not in str(imported)


def test_what_squid_allows_is_not_denied():
    assert importing.read(SQUID.encode(), "deny").entries == {"allow": [], "deny": ["bad.a.example"]}


def test_a_hosts_file_can_be_denied():
    assert importing.read(b"0.0.0.0 a.example\n", "deny").entries["deny"] == ["a.example"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (b"", "nothing on stdin"),
        (b'{"theme": "dark"}', "found no host"),
        (b"allow:\n- [a", "stdin:"),
        (b"hi there", "no dot"),
        (f"```toml\n{CODEX}```\n".encode(), "stdin:1: this looks like a settings file"),
        (CODEX.replace("true", "yes").encode(), "not valid JSON, TOML or YAML"),
        (WORKFLOW.replace("  ", "\t").encode(), "not valid JSON, TOML or YAML"),
        (b'{"network": {\n"deniedDomains": ["a.example"\n', "not valid JSON, TOML or YAML"),
    ],
)
def test_other_input_is_an_error(source, said):
    with pytest.raises(NetguardError, match=said):
        importing.read(source, "allow")
