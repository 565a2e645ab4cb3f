"""A guarded fetch: the URL, its redirects, and the choice between netguard's own client and fastCRW."""

import time

import ada_url
from msgspec.structs import replace

from netguard.model import Connection, Destination, Fault, Reason
from netguard.net import requests
from netguard.policy.schema.web import Provider
from netguard.scan.tools import read_fetch_url
from netguard.web.client import Client, Job
from netguard.web.connections import Ask, same_origin
from netguard.web.pages import BotChallenge, read_page
from netguard.web.providers import crw
from netguard.web.results import Code, FetchResult, WebRefused

_REDIRECTS = (301, 302, 303, 307, 308)
_ACCEPT = {
    "Accept": "text/html,application/xhtml+xml,text/*;q=0.9,application/json;q=0.9,application/xml;q=0.9,*/*;q=0.1"
}


class Fetcher:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._guard = client.guard
        self._settings = client.guard.config.fetch

    def fetch(self, url: str, job: Job, markdown: bool) -> FetchResult:
        settings = self._settings
        destination = self._read_url(url, job)
        if settings.provider.name == "crw" and self._may_be_scraped(destination, job):
            self._vet(destination, job)
            page = self._scrape(settings.provider, destination, job)
        else:
            try:
                page = self._follow(destination, job, None if markdown else settings.max_body_chars)
            except BotChallenge as challenge:
                destination = self._read_url(challenge.url, job)
                if not (settings.fallback and self._may_be_scraped(destination, job)):
                    raise
                job.warnings.append("the site answered with a bot challenge, so fastCRW was asked for the page")
                page = self._scrape(settings.fallback, destination, job)
        if markdown and page.kind == "html":
            page = self._as_markdown(page, job)
        if len(page.content) > settings.max_body_chars:
            page = page._replace(content=page.content[: settings.max_body_chars], truncated=True)
        return page

    def _read_url(self, url: str, job: Job) -> Destination:
        found = read_fetch_url(url, self._settings.max_url_length)
        if isinstance(found, Fault):
            raise WebRefused(self._guard.decide([found], job.caller, firm=True))
        parts = ada_url.parse_url(found.url or url, attributes=("pathname", "search"))
        return requests.describe(found, "GET", parts["pathname"] + parts["search"], {}, b"")

    def _may_be_scraped(self, destination: Destination, job: Job) -> bool:
        """fastCRW does not report a redirect within one host, so a rule for a path would not hold past it."""
        anywhere = Connection(replace(destination, path=None, url=None))
        if is_by_path := self._guard.preview([anywhere], job.caller).rulings[0].by_request:
            job.warnings.append(f"the policy has a rule for paths of {destination.host}, so fastCRW was not asked")
        return not is_by_path

    def _follow(self, destination: Destination, job: Job, max_chars: int | None) -> FetchResult:
        reply = self._get(destination, job, max_chars)
        redirects = 0
        while isinstance(reply, str):
            source, redirects = destination, redirects + 1
            try:
                destination = self._read_url(reply, job)
                self._check_hop(source, destination, redirects, job)
                reply = self._get(destination, job, max_chars)
            except WebRefused as refusal:
                if refusal.code is Code.REDIRECT_BLOCKED:
                    raise
                note = f"{source.target} redirected there ({Reason.REDIRECT})."
                raise WebRefused(refusal.decision, Code.REDIRECT_BLOCKED, note) from None
        return reply

    def _get(self, destination: Destination, job: Job, max_chars: int | None) -> FetchResult | str:
        """The page, or the URL that it redirects to."""
        url = ada_url.normalize_url(destination.url or "")
        with self._client.request(destination, job, _ACCEPT) as reply:
            if reply.status in _REDIRECTS and "location" in reply.headers:
                return _join(url, reply.headers["location"])
            return read_page(reply, url, destination.host, self._settings.max_response_bytes, max_chars)

    def _check_hop(self, source: Destination, target: Destination, count: int, job: Job) -> None:
        note = ""
        if count > self._settings.max_redirects:
            detail = f"there were more than {self._settings.max_redirects} redirects (`fetch.maxRedirects`)."
        elif same_origin(source, target) or _is_move_to_https(source, target) or self._settings.follow_cross_origin:
            return
        elif not self._guard.preview([Connection(target)], job.caller).blocked:
            detail = f"{source.target} redirects to this other origin, and `fetch.followCrossOrigin` is off."
            note = f"If you want that page, fetch it yourself: {target.url}"
        else:
            # Recorded with the policy's own reason, so that the report can suggest the host.
            raise WebRefused(self._guard.decide([Connection(target)], job.caller))
        decision = self._guard.decide([Fault(Reason.REDIRECT, detail, target)], job.caller, firm=True)
        raise WebRefused(decision, Code.REDIRECT_BLOCKED, note)

    def _vet(self, destination: Destination, job: Job) -> None:
        route = self._client.connections.vet(Ask(destination, job.caller), job.deadline)
        job.warnings.extend(route.decision.warnings)

    def _scrape(self, provider: Provider, destination: Destination, job: Job) -> FetchResult:
        """fastCRW follows redirects itself: all that can be done about one is to withhold the page."""

        def check_redirect(url: str) -> None:
            try:
                self._vet(self._read_url(url, job), job)
            except WebRefused as refusal:
                note = f"fastCRW was redirected there from {destination.target}, so the page is withheld."
                raise WebRefused(refusal.decision, Code.REDIRECT_BLOCKED, note) from None

        return crw.scrape(self._client, provider, destination, job, check_redirect)

    def _as_markdown(self, page: FetchResult, job: Job) -> FetchResult:
        from netguard.web.markdown import to_markdown

        text = to_markdown(page.content, page.url, self._settings.max_body_chars + 1, job.deadline - time.monotonic())
        if text is None:
            job.warnings.append("the page is too deep or too large to turn into Markdown, so this is its HTML")
            return page
        return page._replace(kind="text", content=text)


def _is_move_to_https(source: Destination, target: Destination) -> bool:
    return (source.scheme, target.scheme) == ("http", "https") and source.host == target.host


def _join(base: str, location: str) -> str:
    try:
        return ada_url.join_url(base, location)
    except ValueError:
        return ""  # refused as malformed
