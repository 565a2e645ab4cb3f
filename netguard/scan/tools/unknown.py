"""A tool that no table lists, such as an MCP server's, read by its name and the names of its arguments.

`mcp__box__run_python(source=...)` runs Python; `executeCode(code=...)` runs code in a language that it does not tell;
`lint_python(code=...)` runs nothing.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from netguard.model import GapKind
from netguard.scan import endpoints
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import requests
from netguard.scan.tools import texts
from netguard.scan.tools.table import LANGUAGE_NAMES, ToolSettings
from netguard.scan.values import UNKNOWN, is_known


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMPOUND = re.compile(r"(?:java|type)script|powershell", re.I)
_RUNS = _set("run runner exec execute executor execution eval evaluate repl interpreter interpret spawn sandbox kernel")
_PASSIVE = _set(
    """add analyse analyze check complete convert count create delete describe diff edit explain find format generate
    get insert lint list lookup parse read remove rename replace review save scan search set show suggest summarize
    translate update validate view write"""
)
_QUERIES = _set("sql mysql sqlite postgres postgresql psql mssql cypher graphql sparql promql kql redis")
_TERMINALS = _set("terminal console tmux pty")
_SHELLS = _TERMINALS | _set("command commands cmd process cli ssh")
# Also plain English, as in `process_payment` and `move_node`, so they count only beside a word that sends something.
_AMBIGUOUS = _set("process node console command commands cli ssh ts bun")
_SENDS = _RUNS | _set("start send interact call tool")
_BROWSERS = _set("browser playwright puppeteer chrome devtools page")
_COMMAND_KEYS = _set("command cmd commandline cmdline argv")
_COMMAND_LIST_KEYS = _set("commands cmds")
_CODE_KEYS = _set("code script snippet scripts")
_MAYBE_CODE_KEYS = _set("source program cell expression function statement input text query content keys line")
_MOST_TRIED = 16  # arguments that nothing marks as code, and that are parsed to see whether they are
_LANGUAGE_KEYS = ("language", "lang", "runtime", "interpreter", "kernel", "shell")
# Before `code` or `script`. Any other word makes it a `zip_code` or a `video_script`.
_OF_A_PROGRAM = _RUNS | _set("source user input cell init setup startup test custom inline raw main new the")

_EXCLUDING = _set("exclude excluded block blocked deny denied ignore ignored disallowed")
_URL_ARGUMENT = re.compile(r"(?:ur[li]|endpoint|link|href|webhook|website|dsn|connection_?string)s?$", re.I)
_HOST_ARGUMENT = re.compile(r"(?:^|_)(?:host|host_?name|domain|server|address|ip)(?:e?s)?$", re.I)
_NO_BODY = re.compile(r"^(?:ur[li]|endpoint|method|headers|params|query)$|timeout|redirect|^max|response", re.I)
_HOST_SHAPED = re.compile(r"localhost(?::\d+)?|[^\s/@]+[.:][^\s/@]+")
_INSIDE_A_BROWSER = re.compile(r"(?:about|data|blob|chrome|chrome-extension|edge|devtools):(?!\d)", re.I)
_PROSE_ARGUMENT = re.compile(
    r"body|content|text|message|description|title|comment|note|summary|old_|new_|pattern", re.I
)


class _Name(NamedTuple):
    """What a tool's name says."""

    runs: bool  # it runs what it is given
    is_inert: bool  # it only looks at code, or runs a query language
    language: str | None
    is_terminal: bool  # a shell or an interpreter may be waiting in it
    is_interpreter: bool  # its own name says little but a language and that it runs, unlike `scrape_page_js`


class _Argument(NamedTuple):
    key: str
    value: object
    beside: Mapping[str, object]  # the mapping that holds it

    @property
    def text(self) -> str:
        return "\n".join(_strings(self.value))


def scan_tool(
    scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation, settings: ToolSettings
) -> None:
    leaves = list(_leaves(scan, "", _unpacked(arguments), {}))
    for argument, language in _code(_read_name(name), leaves):
        texts.scan_argument(scan, argument.key, language, _with_words(argument, language), invocation, settings)
    for argument in leaves:
        if not _EXCLUDING.intersection(_words(argument.key)):
            for text in _strings(argument.value):
                _scan_address(scan, argument.key, text.strip(), argument.beside)


