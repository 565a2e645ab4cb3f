"""package.json: the packages that a command selects, and the scripts that it runs in them."""

import fnmatch
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, settings
from netguard.scan.values import UNKNOWN, is_known

MANIFEST = "package.json"
_EVERY_WORKSPACE = ("--workspaces", "-ws", "--ws", "-r", "--recursive", "-A", "--all")


class Package(NamedTuple):
    folder: str
    manifest: Any

    @property
    def scripts(self) -> dict[str, Any]:
        return settings.table(self.manifest, "scripts")


class _RunningScripts(set[tuple[str, str]]):
    """By folder and name, so that a script which runs itself ends."""


def located(scan: Scan, invocation: Invocation, arguments: Arguments) -> Invocation:
    return launch.in_folder(scan, invocation, arguments.last("--prefix", "-C", "--dir", "--cwd"))


def _package(scan: Scan, folder: str) -> Package:
    return Package(folder, settings.load(scan, MANIFEST, folder, formats.as_json))


def current(scan: Scan, invocation: Invocation) -> Package:
    is_fresh = sources.is_unread(scan, invocation, MANIFEST)
    path = None if is_fresh else settings.nearest(scan, invocation.cwd, MANIFEST)
    return _package(scan, os.path.dirname(path) if path else invocation.cwd)


def _patterns(scan: Scan, package: Package) -> list[str]:
    listed = settings.load(scan, "pnpm-workspace.yaml", package.folder, formats.as_yaml)
    own = settings.strings(package.manifest, "workspaces", "packages") or settings.strings(
        package.manifest, "workspaces"
    )
    return settings.strings(listed, "packages") or own


def root(scan: Scan, package: Package) -> Package:
    """The top of the monorepo that holds this package, or else the package."""
    folders = (folder for folder in settings.upwards(package.folder) if scan.workspace.exists(MANIFEST, folder))
    return next((above for folder in folders if _patterns(scan, above := _package(scan, folder))), package)


def workspaces(scan: Scan, top: Package) -> list[Package]:
    patterns = [
        pattern.replace("**", "*").rstrip("/") for pattern in _patterns(scan, top) if not pattern.startswith("!")
    ]
    file = "pnpm-workspace.yaml" if scan.workspace.exists("pnpm-workspace.yaml", top.folder) else MANIFEST
    listed_in = os.path.join(top.folder, file)
    paths = [path for one in patterns for path in settings.matching(scan, f"{one}/{MANIFEST}", top.folder, listed_in)]
    return [_package(scan, os.path.dirname(scan.workspace.resolve(path, top.folder))) for path in paths]


