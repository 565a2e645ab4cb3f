"""netguard's hooks in a TOML file: one marked block at the end, and a marked line in each table that exists already."""

import re

from netguard.descriptors import Harness, value_at
from netguard.errors import NetguardError
from netguard.harness.formats import json_hooks
from netguard.harness.formats.hook import Found, Hook, as_json
from netguard.harness_settings import parse

_BEGIN, _END, _MARK = "# netguard begins: `netguard install` writes these tables", "# netguard ends", "  # netguard"
_OURS = re.compile(rf"^# netguard begins.*?^{_END}[^\n]*\n?|^[^\n]*{_MARK}\r?\n", re.M | re.S)


def find(harness: Harness, text: str) -> list[Found]:
    return json_hooks.find_in(harness, parse(text, ".toml"))


def with_hook(hook: Hook, text: str) -> str:
    text = without_hook(hook.harness, text)
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    tables: dict[str, list[str]] = {}
    present = parse(text, ".toml")
    for key, value in hook.settings.items():
        table, _, name = key.rpartition(".")
        if value_at(present, key) is None:
            tables.setdefault(table, []).append(f"{name} = {_as_toml(value)}")
        elif value_at(present, key) != value:
            raise NetguardError(f"`{key}` is set to another value; remove that line")
    block = [_BEGIN]
    for table, lines in tables.items():
        if heading := re.search(rf"^\ufeff?[ \t]*\[[ \t]*{re.escape(table)}[ \t]*\].*\n", text, re.M):
            marked = "".join(f"{line}{_MARK}{newline}" for line in lines)
            text = text[: heading.end()] + marked + text[heading.end() :]
        else:
            block += [f"[{table}]", *lines]
    text += "".join(f"{line}{newline}" for line in [*block, *_hook_tables(hook), _END])
    try:
        parse(text, ".toml")
    except NetguardError:
        names = " and ".join(f"`{name}`" for name in ("hooks", *tables))
        raise NetguardError(
            f"write {names} as tables under headings of their own, so that they can be added to"
        ) from None
    return text


def without_hook(harness: Harness, text: str) -> str:
    rest = _OURS.sub("", text)
    if find(harness, rest):
        raise NetguardError("netguard's hook has lost the comments that mark it; remove it by hand")
    return rest


def _hook_tables(hook: Hook) -> list[str]:
    shape, lines = hook.harness.hooks, []
    for event in (shape.before, *shape.after):
        lines += [f"[[hooks.{event}]]", f"matcher = {as_json(shape.matcher)}", f"[[hooks.{event}.hooks]]"]
        lines += [f"{key} = {_as_toml(value)}" for key, value in hook.entry(after=event != shape.before).items()]
    return lines


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{as_json(key)} = {_as_toml(inner)}' for key, inner in value.items())}}}"
    return as_json(value)
