"""What npm, pnpm, Yarn and Bun fetch and publish."""

import re

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, npmrc, npmscripts, sources
from netguard.scan.handlers.packages.npmrc import NpmSettings
from netguard.scan.handlers.packages.npmscripts import MANIFEST, Package
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN

_NAMED = re.compile(r"((?:@[\w.-]+/)?[\w.-]+)(?:@(?![\w.-]+\.\w+:)(.*))?", re.S)
_HOSTED = re.compile(r"(?:(github|gitlab|bitbucket|gist):)?(\w[\w.-]*/[\w.-]+)(?:#.*)?")
_GROUPS = ("dependencies", "devDependencies", "optionalDependencies")


def _settings(scan: Scan, invocation: Invocation, arguments: Arguments, package: Package) -> NpmSettings:
    is_global = arguments.has("-g", "--global")
    folders = [] if is_global else [npmscripts.root(scan, package).folder, package.folder]
    return NpmSettings(scan, invocation, arguments, list(dict.fromkeys(folders)))


def _fetch(scan: Scan, invocation: Invocation, config: NpmSettings, spec: str, via: str | None = None) -> None:
    """One package, in any form that npm-package-spec(7) gives."""
    named = _NAMED.fullmatch(spec)
    name, place = (named[1], named[2] or "") if named else ("", spec)
    if place.startswith("npm:"):
        config.reach(place[4:])
    elif "://" in place or place.startswith("git@"):
        sources.direct(scan, invocation, place, via)
    elif (hosted := _HOSTED.fullmatch(place)) and not place.endswith(".tgz"):
        if hosted[1] or not scan.workspace.exists(place, invocation.cwd):
            sources.direct(scan, invocation, f"{hosted[1] or 'github'}:{hosted[2]}", via)
    elif name.startswith("@") or via is None:
        config.reach(name)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = npmscripts.located(scan, invocation, arguments)
    package = npmscripts.current(scan, invocation)
    config = _settings(scan, invocation, arguments, package)
    is_global = arguments.has("-g", "--global")
    packages = [] if is_global else [package, *npmscripts.workspaces(scan, package)]
    if not config.is_on("offline"):
        config.reach()  # for the dependencies of whatever is installed
        sources.doubt(scan, arguments.operands)
        for spec in arguments.operands:
            _fetch(scan, invocation, config, spec)
        if not package.manifest and not arguments.operands:  # the manifest is not known, and may use any scope
            for scope in config.scopes():
                config.reach(scope)
        _fetch_declared(scan, invocation, config, packages)
    if not arguments.operands and not config.is_on("ignore-scripts"):
        for one in packages:
            npmscripts.lifecycle(scan, invocation, one, "preinstall install postinstall prepublish prepare")
    return UNKNOWN


def _fetch_declared(scan: Scan, invocation: Invocation, config: NpmSettings, packages: list[Package]) -> None:
    for package in packages:
        for group in _GROUPS:
            for name, version in settings.table(package.manifest, group).items():
                if "/" in name or "/" in str(version):
                    _fetch(scan, invocation, config, f"{name}@{version}", MANIFEST)
        for table in ("overrides", "resolutions"):
            for version in settings.strings(package.manifest, table):
                if ":" in version:
                    _fetch(scan, invocation, config, version, MANIFEST)
    if packages:
        for folder in {packages[0].folder, npmscripts.root(scan, packages[0]).folder}:
            locks.report(scan, invocation, npmrc.manager(invocation), folder)


def query(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A subcommand that asks the registry about a package, or about the account."""
    config = _settings(scan, invocation, arguments, npmscripts.current(scan, invocation))
    if not config.is_on("offline"):
        config.reach(next((word for word in arguments.operands if word[:1] == "@"), arguments.last("--scope") or ""))
    return DOWNLOADED


def publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = npmscripts.located(scan, invocation, arguments)
    folders = [word for word in arguments.operands if scan.workspace.is_folder(word, invocation.cwd)]
    for package in npmscripts.selected(scan, launch.in_folder(scan, invocation, *folders[:1]), arguments):
        config = _settings(scan, invocation, arguments, package)
        if not arguments.has("--dry-run"):
            preferred = Setting(settings.string(package.manifest, "publishConfig", "registry"), MANIFEST)
            config.reach(settings.string(package.manifest, "name"), preferred)
        if not config.is_on("ignore-scripts"):
            npmscripts.lifecycle(
                scan, invocation, package, "prepublishOnly prepack prepare postpack publish postpublish"
            )
    return UNKNOWN


def pack(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    package = npmscripts.current(scan, invocation)
    specs = [word for word in arguments.operands if not word.startswith((".", "/"))]
    for spec in specs:
        _fetch(scan, invocation, _settings(scan, invocation, arguments, package), spec)
    if not specs:
        npmscripts.lifecycle(scan, invocation, package, "prepack prepare postpack")
    return UNKNOWN


def version(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands and not arguments.has("--ignore-scripts"):
        npmscripts.lifecycle(scan, invocation, npmscripts.current(scan, invocation), "preversion version postversion")
    return UNKNOWN


def create(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`npm init NAME` runs the package create-NAME."""
    if not arguments.operands:
        return UNKNOWN
    return query(scan, invocation, replace(arguments, operands=arguments.operands[:1]))


def execute(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """npx downloads only what the project has not installed."""
    words = arguments.operands
    specs = arguments.all("-p", "--package") or words[:1]
    named = _NAMED.fullmatch(words[0]) if words else None
    program = named[1].rpartition("/")[2] if named else ""
    wanted = [spec for spec in specs if not _is_installed(scan, invocation, spec) or "dlx" in invocation.argv[:2]]
    if wanted and not arguments.has("--no-install", "--no", "--offline"):
        config = _settings(scan, invocation, arguments, npmscripts.current(scan, invocation))
        sources.doubt(scan, wanted)
        config.reach()
        for spec in wanted:
            _fetch(scan, invocation, config, spec)
    if source := arguments.last("-c", "--call"):
        return launch.shell(scan, invocation, source)
    rest = words[2:] if words[1:2] == ["--"] else words[1:]
    return launch.program(scan, invocation, [program, *rest]) if program else UNKNOWN


def _is_installed(scan: Scan, invocation: Invocation, spec: str) -> bool:
    names = (f"node_modules/.bin/{spec}", f"node_modules/{spec}/{MANIFEST}")
    return spec.startswith((".", "/")) or bool(settings.nearest(scan, invocation.cwd, *names))


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands[1:] if arguments.operands[:1] == ["set"] else arguments.operands
    if words[:1] in (["get"], ["delete"], ["rm"], ["list"]):
        return UNKNOWN
    values = dict([words[:2]]) if len(words) > 1 and "=" not in words[0] else inputs.pairs(words)
    is_local = arguments.last("-L", "--location") == "project"
    for key, value in values.items():
        key = "registry" if key == "npmRegistryServer" else key
        scan.workspace.write(".npmrc" if is_local else "~/.npmrc", invocation.cwd, f"\n{key}={value}\n", append=True)
    return UNKNOWN


def bare_yarn(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    handler = npmscripts.script_or_program if arguments.operands else install
    return handler(scan, invocation, arguments)
