"""Methods and attributes of Python's text, paths, lists and mappings."""

import os
from collections.abc import Callable

from netguard.scan.abstract import callbacks, containers, files, operations
from netguard.scan.abstract.conversions import one_text, plain, text, texts
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, join, lift
from netguard.scan.abstract.objects import (
    Bound,
    Bytes,
    Call,
    Class,
    Function,
    Native,
    Ref,
    Scope,
    Seq,
    Table,
    ThisHost,
    Value,
    by_name,
)
from netguard.scan.alternatives import ABSENT, is_hole
from netguard.scan.budget import MAX_SOURCE
from netguard.scan.languages.python import formatting
from netguard.scan.values import OPAQUE, UNKNOWN, is_known, is_open

Method = Callable[[Expressions, Value, Call], Value]

# These leave a hole as it is, so they can be applied to partly known text.
_HOLE_SAFE = frozenset(
    "strip lstrip rstrip lower upper casefold title capitalize swapcase removeprefix removesuffix".split()
)
_EXACT = frozenset("endswith find rfind index rindex count isdigit isalpha isalnum islower isupper isspace".split())
_UNCHANGED = frozenset(
    "encode decode read getvalue as_posix __str__ get_secret_value expanduser __enter__ result".split()
)
# Of an event loop, a task group and an exit stack. A coroutine is the value that it settles to.
_GIVE_THEIR_ARGUMENT = frozenset("run_until_complete create_task enter_context enter_async_context".split())
_VERBS = frozenset("get post put patch delete head options".split())
_OWN_ADDRESS: dict[str, Callable[[], Value]] = {
    "server_address": lambda: Seq([ThisHost(UNKNOWN), OPAQUE]),
    "server_port": lambda: OPAQUE,
    "port": lambda: OPAQUE,
}
_TRANSPARENT = frozenset({"value", "stdout", "text", "content", "output", "buffer"})
_PATH_PARTS: dict[str, Callable[[str], str]] = {
    "parent": lambda path: os.path.dirname(path) or ".",
    "name": os.path.basename,
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0],
    "suffix": lambda path: os.path.splitext(path)[1],
}


def member(machine: Expressions, value: Value, name: str) -> Value:
    if is_hole(value):
        return _OWN_ADDRESS[name]() if name in _OWN_ADDRESS else derived(value)
    if name in _TRANSPARENT and isinstance(value, str | int | Seq):
        return value
    if isinstance(value, str) and (name in _PATH_PARTS or name == "parents"):
        return _path_part(value, name)
    if isinstance(value, Table) and name in ("__dict__", "__class__"):
        return value.cls if name == "__class__" and value.cls else Table(value.entries)
    if type(value) in (Table, Scope) and (fallback := machine.own_member(value, "__getattr__")) is not ABSENT:
        return machine.call(fallback, Call([name]))
    if isinstance(value, str | Seq | Table) and name in _methods(value):
        return Native(lambda call: call_method(machine, value, name, call))
    return value if type(value) is Function and name == "__wrapped__" else derived(value)


def _path_part(path: str, name: str) -> Value:
    if not is_known(path) and name != "parent":
        return derived(path)
    if name != "parents":
        return _PATH_PARTS[name](path)
    parts = path.split("/")
    return Seq(["/".join(parts[:end]) or "/" for end in range(len(parts) - 1, 0, -1)][:20])


def _methods(value: Value) -> dict[str, Method]:
    if isinstance(value, str):
        return _TEXT
    return _LIST if type(value) is Seq else _MAPPING


def call_method(machine: Expressions, receiver: Value, name: str, call: Call) -> Value:
    if name == "getsockname":
        return _OWN_ADDRESS["server_address"]()
    if name in _GIVE_THEIR_ARGUMENT and type(call.get(0)) is Table and call.get(0).cls:
        return call.get(0)
    if isinstance(receiver, str):
        return _text_method(machine, receiver, name, call)
    if isinstance(receiver, Table):
        return _table_method(machine, receiver, name, call)
    if name == "__call__" and type(receiver) in (Function, Bound, Native):
        return machine.call(receiver, call)
    if name == "result" and type(receiver) is not Ref:  # a future is the value that it settles to
        return receiver
    return _LIST[name](machine, receiver, call) if type(receiver) is Seq and name in _LIST else ABSENT


