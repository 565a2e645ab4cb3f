"""What the providers share: the key, one JSON request, and the meaning of a failure."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import orjson

from netguard import hosts
from netguard.model import Channel, Destination
from netguard.policy.schema.web import Provider
from netguard.web.client import Client, Job, token
from netguard.web.results import Code, Source, WebError

MAX_REPLY = 10_000_000  # bytes
_MAX_QUOTED = 300  # characters of a provider's own message
_PAUSES = (1.0, 2.0, 4.0)  # seconds before each further try, where the reply names no time

_BY_STATUS = {401: Code.KEY_REJECTED, 402: Code.CREDIT_SPENT, 403: Code.KEY_REJECTED, 429: Code.RATE_LIMITED}


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any  # None if it is not JSON


class Api(NamedTuple):
    title: str
    base_url: str
    is_credit_spent: Callable[[Answer], bool] = lambda _: False  # besides a 402
    headers: Callable[[str], Mapping[str, str]] = lambda _: {}  # given the key; besides the bearer token
    key_domain: str | None = None  # if set, an endpoint elsewhere is self-hosted, and needs no key
    retried: tuple[int, ...] = ()  # statuses that its maker asks clients to try again


class Endpoint:
    """One configured provider, for one job."""

    def __init__(self, api: Api, provider: Provider, client: Client, job: Job) -> None:
        self.model = provider.model
        self._api = api
        self._base = provider.base_url or api.base_url
        self._variable = provider.api_key_env or f"{provider.name.upper()}_API_KEY"
        self._key = job.env.get(self._variable, "").strip()
        self._client = client
        self._job = job

    def post(self, path: str, body: Mapping[str, object], limit: int = MAX_REPLY) -> Answer:
        """Tries again where the maker asks for that, as long as the job has the time."""
        answer = self._post_once(path, body, limit)
        for pause in _PAUSES:
            if answer.status not in self._api.retried or self._api.is_credit_spent(answer):
                break
            asked = answer.headers.get("retry-after", "")
            seconds = float(asked) if asked.isdecimal() else pause
            if seconds > (self._job.deadline - time.monotonic()) / 2:
                break
            time.sleep(seconds)
            answer = self._post_once(path, body, limit)
        return answer

    def _post_once(self, path: str, body: Mapping[str, object], limit: int) -> Answer:
        """Follows no redirect, as the request carries the key."""
        written = _joined(self._base, path)
        url = hosts.parse_url(written)
        if url is None:
            raise self.error(Code.UNAVAILABLE, "its `baseUrl` is not a URL")
        destination = Destination(url.host, url.port, url.scheme, url.path, Channel.FETCH, written)
        headers = {"Accept": "application/json", "Content-Type": "application/json", **self._credentials(url.host)}
        with self._client.request(destination, self._job, headers, orjson.dumps(body), listed=True) as reply:
            content, cut = reply.read(limit)
        if cut:
            raise self.error(Code.TOO_LARGE, f"its reply is longer than {limit:,} bytes, or was cut short")
        try:
            return Answer(reply.status, reply.headers, orjson.loads(content))
        except orjson.JSONDecodeError:
            return Answer(reply.status, reply.headers, None)

    def call(self, path: str, body: Mapping[str, object]) -> Any:
        """The body of a successful reply."""
        answer = self.post(path, body)
        if answer.status != 200 or field(answer.body, "success") is False:
            raise self.failure(answer)
        return answer.body

    def listed(self, value: object) -> list[Any]:
        """A reply without its list of results is a failure, not a search with no hits."""
        if not isinstance(value, list):
            raise self.error(Code.FAILED, "its reply holds no list of results")
        return value

    def failure(self, answer: Answer) -> WebError:
        code = Code.CREDIT_SPENT if self._api.is_credit_spent(answer) else _BY_STATUS.get(answer.status, Code.FAILED)
        status = f"HTTP {answer.status}"
        if code is Code.CREDIT_SPENT:
            return self.error(code, f"the account's credit is spent ({status}); add credit, or use another provider")
        if code is Code.KEY_REJECTED:  # its own message is left out, as it may quote part of the key
            return self.error(code, f"it rejected the API key ({status}); check ${self._variable}")
        if code is Code.RATE_LIMITED:
            wait = answer.headers.get("retry-after", "")
            when = f"in {token(wait)} s" if wait.isdecimal() else "later"
            return self.error(code, f"its rate limit was reached ({status}); try again {when}")
        if 300 <= answer.status < 400:
            return self.error(code, f"it redirected the request ({status}); set `baseUrl` to where the API is")
        return self.error(code, ": ".join(filter(None, (f"the request failed ({status})", self._quote(answer.body)))))

    def error(self, code: Code, problem: str) -> WebError:
        return WebError(code, f"{self._api.title}: {problem}")

    def _credentials(self, host: str) -> Mapping[str, str]:
        if not self._key:
            if self._api.key_domain and not f".{host}".endswith(f".{self._api.key_domain}"):
                return {}
            raise self.error(Code.KEY_MISSING, f"there is no API key; set ${self._variable}")
        if not (self._key.isascii() and self._key.isprintable()):
            raise self.error(Code.KEY_REJECTED, f"${self._variable} holds a character that no API key has")
        return {"Authorization": f"Bearer {self._key}", **self._api.headers(self._key)}

    def _quote(self, body: object) -> str:
        places = (("error", "message"), ("detail", "error"), ("error",), ("detail",), ("message",))
        said = next(filter(None, (text(body, *place) for place in places)), "")
        said = said.replace(self._key, "[key]") if self._key else said
        return "".join(c if c.isprintable() else " " for c in said[:_MAX_QUOTED])


def _joined(base: str, path: str) -> str:
    """Makers document bases that hold the first folders of the path, such as `/v1` or `/anthropic`."""
    shared = path.rpartition("/")[0]
    while not base.partition("://")[2].endswith(shared):
        shared = shared.rpartition("/")[0]
    return base.removesuffix(shared) + path


def field(value: object, *keys: str) -> Any:
    """None wherever the reply has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str | None:
    found = field(value, *keys)
    return found if isinstance(found, str) and found else None


def items(value: object, *keys: str) -> list[Any]:
    found = field(value, *keys)
    return found if isinstance(found, list) else []


def source(item: object, snippet: str | None, published_at: str | None) -> Source:
    return Source(text(item, "url") or "", text(item, "title"), snippet, published_at)