def selected(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[Package]:
    package = current(scan, invocation)
    filters = list(filter(None, arguments.all("-w", "--workspace", "--filter", "-F", "--scope")))
    if not filters and not arguments.has(*_EVERY_WORKSPACE):
        return [root(scan, package) if arguments.has("-w", "--workspace-root") else package]
    members = workspaces(scan, root(scan, package))
    if not filters or not all(is_known(one) and "..." not in one and one[0] not in "![{" for one in filters):
        return members or [package]

    def is_chosen(member: Package, pattern: str) -> bool:
        name, folder = settings.string(member.manifest, "name"), scan.workspace.resolve(pattern, invocation.cwd)
        by_name = fnmatch.fnmatchcase(name, pattern) or name.endswith(f"/{pattern}")
        return by_name or fnmatch.fnmatchcase(f"{member.folder}/", f"{folder}/*")

    return [member for member in members if any(is_chosen(member, pattern) for pattern in filters)]


def run_script(scan: Scan, invocation: Invocation, package: Package, name: str, words: Sequence[str] = ()) -> str:
    source = package.scripts.get(name)
    running = scan.state(_RunningScripts)
    if not isinstance(source, str) or (key := (package.folder, name)) in running:
        return UNKNOWN
    variables = {f"npm_package_{key}": settings.string(package.manifest, key) for key in ("name", "version")}
    variables |= {
        f"npm_package_config_{key}": str(value) for key, value in settings.table(package.manifest, "config").items()
    }
    variables |= {"npm_lifecycle_event": name, "INIT_CWD": invocation.cwd, "npm_execpath": "npm", "PWD": package.folder}
    inner = launch.with_variables(replace(invocation, cwd=package.folder), variables)
    running.add(key)
    try:
        launch.also_as_cmd(scan, inner, source, MANIFEST)
        return launch.recipe(scan, inner, MANIFEST, source, words)
    finally:
        running.discard(key)


def lifecycle(scan: Scan, invocation: Invocation, package: Package, names: str) -> None:
    for name in names.split():
        run_script(scan, invocation, package, name)


def _run(scan: Scan, invocation: Invocation, arguments: Arguments, name: str, words: list[str]) -> str:
    invocation = located(scan, invocation, arguments)
    if sources.downloaded_script(scan, invocation, MANIFEST):
        return UNKNOWN
    given = {f"npm_config_{key.lstrip('-').replace('-', '_')}": value or "true" for key, value in arguments.options}
    invocation = launch.with_variables(invocation, given)
    output = UNKNOWN
    for package in selected(scan, invocation, arguments):
        if not is_known(name) and package.scripts:
            scan.unknown_code(name)
        elif name == "start" and name not in package.scripts and scan.workspace.exists("server.js", package.folder):
            launch.program(scan, replace(invocation, cwd=package.folder), ["node", "server.js"])
        elif name in package.scripts:
            scan.origins.name_task(name)
            output = _run_with_hooks(scan, invocation, arguments, package, name, words)
    has_banner = output and not arguments.has("-s", "--silent")
    return UNKNOWN + output if has_banner else output


def _run_with_hooks(
    scan: Scan, invocation: Invocation, arguments: Arguments, package: Package, name: str, words: list[str]
) -> str:
    if arguments.has("--ignore-scripts"):
        return run_script(scan, invocation, package, name, words)
    run_script(scan, invocation, package, f"pre{name}")
    output = run_script(scan, invocation, package, name, words)
    run_script(scan, invocation, package, f"post{name}")
    return output


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not arguments.operands:
        return UNKNOWN
    name, *words = arguments.operands
    return _run(scan, invocation, arguments, name, words[1:] if words[:1] == ["--"] else words)


def test(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _run(scan, invocation, arguments, "test", arguments.operands)


def start(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _run(scan, invocation, arguments, "start", arguments.operands)


def stop(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _run(scan, invocation, arguments, "stop", arguments.operands)


def restart(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for name in ("stop", "restart", "start"):
        _run(scan, invocation, arguments, name, [])
    return UNKNOWN


def script_or_program(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`yarn NAME` and `pnpm NAME`."""
    inner = located(scan, invocation, arguments)
    name = arguments.operands[0] if arguments.operands else ""
    if sources.is_unread(scan, inner, MANIFEST) or any(name in one.scripts for one in selected(scan, inner, arguments)):
        return run(scan, invocation, arguments)
    return UNKNOWN if name == "build" else launch.program(scan, inner, arguments.operands)  # that rule is Python's


def yarn_workspace(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) > 1:
        for package in selected(scan, invocation, Arguments([("--workspace", arguments.operands[0])], [])):
            launch.program(scan, replace(invocation, cwd=package.folder), ["yarn", *arguments.operands[1:]])
    return UNKNOWN


def in_every_workspace(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """turbo, lerna and `yarn workspaces`."""
    for name in arguments.operands[1:] if arguments.operands[:1] == ["run"] else arguments.operands:
        _run(scan, invocation, replace(arguments, options=[*arguments.options, ("--workspaces", "")]), name, [])
    return UNKNOWN


def nx(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`nx run-many -t build`, `nx run app:build` and `nx build app`. Only the targets that are scripts are known."""
    first, second = [*arguments.operands, "", ""][:2]
    if first in ("run-many", "affected"):
        targets = ",".join([*arguments.all("-t", "--target", "--targets"), *arguments.operands[1:]])
        projects = ",".join(arguments.all("-p", "--projects")) or "*"
    elif first == "run":
        projects, _, targets = second.partition(":")
    else:
        targets, projects = first, second
    filters = [("--filter", project) for project in projects.split(",") if project]
    for target in filter(None, targets.split(",")):
        _run(scan, invocation, Arguments(filters, []), target, [])
    return UNKNOWN


def run_all(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    scripts = current(scan, invocation).scripts
    for pattern, *words in filter(None, map(inputs.split, arguments.operands)):
        for name in fnmatch.filter(scripts, pattern):
            _run(scan, invocation, Arguments([], []), name, [word for word in words if word != "--"])
    return UNKNOWN


def concurrently(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Each operand is a shell command, or `npm:NAME` for the scripts that match."""
    for command in arguments.operands:
        if command.startswith(("npm:", "pnpm:", "yarn:", "bun:")):
            run_all(scan, invocation, Arguments([], [command.partition(":")[2]]))
        else:
            launch.shell(scan, invocation, command)
    return UNKNOWN
