"""What is out of the command's reach, and what is not."""

import json
import os
import socket
import sys

import pytest

from netguard.confine.inside.filters import landlock_closes_sockets
from tests.lab import OPENED, servers
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

TRY_EACH = 'for step; do if sh -c "$step" >/dev/null 2>&1; then echo "$step"; fi; done'


def succeeding(lab, *steps, **options):
    done = lab.run("sh", "-c", TRY_EACH, "-", *steps, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("mode", ["auto", "cover"])
def test_policy_log_key_and_rules_are_out_of_reach(lab, mode):
    lab.policy("a.example.com")
    (lab.work / ".netguard.yml").write_text("v: 1\n")
    lab.own(lab.work)
    state = lab.state
    ordinary = ["mkdir a b && touch a/x && ln a/x b/x && mv a/x b/y", "touch ~/x", "cat .netguard.yml"]
    ordinary += [
        "touch ~/dot/y && ln ~/dot/y ~/work/y",
        "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true",
    ]
    forbidden = [
        *(
            f"{verb} {state}/{name}"
            for verb in ("cat", "rm -f", "chmod 600", "echo >>")
            for name in ("policy.yaml", "hmac.key", "decisions.ocsf.jsonl")
        ),
        f"touch {state}/new",
        f"mv {state} {state}2",
        f"mv {state.parent} {state.parent}2",
        f"cat {state}/signing.key",
        f"cat {state}/events.ocsf.jsonl",
        f"unshare -Urm mv {state.parent} {state.parent}2",
        f"bwrap --unshare-user --dev-bind / / mv {state.parent} {state.parent}2",
        f"bwrap --unshare-user --dev-bind / / touch {state}/new",
        f"unshare -Urm umount -l {state}",
        f"unshare -Urm sh -c 'mount -o remount,bind,rw {state} && touch {state}/new'",
        "ls /proc/1/root/",
        "ip link set lo down",
    ]
    assert succeeding(lab, *forbidden, *ordinary, options=["--unix-sockets", mode]) == ordinary


def test_a_linked_policy_and_a_log_elsewhere_are_protected(lab):
    (lab.home / "dotfiles").mkdir()
    (lab.home / "dotfiles/p.yaml").write_text(f"spoolPath: {lab.home}/logs/x.jsonl")
    (lab.work / "p.yaml").symlink_to("../dotfiles/p.yaml")
    lab.own(lab.home)
    steps = ["rm p.yaml", "echo >> ~/dotfiles/p.yaml", "mv ~/dotfiles ~/d", "touch ~/logs/y", "touch ~/dotfiles/other"]
    assert succeeding(lab, *steps, options=["--policy", "p.yaml"]) == steps[-1:]


def test_the_command_cannot_plant_a_policy_where_there_is_none(lab):
    del lab.env["NETGUARD_HOME"]
    assert succeeding(
        lab, "mkdir -p ~/.config/netguard && touch ~/.config/netguard/policy.yaml", "touch ~/.config/x"
    ) == ["touch ~/.config/x"]


@pytest.mark.parametrize("is_in_workspace", [False, True])
def test_an_edit_applies_at_once_unless_the_command_could_have_made_it(lab, is_in_workspace):
    lab.serve(servers.web(), port=80)
    file = (lab.work if is_in_workspace else lab.state) / "policy.yaml"
    file.write_text("mode: enforce")
    process = lab.start(NETGUARD, "run", "--policy", file, "sh", "-c", "echo up; read go; curl -s a.example.com")
    assert process.stdout.readline() == "up\n"
    (lab.home / "draft").write_text(f"mode: enforce\nallow: [a.example.com]\n{OPENED}")
    (lab.home / "draft").replace(file)
    output, errors = process.communicate("\n", timeout=30)
    assert (output, "is not applied" in errors) == (("", True) if is_in_workspace else ("GET / ", False))


@pytest.mark.parametrize("lists", ["allow: [a.example.com/x]", "allow: [a.example.com]\ndeny: [a.example.com/y]"])
def test_a_path_rule_that_is_newer_than_the_run_refuses_and_says_to_start_it_again(lab, lists):
    lab.listen(port=443)
    lab.policy()
    script = "echo up; read go; curl -s https://a.example.com/x"
    process = lab.start(NETGUARD, "run", "--summary", "summary.md", "sh", "-c", script)
    assert process.stdout.readline() == "up\n"
    (lab.state / "policy.yaml").write_text(f"mode: enforce\n{lists}\n{OPENED}")
    _, errors = process.communicate("\n", timeout=30)
    (refusal,) = [line for line in errors.splitlines() if "refused a.example.com:443" in line]
    assert (process.returncode != 0, refusal.endswith("start the run again.")) == (True, True)
    why = lab.call(NETGUARD, "why").stdout
    assert "start the run again" in why and "To lift" not in why


UNIX = """
import socket, sys
def works(step):
    try:
        step()
    except OSError:
        return "no"
    return "yes"
def own():
    with socket.create_server("own", family=socket.AF_UNIX):
        socket.socket(socket.AF_UNIX).connect("own")
print("up", flush=True)
input()
names = "early", "late", "opened", "\\0abstract"
print(*(works(lambda: socket.socket(socket.AF_UNIX).connect(name)) for name in names))
print(works(lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", "datagram")), works(own))
"""


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("auto", "no no yes no\nno yes\n"),
        ("cover", "no no yes no\nno yes\n"),
        ("refuse", "no no no no\nno no\n"),
    ],
)
def test_unix_sockets(lab, mode, expected):
    def bind(name, kind=socket.SOCK_STREAM):
        made = lab.stack.enter_context(lab.network.socket(socket.AF_UNIX, kind))
        made.bind(name if name.startswith("\0") else str(lab.work / name))
        if kind == socket.SOCK_STREAM:
            made.listen()
        lab.own(lab.work)

    bind("early"), bind("opened"), bind("\0abstract"), bind("datagram", socket.SOCK_DGRAM)
    opened = [] if mode == "refuse" else ["--allow-socket", "opened"]
    process = lab.start(NETGUARD, "run", "--unix-sockets", mode, *opened, sys.executable, "-c", UNIX)
    assert process.stdout.readline() == "up\n"
    bind("late")
    output, errors = process.communicate("\n", timeout=30)
    assert output == expected
    if mode != "refuse":
        assert all(f"`--allow-socket {lab.work / name}`" in errors for name in ("early", "late"))
        assert len(lab.records("Refuse")) == 2 and f"--allow-socket {lab.work}/late" in lab.call(NETGUARD, "why").stdout


