"""httpx transports that decide and record every request, redirects included, and dial only vetted addresses."""

import contextlib
import functools
import ssl
import time
import warnings
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any

import httpcore
import httpx
from msgspec.structs import replace

from netguard import access, hosts
from netguard.guard import Guard
from netguard.model import Caller, Channel, Destination, Fault, Reason
from netguard.net import requests
from netguard.net.dialler import Dialler, Resolver, system_resolver
from netguard.paths import ENVIRONMENT
from netguard.web.connections import Ask, Connections, Link, Unresolved
from netguard.web.results import WebRefused
from netguard.web.streams import AsyncStream, Stream
from netguard.web.web import on_a_thread, working_folder

_LONGEST_CONNECT = 600.0  # seconds, for a client with no timeout
_HTTP_ERRORS = (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError)


class _Guarded:
    _http: Any
    _stream: Any

    def __init__(
        self,
        guard: Guard | None = None,
        *,
        session: str | None = None,
        env: Mapping[str, str] = ENVIRONMENT,
        resolver: Resolver = system_resolver,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        self._guard = guard or Guard.load(env=env)
        self._caller = Caller("httpx", "fetch", session=session)
        dialler = Dialler(self._guard, resolver=resolver, env=env)
        self._connections: Connections[Any, Any] = Connections(dialler, self._http, self._stream, ssl_context)

    def _ask(self, request: httpx.Request) -> Ask:
        caller, url, target = replace(self._caller, cwd=working_folder()), request.url, request.url.raw_path.decode()
        text = f"{url.scheme}://{url.netloc.decode()}{target}"
        read = hosts.parse_url(text)
        if read is None or read.scheme not in ("http", "https"):
            reason = Reason.INVALID_URL if url.scheme in ("http", "https") else Reason.SCHEME
            fault = Fault(reason, "the URL must be an http or https URL with a valid host.")
            raise WebRefused(self._guard.decide([fault], caller, firm=True))
        headers = {name.replace("_", "-"): value for name, value in request.headers.items()}
        place = Destination(read.host, read.port, read.scheme, None, Channel.FETCH, text)
        destination = requests.describe(place, request.method, target, headers, _body_in_hand(request))
        if headers.get("host", "") != url.netloc.decode():
            self._vet_named_host(headers.get("host", ""), destination, caller)
        return Ask(destination, caller)

    def _vet_named_host(self, written: str, destination: Destination, caller: Caller) -> None:
        """A front end that serves many names goes by the Host header, whatever the URL says."""
        named = hosts.parse_url(f"http://{written}/")
        if named and named.host == destination.host:
            return
        fault = Fault(Reason.INVALID_URL, "the request's Host header does not name one host.", destination)
        decision = self._guard.decide([replace(destination, host=named.host) if named else fault], caller)
        if decision.blocked:
            raise WebRefused(decision)


class GuardedTransport(_Guarded, httpx.BaseTransport):
    """For `httpx.Client(transport=...)`. A refusal raises WebRefused, which is an EgressDenied."""

    _http, _stream = httpcore.HTTP11Connection, Stream

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        ask = self._ask(request)
        with _as_httpx_errors():
            link = self._connections.reuse(ask) or self._connections.dial(ask, _connect_deadline(request))
            return _response(link.http.handle_request(_request(link, request)), link, self._connections)

    def close(self) -> None:
        self._connections.close()


class AsyncGuardedTransport(_Guarded, httpx.AsyncBaseTransport):
    """The same for `httpx.AsyncClient`."""

    _http, _stream = httpcore.AsyncHTTP11Connection, AsyncStream

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        ask = self._ask(request)
        with _as_httpx_errors():
            link = self._connections.reuse(ask) or await on_a_thread(
                functools.partial(self._connections.dial, ask, _connect_deadline(request))
            )
            return _response(await link.http.handle_async_request(_request(link, request)), link, self._connections)

    async def aclose(self) -> None:
        self._connections.close()


class _Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __init__(self, chunks: Any, release: Callable[[], None]) -> None:
        self._chunks = chunks
        self._release = release

    def __iter__(self) -> Iterator[bytes]:
        with _as_httpx_errors():
            yield from self._chunks

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors():
            async for chunk in self._chunks:
                yield chunk

    def close(self) -> None:
        self._chunks.close()
        self._release()

    async def aclose(self) -> None:
        await self._chunks.aclose()
        self._release()


def _body_in_hand(request: httpx.Request) -> bytes | None:
    """None for a stream, which only the server may read, and for a body too long to look into."""
    try:
        return request.content if len(request.content) <= access.MAX_BODY else None
    except httpx.RequestNotRead:
        return None


def _connect_deadline(request: httpx.Request) -> float:
    return time.monotonic() + float(request.extensions.get("timeout", {}).get("connect") or _LONGEST_CONNECT)


def _request(link: Link[Any, Any], request: httpx.Request) -> httpcore.Request:
    for warning in link.route.decision.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    # Other extensions are left out: `target` would send a path that was not judged.
    extensions = {"timeout": request.extensions.get("timeout", {})}
    return link.request(
        request.method, request.url.raw_path, request.headers.raw, content=request.stream, extensions=extensions
    )


def _response(response: httpcore.Response, link: Link[Any, Any], connections: Connections[Any, Any]) -> httpx.Response:
    body = _Body(response.stream, functools.partial(connections.release, link))
    return httpx.Response(response.status, headers=response.headers, stream=body, extensions=response.extensions)


@contextlib.contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except _HTTP_ERRORS as error:
        kind = httpx.ConnectError if isinstance(error, Unresolved) else getattr(httpx, type(error).__name__)
        raise kind(str(error)) from error
