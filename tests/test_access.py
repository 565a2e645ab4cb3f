import json

import graphql
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netguard import access
from netguard.model import Access

READ, WRITE = Access.READ, Access.WRITE
JSON = {"content-type": "application/json; charset=utf-8"}
FORM = {"content-type": "application/x-www-form-urlencoded"}
GIT = {"content-type": "application/x-git-upload-pack-request"}


def query(text, **more):
    return json.dumps({"query": text, **more})


@pytest.mark.parametrize(
    ("request_parts", "expected"),
    [
        (("get", "/a?b=c"), READ),
        (("HEAD", None), READ),
        (("OPTIONS", "*", b"", {}), READ),
        (("GET", "/a", b"a secret", {}), WRITE),
        (("GET", "/chat", b"", {"upgrade": "websocket"}), WRITE),
        (("GET", "/a", b"", {"x-http-method-override": "DELETE"}), WRITE),
        (("GET", "/a?x=1&%5Fmethod=put"), WRITE),
        (("PUT", None), WRITE),
        (("POST", "/gists"), WRITE),
        (("POST", None), None),
        ((None, "/a"), None),
        (("GET", "/a.git/info/refs?service=git-upload-pack"), READ),
        (("GET", "/a.git/info/refs?service=git-receive%2Dpack"), WRITE),
        (("POST", "/a.git/git-upload-pack", None, GIT), READ),
        (("POST", "/a.git/git-upload-pack", None, JSON), WRITE),
        (("POST", "/gists?/git-upload-pack", None, GIT), WRITE),
        (("POST", "/gists#/git-upload-pack", None, GIT), WRITE),
        (("POST", "/gists;/-/npm/v1/security/audits", None, JSON), WRITE),
        (("POST", "/gists%3F/git-upload-pack", None, GIT), WRITE),
        (("POST", "/Our%20Team/_git/.github/git-upload-pack", None, GIT), READ),
        (("POST", "/a.git/git-receive-pack", None, GIT), WRITE),
        (("POST", "/a.git/info/lfs/objects/batch", '{"operation": "download"}', JSON), READ),
        (("POST", "/a.git/info/lfs/objects/batch", '{"operation": "upload"}', JSON), WRITE),
        (("POST", "/a.git/info/lfs/objects/batch", '{"operation": "download", "Operation": "upload"}', JSON), WRITE),
        (("POST", "/a.git/info/lfs/objects/batch", None, JSON), None),
        (("POST", "/repo/-/npm/v1/security/advisories/bulk", None, {"content-encoding": "gzip"}), READ),
        (("POST", "/oauth2/token", "grant_type=refresh_token&scope=x", FORM), READ),
        (("POST", "/user/token", '{"name": "mine"}', JSON), WRITE),
        (("POST", "/graphql", query("{ viewer { login } }"), JSON), READ),
        (("POST", "/api/graphql", query("query Q($a: In = {b: 1}) { a }", variables={"a": "mutation"}), FORM), READ),
        (("POST", "/graphql", f"[{query('{a}')}, {query('{b}')}]", JSON), READ),
        (("POST", "/graphql", "{a}", {"content-type": "application/graphql"}), READ),
        (("POST", "/graphql", None), None),
        (("POST", "/graphql", query("mutation { a }"), JSON), WRITE),
        (("POST", "/graphql", f"[{query('{a}')}, {query('mutation {b}')}]", JSON), WRITE),
        (("POST", "/graphql", '{"query": "mutation {a}", "query": "{a}"}', JSON), WRITE),
        (("POST", "/graphql", query("{a}", Query="mutation {a}"), JSON), WRITE),
        (("POST", "/graphql", query("{a}", extensions={"persistedQuery": {}}), JSON), WRITE),
        (("POST", "/graphql?query=mutation{a}", query("{a}"), JSON), WRITE),
        (("POST", "/graphql", query("{a}", operationName="&query=mutation{a}&"), FORM), WRITE),
        (("POST", "/graphql", query("{a}"), {"content-type": "application/json; charset=utf-7"}), WRITE),
        (("POST", "/graphql", "[" * 100_000, JSON), WRITE),
        (("POST", "/graphql", query("{a}", operationName="&query=mutation{a}&"), {}), WRITE),
        (("GET", "/Graph%71l?query=mutation{a}"), WRITE),
        (("GET", "/graphql?query={a}"), READ),
        (("GET", "/graphql?query=mutation{a}"), WRITE),
    ],
)
def test_which_way_a_request_goes(request_parts, expected):
    assert access.of_request(*request_parts) is expected


def test_a_request_that_names_two_methods_has_none():
    assert access.stated_method("POST", "/a", b"a=1&_method=DELETE", FORM) is None
    assert access.stated_method("POST", "/a", b"", {"x-method-override": "PUT"}) is None
    assert access.stated_method("POST", "/a?pay_method=card", b"_method=post", FORM) == "POST"
    assert access.stated_method("POST", "/a", b"&_method=DELETE", JSON) == "POST"


PIECES = [
    *("{a}", "{ mutation }", "query mutation {a}", "mutation {a}", "subscription S {a}", "fragment F on T {a}"),
    *('{a(b: "} mutation {")}', '{a(b: """ " } \\""" mutation { """)}', "query ($a: I = {b: 1}) @c(d: {e: 1}) {a}"),
    *("# mutation {a}", "#", "\n", "\r", ",", '"', '"""', "\\", "{", "}", "(", ")", "{a(b: ", ")}"),
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map(" ".join))
def test_graphql_is_read_as_the_reference_parser_reads_it(document):
    try:
        definitions = graphql.parse(document).definitions
    except graphql.GraphQLError:
        return
    kinds = {getattr(definition, "operation", graphql.OperationType.QUERY) for definition in definitions}
    is_described = any(getattr(definition, "description", None) for definition in definitions)
    assert (access.of_graphql(document) is READ) == (kinds == {graphql.OperationType.QUERY} and not is_described)


def test_a_megabyte_of_strings_that_never_end_is_no_query():
    assert access.of_graphql("{a(b: " + '"""\\' * 250_000) is WRITE
