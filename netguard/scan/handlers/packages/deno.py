"""Deno as a package manager and task runner: `deno.json`, and the specifiers of modules that it downloads."""

import os
from typing import Any

from msgspec.structs import replace

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, npm, npmscripts
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, reach, settings
from netguard.scan.values import UNKNOWN

_JSR = "https://jsr.io/"


def fetch(scan: Scan, specifier: str, via: str | None = None) -> bool:
    """Whether it names a module that is downloaded."""
    with scan.watch() as watch, scan.directed(Access.READ):
        if specifier.startswith("npm:"):
            scan.registry("npm")
        elif specifier.startswith("jsr:"):
            scan.url(_JSR + UNKNOWN, via=via)
        else:
            reach.written_url(scan, specifier)
    return watch.reached


def _manifest(scan: Scan, invocation: Invocation) -> tuple[str, Any]:
    path = settings.nearest(scan, invocation.cwd, "deno.json", "deno.jsonc") or os.path.join(
        invocation.cwd, "deno.json"
    )
    return path, settings.load(scan, path, invocation.cwd, formats.as_json)


def install(scan: Scan, invocation: Invocation, specifiers: list[str]) -> str:
    path, manifest = _manifest(scan, invocation)
    for specifier in specifiers:
        fetch(scan, specifier)
    for specifier in settings.strings(manifest, "imports"):
        fetch(scan, specifier, os.path.basename(path))
    locks.report(scan, invocation, "deno", os.path.dirname(path))
    if npmscripts.current(scan, invocation).manifest:
        with scan.directed(Access.READ):
            npm.install(scan, invocation, Arguments([("--ignore-scripts", "")], []))
    return UNKNOWN


def publish(scan: Scan, invocation: Invocation) -> str:
    with scan.directed(Access.WRITE):
        return reach.url(scan, invocation, _JSR + UNKNOWN)


def task(scan: Scan, invocation: Invocation, name: str, words: list[str]) -> str:
    """A task of `deno.json`, or else a script of `package.json`."""
    path, manifest = _manifest(scan, invocation)
    written = settings.dig(manifest, "tasks", name)
    if written is None:
        return npmscripts.run(scan, invocation, Arguments([], [name, *words]))
    if notes.is_first(scan, "deno task", path, name, *words):
        for earlier in settings.strings(written, "dependencies"):
            task(scan, invocation, earlier, [])
        command = settings.string(written) or settings.string(written, "command")
        launch.recipe(scan, replace(invocation, cwd=os.path.dirname(path)), path, command, words)
    return UNKNOWN
