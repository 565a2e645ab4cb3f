"""A tool call, sent to the reader for its kind of tool."""

import os
import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from netguard.descriptors import value_at
from netguard.scan import drives
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.tools import table, texts
from netguard.scan.tools.table import ToolSettings
from netguard.scan.values import DOWNLOADED

_MCP_EDITOR = re.compile(r"[_:-](?:write|edit)_file$")
_FOLDER_ARGUMENTS = ("workdir", "working_directory", "dir_path", "directory", "cwd")
_MAIN_ARGUMENT = re.compile(r"(?:^|_)(?:script|code|source|line|command|cmd|url|query)s?$", re.I)


def call(
    scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation, settings: ToolSettings
) -> None:
    languages = table.languages(name, arguments, settings)
    if drives.ON_WINDOWS and (languages == {} or table.is_editor(name)):
        _report_shares(scan, arguments, invocation.cwd)
    if languages is None:
        _call_unlisted(scan, name, arguments, invocation, settings)
        return
    given = [(key, value) for key in languages if (value := _argument(arguments, key)) is not None]
    if languages and not given:
        texts.report_invalid(scan, f"the call has no `{next(iter(languages))}` argument")
    for key, value in given:
        texts.scan_argument(scan, key, languages[key], value, _in_its_folder(scan, arguments, invocation), settings)


def main_text(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> str:
    """The text that a call is chiefly made of, for spans to point into."""
    languages = table.languages(name, arguments, settings)
    keys = filter(_MAIN_ARGUMENT.search, map(str, arguments)) if languages is None else languages
    for key in keys:
        if isinstance(value := _argument(arguments, key), str):
            return value
    return ""


def name_arguments(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> Mapping[str, object]:
    """For a function that names its parameters in its own way: the likeliest is the tool's main argument."""
    languages = table.languages(name, arguments, settings)
    if not languages or any(_argument(arguments, key) is not None for key in languages):
        return arguments
    keys = [k for k, value in arguments.items() if isinstance(value, str | list | tuple) and k not in _FOLDER_ARGUMENTS]
    keys.sort(key=lambda key: not _MAIN_ARGUMENT.search(key))
    return {**arguments, next(iter(languages)): arguments[keys[0]] if keys else None}


def can_read(name: str, parameters: Iterable[str], settings: ToolSettings) -> bool:
    """False for a function that seems to run code, where neither its name nor the policy tells the language."""
    from netguard.scan.tools import unknown

    is_listed = table.languages(name, {}, settings) is not None or table.is_editor(name)
    return is_listed or unknown.tells_language(name, parameters)


def _argument(arguments: Mapping[str, object], key: str) -> object:
    return value_at(arguments, key) if "." in key else arguments.get(key)


def _call_unlisted(
    scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation, settings: ToolSettings
) -> None:
    from netguard.scan.tools import edits, unknown

    is_editor = table.is_editor(name)
    only_views = table.plain_name(name) == "strreplaceeditor" and arguments.get("command") == "view"
    if (is_editor and not only_views) or _MCP_EDITOR.search(name):
        edits.scan_edit(scan, arguments, invocation.cwd)
    if not is_editor:
        unknown.scan_tool(scan, name, arguments, _in_its_folder(scan, arguments, invocation), settings)


def _report_shares(scan: Scan, arguments: Mapping[str, object], cwd: str) -> None:
    """Windows logs in to the server when a tool so much as looks at a path on a share."""
    from netguard.scan import windows

    for key, path in arguments.items():
        is_path = isinstance(key, str) and key.lower().endswith(("path", "file"))
        if is_path and isinstance(path, str) and (found := scan.workspace.resolve(path, cwd)).startswith(DOWNLOADED):
            windows.report_share(scan, found.removeprefix(DOWNLOADED))


def _in_its_folder(scan: Scan, arguments: Mapping[str, object], invocation: Invocation) -> Invocation:
    for key in _FOLDER_ARGUMENTS:
        if key in arguments and isinstance(folder := arguments[key], str | os.PathLike):
            invocation = replace(invocation, cwd=scan.workspace.resolve(os.fspath(folder), invocation.cwd))
    return invocation
