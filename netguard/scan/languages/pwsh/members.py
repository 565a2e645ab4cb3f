"""Properties, indexes and methods of plain values, and the static functions of .NET that only compute."""

import base64
import os
import re
import urllib.parse
from collections.abc import Callable

from netguard import hosts
from netguard.scan import endpoints, windows
from netguard.scan.alternatives import is_hole
from netguard.scan.languages.pwsh import operators, strings, values
from netguard.scan.languages.pwsh.values import Table, Type, Value, derived, is_certain, items, join, lift, text
from netguard.scan.values import OPAQUE, UNKNOWN, is_known, is_open

PLAIN_TABLES = ("hashtable", "pscustomobject")

# A Uri, a path and a task are held as the text or the result that they stand for.
_ITSELF = frozenset(
    "absoluteuri originalstring path fullname providerpath source definition result value ipaddresstostring".split()
)
_FOLDER_ABOVE = ("parent", "directory", "directoryname")
_SAME_VALUE = frozenset("getawaiter getresult configureawait getnewclosure toarray asreadonly normalize".split())
_URI = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:[^/?#@]*@)?(?P<host>\[[^\]]*\]|[^/?#:]*)(?::(?P<port>[^/?#]*))?"
                  r"(?P<path>[^?#]*)(?P<query>\?[^#]*)?", re.I)  # fmt: skip
_ENCODINGS = {"unicode": "utf-16-le", "bigendianunicode": "utf-16-be", "utf32": "utf-32-le"}
_CONSTANTS = {
    "defaultwebproxy": None,
    "defaultproxy": None,
    "empty": "",
    "newline": "\n",
    "broadcast": "255.255.255.255",
    "loopback": "127.0.0.1",
    "ipv6loopback": "::1",
    "urischemehttps": "https",
}


def member(target: Value, name: str) -> Value:
    kind = type(target)
    if kind is Table:
        return _table_member(target, name)
    if kind is Type:
        is_encoding = target.name.endswith("encoding")
        return Type(f"encoding.{name}") if is_encoding else _CONSTANTS.get(name, UNKNOWN)
    if name in ("count", "length"):
        if kind is list:
            return OPAQUE if any(map(is_hole, target)) else len(target)
        if not is_certain(target):
            return OPAQUE
        return len(text(target)) if name == "length" else len(items(target))
    if kind is list:
        return values.collapsed([found for item in target for found in items(lift(member, item, name))])
    if kind is not str or is_hole(target):
        return target if target is None or target == OPAQUE else derived(target)
    if name in _FOLDER_ABOVE and target.startswith("/") and is_known(target):
        return os.path.dirname(target.rstrip("/"))
    return target if name in _ITSELF else uri_parts(target).get(name, derived(target))


def _table_member(table: Table, name: str) -> Value:
    entries = table.entries
    if not is_known(name):
        return join(entries.values()) if entries else derived(table)
    if name in entries:
        return entries[name]
    if name in ("keys", "values"):
        return [key if name == "keys" else value for key, value in table.pairs()]
    if name == "count":
        return len(entries) if table.type == "hashtable" and all(map(is_known, entries)) else OPAQUE
    if name == "psobject":
        return Table("psobject", [("Properties", _entries(table))])
    if table.type == f"{name}builder":  # its Uri or its ConnectionString
        return text(table)
    if table.type == "iphostentry" and name in ("0", "addresslist", "ipaddresstostring"):
        return table  # an address stands for the name that it was looked up by
    computed = [value for key, value in entries.items() if not is_known(key)]
    return join(computed) if table.type in PLAIN_TABLES else derived(table)


def _entries(table: Table) -> list[Value]:
    return [Table("pscustomobject", [("Key", key), ("Name", key), ("Value", value)]) for key, value in table.pairs()]


