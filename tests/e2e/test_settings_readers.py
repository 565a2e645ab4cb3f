"""Our readers of settings against the real programs.

Each program runs with a proxy on loopback that notes the host it is asked for and answers "not found", so nothing
leaves this machine. Given the same files, the scanner must name every host asked for, and none called `unused`.
"""

import http.server
import os
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import scan

TOOLS = Path(os.environ.get("NETGUARD_E2E_TOOLS", "/var/tmp/netguard-e2e-tools"), "package-managers/bin")
A, B, UNUSED = "http://a.example/", "http://b.example/", "http://unused.example/"
REGISTRY = "the registry"

PIP, PIP_CONF = "pip download -q nonesuch-x", "home/.config/pip/pip.conf"
PIP_CASES = [
    (PIP, {PIP_CONF: f"[global]\nIndex-URL = {A}"}),
    (PIP, {PIP_CONF: f"[DEFAULT]\nindex_url: {A}\n[global]\ntimeout = 9"}),
    (PIP, {PIP_CONF: f"[DEFAULT]\nindex-url = {UNUSED}"}),
    (PIP, {PIP_CONF: f"[Global]\nindex-url = {UNUSED}\n[install]\nindex-url = {UNUSED}"}),
    (PIP, {PIP_CONF: f"[global]\r\n--index-url = {A}\r\nextra-index-url =\r\n  # more\r\n  {B}\r\n"}),
    (PIP, {"home/.pip/pip.conf": f"[download]\npypi-url = {A}", PIP_CONF: f"[global]\npypi-url = {UNUSED}"}),
    (PIP, {"home/.pip/pip.conf": f"[global]\nfind-links = {UNUSED}", PIP_CONF: f"[global]\nfind-links = {A}"}),
    (f"PIP_index_URL={A} {PIP}", {PIP_CONF: f"[global]\nindex-url = {UNUSED}"}),
    (f"PIP_CONFIG_FILE=missing {PIP}", {PIP_CONF: f"[global]\nindex-url = {A}"}),
    (f"PIP_CONFIG_FILE=own {PIP}", {"own": f"[global]\nindex-url = {A}", PIP_CONF: f"[global]\nfind-links = {UNUSED}"}),
    (f"PIP_INDEX_URL={UNUSED} {PIP} --isolated", {PIP_CONF: f"[global]\nindex-url = {UNUSED}"}),
    (f"PIP_CONSTRAINT=c.txt {PIP}", {"c.txt": f"-i{A}\n"}),
    (f"H=b {PIP} -r r.txt", {"r.txt": f"\ufeff  --index \\\r\n {A} # {UNUSED}\r\n-f 'http://${{H}}.example'\r\n"}),
]

NPM = "npm view nonesuch-x"
NPM_CASES = [
    (NPM, {".npmrc": f'"registry"="{A}"'}),
    (NPM, {".npmrc": f"\ufeff  'registry' = '{A}'\r\n"}),
    (NPM, {".npmrc": '"regis\\u0074ry" = "http:\\/\\/\\u0061.example\\/"'}),
    (NPM, {".npmrc": f"registry={UNUSED}\rregistry = {A} ; {UNUSED}\n#registry={UNUSED}"}),
    (NPM, {".npmrc": f"[other]\nregistry={UNUSED}", "home/.npmrc": f"registry={A}"}),
    (NPM, {".npmrc": f"Registry={UNUSED}", "home/.npmrc": f"registry={A}"}),
    (f"K=registry H=a {NPM}", {".npmrc": "${K}=http://${H}.example/"}),
    (NPM, {".npmrc": "userconfig=./own", "own": f"registry={A}", "home/.npmrc": f"registry={UNUSED}"}),
    (f"{NPM} --globalconfig=./own", {"own": f"registry={A}"}),
    (f"nPm_ConFig_Registry={A} {NPM}", {".npmrc": f"registry={UNUSED}"}),
    (f"{NPM} --reg={A}", {".npmrc": f"registry={UNUSED}"}),
    ("npm view @team/x", {".npmrc": f'"@team:registry" = {A}\nregistry={UNUSED}'}),
    (NPM, {".npmrc": f"scope=team\n@team:registry={A}\nregistry={UNUSED}"}),
    (f"{NPM} --no-offline", {".npmrc": f"offline\nregistry={A}"}),
    ("npm ci", {".npmrc": f"registry={B}\naudit=false", "package.json": '{"dependencies": {"x": "1.0.0"}}',
     "package-lock.json":
     '{"lockfileVersion": 3, "packages": {"": {"dependencies": {"x": "1.0.0"}},'
     '"node_modules/x": {"version": "1.0.0", "resolved" : "http:\\/\\/\\u0061.example/x.tgz"}}}'}),
]  # fmt: skip

