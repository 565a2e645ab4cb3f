"""The company proxy: which connections go through it, and how to ask it for a tunnel. No I/O."""

import base64
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import ada_url

from netguard import hosts, no_proxy
from netguard.errors import NetguardError
from netguard.model import Destination

MAX_REPLY = 16_384  # bytes in the head of a proxy's reply

_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_STATUS = re.compile(rb"HTTP/1\.[01] ([0-9]{3})")


class UpstreamRefused(OSError):
    """The company proxy gave no tunnel. The text is netguard's own, fit for a record."""


class Upstream(NamedTuple):
    host: str  # canonical
    port: int
    authorization: bytes | None = None  # the value of Proxy-Authorization

    def __repr__(self) -> str:
        return Destination(self.host, self.port).target  # never the password

    def connect_request(self, destination: Destination) -> bytes:
        target = destination.target.encode()
        credentials = b"Proxy-Authorization: %s\r\n" % self.authorization if self.authorization else b""
        return b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (target, target, credentials)

    def read_reply(self, received: bytes) -> bytes | None:
        """Given all that was received: None while more is needed, else the tunnel's first bytes."""
        end = _END_OF_HEAD.search(received, 0, MAX_REPLY)
        if not end and len(received) < MAX_REPLY:
            return None
        status = _STATUS.match(received)
        if not end or not status:
            raise UpstreamRefused(f"the upstream proxy {self} did not answer in HTTP")
        if not status[1].startswith(b"2"):
            raise self.refusal(int(status[1]))
        return received[end.end() :]

    def refusal(self, status: int) -> UpstreamRefused:
        hint = "; check the user name and password in its URL" if status == 407 else ""
        return UpstreamRefused(f"the upstream proxy {self} answered {status}{hint}")


class Upstreams:
    """The policy's `upstreamProxy`, else HTTP_PROXY and HTTPS_PROXY, else ALL_PROXY; NO_PROXY holds for all."""

    def __init__(self, configured: str | None, env: Mapping[str, str]) -> None:
        own = parse_upstream(configured, "upstreamProxy") if configured else None
        self._plain = own or _from_env(env, "http_proxy") or _from_env(env, "all_proxy")
        self._other = own or _from_env(env, "https_proxy") or _from_env(env, "all_proxy")
        self._exempt = env.get("no_proxy") or env.get("NO_PROXY") or ""

    def choose(self, destination: Destination) -> Upstream | None:
        upstream = self._plain if destination.scheme == "http" else self._other
        if upstream is None or no_proxy.exempts(self._exempt, destination.host, destination.port):
            return None
        # To a proxy on another machine, `localhost` is that machine, which no allow entry meant.
        return None if hosts.is_loopback(destination.host) and not hosts.is_loopback(upstream.host) else upstream


def parse_upstream(text: str, setting: str) -> Upstream:
    written = text.strip() if "://" in text else f"http://{text.strip()}"
    url = hosts.parse_url(written)
    if not url or url.scheme != "http" or not url.port or url.path != "/":
        raise NetguardError(
            f"{setting} must be an HTTP proxy, as in http://user:password@proxy.example.com:3128, "
            "with special characters of the password percent-encoded"
        )
    if not url.has_credentials:
        return Upstream(url.host, url.port)
    login = ada_url.URL(written)
    credentials = unquote_to_bytes(f"{login.username}:{login.password}")
    return Upstream(url.host, url.port, b"Basic " + base64.b64encode(credentials))


def _from_env(env: Mapping[str, str], name: str) -> Upstream | None:
    return next((parse_upstream(env[key], key) for key in (name, name.upper()) if env.get(key, "").strip()), None)