def uri_parts(uri: str) -> dict[str, Value]:
    found = _URI.match(uri)
    if not found or is_open(uri[: found.start("path")]):
        return {}
    scheme, host, path = found["scheme"].lower(), found["host"].lower(), found["path"] or "/"
    return {
        **dict.fromkeys(("host", "dnssafehost", "idnhost"), host),
        **dict.fromkeys(("absolutepath", "localpath"), path),
        "scheme": scheme,
        "port": endpoints.read_port(found["port"]) or hosts.DEFAULT_PORTS.get(scheme, OPAQUE),
        "authority": uri[found.start("host") : found.start("path")],
        "query": found["query"] or "",
        "pathandquery": path + (found["query"] or ""),
    }


def index(target: Value, key: Value) -> Value:
    if type(key) is list:
        return [lift(index, target, one) for one in key]
    if type(target) is Table:
        return _table_member(target, text(key).lower())
    if type(target) not in (list, bytes) and not (type(target) is str and is_known(target)):
        return None if target is None else derived(target)
    position = values.number(key)
    if type(position) is not int or (type(target) is list and any(map(is_hole, target[:50]))):
        is_exact = type(position) is int and position >= 0 and not any(map(is_hole, target[: position + 1]))
        if not is_exact:
            return join(target[:100]) if type(target) is list else derived(target)
    assert isinstance(position, int)
    return target[position] if -len(target) <= position < len(target) else None


def method(target: Value, name: str, *arguments: Value) -> Value:
    """A method that changes nothing."""
    if name in _SAME_VALUE:
        return target
    if name == "tostring":
        return strings.styled(target, text(arguments[0]) if arguments else "")
    if type(target) is Table:
        return _table_method(target, name, arguments)
    if type(target) is list:
        if name in ("clone", "getenumerator"):
            return list(target)
        if name in ("dequeue", "pop", "peek"):
            return join(target)
        return [lift(method, item, name, *arguments) for item in target] if name in _STRING else derived(target)
    if type(target) is str and name in _STRING and not is_hole(target):
        return _computed(_STRING[name], (target, *arguments), name in _KEEP_HOLES and all(map(is_certain, arguments)))
    return OPAQUE if target == OPAQUE else derived(target, *arguments)


def _table_method(table: Table, name: str, arguments: tuple[Value, ...]) -> Value:
    if name == "getenumerator":
        return _entries(table)
    if name == "clone":
        return Table(table.type, table.pairs())
    return index(table, arguments[0]) if name in ("get_item", "item") and arguments else derived(table, *arguments)


def static(type_name: str, name: str, *arguments: Value) -> Value:
    if "encoding" in type_name and name in ("getstring", "getbytes"):
        codec = _ENCODINGS.get(type_name.rpartition(".")[2], "utf-8")
        return _computed(_decode if name == "getstring" else str.encode, (*arguments[:1], codec), False)
    key = f"{type_name.rpartition('.')[2]}.{name}"
    if key in _STATIC:
        return _computed(_STATIC[key], arguments, key != "convert.frombase64string")
    return OPAQUE if type_name in ("guid", "datetime", "math", "datetimeoffset") else derived(*arguments)


def _computed(function: Callable[..., Value], arguments: tuple[Value, ...], keeps_holes: bool) -> Value:
    """An overload that is not modelled, or an argument of the wrong type, gives an unknown result."""
    if keeps_holes or all(type(argument) is not str or is_known(argument) for argument in arguments):
        try:
            return function(*arguments)
        except (TypeError, ValueError, AttributeError, OverflowError):
            pass
    return derived(*arguments)


def _decode(data: Value, codec: str) -> str:
    return bytes(items(data)).decode(codec, "replace")


def _characters(arguments: tuple[Value, ...]) -> str | None:
    return "".join(values.texts([item for argument in arguments for item in items(argument)])) or None


def _split(subject: str, separator: Value = " ", most: Value = 0) -> list[str]:
    pattern = "|".join(map(re.escape, values.texts(separator)))
    return re.split(pattern, subject, maxsplit=max(most - 1, 0) if type(most) is int else 0)


def _replace(subject: str, old: Value, new: Value) -> str:
    return values.joined_text(text(new), subject.split(text(old)))


def _escape(value: Value) -> str:
    return urllib.parse.quote(text(value), safe="", errors="replace") if is_known(text(value)) else OPAQUE