UV, UV_USER = "uv pip compile -q r.in", "home/.config/uv/uv.toml"
PROJECT = '[project]\nname = "p"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["nonesuch-x"]\n'
UV_CASES = [
    (UV, {"uv.toml": f'"index-url" = "{A}"', "pyproject.toml": f'[tool.uv]\nindex-url = "{UNUSED}"'}),
    (UV, {UV_USER: f'[[index]]\nurl = "{B}"', "uv.toml": f'[[index]]\nurl = "{A}"\ndefault = true'}),
    (UV, {"uv.toml": f'index-url = "{UNUSED}"\n[pip]\nindex-url = "{A}"'}),
    ("uv lock", {"pyproject.toml": PROJECT, "uv.toml": f'index-url = "{A}"\n[pip]\nindex-url = "{UNUSED}"'}),
    (f"cd sub && {UV}", {"sub/r.in": "nonesuch-x", "sub/pyproject.toml": "", "uv.toml": f'index-url = "{A}"'}),
    (f"UV_NO_CONFIG=1 {UV}", {"uv.toml": f'index-url = "{UNUSED}"'}),
    (f"UV_DEFAULT_INDEX={A} UV_INDEX=b={B} {UV}", {"uv.toml": f'index-url = "{UNUSED}"'}),
    (f"UV_OFFLINE=1 {UV} --no-offline -i {A}", {}),
    ("uv tool run nonesuch-x", {"uv.toml": f'index-url = "{UNUSED}"', UV_USER: f'index-url = "{A}"'}),
    (UV, {"uv.toml": f'[[index]]\nurl = "{A}"\ndefault = true', UV_USER: f'[[index]]\nurl = "{B}"\ndefault = true'}),
    ("cd m && uv lock", {"m/pyproject.toml": f"{PROJECT}[tool.uv]\npackage = false",
     "pyproject.toml": f'[tool.uv]\nindex-url = "{A}"\n[tool.uv.workspace]\nmembers = ["m"]'}),
]  # fmt: skip


def mirror(url):
    return f'[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+{url}"\n'


CARGO, CARGO_CONFIG = "cargo fetch", ".cargo/config.toml"
CARGO_CASES = [
    (CARGO, {}),
    (CARGO, {CARGO_CONFIG: mirror(A), "home/.cargo/config.toml": mirror(UNUSED)}),
    (CARGO, {CARGO_CONFIG: mirror(UNUSED), ".cargo/config": mirror(A)}),
    (CARGO, {CARGO_CONFIG: 'include = ["more.toml"]', ".cargo/more.toml": mirror(A)}),
    (CARGO, {CARGO_CONFIG: f"net.offline = false\n{mirror(A)}", "home/.cargo/config.toml": "net.offline = true"}),
    (f"""{CARGO} --config 'source."m".registry = "sparse+{A}"'""", {CARGO_CONFIG: mirror(UNUSED)}),
    (f"CARGO_SOURCE_M_REGISTRY=sparse+{UNUSED} {CARGO}", {CARGO_CONFIG: mirror(A)}),
    (f"CARGO_REGISTRIES_M_INDEX=sparse+{A} {CARGO}", {CARGO_CONFIG: 'source.crates-io.replace-with = "m"'}),
    (CARGO, {CARGO_CONFIG: f'patch.crates-io.nonesuch-x.git = "{A}x"'}),
]

CONDA = "conda search nonesuch-x"
CONDA_CASES = [
    (CONDA, {"home/.config/conda/condarc.d/x.yaml": f"channels: [{A}c]", "home/.conda/condarc": f"channel: [{B}c]"}),
    (CONDA, {"home/.condarc": f"channels: [c, d]\ncustom_channels: {{c: {A}}}\nchannel_alias: {B}"}),
    (f"H=b {CONDA}", {"home/.condarc": f"channels: [m]\ncustom_multichannels:\n  m: [{A}c, 'http://${{H}}.example/c']"}),
    (f"CONDARC=own.yml {CONDA} -c c --override-channels", {"own.yml": f"channel_alias: {A}",
     "home/.condarc": f"channel_alias: {UNUSED}\nchannels: [{UNUSED}c]"}),
]  # fmt: skip

