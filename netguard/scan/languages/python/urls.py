"""`urllib.parse`, and the URL objects of httpx and yarl."""

import urllib.parse

from netguard.scan.abstract import operations, url_text
from netguard.scan.abstract.conversions import one_text, text
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import Call, Native, Seq, Table, Unset, Value, by_name
from netguard.scan.alternatives import is_hole, options
from netguard.scan.languages.python.builtins import Model
from netguard.scan.languages.python.definitions import Definitions
from netguard.scan.values import OPAQUE

_URL_FIELDS = ("scheme", "netloc", "path", "params", "query", "fragment")


def _split_url(fields: tuple[str, ...]) -> Model:
    def once(url: str) -> Table:
        parts = url_text.url_parts(url)
        port = operations.numeric(int, Call([parts["port"]])) if parts["port"] else None
        extra = {"netloc": parts["authority"], "params": "", "hostname": parts["host"].strip("[]"), "port": port}
        return _url_record(fields, {**parts, **extra})

    return lambda _, call: lift(once, text(call.get(0, "url")))


def _url_record(fields: tuple[str, ...], entries: dict[str, Value]) -> Table:
    record = Table(entries, "instance")
    record.items = lambda: Seq([entries[name] for name in fields])
    entries["geturl"] = Native(lambda _: _unsplit(record))
    entries["_replace"] = Native(lambda call: _url_record(fields, entries | call.named))
    return record


def _unsplit(parts: Value) -> Value:
    items = operations.elements(parts)
    if items.firm is not None or len(items.items) < 5:
        return derived(parts)
    scheme, authority, path = map(text, items.items[:3])
    return lift(lambda *one: "{}://{}/{}".format(*one[:2], one[2].lstrip("/")), scheme, authority, path)


def _url_object(machine: Definitions, call: Call) -> Value:
    """Of httpx or yarl."""

    def build(changes: Call, url: str = "") -> Value:
        parts = url_text.url_parts(url) | {key: one_text(value) for key, value in changes.named.items()}
        port = f":{parts['port']}" if parts["port"] else ""
        return once(f"{parts['scheme']}://{parts['host']}{port}/{parts['path'].lstrip('/')}")

    def once(url: str) -> Table:
        found = Table(dict(url_text.url_parts(url)), "url")
        found.show = lambda: url
        found.entries["copy_with"] = Native(lambda changes: build(changes, url))
        found.entries["join"] = Native(lambda other: lift(once, lift(url_text.join_url, url, text(other.get(0)))))
        for name in ("host", "scheme", "port", "path", "query"):
            found.entries[f"with_{name}"] = Native(lambda one, name=name: build(Call((), {name: one.get(0)}), url))  # type: ignore[misc]
        return found

    return lift(once, text(call.get(0))) if call.args else build(call)


def _encoded(_: Definitions, call: Call) -> Value:
    known = operations.computed(urllib.parse.quote, Call(call.args[:1], call.named))
    return join(*[OPAQUE if is_hole(one) or type(one) is Unset else one for one in options(known)])


NATIVES: dict[str, Model] = by_name(
    {
        "urllib.parse.urljoin requests.compat.urljoin": lambda _, call: lift(
            url_text.join_url, text(call.get(0, "base")), text(call.get(1, "url"))
        ),
        "urllib.parse.urlparse": _split_url(_URL_FIELDS),
        "urllib.parse.urlsplit": _split_url(tuple(name for name in _URL_FIELDS if name != "params")),
        "urllib.parse.urlunparse urllib.parse.urlunsplit": lambda _, call: lift(_unsplit, call.get(0)),
        "urllib.parse.quote urllib.parse.quote_plus requests.utils.quote": _encoded,
        "httpx.URL yarl.URL yarl.URL.build": _url_object,
    }
)
