"""What npm, pnpm, Yarn and Bun fetch and publish."""

import os
import re

from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import npmrc, npmscripts, sources
from netguard.scan.handlers.packages.npmrc import NpmSettings
from netguard.scan.handlers.packages.npmscripts import MANIFEST, Package
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN

_NAMED = re.compile(r"((?:@[\w.-]+/)?[\w.-]+)(?:@(?![\w.-]+\.\w+:)(.*))?", re.S)
_HOSTED = re.compile(r"(?:(github|gitlab|bitbucket|gist):)?(\w[\w.-]*/[\w.-]+)(?:#.*)?")
_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "gist": "gist.github.com"}
_GROUPS = ("dependencies", "devDependencies", "optionalDependencies")
_LOCKS = {
    "npm": ("package-lock.json", re.compile(r'"resolved": ?"(https?://[^/"]+|git[^"#]+)')),
    "yarn": ("yarn.lock", re.compile(r'  resolved "(https?://[^/"]+|git[^"#]+)')),
    "pnpm": ("pnpm-lock.yaml", re.compile(r"tarball: (https?://[^/\s]+)")),
}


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
            reach.url(scan, invocation, f"https://{_HOSTS[hosted[1] or 'github']}/{hosted[2]}", via)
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
        for scope in config.scopes() if not package.manifest and not arguments.operands else ():
            config.reach(scope)
        _fetch_declared(scan, invocation, config, packages)
    for one in packages if not arguments.operands and not config.is_on("ignore-scripts") else ():
        npmscripts.lifecycle(scan, invocation, one, "preinstall install postinstall prepublish prepare")
    return UNKNOWN


def _fetch_declared(scan: Scan, invocation: Invocation, config: NpmSettings, packages: list[Package]) -> None:
    for package in packages:
        for group in _GROUPS:
            for name, version in settings.table(package.manifest, group).items():
                if "/" in name or "/" in str(version):
                    _fetch(scan, invocation, config, f"{name}@{version}", MANIFEST)
    if packages and (lock := _LOCKS.get(npmrc.manager(invocation))):
        sources.locked(scan, invocation, os.path.join(packages[0].folder, lock[0]), "npm", lock[1])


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
    npmscripts.lifecycle(scan, invocation, package, "" if specs else "prepack prepare postpack")
    return UNKNOWN


def version(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands and not arguments.has("--ignore-scripts"):
        npmscripts.lifecycle(scan, invocation, npmscripts.current(scan, invocation), "preversion version postversion")
    return UNKNOWN


def create(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`npm init NAME` runs the package create-NAME."""
    return (
        query(scan, invocation, arguments._replace(operands=arguments.operands[:1])) if arguments.operands else UNKNOWN
    )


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