def tells_language(name: str, parameters: Iterable[str]) -> bool:
    """False if a function of this name and these parameters seems to run code, and nothing says in which language."""
    tool, keys = _read_name(name), list(parameters)
    if tool.is_inert or tool.language or any(key in _LANGUAGE_KEYS for key in keys):
        return True
    told = [_language_of_key(tool, key) for key in keys]
    if any(told):
        return texts.UNTOLD not in told
    runs_only = tool.runs and set(_words(name)) <= _RUNS | _CODE_KEYS | {"tool"}
    return not runs_only


def _unpacked(arguments: Mapping[str, object]) -> Mapping[str, object]:
    """A tool with one input may take its arguments as JSON, as LangChain's `requests_post` does."""
    if len(arguments) == 1 and isinstance(text := next(iter(arguments.values())), str) and text.lstrip()[:1] == "{":
        with contextlib.suppress(ValueError):
            return {**arguments, "": json.loads(text)}
    return arguments


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_COMPOUND.sub(lambda found: f"_{found[0].lower()}_", name[:300]))]


def _read_name(name: str) -> _Name:
    everything, own = _words(name), set(_words(re.split(r"__|:", name)[-1]))
    if not own & _SENDS:
        everything, own = [word for word in everything if word not in _AMBIGUOUS], own - _AMBIGUOUS
    is_passive = bool(own & _PASSIVE) and not own & (_RUNS | _TERMINALS)
    is_inert = is_passive or not _QUERIES.isdisjoint(everything)
    language = next((LANGUAGE_NAMES[word] for word in reversed(everything) if word in LANGUAGE_NAMES), None)
    names_language = bool(own & (LANGUAGE_NAMES.keys() | _SHELLS))
    if not language and own & _SHELLS:
        language = "bash"
    elif not language and own & _RUNS and not _BROWSERS.isdisjoint(everything):
        language, names_language = "javascript", True
    runs = not is_inert and (names_language or bool(own & _RUNS))
    is_terminal = "process" in own or not _TERMINALS.isdisjoint(everything)
    says_no_more = own <= _SENDS | _SHELLS | _CODE_KEYS | LANGUAGE_NAMES.keys()
    return _Name(
        runs, is_inert, language, is_terminal, names_language and (says_no_more or bool(own & _SENDS - {"tool"}))
    )


def _language_of_key(tool: _Name, key: str) -> str | None:
    """None if an argument of this name holds no code."""
    *before, last = _words(key.replace("command_line", "command").replace("commandLine", "command")) or [""]
    named = next((LANGUAGE_NAMES[word] for word in before if word in LANGUAGE_NAMES), None)
    if last in _COMMAND_KEYS | _COMMAND_LIST_KEYS:
        language = named or (tool.language if tool.runs else None) or "bash"
        return "bash lines" if language == "bash" and last in _COMMAND_LIST_KEYS else language
    if last in _CODE_KEYS and (named or _OF_A_PROGRAM.issuperset(before)):
        return named or tool.language or texts.UNTOLD
    return None


def _code(tool: _Name, leaves: list[_Argument]) -> Iterator[tuple[_Argument, str]]:
    """The arguments that the tool runs, each with its language."""
    if tool.is_inert:
        return
    given = [argument for argument in leaves if argument.text and argument.key not in _LANGUAGE_KEYS]
    found = [(each, language) for each in given if (language := _language_of_key(tool, each.key))]
    for argument, guess in found or (_likeliest(tool, given) if tool.runs else ()):
        if language := _settled(tool, argument, guess):
            yield argument, language


def _settled(tool: _Name, argument: _Argument, guess: str) -> str | None:
    """A `language` argument outranks a guess from names. None if this is no code after all."""
    stated = _stated_language(argument.beside)
    if stated in _QUERIES:
        return None
    if stated and stated in LANGUAGE_NAMES:
        return guess if guess.startswith(LANGUAGE_NAMES[stated]) else LANGUAGE_NAMES[stated]
    if tool.runs:
        return "unknown" if stated and guess == texts.UNTOLD else guess
    return guess if _looks_like(guess, argument.text) else None


