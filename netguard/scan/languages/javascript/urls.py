"""URL objects. Their parts can be set, so their text is put together when it is needed."""

from netguard.scan.abstract import url_text
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Call, Table, Value, by_name
from netguard.scan.alternatives import is_hole
from netguard.scan.languages.javascript.builtins import Model
from netguard.scan.values import OPAQUE, UNKNOWN, is_known


def _parts(url: str) -> dict[str, Value]:
    parts = url_text.url_parts(url.replace("\\", "/"))
    host = f"{parts['host']}:{parts['port']}".removesuffix(":")
    found = {"protocol": f"{parts['scheme']}:", "hostname": parts["host"], "port": parts["port"], "host": host}
    path = {
        "pathname": parts["path"] or "/",
        "path": parts["path"] or "/",
        "search": parts["query"] and f"?{parts['query']}",
    }
    return found | path | {"origin": f"{parts['scheme']}://{host}", "href": url}


def _url(url: str) -> Value:
    if not is_known(url[:1]):
        return derived(url)
    found = Table({**_parts(url), "searchParams": OPAQUE}, "url")
    found.show = lambda: text(found.entries["href"])
    return found


def before_setting(machine: Expressions, url: Table, key: Value, value: Value) -> tuple[Value, Value]:
    """Keeps the other parts in step with the one that is being set."""
    if key not in ("protocol", "hostname", "host", "port", "pathname", "href"):
        return key, value
    entries = url.entries | {key: text(value)}
    if key == "host":
        entries["hostname"], entries["port"] = entries["host"], ""
    href = entries["href"] if key == "href" else _written(entries)
    for name in _parts(""):
        machine.memory.store(url, name, lift(lambda one, name=name: _parts(one)[name], href))
    return key, url.entries[key]


def _written(parts: dict[str, Value]) -> Value:
    def once(scheme: str, host: str, port: str, path: str) -> str:
        return f"{scheme.rstrip(':')}://{host}{port and ':'}{port}/{path.removeprefix('/')}"

    host = parts.get("hostname") or parts.get("host") or ""
    return lift(
        once, *map(text, (parts.get("protocol", "http"), host, parts.get("port") or "", parts.get("pathname", "")))
    )


def _construct(_: Expressions, call: Call) -> Value:
    if call.get(1) is None:
        return lift(_url, text(call.get(0)))
    return lift(_url, lift(url_text.join_url, text(call.get(1)), text(call.get(0))))


def _options(url: str) -> Value:
    """The old `url.parse`, whose result is a plain object."""
    return url if is_hole(url) else Table({key: value or None for key, value in _parts(url).items()})


def _format(_: Expressions, call: Call) -> Value:
    return lift(lambda one: _written(one.entries) if type(one) is Table and not one.show else text(one), call.get(0))


def meta(machine: Expressions) -> Table:
    path = machine.scope.unit.path or f"{machine.cwd}/[eval]"
    return Table(
        {"url": f"file://{path}", "filename": path, "dirname": machine.folder(), "env": machine.variables}, "meta"
    )


NATIVES: dict[str, Model] = by_name(
    {
        "URL URL.parse url.URL": _construct,
        "url.parse url.urlToHttpOptions": lambda _, call: lift(_options, text(call.get(0))),
        "URL.createObjectURL url.URL.createObjectURL": lambda *_: f"blob:{UNKNOWN}",
        "url.format": _format,
        "url.resolve": lambda _, call: lift(url_text.join_url, text(call.get(0)), text(call.get(1))),
        "url.fileURLToPath url.pathToFileURL": lambda _, call: lift(
            lambda one: one.removeprefix("file://"), text(call.get(0))
        ),
    }
)
