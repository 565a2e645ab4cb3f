"""Tally a fleet's records by aggregating in OpenSearch. Each bucket is read as the spool's line would be."""

import ssl
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

import httpx
import msgspec

from netguard import hosts
from netguard.errors import NetguardError
from netguard.report import events
from netguard.report.events import Event, FullLine, Unreadable
from netguard.report.query import FOREVER, Query
from netguard.report.tally import HOUR, Seen, Slot, Tally, add_up, settle

PAGE = 2000
DEFAULT_INDEX = "netguard*"
TIMEOUT = 120

_VARIABLE = "NETGUARD_OPENSEARCH_"
_DSH = ("unmapped.dsh", "dsh")
_WHAT = (
    *(f"dst_endpoint.{name}" for name in ("hostname", "name", "ip", "port")),
    *("disposition_id", "activity_id", "status_code", "firewall_rule.uid", "firewall_rule.name"),
    *(f"unmapped.netguard.{name}" for name in ("verdict", "tool", "channel", "scheme", "precheck", "any_port")),
    *(f"{place}.{name}" for place in _DSH for name in ("kind", "tool", "reason", "host_mention")),
)
_SESSION = ("actor.session.uid", *(f"{place}.session_id" for place in _DSH))
_DEVICE = ("device.hostname", "device.name", "device.uid")
_WHO = (*_SESSION, *_DEVICE, "actor.app_name")
_TIMES = {"first": {"min": {"field": "time"}}, "last": {"max": {"field": "time"}}}


class Cluster:
    def __init__(self, url: str, env: Mapping[str, str]) -> None:
        self._url = _search_url(url)
        self._name = f"OpenSearch at {self._url.netloc.decode()}"
        self._env = env

    def tally(self, query: Query) -> Tally:
        result = Tally()
        with self._client() as client:
            for record, _, seen in self._groups(client, query, _WHAT):
                if record is None:
                    result.unreadable = result.unreadable.plus(
                        Unreadable(seen.times, "no network decision"), self._name
                    )
                elif event := events.event_of(record):
                    add_up([(event, seen)], result.events)
            if query.detailed:
                add_up(self._slots(client, query), result.slots)
        return settle(result, query)

    def _slots(self, client: httpx.Client, query: Query) -> Iterator[tuple[Slot, Seen]]:
        def wanted(fields: Sequence[str]) -> Iterator[tuple[FullLine, Event, int, Seen]]:
            for record, hour, seen in self._groups(client, query, fields):
                if record and (event := events.event_of(record)) and query.wants(event):
                    yield record, event, hour, seen

        for _, event, hour, seen in wanted((*_WHAT, "time")):
            yield Slot(hour, None, event.outcome, event.note), Seen(seen.times)
        for record, event, _, seen in wanted((*_WHAT, *_WHO)):
            yield Slot(None, events.who(record), event.outcome, event.note), seen

    def _groups(
        self, client: httpx.Client, query: Query, fields: Sequence[str]
    ) -> Iterator[tuple[FullLine | None, int, Seen]]:
        """Every combination of the fields, page by page: a terms aggregation would drop the rare ones."""
        composite: dict[str, Any] = {"size": PAGE, "sources": [{field: _source(field)} for field in fields]}
        request = {"size": 0, "query": _filters(query), "aggs": {"groups": {"composite": composite, "aggs": _TIMES}}}
        missing = None
        try:
            while True:
                answer = self._search(client, {**request, "track_total_hits": missing is None})
                missing = answer["hits"]["total"]["value"] if missing is None else missing
                page = answer["aggregations"]["groups"]
                for bucket in page["buckets"]:
                    missing -= bucket["doc_count"]
                    yield _read_bucket(bucket)
                if not page["buckets"] or page.get("after_key") in (None, composite.get("after")):
                    break
                composite["after"] = page["after_key"]
        except (KeyError, TypeError, ValueError, AttributeError):
            raise NetguardError(f"{self._name} gave an answer that is not a search result") from None
        if missing > 0:
            raise NetguardError(f"{self._name} gave a partial result: {missing:,} records are in no group")

    def _search(self, client: httpx.Client, request: dict[str, Any]) -> Any:
        try:
            response = client.post(self._url, json=request, params={"allow_partial_search_results": "false"})
        except httpx.HTTPError as error:
            hint = f"; {_VARIABLE}CA names your own CA's file" if "CERTIFICATE" in str(error) else ""
            raise NetguardError(f"cannot reach {self._name}: {str(error) or type(error).__name__}{hint}") from None
        if not response.is_success:
            raise NetguardError(f"{self._name} answered {response.status_code}: {_cause(response)}")
        answer = response.json()
        shards = answer["_shards"]
        if not shards["total"]:
            raise NetguardError(f"{self._name} has no index that matches `{self._url.path.split('/')[-2]}`")
        # Not `terminated_early`: whole answers have it too. The groups are checked against the total instead.
        cut_short = answer["timed_out"] or answer.get("_clusters", {}).get("skipped")
        if cut_short or shards["failed"] or shards["successful"] < shards["total"]:
            why = "it timed out or skipped a cluster" if cut_short else "some shards did not answer"
            raise NetguardError(f"{self._name} gave a partial result: {why}")
        return answer

    def _client(self) -> httpx.Client:
        user, password, token, ca = (self._env.get(_VARIABLE + name) for name in ("USER", "PASSWORD", "TOKEN", "CA"))
        if bool(user) != bool(password):
            raise NetguardError(f"set both {_VARIABLE}USER and {_VARIABLE}PASSWORD, or neither")
        if token and not (token.strip().isascii() and token.strip().isprintable()):
            raise NetguardError(f"{_VARIABLE}TOKEN holds a character that no token has")
        try:
            context = ssl.create_default_context(cafile=ca or None)
        except OSError as error:
            raise NetguardError(f"{_VARIABLE}CA: cannot load {ca}: {error.strerror}") from None
        return httpx.Client(
            auth=(user, password) if user and password else None,
            headers={"Authorization": f"Bearer {token.strip()}"} if token else None,
            verify=context,
            timeout=httpx.Timeout(TIMEOUT, connect=10),
            trust_env=not _is_local(self._url),  # a proxy has no business with loopback
        )


