"""wget, aria2 and HTTPie, and the files that a download leaves."""

import os
import re
from collections.abc import Iterable

from netguard.model import Access, GapKind
from netguard.scan import endpoints, mentions, proxies
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, reach, requests, settings, strays
from netguard.scan.toolkit.requests import Request
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known

_FTP_SHORTHAND = re.compile(r"([^/:@\[]+):(?!/{2}|\d+(?:/|$)|[^/]*@)(.*)", re.S)
_PAGE_FILE = re.compile(r"[./~+-].*|(?:[^./]*/.*|[^/]*)\.(?:[xs]?html?|txt|xml|md|pdf|png|jpe?g|svg)", re.S)
_FOLLOWS_LINKS = ("-r", "--recursive", "-m", "--mirror", "-p", "--page-requisites")
_HTTPIE_ITEM = re.compile(r"(?>(?:\\.|[^=:@])*)(==|:=|=|@|:|)", re.S)
_HTTP_METHODS = frozenset("GET POST PUT PATCH DELETE HEAD OPTIONS TRACE CONNECT QUERY".split())


def file_name(url: str) -> str:
    path = url.partition("://")[2] or url
    return re.split(r"[?#]", path)[0].partition("/")[2].rpartition("/")[2] or "index.html"


def save(scan: Scan, invocation: Invocation, urls: Iterable[str], name: str | None, folder: str | None = None) -> str:
    if name in ("-", "/dev/stdout"):
        return DOWNLOADED
    paths = [name] if name else [file_name(url) for url in urls]
    for path in paths:
        scan.workspace.write(os.path.join(folder or "", path), invocation.cwd, DOWNLOADED)
    return DOWNLOADED  # progress and headers


