"""A plugin that is one file of netguard's own: harness/plugin.js, and the lines that tie it to one harness.

It imports nothing of netguard's, as a harness may skip a plugin that does not load.
"""

import json
import re
from pathlib import Path

from netguard.descriptors import Harness
from netguard.errors import NetguardError
from netguard.harness import boot
from netguard.harness.formats.hook import Found, Hook, as_json

_HEADING = "// `netguard install` wrote this file, and `netguard uninstall` removes it.\n"
_COMMAND = re.compile(r"^const COMMAND = (\[.*\])\r?$", re.M)


def find(harness: Harness, text: str) -> list[Found]:
    if not _is_ours(text):
        return []
    try:
        argv = [str(word) for word in json.loads(_COMMAND.findall(text)[0])]
    except (IndexError, ValueError):
        return [Found([], [], ["the plugin is damaged"])]
    is_whole = text.replace("\r\n", "\n").endswith(_body(harness))
    return [Found(argv, argv, [] if is_whole else ["the plugin was changed, or is of another version"])]


def with_hook(hook: Hook, text: str) -> str:
    if text.strip() and not _is_ours(text):
        raise NetguardError("netguard did not write this file; give it another name")
    constants = f"const COMMAND = {as_json(hook.argv)}\nconst UNDECIDED = {as_json(hook.undecided)}\n"
    return _HEADING + constants + _body(hook.harness)


def without_hook(harness: Harness, text: str) -> str:
    return "" if _is_ours(text) else text


def _is_ours(text: str) -> bool:
    return text.removeprefix("\ufeff").startswith(_HEADING.strip())


def _body(harness: Harness) -> str:
    return f"\n{Path(boot.__file__).with_name('plugin.js').read_text('utf-8')}\n{harness.hooks.plugin}"
