"""Node's modules, and packages, whose results a destination is often built from."""

import itertools
import os
import re
import shlex
from collections.abc import Callable
from typing import Any

from netguard import yamlfile
from netguard.scan.abstract import callbacks, containers, dialling, files, operations, processes
from netguard.scan.abstract.conversions import one_text, text, texts
from netguard.scan.abstract.expressions import Expressions
from netguard.scan.abstract.joining import derived, lift
from netguard.scan.abstract.objects import Bound, Call, Function, Native, Seq, Table, Value, by_name
from netguard.scan.alternatives import is_hole
from netguard.scan.languages.javascript import imports, methods, strings, urls
from netguard.scan.languages.javascript.builtins import Model, assign, first
from netguard.scan.values import UNKNOWN, is_known

_PLACEHOLDER = re.compile(r"%[sdi]")


def _read_file(machine: Expressions, call: Call) -> Value:
    content = files.read(machine, lift(lambda path: path.removeprefix("file://"), text(call.get(0))))
    return _answer(machine, call, content)


def _answer(machine: Expressions, call: Call, result: Value) -> Value:
    """Node's functions give their result to a callback, if their last argument is one."""
    if len(call.args) > 1 and callbacks.is_callable(machine, call.args[-1]):
        machine.call(call.args[-1], Call([UNKNOWN, result], {}, UNKNOWN))
    return result


def _open(machine: Expressions, call: Call) -> Value:
    mode = "r" if callbacks.is_callable(machine, call.get(1)) else one_text(call.get(1, default="r"))
    return _answer(machine, call, files.open_file(machine, call.get(0), mode))


def _join(_: Expressions, call: Call) -> Value:
    return lift(lambda *parts: os.path.normpath("/".join(parts)), *map(text, call.args))


def _resolve(machine: Expressions, call: Call) -> Value:
    return lift(lambda path: machine.scan.workspace.resolve(path, machine.cwd), operations.join_paths(*call.args))


def _format(_: Expressions, call: Call) -> Value:
    pieces = lift(lambda template: Seq(_PLACEHOLDER.split(template)), text(call.get(0)))
    return lift(lambda one: strings.raw(Call([one, *call.args[1:]]), text), pieces)


def _shell_word(value: Value) -> Value:
    if type(value) is Seq:
        return operations.join_text(" ", Seq([lift(shlex.quote, text(item)) for item in value.items]))
    return lift(shlex.quote, text(value))


def _shell_template(machine: Expressions, call: Call) -> Value:
    """The tagged template of zx, execa and Bun, which quotes each value. Given options, it returns another."""
    if type(call.get(0)) is Table:
        return Native(lambda later: _shell_template(machine, later))
    return lift(lambda line: processes.shell(machine, line), strings.raw(call, _shell_word))


def _pipeline(machine: Expressions, call: Call) -> Value:
    for target in call.args[1:]:
        if type(target) is Table:
            machine.method(target, "write", Call([text(call.get(0))]))
        elif type(target) in (Function, Bound):
            machine.call(target, Call([derived(call.get(0))]))
    return UNKNOWN


def _run_script(machine: Expressions, call: Call) -> Value:
    """A worker or a forked child."""
    if type(given := call.get(1)) is Table and given.entries.get("eval"):
        return lift(lambda source: machine.evaluate_text(source, None), text(call.get(0)))
    for path in texts(call.get(0)):
        if path.startswith(("blob:", "data:")):
            imports.require(machine, Call([path]))
        elif path != machine.scope.unit.path:
            imports.require(machine, Call([machine.scan.workspace.resolve(path.removeprefix("file://"), machine.cwd)]))
    return UNKNOWN


def _emitter(machine: Expressions, _: Call) -> Table:
    listeners = Table({}, "map")

    def listen(call: Call) -> Table:
        machine.memory.add(listeners, operations.as_key(call.get(0)), call.get(1))
        if type(call.get(1)) is Function:
            machine.escaped.add(call.get(1).node)
        return emitter

    def emit(call: Call) -> Value:
        return machine.call(containers.look_up(machine, listeners, call.get(0), None), Call(call.args[1:]))

    emitter = Table({**dict.fromkeys(("on", "once", "addListener"), Native(listen)), "emit": Native(emit)}, "emitter")
    return emitter


def _lines(_: Expressions, call: Call) -> Table:
    given = call.get(0)
    source = given.entries.get("input", UNKNOWN) if type(given) is Table and not given.show else UNKNOWN
    reader = Table({}, "reader")
    reader.items = lambda: files.lines(source)
    reader.show = lambda: derived(source)
    return reader


def _dotenv(machine: Expressions, call: Call) -> Table:
    given = call.get(0)
    return Table({"parsed": files.load_dotenv(machine, given.entries.get("path") if type(given) is Table else given)})


