"""Settings of the proxy and of confined processes."""

import functools
import re
from typing import Annotated

from msgspec import field

from netguard import hosts
from netguard.policy.patterns import Pattern, Shape, parse_block, parse_entry
from netguard.policy.schema.base import AbsolutePath, Check, Milliseconds, Names, NeedsValue, Section, Variable, about


def _host_patterns(entries: tuple[str, ...]) -> tuple[Pattern, ...]:
    patterns = tuple(pattern for entry in entries for pattern in parse_entry(entry, grants=True))
    for pattern in patterns:
        is_a_host = pattern.shape in (Shape.EXACT, Shape.BELOW, Shape.TREE) and hosts.canonical_address(pattern.host)
        if pattern.path or not is_a_host:
            raise ValueError("takes only names, addresses, `*.NAME` and `**.NAME`, each with an optional port")
    return patterns


def _names_hosts(entries: tuple[str, ...]) -> tuple[str, ...]:
    _host_patterns(entries)
    return entries


def _is_unmistakable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{12,}", text):
        raise ValueError("must be 12 or more letters, digits, `.`, `_` or `-`")
    return text


def _fits_a_login(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", name):
        raise ValueError("must be 1 to 64 letters, digits, `.`, `_` or `-`")
    return name


class Credential(Section, frozen=True, dict=True):
    """A secret that netguard puts into requests, in place of the placeholder that the command sees."""

    env: Annotated[Variable, about("The variable that holds the secret.")]
    hosts: Annotated[
        Names, about("Who may get it: names or `*.` patterns, with or without a port."), Check(_names_hosts)
    ]
    placeholder: Annotated[
        str | None, about("For a program that checks the shape of its token."), Check(_is_unmistakable)
    ] = None
    clients: Annotated[Names, about("At a shared proxy, who may use it. Default: every client.")] = ()

    @property
    def stand_in(self) -> str:
        return self.placeholder or f"netguard-placeholder-{self.env}"

    @functools.cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        return _host_patterns(self.hosts)


class Authority(Section, frozen=True):
    """The certificate authority with which `netguard proxy` decrypts. `netguard run` makes its own."""

    certificate: AbsolutePath
    key: AbsolutePath


class Client(Section, frozen=True, dict=True):
    """A workload that uses a shared proxy. With both a password and addresses, it needs both."""

    name: Annotated[str, about("For `client:` entries and records; also its login's name."), Check(_fits_a_login)]
    password_env: Annotated[Variable | None, about("The proxy's variable that holds its password."), NeedsValue()] = (
        None
    )
    addresses: Annotated[Names, about("The addresses or blocks that it connects from.")] = field(
        default=(), name="from"
    )

    def __post_init__(self) -> None:
        if not self.blocks and not self.password_env:
            raise ValueError(f"`{self.name}` needs `passwordEnv` or `from`, or the proxy cannot tell who it is")

    @functools.cached_property
    def blocks(self) -> tuple[hosts.Network, ...]:
        return tuple(map(parse_block, self.addresses))


class Proxy(Section, frozen=True):
    """Settings of `netguard proxy`. The timeouts and the limit also hold for `netguard run`."""

    max_connections: Annotated[int, about("Clients served at once; more are refused.", ge=1, le=1_000_000)] = 8192
    request_timeout_ms: Annotated[Milliseconds, about("For a client to finish a request's head or a TLS hello.")] = (
        15_000
    )
    connect_timeout_ms: Annotated[Milliseconds, about("To resolve a name, and then to connect.")] = 30_000
    idle_timeout_ms: Annotated[
        Milliseconds | None,
        about("A connection that is silent for this long is closed. If unset, an hour, or a week under `run`."),
    ] = None
    drain_timeout_ms: Annotated[int, about("After SIGTERM, for open connections to end.", ge=0, le=2**31 - 1)] = 8000
    authority: Authority | None = None
    clients: Annotated[tuple[Client, ...], about("If there are any, nobody else is served."), NeedsValue()] = ()
