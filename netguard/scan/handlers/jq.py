"""jq and yq, for plain paths such as `.servers[].url`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from netguard import yamlfile
from netguard.scan.driver import Scan
from netguard.scan.handlers.filters import as_text, read_inputs
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import is_secret_name
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_open

_STEP = re.compile(r'(?<!\s)\s*+\|?\s*+(?:\.([\w-]+)|\.?\[?"([^"\\]*)"\]?|\.?\[(-?[0-9]{0,9})\]|\.)\??')


def jq(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    is_yaml = invocation.argv[0].endswith("yq")
    query, *paths = [word for word in arguments.operands if not (is_yaml and word in ("e", "eval"))] or ["."]
    if is_yaml and arguments.has("-i", "--inplace", "--in-place"):
        for path in paths:
            scan.workspace.write(path, invocation.cwd, UNKNOWN)
    if not invocation.captured or arguments.has("-n", "--null-input"):
        return UNKNOWN
    text = read_inputs(scan, invocation, paths)
    steps = list(_STEP.finditer(query[:1000]))
    is_plain = "".join(step[0] for step in steps) == query.rstrip()
    if (
        is_open(text)
        or not is_plain
        or any(name not in ("-r", "--raw-output", "-c", "-e") for name, _ in arguments.options)
    ):
        return derived(text)
    try:
        values = [yamlfile.load(text) if is_yaml else json.loads(text)]
        for step in steps:
            values = [inner for value in values for inner in _select(value, step)]
    except (ValueError, LookupError, TypeError, RecursionError):
        return derived(text)
    raw = is_yaml or arguments.has("-r", "--raw-output")
    return as_text(
        value if raw and isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values
    )


def _select(value: Any, step: re.Match[str]) -> Iterator[Any]:
    if key := step[1] or step[2]:
        yield OPAQUE if is_secret_name(key) and isinstance(value[key], str) else value[key]
    elif step[3]:
        yield value[int(step[3])]
    elif step[3] is None:
        yield value
    else:
        yield from value.values() if isinstance(value, dict) else list(value)