def wget(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = _wget_settings(scan, invocation, arguments)
    operands = strays.doubted(arguments.operands)
    urls = [_FTP_SHORTHAND.sub(r"ftp://\1/\2", url) if _is_ftp_shorthand(url) else url for url in operands]
    for path in filter(None, [*arguments.all("-i", "--input-file", "--input-metalink"), given.get("input")]):
        urls += _wget_list(scan, invocation, arguments, path)
    request, env = _wget_request(scan, invocation, arguments, given), _wget_proxies(invocation, arguments, given)
    for url in urls:
        requests.send(scan, env, request, url, reader=UrlReader.RFC)
    if arguments.has("-H", "--span-hosts") and arguments.has(*_FOLLOWS_LINKS):
        scan.gap(GapKind.COMPUTED_DESTINATION, "it follows links to other hosts")
    for path in arguments.all("-o", "--output-file", "-a", "--append-output", "--save-cookies"):
        scan.workspace.change(path, invocation.cwd)
    if arguments.has("--spider"):
        return DOWNLOADED
    name = arguments.last("-O", "--output-document") or given.get("outputdocument")
    return save(scan, invocation, urls, name, None if name else arguments.last("-P", "--directory-prefix"))


def _wget_request(scan: Scan, invocation: Invocation, arguments: Arguments, given: dict[str, str]) -> Request:
    def value(option: str) -> str | None:
        written = arguments.last(f"--{option}")
        return given.get(option.replace("-", "")) if written is None else written

    file = value("post-file") or value("body-file")
    body = inputs.read(scan, invocation, file) if file else value("post-data") or value("body-data") or ""
    method = "HEAD" if arguments.has("--spider") else "GET"
    if value("post-data") is not None or value("post-file"):
        method = "POST"
    if any(not is_known(word[:1]) for word in arguments.operands):  # it may be an option
        return Request(UNKNOWN)
    headers = [*filter(None, [given.get("header")]), *arguments.all("--header")]
    return Request(value("method") or method, body, ["Content-Type: application/x-www-form-urlencoded", *headers])


def _wget_proxies(invocation: Invocation, arguments: Arguments, given: dict[str, str]) -> Environment:
    """The proxy variables as wget sees them: only in lower case, and under its own settings."""
    names = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")
    if arguments.has("--no-proxy") or given.get("useproxy") in ("off", "no", "0"):
        return Environment({})
    return Environment({}, {name: given.get(name.replace("_", ""), invocation.env.get(name)) for name in names})


def _is_ftp_shorthand(url: str) -> bool:
    """wget reads `host:path` as FTP."""
    return is_known(url) and not endpoints.has_scheme(url) and bool(_FTP_SHORTHAND.fullmatch(url))


def _wget_settings(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, str]:
    """Names lose their case, dashes and underscores, as in wget."""
    path = arguments.last("--config") or invocation.env.get("WGETRC") or "~/.wgetrc"
    text = "" if arguments.has("--no-config") else settings.text(scan, path, invocation.cwd)
    given = {}
    for line in (*inputs.listed(scan, text), *arguments.all("-e", "--execute")):
        name, _, value = line.partition("=")
        if not is_known(name):
            scan.gap(GapKind.COMPUTED_DESTINATION, "a setting of wget is computed")
        given[re.sub(r"[\s_-]", "", name).lower()] = value.strip()
    return given


def _wget_list(scan: Scan, invocation: Invocation, arguments: Arguments, path: str) -> list[str]:
    if endpoints.has_scheme(path):
        return [path, DOWNLOADED]
    text, base = inputs.read(scan, invocation, path), arguments.last("-B", "--base")
    if arguments.has("-F", "--force-html", "--input-metalink") and is_known(text):
        return [found[0] for found in mentions.urls_in(text)] + ([base] if base else [])
    lines = inputs.listed(scan, text)
    return [base + line if base and is_known(line) and not endpoints.has_scheme(line) else line for line in lines]


def aria2(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    urls, given = [*arguments.operands, *arguments.all("-T", "--torrent-file", "-M", "--metalink-file")], {}
    for path in arguments.all("-i", "--input-file"):
        for line in inputs.read(scan, invocation, path).splitlines():
            if line[:1] not in " \t#":
                urls += line.split()
            elif (setting := line.strip().partition("="))[0].endswith("-proxy"):
                scan.url(setting[2], scheme="http")
    for kind in proxies.KINDS:
        if (proxy := arguments.last(f"--{kind}-proxy")) is not None:
            given[f"{kind}_proxy"] = proxy
    for url in urls:
        with scan.directed(Access.READ):
            scan.url(url)
            proxies.report(scan, invocation.env.changed(given), url, unread=proxies.UPPER_CASE)
        if url.startswith("magnet:") or url.endswith((".torrent", ".metalink", ".meta4")):
            scan.gap(GapKind.COMPUTED_DESTINATION, "the download names its own peers")
    return save(scan, invocation, urls, arguments.last("-o", "--out"), arguments.last("-d", "--dir"))


def httpie(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands
    if not words:
        return ""
    if not is_known(words[0]) and words[1:] and endpoints.has_scheme(words[1]):  # the first may be a method
        scan.url(words[1])
    method = words[0] if len(words) > 1 and _is_method(*words[:2]) else None
    url, *items = strays.first_doubted(words[1:] if method else words)
    url = url.removeprefix("://")
    url = "localhost" + re.sub(r"^:(?!\d)", "", url) if re.match(r":(?!:)", url) else url
    is_secure = invocation.argv[0].endswith(("https", "xhs")) or arguments.has("--https")
    scheme = arguments.last("--default-scheme") or ("https" if is_secure else "http")
    requests.send(scan, invocation.env, _httpie_request(invocation, arguments, method, items), url, scheme=scheme)
    for proxy in arguments.all("--proxy"):
        scan.url(re.sub(r"^\w+:(?!//)", "", proxy), scheme="http")  # `https:http://proxy`
    name = arguments.last("-o", "--output")
    return save(scan, invocation, [url], name) if name or arguments.has("-d", "--download") else DOWNLOADED


def _httpie_request(invocation: Invocation, arguments: Arguments, method: str | None, items: list[str]) -> Request:
    """`a=b`, `a:=1` and `a@file` are data, `a:b` is a header, and `a==b` goes in the query. So is piped input data."""
    kinds = [found[1] for item in items if (found := _HTTPIE_ITEM.match(item))]
    headers = [item for item, kind in zip(items, kinds, strict=True) if kind == ":"]
    if arguments.has("--raw") or any(kind in ("=", ":=", "@") for kind in kinds):
        return Request(method or "POST", UNKNOWN, headers)
    piped = "" if arguments.has("-I", "--ignore-stdin") else invocation.stdin
    if piped == UNKNOWN:  # a terminal, or a pipe from any program: the scan cannot tell which
        return Request(method or UNKNOWN, "", headers)
    if not all(map(is_known, items)) and "" in kinds:
        return Request(UNKNOWN)
    return Request(method or ("POST" if piped else "GET"), piped, headers)


def _is_method(word: str, following: str) -> bool:
    """HTTPie takes any word of letters for a method, though in `http localhost a=b` the user means a host."""
    return word.upper() in _HTTP_METHODS or (word.isalpha() and "=" not in following.partition("/")[0])


def browser(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """An operand with no scheme is a file if there is one, or if it is named like one."""
    with scan.watch() as watch:
        for word in (*arguments.operands, *arguments.all("--app", "--proxy-pac-url")):
            is_file = _PAGE_FILE.fullmatch(word) or (is_known(word) and scan.workspace.exists(word, invocation.cwd))
            if endpoints.has_scheme(word) or not is_file:
                scan.url(word, scheme="http")
                proxies.report(scan, invocation.env, word)
        for proxy in arguments.all("-http-proxy", "-https-proxy", "-socks-proxy", "--proxy-server", "--proxy"):
            for entry in proxy.split(";"):
                scan.url(entry.rpartition("=")[2], scheme="http")
    return watch.output(invocation.stdin)


def editor(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Vim opens a URL as it does a file."""
    for word in arguments.operands:
        reach.written_url(scan, word)
        scan.workspace.change(word, invocation.cwd)
    return derived()
