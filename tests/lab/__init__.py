"""A network of its own, with no way out, in which netguard runs as an ordinary user against the tests' servers."""

import contextlib
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.lab import servers
from tests.support import NETGUARD, records

ADDRESS, OTHER_ADDRESS, ADDRESS6 = "192.0.2.10", "192.0.2.11", "2001:db8::10"
PUBLIC_ADDRESS = "11.22.33.44"  # on the lab's own loopback device, like the others
OPENED = "allowPrivateAddresses: [192.0.2.0/24, '2001:db8::/64']\n"
USER = 4242
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

_NAMES = {"local.example.com": ["127.0.0.1"], "two.example.com": [OTHER_ADDRESS, ADDRESS], "missing.example.com": []}
_NAMES |= {"public.example.com": [PUBLIC_ADDRESS], "other.example.com": [OTHER_ADDRESS], "failing.example.com": None}


def until(condition, seconds=20):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def _end_group(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


class Network:
    """The namespaces. Every name resolves to ADDRESS, but for a few."""

    def __init__(self, hosts=""):
        self.folder = Path(tempfile.mkdtemp(prefix="lab-", dir="/tmp"))
        self.folder.chmod(0o755)
        (etc := self.folder / "etc").mkdir()
        (etc / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (etc / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n127.0.0.1 shop.test\n{hosts}")
        (etc / "passwd").write_text(f"{Path('/etc/passwd').read_text()}lab:*:{USER}:{USER}::/tmp:/bin/sh\n")
        self.is_root = os.geteuid() == 0
        self._channel, theirs = socket.socketpair()
        self._lock = threading.Lock()
        with theirs:
            unshare = ["unshare", "--net", "--mount", *([] if self.is_root else ["--map-root-user"])]
            holder = [sys.executable, Path(__file__).with_name("holder.py"), str(theirs.fileno()), etc]
            addresses = [ADDRESS, OTHER_ADDRESS, ADDRESS6, PUBLIC_ADDRESS]
            self._holder = subprocess.Popen(
                [*unshare, *holder, *addresses], pass_fds=[theirs.fileno()], env={"PATH": PATH}
            )
        self.queries = []
        self.records = {}  # a name and a kind other than A, to the data of its records
        self.before_answering = lambda name: None
        self._dns = self.socket(kind=socket.SOCK_DGRAM)
        self._dns.bind(("127.0.0.1", 53))
        arguments = (self._dns, self._addresses_of, self.queries, self.records)
        threading.Thread(target=servers.resolve, args=arguments, daemon=True).start()

    def _addresses_of(self, name):
        self.before_answering(name)
        return _NAMES.get(name, [ADDRESS])

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        with self._lock:
            self._channel.send(bytes([family, kind]))
            return socket.socket(fileno=socket.recv_fds(self._channel, 1, 1)[1][0])

    def enter(self, cwd, as_root=False):
        """What to put before a command to run it in here."""
        enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount"]
        if self.is_root:
            enter += [] if as_root else [f"--setuid={USER}", f"--setgid={USER}"]
        else:
            enter += ["--user", "--preserve-credentials"]
            enter += [] if as_root else ["unshare", f"--map-user={USER}", f"--map-group={USER}"]
        return [*enter, "env", f"--chdir={cwd}"]

    def close(self):
        with contextlib.suppress(OSError):
            self._dns.shutdown(socket.SHUT_RDWR)
        self._dns.close()
        self._channel.close()
        self._holder.wait()
        shutil.rmtree(self.folder)


class Lab:
    """One user's home, servers and processes in a Network."""

    def __init__(self, network):
        self.network = network
        self.home = Path(tempfile.mkdtemp(dir=network.folder))
        self.state, self.work = self.home / "dot" / "netguard", self.home / "work"
        self.state.mkdir(parents=True)
        self.work.mkdir()
        self.own(self.home)
        self.env = {"PATH": PATH, "HOME": str(self.home), "NETGUARD_HOME": str(self.state), "NETGUARD_RESIDENT": "0"}
        self.env["TMPDIR"] = str(self.home)
        self.stack = contextlib.ExitStack()
        network.queries.clear()
        network.records.clear()
        network.before_answering = lambda name: None

    def own(self, path):
        if self.network.is_root:
            subprocess.run(["chown", "-hR", f"{USER}:{USER}", path], check=True)

    def policy(self, *allow, mode="enforce", more=""):
        (draft := self.state / "draft").write_text(f"mode: {mode}\nallow: {list(allow)}\n{OPENED}{more}")
        self.own(draft)
        draft.replace(self.state / "policy.yaml")

    def listen(self, host=ADDRESS, port=0):
        listener = self.stack.enter_context(self.network.socket(socket.AF_INET6 if ":" in host else socket.AF_INET))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen(4096)
        return listener

    def serve(self, handle, host=ADDRESS, port=0):
        return self.stack.enter_context(contextlib.closing(servers.Server(self.listen(host, port), handle)))

    def connect(self, port, host="127.0.0.1"):
        connection = self.stack.enter_context(self.network.socket())
        connection.settimeout(20)
        connection.connect((host, port))
        return connection

    def tls(self, *names):
        """A server's context. Clients trust it through `ca.pem` in the working folder."""
        import trustme

        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names).configure_cert(context)
        authority.cert_pem.write_to_path(self.work / "ca.pem")
        return context

    def start(self, *command, env=None, as_root=False, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(
            [*self.network.enter(self.work, as_root), *map(str, command)],
            env=self.env | (env or {}),
            **({"start_new_session": True} | pipes | options),
        )
        self.stack.enter_context(process)
        self.stack.callback(_end_group, process)
        return process

    def call(self, *command, stdin="", timeout=30, **options):
        process = self.start(*command, **options)
        output = process.communicate(stdin, timeout=timeout)
        return subprocess.CompletedProcess(command, process.returncode, *output)

    def run(self, *command, options=(), **more):
        return self.call(NETGUARD, "run", *options, "--", *command, **more)

    def python(self, source, **more):
        return self.run(sys.executable, "-I", "-c", source, **more)

    def proxy(self, program=(NETGUARD,), **options):
        """The process, with the `port` that it listens on."""
        process = self.start(*program, "proxy", "--listen", "0", **options)
        line = process.stderr.readline()
        found = re.search(r"listening on 127.0.0.1:(\d+)", line)
        assert found, line + process.stderr.read()
        process.port = int(found[1])
        return process

    def records(self, activity=None):
        return [record for record in records(self.state) if activity in (None, record["activity_name"])]

    def targets(self, activity):
        ends = [record["dst_endpoint"] for record in self.records(activity)]
        return [(end.get("hostname") or end.get("ip") or end["name"], end.get("port")) for end in ends]

    def close(self):
        self.stack.close()