def _text_method(machine: Expressions, value: str, name: str, call: Call) -> Value:
    if name in ("encode", "decode") and is_known(value):
        return Bytes(value) if name == "encode" else str.__str__(value)
    if name in _UNCHANGED:
        return value
    if name in _HOLE_SAFE or name in _EXACT:
        return _real_method(value, name, call)
    return _TEXT[name](machine, value, call) if name in _TEXT else ABSENT


def _table_method(machine: Expressions, table: Table, name: str, call: Call) -> Value:
    if name in _VERBS and table.cls and (request := machine.own_member(table, "request")) is not ABSENT:
        return machine.call(request, call.with_args([name.upper(), *call.args]))  # as a session's own `get` does
    if isinstance(table, Class):
        return Seq(list(table.children)) if name == "__subclasses__" else ABSENT
    if machine.base_of(table) is not None:
        run = machine.own_member(table, "run") if name == "start" and _is_a_thread(table) else ABSENT
        return ABSENT if run is ABSENT else callbacks.call_back(machine, run, Call(()))
    if table.cls and machine.own_member(table, "__getattr__") is not ABSENT:  # as in a wrapper around a session
        return ABSENT
    if name in ("result", "load_module") and table.kind != "dict":  # a future and a loader stand for what they give
        return table
    return _MAPPING[name](machine, table, call) if name in _MAPPING else ABSENT


def _is_a_thread(table: Table) -> bool:
    bases = table.cls.foreign_bases() if table.cls else []
    return any(type(base) is Ref and base.library in ("threading", "multiprocessing") for base in bases)


def _real_method(value: str, name: str, call: Call) -> Value:
    if is_hole(value) or (name in _EXACT and not is_known(value)):
        return value if name in _HOLE_SAFE else UNKNOWN
    return operations.computed(getattr(value, name), call)


def _splitter(name: str) -> Method:
    def split(_: Expressions, value: str, call: Call) -> Value:
        try:
            parts = list(getattr(value, name)(*map(plain, call.args), **{k: plain(v) for k, v in call.named.items()}))
        except operations.FAILURES:
            return derived(value)
        return derived(value) if is_hole(value) else operations.split(value, parts)

    return split


def _replace(machine: Expressions, value: str, call: Call) -> Value:
    if len(call.args) == 1:
        return _move(machine, value, call)
    return lift(operations.replace, value, text(call.get(0)), text(call.get(1)), call.get(2, "count", -1))


def _move(machine: Expressions, path: str, call: Call) -> Value:
    if not is_hole(path) or isinstance(call.get(0), str):
        for target in texts(call.get(0, "target")):
            files.copy(machine, path, target)
        files.remove(machine, path)
    return call.get(0, "target", UNKNOWN)


def _with_name(_: Expressions, path: str, call: Call) -> Value:
    return operations.join_paths(path if is_hole(path) else os.path.dirname(path), call.get(0))


def _translate(_: Expressions, value: str, call: Call) -> Value:
    table = call.get(0)
    if type(table) is not Table or is_open(value) or not all(type(one) is int for one in table.entries.values()):
        return derived(value)
    return operations.computed(lambda: value.translate(table.entries), Call(()))


def _format_map(machine: Expressions, value: str, call: Call) -> Value:
    return formatting.braces(machine, value, Call((), machine.update(Table({}), call.get(0)).entries))


def _pad(name: str) -> Method:
    def pad(_: Expressions, value: str, call: Call) -> Value:
        fits = type(call.get(0)) is int and call.get(0) < MAX_SOURCE and is_known(value)
        if fits:
            return operations.computed(getattr(value, name), call)
        return value if value == OPAQUE else derived(value)

    return pad


