"""Settings of the guarded fetch and search."""

from typing import Any

from pydantic import Field

from netguard.policy.schema.base import Section


class Fetch(Section):
    enabled: bool = True
    provider: str = "http"
    timeout_ms: int = Field(30_000, gt=0, le=2_147_483_647)
    max_redirects: int = Field(5, ge=0, le=20)
    max_response_bytes: int = Field(5_000_000, gt=0, le=100_000_000)
    max_body_chars: int = Field(100_000, gt=0, le=10_000_000)
    max_url_length: int = Field(2048, gt=0, le=16_384)
    max_concurrent_requests: int = Field(16, gt=0, le=128)
    user_agent: str = "netguard"


class Search(Section):
    enabled: bool = True
    max_query_length: int = Field(2048, gt=0)
    providers: tuple[str, ...] = ()
    delegate: dict[str, Any] | None = Field(None, exclude=True)  # dsh-netguard's; may hold a key