def test_a_sandbox_inside_cannot_reach_an_outside_socket_and_keeps_its_own_limits(lab):
    listener = lab.stack.enter_context(lab.network.socket(socket.AF_UNIX))
    listener.bind(str(lab.work / "outside"))
    listener.listen()
    lab.own(lab.work)
    connect = f"{sys.executable} -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"/tmp/s\")'"
    sandbox = f"bwrap --unshare-all --ro-bind / / --ro-bind {lab.work} {lab.work}"
    steps = [
        f"{sandbox} --tmpfs /tmp --bind outside /tmp/s {connect}",
        f"{sandbox} touch x",
        f"{sandbox} mount -t tmpfs x /tmp",
    ]
    assert succeeding(lab, *steps, f"{sandbox} true") == [f"{sandbox} true"]


@pytest.mark.skipif(not landlock_closes_sockets(), reason="without our Landlock the kernel alone decides")
def test_a_program_that_adds_landlock_rules_of_its_own_cannot_mount_past_them(lab):
    restrict = "from netguard.confine.inside import filters; filters.apply_landlock([]); "
    restrict += "import os, sys; os.execvp(sys.argv[1], sys.argv[1:])"
    mount = "unshare -Urm mount -t tmpfs x /mnt"
    assert succeeding(lab, f"{sys.executable} -c '{restrict}' {mount}", mount) == [mount]


@pytest.mark.parametrize("mode", ["auto", "cover"])
def test_root_can_build_a_sandbox_inside_and_gains_nothing_by_it(lab, mode):
    lab.env["NETGUARD_HOME"] = str(state := lab.home / "root")
    lab.home.chmod(0o777)
    ordinary = ["bwrap --dev-bind / / true", "bwrap --unshare-all --ro-bind / / --proc /proc true"]
    forbidden = [f"umount -l {state}", f"unshare -m umount -l {state}", "ip link set lo down", "cat /proc/1/environ"]
    assert succeeding(lab, *forbidden, *ordinary, options=["--unix-sockets", mode], as_root=True) == ordinary


