"""Composer: the repositories and scripts in composer.json."""

from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, reach, settings
from netguard.scan.values import UNKNOWN

_MANIFEST = "composer.json"


class _AddedRepositories(dict[str, str]):
    """By name, the URLs that `composer config` set earlier in the call."""


def _project(scan: Scan, invocation: Invocation, arguments: Arguments) -> tuple[Invocation, Any]:
    """The invocation in the project's folder, and the manifest there."""
    invocation = launch.in_folder(scan, invocation, arguments.last("-d", "--working-dir"))
    return invocation, settings.load(scan, _MANIFEST, invocation.cwd, formats.as_json)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation, manifest = _project(scan, invocation, arguments)
    locks.report(scan, invocation, "composer", invocation.cwd)
    listed = settings.items(manifest, "repositories")
    added = scan.state(_AddedRepositories)
    given = arguments.all("--repository", "--repository-url")
    for url in [*(settings.string(entry, "url") for entry in listed), *given, *added.values()]:
        sources.direct(scan, invocation, url, _MANIFEST)
    overriding = [added, settings.table(manifest, "repositories"), *map(settings.table, listed)]
    if not given and not any(name.startswith("packagist") for table in overriding for name in table):
        reach.url(scan, invocation, "https://repo.packagist.org")
    kind = "install" if "install" in invocation.argv else "update"
    if not arguments.has("--no-scripts"):
        for name in (f"pre-{kind}-cmd", "post-autoload-dump", f"post-{kind}-cmd"):
            _run(scan, invocation, manifest, name)
    return UNKNOWN


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) > 1 and arguments.operands[0].startswith("repo"):
        name = arguments.operands[0].partition(".")[2]
        scan.state(_AddedRepositories)[name] = arguments.operands[-1]
    return UNKNOWN


def _run(scan: Scan, invocation: Invocation, manifest: Any, name: str) -> None:
    if not notes.is_first(scan, "composer", invocation.cwd, name):
        return
    for line in settings.strings(manifest, "scripts", name):
        if line.startswith("@") and not line.startswith(("@php ", "@composer ")):
            _run(scan, invocation, manifest, line[1:].partition(" ")[0])
        else:
            launch.recipe(scan, invocation, _MANIFEST, line.removeprefix("@"))


def script(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation, manifest = _project(scan, invocation, arguments)
    for name in arguments.operands[:1]:
        _run(scan, invocation, manifest, name)
    return UNKNOWN