CURL_CASES = [
    ("curl -K c", {"c": f'url: "{A}"\n  --url {B}\n# url = {UNUSED}\n'}),
    ("curl -K c", {"c": 'URL\t= "http://\\a.example"\r\nconfig = d\r\n', "d": f"--url   {B} {UNUSED}"}),
    (f"curl {A}", {"home/.curlrc": f"url={B}"}),
    (f"curl -q {A}", {"home/.curlrc": f"url={UNUSED}"}),
    (f"CURL_HOME=own curl {A}", {"own/.curlrc": f"url={B}", "home/.curlrc": f"url={UNUSED}"}),
    (f"curl {A}", {"home/.config/curlrc": f"url={B}"}),
    ("curl -g -K c 'http://{a,b}.example'", {"c": "no-globoff"}),
    (f"wget {A}", {"home/.wgetrc": "In-Put = list", "list": B}),
]

GIT = "git ls-remote"
GIT_CASES = [
    (f"{GIT} s:x", {"home/.config/git/config": f'[URL "{A}"]\n\tInsteadOf = s:'}),
    (f"{GIT} s:x", {"home/.gitconfig": "[include]path=~/more", "home/more": f'[url "{A}"]insteadof="s"\\\n:'}),
    (f"{GIT} s:x", {"home/.gitconfig": f'[url "{A}"]\ninsteadOf = s:\n[url "{UNUSED}"]\ninsteadOf = s:'}),
    (f"GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.{A}.insteadOf GIT_CONFIG_VALUE_0=s: {GIT} s:x", {}),
    (f"""GIT_CONFIG_PARAMETERS="'url.{A}.insteadof'='s:'" {GIT} s:x""", {}),
    (f"GIT_CONFIG_NOSYSTEM=0 GIT_CONFIG_SYSTEM=own {GIT} s:x", {"own": f'[url "{A}"]\ninsteadOf = s:'}),
    (f"{GIT} o", {"home/.gitconfig": f'[remote "o"]\nurl = {A}\nurl = {UNUSED}'}),
]

USUAL_FILES = {
    "package.json": "{}",
    "r.in": "nonesuch-x",
    "src/lib.rs": "",
    "Cargo.toml": '[package]\nname = "p"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nnonesuch-x = "1"\n',
}
NO_RETRIES = {
    "PIP_RETRIES": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_TRUSTED_HOST": "a.example b.example unused.example",
    "npm_config_fetch_retries": "0",
    "npm_config_update_notifier": "false",
    "UV_HTTP_RETRIES": "0",
    "UV_PYTHON": sys.executable,
    "CARGO_NET_RETRY": "0",
    "CONDA_REMOTE_MAX_RETRIES": "0",
    "CONDA_NUMBER_CHANNEL_NOTICES": "0",
}


class NotFound(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        host = urlsplit(self.path if "://" in self.path else f"//{self.path}").hostname
        self.server.asked.add(host if host.endswith(".example") else REGISTRY)
        self.send_error(404)

    do_HEAD = do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), NotFound) as server:
        server.asked = set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


CASES = PIP_CASES + NPM_CASES + UV_CASES + CARGO_CASES + CONDA_CASES + CURL_CASES + GIT_CASES


@pytest.mark.parametrize(("command", "files"), CASES)
def test_the_scanner_names_every_host_that_the_program_asks_for(command, files, proxy, tmp_path):
    findings = scan(command, tmp_path, files=USUAL_FILES | files)
    address = f"http://127.0.0.1:{proxy.server_port}"
    env = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), address) | NO_RETRIES
    env |= {
        "HOME": str(tmp_path / "home"),
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:{TOOLS}:{os.environ['PATH']}",
    }
    real = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    named = {REGISTRY if one.host.startswith("registry:") else one.host for one in findings.destinations}
    assert proxy.asked, real.stderr
    assert proxy.asked <= named
    assert "unused.example" not in named
    assert not findings.gaps
