"""jq and yq, for plain paths such as `.servers[].url`, and plain assignments. Any other query has unknown output."""

import contextlib
import json
import re
from collections.abc import Iterable
from typing import Any

from netguard import yamlfile
from netguard.scan.driver import Scan
from netguard.scan.handlers.filters import as_text, read_inputs
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.secrets import is_secret_name
from netguard.scan.values import OPAQUE, UNKNOWN, derived, is_known, is_open

_STEP = re.compile(r'\.(?P<name>[A-Za-z_]\w*)|(?:\.|\.?\[)"(?P<quoted>[^"\\]*)"\]?|\.?\[(?P<index>-?[0-9]{1,9}|)\]')
_PATH = re.compile(rf"\.|(?=\.)(?:(?:{_STEP.pattern})\??)+")
_GIVES_A_VARIABLE = ("--arg", "--argjson")
_FOLLOWED_OPTIONS = ("-r", "--raw-output", "-c", "-e", "-S", "--sort-keys", "--tab", "--indent", *_GIVES_A_VARIABLE)
_STRING_OR_VARIABLE = re.compile(r'"(?:[^"\\]|\\.)*"|\$\w+')
_ASSIGNMENT = re.compile(r"\s*((?:\.[A-Za-z_]\w*)+)\s*(\+?=)\s*(?!=)", re.A)
_MAX_QUERY = 1000
_EXACT_NUMBERS = range(-(10**15), 10**15)  # jq holds every number as a float


def jq(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    is_yaml = invocation.argv[0].endswith("yq")
    query, *paths = [word for word in arguments.operands if not (is_yaml and word in ("e", "eval"))] or ["."]
    if is_yaml and arguments.has("-i", "--inplace", "--in-place"):
        for path in paths:
            scan.workspace.write(path, invocation.cwd, UNKNOWN)
    if not invocation.captured or arguments.has("-n", "--null-input"):
        return UNKNOWN
    text = read_inputs(scan, invocation, paths)
    if is_open(text) or any(name not in _FOLLOWED_OPTIONS for name, _ in arguments.options):
        return derived(text)
    try:
        query = _with_variables(query, arguments)
        document = yamlfile.load(text) if is_yaml else json.loads(text)
        values = [_assigned(document, query)] if _ASSIGNMENT.match(query) else _selected(document, query)
        return as_text(_printed(value, is_yaml, arguments) for value in values)
    except (ValueError, LookupError, RecursionError):
        return derived(text)


def json_tool(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`python -m json.tool [INPUT [OUTPUT]]`."""
    source, *targets = arguments.operands or ["-"]
    if not targets and not invocation.captured:
        return UNKNOWN
    text = read_inputs(scan, invocation, [source])
    output, width = derived(text), arguments.last("--indent") or "4"
    is_followed = all(name in ("--indent", "--sort-keys") for name, _ in arguments.options) and len(width) == 1
    if is_followed and not is_open(text):
        with contextlib.suppress(ValueError, RecursionError):
            document = json.loads(text)
            output = json.dumps(document, indent=int(width), sort_keys=arguments.has("--sort-keys")) + "\n"
    for path in targets:
        scan.workspace.write(path, invocation.cwd, scan.budget.text(output))
    return "" if targets else scan.budget.text(output)


def _with_variables(query: str, arguments: Arguments) -> str:
    """With JSON in the place of each variable that `--arg NAME VALUE` or `--argjson NAME JSON` gives."""
    given, values = [option for option in arguments.options if option[0] in _GIVES_A_VARIABLE], {}
    for (option, name), (_, value) in zip(given[::2], given[1::2], strict=True):
        values[f"${name}"] = json.dumps(value if option == "--arg" else json.loads(value), ensure_ascii=False)
    if len(query) > _MAX_QUERY or sum(map(len, values.values())) > _MAX_QUERY:
        raise ValueError("too long to follow")
    return _STRING_OR_VARIABLE.sub(lambda found: values.get(found[0], found[0]), query)


def _selected(document: Any, query: str) -> list[Any]:
    paths = [path.strip() for path in query.split("|")]
    if len(query) > _MAX_QUERY or not is_known(query) or not all(map(_PATH.fullmatch, paths)):
        raise ValueError("not a plain path")
    values = [document]
    for step in _STEP.finditer("".join(path for path in paths if path != ".")):
        values = [inner for value in values for inner in _inside(value, step)]
    return values


def _assigned(document: Any, query: str) -> Any:
    """`.a.b = JSON` and `.a.b += [...]`, as agents edit their settings. The tamper check needs the new text."""
    found = _ASSIGNMENT.match(query)
    if not found or len(query) > _MAX_QUERY or not is_known(query):
        raise ValueError("not a plain assignment")
    value, end = json.JSONDecoder().raw_decode(query, found.end())
    *outer, last = found[1].split(".")[1:]
    holder = document
    for key in outer:
        holder = holder.setdefault(key, {}) if isinstance(holder, dict) else None
    if not isinstance(holder, dict):
        raise ValueError("the path does not fit the value")
    if found[2] == "+=":
        if not isinstance(value, list) or not isinstance(holder.get(last, []), list):
            raise ValueError("only lists are added to")
        value = holder.get(last, []) + value
    holder[last] = value
    rest = query[end:].strip()
    if rest and not rest.startswith("|"):
        raise ValueError("the value is an expression")
    return _assigned(document, rest[1:]) if rest else document


def _inside(value: Any, step: re.Match[str]) -> Iterable[Any]:
    key, index = step["name"] or step["quoted"], step["index"]
    if isinstance(value, dict) and key is not None:
        return [OPAQUE if is_secret_name(key) and isinstance(value[key], str) else value[key]]
    if isinstance(value, dict) and index == "":
        return value.values()
    if isinstance(value, list) and index is not None:
        return [value[int(index)]] if index else value
    raise ValueError("the step does not fit the value")


def _printed(value: Any, is_yaml: bool, arguments: Arguments) -> str:
    if isinstance(value, str) and (is_yaml or arguments.has("-r", "--raw-output")):
        return value
    if not _prints_as_in_python(value) or (is_yaml and isinstance(value, dict | list)):
        raise ValueError("the two programs named yq, and the versions of jq, print this differently")
    sort_keys = arguments.has("-S", "--sort-keys")
    layouts = [option for option in arguments.options if option[0] in ("-c", "--tab", "--indent")]
    width = int(arguments.last("--indent") or 2)
    if len(layouts) > 1 or not 0 < width < 8:
        raise ValueError("the versions of jq lay this out differently")
    if arguments.has("-c"):
        return json.dumps(value, ensure_ascii=False, sort_keys=sort_keys, separators=(",", ":"))
    return json.dumps(value, ensure_ascii=False, sort_keys=sort_keys, indent="\t" if arguments.has("--tab") else width)


def _prints_as_in_python(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_prints_as_in_python, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str) or (isinstance(value, int) and value in _EXACT_NUMBERS)
