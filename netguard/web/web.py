"""Guarded fetch and search, for Python."""

import contextlib
import functools
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypedDict, TypeVar, Unpack

import anyio
import anyio.to_thread
from msgspec.structs import replace

from netguard.guard import Guard
from netguard.model import Caller, Destination
from netguard.net.dialler import Dialler, Resolver, system_resolver
from netguard.scan.tools import read_fetch_url
from netguard.web import handover
from netguard.web.client import Client, Job
from netguard.web.fetch import Fetcher
from netguard.web.results import Code, FetchResult, HasWebOutside, SearchResult, WebAccess, WebError
from netguard.web.search import Searcher

T = TypeVar("T")

DEFAULT_RESULTS = 8


class Context(TypedDict, total=False):
    session: str | None  # for the record
    caller: Caller | None  # the same in full
    cwd: str | os.PathLike[str] | None  # where workspace files are looked for; default: the current folder
    env: Mapping[str, str] | None  # where API keys are read


class _Setup:
    """All that is built from one version of the policy's settings."""

    def __init__(self, dialler: Dialler, ssl_context: ssl.SSLContext | None) -> None:
        self.config = dialler.guard.config
        self.client = Client(dialler, ssl_context)
        self.fetcher, self.searcher = Fetcher(self.client), Searcher(self.client)
        self.slots = threading.Semaphore(self.config.fetch.max_concurrent_requests)


class Web:
    """Safe across threads, keeps connections alive, and follows the policy if its guard does. Raises WebError."""

    def __init__(
        self,
        guard: Guard | None = None,
        *,
        env: Mapping[str, str] | None = None,
        resolver: Resolver = system_resolver,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        env = os.environ if env is None else env
        self.guard = guard or Guard.load(env=env)
        self._env, self._resolver, self._ssl_context = env, resolver, ssl_context
        self._outside = self.guard.web_outside() if isinstance(self.guard, HasWebOutside) else None
        self._setup = self._new_setup()

    def fetch(self, url: str, *, markdown: bool = False, **context: Unpack[Context]) -> FetchResult:
        """A page of any status is a result. `markdown` converts HTML."""
        if self._outside:
            return self._outside.fetch(url, markdown=markdown, session=context.get("session"))
        setup = self._current()
        with self._job(setup, "fetch", context) as job:
            return setup.fetcher.fetch(url, job, markdown)._replace(warnings=tuple(dict.fromkeys(job.warnings)))

    def search(self, query: str, max_results: int = DEFAULT_RESULTS, **context: Unpack[Context]) -> SearchResult:
        if self._outside:
            return self._outside.search(query, max_results, session=context.get("session"))
        setup = self._current()
        with self._job(setup, "search", context) as job:
            return setup.searcher.search(query, max_results, job)._replace(warnings=tuple(dict.fromkeys(job.warnings)))

    async def afetch(self, url: str, *, markdown: bool = False, **context: Unpack[Context]) -> FetchResult:
        return await on_a_thread(functools.partial(self.fetch, url, markdown=markdown, **context))

    async def asearch(self, query: str, max_results: int = DEFAULT_RESULTS, **context: Unpack[Context]) -> SearchResult:
        return await on_a_thread(functools.partial(self.search, query, max_results, **context))

    def close(self) -> None:
        self._setup.client.connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _new_setup(self) -> _Setup:
        return _Setup(Dialler(self.guard, resolver=self._resolver, env=self._env), self._ssl_context)

    def _current(self) -> _Setup:
        if not self.guard.is_current():
            self.guard.policy_in(None)  # loads the edit
        if self.guard.config is not self._setup.config:
            self.close()
            self._setup = self._new_setup()
        return self._setup

    @contextlib.contextmanager
    def _job(self, setup: _Setup, what: str, context: Context) -> Iterator[Job]:
        settings = setup.config.fetch if what == "fetch" else setup.config.search
        if self.guard.broken:
            raise WebError(Code.UNAVAILABLE, f"the policy does not load. Ask the user to fix {self.guard.broken}")
        if not settings.enabled:
            raise WebError(Code.UNAVAILABLE, f"the policy switches {what} off (`{what}.enabled: false`)")
        if not setup.slots.acquire(blocking=False):
            limit = setup.config.fetch.max_concurrent_requests
            raise WebError(Code.TOO_MANY, f"{limit} requests are under way already (`fetch.maxConcurrentRequests`)")
        try:
            caller = context.get("caller") or Caller(f"web_{what}", what, session=context.get("session"))
            cwd, env = context.get("cwd"), context.get("env")
            yield Job(
                # Nobody is left to ask, and this record counts.
                replace(caller, can_ask=False, precheck=False, cwd=working_folder(cwd)),
                self._env if env is None else env,
                time.monotonic() + settings.timeout_ms / 1000,
                [],
            )
        finally:
            setup.slots.release()


def context_from_hook(web: WebAccess, operation: str, url_or_query: str, session: str | None = None) -> dict[str, Any]:
    """For a fetch or search that an agent may have asked for. Under `netguard run` the supervisor knows whose it is."""
    if not isinstance(web, Web):
        return {"session": session}
    found = read_fetch_url(url_or_query, web.guard.config.fetch.max_url_length) if operation == "fetch" else None
    host = found.host if isinstance(found, Destination) else None
    unannounced = Caller(f"web_{operation}", operation, session=session)
    return {"caller": handover.take(url_or_query, host, unannounced, os.environ)}


def working_folder(named: str | os.PathLike[str] | None = None) -> str:
    try:
        return os.path.abspath(os.curdir if named is None else named)
    except OSError:
        raise WebError(Code.UNAVAILABLE, "the current folder is gone, so its project's rules are not known") from None


async def on_a_thread(work: Callable[[], T]) -> T:
    """When cancelled it returns at once, and the work ends by its own deadline."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
