"""`docker buildx bake`: each chosen target of its files is one `docker build`."""

import fnmatch
import os
import re
from collections.abc import Iterator
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import compose, docker
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import conceal_variable
from netguard.scan.toolkit import inputs, settings
from netguard.scan.values import UNKNOWN, is_known

_NAMES = ("docker-bake.json", "docker-bake.hcl", "docker-bake.override.json", "docker-bake.override.hcl")
_TOKEN = re.compile(r'(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)|("(?>(?:\$\{[^{}]*+\}|[^"\\\n]|\\.)*)"?|[\w.-]+|\n|\S)', re.S)
_INTERPOLATION = re.compile(r"\$\{([^{}]*)\}")
_DEPTHS = {"{": 1, "[": 1, "(": 1, "}": -1, "]": -1, ")": -1}
_MAX_NESTING = 8  # of brackets, and of variables in the defaults of others
_AS_OPTIONS = {
    "target": "--target",
    "tags": "-t",
    "output": "-o",
    "cache-from": "--cache-from",
    "cache-to": "--cache-to",
}


def _as_hcl(content: str) -> dict[str, Any]:
    """In the shape of the JSON form. A condition, a call or any other expression is unknown."""
    return _body(list(filter(None, _TOKEN.findall(content))), 0)


def _statements(tokens: list[str]) -> Iterator[list[str]]:
    """What lies between the commas and line ends that are outside any brackets."""
    depth, start = 0, 0
    for position, token in enumerate([*tokens, "\n"]):
        depth += _DEPTHS.get(token, 0)
        if token in ("\n", ",") and not depth:
            if position > start:
                yield tokens[start:position]
            start = position + 1
    if depth:
        raise ValueError("a bracket is left open")


def _body(tokens: list[str], depth: int) -> dict[str, Any]:
    body: dict[str, Any] = {}
    for first, *rest in _statements(tokens):
        if rest[:1] in (["="], [":"]):
            body[first.strip('"')] = _value(rest[1:], depth + 1)
        elif rest[1:2] == ["{"]:  # target "app" { ... }
            body[first] = settings.table(body, first)
            body[first][rest[0].strip('"')] = _value(rest[1:], depth + 1)
    return body


def _value(tokens: list[str], depth: int) -> Any:
    if len(tokens) == 1:
        is_literal = tokens[0][0] in '"0123456789' or tokens[0] in ("true", "false")
        return tokens[0].strip('"') if is_literal else "${" + tokens[0] + "}"
    ends = "".join(tokens[:1] + tokens[-1:])
    if depth > _MAX_NESTING or ends not in ("[]", "{}"):
        return UNKNOWN
    if ends == "{}":
        return _body(tokens[1:-1], depth)
    return [_value(item, depth + 1) for item in _statements(tokens[1:-1])]


class _Definition:
    def __init__(self, scan: Scan, invocation: Invocation, paths: list[str]) -> None:
        self._scan, self._invocation = scan, invocation
        self._blocks: dict[str, dict[str, dict[str, Any]]] = {"variable": {}, "group": {}, "target": {}}
        for path in paths:
            content = settings.load(scan, path, invocation.cwd, formats.as_json if path.endswith(".json") else _as_hcl)
            for kind, blocks in self._blocks.items():
                for name, block in settings.table(content, kind).items():
                    blocks[name] = blocks.get(name, {}) | settings.table(block)

    def filled(self, value: Any, depth: int = 0) -> str:
        def fill(found: re.Match[str]) -> str:
            self._scan.budget.step()
            name, variables = found[1].strip(), self._blocks["variable"]
            if name == "null":
                return ""
            if name not in variables or depth > _MAX_NESTING:
                return UNKNOWN
            text = self._invocation.env.get(name) or self.filled(variables[name].get("default", ""), depth + 1)
            return inputs.inserted(self._scan, conceal_variable(name, text))

        return _INTERPOLATION.sub(fill, value) if isinstance(value, str) else UNKNOWN

    def chosen(self, names: list[str], services: list[str]) -> list[str]:
        """The targets and Compose services behind these names, and those that they take as contexts."""
        groups, targets = self._blocks["group"], self._blocks["target"]
        waiting, met = list(names), list[str]()
        while waiting:
            self._scan.budget.step(1 + len(met))
            if (name := self.filled(waiting.pop())) in met:
                continue
            met.append(name)
            if name == "default":
                waiting += services
            if name in groups:
                waiting += settings.strings(groups[name], "targets")
            elif name in targets:
                contexts = settings.strings(self.target(name), "contexts")
                waiting += [one.removeprefix("target:") for one in contexts if one.startswith("target:")]
            elif name not in services:  # a pattern, or a name that a matrix makes
                waiting += [*targets, *services]
        return met

    def has_target(self, name: str) -> bool:
        return name in self._blocks["target"]

    def target(self, name: str, depth: int = 0) -> dict[str, Any]:
        self._scan.budget.step()
        own = self._blocks["target"].get(name, {"target": UNKNOWN})  # a parent that is computed may name any stage
        parents = settings.strings(own, "inherits") if depth < _MAX_NESTING else []
        merged: dict[str, Any] = {}
        for part in (*(self.target(parent, depth + 1) for parent in parents), own):
            merged = merged | part | {"args": settings.table(merged, "args") | settings.table(part, "args")}
        return merged


