"""Settings of the proxy and of confined processes."""

import functools
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from netguard import hosts
from netguard.policy.patterns import Pattern, Shape, parse_block, parse_entry
from netguard.policy.schema.base import AbsolutePath, Section

_LONGEST_MS = 2_147_483_647


def _is_a_variable(text: str) -> str:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError("must be the name of an environment variable, such as GIT_TOKEN, and not its value")
    return text


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Variable = Annotated[str, AfterValidator(_is_a_variable)]
OneOrMore = Annotated[tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=str | tuple[str, ...])]


class Credential(Section):
    """A secret that netguard puts into requests, in place of the placeholder that the command sees."""

    env: Variable = Field(description="The variable that holds the secret.")
    hosts: OneOrMore = Field(description="Who may get it: names or `*.` patterns, with or without a port.")
    placeholder: str | None = Field(None, description="For a program that checks the shape of its token.")
    clients: OneOrMore = Field((), description="At a shared proxy, who may use it. Default: every client.")

    @property
    def stand_in(self) -> str:
        return self.placeholder or f"netguard-placeholder-{self.env}"

    @functools.cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        return _host_patterns(self.hosts)

    @field_validator("hosts")
    @classmethod
    def _names_hosts(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        if not _host_patterns(entries):
            raise ValueError("must name at least one host")
        return entries

    @field_validator("placeholder")
    @classmethod
    def _is_unmistakable(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(r"[A-Za-z0-9._-]{12,}", text):
            raise ValueError("must be 12 or more letters, digits, `.`, `_` or `-`")
        return text


class Authority(Section):
    """The certificate authority with which `netguard proxy` decrypts. `netguard run` makes its own."""

    certificate: AbsolutePath
    key: AbsolutePath


class Client(Section):
    """A workload that uses a shared proxy. With both a password and addresses, it needs both."""

    name: str = Field(description="For `client:` entries and records; also the user name of its login.")
    password_env: Variable | None = Field(None, description="The proxy's variable that holds its password.")
    addresses: OneOrMore = Field((), alias="from", description="The addresses or blocks that it connects from.")

    @functools.cached_property
    def blocks(self) -> tuple[hosts.Network, ...]:
        return tuple(map(parse_block, self.addresses))

    @field_validator("name")
    @classmethod
    def _fits_a_login(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", name):
            raise ValueError("must be 1 to 64 letters, digits, `.`, `_` or `-`")
        return name

    @model_validator(mode="after")
    def _can_be_told(self) -> Self:
        if not self.blocks and not self.password_env:
            raise ValueError(f"`{self.name}` needs `passwordEnv` or `from`, or the proxy cannot tell who it is")
        return self


class Proxy(Section):
    """Settings of `netguard proxy`. The timeouts and the limit also hold for `netguard run`."""

    max_connections: int = Field(8192, gt=0, le=1_000_000, description="Clients served at once; more are refused.")
    request_timeout_ms: int = Field(
        15_000, gt=0, le=_LONGEST_MS, description="For a client to finish a request's head or a TLS hello."
    )
    connect_timeout_ms: int = Field(30_000, gt=0, le=_LONGEST_MS, description="To resolve a name, and then to connect.")
    idle_timeout_ms: int = Field(
        3_600_000, gt=0, le=_LONGEST_MS, description="A connection that carries nothing for this long is closed."
    )
    drain_timeout_ms: int = Field(8000, ge=0, le=_LONGEST_MS, description="After SIGTERM, for open connections to end.")
    authority: Authority | None = None
    clients: tuple[Client, ...] = Field((), description="If there are any, nobody else is served.")


def _host_patterns(entries: tuple[str, ...]) -> tuple[Pattern, ...]:
    patterns = tuple(pattern for entry in entries for pattern in parse_entry(entry, grants=True))
    for pattern in patterns:
        is_a_host = pattern.shape in (Shape.EXACT, Shape.BELOW, Shape.TREE) and hosts.canonical_address(pattern.host)
        if pattern.path or not is_a_host:
            raise ValueError("takes only names, addresses, `*.NAME` and `**.NAME`, each with an optional port")
    return patterns
