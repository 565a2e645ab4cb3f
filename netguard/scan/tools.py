"""Which argument of which agent tool is written in which language."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from netguard import hosts
from netguard.model import Channel, Destination, Fault, GapKind, Reason
from netguard.scan import endpoints, mentions
from netguard.scan.budget import MAX_SOURCE, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.values import UNKNOWN, is_known

Arguments = Mapping[str, str]  # an argument's name, with dots for nesting, to its language


class ToolSettings(NamedTuple):
    own_tools: Mapping[str, Arguments] = {}
    shell: bool = True
    search: bool = True
    read_text_hosts: bool = False
    max_url_length: int = 2048
    max_query_length: int = 2048


def _tools(names: str, **arguments: str) -> dict[str, Arguments]:
    return dict.fromkeys(names.split(), arguments)


# By name in lower case without underscores, as harnesses spell the same tool in several ways.
_KNOWN: dict[str, Arguments] = {
    **_tools("bash sh shell runshellcommand execcommand shellcommand localshell", command="bash", cmd="bash"),
    **_tools("pwsh powershell", command="pwsh"),
    **_tools("terminalsend", text="bash"),
    **_tools("writebash writestdin", input="bash", chars="bash"),
    **_tools("writepowershell", input="pwsh"),
    **_tools("python", code="python", command="python"),
    **_tools("javascript typescript runcode", code="javascript", script="javascript"),
    **_tools("webfetch url", url="url", urls="url"),
    **_tools(
        "websearch googlewebsearch search",
        query="search",
        queries="search",
        search_term="search",
        allowed_domains="site",
    ),
    **_tools("readmcpresource readmcpresourcetool readmcpresourcedirtool", uri="resource"),
    "workflow": {"script": "javascript", "scriptPath": "javascript file"},
    "cordisdefine": {"code.host": "javascript", "code.client": "javascript"},
    "monitor": {"command": "bash", "ws.url": "socket"},
}
# Gemini's web_fetch takes its URLs inside prose, and then ignores `url`. Claude's WebFetch never fetches its prompt.
_PROMPT_FETCH = {**_KNOWN["webfetch"], "prompt": "text"}
_PROMPT_WORD = re.compile(r"(?:[^\s\ufeff]|[\x1c-\x1f\x85])+")  # between JavaScript's white space
_EDITORS = frozenset(
    """write edit multiedit notebookedit writefile editfile replace strreplaceeditor strreplace create delete
    applypatch""".split()
)
_LOCAL = frozenset(
    """read readfile readmanyfiles view glob grep grepsearch searchfilecontent ls listdirectory task agent
    subagent todowrite writetodos updateplan exitplanmode askuserquestion askuser savememory skill
    rg sql sessionstoresql semanticcodesearch taskcreate taskupdate invokeagent listmcpresources listmcpresourcestool
    listmcpresourcetemplates refreshmcptools mcpnetguardcheckdestination netguard-checkdestination""".split()
)
_MCP_SHELL = re.compile(
    r"(?:^|[_:-])(?:exec|execute|run|shell|bash|terminal|process|command)(?:$|[_:-]|cmd|command)", re.I
)
_MCP_EDITOR = re.compile(r"[_:-](?:write|edit)_file$")
_CODE = frozenset({"bash", "pwsh", "python", "javascript", "javascript file"})
_OTHER_NAMES = {
    **dict.fromkeys(("typescript", "ts", "js", "node"), "javascript"),
    **dict.fromkeys(("py", "python3"), "python"),
    **dict.fromkeys(("sh", "shell", "zsh"), "bash"),
    "powershell": "pwsh",
}
_FOLDER_ARGUMENTS = ("workdir", "working_directory", "dir_path", "directory", "cwd")
_MAIN_ARGUMENT = re.compile(r"(?:^|_)(?:script|code|source|line|command|cmd|url|query)s?$", re.I)
_PATH_ARGUMENTS = ("file_path", "path", "notebook_path", "filePath", "target_file")
_PATCHED_FILE = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.M)
_URL_ARGUMENT = re.compile(r"(?:ur[li]|endpoint|link|href|webhook|website|dsn|connection_?string)s?$", re.I)
_HOST_ARGUMENT = re.compile(r"(?:^|_)(?:host|host_?name|domain|server|address|ip)(?:e?s)?$", re.I)
_HOST_SHAPED = re.compile(r"localhost(?::\d+)?|[^\s/@]+[.:][^\s/@]+")
_PROSE_ARGUMENT = re.compile(
    r"body|content|text|message|description|title|comment|note|summary|old_|new_|pattern", re.I
)


def main_text(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> str:
    """The text that a call is chiefly made of, for spans to point into."""
    values = (_argument(arguments, key) for key in _languages(name, arguments, settings) or ())
    return next((value for value in values if isinstance(value, str)), "")


def name_arguments(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> Mapping[str, object]:
    """For a function that names its parameters in its own way: the likeliest is the tool's main argument."""
    languages = _languages(name, arguments, settings)
    if not languages or any(_argument(arguments, key) is not None for key in languages):
        return arguments
    texts = [
        k for k, value in arguments.items() if isinstance(value, str | list | tuple) and k not in _FOLDER_ARGUMENTS
    ]
    texts.sort(key=lambda key: not _MAIN_ARGUMENT.search(key))
    return {**arguments, next(iter(languages)): arguments[texts[0]] if texts else None}