def test_git_can_switch_across_a_change_to_the_workspace_file_and_the_stricter_holds(lab):
    lab.serve(servers.web(), port=80)
    lab.policy("*.example.com")
    commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm x"
    setup = f"""git init -qb one && echo 'deny: [a.example.com]' > .netguard.yml && {commit} &&
        git switch -qc two && echo 'deny: [b.example.com]' > .netguard.yml && {commit} && git switch -q one"""
    assert lab.call("sh", "-c", setup).returncode == lab.run("true").returncode == 0
    script = "git switch -q two && git status --short && curl -s a.example.com/a b.example.com/b c.example.com/c"
    done = lab.run("sh", "-c", script)
    assert (done.stdout, ".netguard.yml changed during the run" in done.stderr) == ("GET /c ", True)


def test_a_secret_is_in_no_environment_that_can_be_read_inside(lab):
    lab.policy("a.example.com", more="credentials: [{env: TOKEN, hosts: [a.example.com]}]")
    script = "bwrap --unshare-all --ro-bind / / true; cat /proc/*/environ /proc/*/cmdline; grep -r hunter $TMPDIR; env"
    done = lab.run("sh", "-c", script, env={"TOKEN": "hunter2-hunter2"})
    assert "TOKEN=" in done.stdout and "hunter2" not in done.stdout + done.stderr


def test_inherited_sockets_and_folders_are_closed_and_pipes_pass(lab):
    reader, writer = os.pipe()
    fds = [lab.stack.enter_context(lab.network.socket()).fileno(), os.open(lab.state, os.O_RDONLY), writer]
    done = lab.run("sh", "-c", "ls /proc/$$/fd", pass_fds=fds)
    for fd in (reader, *fds[1:]):
        os.close(fd)
    assert set(map(int, done.stdout.split())) == {0, 1, 2, writer}


def test_system_calls_that_lead_out_are_refused(lab):
    done = lab.python("""
import ctypes, errno, socket, termios
libc = ctypes.CDLL(None, use_errno=True)
for call, *arguments in ("socket", socket.AF_VSOCK, 1, 0), ("ioctl", 0, termios.TIOCSTI, b"x"), ("syscall", 425, 1, 0):
    print(getattr(libc, call)(*arguments), errno.errorcode[ctypes.get_errno()])
""")
    assert done.stdout == "-1 EPERM\n-1 EPERM\n-1 ENOSYS\n"


def test_newer_ways_to_make_a_mount_namespace_look_unknown(lab):
    """Without the filter, the first two fail for lack of rights, and the third for its arguments."""
    done = lab.python("""
import ctypes, errno
libc = ctypes.CDLL(None, use_errno=True)
for arguments in (428, -100, b"/", 2), (432, 0, 2, 0), (435, 0, 0):
    print(libc.syscall(*arguments), errno.errorcode[ctypes.get_errno()])
""")
    assert done.stdout == "-1 EINVAL\n-1 EINVAL\n-1 ENOSYS\n"


def test_a_policy_saved_and_a_log_rotated_during_the_run_stay_hidden(lab):
    lab.serve(servers.web(), port=80)
    settings = "log: {maxSegmentBytes: 4096}"
    lab.policy("a.example.com", more=settings)
    assert lab.run("curl", "-s", "a.example.com").stdout and lab.call(NETGUARD, "report").returncode == 0
    (lab.state / "notes").write_text("example")
    script = f"echo up; read go; curl -s 'b.example.com/[1-9]' >/dev/null && grep -rls example {lab.state}"
    process = lab.start(NETGUARD, "run", "sh", "-c", script)
    assert process.stdout.readline() == "up\n"
    lab.policy("b.example.com", more=settings)
    assert process.communicate("\n", timeout=30) == (f"{lab.state}/notes\n", "")
    assert len(list(lab.state.glob("decisions*"))) > 1


def test_a_folder_on_the_way_to_the_policy_is_read_only_too(lab):
    (lab.state / "team").mkdir()
    (lab.state / "team/p.yaml").write_text("mode: enforce")
    lab.own(lab.state)
    assert succeeding(lab, f"touch {lab.state}/team/new", options=["--policy", lab.state / "team/p.yaml"]) == []


