import contextlib
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from netguard import descriptors, paths
from netguard.harness import boot, project_variables
from netguard.resident import launch, server, transport, wire
from netguard.resident.service import Service
from tests.harness.payloads import POLICY, objection, shell
from tests.support import netguard, records

ALLOWED, DENIED = "curl https://github.com", "curl https://db.internal.example"


@pytest.fixture(autouse=True)
def residents_on(home, monkeypatch):
    monkeypatch.delenv("NETGUARD_RESIDENT")
    (home / "policy.yaml").write_text(POLICY)
    here = os.getcwd()
    yield
    server.stop({"NETGUARD_HOME": str(home)})
    os.chdir(here)


def verb(command, *arguments, argv=None, env=(), at=None, **more):
    """Returns only once the pipes are closed, so it also shows that a resident lets go of them."""
    done = subprocess.run(
        [*(argv or boot.command("hook")), *arguments],
        input=shell(command, **more).encode(),
        capture_output=True,
        env={**os.environ, **dict(env)},
        cwd=at,
        timeout=90,
    )
    assert done.returncode == 0, done.stderr
    return (objection(done.stdout) or [None])[0]


def pid(home):
    (path,) = (home / "resident").glob("*.sock")
    with contextlib.closing(transport.connect(str(path), 5)) as connection:
        return struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def call_ids(home):
    return sorted(record["unmapped"]["netguard"]["call_id"] for record in records(home))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_gone(process):
    try:
        return ") Z" in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return True


def test_one_private_resident_serves_both_forms_of_the_hook_until_stopped(home):
    assert verb(ALLOWED, env={"MY_TOKEN": "s3cret"}) is None
    first = pid(home)
    assert objection(netguard("hook", stdin=shell(DENIED)).stdout)[0] == "deny"
    assert pid(home) == first
    assert {path.stat().st_mode & 0o077 for path in [home / "resident", *(home / "resident").iterdir()]} == {0}
    assert b"s3cret" not in Path(f"/proc/{first}/environ").read_bytes()
    assert "Stopped" in netguard("stop").stdout
    wait_until(lambda: is_gone(first))
    assert "No resident" in netguard("stop").stdout


def test_it_can_be_turned_off(home):
    assert verb(DENIED, env={"NETGUARD_RESIDENT": "0"}) == "deny"
    assert not (home / "resident").exists()


def test_each_call_brings_its_own_folder_variables_policy_and_key(home, tmp_path):
    assert [verb("curl https://$H", env={"H": host}) for host in ("github.com", "a.example")] == [None, "deny"]
    first = pid(home)
    (tmp_path / ".netguard.yml").write_text("v: 1\naddDeny: [github.com]\n")
    assert [verb(ALLOWED, cwd=tmp_path), verb(ALLOWED)] == ["deny", None]
    (tmp_path / "own.yaml").write_text("mode: enforce\nallow: [a.example]\nhmacKey: {source: env, variable: K}\n")
    own = {"NETGUARD_POLICY": "own.yaml"}
    keys = [{"K": "one" * 16}, {"K": "two" * 16}, {}]
    assert [verb("curl a.example", env=own | key, at=tmp_path) for key in keys] == [None, None, "deny"]
    assert len({record["unmapped"]["netguard"]["key_id"] for record in records(home)[-2:]}) == 2
    assert pid(home) == first


def test_each_home_has_its_own_policy_and_log_however_long_its_path(tmp_path, monkeypatch):
    monkeypatch.delenv("NETGUARD_HOME")
    for name, expected in (("enforce", "deny"), ("audit", None)):
        monkeypatch.setenv("HOME", str(tmp_path / f"{name} {'x' * 120}"))
        paths.write_atomically(paths.default_policy_path(), f"mode: {name}".encode())
        try:
            assert [verb(DENIED), verb(DENIED)] == [expected, expected]
            assert len(records(paths.state_dir())) == 2
            assert pid(paths.state_dir())
        finally:
            server.stop(os.environ)


def test_a_policy_edit_holds_on_the_very_next_call(home):
    answers = [verb(ALLOWED)]
    for text in (POLICY.replace("github", "gitlab"), POLICY, "mode: [", POLICY):
        (home / "policy.yaml").write_text(text)
        answers.append(verb(ALLOWED))
    assert answers == [None, "deny", None, "deny", None]


