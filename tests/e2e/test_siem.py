"""Three machines' spools, through real rsyslog into real OpenSearch, with the configurations that netguard ships."""

import contextlib
import http.server
import json
import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import httpx
import pytest

from netguard import Guard
from netguard.audit import ocsf
from netguard.audit.event import Change, ChangeKind
from netguard.audit.log import Ending
from netguard.audit.series import Series
from netguard.model import ANY_PORT, Caller, Channel, Connection, Destination, Gap, GapKind, Process
from netguard.report.opensearch import PAGE
from tests.audit.support import HOUR, SPOOL, T0, all_records, dsh_line, events, files, visit
from tests.e2e.browser import comparable, options_of
from tests.support import netguard

NOBODY = 65534
POLICY = """
allow: ['**.example.com', 'registry:go']
deny: [bad.example]
ask: [maybe.example]
log: {maxSegmentBytes: 400000}
"""
COMMON = [
    *("docs.example.com", "bad.example", "maybe.example", "a_b.example.org", "192.0.2.9", "2001:db8::1"),
    *(Destination("registry:go"), Destination("any.example.org", ANY_PORT), Gap(GapKind.PARSE_ERROR)),
]


def wait_for(what, condition, seconds=150):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.HTTPError, KeyError):
            if condition():
                return
        time.sleep(0.3)
    pytest.fail(f"gave up waiting for {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Store:
    def __init__(self, folder):
        self.prefix = Path(os.environ["NETGUARD_E2E_TOOLS"], "siem", "opensearch")
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        shutil.copytree(self.prefix / "libexec/opensearch/config", folder / "config")
        for path in (folder, *folder.rglob("*")):
            os.chown(path, NOBODY, NOBODY)

    def start(self):
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        env = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": self.prefix / "lib/jvm",
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_PATH_CONF": self.folder / "config",
            "OPENSEARCH_TMPDIR": self.folder,
        }
        command = [self.prefix / "libexec/opensearch/bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        self.process = subprocess.Popen(command, env=env, cwd=self.folder, user=NOBODY, group=NOBODY, extra_groups=[])
        wait_for("OpenSearch", lambda: httpx.get(f"{self.url}/_cluster/health").json()["status"] != "red")

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)

    def count(self):
        httpx.post(f"{self.url}/netguard*/_refresh")
        return httpx.get(f"{self.url}/netguard*/_count").json()["count"]


@pytest.fixture
def store():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        store = Store(Path(folder))
        try:
            store.start()
            template = json.loads(netguard("export", "--config", "opensearch").stdout)
            httpx.put(f"{store.url}/_index_template/netguard", json=template, timeout=60).raise_for_status()
            yield store
        finally:
            store.stop()


class Machine:
    def __init__(self, home, mode, port):
        self.home, self.process = home, None
        home.mkdir(parents=True)
        (home / "policy.yaml").write_text(f"{POLICY}mode: {mode}\nfleet: {{installUid: {home.name}}}")
        self.guard = Guard.load(env={"NETGUARD_HOME": str(home)})
        self.choose = random.Random(home.name)
        shipped = netguard("export", "--config", "rsyslog", "--spool", home / SPOOL).stdout
        (home / "rsyslog.conf").write_text(shipped.replace('"9200"', f'"{port}"'))

    def work(self):
        for _ in range(10):
            who = {"session": f"s{self.choose.randrange(9)}", "tool": self.choose.choice(["bash", "fetch"])}
            rare = [f"host{self.choose.randrange(10**6)}.example" for _ in range(30)]
            visit(self.guard, *COMMON, *rare, at=T0 + self.choose.randrange(72 * HOUR), **who)
        visit(self.guard, "docs.example.com", at=T0, precheck=True)
        tunnel = Destination("in.example.com", 443, channel=Channel.PROXY)
        caller = Caller("run", "run", cwd=str(self.home), program="git", process=Process(7, "/usr/bin/git", ("sh",)))
        with mock.patch.object(ocsf, "now", lambda: T0):
            opened = self.guard.decide([Connection(tunnel, ("10.0.0.1",))], caller)
            self.guard.log.record_endings([(Series(opened, caller), Ending(T0, 700, 5))])
            self.guard.log.record_change(Change(ChangeKind.APPROVAL, ("maybe.example:443",), scope="session"))

    @property
    def written(self):
        return sum(len(file.read_bytes().splitlines()) for file in self.home.glob("*.jsonl*"))

    def start_shipping(self):
        rsyslogd = shutil.which("rsyslogd", path=f"{os.environ['PATH']}:/usr/sbin")
        env = {"RUNTIME_DIRECTORY": tempfile.mkdtemp(dir=self.home)}
        self.process = subprocess.Popen([rsyslogd, "-n", "-iNONE", "-f", self.home / "rsyslog.conf"], env=env)

    def stop_shipping(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)


@pytest.fixture
def fleet(store, tmp_path):
    modes = {"one": "audit", "two": "enforce", "three": "enforce"}
    machines = [Machine(tmp_path / "fleet" / name, mode, store.port) for name, mode in modes.items()]
    yield machines
    for machine in machines:
        machine.stop_shipping()


