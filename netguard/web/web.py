"""Guarded fetch and search, for Python."""

import contextlib
import functools
import os
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Self, TypedDict, TypeVar, Unpack

import anyio
import anyio.to_thread
from msgspec.structs import replace

from netguard.guard import Guard
from netguard.model import Caller
from netguard.net.dialler import Dialler, Resolver, system_resolver
from netguard.web.client import Client, Job
from netguard.web.fetch import Fetcher
from netguard.web.results import Code, FetchResult, SearchResult, WebError
from netguard.web.search import Searcher

T = TypeVar("T")

DEFAULT_RESULTS = 8


class Context(TypedDict, total=False):
    session: str | None  # for the record
    caller: Caller | None  # the same in full
    cwd: str | os.PathLike[str] | None  # where workspace files are looked for; default: the current folder
    env: Mapping[str, str] | None  # where API keys are read


class Web:
    """Safe across threads, and keeps connections alive. Its methods raise WebError."""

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
        self._config = self.guard.config
        self._env = env
        self._client = Client(Dialler(self.guard, resolver=resolver, env=env), ssl_context)
        self._fetcher = Fetcher(self._client)
        self._searcher = Searcher(self._client)
        self._slots = threading.Semaphore(self._config.fetch.max_concurrent_requests)

    def fetch(self, url: str, *, markdown: bool = False, **context: Unpack[Context]) -> FetchResult:
        """A page of any status is a result. `markdown` converts HTML."""
        with self._job("fetch", context) as job:
            return self._fetcher.fetch(url, job, markdown)._replace(warnings=tuple(dict.fromkeys(job.warnings)))

    def search(self, query: str, max_results: int = DEFAULT_RESULTS, **context: Unpack[Context]) -> SearchResult:
        with self._job("search", context) as job:
            return self._searcher.search(query, max_results, job)._replace(warnings=tuple(dict.fromkeys(job.warnings)))

    async def afetch(self, url: str, *, markdown: bool = False, **context: Unpack[Context]) -> FetchResult:
        return await on_a_thread(functools.partial(self.fetch, url, markdown=markdown, **context))

    async def asearch(self, query: str, max_results: int = DEFAULT_RESULTS, **context: Unpack[Context]) -> SearchResult:
        return await on_a_thread(functools.partial(self.search, query, max_results, **context))

    def close(self) -> None:
        self._client.connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _job(self, what: str, context: Context) -> Iterator[Job]:
        settings = self._config.fetch if what == "fetch" else self._config.search
        if self.guard.broken:
            raise WebError(Code.UNAVAILABLE, f"the policy does not load. Ask the user to fix {self.guard.broken}")
        if not settings.enabled:
            raise WebError(Code.UNAVAILABLE, f"the policy switches {what} off (`{what}.enabled: false`)")
        if not self._slots.acquire(blocking=False):
            limit = self._config.fetch.max_concurrent_requests
            raise WebError(Code.TOO_MANY, f"{limit} requests are under way already (`fetch.maxConcurrentRequests`)")
        try:
            caller = context.get("caller") or Caller(f"web_{what}", what, session=context.get("session"))
            cwd, env = context.get("cwd"), context.get("env")
            yield Job(
                # Nobody is left to ask, and this record counts.
                replace(caller, can_ask=False, precheck=False, cwd=os.path.abspath(os.curdir if cwd is None else cwd)),
                self._env if env is None else env,
                time.monotonic() + settings.timeout_ms / 1000,
                [],
            )
        finally:
            self._slots.release()


async def on_a_thread(work: Callable[[], T]) -> T:
    """When cancelled it returns at once, and the work ends by its own deadline."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