def _with_overrides(target: dict[str, Any], name: str, arguments: Arguments) -> dict[str, Any]:
    """As in `--set app.args.VERSION=2` and `--set '*.tags=x'`."""
    for place, value in inputs.pairs(arguments.all("--set")).items():
        pattern, _, key = place.partition(".")
        if not fnmatch.fnmatchcase(name, pattern) and is_known(pattern):
            continue
        if key.startswith("args."):
            target["args"][key.removeprefix("args.")] = value
        elif key.endswith("+"):
            target[key[:-1]] = [*settings.items(target, key[:-1]), value]
        elif key != "args":
            target[key] = value
    return target


def _as_text(value: Any) -> Any:
    """`{type = "registry", ref = "x"}` is another way to write `"type=registry,ref=x"`."""
    if isinstance(value, dict):
        return ",".join(f"{key}={'true' if item is True else item}" for key, item in value.items())
    return value


def _build(scan: Scan, invocation: Invocation, arguments: Arguments, definition: _Definition, name: str) -> None:
    target = _with_overrides(definition.target(name), name, arguments)
    context = definition.filled(target.get("context", "."))
    options = [option for option in arguments.options if option[0] not in ("-f", "--file")]
    options.append(("--file", os.path.join(context, definition.filled(target.get("dockerfile", "Dockerfile")))))
    for key, option in _AS_OPTIONS.items():
        options += [(option, definition.filled(_as_text(value))) for value in settings.items(target, key)]
    for key, value in settings.table(target, "contexts").items():
        options.append(("--build-context", f"{key}={definition.filled(value)}"))
    for key, value in target["args"].items():
        if text := definition.filled(value):
            options.append(("--build-arg", f"{key}={text}"))
    if target.get("push") == "true":
        options.append(("--push", ""))
    if inline := settings.string(target, "dockerfile-inline"):
        scan.unknown_code(inline)
    docker.build(scan, invocation, Arguments(options, [context]))


def bake(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    named = arguments.all("-f", "--file") or (invocation.env.get("BUILDX_BAKE_FILE") or "").replace(":", " ").split()
    paths = [path for path in named if path.endswith((".hcl", ".json"))]
    if not named:
        paths = [name for name in _NAMES if scan.workspace.exists(name, invocation.cwd)]
    options = [option for option in arguments.options if option[0] not in ("-f", "--file")]
    options += [("--file", path) for path in named if path not in paths]
    if len(paths) < len(named) or not paths:
        compose.build(scan, invocation, Arguments(options, arguments.operands))
    if not paths:
        return UNKNOWN
    services = [] if named else compose.buildable(scan, invocation)

    def build_all() -> str:
        definition = _Definition(scan, invocation, paths)
        for name in definition.chosen(arguments.operands or ["default"], services):
            if name in services:
                compose.build(scan, invocation, Arguments(options, [name]))
            if definition.has_target(name):
                _build(scan, invocation, arguments, definition, name)
        return UNKNOWN

    return scan.in_file(paths[-1], invocation.cwd, build_all)
