"""uv and uvx."""

import os
import re
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import pip, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN

_LOCKED = re.compile(r'\b(?:url|registry) = "(https?://[^/"]+)')
_INLINE_METADATA = re.compile(r"^# /// script\n((?:#(?! ///)(?: .*)?\n)*+)# ///$", re.M)


def _is_offline(invocation: Invocation, arguments: Arguments) -> bool:
    return arguments.has("--offline") or invocation.env.get("UV_OFFLINE") in ("1", "true")


def _project_file(scan: Scan, invocation: Invocation, arguments: Arguments) -> str | None:
    return settings.nearest(scan, launch.in_folder(scan, invocation, arguments.last("--project")).cwd, "pyproject.toml")


def _tables(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[tuple[Any, str]]:
    """uv's settings, from the weakest to the strongest."""
    named = arguments.last("--config-file") or invocation.env.first("UV_CONFIG_FILE")
    cwd = invocation.cwd
    files = [settings.user_file(invocation, "uv/uv.toml"), _project_file(scan, invocation, arguments)]
    files = (
        [named] if named else [] if arguments.has("--no-config") else [*files, settings.nearest(scan, cwd, "uv.toml")]
    )
    loaded = [(settings.load(scan, path, cwd, formats.as_toml), path) for path in files if path]
    return [
        (settings.table(data, "tool", "uv") or data, scan.workspace.short_name(path, cwd))
        for data, path in loaded
        if data
    ]


def _apply(job: pip.Install, table: Any, via: str) -> None:
    for name in ("index-url", "extra-index-url", "find-links"):
        job.set(name, " ".join(settings.strings(table, name) + settings.strings(table, "pip", name)), via)
    for index in settings.items(table, "index"):
        job.set("index-url" if settings.dig(index, "default") else "index", settings.string(index, "url"), via)


def _job(scan: Scan, invocation: Invocation, arguments: Arguments) -> pip.Install:
    job = pip.Install(scan, launch.in_folder(scan, invocation, arguments.last("--directory")))
    for table, via in _tables(scan, job.invocation, arguments):
        _apply(job, table, via)
    job.read_variables("UV_", "index-url default-index index extra-index-url find-links")
    job.read_options(arguments)
    return job


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if _is_offline(invocation, arguments):
        return UNKNOWN
    job = _job(scan, invocation, arguments)
    job.require(arguments.operands)
    sources.doubt(scan, arguments.operands)
    return job.report()


def install_files(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return install(scan, invocation, Arguments(arguments.options + [("-r", path) for path in arguments.operands], []))


def if_asked(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A local subcommand, but for one option."""
    return (
        install(scan, invocation, arguments._replace(operands=[])) if arguments.has("--seed", "--outdated") else UNKNOWN
    )


def sync(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if _is_offline(invocation, arguments):
        return UNKNOWN
    job = _job(scan, invocation, arguments)
    job.require(arguments.operands)
    if path := _project_file(scan, job.invocation, arguments):
        project = job.read_project(path)
        sources.from_tables(scan, invocation, settings.items(project, "tool", "uv", "sources"), "pyproject.toml")
        sources.locked(scan, invocation, os.path.join(os.path.dirname(path), "uv.lock"), "pypi", _LOCKED)
    return job.report()


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    inner = launch.in_folder(scan, invocation, arguments.last("--directory"))
    words, options = arguments.operands, arguments._replace(operands=[])
    is_script = bool(words) and (words[0].endswith(".py") or words[0] == "-" or arguments.has("-s", "--script"))
    script = (scan.workspace.read(words[0], inner.cwd) or "") if is_script else ""
    stays = arguments.has("--no-sync", "--no-project") or invocation.env.first("UV_NO_SYNC")
    if (metadata := _INLINE_METADATA.search(script)) and not _is_offline(invocation, arguments):
        _install_for_script(scan, invocation, options, re.sub(r"(?m)^# ?", "", metadata[1]), words[0])
    elif not stays and (_project_file(scan, inner, arguments) or sources.is_unread(scan, inner, "pyproject.toml")):
        sync(scan, invocation, options)
    elif arguments.has("--with", "--with-requirements", "--with-editable"):
        install(scan, invocation, options)
    inner = launch.with_env_files(scan, inner, arguments.all("--env-file"))
    if words and words[0].startswith(("http://", "https://")):
        scan.unknown_code(reach.url(scan, invocation, words[0]))
        return DOWNLOADED
    python = ["python", "-m"] if arguments.has("-m", "--module") else ["python"] if is_script else []
    return launch.program(scan, inner, python + words)


def _install_for_script(scan: Scan, invocation: Invocation, arguments: Arguments, content: str, via: str) -> None:
    try:
        metadata = formats.as_toml(content)
    except ValueError:  # uv refuses the script too
        return
    if dependencies := settings.strings(metadata, "dependencies") + arguments.all("--with"):
        job = _job(scan, invocation, arguments)
        _apply(job, settings.table(metadata, "tool", "uv"), via)
        job.require(dependencies, via)
        sources.from_tables(scan, invocation, settings.items(metadata, "tool", "uv", "sources"), via)
        job.report()


def tool_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.operands:
        install(scan, invocation, arguments._replace(operands=arguments.operands[:1]))
    return pip.run_tool(scan, invocation, arguments.operands)


def publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    url = arguments.last("--publish-url") or invocation.env.first("UV_PUBLISH_URL")
    name = arguments.last("--index") or invocation.env.first("UV_PUBLISH_INDEX")
    for table, _ in reversed(_tables(scan, invocation, arguments)):
        named = [index for index in settings.items(table, "index") if settings.string(index, "name") == name]
        url = url or settings.string(named[0] if named else table, "publish-url")
    return sources.index(scan, invocation, "pypi", url)


def uvx(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return launch.program(scan, invocation, ["uv", "tool", "run", *invocation.argv[1:]])
