"""The company proxy: which connections go through it, and how to ask it for a tunnel. No I/O."""

import base64
import re
from collections.abc import Callable, Mapping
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


class Step(NamedTuple):
    """One turn of asking for a tunnel."""

    message: bytes
    read_reply: Callable[[bytes], bytes | None]  # given all that was received: None while more is needed, else the rest


class Upstream(NamedTuple):
    host: str  # canonical
    port: int
    login: tuple[bytes, bytes] | None = None
    is_socks: bool = False

    def __repr__(self) -> str:
        return Destination(self.host, self.port).target  # never the password

    @property
    def authorization(self) -> bytes | None:
        """The value of Proxy-Authorization."""
        return b"Basic " + base64.b64encode(b":".join(self.login)) if self.login else None

    def takes_requests_for(self, destination: Destination) -> bool:
        """Plain HTTP goes to an HTTP proxy as it is: those commonly refuse a tunnel to port 80."""
        return destination.scheme == "http" and not self.is_socks

    def steps(self, destination: Destination) -> list[Step]:
        """What opens a tunnel. The readers raise UpstreamRefused."""
        if not self.is_socks:
            return [Step(self.connect_request(destination), self.read_reply)]
        # RFC 1928 and 1929. A name is sent as it is, for the proxy to resolve.
        address = hosts.as_address(destination.host)
        if address is None:
            host = b"\3" + _counted(destination.host.encode())
        else:
            host = (b"\1" if address.version == 4 else b"\4") + address.packed
        request = Step(b"\5\1\0" + host + (destination.port or 0).to_bytes(2), self._read_socks_reply)
        if not self.login:
            return [self._socks_step(b"\5\1\0", 0), request]
        login = b"\1" + b"".join(map(_counted, self.login))
        return [self._socks_step(b"\5\1\2", 2), self._socks_step(login, 0), request]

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

    def _socks_step(self, message: bytes, agreed: int) -> Step:
        def read_reply(received: bytes) -> bytes | None:
            if len(received) >= 2 and received[1] != agreed:
                raise UpstreamRefused(f"the upstream proxy {self} refused SOCKS5 with the login, if any, in its URL")
            return received[2:] if len(received) >= 2 else None

        return Step(message, read_reply)

    def _read_socks_reply(self, received: bytes) -> bytes | None:
        if len(received) >= 2 and received[1]:
            raise UpstreamRefused(f"the upstream proxy {self} gave SOCKS reply {received[1]}")
        if len(received) < 5:
            return None
        end = {1: 10, 4: 22}.get(received[3], 7 + received[4])
        return received[end:] if len(received) >= end else None


class Upstreams:
    """The policy's `upstreamProxy`, else HTTP_PROXY and HTTPS_PROXY, else ALL_PROXY; NO_PROXY holds for all."""

    def __init__(self, configured: str | None, env: Mapping[str, str]) -> None:
        own = parse_upstream(configured, "upstreamProxy") if configured else None
        self._plain = own or _from_env(env, "http_proxy") or _from_env(env, "all_proxy")
        self._other = own or _from_env(env, "https_proxy") or _from_env(env, "all_proxy")
        self._exempt = env.get("no_proxy") or env.get("NO_PROXY") or ""
        self.is_configured = bool(self._plain or self._other)

    def choose(self, destination: Destination) -> Upstream | None:
        upstream = self._plain if destination.scheme == "http" else self._other
        if upstream is None or no_proxy.exempts(self._exempt, destination.host, destination.port):
            return None
        # To a proxy on another machine, `localhost` is that machine, which no allow entry meant.
        return None if hosts.is_loopback(destination.host) and not hosts.is_loopback(upstream.host) else upstream


def parse_upstream(text: str, setting: str) -> Upstream:
    written = text.strip() if "://" in text else f"http://{text.strip()}"
    url = hosts.parse_url(written)
    if not url or url.scheme not in ("http", "socks", "socks5", "socks5h") or not url.port or url.path not in ("", "/"):
        raise NetguardError(
            f"{setting} must be an HTTP or SOCKS5 proxy, as in http://user:password@proxy.example.com:3128, "
            "with special characters of the password percent-encoded"
        )
    if not url.has_credentials:
        return Upstream(url.host, url.port, None, url.scheme != "http")
    parts = ada_url.URL(written)
    login = unquote_to_bytes(parts.username), unquote_to_bytes(parts.password)
    if url.scheme != "http" and max(map(len, login)) > 255:
        raise NetguardError(f"{setting}: SOCKS5 takes a user name and a password of at most 255 bytes each")
    return Upstream(url.host, url.port, login, url.scheme != "http")


def _counted(text: bytes) -> bytes:
    return bytes([len(text)]) + text


def _from_env(env: Mapping[str, str], name: str) -> Upstream | None:
    return next((parse_upstream(env[key], key) for key in (name, name.upper()) if env.get(key, "").strip()), None)
