"""From a reply to a page's text."""

import re

from w3lib.encoding import html_to_unicode

from netguard.web import challenges
from netguard.web.client import Reply, token
from netguard.web.results import Code, FetchResult, WebError

_HTML = ("text/html", "application/xhtml+xml")
_TEXT = re.compile(
    r"text/.+|.+\+(?:json|xml|yaml)|application/(?:x-)?(?:json|json5|jsonl|ndjson|xml|xml-dtd|yaml|toml|javascript"
    r"|ecmascript|typescript|node|sh|shellscript|python|ruby|perl|httpd-php|sql|graphql|tex|latex|pem-file|markdown)"
)
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown", "unknown/unknown", "*/*")
# The MIME Sniffing standard, sections 7.1 and 3, on the first 1,445 characters.
_STARTS_AS_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body|script|title|h1|div|table|p|!--)[ >]", re.I)
_IS_BINARY = re.compile(r"%PDF-|.{0,1444}?[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]", re.S)
_BYTES_A_CHARACTER = 4


class BotChallenge(WebError):
    def __init__(self, url: str, host: str) -> None:
        message = f"{host} answered with a bot challenge in place of the page; `fetch.fallback: crw` may get past it"
        super().__init__(Code.BOT_CHALLENGE, message)
        self.url = url


def read_page(reply: Reply, url: str, host: str, max_bytes: int, max_chars: int | None) -> FetchResult:
    """Reads no further than `max_chars` need, and leaves cutting to the caller."""
    if challenges.in_headers(reply.headers):
        raise BotChallenge(url, host)
    content_type = reply.headers.get("content-type", "").lower()
    media_type = content_type.partition(";")[0].strip()
    is_untyped = media_type in _UNTYPED
    if not is_untyped and not _TEXT.fullmatch(media_type):
        return _without_text(reply, url, f"is {token(media_type)}")
    if (declared := int(reply.headers.get("content-length", -1))) > max_bytes:
        raise WebError(
            Code.TOO_LARGE, f"the page has {declared:,} bytes, and `fetch.maxResponseBytes` is {max_bytes:,}"
        )
    if max_chars is not None:
        max_bytes = min(max_bytes, max((max_chars + 2) * _BYTES_A_CHARACTER, challenges.LOOKED_AT))
    body, truncated = reply.read(max_bytes)
    if not (is_untyped or media_type.endswith(("html", "xml"))):
        content_type += "; charset=utf-8"  # a `<meta>` in a script or in JSON is only text; the first charset counts
    _, text = html_to_unicode(content_type, body)
    if is_untyped and _IS_BINARY.match(text):
        return _without_text(reply, url, "holds binary data")
    is_html = media_type in _HTML or (is_untyped and _STARTS_AS_HTML.match(text))
    if is_html and challenges.in_page(reply.status, text):
        raise BotChallenge(url, host)
    return FetchResult(url, reply.status, "html" if is_html else "text", text, truncated)


def _without_text(reply: Reply, url: str, why: str) -> FetchResult:
    if reply.status >= 300 or reply.status == 204 or reply.headers.get("content-length") == "0":
        return FetchResult(url, reply.status, "text", "")  # the status is the news
    raise WebError(Code.UNSUPPORTED_CONTENT, f"the page {why}, and only text can be fetched")