def _likeliest(tool: _Name, arguments: list[_Argument]) -> Iterator[tuple[_Argument, str]]:
    """For a tool that runs something, and names no argument as code."""
    named = [each for each in arguments if _MAYBE_CODE_KEYS.intersection(_words(each.key)[-1:])]
    if tool.language and tool.is_interpreter:
        only = arguments if len(arguments) == 1 and not _URL_ARGUMENT.search(arguments[0].key) else []
        yield from ((each, "typed" if tool.is_terminal else tool.language) for each in named or only)
        return
    for position, each in enumerate(arguments):
        is_stated = each in named and _stated_language(each.beside) in LANGUAGE_NAMES
        if is_stated or (position < _MOST_TRIED and texts.is_python_program(each.text)):
            yield each, texts.UNTOLD


def _stated_language(arguments: Mapping[str, object]) -> str | None:
    values = (arguments.get(key) for key in _LANGUAGE_KEYS)
    stated = next((value for value in values if isinstance(value, str) and value), None)
    return stated and stated.rpartition("/")[2].lower().rstrip("0123456789.")


def _looks_like(language: str, text: str) -> bool:
    """Where a tool's name does not say that it runs anything, its `code` may be a coupon, its `command` `undo`."""
    if language.startswith("bash"):
        return bool(re.match(r"\s*[\w./=-]+\s+\S", text))
    return "(" in text


def _with_words(argument: _Argument, language: str) -> object:
    """A program may come apart from its words, as in `{"command": "curl", "args": [...]}`."""
    words = _strings(argument.beside.get("args") or argument.beside.get("arguments"))
    if language != "bash" or not isinstance(argument.value, str) or not words:
        return argument.value
    return f"{argument.value} {shlex.join(words) if len(words) > 1 else words[0]}"


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [each for each in values if isinstance(each, str) and each]


def _leaves(scan: Scan, key: str, value: object, beside: Mapping[str, object]) -> Iterator[_Argument]:
    """Every text, and every list of texts alone, however deeply it is nested."""
    scan.budget.step()
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _leaves(scan, str(inner_key), inner, value)
    elif isinstance(value, list | tuple) and not all(isinstance(each, str) for each in value):
        for inner in value:
            yield from _leaves(scan, key, inner, beside)
    else:
        yield _Argument(key, value, beside)


def _scan_address(scan: Scan, key: str, text: str, beside: Mapping[str, object]) -> None:
    """A whole value that is a URL counts, and so does a host in an argument named for one."""
    scan.budget.step()
    if not text or _INSIDE_A_BROWSER.match(text):
        return
    named_url, named_host = _URL_ARGUMENT.search(key), _HOST_ARGUMENT.search(key)
    if named_url:
        text = text.strip("\"'")  # as tools do, since models often quote it
    if endpoints.has_scheme(text) and (named_url or not (_PROSE_ARGUMENT.search(key) or " " in text)):
        _report_url(scan, text, beside if named_url else {})
    elif (named_url or named_host) and not is_known(text[:1]):
        scan.gap(GapKind.COMPUTED_DESTINATION)
    elif named_url and _HOST_SHAPED.fullmatch(text.partition("/")[0][:300]):
        scan.url(text, scheme="https")
    elif named_host and _HOST_SHAPED.fullmatch(text[:300]):
        port = beside.get("port")
        scan.host(text, port if isinstance(port, str | int) else None)


def _report_url(scan: Scan, url: str, beside: Mapping[str, object]) -> None:
    """With a `method` beside it, the tool makes that request. Any argument that is not known may be its body."""
    method, headers = beside.get("method"), beside.get("headers") or {}
    if not (isinstance(method, str) and isinstance(headers, Mapping)):
        scan.url(url)
        return
    has_body = any(value and not _NO_BODY.search(str(key)) for key, value in beside.items())
    fields = [f"{name}: {value}" for name, value in headers.items()]
    request = requests.Request(method, UNKNOWN if has_body else "", fields)
    scan.report(requests.described(endpoints.read_url(url, None, None, UrlReader.EITHER), request, url))