def _parse_arguments(machine: Expressions, call: Call) -> Value:
    """`util.parseArgs`: each option has what the command line gives it, or else its default."""
    settings = machine.update(Table({}), call.get(0)).entries
    given = machine.elements(settings.get("args") or operations.sliced(_argv(machine), 2))
    declared = machine.update(Table({}), settings.get("options")).entries
    words = list(map(one_text, given.items))
    if given.firm is not None or UNKNOWN in declared or not is_known("".join(words)):
        return derived(given)
    machine.charge_items(len(declared) * len(words))
    values = Table({})
    for name, option in declared.items():
        described = machine.update(Table({}), option).entries
        values.entries[name] = _option_value(f"--{name}", described, words)
    operands = [word for word in words if not word.startswith("-")]
    is_exact = len(operands) == len(words)  # otherwise some may be the values of options
    return Table({"values": values, "positionals": Seq(list(operands), None if is_exact else 0)})


def _option_value(flag: str, described: dict[Value, Value], words: list[str]) -> Value:
    short = f"-{one_text(described.get('short', '-'))}"
    found: list[Value] = []
    for word, after in itertools.pairwise([*words, ""]):
        if word in (flag, short):
            found.append(after)
        elif word.startswith(f"{flag}="):
            found.append(word.partition("=")[2])
        elif word.startswith("-") and not word.startswith("--") and short[1:] in word:  # as in `-vf`
            found.append(UNKNOWN)
    if not found:
        return described.get("default")
    if described.get("type") != "string":
        return True
    return Seq(found) if described.get("multiple") else found[-1]


def _limiter(machine: Expressions, _: Call) -> Native:
    return Native(lambda call: machine.call(call.get(0), Call(call.args[1:])))


def _look_up(machine: Expressions, call: Call) -> Value:
    """The address stands for the name."""
    dialling.dial_host(machine, {}, call.get(0), None)
    _answer(machine, call, call.get(0))
    return Table({"address": call.get(0)}, "answer")


def _on_path(function: Callable[[str], str]) -> Model:
    return lambda _, call: lift(lambda path: path if is_hole(path) else function(path), text(call.get(0)))


VALUES: dict[str, Callable[[Any], Value]] = by_name(
    {
        "process.env Bun.env": lambda m: m.variables,
        "process.argv Bun.argv": lambda m: _argv(m),
        "Deno.args": lambda m: operations.sliced(m.arguments(), 1),
        "process.execPath": lambda _: "node",
        "process.stdin": lambda m: files.open_file(m, "/dev/stdin", "r"),
        "Symbol.iterator Symbol.asyncIterator": lambda _: methods.ITERATOR,
        "path.sep": lambda _: "/",
        "__dirname": lambda m: m.folder(),
        "__filename": lambda m: m.scope.unit.path or UNKNOWN,
        "<meta>": urls.meta,
    }
)


def _argv(machine: Expressions) -> Seq:
    """With `node -e`, no script name comes before the arguments."""
    given = machine.arguments()
    inline = one_text(given.items[0] if given.items else "-e").startswith("-") and given.items[:1] != ["-"]
    return operations.chain(Seq(["node"]), operations.sliced(given, 1) if inline else given)


NATIVES: dict[str, Model] = by_name(
    {
        "fs.readFileSync fs.readFile fs-extra.readFile fs-extra.readFileSync Deno.readTextFile Deno.readTextFileSync": (
            _read_file
        ),
        "fs-extra.readJson fs-extra.readJsonSync": lambda m, call: containers.parse_json(_read_file(m, call)),
        "fs.createReadStream Bun.file": lambda m, call: files.open_file(m, call.get(0), "r"),
        "fs.createWriteStream": lambda m, call: files.open_file(m, call.get(0), "w"),
        "fs.open fs.openSync": _open,
        "readline.createInterface": _lines,
        "stream.pipeline": _pipeline,
        "path.join": _join,
        "path.resolve": _resolve,
        "path.dirname": _on_path(os.path.dirname),
        "path.basename": lambda _, call: operations.computed(os.path.basename, call),
        "process.cwd": lambda m, _: m.cwd,
        "process.chdir": files.change_folder,
        "os.homedir": lambda m, _: m.scan.workspace.home,
        "os.tmpdir": lambda *_: "/tmp",
        "fs.mkdtemp fs.mkdtempSync fs-extra.mkdtemp fs-extra.mkdtempSync": lambda m, call: _answer(
            m, call, files.temporary_folder(m, call)
        ),
        "process.exit Deno.exit": lambda m, call: m.exit(call),
        "Deno.env.get": lambda m, call: lift(m.variable, call.get(0)),
        """util.promisify util.callbackify stream.Readable.fromWeb lodash.debounce lodash.throttle lodash.memoize
        lodash.once lodash.uniq lodash.cloneDeep""": first,
        "lodash.merge lodash.assign": assign,
        "util.format": _format,
        "util.parseArgs": _parse_arguments,
        "module.createRequire": lambda m, _: m.global_name("require"),
        "events events.EventEmitter": _emitter,
        "worker_threads.Worker child_process.fork Worker": _run_script,
        "dotenv.config process.loadEnvFile": _dotenv,
        "yaml.parse js-yaml.load": lambda _, call: containers.parse_data(yamlfile.load, call.get(0)),
        "dns.lookup": _look_up,
        "p-limit": _limiter,
        "$ zx.$ execa.$ Bun.$ bun.$ dax-sh dax-sh.$": _shell_template,
    }
)