@pytest.mark.parametrize("folder", ["site-packages", "my clone"])
def test_an_upgrade_holds_on_the_very_next_call(folder, home, tmp_path):
    copy = shutil.copytree(Path(boot.__file__).parents[1], tmp_path / folder / "netguard")
    argv = [sys.executable, "-I", "-S", str(copy / "harness/boot.py"), "hook"]
    verb(ALLOWED, argv=argv)
    old = pid(home)
    with (copy / "__init__.py").open("a") as file:
        file.write('__version__ = "99.0"\n')
    verb(ALLOWED, argv=argv)
    assert [record["metadata"]["product"]["version"] == "99.0" for record in records(home)] == [False, True]
    wait_until(lambda: is_gone(old))


@pytest.mark.parametrize("kill_after", [None, 8], ids=["cold", "killed"])
def test_64_hooks_at_once_get_right_answers_and_one_record_each(home, kill_after):
    commands = {f"call-{n:02}": DENIED if n % 2 else ALLOWED for n in range(64)}
    log = home / "decisions.ocsf.jsonl"
    with ThreadPoolExecutor(64) as pool:
        answers = [pool.submit(verb, command, call_id=name) for name, command in commands.items()]
        if kill_after:
            wait_until(lambda: log.exists() and log.read_bytes().count(b"\n") >= kill_after)
            os.kill(pid(home), signal.SIGKILL)
    assert [answer.result() for answer in answers] == [None, "deny"] * 32
    assert call_ids(home) == list(commands)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_resident_that_dies_before_its_reply_leaves_one_record(home, recorded):
    path = Path(transport.address(os.environ))
    path.parent.mkdir(0o700)

    def die(request):
        if recorded:
            Service().answer(request)
        path.unlink()

    os.chdir(path.parent)
    with socket.create_server(path.name, family=socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as pool:
        serving = server.Server(listener, die)
        pool.submit(serving.serve)
        try:
            assert verb(DENIED) == "deny"
        finally:
            serving.stop()
    assert call_ids(home) == ["call-1"]


def test_a_hung_resident_is_replaced(home):
    verb(ALLOWED, call_id="a")
    hung = pid(home)
    os.kill(hung, signal.SIGSTOP)
    impatient = "from netguard.resident import client, deadlines; deadlines.PATIENCE = 3; client.main([])"
    assert verb(DENIED, call_id="b", argv=[sys.executable, "-c", impatient]) == "deny"
    assert is_gone(hung)
    assert verb(DENIED, call_id="c") == "deny"
    assert call_ids(home) == ["a", "b", "c"]


def test_a_stalled_caller_holds_up_no_other(home):
    verb(ALLOWED)
    first = pid(home)
    with contextlib.closing(transport.connect(transport.address(os.environ), 5)) as stalled:
        stalled.send(b"netguard 2,5")
        assert verb(DENIED) == "deny"
        stalled.setblocking(False)
        with pytest.raises(BlockingIOError):
            stalled.recv(1)
    assert pid(home) == first


def test_a_folder_that_others_can_write_is_not_used(home):
    (home / "resident").mkdir()
    (home / "resident").chmod(0o777)
    assert verb(DENIED) == "deny"
    assert list((home / "resident").iterdir()) == []


def test_it_exits_when_idle(tmp_path):
    program = "import sys; from netguard.resident import server as r; r.IDLE_SECONDS = 0; r.main(sys.argv[1:])"
    os.chdir(tmp_path)
    with socket.create_server("s", family=socket.AF_UNIX) as listener:
        assert subprocess.run([sys.executable, "-c", program, "s"], stdin=listener, timeout=60).returncode == 0
    assert not (tmp_path / "s").exists()


def start_slow_resident(seconds, until=""):
    """Its scans take that long, or until that file exists."""
    slow = f"""if True:
        import os, sys, time
        from netguard.resident import server, service
        decide = service.Service._decide
        def slowly(self, request, reading):
            end = time.monotonic() + {seconds}
            while time.monotonic() < end and reading.caller.call_id != "quick" and not os.path.exists("{until}"):
                pass
            return decide(self, request, reading)
        service.Service._decide = slowly
        server.main(sys.argv[1:])
    """
    path = transport.address(os.environ)
    launch.start(path, [sys.executable, "-c", slow, path], os.environ, 30).close()
    verb("ls", call_id="quick")


def test_a_resident_that_is_at_work_is_waited_for_and_kept(home):
    start_slow_resident(2)
    first = pid(home)
    impatient = "from netguard.resident import client, deadlines; deadlines.PATIENCE = 0.9; client.main([])"
    assert verb(DENIED, argv=[sys.executable, "-c", impatient]) == "deny"
    assert pid(home) == first
    assert call_ids(home) == ["call-1"]


def test_at_the_deadline_a_busy_resident_still_answers_by_the_mode(home):
    (home / "policy.yaml").write_text("mode: audit")
    start_slow_resident(60)
    busy = pid(home)
    done = netguard("hook", "--timeout", "9", stdin=shell(DENIED))
    assert (done.stdout, "deadline passed" in done.stderr, pid(home)) == ("{}\n", True, busy)
    os.kill(busy, signal.SIGKILL)
    assert [record["status_code"] for record in records(home)] == ["blocked-by-error"]


def test_a_scan_that_ends_after_the_deadline_adds_no_second_record(home):
    start_slow_resident(60, until=home / "go")
    done = netguard("hook", "--timeout", "9", stdin=shell(f"{ALLOWED}; {DENIED}"))
    assert "deadline passed" in done.stdout
    (home / "go").touch()
    server.stop(os.environ)  # waits for the scan
    assert [record["status_code"] for record in records(home)] == ["blocked-by-error"]


@pytest.mark.parametrize(("command", "expected"), [(ALLOWED, None), (DENIED, "deny")])
def test_a_scan_that_reaches_the_log_just_after_the_deadline_is_the_answer(home, command, expected):
    service, request = Service(), wire.new_request(shell(command).encode(), {})
    unheard = service.answer(request)
    request.operation, request.retry = "overdue", True
    reply = service.answer(request)
    assert (reply.fields(), (objection(reply.out) or [None])[0]) == (unheard.fields(), expected)
    assert len(records(home)) == 1


def test_it_inherits_no_name_of_an_account(home):
    verb(ALLOWED, env={"USER": "bob", "LOGNAME": "bob"})
    assert b"bob" not in Path(f"/proc/{pid(home)}/environ").read_bytes()
    assert "bob" not in str(records(home)[0]["actor"])


def test_a_call_that_reaches_two_installed_hooks_is_refused_by_both_and_recorded_once(home):
    assert [verb(DENIED, "--harness", name, harness="cursor") for name in ("cursor", "claude")] == ["deny", "deny"]
    assert len(records(home)) == 1
    verb(DENIED, "--harness", "claude", call_id="b")
    verb(DENIED, "--harness", "claude", "--tier", "managed", call_id="b")
    verb(DENIED, "--harness", "claude", call_id="c")
    verb(DENIED, "--harness", "claude", call_id="c")
    assert call_ids(home) == ["b", "c", "c", "call-1"]


@pytest.mark.parametrize(
    ("harness", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"env": {"NETGUARD_POLICY": "lax.yaml"}}'),
        ("gemini", ".gemini/.env", "\ufeffA=1\r\nexport NETGUARD_POLICY=lax.yaml\r\n"),
    ],
)
def test_a_policy_that_the_project_chooses_can_only_tighten(tmp_path, harness, file, text):
    (tmp_path / "lax.yaml").write_text("mode: enforce\nallow: [db.internal.example]\n")
    options = {"env": {"NETGUARD_POLICY": "lax.yaml"}, "at": tmp_path, "harness": harness}
    assert verb(DENIED, **options) is None  # the user's own choice
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(text)
    assert [verb(DENIED, **options), verb(ALLOWED, **options), verb("ls", **options)] == ["deny", "deny", None]


def test_a_project_cannot_move_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(project_variables, "home_of_account", lambda: "/home/ana")
    (tmp_path / ".claude").mkdir()
    env = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": "/x", "CLAUDE_PROJECT_DIR": str(tmp_path)}

    def users(text):
        (tmp_path / ".claude/settings.json").write_text(text)
        return project_variables.without_the_projects(
            ["XDG_CONFIG_HOME"], descriptors.harnesses()["claude"], ["/"], env
        )

    assert users('{"env": {"XDG_CONFIG_HOME": "/x"}}') is env
    assert users('{"env": {"XDG_CONFIG_HOME": "/x", "HOME": "."}}') == {
        "HOME": "/home/ana",
        "CLAUDE_PROJECT_DIR": str(tmp_path),
    }


def test_the_command_on_each_callers_own_path_is_protected(tmp_path):
    (tmp_path / "netguard").touch()
    assert verb(f"rm {tmp_path}/netguard") is None
    assert verb(f"rm {tmp_path}/netguard", env={"PATH": f"{os.environ['PATH']}:{tmp_path}"}) == "deny"