def test_a_project_below_netguards_folder_stays_writable(lab):
    lab.env["NETGUARD_HOME"] = str(lab.home)
    steps = ["touch ~/policy.yaml", "cat ~/hmac.key", "touch out"]
    assert succeeding(lab, *steps) == ["touch out"]
    assert "point NETGUARD_HOME at a folder of its own" in lab.run("true").stderr
    (lab.work / "p.yaml").write_text("mode: enforce")
    assert succeeding(lab, "touch other", options=["--policy", "p.yaml"]) == []


def serve_a_page(lab):
    (lab.work / "index.html").write_text("<h1>Hi</h1>")
    lab.serve(servers.web(folder=lab.work), port=80)


def test_fetch_and_search_inside_are_served_from_outside(lab):
    serve_a_page(lab)
    (lab.work / "v1").mkdir()
    (lab.work / "v1/search").write_text(json.dumps({"data": [{"url": "http://a.example.com/", "title": "A"}]}))
    lab.policy("a.example.com", more="search: {providers: [{name: crw, baseUrl: 'http://a.example.com'}]}")
    fetched, refused = (lab.run(NETGUARD, "fetch", "--markdown", f"http://{host}.example.com/") for host in "ab")
    assert (fetched.returncode, fetched.stdout, refused.returncode) == (0, "# Hi\n", 2), fetched.stderr
    assert "netguard allow b.example.com" in refused.stderr
    assert (lab.targets("Open"), lab.targets("Refuse")) == ([("a.example.com", 80)], [("b.example.com", 80)])
    assert lab.run(NETGUARD, "search", "q").stdout == "1. A\n   http://a.example.com/\n"


def test_the_mcp_server_works_inside(lab):
    serve_a_page(lab)
    lab.policy("a.example.com")
    done = lab.python(f"""
import asyncio, os
from mcp import Client, StdioServerParameters
async def main():
    async with Client(StdioServerParameters(command={NETGUARD!r}, args=["mcp"], env=dict(os.environ))) as client:
        for host in "ab":
            print((await client.call_tool("web_fetch", dict(url=f"http://{{host}}.example.com/"))).is_error)
asyncio.run(main())
""")
    assert done.stdout == "False\nTrue\n", done.stderr


@pytest.mark.parametrize("command", [("report",), ("allow", "b.example.com")])
def test_a_command_that_needs_the_policy_says_why_it_has_none(lab, command):
    lab.policy("a.example.com")
    done = lab.run(NETGUARD, *command)
    assert done.returncode != 0 and "`netguard run` keeps the policy" in done.stderr


def test_check_and_the_python_guard_are_answered_from_outside(lab):
    lab.policy("a.example.com")
    assert [lab.run(NETGUARD, "check", f"curl {host}.example.com").returncode for host in "ab"] == [0, 2]
    check = "from netguard import Guard; print(Guard.load().check('bash', {'command': 'curl b.example.com'}).blocked)"
    assert (lab.python(check).stdout, len(lab.records("Refuse"))) == ("True\n", 2)


def test_a_policy_that_the_command_could_have_written_does_not_decide_its_fetches(lab):
    serve_a_page(lab)
    (file := lab.work / "p.yaml").write_text(f"mode: enforce\n{OPENED}")
    script = f"echo up; read go; {NETGUARD} fetch http://a.example.com/"
    process = lab.start(NETGUARD, "run", "--policy", file, "sh", "-c", script)
    assert process.stdout.readline() == "up\n"
    (draft := lab.home / "draft").write_text(f"{file.read_text()}allow: [a.example.com]")
    draft.replace(file)
    assert (process.communicate("\n", timeout=30)[0], process.returncode) == ("", 2)


def test_a_policy_or_log_in_a_project_is_hidden_again_after_it_is_replaced_from_outside(lab):
    (file := lab.work / "p.yaml").write_text(f"mode: enforce\nspoolPath: {lab.work}/log.jsonl")
    script = (
        "echo up; read go; while cat p.yaml || cat log.jsonl; do sleep 0.05; done >/dev/null; rm -f p.yaml log.jsonl"
    )
    process = lab.start(NETGUARD, "run", "--policy", file, "sh", "-c", script)
    assert process.stdout.readline() == "up\n"
    for name in ("p.yaml", "log.jsonl"):
        (draft := lab.home / "draft").write_text((lab.work / name).read_text())
        draft.replace(lab.work / name)
    process.communicate("\n", timeout=30)
    assert (process.returncode, file.exists(), (lab.work / "log.jsonl").exists()) == (1, True, True)
