"""netguard's rows in dsh's `cordis.patch.yml`: one marked block at the end, which overrides and changes no other."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netguard import harness_settings, yamlfile
from netguard.descriptors import Harness, value_at
from netguard.errors import NetguardError
from netguard.harness import boot
from netguard.harness.formats.hook import Found, Hook, as_json
from netguard.policy.documents import find_rows

PLUGIN = Path(boot.__file__).absolute().with_name("netguard.mjs")

_ROW = "netguard-plugin"
_BEGIN = "# netguard begins: `netguard install dsh` writes these rows, and `netguard uninstall dsh` removes them"
_END = "# netguard ends"
_UNMARKED = f"the `{_ROW}` row has lost the comments that mark it; remove it and netguard's other rows"
_BLOCK = re.compile(rf"^[ \t]*# netguard begins.*?^[ \t]*{_END}[^\n]*\n?", re.M | re.S)
# A row replaces the whole `config`, so dsh's own values are stated again.
_SHIPPED = {"web": {"searchProvider": "deepseek-official"}, "tool-web": {"searchTimeoutMs": "60000"}}


def find(harness: Harness, text: str) -> list[Found]:
    if not (row := _plugin_row(text)):
        return []
    command = value_at(row, "config.command")
    is_argv = command and isinstance(command, list) and all(isinstance(word, str) for word in command)
    if row.get("name") != PLUGIN.as_uri() or not is_argv:
        return [Found([], [], ["the plugin's row is damaged, or belongs to another installation"])]
    return [Found(command, command, [] if row.get("disabled", "false") == "false" else ["the plugin is disabled"])]


def served_tools(text: str) -> object:
    return value_at(_plugin_row(text), "config.serves")


def _plugin_row(text: str) -> dict[str, Any] | None:
    document = _parse(text)
    rows = find_rows(document, _ROW) if document else []
    return rows[0].plain() if rows else None


def with_hook(hook: Hook, text: str) -> str:
    command, serves = [*boot.command("dsh"), *hook.options], hook.serves
    # This file overrides each profile's.
    profiles = map(harness_settings.read, sorted(hook.file.parent.glob(f"profiles/*/{hook.file.name}")))
    text = _BLOCK.sub("", text)
    document = _parse(text)
    if document and find_rows(document, _ROW):
        raise NetguardError(_UNMARKED)
    if document and document.flow:
        if document.value:
            raise NetguardError("the list is written in brackets; write each row on a line that starts with `- `")
        text = re.sub(r"(?m)^(\ufeff?)[ \t]*\[\s*\][ \t]*(?:\r?\n)?", r"\1", text, count=1)
    lines = [_BEGIN, "- insert:", f"    - id: {_ROW}", f"      name: {as_json(PLUGIN.as_uri())}", "      config:"]
    lines += [f"        command: {as_json(command)}", f"        serves: {as_json(list(serves))}"]
    lines.append(f"        undecided: {as_json(hook.undecided)}")
    layers = [*profiles, text]
    if serves:
        providers = {f"{tool.removeprefix('web_')}Provider": "netguard" for tool in serves}
        lines += _row("web", _config("web", layers) | providers)
    if "web_fetch" in serves:
        lines += _row("tool-web", {"fetch": "true"} | _config("tool-web", layers))
    margin = " " * document.start.column if document and not document.flow else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    opening = newline if text and not text.endswith("\n") else ""
    written = text + opening + "".join(f"{margin}{line}{newline}" for line in [*lines, _END])
    _parse(written)
    return written


def without_hook(harness: Harness, text: str) -> str:
    rest = _BLOCK.sub("", text)
    if _plugin_row(rest):
        raise NetguardError(_UNMARKED)
    return rest if rest == text or _parse(rest) else f"{rest}[]\n"  # dsh does not start on an empty file


def _config(row: str, layers: Sequence[str]) -> dict[str, str]:
    """The row's settings so far, each as it was written: `!!js` values are dsh's to run."""
    for text in reversed(layers):
        document = _parse(text)
        for found in find_rows(document, row) if document else ():
            if (config := found.get("config")) and isinstance(config.value, dict):
                source = text.removeprefix("\ufeff")
                return {key: source[node.start.index : node.end.index] for key, node in config.value.items()}
    return _SHIPPED[row]


def _row(name: str, config: dict[str, str]) -> list[str]:
    return [f"- id: {name}", "  config:", *(f"    {key}: {value}" for key, value in config.items())]


def _parse(text: str) -> yamlfile.Node | None:
    try:
        document = yamlfile.parse(text.removeprefix("\ufeff"))
    except yamlfile.InvalidYaml as error:
        raise NetguardError(str(error)) from None
    if document and not isinstance(document.value, list):
        raise NetguardError("dsh's patch file must be a list of rows")
    return document
