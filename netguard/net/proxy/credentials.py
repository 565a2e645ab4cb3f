"""Secrets that a client never holds: it sends a placeholder, and the proxy swaps that for the named hosts. No I/O."""

import base64
import binascii
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from netguard.model import Destination
from netguard.net.proxy.messages import Fields
from netguard.policy.patterns import Pattern, Shape

if TYPE_CHECKING:
    from netguard.policy.schema.connections import Credential

# A secret goes only into a header that is meant for one: a server may quote or store any other.
_TAKES_A_SECRET = re.compile(r"(?!.*(?:meta|idempotency|websocket)).*(?:auth|token|key|secret|passw|credential|cookie)")
_HOLDS_A_CREDENTIAL = re.compile(
    r"(?:.*-)?authorization|(?:x-)?(?:auth|token|key|secret)"
    r"|.*(?:api|access|auth|secret|subscription|application|license|functions)-?key"
    r"|.*(?:private|job|deploy|access|auth|api|session|security|vault|bearer|registry)-?token"
    r"|.*(?:password|client-secret|registry-auth|art-api)"
)
_CREDENTIAL_IN_QUERY = re.compile(
    r"(?:^|[&;])(?:(?:access|private|job|oauth|auth|api|bearer)[-_]?token|api[-_]?key|client_secret)="
    r"|(?:^|[&;])(?:key|token)=[^&;]{20}",  # a short one is a name or a page's number
    re.I,
)
_NO_PASSWORD = ("", "x", "x-oauth-basic", "api_token")  # what services ask for beside a token as the user's name
_SENDABLE = re.compile(r"[ -~]+")


class Misused(Exception):
    """The request may not go on. The text is netguard's own."""


class Secret(NamedTuple):
    variable: str
    placeholder: str
    value: str | None  # None if the variable is not set, or cannot go in a header
    patterns: tuple[Pattern, ...]
    clients: tuple[str, ...]

    def __repr__(self) -> str:
        return f"${self.variable}"


class Credentials:
    def __init__(self, configured: Iterable["Credential"], env: Mapping[str, str]) -> None:
        self.secrets = [
            Secret(each.env, each.stand_in, _sendable(env.get(each.env, "")), each.patterns, each.clients)
            for each in configured
        ]

    def for_host(self, destination: Destination) -> list[Secret]:
        return [secret for secret in self.secrets if any(_covers(each, destination) for each in secret.patterns)]

    def missing(self) -> list[str]:
        """A sentence for each secret that cannot be used."""
        return [_unusable(secret) for secret in self.secrets if secret.value is None]


class Swap:
    """One request to a host that has credentials. `objection` is set if the request should be refused.

    `barred` says why no secret may go out with this request, if none may.
    """

    def __init__(self, secrets: list[Secret], client: str | None, barred: str | None) -> None:
        self.objection: str | None = None
        self._secrets, self._client, self._barred = secrets, client, barred
        self._sent: dict[str, str] = {}  # each spelling of a secret, to what the client wrote

    def apply(self, target: str, fields: Fields) -> Fields:
        query = unquote(target.partition("?")[2])
        if self._mentioned(query):
            self.objection = "netguard puts a secret into headers only, and this placeholder is in the URL."
        elif _CREDENTIAL_IN_QUERY.search(query):
            self.objection = self._foreign("the URL")
        swapped = []
        for name, value in fields:
            key = name.lower().replace("_", "-")
            if key == "cookie":  # a session of another account is a credential too
                value = "; ".join(part.strip() for part in value.split(";") if self._mentioned(part))
                if not value:
                    continue
            try:
                swapped.append((name, self._swap(key, value.rstrip(" \t"))))
            except Misused as misuse:
                self.objection = str(misuse)
                swapped.append((name, value))
        return swapped

    def conceal(self, head: bytes) -> bytes:
        """A response's head, without the secrets that it quotes."""
        for secret, written in self._sent.items():
            head = head.replace(secret.encode(), written.encode())
        return head

    def _swap(self, name: str, value: str) -> str:
        if name.endswith("authorization") and value[:6].lower() == "basic ":
            return self._swap_basic(value[6:].strip())
        if not (secret := self._mentioned(value)):
            if value and _HOLDS_A_CREDENTIAL.fullmatch(name):
                raise Misused(self._foreign("a header"))
            return value
        if not _TAKES_A_SECRET.match(name):
            raise Misused("the placeholder is in a header that is not meant for a secret, so the server might show it.")
        before, _, after = value.partition(secret.placeholder)
        # In `Bearer OTHER, PLACEHOLDER` a server reads the first.
        if not re.fullmatch(r'(?:[A-Za-z-]{1,20} +)?(?:[\w.-]+="?)?', before) or after not in ("", '"'):
            raise Misused(self._foreign("a header"))
        return before + self._reveal(secret) + after

    def _swap_basic(self, encoded: str) -> str:
        if (whole := self._mentioned(encoded)) and whole.placeholder == encoded:  # the secret is encoded already
            return f"Basic {self._reveal(whole)}"
        try:
            user, _, password = base64.b64decode(encoded, validate=True).decode("latin-1").partition(":")
        except (binascii.Error, ValueError):
            user = password = ""
        by_placeholder = {secret.placeholder: secret for secret in self._secrets}
        if password not in by_placeholder and not (user in by_placeholder and password.lower() in _NO_PASSWORD):
            raise Misused(self._foreign("a header"))
        login = [self._reveal(by_placeholder[part]) if part in by_placeholder else part for part in (user, password)]
        swapped = base64.b64encode(":".join(login).encode("latin-1")).decode()
        self._sent[swapped] = encoded
        return f"Basic {swapped}"

    def _mentioned(self, text: str) -> Secret | None:
        """One placeholder may be the start of another."""
        found = [secret for secret in self._secrets if secret.placeholder in text]
        return max(found, key=lambda secret: len(secret.placeholder)) if found else None

    def _reveal(self, secret: Secret) -> str:
        if self._barred:
            raise Misused(f"netguard does not send ${secret.variable} {self._barred}.")
        if secret.clients and self._client not in secret.clients:
            raise Misused(f"${secret.variable} is for other clients of the proxy.")
        if secret.value is None:
            raise Misused(f"{_unusable(secret)}.")
        self._sent[secret.value] = secret.placeholder
        return secret.value

    def _foreign(self, where: str) -> str:
        variables = " or ".join(f"${secret.variable}" for secret in self._secrets)
        return f"{where} holds a credential, and the policy's `credentials` let this host get only {variables}."


def _sendable(value: str) -> str | None:
    """`$(cat token)` and secret stores often leave a line's end on it."""
    return value.strip() if _SENDABLE.fullmatch(value.strip()) else None


def _unusable(secret: Secret) -> str:
    return f"`credentials` names ${secret.variable}, which was not set to one line of ASCII text when netguard started"


def _covers(pattern: Pattern, destination: Destination) -> bool:
    if pattern.ports and destination.port not in pattern.ports:
        return False
    if destination.host == pattern.host:
        return pattern.shape is not Shape.BELOW
    return pattern.shape is not Shape.EXACT and destination.host.endswith(f".{pattern.host}")
