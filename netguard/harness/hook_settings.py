"""netguard's entry in a harness's JSON settings."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

from netguard import jsonc
from netguard.errors import NetguardError
from netguard.harness.catalogue import Harness

_OURS = re.compile(r"""(?:netguard[\\/]harness[\\/]boot\.py|(?:^|[\s\\/'"])netguard(?:\.exe)?)['"]* '?hook\b""")
# Most harnesses go ahead after any failure but status 2 with a message. Written so that fish reads it too.
_UNDECIDED = "netguard could not decide. Ask the user to run: netguard doctor"
_OR_REFUSE = f""" || sh -c 'echo "{_UNDECIDED}" >&2; exit 2'"""
# Copilot shows the model nothing of stderr.
_OR_DENY = f""" || {{ echo '{{"permissionDecision":"deny","permissionDecisionReason":"{_UNDECIDED}"}}'; exit 2; }}"""


def entry(harness: Harness, argv: Sequence[str]) -> dict[str, object]:
    # Harnesses expand `$NAME` in their settings, in quotes or not.
    command = shlex.join(argv).replace("$", "$''") + (_OR_DENY if harness.program == "copilot" else _OR_REFUSE)
    if sys.platform == "win32" and harness.program != "claude":  # which runs hooks in Git Bash
        words = " ".join("'{}'".format(word.replace("'", "''")) for word in argv)
        command = f"& {words}; if (-not $?) {{ [Console]::Error.WriteLine('netguard could not decide'); exit 2 }}"
    key = "command" if harness.program != "copilot" else "powershell" if sys.platform == "win32" else "bash"
    return {key: command, **harness.options}


def command_of(hook: Any) -> str:
    found = (hook.get(key) for key in ("command", "bash", "powershell")) if isinstance(hook, dict) else ()
    return next((command for command in found if isinstance(command, str)), "")


def find(harness: Harness, text: str) -> list[tuple[jsonc.Location, dict[str, Any], Any]]:
    """Each of netguard's entries: its place, the entry, and the matcher that it stands under."""
    found: list[tuple[jsonc.Location, dict[str, Any], Any]] = []
    for index, item in enumerate(_hooks(harness, text)):
        place, matcher = ("hooks", harness.event, index), isinstance(item, dict) and item.get("matcher")
        if isinstance(item, dict) and isinstance(item.get("hooks"), list):
            found += [((*place, "hooks", inner), hook, matcher) for inner, hook in enumerate(item["hooks"])]
        else:
            found.append((place, item, matcher))
    return [each for each in found if _OURS.search(command_of(each[1]))]


def sees_every_tool(harness: Harness, matcher: Any) -> bool:
    return not matcher or matcher in (harness.matcher, ".*")


def with_hook(harness: Harness, text: str, hook: dict[str, object]) -> str:
    """An entry keeps its place, and a new one goes last: Codex remembers its trust in hooks by their position."""
    text = text if text.strip("\ufeff \t\r\n") else "{}\n"
    match find(harness, text):
        case [(place, present, matcher)] if sees_every_tool(harness, matcher):
            return text if present == hook else jsonc.replace(text, place, hook)
    text = without_hook(harness, text)
    settings = jsonc.load(text)
    if not harness.matcher and "version" not in settings:
        text = jsonc.add(text, ["version"], 1)
    item = {"matcher": harness.matcher, "hooks": [hook]} if harness.matcher else hook
    if "hooks" not in settings:
        return jsonc.add(text, ["hooks"], {harness.event: [item]})
    if harness.event not in settings["hooks"]:
        return jsonc.add(text, ["hooks", harness.event], [item])
    return jsonc.add(text, ["hooks", harness.event, len(settings["hooks"][harness.event])], item)


def without_hook(harness: Harness, text: str) -> str:
    for place, _, _ in reversed(find(harness, text)):
        while len(place) > 1 and _is_alone(jsonc.load(text), place):
            place = place[:-1]
        text = jsonc.remove(text, place)
    return text


def _is_alone(settings: Any, place: jsonc.Location) -> bool:
    """What holds it would be left empty, or with only a matcher."""
    for step in place[:-1]:
        settings = settings[step]
    return len(settings) == 1 or (len(place) == 4 and settings.keys() == {"matcher", "hooks"})


def read(text: str) -> dict[str, Any]:
    try:
        settings = jsonc.load(text) if text.strip("\ufeff \t\r\n") else {}
    except json.JSONDecodeError as error:
        raise NetguardError(f"line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise NetguardError("nested too deeply") from None
    if not isinstance(settings, dict):
        raise NetguardError("the settings must be a JSON object")
    return settings


def _hooks(harness: Harness, text: str) -> list[Any]:
    events = read(text).get("hooks", {})
    if not isinstance(events, dict) or not isinstance(hooks := events.get(harness.event, []), list):
        raise NetguardError(f"`hooks` must be an object, and `hooks.{harness.event}` a list")
    return hooks