def _left_part(uri: str, _: Value) -> str:
    found = _URI.match(uri)
    return uri[: found.start("path")] if found else UNKNOWN


def combine_uri(base: Value, relative: Value = None, *_: Value) -> str:
    """A relative part that is not known may be a whole URL."""
    start, rest = text(base), text(relative)
    if not rest or type(relative) is not str or rest.lower() in ("absolute", "relative", "relativeorabsolute"):
        return start
    if endpoints.has_scheme(rest) or is_open(rest[:1]) or not (found := _URI.match(start)):
        return rest if endpoints.has_scheme(rest) or not start else derived(start, rest)
    if rest.startswith("//"):
        return f"{found['scheme']}:{rest}"
    folder = "" if rest.startswith("/") else found["path"].rpartition("/")[0] + "/"
    return start[: found.start("path")] + folder + rest


def join_path(*parts: Value) -> str:
    first, *rest = values.texts(list(parts)) or [""]
    return "/".join([first.rstrip("/\\"), *(part.strip("/\\") for part in rest)])


def _flat(parts: tuple[Value, ...]) -> list[Value]:
    return [item for part in parts for item in items(part)]


_KEEP_HOLES = frozenset("trim trimend trimstart tolower tolowerinvariant toupper toupperinvariant replace".split())
_STRING: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("tolower", "tolowerinvariant"), str.lower),
    **dict.fromkeys(("toupper", "toupperinvariant"), str.upper),
    "trim": lambda subject, *unwanted: subject.strip(_characters(unwanted)),
    "trimend": lambda subject, *unwanted: subject.rstrip(_characters(unwanted)),
    "trimstart": lambda subject, *unwanted: subject.lstrip(_characters(unwanted)),
    "replace": _replace,
    "split": _split,
    "substring": lambda subject, start, length=None: subject[start:][:length],
    "insert": lambda subject, at, new: subject[:at] + text(new) + subject[at:],
    "remove": lambda subject, at, length=None: subject[:at] + ("" if length is None else subject[at + length :]),
    "padleft": lambda subject, width, fill=" ": subject.rjust(min(width, 999), text(fill)),
    "padright": lambda subject, width, fill=" ": subject.ljust(min(width, 999), text(fill)),
    "indexof": str.find,
    "lastindexof": str.rfind,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "contains": str.__contains__,
    "tochararray": lambda subject: operators.cast("char[]", subject),
    "getleftpart": _left_part,
}
_STATIC: dict[str, Callable[..., Value]] = {
    "string.format": lambda template, *parts: strings.formatted(text(template), _flat(parts)),
    "string.join": lambda separator, *parts: values.joined_text(text(separator), _flat(parts)),
    "string.concat": lambda *parts: values.joined_text("", _flat(parts)),
    "convert.frombase64string": base64.b64decode,
    "convert.tobase64string": lambda data: base64.b64encode(bytes(items(data))).decode(),
    "convert.fromhexstring": bytes.fromhex,
    "convert.tochar": lambda code: operators.cast("char", code),
    **dict.fromkeys(("ipaddress.parse", "ipendpoint.parse"), text),
    "int.parse": lambda digits: operators.cast("int", digits),
    "path.combine": join_path,
    "path.join": join_path,
    "path.getfullpath": text,
    "path.getfilename": lambda path: os.path.basename(windows.slashed(path)),
    "path.getdirectoryname": lambda path: os.path.dirname(windows.slashed(path)),
    **dict.fromkeys(("webrequest.getsystemwebproxy", "globalproxyselection.getemptywebproxy"), lambda: None),
    "tuple.create": lambda *parts: Table("tuple", [(f"Item{at}", part) for at, part in enumerate(parts, 1)]),
    "dns.gethostname": lambda: values.THIS_COMPUTER,
    "regex.escape": re.escape,
    **dict.fromkeys(("uri.escapedatastring", "webutility.urlencode", "httputility.urlencode"), _escape),
    **dict.fromkeys(("uri.unescapedatastring", "webutility.urldecode", "httputility.urldecode"), urllib.parse.unquote),
    "uri.escapeuristring": text,
}
