"""One argument of a tool, read in its language."""

import ast
import re
import warnings

from netguard import hosts
from netguard.model import Access, Channel, Destination, Fault, GapKind, Reason
from netguard.scan import mentions
from netguard.scan.budget import MAX_SOURCE, BudgetSpent
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.tools.table import ToolSettings
from netguard.scan.values import is_known

UNTOLD = "untold"  # code whose language nothing names

_NOT_CODE = frozenset({"url", "socket", "text", "resource", "search", "site"})
_PROMPT_WORD = re.compile(r"(?:[^\s\ufeff]|[\x1c-\x1f\x85])+")  # between JavaScript's white space
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:import [\w., ]+(?:[;#\r]|$)|from [\w.]+ import )|\b__import__\(", re.M)
_JAVASCRIPT_CALL = re.compile(r"\b(?:fetch|require)\(")
_LONGEST_TRIED = 200_000  # characters; trying a text as Python costs memory


def scan_argument(
    scan: Scan, key: str, language: str, value: object, invocation: Invocation, settings: ToolSettings
) -> None:
    values = list(value) if isinstance(value, (list, tuple)) else [value]
    texts = [text for text in values if isinstance(text, str)]
    if language == "ignored" or _is_switched_off(language, settings):
        return
    if len(texts) != len(values):
        report_invalid(scan, f"`{key}` must be text")
    elif language == "bash" and len(texts) > 1:  # a list of one may be a whole line
        scan.run(invocation.running(*texts))
    else:
        for text in ["\n".join(texts)] if language == "bash lines" else texts:
            scan.budget.step()
            _scan_text(scan, language, text, invocation, settings)


def report_invalid(scan: Scan, problem: str) -> None:
    scan.report([Fault(Reason.INVALID_ARGUMENT, f"{problem}.")])


def read_fetch_url(text: str, max_length: int) -> Destination | Fault:
    """A URL given to a web fetch: absolute, http or https, with no credentials."""
    too_long = len(text) > max_length
    url = hosts.parse_url(text[:MAX_SOURCE])
    found = url and Destination(
        url.host, url.port, url.scheme, url.path, Channel.FETCH, text, method="GET", access=Access.READ
    )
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


def is_python_program(text: str) -> bool:
    """Each statement is one that a shell would reject: `curl -a.example` alone is Python too."""
    statements = _python_statements(text)
    return bool(statements) and not any(map(_may_be_shell, statements or ()))


def _is_switched_off(language: str, settings: ToolSettings) -> bool:
    if language in ("search", "site"):
        return not settings.search
    return language not in _NOT_CODE and not settings.shell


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
    elif language in ("search", "site"):
        _scan_query(scan, text, language == "site", settings.max_query_length)
    elif language == "javascript file":
        scan.script(invocation.running(text), "javascript")
    else:
        _scan_code(scan, language, text, invocation)


def _scan_code(scan: Scan, language: str, text: str, invocation: Invocation) -> None:
    def read_as(front_end: str) -> None:
        scan.code(front_end, text, Invocation((front_end,), invocation.env, invocation.cwd, captured=False))

    if language == "bash lines":
        language = "bash"
    elif language == "typed":  # into a terminal, where a shell or an interpreter may be waiting
        language = UNTOLD if is_python_program(text) else "bash"
    elif language == "javascript or python":
        language = "python" if _PYTHON_IMPORT.search(text) and _python_statements(text) else "javascript"
    if language != UNTOLD:
        read_as(language)
    elif _python_statements(text) is None:
        scan.gap(GapKind.UNKNOWN_LANGUAGE, "the policy's `tools` can name this tool's language")
        mentions.report_urls(scan, text)
    else:
        read_as("python")
        if not _PYTHON_IMPORT.search(text):  # then it may as well be another language, or use names defined earlier
            mentions.report_urls(scan, text)
            if _JAVASCRIPT_CALL.search(text):
                read_as("javascript")


def _python_statements(text: str) -> list[ast.stmt] | None:
    """None if it is not Python."""
    if len(text) > _LONGEST_TRIED:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _may_be_shell(statement: ast.stmt) -> bool:
    nodes = list(ast.walk(statement))
    if any(isinstance(node, ast.Constant) and re.search(r"\$\(|`", str(node.value)) for node in nodes):
        return True
    return isinstance(statement, ast.Expr) and not any(isinstance(node, ast.Call) for node in nodes)


def _scan_query(scan: Scan, text: str, is_site: bool, limit: int) -> None:
    if len(text) > limit:
        scan.report([Fault(Reason.QUERY_LENGTH, f"the query is longer than {limit:,} characters. Shorten it.")])
    else:
        mentions.report_query(scan, f"site:{text}" if is_site else text)


def _scan_prose(scan: Scan, text: str) -> None:
    mentions.report_urls(scan, text, Channel.FETCH)
    # Gemini takes each whole word for a URL, so `https://a.example|@b.example` leads to the second host.
    for word in _PROMPT_WORD.finditer(text):
        if "://" not in word[0]:
            continue
        scan.budget.step()
        if hosts.parse_url(url := word[0].rstrip(mentions.CLOSERS)):
            scan.at(*word.span())
            scan.url(url, reader=UrlReader.BROWSER, channel=Channel.FETCH)
