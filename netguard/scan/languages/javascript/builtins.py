"""JavaScript's global functions and objects."""

import ast
import base64
import functools
import urllib.parse
from collections.abc import Callable
from typing import Any

from netguard.scan.abstract import callbacks, containers, operations
from netguard.scan.abstract.conversions import text
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import join, lift
from netguard.scan.abstract.objects import BASE, Call, Function, Native, Scope, Seq, Table, Value, by_name
from netguard.scan.alternatives import is_hole
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.languages.javascript import imports, methods, strings
from netguard.scan.values import OPAQUE, UNKNOWN

Model = Callable[[Any, Call], Value]

CONNECTING = frozenset("fetch Request WebSocket WebTransport EventSource XMLHttpRequest navigator".split())
LOCAL = frozenset(
    """console JSON Math Date Object Array String Number Boolean Symbol BigInt Map Set WeakMap WeakSet WeakRef Promise
    Proxy Reflect RegExp Function Error TypeError RangeError SyntaxError AggregateError URL URLSearchParams Headers
    Response FormData Blob File Buffer TextEncoder TextDecoder AbortController AbortSignal Intl crypto performance
    Uint8Array ArrayBuffer DataView ReadableStream Event CustomEvent EventTarget MessageEvent DOMParser document
    localStorage sessionStorage atob btoa eval require structuredClone parseInt parseFloat isNaN isFinite encodeURI
    decodeURI encodeURIComponent decodeURIComponent escape unescape setTimeout setInterval setImmediate clearTimeout
    clearInterval queueMicrotask alert prompt describe it test expect beforeEach afterEach jest vi
    NaN Infinity URLPattern DOMException MessageChannel BroadcastChannel""".split()
)


def keys(machine: Expressions, value: Value) -> Seq:
    return _listing(machine, value, lambda key, _: key)


def _listing(machine: Expressions, value: Value, pick: Callable[[Value, Value], Value]) -> Seq:
    def once(one: Value) -> Seq:
        if type(one) is Seq:
            return Seq([pick(*entry) for entry in methods.numbered(one)], one.firm)
        return operations.over(UNKNOWN if one is machine.variables else one, pick)

    return operations.elements(lift(once, value))


def assign(machine: Expressions, call: Call) -> Value:
    target = call.get(0)
    for source in call.args[1:]:
        if isinstance(target, Table):
            machine.update(target, source)
        else:
            for key, value in machine.update(Table({}), source).entries.items():
                machine.put(target, key, value)
    return target


def _export_all(machine: Expressions, call: Call) -> None:
    """`export *` leaves out the default, and gives way to the module's own names."""
    exports, offered = call.get(0), machine.update(Table({}), call.get(1)).entries
    own = {"default", *exports.entries} - {BASE, UNKNOWN} if isinstance(exports, Table) else set()
    assign(machine, Call([exports, Table({name: value for name, value in offered.items() if name not in own})]))


def _promise(machine: Expressions, call: Call) -> Value:
    results: list[Value] = []
    settle = Native(lambda given: results.append(given.get(0)))
    machine.call(call.get(0), Call([settle, Native(lambda _: None)]))
    return join(*results) if results else UNKNOWN


def _settled(machine: Expressions, call: Call) -> Seq:
    items = machine.elements(call.get(0))
    return Seq([Table({"status": UNKNOWN, "value": one, "reason": UNKNOWN}) for one in items.items], items.firm)


def _counted(length: Value) -> Seq:
    return Seq([None] * length) if type(length) is int and length <= MAX_ALTERNATIVES else Seq([UNKNOWN], 0)


def _array_from(machine: Expressions, call: Call) -> Seq:
    source = call.get(0)
    counted = type(source) is Table and "length" in source.entries
    items = _counted(source.entries["length"]) if counted else operations.chain(machine.elements(source))
    return methods.visit(machine, items, Call(call.args[1:])) if len(call.args) > 1 else items


def _proxy(machine: Expressions, call: Call) -> Value:
    target, handler = call.get(0), call.get(1)
    if type(handler) is not Table or "get" not in handler.entries:
        return target
    return Table(
        {methods.TRAP: Native(lambda name: machine.method(handler, "get", Call([target, *name.args])))}, "proxy"
    )


def _define(machine: Expressions, call: Call) -> Value:
    described = machine.update(Table({}), call.get(2)).entries
    getter = described.get("get")
    value = (
        Function(getter.node, getter.scope, "property") if type(getter) is Function else described.get("value", UNKNOWN)
    )
    machine.put(call.get(0), call.get(1), value)
    return call.get(0)


def _define_all(machine: Expressions, call: Call) -> Value:
    for name, described in machine.update(Table({}), call.get(1)).entries.items():
        _define(machine, Call([call.get(0), name, described]))
    return call.get(0)


def _set(machine: Expressions, call: Call) -> Seq:
    found = operations.chain(machine.elements(call.get(0, default=Seq([]))))
    found.kind = "set"
    return found


def _timer(machine: Expressions, call: Call, skipped: int = 1) -> Value:
    """The callback runs later, so again when the program has ended."""
    callbacks.call_back(machine, call.get(0), Call(call.args[1 + skipped :]))
    return OPAQUE


def _function(machine: Expressions, call: Call) -> Value:
    parameters = operations.join_text(",", Seq(list(call.args[:-1])))
    body = text(call.args[-1]) if call.args else ""
    scope = Scope(None, machine.scope.unit)

    def once(names: str, source: str) -> Value:
        return machine.evaluate_text(source if is_hole(source) else f"(function ({names}) {{\n{source}\n}})", scope)

    return lift(once, parameters, body)