def call(
    scan: Scan, name: str, arguments: Mapping[str, object], invocation: Invocation, settings: ToolSettings
) -> None:
    languages = _languages(name, arguments, settings)
    if languages is None:
        if _plain(name) in _EDITORS:
            if not (_plain(name) == "strreplaceeditor" and arguments.get("command") == "view"):
                _edit(scan, arguments, invocation.cwd)
        elif _plain(name) not in _LOCAL:
            if _MCP_EDITOR.search(name):
                _edit(scan, arguments, invocation.cwd)
            _unknown_tool(scan, "", arguments, None)
            if _is_shell(name, arguments):
                call(scan, "bash", arguments, invocation, settings)
        return
    for key in _FOLDER_ARGUMENTS:
        if isinstance(folder := arguments.get(key), str | os.PathLike):
            invocation = invocation._replace(cwd=scan.workspace.resolve(os.fspath(folder), invocation.cwd))
    given = [(key, value) for key in languages if (value := _argument(arguments, key)) is not None]
    is_saved_workflow = languages is _KNOWN["workflow"] and arguments.keys() & {"name", "resumeFromRunId"}
    if languages and not given and not is_saved_workflow:
        _invalid(scan, f"the call has no `{next(iter(languages))}` argument")
    for key, value in given:
        _scan_argument(scan, key, languages[key], value, invocation, settings)


def _is_shell(name: str, arguments: Mapping[str, object]) -> bool:
    has_command = any(isinstance(arguments.get(key), str) for key in _KNOWN["bash"])
    return has_command and bool(_MCP_SHELL.search(name)) and "sql" not in name.lower()


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _languages(name: str, arguments: Mapping[str, object], settings: ToolSettings) -> Arguments | None:
    for pattern, own in settings.own_tools.items():
        from wcmatch.fnmatch import BRACE, IGNORECASE, fnmatch

        if fnmatch(name, pattern, flags=BRACE | IGNORECASE):
            return own
    known = _KNOWN.get(_plain(name))
    if known is _KNOWN["webfetch"] and "prompt" in arguments and (name == "web_fetch" or "url" not in arguments):
        return _PROMPT_FETCH
    if _plain(name) == "runcode" and isinstance(language := arguments.get("language"), str):
        return {"code": _OTHER_NAMES.get(language.lower(), language.lower())}
    return known


def _argument(arguments: Mapping[str, object], key: str) -> object:
    value: object = arguments
    for step in key.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _scan_argument(
    scan: Scan, key: str, language: str, value: object, invocation: Invocation, settings: ToolSettings
) -> None:
    values = list(value) if isinstance(value, list | tuple) else [value]
    texts = [text for text in values if isinstance(text, str)]
    if (language in _CODE and not settings.shell) or (language in ("search", "site") and not settings.search):
        return
    if len(texts) != len(values):
        _invalid(scan, f"`{key}` must be text")
    elif language == "bash" and len(texts) > 1:  # a list of one may be a whole line
        scan.run(invocation.running(*texts))
    else:
        for text in texts:
            scan.budget.step()
            _scan_text(scan, language, text, invocation, settings)


