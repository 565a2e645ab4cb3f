"""Settings of the guarded fetch and search."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from netguard import hosts
from netguard.policy.schema.base import AnyCase, Section

_LONGEST_TIMEOUT = 2_147_483_647


class Provider(Section):
    name: Annotated[Literal["crw", "deepseek", "exa", "perplexity", "tavily"], AnyCase]
    base_url: str | None = Field(None, description="Default: the maker's hosted API.")
    api_key_env: str | None = Field(None, description="The variable that holds the key. Default: NAME_API_KEY.")
    model: str | None = Field(None, description="For `deepseek`: the model that searches. Default: deepseek-flash.")

    @field_validator("base_url")
    @classmethod
    def _is_plain_url(cls, text: str | None) -> str | None:
        if text is None:
            return None
        url = hosts.parse_url(text)
        if not url or url.scheme not in ("http", "https") or url.has_credentials or "?" in text or "#" in text:
            raise ValueError("must be an http or https URL with no credentials or query, such as http://localhost:3000")
        return text.strip().rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, text: str | None) -> str | None:
        if text is not None and not text.isidentifier():
            raise ValueError("must be the name of an environment variable, such as TAVILY_API_KEY, and not the key")
        return text


class Scraper(Provider):
    """Who fetches a page: netguard itself (`http`), or fastCRW."""

    name: Annotated[Literal["http", "crw"], AnyCase]  # type: ignore[assignment]


class RemoteScraper(Provider):
    name: Annotated[Literal["crw"], AnyCase]


def _by_name(section: type[Provider], optional: bool = False) -> BeforeValidator:
    """A bare name stands for a mapping with that name alone."""
    written: Any = section | section.model_fields["name"].annotation
    return BeforeValidator(
        lambda value: {"name": value} if isinstance(value, str) else value,
        json_schema_input_type=written | None if optional else written,
    )


class Fetch(Section):
    enabled: bool = Field(True, description="False switches netguard's own fetch off.")
    provider: Annotated[Scraper, _by_name(Scraper)] = Field(default_factory=lambda: Scraper(name="http"))
    fallback: Annotated[RemoteScraper | None, _by_name(RemoteScraper, optional=True)] = Field(
        None, description="Asked for a page that answers with a bot challenge."
    )
    follow_cross_origin: bool = Field(False, description="Follow redirects to other origins that the policy allows.")
    timeout_ms: int = Field(30_000, gt=0, le=_LONGEST_TIMEOUT, description="For the whole fetch.")
    max_redirects: int = Field(5, ge=0, le=20)
    max_response_bytes: int = Field(5_000_000, gt=0, le=100_000_000, description="After decompression.")
    max_body_chars: int = Field(100_000, gt=0, le=10_000_000)
    max_url_length: int = Field(2048, gt=0, le=16_384)
    max_concurrent_requests: int = Field(16, gt=0, le=128)
    user_agent: str = "netguard"

    @field_validator("user_agent")
    @classmethod
    def _fits_a_header(cls, text: str) -> str:
        if not (text.strip().isascii() and text.strip().isprintable()):
            raise ValueError("must be one line of ASCII text")
        return text.strip()


class Search(Section):
    enabled: bool = Field(True, description="False switches netguard's own search off, and leaves queries unscanned.")
    max_query_length: int = Field(2048, gt=0)
    timeout_ms: int = Field(30_000, gt=0, le=_LONGEST_TIMEOUT, description="For the whole search.")
    providers: tuple[Annotated[Provider, _by_name(Provider)], ...] = Field((), description="Tried in this order.")
    delegate: dict[str, Any] | None = Field(None, exclude=True)  # dsh-netguard's; may hold a key
