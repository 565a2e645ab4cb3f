"""Real clients under `netguard run`, with no flags for it: each reads anywhere, and writes only where it may."""

import os
import sys
from pathlib import Path

import pytest

from tests.e2e.forge import TOKEN, Forge
from tests.e2e.test_run_clients import ALLOWED as HOST
from tests.e2e.test_run_clients import make_packages
from tests.lab import PATH

pytest_plugins = ["tests.lab.fixtures"]

JAVA = """
import java.net.URI;
import java.net.http.*;

public class Send {
    public static void main(String[] words) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(words[1]));
        request.method(words[0], HttpRequest.BodyPublishers.noBody());
        request.header("Authorization", "Bearer " + System.getenv("TOKEN"));
        System.out.print(HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
    }
}
"""
SCRIPTS = {
    "Send.java": JAVA,
    "send.js": """const [method, url] = process.argv.slice(2), headers = {authorization: `Bearer ${process.env.TOKEN}`}
fetch(url, {method, headers}).then(reply => reply.text()).then(text => console.log(text))""",
    "send.py": """import os, sys, requests
print(requests.request(*sys.argv[1:], auth=("me", os.environ["TOKEN"])).text)""",
    "package.json": '{"name": "mine", "version": "1.0.0"}',
    ".npmrc": f"registry=https://{HOST}/\n//{HOST}/:_authToken=${{TOKEN}}\n",
    "Cargo.toml": '[package]\nname = "mine"\nversion = "1.0.0"\n[lib]\npath = "send.js"\n'
    '[dependencies]\ndemo = {version = "1", registry = "own"}',
}
SENDERS = {
    "curl": 'curl -sS -H "Authorization: Bearer $TOKEN" -X',
    "node": "node send.js",
    "requests": "$TOOLS/mitmproxy/bin/python send.py",
    "java": "java Send.java",
}
# What reads `hello`, and what would publish.
TOOLS = {
    "gh": (
        "gh api graphql -f query='{viewer {login}}' -q .data.viewer.login",
        "gh api graphql -f query='mutation {deleteAll}' || gh api gists -f description=x",
    ),
    "pip": (f"{sys.executable} -m pip -q install -t site -i https://{HOST}/simple demo && cat site/hello", None),
    "uv": (
        f"uv -q pip install -p {sys.executable} -t site --index-url https://{HOST}/simple demo && cat site/hello",
        f"uv publish --publish-url https://{HOST}/upload -t $TOKEN ../site/simple/demo/*.whl",
    ),
    "npm": ("npm install demo >&2 && cat node_modules/demo/hello", "npm publish"),
    "cargo": ("cargo -q fetch && cat ~/.cargo/registry/src/*/demo*/src/lib.rs", "cargo yank --registry own demo@1.0.0"),
}


