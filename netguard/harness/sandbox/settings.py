"""The sandbox's keys in a harness's settings. What they held before is noted, so that `uninstall` can put it back."""

import hashlib
import json
import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from netguard import harness_settings, paths, state
from netguard.descriptors import Harness, Sandbox, value_at
from netguard.errors import NetguardError
from netguard.guard import Guard
from netguard.harness.edits import Edit
from netguard.harness.formats import json_hooks, toml_hooks
from netguard.harness.sandbox import host_list

LIST = "list"  # the value of the hook's `--sandbox` where it is no port

Env = Mapping[str, str]


class Plan(NamedTuple):
    option: str  # of the hook's `--sandbox`
    settings: dict[str, object]
    left_out: dict[str, str]  # the entries that a list of hosts cannot hold, each with the reason


def shape_of(harness: Harness) -> Sandbox:
    if not harness.sandbox:
        raise NetguardError(
            f"{harness.title} has no sandbox that takes a proxy or a list of hosts; "
            f"on Linux, start it with `netguard run -- {harness.program}`"
        )
    return harness.sandbox


def plan(harness: Harness, guard: Guard, option: str | None) -> Plan:
    """`option` is that of the hook that is installed already."""
    shape = shape_of(harness)
    if shape.proxy and sys.platform == "win32":
        raise NetguardError(f"{harness.title} has no sandbox on Windows; leave out --sandbox, or use WSL 2")
    if shape.proxy:
        port = int(option) if option and option.isdecimal() else _free_port()
        return Plan(str(port), {**shape.settings, **dict.fromkeys(shape.proxy.ports, port)}, {})
    carried = host_list.carry(guard, shape.hosts)
    return Plan(LIST, {**shape.settings, **carried.settings(shape.hosts)}, carried.left_out)


def tie(harness: Harness, edit: Edit, settings: dict[str, object], env: Env) -> tuple[Edit, Edit]:
    """`edit` with the settings too, and the note of what they replace."""
    shape, note_file = shape_of(harness), _note_file(edit.file, env)
    with harness_settings.errors_in(edit.file):
        present = harness_settings.parse(edit.after, edit.file.suffix)
        for key in shape.proxy.ports if shape.proxy else ():
            if value_at(present, key) not in (None, settings[key]):
                raise NetguardError(f"`{key}` names another proxy; remove it, and name that proxy in `upstreamProxy`")
        if not value_at(present, next(iter(shape.settings))):
            settings = {
                key: value for key, value in shape.first_settings.items() if value_at(present, key) is None
            } | settings
        after = _with_settings(edit.file, edit.after, settings)
    noted = harness_settings.read(note_file)
    former = {key: value_at(present, key) for key in settings} | harness_settings.load(note_file)
    return edit._replace(after=after), Edit(note_file, noted, f"{json.dumps(former, sort_keys=True)}\n")


def untie(harness: Harness, edit: Edit, env: Env) -> tuple[Edit, Edit]:
    """Without the note, only the proxy's ports go: the sandbox may have been on before."""
    shape, note_file = shape_of(harness), _note_file(edit.file, env)
    former: dict[str, Any] = harness_settings.load(note_file) | dict.fromkeys(shape.proxy.ports if shape.proxy else ())
    with harness_settings.errors_in(edit.file):
        if edit.file.suffix == ".toml":
            after = toml_hooks.without_marked(edit.after)
        else:
            after = json_hooks.without_settings(edit.after, [key for key, value in former.items() if value is None])
            after = json_hooks.with_settings(after, {key: value for key, value in former.items() if value is not None})
    return edit._replace(after=after), Edit(note_file, harness_settings.read(note_file), "")


def renewed_list(harness: Harness, guard: Guard, env: Env) -> Edit:
    """The edit that brings the list of hosts up to date."""
    edit = Edit.of(harness.home(env) / shape_of(harness).file)
    with harness_settings.errors_in(edit.file):
        return edit._replace(after=_with_settings(edit.file, edit.before, plan(harness, guard, LIST).settings))


def _with_settings(file: Path, text: str, settings: Mapping[str, object]) -> str:
    present = harness_settings.parse(text, file.suffix)
    if all(value_at(present, key) == value for key, value in settings.items()):
        return text
    if file.suffix == ".toml":
        return toml_hooks.with_settings(toml_hooks.without_marked(text), settings)
    return json_hooks.with_settings(text, settings)


def _note_file(settings: Path, env: Env) -> Path:
    return (
        state.INSTALLS.inside(paths.state_dir(env)) / f"{hashlib.sha256(os.fsencode(settings)).hexdigest()[:16]}.json"
    )


def _free_port() -> int:
    """Below the ranges from which systems give ports to outgoing connections, so that it stays free."""
    for _ in range(100):
        port = 20_000 + int.from_bytes(os.urandom(2)) % 10_000
        with socket.socket() as trial:
            try:
                trial.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise NetguardError("no port on 127.0.0.1 is free for the sandbox's proxy")
