"""The text that `json.dump` and `JSON.stringify` write, for the short programs with which agents edit their settings.

    settings = json.load(open(path)); settings["model"] = "opus"; json.dump(settings, open(path, "w"))

The tamper check passes such an edit if the new text leaves the hooks alone. But the interpreter never takes a key out
of a mapping, as finding too much is its safe side. So the text counts as known only in a program that cannot remove
one: it has no loop and no function of its own, and calls nothing but what is listed here.
"""

import json
import re
from typing import Any

from netguard.scan.abstract.objects import Seq, Table, Value
from netguard.scan.values import is_open

_LONGEST_PROGRAM = 4_000
_MOST_VALUES = 20_000
_STRING = re.compile(r"""'[^'\\\n]*'|"[^"\\\n]*"|'\\n'|"\\n\"""")
_CALLED = re.compile(r"(\w+|[\])])\s*\(")
_MAY_REMOVE = re.compile(
    r"\b(?:del|delete|for|while|length|lambda|class|def|function|try|undefined)\b|=>|[`\\*]|\w\[[^\]]*:|\]\[[^\]]*:|\bf''"
)
_ONLY_ADDS = frozenset(
    """open load loads dump dumps Path home expanduser join read write read_text write_text close append extend
    setdefault update get print require parse stringify readFileSync writeFileSync homedir push includes log
    if""".split()
)


def written_by(program: str, value: Value) -> str | None:
    """None if it is not known. Its spacing is not the real one."""
    if type(value) is not Table or len(program) > _LONGEST_PROGRAM or ".json" not in program:
        return None
    code = _STRING.sub("''", program)
    if _MAY_REMOVE.search(code) or not _ONLY_ADDS.issuperset(_CALLED.findall(code)):
        return None
    try:
        return json.dumps(_data(value, set()), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None


def _data(value: Value, seen: set[int]) -> Any:
    """A list or a mapping may be met only once, which keeps the text as small as the value."""
    if value is None or isinstance(value, int | float) or (isinstance(value, str) and not is_open(value)):
        return value
    if id(value) in seen or len(seen) > _MOST_VALUES:
        raise ValueError("too large")
    seen.add(id(value))
    if type(value) is Seq:
        return [_data(item, seen) for item in value.items]
    if type(value) is Table and value.kind == "dict" and all(isinstance(key, str) for key in value.entries):
        return {_data(key, seen): _data(inner, seen) for key, inner in value.entries.items()}
    raise ValueError("not known")