_TEXT: dict[str, Method] = {
    **{name: _splitter(name) for name in ("split", "rsplit", "partition", "rpartition")},
    **{name: _pad(name) for name in ("zfill", "rjust", "ljust")},
    **{name: lambda _, value, call, name=name: _real_method(value, name, call) for name in _HOLE_SAFE},
    **by_name(
        {
            "join": lambda m, value, call: lift(
                lambda items: operations.join_text(value, m.elements(items)), call.get(0)
            ),
            "format": formatting.braces,
            "format_map": _format_map,
            "replace": _replace,
            "translate": _translate,
            "splitlines readlines": lambda _, value, call: files.lines(value),
            "startswith": lambda _, value, call: lift(operations.starts_with, value, call.get(0)),
            "communicate": lambda _, value, call: Seq([value, UNKNOWN]),
            "json": lambda _, value, call: containers.parse_json(value),
            "strftime isoformat hexdigest hex timestamp": lambda *_: OPAQUE,
            "joinpath": lambda _, path, call: operations.join_paths(path, *call.args),
            "resolve absolute": lambda m, path, call: m.scan.workspace.resolve(path, m.cwd),
            "with_name": _with_name,
            "with_suffix": lambda _, path, call: operations.concatenate([os.path.splitext(path)[0], text(call.get(0))]),
            "as_uri": lambda _, path, call: f"file://{path}",
            "read_text read_bytes": lambda m, path, call: files.read(m, path),
            "write_text write_bytes": lambda m, path, call: files.write(m, path, call.get(0, "data")),
            "unlink rmdir chmod": lambda m, path, call: files.remove(m, path),
            "touch": lambda m, path, call: files.change(m, path),
            "symlink_to hardlink_to": lambda m, path, call: files.copy(m, call.get(0, "target"), path),
            "rename": _move,
            "extract": lambda m, archive, call: files.unpack(m, archive, call.get(1, "path"), call.get(0, "member")),
            "extractall": lambda m, archive, call: files.unpack(m, archive, call.get(0, "path")),
            "open": lambda m, path, call: (
                ABSENT
                if "://" in one_text(call.get(0))
                else files.open_file(m, path, one_text(call.get(0, "mode", "r")))
            ),
        }
    ),
}


def _sort(machine: Expressions, items: Seq, call: Call) -> None:
    if "key" in call.named:
        machine.call(call.named["key"], Call([operations.element(items)]))
    items.loosen(0)


_LIST: dict[str, Method] = by_name(
    {
        "append add put put_nowait": lambda m, items, call: containers.append(m, items, Call(call.args[:1])),
        "extend update": lambda m, items, call: m.memory.extend(items, m.charged(m.elements(call.get(0)))),
        "appendleft": lambda m, items, call: containers.insert(m, items, 0, [call.get(0)]),
        "insert": lambda m, items, call: containers.insert(m, items, call.get(0), [call.get(1)]),
        "pop": lambda m, items, call: containers.take(m, items, call.get(0, default=-1)),
        "popleft get get_nowait send": lambda m, items, call: containers.take(m, items, UNKNOWN),
        "copy": lambda _, items, call: operations.chain(items),
        "union": lambda m, items, call: operations.chain(items, *map(m.elements, call.args)),
        "difference intersection": lambda _, items, call: containers.shuffled(items),
        "sort": _sort,
        "remove discard clear rotate": lambda _, items, call: items.loosen(0),
        "reverse": lambda m, items, call: containers.reverse_in_place(m, items),
        "index": lambda _, items, call: operations.position(items, call, missing=OPAQUE),
        "count qsize": lambda *_: OPAQUE,
        "join task_done empty": lambda *_: UNKNOWN,
    }
)


def _update(machine: Expressions, table: Table, call: Call) -> Table:
    return machine.update(machine.update(table, call.get(0)), Table(dict(call.named)))


def _set_default(machine: Expressions, table: Table, call: Call) -> Value:
    value = containers.look_up(machine, table, call.get(0), call.get(1))
    machine.put(table, call.get(0), value)
    return value


def _copy(machine: Expressions, table: Table, call: Call) -> Table:
    copy = machine.update(Table({}, table.kind, table.cls), table)
    return machine.update(copy, Table(dict(call.named)))


def _get(machine: Expressions, table: Table, call: Call) -> Value:
    found = containers.look_up(machine, table, call.get(0), call.get(1, "default", call.named.get("fallback")))
    return join(found, UNKNOWN) if found is None and not table.entries else found


_MAPPING: dict[str, Method] = by_name(
    {
        "get pop": _get,
        "setdefault": _set_default,
        "update": _update,
        "copy model_dump dict _replace _asdict": _copy,
        "keys": lambda _, table, call: operations.over(table, lambda key, _: key),
        "values": lambda _, table, call: operations.over(table, lambda _, value: value),
        "items": lambda _, table, call: operations.over(table, operations.pair),
    }
)
