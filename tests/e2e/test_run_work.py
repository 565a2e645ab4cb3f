"""A working day's tools under `netguard run`: what the policy allows behaves as it does outside."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.e2e.test_run_clients import ALLOWED, make_packages, make_repository
from tests.lab import ADDRESS, PUBLIC_ADDRESS, servers, until
from tests.support import NETGUARD

pytest_plugins = ["tests.lab.fixtures"]

PYTHON = f"{sys.executable} -I -c"
JOBS = {
    "a download": "curl -sS -w ' %{remote_ip} %{http_code}' https://allowed.example.com/hello",
    "an upload": "head -c 3000000 /dev/zero | curl -sS -H Expect: --data-binary @- public.example.com:8081/up | cksum",
    "parallel downloads": "curl -sSZ --no-progress-meter 'public.example.com:8081/[1-40]' -o 'p#1'; cat p* | cksum",
    "a missing page": "curl -sSf https://allowed.example.com/nothing",
    "a closed port": "curl -sS allowed.example.com:1 2>&1 | sed 's/after .* ms//'",
    "a port scan": 'for p in 1 443 8081; do bash -c ": </dev/tcp/allowed.example.com/$p" 2>/dev/null; echo $?; done',
    "a name that does not exist": "curl -sS missing.example.com",
    "addresses": "for n in public.example.com two.example.com shop.test localhost; do getent hosts $n; done | sort",
    "a check for private addresses": f"{PYTHON} 'import ipaddress, socket\n"
    'for name in "public", "allowed", "local":\n'
    ' print(ipaddress.ip_address(socket.gethostbyname(name + ".example.com")).is_global)\'',
    "a server that speaks first": "bash -c 'head -1 </dev/tcp/allowed.example.com/25'",
    "a server on the host": "curl -sS localhost:8082/x shop.test:8082/y",
    "its own server": f"{sys.executable} -m http.server -b 127.0.0.1 8083 2>/dev/null >&2 & echo hi > a; "
    "curl -s --retry 60 --retry-delay 1 --retry-connrefused shop.test:8083/a; kill $!",
    "a clone": "git clone -q https://allowed.example.com/repo.git && git -C repo log --format=%s && ls repo",
    "links and moves": "mkdir -p ~/.local/share ~/.config && touch ~/.local/share/a && ln ~/.local/share/a b && "
    f'{PYTHON} \'import os; os.rename("b", os.path.expanduser("~/.config/c"))\' && stat -c %h ~/.config/c && '
    "rm ~/.config/c ~/.local/share/a",
    "its own Unix sockets": f"{PYTHON} 'import multiprocessing as p\nwith p.Manager() as m: print(m.list([1]))'",
    "a sandbox": "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev sh -c 'cat /proc/1/comm; touch x'",
    "a namespace": "unshare -Urm sh -c 'mount -t tmpfs none /mnt && touch /mnt/a && ls /mnt && umount /mnt'",
    "who and where": "id -un; hostname; pwd; umask; ulimit -n; grep '^Sig[IB]' /proc/self/status",
    "a signal": "sh -c 'kill -USR1 $$'; echo $?; yes | head -1; kill -TERM $$",
    "node": "node -e 'fetch(\"https://allowed.example.com/hello\").then(r => r.text()).then(console.log)'",
}


@pytest.fixture
def site(lab):
    """A web site, a package index and a repository, with netguard's folders in their usual places."""
    tools = Path(os.environ["NETGUARD_E2E_TOOLS"])
    path = f"{tools}/harness/node/bin:{tools}/harness/cli/node_modules/.bin:{lab.env['PATH']}:{tools}/run/bin"
    (site := lab.home / "site").mkdir()
    (site / "hello").write_text("hello")
    make_packages(site)
    lab.own(lab.home)
    make_repository(lab, site)
    shutil.rmtree(lab.work / "source")
    lab.serve(servers.web(folder=site, tls=lab.tls(ALLOWED)), port=443)
    authority = shutil.move(lab.work / "ca.pem", lab.home)
    lab.env |= dict.fromkeys(("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), authority)
    lab.env |= {"PATH": path, "NETGUARD_POLICY": str(lab.home / ".config/netguard/policy.yaml")}
    del lab.env["NETGUARD_HOME"]
    (lab.home / ".config").mkdir()
    lab.state = lab.state.rename(lab.home / ".config/netguard")
    lab.policy("*.example.com", "localhost", "shop.test")
    lab.state = lab.home / ".local/state/netguard"
    lab.own(lab.home)
    return site


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_the_same_output_and_status_outside_and_inside(lab, site, job):
    lab.serve(servers.web(), PUBLIC_ADDRESS, 8081)
    lab.serve(servers.web(), "127.0.0.1", 8082)
    lab.serve(lambda connection: connection.sendall(b"220 ready\r\n"), port=25)
    outside = lab.call("sh", "-c", JOBS[job], timeout=120)
    assert lab.call("find", ".", "-mindepth", "1", "-delete").returncode == 0
    inside = lab.run("sh", "-c", JOBS[job], timeout=120)
    assert outside.stdout or outside.stderr
    assert (inside.returncode, inside.stdout, inside.stderr) == (outside.returncode, outside.stdout, outside.stderr)


def test_pnpm_goes_on_with_a_project_that_was_installed_outside(lab, site):
    (lab.work / "package.json").write_text('{"name": "shop"}')
    lab.own(lab.work)
    env = {"npm_config_registry": f"https://{ALLOWED}/", "npm_config_update_notifier": "false"}
    for command in (["add", "demo"], ["remove", "demo"]):
        done = lab.call("pnpm", *command, env=env, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
    done = lab.run("pnpm", "add", "demo", env=env, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (lab.work / "node_modules/demo/hello").stat().st_nlink > 1


def test_uv_links_from_its_cache(lab, site):
    install = f"uv pip install -q --python {sys.executable} --target out --index-url https://{ALLOWED}/simple demo"
    done = lab.run(*install.split(), env={"UV_CACHE_DIR": f"{lab.home}/.local/share/uv", "UV_LINK_MODE": "hardlink"})
    assert (done.returncode, done.stderr, (lab.work / "out/hello").stat().st_nlink) == (0, "", 2)


def test_postgres_on_the_host(lab, site):
    programs = Path(os.environ["NETGUARD_E2E_TOOLS"], "run/bin")
    assert lab.call(programs / "initdb", "--no-sync", "-A", "trust", "data", timeout=120).returncode == 0
    lab.start(programs / "postgres", "-D", "data", "-k", lab.work, stderr=None)
    until(lambda: lab.call(programs / "pg_isready", "-h", "localhost").returncode == 0, 60)
    query = [programs / "psql", "-Atc", "select 6 * 7", "postgres", "-h"]
    assert lab.run(*query, "localhost").stdout == "42\n" and lab.targets("Open") == [("localhost", 5432)]
    (option,) = re.findall(r"`(--allow-socket .*)`", lab.run(*query, lab.work).stderr)
    assert lab.run(*query, lab.work, options=option.split()).stdout == "42\n"


def test_a_dev_server_is_reached_from_outside(lab, site):
    serve = "const s = require('http').createServer((_, r) => r.end('hi'))"
    serve += ".listen(0, 'localhost', () => console.log(s.address().port))"
    process = lab.start(NETGUARD, "run", "--publish", "auto", "node", "-e", serve)
    assert lab.call("curl", "-sS", f"localhost:{int(process.stdout.readline())}").stdout == "hi"


def test_a_key_in_ssh_agent_takes_the_option_that_netguard_names(lab, site):
    for key in ("host", "user"):
        assert lab.call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).returncode == 0
    settings = [
        f"ListenAddress={ADDRESS}:2222",
        f"AuthorizedKeysFile={lab.work}/user.pub",
        "StrictModes=no",
        "PidFile=none",
    ]
    sshd = lab.start("/usr/sbin/sshd", "-De", "-f", "/dev/null", "-h", lab.work / "host", *(f"-o{s}" for s in settings))
    assert "listening" in sshd.stderr.readline()
    lab.env["SSH_AUTH_SOCK"] = str(lab.home / "agent")
    lab.env["GIT_SSH_COMMAND"] = (
        "ssh -p 2222 -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
    )
    assert lab.start("ssh-agent", "-D", "-a", lab.home / "agent").stdout.readline()
    assert lab.call("sh", "-c", "ssh-add -q user && rm user").returncode == 0
    clone = ["git", "clone", "-q", f"{ALLOWED}:{site}/repo.git"]
    refused = lab.run(*clone)
    assert refused.returncode != 0 and f"`--allow-socket {lab.home}/agent`" in refused.stderr
    assert lab.run(*clone, options=["--allow-socket", lab.home / "agent"]).returncode == 0
    assert (lab.work / "repo/hello").read_text() == "hello"
