"""netguard's lines in a TOML file. Each ends in a mark, as the harness may add tables of its own between them."""

import re
from collections.abc import Mapping

from netguard.descriptors import Harness, value_at
from netguard.errors import NetguardError
from netguard.harness.formats import json_hooks
from netguard.harness.formats.hook import Found, Hook, as_json
from netguard.harness_settings import parse

_MARK = "  # by netguard install"
_MARKED = re.compile(rf"^[^\n\ufeff]*{_MARK}(?:\r?\n|\Z)", re.M)


def find(harness: Harness, text: str) -> list[Found]:
    return json_hooks.find_in(harness, parse(text, ".toml"))


def with_hook(hook: Hook, text: str) -> str:
    shape, lines = hook.harness.hooks, []
    for event in (shape.before, *shape.after):
        lines += [f"[[hooks.{event}]]", f"matcher = {as_json(shape.matcher)}", f"[[hooks.{event}.hooks]]"]
        lines += [f"{key} = {_as_toml(value)}" for key, value in hook.entry(after=event != shape.before).items()]
    text = with_settings(without_hook(hook.harness, text), hook.settings)
    return _with_lines(text, len(text), lines, "hooks")


def without_hook(harness: Harness, text: str) -> str:
    rest = without_marked(text)
    if find(harness, rest):
        raise NetguardError("netguard's hook has lost the comments that mark its lines; remove it by hand")
    return rest


def with_settings(text: str, settings: Mapping[str, object]) -> str:
    """Each key with dots goes under its table's heading, which is added if it is not there."""
    for key, value in settings.items():
        present = value_at(parse(text, ".toml"), key)
        if present == value:
            continue
        if present is not None:
            raise NetguardError(f"`{key}` has a value of your own; remove it, as netguard must set it")
        table, _, name = key.rpartition(".")
        line = f"{name} = {_as_toml(value)}"
        if heading := re.search(rf"^\ufeff?[ \t]*\[[ \t]*{re.escape(table)}[ \t]*\].*\n?", text, re.M):
            text = _with_lines(text, heading.end(), [line], table)
        else:
            text = _with_lines(text, len(text), [f"[{table}]", line], table)
    return text


def without_marked(text: str) -> str:
    return _MARKED.sub("", text)


def _with_lines(text: str, at: int, lines: list[str], table: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    head = text[:at] if not at or text[at - 1] == "\n" else text[:at] + newline
    written = head + "".join(f"{line}{_MARK}{newline}" for line in lines) + text[at:]
    try:
        parse(written, ".toml")
    except NetguardError:
        raise NetguardError(f"write `{table}` as a table under a heading, so that netguard can add to it") from None
    return written


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_json(key)} = {_as_toml(inner)}' for key, inner in value.items())}}}"
    return as_json(value)
