import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.audit.support import HOUR, SPOOL, T0, visit
from tests.support import netguard, records

FIELDS = ("destination", "reason", "rule", "tool", "session", "agent", "device")


def markup(field):
    return f"{field}\"'></script></td><img src=x onerror=alert(1)><marquee>{{{{7*7}}}}&amp;"


def test_the_dashboard_in_chromium(guard_with, home):
    guard = guard_with("allow: [a.example]")
    visit(guard, *["a.example"] * 20, *["c.example"] * 9, at=T0 - 240 * HOUR)
    visit(guard, *["b.example"] * 10, at=T0)
    hostile = records(home)[-1] | {
        "dst_endpoint": {"name": markup("destination")},
        "status_code": markup("reason"),
        "firewall_rule": {"uid": markup("rule")},
        "actor": {"app_name": markup("agent"), "session": {"uid": markup("session")}},
        "device": {"name": markup("device")},
    }
    hostile["unmapped"]["netguard"]["tool"] = markup("tool")
    with (home / SPOOL).open("a") as spool:
        print(json.dumps(hostile), file=spool)
    page = home / "report.html"
    filters = ("--tool", "bash", "--tool", markup("tool"), "--tool", markup("filter"))
    assert netguard("report", "--html", page, *filters).returncode == 0

    tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "siem")
    command = ["node", Path(__file__).with_name("dashboard.mjs"), tools, shutil.which("chromium"), page.as_uri()]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    odd = markup("destination")
    assert (seen["requests"], seen["complaints"], seen["injected"]) == ([page.as_uri()], [], 0)
    assert [field for field in (*FIELDS, "filter") if markup(field) not in seen["text"]] == []
    assert seen["bars"] == 81
    assert seen["newHosts"] == ["b.example", odd]
    assert seen["atFirst"] == ["a.example", "b.example", "c.example", odd]
    assert seen["byDenied"] == ["b.example", "c.example", odd, "a.example"]
    assert seen["byName"] == ["a.example", "b.example", "c.example", odd]
    assert seen["filtered"] == ["b.example"]
