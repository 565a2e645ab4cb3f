"""Composer: the repositories and scripts in composer.json."""

from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, reach, settings
from netguard.scan.values import UNKNOWN

_MANIFEST = "composer.json"


def _manifest(scan: Scan, invocation: Invocation, arguments: Arguments) -> Any:
    folder = launch.in_folder(scan, invocation, arguments.last("-d", "--working-dir")).cwd
    return settings.load(scan, _MANIFEST, folder, formats.as_json)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    manifest = _manifest(scan, invocation, arguments)
    listed = settings.items(manifest, "repositories")
    added = scan.memo.get("composer repositories", {})
    given = arguments.all("--repository", "--repository-url")
    for url in [*(settings.string(entry, "url") for entry in listed), *given, *added.values()]:
        sources.direct(scan, invocation, url, _MANIFEST)
    overriding = [added, settings.table(manifest, "repositories"), *map(settings.table, listed)]
    if not given and not any(name.startswith("packagist") for table in overriding for name in table):
        reach.url(scan, invocation, "https://repo.packagist.org")
    kind = "install" if "install" in invocation.argv else "update"
    for name in () if arguments.has("--no-scripts") else (f"pre-{kind}-cmd", "post-autoload-dump", f"post-{kind}-cmd"):
        _run(scan, invocation, manifest, name)
    return UNKNOWN


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) > 1 and arguments.operands[0].startswith("repo"):
        scan.memo.setdefault("composer repositories", {})[arguments.operands[0].partition(".")[2]] = arguments.operands[
            -1
        ]
    return UNKNOWN


def _run(scan: Scan, invocation: Invocation, manifest: Any, name: str) -> None:
    for line in settings.strings(manifest, "scripts", name) if notes.is_first(scan, "composer", name) else ():
        if line.startswith("@") and not line.startswith(("@php ", "@composer ")):
            _run(scan, invocation, manifest, line[1:].partition(" ")[0])
        else:
            launch.shell(scan, invocation, line.removeprefix("@"), via=_MANIFEST)


def script(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for name in arguments.operands[:1]:
        _run(scan, invocation, _manifest(scan, invocation, arguments), name)
    return UNKNOWN
