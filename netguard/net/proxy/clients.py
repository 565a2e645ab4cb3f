"""Who is using a shared proxy, by login or by address. No I/O."""

import base64
import hmac
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from netguard import hosts

if TYPE_CHECKING:
    from netguard.policy.schema.connections import Client


class Login(NamedTuple):
    name: bytes
    password: bytes


class Clients:
    """If the policy lists any, nobody else is served."""

    def __init__(self, configured: Sequence["Client"], env: Mapping[str, str]) -> None:
        self.names = frozenset(client.name for client in configured)
        self.take_logins = any(client.password_env for client in configured)
        self._configured = configured
        self._passwords = {
            client.password_env: env.get(client.password_env, "").strip().encode(errors="surrogateescape")
            for client in configured
            if client.password_env
        }

    def identify(self, address: str | None, login: Login | None) -> str | None:
        """The name of the first client that fits. A wrong login fits none, wherever it comes from."""
        for client in self._configured:
            if self._has_login(client, login if self.take_logins else None) and _is_from(client, address):
                return client.name
        return None

    def missing(self) -> list[str]:
        """A sentence for each password that is not set."""
        unset = [variable for variable, password in self._passwords.items() if not password]
        return [f"`proxy.clients` names ${variable}, which was not set when netguard started" for variable in unset]

    def _has_login(self, client: "Client", login: Login | None) -> bool:
        if not client.password_env:
            return login is None
        password = self._passwords[client.password_env]
        if login is None or not password or login.name != client.name.encode():
            return False
        return hmac.compare_digest(login.password, password)


def read_login(authorization: str | None) -> Login | None:
    """From a Proxy-Authorization header. Another scheme counts as none, so that the client is asked for Basic."""
    scheme, _, encoded = (authorization or "").strip().partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        name, _, password = base64.b64decode(encoded).partition(b":")
    except ValueError:
        return Login(b"", b"")
    return Login(name, password)


def _is_from(client: "Client", address: str | None) -> bool:
    if not client.blocks:
        return True
    parsed = hosts.as_address(address) if address else None
    return parsed is not None and any(parsed in block for block in client.blocks)
