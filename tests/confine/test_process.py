"""To its caller, `netguard run` behaves as the command would."""

import os
import pty
import select
import signal
import subprocess
import sys

import pytest

from netguard import confine
from tests.lab import ADDRESS, servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

REPORTER = """
import signal, sys
heard = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGWINCH}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("up", flush=True)
while True:
    number = signal.sigwait(heard)
    print(f"<{number.name}>", flush=True)
    if number == signal.SIGTERM:
        sys.exit(5)
"""


@pytest.mark.parametrize(
    ("command", "status", "output", "errors"),
    [
        (["sh", "-c", 'cat; echo "$1" $(id -u); exit 42', "-", "--help"], 42, "in\n--help 4242\n", ""),
        (["sh", "-c", "kill -TERM $$"], -signal.SIGTERM, "", ""),
        (["sh", "-c", "yes | head -1"], 0, "y\n", ""),
        (["no-such-\x1b"], 127, "", "netguard: no-such-\\x1b: command not found\n"),
        (["/etc/passwd"], 126, "", "netguard: /etc/passwd: Permission denied\n"),
    ],
)
def test_status_and_streams_pass_through(lab, command, status, output, errors):
    done = lab.run(*command, stdin="in\n")
    assert (done.returncode, done.stdout, done.stderr) == (status, output, errors)


def test_closed_streams_and_a_removed_folder(lab):
    assert lab.call("sh", "-c", f"{NETGUARD} run sh -c 'sleep 0.2; echo done' <&- 2>&-").stdout == "done\n"
    assert "has been removed" in lab.call("sh", "-c", f"mkdir a; cd a; rmdir ../a; {NETGUARD} run true").stderr


def test_a_signal_arrives_once_whether_sent_to_netguard_or_to_its_group(lab):
    process = lab.start(NETGUARD, "run", sys.executable, "-c", REPORTER)
    assert process.stdout.readline() == "up\n"
    for send, number in [
        (os.kill, signal.SIGINT),
        (os.killpg, signal.SIGINT),
        (os.kill, signal.SIGUSR1),
        (os.kill, signal.SIGTERM),
    ]:
        send(process.pid, number)
        assert process.stdout.readline() == f"<{number.name}>\n"
    assert process.wait(20) == 5


@pytest.mark.parametrize("is_killed", [False, True])
def test_no_child_outlives_it(lab, is_killed):
    process = lab.start(NETGUARD, "run", "sh", "-c", "(setsid sh -c 'echo up; exec sleep 60' &); read go")
    assert process.stdout.readline() == "up\n"
    if is_killed:
        process.kill()
    assert process.communicate("\n", timeout=20)[0] == ""  # the pipe ends only when the detached child has


def test_a_terminal_with_job_control(lab):
    terminal, theirs = pty.openpty()
    lab.stack.callback(os.close, terminal)
    (lab.work / "reporter.py").write_text(REPORTER)
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": False}
    lab.start("setsid", "--ctty", "bash", "--norc", "-i", env={"PS1": "outer> ", "TERM": "dumb"}, **streams)
    os.close(theirs)

    def answer(keys, expected):
        os.write(terminal, keys.encode())
        shown = ""
        while expected not in shown:
            assert select.select([terminal], [], [], 20)[0], shown
            shown += os.read(terminal, 1).decode()
        return shown

    answer("", "outer> ")
    answer(f"{NETGUARD} run {sys.executable} reporter.py\n", "up\r\n")
    answer("\x03", "<SIGINT>")
    assert "<SIGINT>" not in answer("\x1a", "Stopped")
    answer("kill %1; fg\n", "<SIGTERM>")
    answer("echo status=$?\n", "status=5")
    answer(f"{NETGUARD} run env PS1='inner$((1+1))' bash --norc -i; echo status=$?\n", "inner2")
    # One process: a shell can lose an interrupt that arrives between its `echo` and its `sleep`.
    sleeper = 'import signal; signal.signal(2, signal.SIG_DFL); print(f"{2 + 2}up"); signal.pause()'
    answer(f"{sys.executable} -c '{sleeper}'\n", "4up")
    answer("\x03", "inner2")
    answer("exit 6\n", "status=6")


def test_a_broken_policy_does_not_run_the_command(lab):
    lab.policy()
    assert lab.run("true").returncode == 0
    (lab.state / "policy.yaml").write_text("alow: []")
    for options in ([], ["--advisory"]):
        done = lab.run("touch", "ran", options=options)
        assert (done.returncode, "policy.yaml:1: alow" in done.stderr, (lab.work / "ran").exists()) == (1, True, False)


def test_without_user_namespaces_it_refuses_with_cause_and_fix(lab):
    turn_off = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"'  # in a user namespace of its own
    done = lab.call("unshare", "--map-root-user", "sh", "-c", turn_off, "-", NETGUARD, "run", "touch", "ran")
    assert done.returncode == 1 and not (lab.work / "ran").exists()
    assert "sysctl user.max_user_namespaces" in done.stderr and "--advisory" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_the_probe_says_how_far_confinement_goes(lab, monkeypatch):
    done = lab.call(sys.executable, "-c", "from netguard.confine import probe; print(*probe()[:2])")
    assert done.stdout.startswith("True commands can be confined: every TCP port is caught")
    monkeypatch.setattr(sys, "platform", "darwin")
    support = confine.probe()
    assert not support.available and "darwin" in support.summary and "--advisory" in support.summary


def test_the_modules_import_without_what_only_linux_has():
    script = """
import importlib, os, pkgutil, select, shutil, signal, socket, sys
import netguard.guard, netguard.net.dialler, ssl, subprocess, click
sys.platform = "win32"
sys.modules.update(fcntl=None, resource=None, pwd=None)
del select.epoll, select.poll, os.splice, os.fork, os.O_PATH, socket.AF_NETLINK, socket.AF_UNIX, signal.SIGHUP
for package in ("netguard.confine", "netguard.net.proxy"):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
        print(importlib.import_module(module.name).__name__)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and "netguard.confine.inside.init" in done.stdout, done.stderr


def test_starting_a_command_loads_no_outside_library():
    modules = "netguard_cli.confined, netguard.confine.launch, netguard.confine.inside.init"
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"msgspec", "click", "yaml"}.isdisjoint(loaded)


def test_a_later_run_starts_before_the_policy_loads_and_is_no_weaker(lab):
    rules = lab.home / "rules.yaml"
    rules.write_text("")
    lab.serve(servers.web(), port=80)
    lab.policy("a.example.com", more=f"ruleFiles: [{rules}]")
    assert lab.run("true").returncode == 0
    (lab.work / "yaml.py").write_text("import os, time\nwhile not os.path.exists('ran'): time.sleep(0.01)\nexit()")
    lab.run("touch", "ran", env={"PYTHONPATH": str(lab.work)})  # loading waits for the command
    assert (lab.work / "ran").exists()
    done = lab.run("sh", "-c", "curl -s a.example.com b.example.com; cat $NETGUARD_HOME/hmac.key")
    assert (done.stdout, lab.targets("Refuse")) == ("GET / ", [("b.example.com", None)])
    lab.run("bash", "-c", f"echo >/dev/tcp/{ADDRESS}/80")  # gone before netguard has looked
    assert lab.targets("Refuse")[-1] == (ADDRESS, 80)
    assert "HTTPS_PROXY must be" in lab.run("touch", "again", env={"HTTPS_PROXY": "ftp://x"}).stderr
    rules.write_text("[")
    assert "rules.yaml" in lab.run("touch", "again").stderr
    assert not (lab.work / "again").exists()
