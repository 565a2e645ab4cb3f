"""uv and uvx."""

import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, pip, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

_INLINE_METADATA = re.compile(r"^# /// script\n((?>(?:#(?! ///)(?: .*)?\n)*))# ///$", re.M)


def _is_offline(invocation: Invocation, arguments: Arguments) -> bool:
    if arguments.has("--no-offline"):
        return False
    return arguments.has("--offline") or invocation.env.get("UV_OFFLINE") in ("1", "true")


def _project_file(scan: Scan, invocation: Invocation, arguments: Arguments) -> str | None:
    return settings.nearest(scan, launch.in_folder(scan, invocation, arguments.last("--project")).cwd, "pyproject.toml")


def _tables(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[tuple[Any, str]]:
    """uv's settings with the paths of their files, from the weakest to the strongest."""
    env, cwd = invocation.env, launch.in_folder(scan, invocation, arguments.last("--project")).cwd
    if named := arguments.last("--config-file") or env.first("UV_CONFIG_FILE"):
        return [_table(scan, named, invocation.cwd)]
    if arguments.has("--no-config") or env.get("UV_NO_CONFIG") in ("1", "true"):
        return []
    tables = [_table(scan, settings.user_file(invocation, "uv/uv.toml"), cwd)]
    if "tool" in invocation.argv[1:2]:  # tools belong to no project
        return tables
    nearby = [_table(scan, path, cwd) for path in _settings_files(scan, cwd)]
    # The nearest file with settings counts, and so does the top of the workspace that it may be a member of.
    used = [found for found in nearby if found[0]]
    workspaces = [found for found in used[1:] if "workspace" in found[0]]
    return tables + workspaces[:1] + used[:1]


def _settings_files(scan: Scan, cwd: str) -> Iterator[str]:
    for folder in settings.upwards(cwd):
        names = [name for name in ("uv.toml", "pyproject.toml") if scan.workspace.exists(name, folder)]
        yield from (os.path.join(folder, name) for name in names)


def _table(scan: Scan, path: str, cwd: str) -> tuple[Any, str]:
    data = settings.load(scan, path, cwd, formats.as_toml)
    table = settings.table(data, "tool", "uv") if path.endswith("pyproject.toml") else data
    return table, scan.workspace.resolve(path, cwd)


def _apply(job: pip.Install, table: Any, path: str) -> None:
    """Only `uv pip` reads the table `pip`, which there beats the rest."""
    via = job.scan.workspace.short_name(path, job.invocation.cwd)
    parts = [table, settings.table(table, "pip")] if "pip" in job.invocation.argv[:4] else [table]
    for part in parts:
        for name in ("index-url", "extra-index-url", "find-links"):
            job.set(name, " ".join(settings.strings(part, name)), via)
    for index in settings.items(table, "index"):
        if settings.dig(index, "default"):
            job.set("index-url", settings.string(index, "url"), via)
        elif not settings.dig(index, "explicit") or _may_be_named(job, table, path, settings.string(index, "name")):
            job.set("index", settings.string(index, "url"), via)


def _may_be_named(job: pip.Install, table: Any, path: str, name: str) -> bool:
    """An explicit index serves only the packages that a project, or the command, pins to it."""
    env = job.invocation.env
    words = " ".join([*job.invocation.argv, env.get("UV_INDEX") or "", env.get("UV_DEFAULT_INDEX") or ""])
    if name in words or not is_known(words) or name in str(table.get("sources")):
        return True
    folder = os.path.dirname(path)
    for member in settings.strings(table, "workspace", "members"):
        files = job.scan.workspace.glob(f"{member}/pyproject.toml", folder)
        if files is None or "**" in member:
            return True
        if any(name in str(_table(job.scan, file, folder)[0].get("sources")) for file in files):
            return True
    return False


def _job(scan: Scan, invocation: Invocation, arguments: Arguments) -> pip.Install:
    job = pip.Install(scan, launch.in_folder(scan, invocation, arguments.last("--directory")))
    for table, path in _tables(scan, job.invocation, arguments):
        _apply(job, table, path)
    job.read_variables("UV_", "index-url default-index index extra-index-url find-links")
    job.read_options(arguments)
    return job


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if invocation.argv[2:3] and invocation.argv[2] in ("install", "upgrade"):
        pip.note_replaced(scan, arguments.operands)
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
    if not arguments.has("--seed", "--outdated"):
        return UNKNOWN
    return install(scan, invocation, replace(arguments, operands=[]))


def sync(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if _is_offline(invocation, arguments):
        return UNKNOWN
    job = _job(scan, invocation, arguments)
    job.require(arguments.operands)
    if path := _project_file(scan, job.invocation, arguments):
        project = job.read_project(path)
        sources.from_tables(scan, invocation, settings.items(project, "tool", "uv", "sources"), "pyproject.toml")
    if lock := settings.nearest(scan, os.path.dirname(path or ""), "uv.lock") if path else None:
        locks.report(scan, invocation, "uv", os.path.dirname(lock))
    return job.report()


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    inner = launch.in_folder(scan, invocation, arguments.last("--directory"))
    words, options = arguments.operands, replace(arguments, operands=[])
    is_script = bool(words) and (words[0].endswith(".py") or words[0] == "-" or arguments.has("-s", "--script"))
    script = _script_text(scan, inner, words[0]) if is_script else ""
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
    if arguments.has("-m", "--module"):
        return launch.program(scan, inner, ["python", "-m", *words])
    return launch.program(scan, inner, ["python", *words] if is_script else words)


def _script_text(scan: Scan, invocation: Invocation, path: str) -> str:
    """Running it is what reports a script that is not known."""
    return invocation.stdin if path == "-" else scan.workspace.read_large(path, invocation.cwd) or ""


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
        install(scan, invocation, replace(arguments, operands=arguments.operands[:1]))
    return pip.run_tool(scan, invocation, arguments.operands)


def publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    url = arguments.last("--publish-url") or invocation.env.first("UV_PUBLISH_URL")
    name = arguments.last("--index") or invocation.env.first("UV_PUBLISH_INDEX")
    for table, _ in reversed(_tables(scan, invocation, arguments)):
        named = [index for index in settings.items(table, "index") if settings.string(index, "name") == name]
        url = url or settings.string(named[0] if named else table, "publish-url")
    return sources.python_upload(scan, invocation, url)


def uvx(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("--generate-shell-completion"):
        return launch.SHELL_SETUP
    return launch.program(scan, invocation, ["uv", "tool", "run", *invocation.argv[1:]])
