"""The shipped rules, converted by pySigma and run over records that netguard wrote."""

import sqlite3

from sigma.backends.sqlite import sqliteBackend
from sigma.collection import SigmaCollection

from netguard.audit.event import Change, ChangeKind
from netguard.audit.log import Ending
from netguard.audit.series import Series
from netguard.model import Caller, Channel, Destination
from tests.audit.support import all_records, events, visit
from tests.support import netguard

MB = 1_000_000


def flat(value, path=""):
    if not isinstance(value, dict):
        return {path: str(value) if isinstance(value, list) else value}
    return {
        name: leaf for key, inner in value.items() for name, leaf in flat(inner, f"{path}.{key}".strip(".")).items()
    }


def upload(guard, host, size, days_later=0):
    opened = visit(guard, Destination(host, 443, channel=Channel.PROXY))
    started = all_records(guard.log.path.parent)[-1]["time"] + days_later * 86_400_000
    guard.log.record_endings([(Series(opened, Caller("proxy")), Ending(started, size, ended_ms=started))])


def test_each_rule_finds_its_case_and_no_near_miss(guard_with, home):
    policy = "allow: ['*.ok.example']\ndeny: [bad.example]\nmode: "
    guard_with(policy + "audit").log.note_policy()
    guard = guard_with(policy + "enforce")
    for command in (f"rm {home}/policy.yaml", "curl bad.example", "curl other.example", "curl a.ok.example"):
        guard.check("bash", {"command": command})
    upload(guard, "new.ok.example", 12 * MB)
    upload(guard, "small.ok.example", 2 * MB)
    upload(guard, "old.ok.example", 50 * MB, days_later=3)
    guard.log.record_change(Change(ChangeKind.INSTALL, agent="claude"))
    guard.log.record_change(Change(ChangeKind.UNINSTALL, agent="claude"))
    guard = guard_with(policy + "audit")
    visit(guard, "bad.example", precheck=True)
    visit(guard, "bad.example")

    rows = [flat(record) for record in all_records(home) + events(home)]
    columns = sorted(set().union(*rows))
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE logs ({', '.join(f'`{column}`' for column in columns)})")
    database.executemany(
        f"INSERT INTO logs VALUES ({','.join('?' * len(columns))})", [[*map(r.get, columns)] for r in rows]
    )
    rules = SigmaCollection.from_yaml(netguard("export", "--config", "sigma").stdout)
    found = {}
    for rule, query in zip(rules.rules, sqliteBackend().convert(rules), strict=True):
        condition = query.partition(" WHERE ")[2]
        found[rule.title] = [message for (message,) in database.execute(f"SELECT message FROM logs WHERE {condition}")]
    database.close()
    assert found == {
        "An agent tried to change netguard": ["netguard blocked (tampering)"],
        "An agent tried a denied destination": ["netguard blocked bad.example", "netguard logged bad.example"],
        "Enforcement was switched off": ["netguard was uninstalled", "netguard switched to audit mode"],
        "A large upload to a new host": ["netguard closed new.ok.example"],
    }
