"""Ruby, Perl, PHP, Lua, R and the like, read by their string literals and the calls around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from netguard.model import GapKind
from netguard.scan import endpoints, mentions
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import connection_strings
from netguard.scan.values import DOWNLOADED, HOLES, UNKNOWN, is_known

_BRACKETED = r"(?:\{(?>(?:[^{}\\]++|\\.|\{[^{}]*+\})*)\}|\((?>(?:[^()\\]++|\\.|\([^()]*+\))*)\)|\[[^\[\]]*+\])"
_TOKEN = re.compile(
    rf"""(?P<skip>(?<![$\w])\#[^\n]*|(?<!\S)(?://|--)[ ][^\n]*|^[ \t]*(?://|--)[^\n]*|(?<!\S)/\*.*?(?:\*/|\Z)
        |^=(?:begin|pod|head1).*?(?:^=(?:end|cut)|\Z)
        |(?<![\w$@%>.:])(?:(?:s|tr|y)(?:\{{[^{{}}]*+\}}\s*{_BRACKETED}|(?P<d>[/|\#!])(?:(?>(?:\\.|(?!(?P=d))[^\n])*)(?P=d)){{2}})
            |(?:m|qr)(?:\{{[^{{}}]*+\}}|(?P<e>[/|\#!])(?>(?:\\.|(?!(?P=e))[^\n])*)(?P=e))|%r{_BRACKETED})
        |(?:(?<=[(~,])|(?<=[(~,][ ])|(?<=if[ ]))/(?>(?:\\.|[^/\n\\])+)/)
    |(?P<shell>`[^`]*+`|(?:%x|\bqx)(?:{_BRACKETED}|/[^/]*+/))
    |(?P<string>"(?>(?:[^"\\]++|\\.)*)"|'(?>(?:[^'\\]++|\\.)*)'|(?<![\w$])(?:%[qQw]|q[qw]?){_BRACKETED}
        |[a-z]{{2,9}}://[^\s;\]}})"']++)
    |(?P<word>[$@]?[^\W\d]\w*+(?>(?:(?:::|->|[.:])[^\W\d]\w*+)*)|[{HOLES}])
    |(?P<number>[0-9]+)|(?P<mark>=>|<-|==|[^\s\w]|\n)""",
    re.X | re.S | re.M,
)
# These open a connection, so finding no destination beside one is a gap.
_CONNECTS = re.compile(
    r"""Net::(?:HTTP|FTP|SMTP|SSH|SFTP|SCP|POP3?|IMAP|Telnet|Ping|LDAP|DNS)(?!\w|::[A-Z][a-z]|::VERSION)|HTTP::Tiny
    |(?:TCP|UDP)Socket|Socket\.tcp|IO::Socket::(?:INET6?|IP|SSL)|LWP::UserAgent|Mojo::UserAgent|WWW::Mechanize
    |URI\.open|open_uri|HTTParty|Faraday|RestClient|Excon|Resolv\b|^(?:getprint|getstore|p?fsockopen|curl_exec)$
    |^(?:stream_socket_client|socket_connect|ftp_(?:ssl_)?connect|get_headers|dns_get_record|download\.file)$
    |gethostbyname|getaddrinfo|inet_aton|GuzzleHttp|^https?\.request|socket\.connect|^(?:httr2?|RCurl)::|socketConnection
    |^(?:HTTP\.(?:get|post|put|request)|Downloads\.download|http::geturl|curl::curl\w*)$""",
    re.X,
)
# These take a URL as readily as a path.
_MAY_CONNECT = re.compile(
    r"""(?:^|[.:>])(?:get|post|put|head|patch|delete|request|fetch|mirror|open|fopen|file|file_get_contents|readfile|copy
    |curl_\w+|simplexml_load_file|load|url|read\w*|read\.\w+|fread|fromJSON|source|download\w*|connect\w*|\w+_connect
    |getURL|toURL|openConnection|openStream|getText|include|require|PDO|mysqli|Redis\.new|install\.packages)$""",
    re.X | re.I,
)
_SHELLS_OUT = re.compile(
    r"os\.execute|(?:(?:Kernel|Process|IO|Open3|io)[.:]+)?"
    r"(?:system2?|exec|spawn|popen[23]?e?|capture[23]e?|shell_exec|passthru|proc_open|shell)"
)
_ONLY_TEXT = re.compile(
    r"""(?:^|[.:>])(?:print\w*|puts|pp?|say|echo|die|warn|raise|abort|cat|message|write\w*|g?sub|replace|str_replace
    |preg_\w+|match|grepl?|include|start_with|index|strpos|split|parse_url|file_put_contents|\w*(?:en|de)code\w*)$""",
    re.X,
)
_HOST = re.compile(r"(?:[\w-]+\.)+(?:[a-z]{2,}|[0-9]+)(:[0-9]+)?|localhost(:[0-9]+)?", re.I)
_HOST_KEY = re.compile(r"host(?:name)?|server|address|Peer(?:Addr|Host)", re.I)
_DATA_SOURCE = re.compile(r"(?:^|[:;\s])(?:host|server|addr|data source)=[^;\s]", re.I)
_INTERPOLATION = re.compile(r"#\{([^{}]*)\}|\{?\$\{?(\w+)(?:\{\w+\}|\[\w+\]|\})?")
_PORTS = {"HTTP": 80, "SFTP": 22, "FTP": 21, "ftp_": 21, "SMTP": 25, "SSH": 22, "SCP": 22, "POP": 110, "IMAP": 143}
_JOINERS = ("+", ".")


class _Token(NamedTuple):
    kind: str
    text: str


class _Literal(NamedTuple):
    text: str
    call: str  # the innermost call that it is an argument of
    outer: str  # the call around that one
    position: int  # of its last token


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    tokens = list(_tokens(scan, source))
    words = [token.text for token in tokens if token.kind == "word"]
    connects = next((word for word in words if _CONNECTS.search(word)), "")
    with scan.watch() as watch:
        for literal in _literals(scan, tokens):
            if _SHELLS_OUT.fullmatch(literal.call):
                _shell_out(scan, literal, tokens, invocation)
            elif _ONLY_TEXT.search(literal.call) or (watch.reached and _is_payload(literal, tokens)):
                continue
            elif connects or _is_opened(literal, tokens):
                _report(scan, literal, tokens, connects)
        if connects and not watch.reached and _is_used(tokens):
            for word in invocation.argv[1:]:
                scan.url(word)
            if not watch.reached:
                scan.gap(GapKind.COMPUTED_DESTINATION)
    if not watch.reached:
        return UNKNOWN
    if not {"eval", "instance_eval", "loadstring", "dostring"}.isdisjoint(words):
        scan.gap(GapKind.DOWNLOADED_CODE)
    return DOWNLOADED


def _tokens(scan: Scan, source: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(source):
        scan.budget.step()
        if found["skip"] is None:
            yield _Token(found.lastgroup or "", found[0])


def _is_used(tokens: list[_Token]) -> bool:
    """Loading a library, or printing its version, reaches nothing."""
    return any(
        token.kind == "word" and _CONNECTS.search(token.text) and "VERSION" not in token.text
        for before, token in zip([_Token("", ""), *tokens], tokens, strict=False)
        if before.text not in ("use", "require")
    )


def _is_opened(literal: _Literal, tokens: list[_Token]) -> bool:
    method = _text(tokens, literal.position + 2) if _text(tokens, literal.position + 1) == "." else ""
    return any(map(_MAY_CONNECT.search, (literal.call, literal.outer, method)))


def _key(literal: _Literal, tokens: list[_Token]) -> str:
    is_keyed = _text(tokens, literal.position - 1) in ("=>", ":", "=")
    return _text(tokens, literal.position - 2).strip("'\"") if is_keyed else ""


def _is_payload(literal: _Literal, tokens: list[_Token]) -> bool:
    """A header or a field that is sent along with a request."""
    key = _key(literal, tokens)
    is_field = bool(key and literal.call) and _text(tokens, literal.position - 1) != "="
    return is_field and not _HOST_KEY.fullmatch(key) and not re.search("^ur[li]$|base|proxy", key, re.I)


def _literals(scan: Scan, tokens: list[_Token]) -> Iterator[_Literal]:
    """Each run of strings and variables that are joined together, with its value."""
    variables: dict[str, str] = {}
    calls = [""]
    position = 0
    while position < len(tokens):
        kind, text = tokens[position]
        before = _text(tokens, position - 1)
        is_argument = before in ("(", ",") or bool(_SHELLS_OUT.fullmatch(before) or _MAY_CONNECT.search(before))
        if kind == "shell":
            yield _Literal(_value(text, variables), "system", "", len(tokens))
        elif kind == "string" or (kind == "word" and is_argument and _is_variable(tokens, position)):
            name = _text(tokens, position - 2).lstrip("$@") if before in ("=", "<-") else ""
            value, position = _joined(scan, tokens, position, variables)
            if name:
                variables[name] = value
            if not (name and _text(tokens, position + 1) in (";", "\n") and value.endswith("://")):
                yield _Literal(value, calls[-1], "".join(calls[-2:-1]), position)
        else:
            _follow_calls(calls, tokens, position)
        position += 1


def _follow_calls(calls: list[str], tokens: list[_Token], position: int) -> None:
    """`calls` names the call of each open bracket. Its first item is for a call without brackets, as in `puts "a"`."""
    kind, text = tokens[position]
    if text == "(":
        before = _text(tokens, position - 1)
        calls.append(before if before[-1:].isalnum() else calls[-1])
    elif len(calls) > 1:
        if text == ")":
            calls.pop()
    elif text in (";", "\n", "{", "}"):
        calls[0] = ""
    elif kind == "word" and text[0] not in "$@" and _text(tokens, position + 1) not in ("(", "=", ":", "=>"):
        calls[0] = text


def _is_variable(tokens: list[_Token], position: int) -> bool:
    return _text(tokens, position + 1) in (",", ")", ";", "\n", "", *_JOINERS) and not tokens[position].text.isupper()


def _joined(scan: Scan, tokens: list[_Token], position: int, variables: dict[str, str]) -> tuple[str, int]:
    parts = []
    while True:
        kind, text = tokens[position]
        parts.append(_value(text, variables) if kind == "string" else variables.get(text.lstrip("$@"), UNKNOWN))
        scan.budget.text(parts[-1])
        following = position + (3 if _text(tokens, position + 2) == "." else 2)  # Lua joins with two dots
        if _text(tokens, position + 1) not in _JOINERS or following >= len(tokens):
            break
        if tokens[position + 1].text == "." and following == position + 2 and tokens[following].text[0].isalpha():
            break  # a method
        position = following
    return scan.budget.text("".join(parts)), position


def _value(written: str, variables: dict[str, str]) -> str:
    opening = re.match(r"%?[a-zA-Z]{0,2}[\"'`({\[/]", written)
    text = written[opening.end() : -1] if opening else written
    if written.startswith(("'", "%q", "%w", "q(", "q{", "qw")):
        return text.replace("\\'", "'")
    text = _INTERPOLATION.sub(lambda found: variables.get(found[1] or found[2], UNKNOWN), text)
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], text)


def _shell_out(scan: Scan, literal: _Literal, tokens: list[_Token], invocation: Invocation) -> None:
    """A list of arguments is run once, from its first."""
    if _text(tokens, literal.position - 1) == ",":
        return
    words, position = [literal.text], literal.position
    while _text(tokens, position + 1) == "," and position + 2 < len(tokens) and "popen" not in literal.call:
        position += 2
        words.append(_value(tokens[position].text, {}) if tokens[position].kind == "string" else UNKNOWN)
    if len(words) > 1 and " " not in words[0]:
        scan.run(invocation.running(*words))
    else:
        scan.code("bash", literal.text, invocation.running("sh"))


def _report(scan: Scan, literal: _Literal, tokens: list[_Token], connects: str) -> None:
    text, position = literal.text, literal.position
    if endpoints.has_scheme(text):
        if not text.lower().startswith(("php:", "phar:", "glob:", "compress.")):
            for url in [found[0] for found in mentions.urls_in(text)] or [text]:
                scan.url(url, port=_port(tokens, position) if "sock" in literal.call else None)
    elif _DATA_SOURCE.search(text[:1000]):
        connection_strings.report(scan, text)
    elif _is_host(literal, tokens):
        usual = next((port for name, port in _PORTS.items() if name in (connects or literal.call)), None)
        scan.host(text, _port(tokens, position) or usual)


def _is_host(literal: _Literal, tokens: list[_Token]) -> bool:
    """It looks like one, and has a port, or a key such as `host`, or is what a call connects to."""
    text, key = literal.text, _key(literal, tokens)
    host = _HOST.fullmatch(text) if is_known(text) and len(text) < 300 else None
    if not host:
        return False
    dials = _CONNECTS.search(literal.call) or re.search(r"connect|mysqli|sockaddr", literal.call)
    is_first = _text(tokens, literal.position - 1) != "," or "sock" in literal.call
    return bool(host[1] or _HOST_KEY.fullmatch(key) or (dials and is_first and not key))


def _port(tokens: list[_Token], position: int) -> int | None:
    """The number that follows a host, or that a nearby `port` key names."""
    near = tokens[position + 1 : position + 12]
    for index, (kind, text) in enumerate(near):
        is_named = index > 1 and near[index - 2].text.lower().endswith("port")
        if kind in ("number", "string") and (is_named or (index == 1 and near[0].text == ",")):
            return endpoints.read_port(text.strip("'\"")) or None
    return None


def _text(tokens: list[_Token], position: int) -> str:
    return tokens[position].text if 0 <= position < len(tokens) else ""