def _search_url(text: str) -> httpx.URL:
    parsed = hosts.parse_url(text)
    if not parsed or parsed.scheme not in ("http", "https"):
        raise NetguardError("--opensearch takes a URL such as https://search.example.com:9200/netguard*")
    if parsed.has_credentials:
        raise NetguardError(f"a password on the command line leaks; set {_VARIABLE}USER and {_VARIABLE}PASSWORD")
    path = unquote(parsed.path).strip("/") or DEFAULT_INDEX
    try:
        url = httpx.URL(scheme=parsed.scheme, host=parsed.host, port=parsed.port, path=f"/{path}/_search")
    except httpx.InvalidURL as error:
        raise NetguardError(f"--opensearch: {error}") from None
    if parsed.scheme == "http" and not _is_local(url):
        raise NetguardError("--opensearch needs https://, except on loopback")
    return url


def _is_local(url: httpx.URL) -> bool:
    return hosts.is_loopback(url.host)


def _cause(response: httpx.Response) -> str:
    if response.status_code in (401, 403):
        return f"not authorised; set {_VARIABLE}USER and {_VARIABLE}PASSWORD, or {_VARIABLE}TOKEN"
    try:
        error = response.json()["error"]
        reason = ascii((error["root_cause"] or [error])[0]["reason"] or error["type"])[1:-1][:300]
    except (KeyError, TypeError, ValueError):
        return "no search result"
    return f"{reason}; the index needs netguard's template" if "fielddata" in reason.lower() else reason


def _source(field: str) -> dict[str, Any]:
    if field == "time":
        return {"date_histogram": {"field": field, "fixed_interval": "1h"}}
    return {"terms": {"field": field, "missing_bucket": True}}


def _filters(query: Query) -> dict[str, Any]:
    window = {"gte": query.since, "format": "epoch_millis"} | ({"lt": query.until} if query.until < FOREVER else {})
    filters: list[dict[str, Any]] = [{"range": {"time": window}}]
    for fields, values, any_case in ((_SESSION, query.sessions, False), (_DEVICE, query.devices, True)):
        terms = [{"term": {f: {"value": value, "case_insensitive": any_case}}} for f in fields for value in values]
        filters += [{"bool": {"should": terms, "minimum_should_match": 1}}] if terms else []
    return {"bool": {"filter": filters}}


def _read_bucket(bucket: dict[str, Any]) -> tuple[FullLine | None, int, Seen]:
    """The record that stands for the bucket, the hour if it is grouped by hour, and its count."""
    seen = Seen(bucket["doc_count"], int(bucket["first"]["value"]), int(bucket["last"]["value"]))
    document: dict[str, Any] = {"time": seen.first}
    for field, value in bucket["key"].items():
        if value is not None:
            *parents, name = field.split(".")
            place = document
            for parent in parents:
                place = place.setdefault(parent, {})
            place[name] = value
    try:
        return msgspec.convert(document, FullLine, strict=False), seen.first // HOUR, seen
    except msgspec.ValidationError:
        return None, 0, seen
