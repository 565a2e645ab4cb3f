"""Which way a library call sends data: `requests.get(url)` reads, and `requests.post(url, data)` writes.

Where the method may be another than it seems, it is not known. Taking a write for a read would let it past an entry
that allows only reading.
"""

import json
from collections.abc import Mapping

from msgspec import Struct

from netguard import access
from netguard.model import Access
from netguard.scan.abstract.conversions import one_text, plain
from netguard.scan.abstract.dialling import VERBS
from netguard.scan.abstract.libraries import Rule
from netguard.scan.abstract.objects import Call, Ref, Serialised, Table, Value
from netguard.scan.abstract.selection import has_unknown_options, select
from netguard.scan.abstract.url_text import url_parts
from netguard.scan.alternatives import ABSENT, OneOf
from netguard.scan.values import UNKNOWN, is_known

_SET_LATER = (".method", ".data", ".get_method", ".body")
_SOME_BODY = "?"  # neither empty, nor anything that `access` could take for a query


class Request(Struct, frozen=True):
    method: str | None = None
    body: str | None = ""  # None where it is not known
    headers: Mapping[str, str] | None = None

    def direction(self, url: str) -> tuple[Access | None, str | None]:
        """The access and the method of this request, made to `url`."""
        parts = url_parts(url)
        target = f"{parts['path']}?{parts['query']}" if parts["query"] else parts["path"]
        is_reading = self.method in access.READING_METHODS
        body = _SOME_BODY if is_reading and self.body is None else self.body
        if not is_reading and not is_known(target):
            return (Access.WRITE if self.method else None), self.method
        method = self.method and access.stated_method(self.method, target, body, self.headers)
        return access.of_request(self.method, target, body, self.headers), method


def of_call(rule: Rule, name: str, call: Call, state: Table, url: Value) -> Request:
    """`state` is the client's. `url` may be a request object, which has a method and a body of its own."""
    if "method" not in rule:
        return Request()
    held = url.state.entries if type(url) is Ref else state.entries
    if any(str(key).endswith(_SET_LATER) for key in held):
        return Request()
    body = _given(rule, "body", call, held)
    verb = name if name.upper() in VERBS else _given(rule, "verb", call, held)
    if verb is ABSENT and not _may_be_hidden(rule, call, url):
        verb = "POST" if "postsBody" in rule and body is not ABSENT else rule["method"]
    method = verb.upper() if isinstance(verb, str) and verb.upper() in VERBS else None
    return Request(method, _as_text(body), _headers(_given(rule, "headers", call, held)))


def remember(rule: Rule, call: Call, state: Table) -> None:
    """For a request object, or a client with defaults."""
    if "method" not in rule:
        return
    inner = select(rule, "holds", call)  # one request object may be made from another
    for role in ("verb", "body", "headers"):
        if (value := _given(rule, role, call, inner.state.entries if type(inner) is Ref else {})) is not ABSENT:
            state.entries[role] = value
    if "holds" in rule and "verb" not in state.entries and _may_be_hidden(rule, call, inner):
        state.entries["verb"] = UNKNOWN


def _given(rule: Rule, role: str, call: Call, held: Mapping[str, Value]) -> Value:
    value = select(rule, role, call)
    return held.get(role, ABSENT) if value is ABSENT else value


def _may_be_hidden(rule: Rule, call: Call, url: Value) -> bool:
    """The method may be among arguments that are not known, or in one of several request objects."""
    has_choice = "verb" in rule or "postsBody" in rule
    return type(url) is OneOf or (has_choice and (call.rest is not ABSENT or has_unknown_options(call)))


def _as_text(body: Value) -> str | None:
    if body is ABSENT:
        return ""
    if type(body) is Serialised:
        body = body.value
    elif isinstance(body, str):
        return body if is_known(body) else None
    try:
        return json.dumps(_as_data(body))
    except ValueError:
        return None


def _as_data(value: Value, depth: int = 4) -> object:
    """A GraphQL request's variables do not say whether it is a query. Raises ValueError if the rest is not known."""
    if type(value) is Table and value.kind == "dict" and depth and UNKNOWN not in value.entries:
        return {str(key): {} if key == "variables" else _as_data(one, depth - 1) for key, one in value.entries.items()}
    return plain(value)


def _headers(headers: Value) -> Mapping[str, str] | None:
    """Only those that can change the method are of use here."""
    if type(headers) is not Table:
        return None
    named = {str(name).lower(): one_text(value) for name, value in headers.entries.items()}
    return {name: named[name] for name in (*access.METHOD_OVERRIDES, "upgrade") if name in named} or None
