"""netguard's entries in a harness's JSON settings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from netguard import jsonc
from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.harness.formats.hook import Found, Hook, command_of, found_in_entry, sees_every_tool
from netguard.harness_settings import OUR_HOOK, parse


class Entry(NamedTuple):
    place: jsonc.Location
    fields: dict[str, Any]
    matcher: object


def find(harness: Harness, text: str) -> list[Found]:
    return find_in(harness, parse(text))


def find_in(harness: Harness, settings: Mapping[str, Any]) -> list[Found]:
    has_after = all(_entries(settings, event) for event in harness.hooks.after)
    return [
        found_in_entry(harness, entry.fields, entry.matcher, entry.place)._replace(has_after=has_after)
        for entry in _entries(settings, harness.hooks.before)
    ]


def with_hook(hook: Hook, text: str) -> str:
    shape = hook.harness.hooks
    text = with_settings(text, {key: value for key, value in shape.header.items() if key not in parse(text)})
    for event in (shape.before, *shape.after):
        text = _with_entry(hook.harness, text, event, hook.entry(after=event != shape.before))
    return with_settings(text, hook.settings)


def without_hook(harness: Harness, text: str) -> str:
    shape = harness.hooks
    for event in reversed((shape.before, *shape.after)):
        text = _without_entries(text, event)
    return text


def with_settings(text: str, settings: Mapping[str, object]) -> str:
    """Sets each key with dots."""
    text = text if text.strip("\ufeff \t\r\n") else "{}\n"
    for key, value in settings.items():
        text = _with_value(text, key.split("."), value)
    return text


def without_settings(text: str, keys: list[str]) -> str:
    for key in reversed(keys):
        place = key.split(".")
        holder: Any = parse(text)
        for step in place[:-1]:
            holder = holder.get(step) if isinstance(holder, dict) else None
        if isinstance(holder, dict) and place[-1] in holder:
            text = _without(text, place)
    return text


def _with_value(text: str, place: list[str], value: object) -> str:
    present: Any = parse(text)
    for depth, step in enumerate(place):
        if not isinstance(present, dict):
            raise NetguardError(f"`{'.'.join(place[:depth])}` must be an object")
        if step not in present:
            for outer in reversed(place[depth + 1 :]):
                value = {outer: value}
            return jsonc.add(text, place[: depth + 1], value)
        present = present[step]
    return text if present == value else jsonc.replace(text, place, value)


def _with_entry(harness: Harness, text: str, event: str, fields: dict[str, Any]) -> str:
    """An entry keeps its place, and a new one goes last: Codex remembers its trust in hooks by their position."""
    match _entries(parse(text), event):
        case [entry] if sees_every_tool(harness, entry.matcher):
            fields = fields | _notes_in(entry.fields)
            return text if entry.fields == fields else jsonc.replace(text, entry.place, fields)
    text = _without_entries(text, event)
    item = {"matcher": harness.hooks.matcher, "hooks": [fields]} if harness.hooks.matcher else fields
    if event not in parse(text).get("hooks", {}):
        return _with_value(text, ["hooks", event], [item])
    return jsonc.add(text, ["hooks", event, len(_items(parse(text), event))], item)


def _notes_in(fields: Mapping[str, Any]) -> dict[str, Any]:
    """What was added for people to read. Any other key, such as `async` or `if`, may keep the hook from guarding."""
    return {key: value for key, value in fields.items() if key in ("statusMessage", "description", "comment")}


def _without_entries(text: str, event: str) -> str:
    for entry in reversed(_entries(parse(text), event)):
        text = _without(text, entry.place)
    return text


def _without(text: str, place: jsonc.Location) -> str:
    """What would be left empty goes too, unless it holds a comment."""
    while len(place) > 1 and _is_alone(parse(text), place):
        if jsonc.comments(jsonc.remove(text, place[:-1])) != jsonc.comments(text):
            break
        place = place[:-1]
    return jsonc.remove(text, place)


def _is_alone(settings: Any, place: jsonc.Location) -> bool:
    for step in place[:-1]:
        settings = settings[step]
    return len(settings) == 1 or (len(place) == 4 and settings.keys() == {"matcher", "hooks"})


def _entries(settings: Mapping[str, Any], event: str) -> list[Entry]:
    found: list[Entry] = []
    for index, item in enumerate(_items(settings, event)):
        place = ("hooks", event, index)
        matcher = item.get("matcher") if isinstance(item, dict) else None
        if isinstance(item, dict) and isinstance(item.get("hooks"), list):
            found += [Entry((*place, "hooks", inner), fields, matcher) for inner, fields in enumerate(item["hooks"])]
        else:
            found.append(Entry(place, item, matcher))
    return [entry for entry in found if OUR_HOOK.search(command_of(entry.fields))]


def _items(settings: Mapping[str, Any], event: str) -> list[Any]:
    events = settings.get("hooks", {})
    if not isinstance(events, dict) or not isinstance(items := events.get(event, []), list):
        raise NetguardError(f"`hooks` must be an object, and `hooks.{event}` a list")
    return items
