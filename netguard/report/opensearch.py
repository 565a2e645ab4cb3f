"""Tally a fleet's records by aggregating in OpenSearch. Each bucket is read as the spool's line would be."""

import contextlib
import ssl
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

import httpx
import msgspec

from netguard import hosts
from netguard.audit.counts import shapes
from netguard.audit.counts.events import Device, Unreadable
from netguard.audit.counts.query import FOREVER, Query
from netguard.audit.counts.shapes import ChangeLine, Line
from netguard.audit.counts.sightings import Seen, Sign, Slot
from netguard.audit.counts.table import Table
from netguard.audit.counts.tally import Tally, add_change, settle
from netguard.errors import NetguardError

PAGE = 2000
DEFAULT_INDEX = "netguard*"
TIMEOUT = 120

_VARIABLE = "NETGUARD_OPENSEARCH_"
_DSH = ("unmapped.dsh", "dsh")
_OWN = "unmapped.netguard"
_DEVICE = ("device.hostname", "device.name", "device.uid")
_WHAT = (
    *(f"dst_endpoint.{name}" for name in ("hostname", "name", "ip", "port")),
    *("disposition_id", "activity_id", "status_code", "firewall_rule.uid", "firewall_rule.name"),
    *("actor.app_name", "actor.user.name", *_DEVICE),
    *(f"{_OWN}.{name}" for name in shapes.OWN_FIELDS),
    *(f"{place}.{name}" for place in _DSH for name in ("kind", "tool", "reason", "host_mention")),
)
_SESSION = ("actor.session.uid", *(f"{place}.session_id" for place in _DSH))
_LIFE = (*_DEVICE, f"{_OWN}.mode", f"{_OWN}.event", "policy.name", "policy.uid")
_IS_CHANGE = {"exists": {"field": f"{_OWN}.event"}}
_SUMS = {
    "first": {"min": {"field": "time"}},
    "last": {"max": {"field": "time"}},
    **{name: {"sum": {"field": f"traffic.{name}"}} for name in ("bytes_out", "bytes_in")},
}
# A field with several values would put one record in several groups, so a script joins them.
_ALERTS = f"{_OWN}.alerts"
_JOINED = "doc.containsKey(params.f) && doc[params.f].size() > 0 ? String.join(',', doc[params.f]) : ''"

T = TypeVar("T")
Document = dict[str, Any]


class Cluster:
    def __init__(self, url: str, env: Mapping[str, str]) -> None:
        self._url = _search_url(url)
        self._name = f"OpenSearch at {self._url.netloc.decode()}"
        self._env = env

    def tally(self, query: Query) -> Tally:
        result = Tally()
        with self._client() as client:
            self._add_decisions(client, query, result)
            self._add_signs(client, result)
            self._add_changes(client, query, result)
        return settle(result, query)

    def _add_decisions(self, client: httpx.Client, query: Query, result: Tally) -> None:
        fields = (*_WHAT, *_SESSION, "time") if query.detailed else _WHAT
        wanted = {"bool": {"filter": [_window(query), *_sessions(query, _SESSION)], "must_not": _IS_CHANGE}}
        slots = []
        for document, seen in self._groups(client, wanted, fields):
            if (record := _converted(document, Line)) is None:
                result.unreadable = result.unreadable.plus(Unreadable(seen.times, "no network decision"), self._name)
            elif event := shapes.counted(record):
                slots.append(Slot(event, record.session, seen))
        result.parts.append(Table.of(slots))

    def _add_signs(self, client: httpx.Client, result: Tally) -> None:
        for document, seen in self._groups(client, {"exists": {"field": "device.type_id"}}, _LIFE):
            device, own = document.get("device", {}), document.get("unmapped", {}).get("netguard", {})
            policy = document.get("policy", {}) if "event" in own else {}
            machine = Device.of(device.get("hostname") or device.get("name"), device.get("uid"))
            result.note_signs([(Sign(machine, own.get("mode"), policy.get("name"), policy.get("uid")), seen.last)])

    def _add_changes(self, client: httpx.Client, query: Query, result: Tally) -> None:
        """They are few, and hold lists, so they are fetched whole."""
        checkpoints = {"term": {f"{_OWN}.event": "checkpoint"}}
        request: dict[str, Any] = {
            "size": PAGE,
            "query": {"bool": {"filter": [_window(query), _IS_CHANGE], "must_not": checkpoints}},
            "sort": [{"time": "asc"}, {"metadata.uid": {"order": "asc", "unmapped_type": "keyword"}}],
        }
        with self._expecting_results():
            while hits := self._search(client, request)["hits"]["hits"]:
                for line in filter(None, (_converted(hit["_source"], ChangeLine) for hit in hits)):
                    add_change(result, shapes.noted(line), Seen(1, line.time, line.time), query)
                if len(hits) < PAGE:
                    break
                request["search_after"] = hits[-1]["sort"]

    @contextlib.contextmanager
    def _expecting_results(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError):
            raise NetguardError(f"{self._name} gave an answer that is not a search result") from None

    def _groups(self, client: httpx.Client, wanted: Document, fields: Sequence[str]) -> Iterator[tuple[Document, Seen]]:
        """Every combination of the fields, page by page: a terms aggregation would drop the rare ones."""
        composite: dict[str, Any] = {"size": PAGE, "sources": [{field: _source(field)} for field in fields]}
        request = {"size": 0, "query": wanted, "aggs": {"groups": {"composite": composite, "aggs": _SUMS}}}
        missing = None
        with self._expecting_results():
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
        if missing and missing > 0:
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
    if field == _ALERTS:
        return {"terms": {"script": {"source": _JOINED, "params": {"f": field}}}}
    return {"terms": {"field": field, "missing_bucket": True}}


def _window(query: Query) -> Document:
    until = {"lt": query.until} if query.until < FOREVER else {}
    return {"range": {"time": {"gte": query.since, "format": "epoch_millis", **until}}}


def _sessions(query: Query, fields: Sequence[str]) -> list[Document]:
    terms = [{"terms": {field: query.sessions}} for field in fields]
    return [{"bool": {"should": terms, "minimum_should_match": 1}}] if query.sessions else []


def _read_bucket(bucket: Document) -> tuple[Document, Seen]:
    """A record that stands for all in the bucket, and their count."""
    seen = Seen(bucket["doc_count"], **{name: int(bucket[name]["value"]) for name in _SUMS})
    document: Document = {"time": seen.first}
    for field, value in bucket["key"].items():
        if value not in (None, ""):
            *parents, name = field.split(".")
            place = document
            for parent in parents:
                place = place.setdefault(parent, {})
            place[name] = value.split(",") if field == _ALERTS else value
    return document, seen


def _converted(document: Document, kind: type[T]) -> T | None:
    try:
        return msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError:
        return None
