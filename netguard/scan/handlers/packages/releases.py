"""Tools that make a release: each pushes with git, and then publishes with its language's package manager."""

import re
from typing import Any

from netguard.model import Access
from netguard.scan import clues, formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import npmscripts, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import files, launch, reach, settings
from netguard.scan.values import UNKNOWN

_RELEASE_IT_FILES = [f".release-it.{ending}" for ending in ("json", "yaml", "yml", "toml", "js", "cjs", "mjs", "ts")]
_PARSERS = {"json": formats.as_json, "yaml": formats.as_yaml, "yml": formats.as_yaml, "toml": formats.as_toml}
_TEMPLATE = re.compile(r"\$\{[^{}]*\}")
_CARGO_STEPS = ("changes", "version", "replace", "hook", "commit", "publish", "owner", "tag", "push")
_RAKE_RELEASE = re.compile(r"release(:source_control_push|:rubygem_push)?(?:\[(.*)\])?")
_PUSH_HOST = re.compile(r"""^[^#\n]*?allowed_push_host["']\]?[ \t]*=>?[ \t]*(?:["']([^"'#\n]*)["'])?""", re.M)


class _ReleaseIt:
    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
        self._arguments = arguments
        self.manifest = npmscripts.current(scan, invocation).manifest
        present = (name for name in _RELEASE_IT_FILES if scan.workspace.exists(name, invocation.cwd))
        self.path = arguments.last("-c", "--config") or next(present, "package.json")
        self.saved = settings.dig(self.manifest, "release-it")
        if self.path == "package.json":
            return
        if parse := _PARSERS.get(self.path.rpartition(".")[2]):
            self.saved = settings.load(scan, self.path, invocation.cwd, parse)
        else:
            scan.script(invocation.running(self.path))

    def get(self, key: str) -> Any:
        """`npm.publish` is set by `--npm.publish=false`, by `--no-npm.publish`, or in the file."""
        if self._arguments.has(f"--no-{key}"):
            return False
        value = self._arguments.last(f"--{key}")
        if value is None:
            value = settings.dig(self.saved, *key.split("."))
        return False if value == "false" else value

    def is_on(self, plugin: str, step: str) -> bool:
        return self.get(plugin) is not False and self.get(f"{plugin}.{step}") is not False


def release_it(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A dry run still fetches, and asks the registry who is logged in."""
    config = _ReleaseIt(scan, invocation, arguments)
    is_dry = arguments.has("-d", "--dry-run", "--changelog", "--release-version")
    if config.get("git") is not False:
        launch.program(scan, invocation, ["git", "fetch"])
    if config.is_on("npm", "publish") and not settings.dig(config.manifest, "private"):
        launch.program(scan, invocation, ["npm", "whoami" if is_dry else "publish"])
    if is_dry:
        return UNKNOWN
    if config.is_on("git", "push"):
        launch.program(scan, invocation, ["git", "push", *settings.strings(config.get("git.pushRepo"))])
    for forge, program, key in (("github", "gh", "host"), ("gitlab", "glab", "origin")):
        if config.get(f"{forge}.release") in (None, False):
            continue
        if server := settings.string(config.get(f"{forge}.{key}")):
            reach.url(scan, invocation, server, scheme="https")
        else:
            launch.program(scan, invocation, [program, "release", "create"])
    for hook in settings.items(config.saved, "hooks"):
        for command in settings.strings(hook):
            launch.recipe(scan, invocation, config.path, _TEMPLATE.sub(UNKNOWN, command))
    return UNKNOWN


def _cargo_release_settings(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, tuple[Any, str]]:
    """Each value with its file. The crate's beat the workspace's."""
    found: list[tuple[dict[str, Any], str]] = []
    for folder in reversed(list(settings.upwards(invocation.cwd))):
        path = f"{folder}/release.toml"
        found.append((settings.load(scan, path, "/", formats.as_toml), path))
        path = f"{folder}/Cargo.toml"
        manifest = settings.load(scan, path, "/", formats.as_toml)
        found += [(settings.table(manifest, owner, "metadata", "release"), path) for owner in ("workspace", "package")]
    found += [
        (settings.load(scan, one, invocation.cwd, formats.as_toml), one) for one in arguments.all("-c", "--config")
    ]
    return {key: (value, path) for table, path in found for key, value in table.items()}


def cargo_release(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Without `--execute` it is a dry run, which still fetches, asks the registry and runs the hook."""
    saved = _cargo_release_settings(scan, invocation, arguments)
    steps = [word for word in arguments.operands[:1] if word in _CARGO_STEPS] or ["hook", "publish", "push"]
    is_real = arguments.has("-x", "--execute")

    def setting(key: str) -> Any:
        return arguments.last(f"--{key}") or saved.get(key, [None])[0]

    def is_on(step: str) -> bool:
        return step in steps and not arguments.has(f"--no-{step}") and setting(step) is not False

    remote = settings.string(setting("push-remote")) or "origin"
    launch.program(scan, invocation, ["git", "push" if is_real and is_on("push") else "fetch", remote])
    if is_on("publish") or is_on("owner"):
        registry = [f"--registry={name}" for name in settings.strings(setting("registry"))]
        launch.program(scan, invocation, ["cargo", "publish" if is_real else "search", *registry])
    if is_on("hook") and "pre-release-hook" in saved:
        hook, path = saved["pre-release-hook"]
        scan.in_file(path, invocation.cwd, lambda: launch.program(scan, invocation, settings.strings(hook)))
    return UNKNOWN


def _push_gem(scan: Scan, invocation: Invocation) -> None:
    specs = settings.matching(scan, "*.gemspec", invocation.cwd)
    hosts = [
        host or UNKNOWN for path in specs for host in _PUSH_HOST.findall(settings.text(scan, path, invocation.cwd))
    ]
    with scan.directed(Access.WRITE):
        for host in hosts or [invocation.env.first("RUBYGEMS_HOST")]:
            sources.index(scan, invocation, "rubygems", host)


def rake(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A Rakefile is a program, and is not read. Only the release tasks that Bundler defines are known."""
    files.note_outputs(scan, invocation)
    clues.report_arguments(scan, invocation)
    for task in filter(None, map(_RAKE_RELEASE.fullmatch, arguments.operands)):
        part, remote = task.groups()
        if part != ":rubygem_push":
            launch.program(scan, invocation, ["git", "push", *settings.strings(remote)])
        if part != ":source_control_push" and invocation.env.get("gem_push") not in ("no", "false", "off", "0"):
            _push_gem(scan, invocation)
    return UNKNOWN


def push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A tool that commits a new version, and pushes it."""
    return launch.program(scan, invocation, ["git", "push"])


def push_if_asked(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    remote = arguments.last("-r", "--remote") or "origin"
    return launch.program(scan, invocation, ["git", "push", remote]) if arguments.has("-p", "--push") else UNKNOWN
