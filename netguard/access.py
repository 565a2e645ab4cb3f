"""What counts as reading. Pure: the scanner, the guarded fetch, the transports and the proxy all ask here.

Reading is GET, HEAD and OPTIONS, and the POSTs that ordinary reading needs: git's fetch, an LFS download, a registry's
token and audit calls, and GraphQL queries. A request that a server might take for something else is not reading.

`target` is a path with its query. `headers` has names in lower case, or is None where they are not known.
`body` is empty where there is none, and None where it is not known.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from netguard.model import Access

Headers = Mapping[str, str] | None

MAX_BODY = 1 << 20  # bytes; a longer body is not looked into
READING_METHODS = ("GET", "HEAD", "OPTIONS")
METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
PATH_OVERRIDES = ("x-original-url", "x-original-uri", "x-rewrite-url", "x-forwarded-host", "x-forwarded-prefix")

_FORM = "application/x-www-form-urlencoded"
_GIT_FETCH_TYPE = "application/x-git-upload-pack-request"
_OTHER_CHARSET = re.compile(r"charset\s*=\s*(?![\"']?(?:utf-?8|us-ascii)\b)")
_METHOD_FIELD = re.compile(r"(?:^|[&;])(?:[_.]method|\$httpmethod|x-http-method-override)=([^&;]*)", re.I)

_PLAIN_PATH = re.compile(r"(?:/(?!\.\.?(?:/|$))(?:[-\w.~@+]++|%20|%[89a-fA-F]\w)*)+")
_GRAPHQL_PATH = re.compile(r"/(?:graphql|gql)(?:\.json|/v[0-9]+)?/?$")
_AUDIT_PATH = re.compile(
    r"/-/npm/v1/security/(?:advisories/bulk|audits(?:/quick)?)$"  # npm, pnpm and Yarn
    r"|^/api/security-advisories/?$"  # Composer
    r"|^/v1/query(?:batch)?$"  # OSV
)
_LFS_PATH = re.compile(r"/objects/batch$")
_TOKEN_PATH = re.compile(r"/(?:token|oauth2/exchange|v2/auth|jwt/auth)$")

_GRAPHQL_FIELDS = frozenset({"query", "variables", "operationName", "extensions"})
# No group is possessive: before 3.11.5, Python matches those wrongly.
_GRAPHQL_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\"""|\\(?!""")|"(?!""))*"""'
    r'|"(?!"")(?:\\.|[^"\\\r\n]++)*"'
    r"|#[^\r\n\x0b\x0c\x85\u2028\u2029]*+"  # servers differ on which of these end a comment
    r"|[A-Za-z_]\w*+|[^\s,\ufeff]"
)


def of_request(
    method: str | None, target: str | None = None, body: str | bytes | None = None, headers: Headers = None
) -> Access | None:
    """None where the answer depends on something that is not known. An unknown body of a GET is taken for none."""
    if method is None:
        return None
    method = method.upper()
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
    if stated_method(method, target, body, headers) is None:
        return Access.WRITE
    if method in READING_METHODS:
        return _access(not body and _only_asks(target or "", headers or {}))
    if method != "POST":
        return Access.WRITE
    return None if target is None else _of_post(target, body, headers)


def of_graphql(document: str) -> Access:
    """Reading if all that it defines are queries and fragments, whichever of them a request picks."""
    depth, is_at_start, is_empty = 0, True, True
    for found in _GRAPHQL_TOKEN.finditer(document):  # one by one: each string that never ends costs a whole pass
        token = found[0]
        if token[0] == "#":
            continue
        if token == '"' or (is_at_start and token not in ("{", "query", "fragment")):
            return Access.WRITE
        if token in ("{", "("):
            depth += 1
        elif token in ("}", ")"):
            depth -= 1
        if depth < 0:
            return Access.WRITE
        is_at_start, is_empty = token == "}" and depth == 0, False
    return _access(is_at_start and not is_empty)


def stated_method(
    method: str, target: str | None, body: str | bytes | None = None, headers: Headers = None
) -> str | None:
    """None if the request also names another method, which many frameworks obey in its place."""
    headers = headers or {}
    named = [headers[name] for name in METHOD_OVERRIDES if name in headers]
    if target and "?" in target:
        named += _METHOD_FIELD.findall(unquote(target.partition("?")[2]))
    if body and is_form(headers):
        named += _METHOD_FIELD.findall(unquote(body))
    return method if all(other.strip().upper() == method for other in named) else None


