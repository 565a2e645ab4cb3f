"""Tell a bot wall's challenge from a page."""

import re
from collections.abc import Mapping

_HEADERS = {
    "cf-mitigated": ("challenge",),
    "x-vercel-mitigated": ("challenge",),
    "x-amzn-waf-action": ("challenge", "captcha"),
    "x-dd-b": ("1", "2"),  # DataDome
}
_REFUSALS = (401, 403, 405, 429, 503)
_TITLE = re.compile(
    r"<title[^<>]{0,100}>\s{0,100}(?:just a moment|attention required!|checking your browser|client challenge"
    r"|access to this page has been denied|pardon our interruption|making sure you.{1,6}re not a bot|ddos-guard"
    r"|vercel security checkpoint|human verification|(?:verify|verifying) (?:that )?you are (?:a )?human)",
    re.I,
)
_CHALLENGE_SCRIPTS = ("_cf_chl_opt", "cf-browser-verification", "captcha-delivery.com", "px-captcha", "awsWafCookie")
# These are found on ordinary pages too.
_VENDOR_SCRIPTS = ("/cdn-cgi/challenge-platform/", "_Incapsula_Resource", "/_fs-ch-", "anubis_challenge", "captcha")

LOOKED_AT = 65_536  # characters


def in_headers(headers: Mapping[str, str]) -> bool:
    return any(headers.get(name, "").lower() in values for name, values in _HEADERS.items())


def in_page(status: int, html: str) -> bool:
    """It takes two signs, so that an article about bot walls is still an article."""
    head = html[:LOOKED_AT]
    if _TITLE.search(head):
        return status in _REFUSALS or any(script in head for script in _CHALLENGE_SCRIPTS + _VENDOR_SCRIPTS)
    return status in _REFUSALS and any(script in head for script in _CHALLENGE_SCRIPTS)
