"""wget, aria2 and HTTPie, and the files that a download leaves."""

import os
import re
from collections.abc import Iterable

from netguard.model import GapKind
from netguard.scan import endpoints, mentions, proxies
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, reach
from netguard.scan.values import DOWNLOADED, derived, is_known

_FTP_SHORTHAND = re.compile(r"([^/:@\[]+):(?!/{2}|\d+(?:/|$)|[^/]*@)(.*)", re.S)
_PAGE_FILE = re.compile(r"[./~+-].*|(?:[^./]*/.*|[^/]*)\.(?:[xs]?html?|txt|xml|md|pdf|png|jpe?g|svg)", re.S)
_HTTP_METHODS = frozenset("GET POST PUT PATCH DELETE HEAD OPTIONS TRACE CONNECT QUERY".split())


def file_name(url: str) -> str:
    path = url.partition("://")[2] or url
    return re.split(r"[?#]", path)[0].partition("/")[2].rpartition("/")[2] or "index.html"


def save(scan: Scan, invocation: Invocation, urls: Iterable[str], name: str | None, folder: str | None = None) -> str:
    if name in ("-", "/dev/stdout"):
        return DOWNLOADED
    for path in [name] if name else map(file_name, urls):
        scan.workspace.write(os.path.join(folder or "", path), invocation.cwd, DOWNLOADED)
    return DOWNLOADED  # progress and headers


def wget(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    settings = _wget_settings(scan, invocation, arguments)
    urls = [_FTP_SHORTHAND.sub(r"ftp://\1/\2", url) if _is_ftp_shorthand(url) else url for url in arguments.operands]
    for path in filter(None, [*arguments.all("-i", "--input-file", "--input-metalink"), settings.get("input")]):
        urls += _wget_list(scan, invocation, arguments, path)
    given = {name: settings[key] for name in ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")
             if (key := name.replace("_", "")) in settings}  # fmt: skip
    uses_proxy = not arguments.has("--no-proxy") and settings.get("useproxy", "on") not in ("off", "no", "0")
    for url in urls:
        scan.url(url, scheme="http", reader=UrlReader.RFC)
        if uses_proxy:
            proxies.report(scan, invocation.env.changed(given), url, unread=("all_proxy", *proxies.UPPER_CASE))
    if arguments.has("-H", "--span-hosts") and arguments.has(
        *"-r --recursive -m --mirror -p --page-requisites".split()
    ):
        scan.gap(GapKind.COMPUTED_DESTINATION, "it follows links to other hosts")
    for path in arguments.all("-o", "--output-file", "-a", "--append-output", "--save-cookies"):
        scan.workspace.change(path, invocation.cwd)
    if arguments.has("--spider"):
        return DOWNLOADED
    name = arguments.last("-O", "--output-document") or settings.get("outputdocument")
    return save(scan, invocation, urls, name, None if name else arguments.last("-P", "--directory-prefix"))


def _is_ftp_shorthand(url: str) -> bool:
    """wget reads `host:path` as FTP."""
    return is_known(url) and not endpoints.has_scheme(url) and bool(_FTP_SHORTHAND.fullmatch(url))


def _wget_settings(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, str]:
    """Names lose their case, dashes and underscores, as in wget."""
    path = arguments.last("--config") or invocation.env.get("WGETRC") or "~/.wgetrc"
    text = "" if arguments.has("--no-config") else scan.workspace.read(path, invocation.cwd) or ""
    settings = {}
    for line in (*inputs.listed(scan, text), *arguments.all("-e", "--execute")):
        name, _, value = line.partition("=")
        if not is_known(name):
            scan.gap(GapKind.COMPUTED_DESTINATION, "a setting of wget is computed")
        settings[re.sub(r"[\s_-]", "", name).lower()] = value.strip()
    return settings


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
    url = words[len(words) > 1 and _is_method(*words[:2])].removeprefix("://")
    url = "localhost" + re.sub(r"^:(?!\d)", "", url) if re.match(r":(?!:)", url) else url
    is_secure = invocation.argv[0].endswith(("https", "xhs")) or arguments.has("--https")
    scheme = arguments.last("--default-scheme") or ("https" if is_secure else "http")
    scan.url(url, scheme=scheme)
    for proxy in arguments.all("--proxy"):
        scan.url(re.sub(r"^\w+:(?!//)", "", proxy), scheme="http")  # `https:http://proxy`
    proxies.report(scan, invocation.env, url, scheme=scheme)
    name = arguments.last("-o", "--output")
    return save(scan, invocation, [url], name) if name or arguments.has("-d", "--download") else DOWNLOADED


def _is_method(word: str, following: str) -> bool:
    """HTTPie takes any word of letters for a method, though in `http localhost a=b` the user means a host."""
    return word.upper() in _HTTP_METHODS or (word.isalpha() and "=" not in following.partition("/")[0])


def browser(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """An operand with no scheme is a file if there is one, or if it is named like one."""
    reached = scan.reached
    for word in (*arguments.operands, *arguments.all("--app", "--proxy-pac-url")):
        is_file = _PAGE_FILE.fullmatch(word) or (is_known(word) and scan.workspace.exists(word, invocation.cwd))
        if endpoints.has_scheme(word) or not (is_file or word.startswith("about:")):
            scan.url(word, scheme="http")
            proxies.report(scan, invocation.env, word)
    for proxy in arguments.all("-http-proxy", "-https-proxy", "-socks-proxy", "--proxy-server", "--proxy"):
        for entry in proxy.split(";"):
            scan.url(entry.rpartition("=")[2], scheme="http")
    return DOWNLOADED if scan.reached > reached else derived(invocation.stdin)


def editor(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Vim opens a URL as it does a file."""
    for word in arguments.operands:
        reach.written_url(scan, word)
        scan.workspace.change(word, invocation.cwd)
    return derived()
