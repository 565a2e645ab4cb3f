"""Settings of the guarded fetch and search."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from netguard import hosts
from netguard.policy.schema.base import Check, Milliseconds, Section, Variable, about


def _is_plain_url(text: str) -> str:
    url = hosts.parse_url(text)
    if not url or url.scheme not in ("http", "https") or url.has_credentials or "?" in text or "#" in text:
        raise ValueError("must be an http or https URL with no credentials or query, such as http://localhost:3000")
    return text.strip().rstrip("/")


def _fits_a_header(text: str) -> str:
    if not (text.strip().isascii() and text.strip().isprintable()):
        raise ValueError("must be one line of ASCII text")
    return text.strip()


class Provider(Section, frozen=True):
    """A search provider."""

    shorthand: ClassVar[str] = "name"

    name: Literal["crw", "deepseek", "exa", "perplexity", "tavily"]
    base_url: Annotated[str | None, about("Default: the maker's hosted API."), Check(_is_plain_url)] = None
    api_key_env: Annotated[Variable | None, about("The variable that holds the key. Default: NAME_API_KEY.")] = None
    model: Annotated[str | None, about("For `deepseek`: the model that searches. Default: deepseek-flash.")] = None


class Scraper(Provider, frozen=True):
    """Who fetches a page: netguard itself (`http`), or fastCRW."""

    name: Literal["http", "crw"]  # type: ignore[assignment]


class RemoteScraper(Provider, frozen=True):
    name: Literal["crw"]


class Fetch(Section, frozen=True):
    enabled: Annotated[bool, about("False switches netguard's own fetch off.")] = True
    provider: Scraper = Scraper("http")
    fallback: Annotated[RemoteScraper | None, about("Asked for a page that answers with a bot challenge.")] = None
    follow_cross_origin: Annotated[bool, about("Follow redirects to other origins that the policy allows.")] = False
    timeout_ms: Annotated[Milliseconds, about("For the whole fetch.")] = 30_000
    max_redirects: Annotated[int, Meta(ge=0, le=20)] = 5
    max_response_bytes: Annotated[int, about("After decompression.", ge=1, le=100_000_000)] = 5_000_000
    max_body_chars: Annotated[int, Meta(ge=1, le=10_000_000)] = 100_000
    max_url_length: Annotated[int, Meta(ge=1, le=16_384)] = 2048
    max_concurrent_requests: Annotated[int, Meta(ge=1, le=128)] = 16
    user_agent: Annotated[str, Check(_fits_a_header)] = "netguard"


class Search(Section, frozen=True):
    enabled: Annotated[bool, about("False switches netguard's own search off, and leaves queries unscanned.")] = True
    max_query_length: Annotated[int, Meta(ge=1)] = 2048
    timeout_ms: Annotated[Milliseconds, about("For the whole search.")] = 30_000
    providers: Annotated[tuple[Provider, ...], about("Tried in this order.")] = ()
    # dsh-netguard's. It may hold a key, so only the fact that it was written is kept.
    delegate: Annotated[dict[str, Any] | None, Check(lambda _: {})] = None
