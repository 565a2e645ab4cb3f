"""What fetch and search give back, and how they fail. `to_dict` gives dsh's shapes."""

from enum import StrEnum
from typing import Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

from netguard.errors import EgressDenied, NetguardError
from netguard.model import Decision, Outcome, Reason


class Code(StrEnum):
    INVALID_URL = "WEB_INVALID_URL"
    INVALID_QUERY = "WEB_INVALID_QUERY"
    BLOCKED_URL = "WEB_BLOCKED_URL"
    REDIRECT_BLOCKED = "WEB_REDIRECT_BLOCKED"
    DNS_FAILED = "WEB_DNS_RESOLUTION_FAILED"
    TIMEOUT = "WEB_FETCH_TIMEOUT"
    TOO_LARGE = "WEB_FETCH_TOO_LARGE"
    TOO_MANY = "WEB_FETCH_CONCURRENCY_LIMIT"
    UNSUPPORTED_CONTENT = "WEB_UNSUPPORTED_CONTENT_TYPE"
    BOT_CHALLENGE = "WEB_BOT_CHALLENGE"
    FAILED = "WEB_PROVIDER_ERROR"
    UNAVAILABLE = "WEB_PROVIDER_UNAVAILABLE"
    KEY_MISSING = "WEB_PROVIDER_CREDENTIAL_MISSING"
    KEY_REJECTED = "WEB_PROVIDER_CREDENTIAL_REJECTED"
    CREDIT_SPENT = "WEB_PROVIDER_CREDIT_SPENT"
    RATE_LIMITED = "WEB_PROVIDER_RATE_LIMITED"


_REFUSAL_CODES: dict[Reason | None, Code] = {
    Reason.SCHEME: Code.INVALID_URL,
    Reason.INVALID_URL: Code.INVALID_URL,
    Reason.QUERY_LENGTH: Code.INVALID_QUERY,
}
_SOURCE_KEYS = ("url", "title", "snippet", "publishedAt")


class WebError(NetguardError):
    """A fetch or search gave no result."""

    def __init__(self, code: Code, message: str) -> None:
        NetguardError.__init__(self, message)
        self.code = code

    def to_dict(self) -> dict[str, Any]:
        return {"error": {"code": self.code.value, "message": str(self)}}


class WebRefused(WebError, EgressDenied):
    """It was the policy that said no."""

    def __init__(self, decision: Decision, code: Code | None = None, note: str = "") -> None:
        reason = next((ruling.reason for ruling in decision.rulings if ruling.outcome is Outcome.BLOCKED), None)
        super().__init__(code or _REFUSAL_CODES.get(reason, Code.BLOCKED_URL), f"{decision.message} {note}".strip())
        self.decision = decision


class FetchResult(NamedTuple):
    url: str  # after redirects
    status_code: int
    kind: Literal["html", "text"]
    content: str
    truncated: bool = False
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        body = {"kind": self.kind, "content": self.content}
        return {"url": self.url, "statusCode": self.status_code, "body": body, "truncated": self.truncated}


class Source(NamedTuple):
    url: str
    title: str | None = None
    snippet: str | None = None
    published_at: str | None = None

    def to_dict(self) -> dict[str, str]:
        return {key: value for key, value in zip(_SOURCE_KEYS, self, strict=True) if value}

    @classmethod
    def from_dict(cls, values: dict[str, str]) -> Self:
        return cls._make(map(values.get, _SOURCE_KEYS))


class SearchResult(NamedTuple):
    sources: tuple[Source, ...]
    content: str | None = None  # an answer that the provider wrote
    truncated: bool = False
    warnings: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        answer = {"content": self.content} if self.content else {}
        return {**answer, "sources": [source.to_dict() for source in self.sources], "truncated": self.truncated}

    def to_text(self) -> str:
        entries = [
            "\n   ".join(" ".join(line.split()) for line in (found.title, found.url, found.snippet) if line)
            for found in self.sources
        ]
        numbered = [f"{number}. {entry}" for number, entry in enumerate(entries, 1)]
        return "\n\n".join(filter(None, (self.content, *numbered))) or "No results."


@runtime_checkable
class HasWebOutside(Protocol):
    """A guard inside `netguard run`, where the policy is out of reach and the run fetches instead."""

    def web_outside(self) -> "WebAccess | None": ...


class WebAccess(Protocol):
    """Fetch and search, in this process or another. The methods raise WebError."""

    def fetch(self, url: str, *, markdown: bool = False, session: str | None = None) -> FetchResult: ...

    def search(self, query: str, max_results: int, *, session: str | None = None) -> SearchResult: ...
