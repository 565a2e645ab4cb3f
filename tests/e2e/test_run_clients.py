"""Real clients under `netguard run`, with no proxy settings: each reaches an allowed host and not a denied one."""

import io
import json
import sys
import tarfile
import zipfile

import pytest

from tests.lab import ADDRESS, servers

pytest_plugins = ["tests.lab.fixtures"]

ALLOWED, DENIED = "allowed.example.com", "denied.example.com"

JAVA = """
public class Get {
    public static void main(String[] url) throws Exception {
        System.out.write(new java.net.URL(url[0]).openStream().readAllBytes());
        System.out.flush();
    }
}
"""
CLIENTS = {
    "curl": ("curl -fsS https://$HOST/hello", 443),
    "git": ("git clone -q https://$HOST/repo.git clone && cat clone/hello", 443),
    "pip": (
        f"{sys.executable} -m pip -q install --retries 0 -t site -i https://$HOST/simple demo && cat site/hello",
        443,
    ),
    "npm": (
        "npm install --loglevel=error --no-audit --registry https://$HOST/ demo >&2 && cat node_modules/demo/hello",
        443,
    ),
    "node": (
        """node -e 'fetch(process.argv[1]).then(r => r.text()).then(t => console.log(t))' https://$HOST/hello""",
        443,
    ),
    "java": ("java Get.java http://$HOST:8080/hello", 8080),
}


def make_repository(lab, folder):
    script = f"""git init -q source && cd source && printf hello > hello && git add . &&
        git -c user.name=a -c user.email=a@example.com commit -qm one &&
        git clone -q --bare . {folder}/repo.git && git -C {folder}/repo.git update-server-info"""
    assert lab.call("sh", "-c", script).returncode == 0


def make_packages(site):
    (site / "simple/demo").mkdir(parents=True)
    with zipfile.ZipFile(site / "simple/demo/demo-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("hello", "hello")
        wheel.writestr("demo-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1\n")
        wheel.writestr("demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("demo-1.dist-info/RECORD", "")
    manifest = {"name": "demo", "version": "1.0.0"}
    with tarfile.open(site / "demo.tgz", "w:gz") as archive:
        for name, text in {"package.json": json.dumps(manifest), "hello": "hello"}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    versions = {"1.0.0": manifest | {"dist": {"tarball": f"https://{ALLOWED}/demo.tgz"}}}
    (site / "demo").write_text(json.dumps({"name": "demo", "dist-tags": {"latest": "1.0.0"}, "versions": versions}))


def check_both_hosts(lab, command, port, env):
    lab.policy(f"{ALLOWED}:{port}")
    refused = lab.run("sh", "-c", command, env=env | {"HOST": DENIED}, timeout=90)
    assert refused.returncode != 0 and f"netguard allow {DENIED}" in refused.stderr
    assert (lab.records("Open"), lab.network.queries) == ([], [])
    done = lab.run("sh", "-c", command, env=env | {"HOST": ALLOWED}, timeout=90)
    assert (done.returncode, done.stdout.strip()) == (0, "hello"), done.stderr
    assert set(lab.targets("Open")) == {(ALLOWED, port)} and len(lab.records("Open")) == len(lab.records("Close"))
    assert set(lab.targets("Refuse")) == {(DENIED, None)}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client(lab, client):
    (site := lab.home / "site").mkdir()
    (site / "hello").write_text("hello")
    (lab.work / "Get.java").write_text(JAVA)
    make_packages(site)
    lab.own(lab.home)
    make_repository(lab, site)
    lab.serve(servers.web(folder=site, tls=lab.tls(ALLOWED, DENIED)), port=443)
    lab.serve(servers.web(folder=site), port=8080)
    env = dict.fromkeys(
        ("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "npm_config_cafile"),
        str(lab.work / "ca.pem"),
    )
    env |= {"PIP_CONFIG_FILE": "/dev/null", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    env |= {
        "npm_config_fetch_retries": "0",
        "npm_config_update_notifier": "false",
        "npm_config_globalconfig": "/dev/null",
    }
    check_both_hosts(lab, *CLIENTS[client], env)


def test_git_over_ssh(lab):
    make_repository(lab, lab.home)
    for key in ("host", "user"):
        assert lab.call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).returncode == 0
    settings = [
        f"ListenAddress={ADDRESS}:2222",
        f"AuthorizedKeysFile={lab.work}/user.pub",
        "StrictModes=no",
        "PidFile=none",
    ]
    sshd = lab.start(
        "/usr/sbin/sshd", "-De", "-f", "/dev/null", "-h", lab.work / "host", *(f"-o{each}" for each in settings)
    )
    assert "listening" in sshd.stderr.readline()
    # ssh refuses an included file that is not root's or the user's, and inside, root's files seem to be nobody's.
    include = "mount -t tmpfs -o mode=755 none /etc/ssh/ssh_config.d && echo 'Port 2222' > /etc/ssh/ssh_config.d/a.conf"
    assert lab.call("sh", "-c", include, as_root=True).returncode == 0
    env = {"GIT_SSH_COMMAND": "ssh -i user -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"}
    check_both_hosts(lab, f"git clone -q $HOST:{lab.home}/repo.git clone && cat clone/hello", 2222, env)


@pytest.mark.parametrize("sockets", ["auto", "cover"])
def test_a_sandbox_can_be_nested(lab, sockets):
    lab.serve(servers.web(), port=80)
    lab.policy(ALLOWED)
    done = lab.run("bwrap", "--dev-bind", "/", "/", "curl", "-s", ALLOWED, DENIED, options=["--unix-sockets", sockets])
    assert (done.stdout, lab.targets("Refuse")) == ("GET / ", [(DENIED, None)])