def needs_body(method: str, target: str, headers: Mapping[str, str]) -> bool:
    """Whether the body can change what `of_request` says."""
    return method == "POST" and _body_reader(target.partition("?")[0]) is not None and _is_plain_text(headers)


def is_form(headers: Mapping[str, str]) -> bool:
    """Whether the body can change what `stated_method` says. Some servers take an untyped body for a form."""
    return _FORM in (headers.get("content-type") or _FORM).lower()


def _only_asks(target: str, headers: Mapping[str, str]) -> bool:
    if "upgrade" in headers:  # a WebSocket carries anything, both ways
        return False
    if "transfer-encoding" in headers or headers.get("content-length", "0") != "0":
        return False
    path, _, query = target.partition("?")
    if not query:
        return True
    path = unquote(path).lower()
    if "git-receive-pack" in unquote(query) and path.endswith("/info/refs"):
        return False  # the first step of a push, and the one whose refusal git shows
    return not _GRAPHQL_PATH.search(path) or _has_only_queries(parse_qsl(query))


def _of_post(target: str, body: str | None, headers: Headers) -> Access | None:
    path, _, query = target.partition("?")
    # These paths are known by how they end, and a server may take `/gists#/git-upload-pack` for `/gists`.
    if not _PLAIN_PATH.fullmatch(path):
        return Access.WRITE
    if path.endswith("/git-upload-pack"):
        return _access(not query and (headers is None or _media_type(headers) == _GIT_FETCH_TYPE))
    if _AUDIT_PATH.search(path):
        return _access(not query)
    is_reading = _body_reader(path)
    if is_reading is None or not _is_plain_text(headers or {}):
        return Access.WRITE
    if body is None:
        return None
    # Some servers prefer the URL's fields to the body's, and one that expects a form finds fields in any text.
    fields = parse_qsl(query) + (parse_qsl(body) if is_form(headers or {}) else [])
    return _access(len(body) <= MAX_BODY and is_reading(body, fields, headers))


Fields = list[tuple[str, str]]


def _body_reader(path: str) -> Callable[[str, Fields, Headers], bool] | None:
    if _GRAPHQL_PATH.search(path):
        return _is_graphql_query
    if _LFS_PATH.search(path):
        return _is_lfs_download
    return _is_token_request if _TOKEN_PATH.search(path) else None


def _is_graphql_query(body: str, fields: Fields, headers: Headers) -> bool:
    if not _has_only_queries(fields) or any(name in ("id", "doc_id", "documentId", "extensions") for name, _ in fields):
        return False
    if _media_type(headers or {}) == "application/graphql":
        return of_graphql(body) is Access.READ
    message = _read_json(body)
    operations = message if isinstance(message, list) else [message]
    return bool(operations) and all(map(_is_query_operation, operations))


def _is_query_operation(operation: object) -> bool:
    """Any other field may name an operation that the server has stored."""
    if not isinstance(operation, dict) or not operation.keys() <= _GRAPHQL_FIELDS:
        return False
    document, extensions = operation.get("query"), operation.get("extensions") or {}
    is_stored = not isinstance(extensions, dict) or "persistedQuery" in extensions
    return isinstance(document, str) and not is_stored and of_graphql(document) is Access.READ


def _has_only_queries(fields: Iterable[tuple[str, str]]) -> bool:
    return all(of_graphql(value) is Access.READ for name, value in fields if name.lower() == "query")


def _is_lfs_download(body: str, fields: Fields, _headers: Headers) -> bool:
    message = _read_json(body)
    if not isinstance(message, dict) or any(name == "operation" for name, _ in fields):
        return False
    # Go reads `Operation` as `operation`.
    return [value for name, value in message.items() if name.casefold() == "operation"] == ["download"]


def _is_token_request(_body: str, fields: Fields, _headers: Headers) -> bool:
    return any(name == "grant_type" for name, _ in fields)


def _read_json(text: str) -> object:
    """None if it is no JSON, or if a key comes twice: servers differ on which one counts."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            raise ValueError
        return members

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        return None


def _is_plain_text(headers: Mapping[str, str]) -> bool:
    """The server will read the very characters that are read here."""
    kind = headers.get("content-type", "").lower()
    return "content-encoding" not in headers and "multipart" not in kind and not _OTHER_CHARSET.search(kind)


def _media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _access(is_reading: bool) -> Access:
    return Access.READ if is_reading else Access.WRITE
