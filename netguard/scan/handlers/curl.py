"""curl: URLs and their globs, configuration files, proxies, and the options that send a request elsewhere."""

import itertools
import math
import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from netguard import hosts
from netguard.model import Destination, GapKind, Subject
from netguard.scan import endpoints, options, proxies, rules
from netguard.scan.budget import MAX_ALTERNATIVES
from netguard.scan.driver import Scan
from netguard.scan.endpoints import UrlReader
from netguard.scan.handlers.downloads import file_name
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, requests, settings, strays
from netguard.scan.toolkit.requests import Request
from netguard.scan.values import DOWNLOADED, OPAQUE, UNKNOWN, derived, is_known

_GLOB = re.compile(r"(\\[\[\]{}]|\{[^{}]*\}|\[(?:\d{1,9}-\d{1,9}|[a-z]-[a-z]|[A-Z]-[A-Z])(?::[1-9]\d{0,8})?\])")
_SETTING = re.compile(r'([^\s=:]+)[\s=:]*(?:"((?:[^"\\]|\\.)*)|(\S+))?')
_VARIABLE = re.compile(r"\{\{(\w+)(:[\w:]+)?\}\}")
_ADDRESS_PART = re.compile(r"(\[[^\]]*\]|[^:]*):")
_DOT_SEGMENT = re.compile(r"/(?:\.|%2e){2}", re.I)
_GUESSED_SCHEMES = ("ftp", "dict", "ldap", "imap", "smtp", "pop3")
_PROXIES = ("-x", "--proxy", "--proxy1.0", "--socks4", "--socks4a", "--socks5", "--socks5-hostname")
_ROUTING = frozenset(
    """-: --next -g --globoff --unix-socket --abstract-unix-socket --doh-url --ipfs-gateway --dns-servers --resolve
    --connect-to --proto-default --noproxy --preproxy -L --location --location-trusted
    --request-target --path-as-is""".split()
).union(_PROXIES)
_SAVES = ("-o", "--output", "-O", "--remote-name")
_ALSO_WRITES = ("-D", "--dump-header", "-c", "--cookie-jar", "--trace", "--trace-ascii", "--stderr", "--etag-save")
_WRITES_ELSEWHERE = (*_SAVES, *_ALSO_WRITES, "--remote-name-all", "-w", "--write-out")
_DATA = ("-d", "--data", "--data-ascii", "--data-binary", "--data-raw", "--data-urlencode", "--json")
_FORM = ("-F", "--form", "--form-string")
_LONG_FORMS = {"-g": "--globoff", "-G": "--get"}
_UPLOAD = ("-T", "--upload-file")
_SHAPES_THE_REQUEST = (*_DATA, *_FORM, *_UPLOAD, *"-X --request -I --head -H --header -Q --quote".split())
_PLAIN_GET = Request()
_MOST_CONFIGURATION_FILES = 16


