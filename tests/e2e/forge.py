"""A code host and its registries, over TLS. Reading is open to all, and changes need the token."""

import base64
import hashlib
import http.server
import io
import json
import subprocess
import tarfile

TOKEN = "s3cret-0123456789abcdef"


class Forge:
    def __init__(self, folder, tls):
        self.folder, self._tls = folder, tls
        self.changes = []  # the method and path of each request that sent something with the token
        self.objects = {}  # of Git LFS

    def __call__(self, connection):
        with self._tls.wrap_socket(connection, server_side=True) as secured:
            Handler(secured, ("lab", 0), self, directory=self.folder)

    def add_crate(self, host):
        manifest, archive = b'[package]\nname = "demo"\nversion = "1.0.0"\n', io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as crate:
            for name, content in {"Cargo.toml": manifest, "src/lib.rs": b"hello"}.items():
                member = tarfile.TarInfo(f"demo-1.0.0/{name}")
                member.size = len(content)
                crate.addfile(member, io.BytesIO(content))
        (self.folder / "index/de/mo").mkdir(parents=True)
        (self.folder / "demo.crate").write_bytes(archive.getvalue())
        places = {"dl": f"https://{host}/{{crate}}.crate", "api": f"https://{host}"}
        (self.folder / "index/config.json").write_text(json.dumps(places))
        digest = hashlib.sha256(archive.getvalue()).hexdigest()
        entry = {"name": "demo", "vers": "1.0.0", "deps": [], "features": {}, "cksum": digest}
        (self.folder / "index/de/mo/demo").write_text(json.dumps(entry))


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body, forge = self._read_body(), self.server
        is_reading = self.command == "GET" or self.path.endswith(("upload-pack", "batch", "graphql", "bulk"))
        if not is_reading or "receive-pack" in self.path:
            if not self._has_token():
                return self._reply(b"{}", 401, {"WWW-Authenticate": 'Basic realm="forge"'})
            forge.changes.append(f"{self.command} {self.path}")
        if "/info/lfs/" in self.path:
            return self._serve_lfs(body)
        if ".git/" in self.path:
            return self._serve_git(body)
        if self.path.endswith("/graphql"):
            return self._reply(b'{"data": {"viewer": {"login": "%b"}}}' % (b"hello" if self._has_token() else b"?"))
        return super().do_GET() if self.command == "GET" else self._reply(b"{}")

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass

    def _has_token(self):
        scheme, _, value = self.headers.get("Authorization", "").rpartition(" ")
        return TOKEN in (base64.b64decode(value).decode().split(":") if scheme == "Basic" else [value])

    def _read_body(self):
        if not self.headers["Transfer-Encoding"]:
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def _serve_git(self, body):
        path, _, query = self.path.partition("?")
        env = {"GIT_PROJECT_ROOT": self.directory, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "me", "PATH_INFO": path}
        env |= {"REQUEST_METHOD": self.command, "QUERY_STRING": query, "PATH": "/usr/bin:/bin"}
        env |= {"CONTENT_TYPE": self.headers["Content-Type"] or "", "GIT_PROTOCOL": self.headers["Git-Protocol"] or ""}
        env["HTTP_CONTENT_ENCODING"] = self.headers["Content-Encoding"] or ""
        owner = self.server.folder.stat().st_uid
        # The owner may be unable to enter the checkout, and git then ends at once.
        backend = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True, user=owner, cwd="/")
        head, _, content = backend.stdout.partition(b"\r\n\r\n")
        self._reply(content, 200, dict(line.split(": ") for line in head.decode().split("\r\n")))

    def _serve_lfs(self, body):
        base, _, name = self.path.rpartition("/")
        if name == "batch":
            asked = json.loads(body)
            for each in asked["objects"]:
                each["actions"] = {asked["operation"]: {"href": f"https://{self.headers['Host']}{base}/{each['oid']}"}}
            self._reply(json.dumps(asked).encode(), 200, {"Content-Type": "application/vnd.git-lfs+json"})
        else:
            self._reply(self.server.objects.setdefault(name, body) if name != "verify" else b"{}")

    def _reply(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