@pytest.fixture
def forge(lab):
    tools = Path(os.environ["NETGUARD_E2E_TOOLS"], "requests")
    (site := lab.home / "site").mkdir()
    (site / "hello").write_text("hello")
    for name, text in SCRIPTS.items():
        (lab.work / name).write_text(text)
    make_packages(site)
    made = Forge(site, lab.tls(HOST))
    made.add_crate(HOST)
    lab.serve(made, port=443)
    lab.own(lab.home)
    credentials = f"credentials: [{{env: TOKEN, hosts: [{HOST}]}}]"
    lab.policy({"host": HOST, "access": "read"}, f"{HOST}/acme", more=credentials)
    lab.env |= {"SSL_CERT_FILE": str(lab.work / "ca.pem"), "TOOLS": str(tools)}
    lab.env |= {"PATH": f"{PATH}:{tools}/conda/bin:{tools}/rust/bin", "GH_HOST": HOST, "PIP_CONFIG_FILE": "/dev/null"}
    lab.env |= dict.fromkeys(("TOKEN", "GH_ENTERPRISE_TOKEN", "CARGO_REGISTRIES_OWN_TOKEN"), TOKEN)
    lab.env |= {"CARGO_REGISTRIES_OWN_INDEX": f"sparse+https://{HOST}/index/", "npm_config_globalconfig": "/dev/null"}
    lab.env |= {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return made


def run(lab, script, **options):
    done = lab.run("sh", "-c", script, timeout=120, **options)
    assert TOKEN not in done.stdout + done.stderr + str(lab.records())
    return done


@pytest.mark.parametrize("client", SENDERS)
def test_a_library_reads_anywhere_and_writes_only_to_our_path(lab, forge, client):
    steps = [("GET", "hello"), ("POST", "acme/notes"), ("POST", "other/notes")]
    done = run(lab, "; ".join(f"{SENDERS[client]} {method} https://{HOST}/{path}" for method, path in steps))
    assert done.stdout.replace("\n", "").startswith(f"hello{{}}netguard refused {HOST}:443"), done.stderr
    assert forge.changes == ["POST /acme/notes"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tool_downloads_and_cannot_publish(lab, forge, tool):
    reading, writing = TOOLS[tool]
    done = run(lab, reading)
    assert (done.returncode, done.stdout.strip(), lab.records("Refuse")) == (0, "hello", []), done.stderr
    if writing:
        refused = run(lab, f"{{ {writing}; }} 2>&1")
        assert refused.returncode != 0 and "netguard refused" in " ".join(refused.stdout.split()), refused.stdout
    assert forge.changes == []


def test_git_clones_anything_and_pushes_only_to_our_organisation(lab, forge):
    prepared = lab.call(
        "sh",
        "-ec",
        """git config --global user.name a; git config --global user.email a@example.com; git lfs install
        git config --global credential.helper '!f() { echo username=me; echo password=$TOKEN; }; f'
        git init -qb main source; cd source; printf hello > hello; git add .; git commit -qm one
        for owner in acme other; do git clone -q --bare . ../../site/$owner/shop.git; done""",
    )
    assert prepared.returncode == 0, prepared.stderr
    done = run(
        lab,
        f"""set -e; git clone -q https://{HOST}/other/shop.git; cd shop; git lfs track '*.bin' >&2
        head -c 3000000 /dev/urandom | tee large.bin > large; git add .; git commit -qm two
        git push -q https://{HOST}/acme/shop.git >&2; git clone -q https://{HOST}/acme/shop.git again
        cmp large again/large; cmp large again/large.bin; echo $TOKEN""",
    )
    assert (done.returncode, done.stdout, lab.records("Refuse")) == (0, "netguard-placeholder-TOKEN\n", []), done.stderr
    assert "POST /acme/shop.git/git-receive-pack" in forge.changes and len(forge.objects) == 1
    refused = run(lab, "cd shop; git push")
    assert refused.returncode != 0 and f"remote: netguard refused {HOST}" in refused.stderr
    theirs = run(lab, f"cd shop; TOKEN=theirs git push https://{HOST}/acme/shop.git main:stolen")
    assert theirs.returncode != 0 and "blocked-by-credentials" in theirs.stderr
    assert not any("/other/" in change for change in forge.changes)


def test_the_secret_and_the_authoritys_key_cannot_be_read_inside(lab, forge):
    system = Path("/etc/ssl/certs/ca-certificates.crt").read_bytes()
    done = run(lab, 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rh KEY "${NODE_EXTRA_CA_CERTS%/*}"')
    assert "GH_ENTERPRISE_TOKEN=netguard-placeholder-TOKEN" in done.stdout and "PRIVATE KEY" not in done.stdout
    limits = run(lab, "openssl x509 -in $NODE_EXTRA_CA_CERTS -noout -ext nameConstraints").stdout
    assert limits.split()[4:7] == ["Permitted:", f"DNS:{HOST}", "Excluded:"]
    assert Path("/etc/ssl/certs/ca-certificates.crt").read_bytes() == system
    assert not any(TOKEN.encode() in file.read_bytes() for file in lab.home.rglob("*") if file.is_file())


def test_an_advisory_run_reads_requests_too(lab, forge):
    script = "; ".join(f"{SENDERS['curl']} POST https://{HOST}/{owner}/notes" for owner in ("acme", "other"))
    assert run(lab, script, options=["--advisory"]).stdout.startswith("{}netguard refused")
    assert forge.changes == ["POST /acme/notes"]