def _decode(value: str, encoding: str = "utf8") -> object:
    if isinstance(value, tuple):
        return bytes(value)
    if encoding.startswith("base64"):
        return base64.urlsafe_b64decode(value.replace("+", "-").replace("/", "_") + "==")
    return bytes.fromhex(value) if encoding == "hex" else value


def _as_text(value: str) -> str:
    return str.__str__(value) if isinstance(value, str) else UNKNOWN


def _buffer(_: Expressions, call: Call) -> Value:
    is_text = isinstance(call.get(0), str) and call.get(1) in (None, "utf8", "utf-8")
    return call.get(0) if is_text else lift(_as_text, operations.computed(_decode, call))


def _encoded(_: Expressions, call: Call) -> Value:
    found = operations.computed(lambda value: urllib.parse.quote(str(value), safe="!*'()"), call)
    return lift(lambda one: OPAQUE if is_hole(one) else one, found)


def _type_of(_: Expressions, call: Call) -> Value:
    def once(value: Value) -> str:
        if isinstance(value, str) and not is_hole(value):
            return "string"
        if type(value) in (Table, Seq):
            return "object"
        return "function" if type(value) is Function else UNKNOWN

    return lift(once, call.get(0))


def _default_export(_: Expressions, call: Call) -> Value:
    return lift(lambda one: one.entries.get("default", one) if isinstance(one, Table) else one, call.get(0))


def _number(_: Expressions, call: Call) -> Value:
    return operations.numeric(lambda value, *base: int(value, *base) if isinstance(value, str) else int(value), call)


def first(_: Expressions, call: Call) -> Value:
    return call.get(0)


NATIVES: dict[str, Model] = by_name(
    {
        "<typeof>": _type_of,
        "<default>": _default_export,
        "<callee>": lambda m, _: m.frame.function,
        "<step>": lambda _, call: lift(functools.partial(operations.arithmetic, ast.Add), *call.args),
        "<+> Number parseInt Number.parseInt Math.floor Math.trunc": _number,
        "Math.random Math.round Math.ceil Math.min Math.max Date.now parseFloat crypto.randomUUID": lambda *_: OPAQUE,
        "<reexport>": _export_all,
        "Object.assign": assign,
        "Object.defineProperties": _define_all,
        "util.inherits": lambda m, call: methods.inherit(m, call.get(0), call.get(1)),
        "Object.freeze Object.seal Promise.resolve structuredClone encodeURI": first,
        "Proxy": _proxy,
        "Object.defineProperty Reflect.defineProperty": _define,
        "Reflect.set": lambda m, call: m.put(call.get(0), call.get(1), call.get(2)),
        "Object.create": lambda m, call: m.update(Table({}), call.get(0)),
        "Object.keys Object.getOwnPropertyNames": lambda m, call: keys(m, call.get(0)),
        "Object.values": lambda m, call: _listing(m, call.get(0), lambda _, value: value),
        "Object.entries": lambda m, call: _listing(m, call.get(0), operations.pair),
        "Object.fromEntries": lambda m, call: m.update(Table({}), m.elements(call.get(0))),
        "Object.groupBy": lambda m, call: Table({UNKNOWN: containers.shuffled(m.elements(call.get(0)))}),
        "Reflect.get": lambda m, call: lift(m.subscript, call.get(0), call.get(1)),
        "Reflect.apply": lambda m, call: methods.apply(m, call.get(0), Call(call.args[1:])),
        "Reflect.construct": lambda m, call: methods.apply(m, call.get(0), Call([None, call.get(1)])),
        "Map WeakMap": lambda m, call: m.update(Table({}, "map"), m.elements(call.get(0))),
        "Set WeakSet Uint8Array": _set,
        "Array": lambda _, call: _counted(call.get(0)) if len(call.args) == 1 else Seq(list(call.args)),
        "Array.of": lambda _, call: Seq(list(call.args)),
        "Array.from Array.fromAsync Uint8Array.from": _array_from,
        "Array.isArray": lambda _, call: lift(lambda one: UNKNOWN if is_hole(one) else type(one) is Seq, call.get(0)),
        "Promise": _promise,
        "Promise.all": lambda m, call: m.elements(call.get(0)),
        "Promise.allSettled": _settled,
        "Promise.any Promise.race": lambda m, call: operations.element(m.elements(call.get(0))),
        "String": lambda m, call: m.to_text(call.get(0, default="")),
        "Boolean": lambda m, call: UNKNOWN if (known := m.truth(call.get(0))) is None else known,
        "String.fromCharCode String.fromCodePoint": lambda _, call: strings.characters(call),
        "String.raw": lambda _, call: strings.raw(call, text),
        "RegExp": lambda _, call: strings.pattern(call.get(0), call.get(1)),
        "JSON.parse": lambda _, call: containers.parse_json(call.get(0)),
        "JSON.stringify": containers.to_json,
        "atob": lambda m, call: _buffer(m, Call([call.get(0), "base64"])),
        "Buffer Buffer.from buffer.Buffer.from": _buffer,
        "TextDecoder": lambda m, _: Table({"decode": Native(lambda call: _buffer(m, Call(call.args[:1])))}, "decoder"),
        "encodeURIComponent querystring.escape": _encoded,
        "decodeURIComponent decodeURI unescape": lambda _, call: lift(urllib.parse.unquote, text(call.get(0))),
        "URLSearchParams querystring.stringify": lambda *_: OPAQUE,
        "setTimeout setInterval timers.setInterval": _timer,
        "setImmediate queueMicrotask process.nextTick": lambda m, call: _timer(m, call, 0),
        "eval": lambda m, call: lift(lambda source: m.evaluate_text(source, m.scope), text(call.get(0))),
        "Function": _function,
        "require process.getBuiltinModule process.mainModule.require": imports.require,
    }
)
