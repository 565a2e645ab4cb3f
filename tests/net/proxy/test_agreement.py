"""Laws across the layers."""

import contextlib
import json
import random

from hypothesis import given
from hypothesis import strategies as st

from netguard import Guard, NetguardError, Web
from netguard.resident.service import Service
from netguard.resident.wire import Request
from tests.lab import servers
from tests.lab.servers import read_until
from tests.support import records

ALLOW = ["a.example.com", "*.b.example.com:443", "eu-*.example.com", "**.c.example.com:8000-8999"]
MORE = "deny: ['x.b.example.com', 'eu-2.example.com:443']\n"
HOSTS = [f"{name}.example.com" for name in ("a", "b", "w.b", "x.b", "eu-1", "eu-2", "c", "w.c", "z")] + ["10.9.9.9"]


def spellings(host):
    wide = "".join(chr(ord(character) + 0xFEE0) if character.isalpha() else character for character in host)
    return [host, host.upper(), f"{host}.", wide, host.replace(".", "。"), f"%{ord(host[0]):x}{host[1:]}"]


def verdict(record):
    return record["unmapped"]["netguard"]["verdict"], record.get("status_code"), record.get("firewall_rule")


def test_all_spellings_of_a_host_get_one_verdict(guard_with):
    guard = guard_with(f"mode: enforce\nallow: {ALLOW}\n{MORE}")

    @given(st.sampled_from(HOSTS), st.sampled_from([443, 8443]))
    def check(host, port):
        urls = [f"https://{spelling}:{port}/" for spelling in spellings(host)]
        calls = [("web_fetch", {"url": url}) for url in urls] + [("bash", {"command": f"curl {url}"}) for url in urls]
        assert len({(one.verdict, one.reason, one.rule) for call in calls for one in guard.check(*call).rulings}) == 1

    check()


def test_hook_api_fetch_and_proxy_agree(lab, home, tmp_path):
    lab.policy(*ALLOW, more=MORE)
    (home / "policy.yaml").write_text((lab.state / "policy.yaml").read_text())
    for port in (443, 8443):
        lab.serve(servers.web(), port=port)
    proxy, guard, service, chance = lab.proxy().port, Guard.load(), Service(), random.Random(0)
    env, seen = {"HOME": str(tmp_path), "NETGUARD_HOME": str(home)}, set()
    for host, port in [(host, port) for host in HOSTS[:-1] for port in (443, 8443)]:
        authority = f"{chance.choice(spellings(host)[:3])}:{port}"
        url = f"https://{authority}/"
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": f"curl {url}"}}
        service.answer(Request(json.dumps(payload).encode(), str(tmp_path), env, "claude", ""))
        guard.check("python", {"code": f"import httpx; httpx.get('{url}')"})
        with contextlib.suppress(NetguardError):
            Web(guard, resolver=lambda name: []).fetch(url)
        (client := lab.connect(proxy)).sendall(f"CONNECT {authority} HTTP/1.1\r\n\r\n".encode())
        read_until(client, b"\r\n\r\n")
        local, proxied = ([r for r in each if r["activity_id"] in (1, 5)] for each in (records(home), lab.records()))
        verdicts = [verdict(record) for record in (*local[-3:], proxied[-1])]
        assert len(local) == 3 * len(proxied)
        assert verdicts == verdicts[:1] * 4, url
        seen.add(verdicts[0][1])
    assert seen == {None, "blocked-by-allowlist", "blocked-by-denylist"}
