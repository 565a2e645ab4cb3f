"""From a reply to a page's text."""

import re

import webencodings

from netguard.web import challenges
from netguard.web.client import Reply, token
from netguard.web.results import Code, FetchResult, WebError

_HTML = ("text/html", "application/xhtml+xml")
_TEXT = re.compile(r"text/.+|application/(?:.+\+)?(?:json|xml)|.+\+(?:json|xml)")
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([^\s;\"']+)")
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
    declared = int(reply.headers.get("content-length", -1))
    if not _TEXT.fullmatch(media_type):
        if reply.status >= 300 or reply.status == 204 or declared == 0:
            return FetchResult(url, reply.status, "text", "")  # the status is the news
        what = f"is {token(media_type)}" if media_type else "has no content type"
        raise WebError(Code.UNSUPPORTED_CONTENT, f"the page {what}; only text, HTML, JSON and XML can be fetched")
    if declared > max_bytes:
        raise WebError(
            Code.TOO_LARGE, f"the page has {declared:,} bytes, and `fetch.maxResponseBytes` is {max_bytes:,}"
        )
    if max_chars is not None:
        max_bytes = min(max_bytes, max((max_chars + 2) * _BYTES_A_CHARACTER, challenges.LOOKED_AT))
    decoder = _decoder(content_type)
    body, truncated = reply.read(max_bytes)
    text = decoder.decode(body, final=not truncated)
    if media_type in _HTML and challenges.in_page(reply.status, text):
        raise BotChallenge(url, host)
    return FetchResult(url, reply.status, "html" if media_type in _HTML else "text", text, truncated)


def _decoder(content_type: str) -> webencodings.IncrementalDecoder:
    label = found[1] if (found := _CHARSET.search(content_type)) else "utf-8"
    try:
        return webencodings.IncrementalDecoder(label)
    except LookupError:
        raise WebError(Code.UNSUPPORTED_CONTENT, f"the page's charset, {token(label)}, is not known") from None
