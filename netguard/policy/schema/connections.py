"""Settings of the proxy and of confined processes."""

from pydantic import Field

from netguard.policy.schema.base import Section

_LONGEST_MS = 2_147_483_647


class Proxy(Section):
    """Timeouts and limits of `netguard proxy` and `netguard run`."""

    max_connections: int = Field(8192, gt=0, le=1_000_000, description="Clients served at once; more are refused.")
    request_timeout_ms: int = Field(
        15_000, gt=0, le=_LONGEST_MS, description="For a client to finish a request's head or a TLS hello."
    )
    connect_timeout_ms: int = Field(30_000, gt=0, le=_LONGEST_MS, description="To resolve a name, and then to connect.")
    idle_timeout_ms: int = Field(
        3_600_000, gt=0, le=_LONGEST_MS, description="A connection that carries nothing for this long is closed."
    )
