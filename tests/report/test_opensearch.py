"""Against a mock, for TLS and for answers that a real cluster seldom gives. tests/e2e has the real one."""

import base64
import http.server
import json
import ssl
import threading

import pytest
import trustme

from netguard.audit.counts.query import Query
from netguard.errors import NetguardError
from netguard.report.opensearch import Cluster
from netguard.report.summary import summarise
from tests.audit.support import T0


def page(*names, total=4, **changes):
    times = {"doc_count": 2, "first": {"value": float(T0)}, "last": {"value": float(T0)}}
    times |= {"bytes_out": {"value": 0.0}, "bytes_in": {"value": 0.0}}
    buckets = [{"key": {"dst_endpoint.hostname": n, "disposition_id": 2, "status_code": None}, **times} for n in names]
    groups = {"buckets": buckets, **({"after_key": buckets[-1]["key"]} if buckets else {})}
    shards = {"total": 2, "successful": 2, "failed": 0}
    hits = {"total": {"value": total}, "hits": []}
    return {"timed_out": False, "_shards": shards, "hits": hits, "aggregations": {"groups": groups}, **changes}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        answer = self.server.answers.pop(0) if self.server.answers else page(total=0)
        self.send_response(answer if isinstance(answer, int) else 200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


@pytest.fixture
def store(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.requests, server.url = [], f"https://127.0.0.1:{server.server_port}"
        names = {"CA": str(tmp_path / "ca.pem"), "USER": "reader", "PASSWORD": "pw"}
        server.env = {f"NETGUARD_OPENSEARCH_{name}": value for name, value in names.items()}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_pages_over_tls_with_credentials_from_the_environment(store):
    store.answers = [page("a.example"), page("b.example"), page()]
    found = summarise(Cluster(f"{store.url}/logs-*", store.env).tally(Query()))
    assert (found.by_destination, found.blocked) == ({"a.example": 2, "b.example": 2}, 4)
    path, authorization, body = store.requests[1]
    assert path == "/logs-*/_search?allow_partial_search_results=false"
    assert authorization == f"Basic {base64.b64encode(b'reader:pw').decode()}"
    assert body["aggs"]["groups"]["composite"]["after"]["dst_endpoint.hostname"] == "a.example"


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (page("b.example", timed_out=True), "partial"),
        (page("b.example", _shards={"total": 2, "successful": 1, "failed": 1}), "partial"),
        (page("b.example", _shards={"total": 2, "successful": 1, "failed": 0}), "partial"),
        (page(), "2 records are in no group"),
        (page(_shards={"total": 0}), "no index that matches `netguard"),
        (401, "NETGUARD_OPENSEARCH_PASSWORD"),
        (503, "answered 503"),
        ("<html>", "not a search result"),
    ],
)
def test_anything_short_of_a_whole_result_is_an_error(store, second, said):
    store.answers = [page("a.example"), second, page()]
    with pytest.raises(NetguardError, match=said):
        Cluster(store.url, store.env).tally(Query())


def test_an_unknown_certificate_gets_no_password(store):
    del store.env["NETGUARD_OPENSEARCH_CA"]
    with pytest.raises(NetguardError, match="NETGUARD_OPENSEARCH_CA"):
        Cluster(store.url, store.env).tally(Query())
    assert store.requests == []


@pytest.mark.parametrize("url", ["http://search.example.com", "https://u:s3cret@search.example.com", "search:9200", ""])
def test_unsafe_urls_are_refused_before_any_request(url):
    with pytest.raises(NetguardError) as error:
        Cluster(url, {})
    assert "s3cret" not in str(error.value)