def test_the_cluster_gives_the_same_figures_as_the_spools(store, fleet, browser, tmp_path):
    def arrived():
        return store.count() == sum(machine.written for machine in fleet)

    inherited = [dsh_line("old.example", 17, reason="blocked-by-allowlist", decision_id=f"d{n}") for n in range(3)]
    (fleet[0].home / SPOOL).write_text("".join(inherited))
    for machine in fleet:
        machine.start_shipping()
        machine.work()
    wait_for("the first records", arrived)

    store.stop()
    fleet[2].stop_shipping()
    for machine in fleet:
        machine.work()
    time.sleep(1)  # so that it is stopped with a batch in hand
    fleet[1].stop_shipping()
    fleet[1].start_shipping()
    fleet[2].start_shipping()
    store.start()
    for machine in fleet:
        machine.work()
    fleet[0].guard.log.checkpoint()  # a heartbeat, which the second machine never sends
    policy = fleet[2].home / "policy.yaml"
    policy.write_text(policy.read_text().replace("mode: enforce", "mode: audit"))
    Guard.load(env={"NETGUARD_HOME": str(fleet[2].home)}).log.note_policy()
    wait_for("all records", arrived)
    assert all(len(files(machine.home)) >= 4 for machine in fleet)

    def report(*options):
        local, remote = (netguard("report", *options, *source) for source in sources)
        assert (remote.returncode, remote.stderr) == (0, local.stderr) and remote.stdout == local.stdout
        return remote.stdout

    sources = [("--spool", tmp_path / "fleet"), ("--opensearch", store.url)]
    (tmp_path / "new.yaml").write_text("allow: [docs.example.com/api, maybe.example, any.example.org:443]")
    everything = json.loads(report("--json"))
    assert everything["decisions"] == 9 * 391 + 3 and len(everything["by_destination"]) > PAGE
    machines = [(machine["name"], machine["mode"], machine["silent"]) for machine in everything["machines"]]
    assert machines == [
        ("d1", None, True),
        ("one", "audit", False),
        ("three", "audit", False),
        ("two", "enforce", True),
    ]
    assert re.search(r"^two +enforce .* SILENT$", report(), re.M) and everything["bytes_out"] == {
        "in.example.com": 6300
    }
    assert json.loads(report("--json", "--program", "git", "--project", fleet[0].home))["decisions"] == 3
    window = ("--since", "2026-05-29T10:00Z", "--until", "2026-05-31T00:00Z")
    assert 0 < json.loads(report("--json", *window, "--device", "TWO"))["decisions"] < 3 * 391
    assert json.loads(report("--json", "--session", "s3", "--session", "s", "--verdict", "denied"))["denied"] > 3
    assert re.search(r"^  - 'maybe.example:443' +# a person approved it", report("--suggest"), re.M)
    assert json.loads(report("--json", "--against", tmp_path / "new.yaml"))["cannot_tell"] == 90
    local, remote = (netguard("report", "--html", "/dev/stdout", *source).stdout for source in sources)
    assert "maybe.example" in remote and remote.splitlines() == local.splitlines()
    (page := tmp_path / "fleet.html").write_text(remote)
    for selection in (
        {"session": "s3", "verdict": "stopped"},
        {"since": "2026-05-29T10:00Z", "until": "2026-05-31T00:00Z", "device": "two", "host": "*.example.com"},
        {"program": "git", "project": fleet[0].home},
    ):
        browser.open(page, selection)
        assert browser.figures() == comparable(json.loads(report("--json", *options_of(selection))))
    assert arrived()


class Reluctant(http.server.BaseHTTPRequestHandler):
    """Turns each record away once, as a store does whose shards are still starting."""

    def do_POST(self):
        lines = [json.loads(line) for line in self.rfile.read(int(self.headers["Content-Length"])).splitlines()]
        items = []
        for action, record in zip(lines[::2], lines[1::2], strict=True):
            offers = self.server.offers.setdefault(action["create"]["_id"], [])
            offers.append(record)
            refusal = {"status": 503, "error": {"type": "unavailable_shards_exception", "reason": "starting"}}
            items.append({"create": {**action["create"], **(refusal if len(offers) == 1 else {"status": 201})}})
        self.do_GET({"errors": any("error" in item["create"] for item in items), "items": items})

    def do_GET(self, answer=None):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer or {"version": {"number": "7.10.2"}}).encode())


def test_rsyslog_sends_again_what_the_store_turned_away(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Reluctant) as server:
        server.offers = {}
        threading.Thread(target=server.serve_forever).start()
        machine = Machine(tmp_path / "one", "audit", server.server_port)
        try:
            visit(machine.guard, *COMMON)
            machine.start_shipping()
            wait_for("second offers", lambda: sum(map(len, list(server.offers.values()))) >= 2 * machine.written, 60)
        finally:
            machine.stop_shipping()
            server.shutdown()
    written = all_records(machine.home) + events(machine.home)
    assert server.offers == {record["metadata"]["uid"]: [record, record] for record in written}
