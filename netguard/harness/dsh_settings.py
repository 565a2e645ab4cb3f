"""netguard's rows in dsh's `cordis.patch.yml`: one marked block at the end, which overrides and changes no other."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netguard import yamlfile
from netguard.errors import NetguardError
from netguard.policy.documents import find_rows

PLUGIN = Path(__file__).absolute().with_name("netguard.mjs")

_ROW = "netguard-plugin"
_BEGIN = "# netguard begins: `netguard install dsh` writes these rows, and `netguard uninstall dsh` removes them"
_END = "# netguard ends"
_BLOCK = re.compile(rf"^[ \t]*# netguard begins.*?^[ \t]*{_END}[^\n]*\n?", re.M | re.S)
# A row replaces the whole `config`, so dsh's own values are stated again.
_SHIPPED = {"web": {"searchProvider": "deepseek-official"}, "tool-web": {"searchTimeoutMs": "60000"}}


def plugin_row(text: str) -> dict[str, Any] | None:
    document = _parse(text)
    rows = find_rows(document, _ROW) if document else []
    return rows[0].plain() if rows else None


def with_plugin(text: str, command: Sequence[str], serves: Sequence[str], profiles: Sequence[str] = ()) -> str:
    """`serves` names the web tools that netguard provides. `profiles` are the patch files that this one overrides."""
    text = _BLOCK.sub("", text)
    document = _parse(text)
    if document and find_rows(document, _ROW):
        raise NetguardError(f"the `{_ROW}` row has lost the comments that mark it; remove it and netguard's other rows")
    if document and document.flow:
        if document.value:
            raise NetguardError("the list is written in brackets; write each row on a line that starts with `- `")
        text = re.sub(r"(?m)^(\ufeff?)[ \t]*\[\s*\][ \t]*(?:\r?\n)?", r"\1", text, count=1)
    lines = [_BEGIN, "- insert:", f"    - id: {_ROW}", f"      name: {_quoted(PLUGIN.as_uri())}", "      config:"]
    lines += [f"        command: {_quoted(list(command))}", f"        serves: {_quoted(list(serves))}"]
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


def without_plugin(text: str) -> str:
    rest = _BLOCK.sub("", text)
    if plugin_row(rest):
        raise NetguardError(f"the `{_ROW}` row has lost the comments that mark it; remove it and netguard's other rows")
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


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _parse(text: str) -> yamlfile.Node | None:
    try:
        document = yamlfile.parse(text.removeprefix("\ufeff"))
    except yamlfile.InvalidYaml as error:
        raise NetguardError(str(error)) from None
    if document and not isinstance(document.value, list):
        raise NetguardError("dsh's patch file must be a list of rows")
    return document