def curl(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    arguments = _without_negated(_with_variables(scan, invocation, _with_configuration(scan, invocation, arguments)))
    routing = Arguments([option for option in arguments.options if option[0] in _ROUTING], [])
    # `--next` resets most options, so with it none of them is trusted to keep a request off the network.
    is_single = not routing.has("-:", "--next")
    urls = list(_urls(scan, invocation, arguments, globs=not (is_single and routing.has("-g", "--globoff"))))
    if not (is_single and routing.last("--unix-socket", "--abstract-unix-socket")):
        routing = routing if is_single else Arguments(list(dict.fromkeys(routing.options)), [])
        request = _described_request(scan, invocation, arguments)
        for url in urls:
            _send(scan, invocation, routing, request, url)
        for url in routing.all("--doh-url", "--ipfs-gateway"):
            scan.url(url, scheme="https", reader=UrlReader.RFC)
        for servers in routing.all("--dns-servers"):
            scan.host(servers, 53)
    return _save(scan, invocation, arguments, urls)


def _without_negated(arguments: Arguments) -> Arguments:
    """`--no-get` undoes `-G`. Whichever comes last, the flag is dropped, as that finds more."""
    negations = tuple(f"--{name[5:]}" for name, _ in arguments.options if name.startswith("--no-g"))
    if not negations:
        return arguments
    kept = [option for option in arguments.options if not _LONG_FORMS.get(option[0], option[0]).startswith(negations)]
    return Arguments(kept, arguments.operands)


def _described_request(scan: Scan, invocation: Invocation, arguments: Arguments) -> Request:
    """The options apply to every URL, unless `--next` parts them."""
    may_be_option = any(not is_known(word[:1]) for word in arguments.operands)
    if not may_be_option and not arguments.has(*_SHAPES_THE_REQUEST):
        return _PLAIN_GET
    method, body, kind = _method_and_body(scan, invocation, arguments)
    method = arguments.last("-X", "--request") or method
    is_parted = arguments.has("-:", "--next") and arguments.has(*_DATA, *_FORM, *_UPLOAD, "-X", "--request")
    if may_be_option or is_parted or arguments.has("-Q", "--quote"):
        method = UNKNOWN
    headers = [f"Content-Type: {kind}"] if kind else []
    for header in arguments.all("-H", "--header"):
        headers += inputs.read(scan, invocation, header[1:]).splitlines() if header.startswith("@") else [header]
    return Request(method, body, headers)


def _method_and_body(scan: Scan, invocation: Invocation, arguments: Arguments) -> tuple[str, str, str | None]:
    """And the body's media type."""
    if arguments.has(*_UPLOAD):
        return "PUT", UNKNOWN, None
    if arguments.has(*_FORM):
        return "POST", UNKNOWN, "multipart/form-data"
    if not arguments.has(*_DATA) or arguments.has("-G", "--get"):
        return "HEAD" if arguments.has("-I", "--head") else "GET", "", None
    parts = [
        inputs.read(scan, invocation, value[1:]) if value.startswith("@") and name != "--data-raw" else value
        for name, value in arguments.options
        if name in _DATA
    ]
    if arguments.has("--json"):
        return "POST", "".join(parts), "application/json"
    return "POST", "&".join(parts), "application/x-www-form-urlencoded"


def _send(scan: Scan, invocation: Invocation, routing: Arguments, request: Request, url: str) -> None:
    scan.budget.step(1 + len(routing.options))
    scan.budget.charge_copying(len(request.body))
    scheme = _assumed_scheme(url, routing)
    targets = requests.described(endpoints.read_url(url, scheme, None, UrlReader.RFC), request, url)
    if routing.has("--request-target") or (routing.has("--path-as-is") and _DOT_SEGMENT.search(url)):
        targets = [_without_path(target) for target in targets]
    scan.report(targets)
    places = [target if isinstance(target, Destination) else None for target in targets]
    if not routing.options and not any(place and proxies.is_set(invocation.env, place.scheme) for place in places):
        return
    with scan.directed(next((place.access for place in places if place), None)):
        _report_proxies(scan, invocation, routing, url, scheme, not routing.has("-:", "--next"))
        if routing.has("--resolve", "--connect-to"):
            for place in places:
                _report_detours(scan, routing, place)


def _without_path(target: Subject) -> Subject:
    """The server gets another path than the URL's, so a POST is no longer known to read."""
    if not isinstance(target, Destination):
        return target
    return replace(target, path=None, access=None if target.method == "POST" else target.access)


def _with_configuration(scan: Scan, invocation: Invocation, arguments: Arguments) -> Arguments:
    first = "".join(invocation.argv[1:2])
    texts = [] if first.startswith("-q") or first == "--disable" else list(_default_file(scan, invocation))
    paths = arguments.all("-K", "--config")
    if not texts and not paths:
        return arguments
    earlier: list[tuple[str, str]] = []
    for _ in range(_MOST_CONFIGURATION_FILES):
        if not texts and not paths:
            return Arguments(earlier + arguments.options, arguments.operands)
        if not texts:
            path = paths.pop(0)
            is_missing = path not in inputs.STANDARD_INPUT and not scan.workspace.exists(path, invocation.cwd)
            texts.append(UNKNOWN if is_missing else settings.given(scan, invocation, path))
        configured = Arguments(list(_settings(scan, texts.pop())), [])
        earlier += configured.options
        paths += configured.all("-K", "--config")
    scan.gap(GapKind.BUDGET, f"more than {_MOST_CONFIGURATION_FILES - 1} configuration files for curl")
    return arguments


def _default_file(scan: Scan, invocation: Invocation) -> Iterator[str]:
    env = invocation.env
    home, own, shared = env.get("HOME") or scan.workspace.home, env.get("CURL_HOME"), env.get("XDG_CONFIG_HOME")
    paths = [own and f"{own}/.curlrc", shared and f"{shared}/curlrc", shared and f"{shared}/.curlrc"]
    for path in filter(None, [*paths, f"{home}/.curlrc", f"{home}/.config/curlrc", f"{home}/_curlrc"]):
        if scan.workspace.exists(path, invocation.cwd):
            yield settings.text(scan, path, invocation.cwd)
            return


def _settings(scan: Scan, text: str) -> Iterator[tuple[str, str]]:
    rule = rules.shipped_rule("curl")
    for line in inputs.listed(scan, text):
        if rule and (found := _SETTING.match(line)):
            name, value = found[1], found[3] or re.sub(r"\\(.)", r"\1", found[2] or "")
            words = [_as_option(name), value] if is_known(name) else ["--url", derived(name)]
            yield from options.parse(words, rule.table).options


def _as_option(name: str) -> str:
    """In a file the dashes may be left out. Until version 8.10, long options had no letter case."""
    return name if name[0] == "-" and name[:2] != "--" else f"--{name.removeprefix('--').lower()}"


def _with_variables(scan: Scan, invocation: Invocation, arguments: Arguments) -> Arguments:
    """`--variable host=a --expand-url 'https://{{host}}/'`."""
    if not arguments.has("--variable"):
        return arguments
    values = {}
    for text in arguments.all("--variable"):
        name, kind, value = (*re.split(r"([=@])", text, maxsplit=1), "", "")[:3]
        value = inputs.read(scan, invocation, value).strip() if kind == "@" else value
        values[name.lstrip("%")] = (name.startswith("%") and invocation.env.get(name[1:])) or value or UNKNOWN

    def expanded(found: re.Match[str]) -> str:
        if found[2] in (None, ":trim"):
            return inputs.inserted(scan, values.get(found[1], ""))
        return OPAQUE if ":url" in found[2] else UNKNOWN

    given = [
        ("--" + name[9:], _VARIABLE.sub(expanded, value)) if name.startswith("--expand-") else (name, value)
        for name, value in arguments.options
    ]
    return Arguments(given, arguments.operands)


def _urls(scan: Scan, invocation: Invocation, arguments: Arguments, *, globs: bool) -> Iterator[str]:
    yield from (_VARIABLE.sub("", url) for url in arguments.all("--expand-url"))
    named = arguments.all("--url")
    # In `curl -u admin hunter2`, the word after the login is its password.
    rivals = named or [login for login in arguments.all("-u", "--user") if ":" not in login]
    for url in (*named, *strays.doubted(arguments.operands, rivals)):
        if url.startswith("@"):
            yield from inputs.listed(scan, inputs.read(scan, invocation, url[1:]))
        elif globs and ("{" in url or "[" in url):
            yield from _globbed(scan, url)
        else:
            yield url


def _globbed(scan: Scan, url: str) -> Iterator[str]:
    """From the left, for as long as the number of URLs allows; a glob beyond that is unknown text."""
    parts: list[list[str]] = []
    count = 1
    for at, part in enumerate(_GLOB.split(url)):
        choices = _choices(part) if at % 2 else [part]
        if count * len(choices) > MAX_ALTERNATIVES:
            choices = [OPAQUE if part[0] == "[" else UNKNOWN]
        count *= len(choices)
        parts.append(choices)
    scan.budget.step(math.ceil(count * (1 + len(url) / 64)))
    return map("".join, itertools.product(*parts))


def _choices(glob: str) -> list[str]:
    if glob[0] != "[":
        return glob[1:-1].split(",") if glob[0] == "{" else [glob[1]]
    first, last, *step = re.split("[-:]", glob[1:-1])
    number = int if first.isdecimal() else ord
    numbers = range(number(first), number(last) + 1, int(step[0]) if step else 1)[: MAX_ALTERNATIVES + 1]
    return [str(one).zfill(len(first)) if number is int else chr(one) for one in numbers] or [glob]


def _assumed_scheme(url: str, arguments: Arguments) -> str:
    label = url[:5].partition(".")[0].lower()
    guessed = label if label in _GUESSED_SCHEMES and url[len(label) :].startswith(".") else "http"
    return arguments.last("--proto-default") or guessed


def _report_proxies(
    scan: Scan, invocation: Invocation, arguments: Arguments, url: str, scheme: str, is_single: bool
) -> None:
    given, exempt = arguments.all(*_PROXIES), arguments.last("--noproxy")
    env = invocation.env if exempt is None else invocation.env.changed({"no_proxy": exempt, "NO_PROXY": None})
    if not given or not is_single:
        proxies.report(scan, env, url, scheme=scheme, port=1080, unread=("HTTP_PROXY",))
    if given := [*(given[-1:] if is_single else given), *arguments.all("--preproxy")]:
        is_exempt = is_single and proxies.exempts(env.first("no_proxy", "NO_PROXY") or "", url, scheme)
        if not is_exempt:
            for proxy in filter(None, given):
                scan.url(proxy, scheme="http", port=443 if proxy.startswith("https:") else 1080, reader=UrlReader.RFC)


def _report_detours(scan: Scan, routing: Arguments, target: Destination | None) -> None:
    """After a redirect or another detour, an entry for any host may apply."""
    may_move = routing.has("-L", "--location", "--location-trusted", "--doh-url", *_PROXIES)
    moves = routing.all("--connect-to")
    own_host, own_port = (target.host, target.port) if target else ("", None)
    for text in moves:
        host, port, rest = _fields(text, 2)
        if may_move or _applies(host, port, target):
            new_host, new_port = _fields(rest, 1)
            scan.host(new_host or host or own_host, new_port or port or own_port)
    for text in routing.all("--resolve"):
        host, port, addresses = _fields(text.removeprefix("+"), 2)
        if may_move or moves or _applies(host, port, target):
            scan.host(addresses, port)


def _applies(host: str, port: str, target: Destination | None) -> bool:
    if target is None or not is_known(host + port):
        return True
    is_same_port = not port or not target.port or endpoints.read_port(port) == target.port
    return is_same_port and (host in ("", "*") or hosts.canonical_host(host) == target.host)


def _fields(text: str, count: int) -> list[str]:
    """Split at the first `count` colons that are outside the brackets of an IPv6 address."""
    if found := _ADDRESS_PART.match(text) if count else None:
        return [found[1], *_fields(text[found.end() :], count - 1)]
    return [text, *["" if is_known(text) else derived(text)] * count]


def _save(scan: Scan, invocation: Invocation, arguments: Arguments, urls: list[str]) -> str:
    if not arguments.has(*_WRITES_ELSEWHERE) and "file:" not in "".join(urls):
        return DOWNLOADED * len(urls)
    saves = [option for option in arguments.options if option[0] in _SAVES]
    spare = ("-O", "") if arguments.has("--remote-name-all") else ("-o", "-")
    folder, printed, uploads = arguments.last("--output-dir") or "", [], arguments.has(*_UPLOAD)
    for url, (option, path) in zip(urls, itertools.chain(saves, itertools.repeat(spare)), strict=False):
        is_local = url.startswith("file:///") and not uploads
        text = scan.workspace.data(url[7:], invocation.cwd) if is_local else DOWNLOADED
        if url.startswith("file://") and not is_local:
            scan.workspace.write(url[7:], invocation.cwd, UNKNOWN)
        path = file_name(url) if option in ("-O", "--remote-name") else path
        if path in ("-", "/dev/stdout"):
            printed.append(text)
        else:
            scan.workspace.write(os.path.join(folder, path), invocation.cwd, text)
    for path in arguments.all(*_ALSO_WRITES):
        if path != "-":
            scan.workspace.write(path, invocation.cwd, DOWNLOADED)
    return "".join(printed) + (DOWNLOADED if arguments.has("-w", "--write-out", "-D", "--dump-header") else "")