def _scan_text(scan: Scan, language: str, text: str, invocation: Invocation, settings: ToolSettings) -> None:
    if len(text) > MAX_SOURCE and language not in ("url", "search"):
        raise BudgetSpent(f"text longer than {MAX_SOURCE:,} characters")
    scan.at(0, len(text))
    if language == "url":
        if is_known(text):
            scan.report([read_fetch_url(text, settings.max_url_length)])
        else:
            scan.url(text, reader=UrlReader.BROWSER, channel=Channel.FETCH)
    elif language == "socket":
        scan.url(text, scheme="ws", reader=UrlReader.BROWSER)
    elif language == "text":
        _scan_prose(scan, text)
    elif language == "resource":
        if text.lower().startswith(("http:", "https:")):  # any other scheme is the MCP server's own naming
            scan.url(text)
    elif language == "javascript file":
        scan.script(invocation.running(text), "javascript")
    elif language in ("search", "site"):
        if len(text) > settings.max_query_length:
            limit = settings.max_query_length
            scan.report([Fault(Reason.QUERY_LENGTH, f"the query is longer than {limit:,} characters. Shorten it.")])
        else:
            mentions.report_query(scan, f"site:{text}" if language == "site" else text)
    else:
        scan.code(language, text, invocation._replace(argv=(language,), stdin=UNKNOWN, captured=False))


def _scan_prose(scan: Scan, text: str) -> None:
    mentions.report_urls(scan, text, Channel.FETCH)
    # Gemini takes each whole word for a URL, so `https://a.example|@b.example` leads to the second host.
    for word in _PROMPT_WORD.finditer(text):
        scan.budget.step("://" in word[0])
        if "://" in word[0] and hosts.parse_url(url := word[0].rstrip(mentions.CLOSERS)):
            scan.at(*word.span())
            scan.url(url, reader=UrlReader.BROWSER, channel=Channel.FETCH)


def read_fetch_url(text: str, max_length: int) -> Destination | Fault:
    """A URL given to a web fetch: absolute, http or https, with no credentials."""
    too_long = len(text) > max_length
    url = hosts.parse_url(text[:MAX_SOURCE])
    found = url and Destination(url.host, url.port, url.scheme, url.path, Channel.FETCH, text)
    if too_long:
        return Fault(Reason.URL_LENGTH, f"the URL is longer than {max_length:,} characters. Shorten it.", found)
    if re.match(r"\s*(?!https?:)[a-z][a-z0-9+-]*:(?![0-9])", text, re.I) or (
        url and url.scheme not in ("http", "https")
    ):
        return Fault(Reason.SCHEME, "only http and https URLs can be fetched.", found)
    if not url or not found:
        return Fault(Reason.INVALID_URL, "the URL is malformed. Write it in full, as in https://example.com/page.")
    if url.has_credentials:
        return Fault(Reason.CREDENTIALS, "the URL holds a user name or password. Leave them out.", found)
    return found


def _invalid(scan: Scan, problem: str) -> None:
    scan.report([Fault(Reason.INVALID_ARGUMENT, f"{problem}.")])


def _edit(scan: Scan, arguments: Mapping[str, object], cwd: str) -> None:
    content = arguments.get("content")
    for path in _edited_paths(arguments):
        if isinstance(content, str):
            scan.workspace.write(path, cwd, content)
        else:
            scan.workspace.change(path, cwd)


def _edited_paths(arguments: Mapping[str, object]) -> Iterator[str]:
    for key, value in arguments.items():
        if isinstance(value, str) and key in _PATH_ARGUMENTS:
            yield value
        elif isinstance(value, str) and key in ("command", "input", "patch"):
            yield from _PATCHED_FILE.findall(value)


def _unknown_tool(scan: Scan, key: str, value: object, port: object) -> None:
    """An MCP or other tool: a whole value that is a URL counts, and so does a host in an argument named for one."""
    scan.budget.step()
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            _unknown_tool(scan, str(inner_key), inner, value.get("port"))
    elif isinstance(value, list | tuple):
        for inner in value:
            _unknown_tool(scan, key, inner, port)
    elif isinstance(value, str) and (text := value.strip()):
        named_url = _URL_ARGUMENT.search(key)
        if endpoints.has_scheme(text) and (named_url or not (_PROSE_ARGUMENT.search(key) or " " in text)):
            scan.url(text)
        elif (named_url or _HOST_ARGUMENT.search(key)) and not is_known(text[:1]):
            scan.gap(GapKind.COMPUTED_DESTINATION)
        elif named_url and _HOST_SHAPED.fullmatch(text.partition("/")[0][:300]):
            scan.url(text, scheme="https")
        elif _HOST_ARGUMENT.search(key) and _HOST_SHAPED.fullmatch(text[:300]):
            scan.host(text, port if isinstance(port, str | int) else None)
