"""What the handlers of configured programs share: reporting an endpoint, and starting a program or a shell."""

from collections.abc import Iterable, Sequence

from netguard.model import REGISTRY_PREFIX, Destination
from netguard.scan import formats, options, proxies
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.rules import Rules
from netguard.scan.values import DOWNLOADED, UNKNOWN


def url(scan: Scan, invocation: Invocation, text: str, via: str | None = None, scheme: str | None = None) -> str:
    """A URL that a program fetches, through the proxy in its variables if there is one."""
    scan.url(text, scheme=scheme, via=via)
    if text.startswith("http") or (scheme and "://" not in text):
        proxies.report(scan, invocation.env, text, scheme=scheme)
    return DOWNLOADED


def registry(scan: Scan, invocation: Invocation, name: str, via: str | None = None) -> str:
    scan.report([Destination(REGISTRY_PREFIX + name)], via)
    for host in scan.registries.get(REGISTRY_PREFIX + name) or ["registry.invalid"]:
        proxies.report(scan, invocation.env, host, scheme="http" if name == "apt" else "https")
    return DOWNLOADED


def proxy(scan: Scan, text: str | None, via: str | None = None, port: int | None = None) -> None:
    if text and text.lower() not in ("null", "false", "none"):
        scan.url(text, scheme="http", port=port, via=via)


def run(scan: Scan, invocation: Invocation, argv: Sequence[str], via: str | None = None) -> str:
    if not argv:
        return UNKNOWN
    if via is None:
        return scan.run(invocation.running(*argv))
    return scan.nested("", lambda: scan.run(invocation.running(*argv)), via=via)


def shell(scan: Scan, invocation: Invocation, source: str, words: Sequence[str] = (), via: str | None = None) -> str:
    """`sh -c SOURCE`, with `words` added as further arguments of its last command."""
    source = f'{source.rstrip()} "$@"' if words else source
    return scan.code("bash", source, invocation.running("sh", *words), via=via)


def shell_setup(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A command whose output is routinely given to `eval`, and only defines functions and variables."""
    return "\n"


def parse_as(program: str, words: Sequence[str]) -> Arguments:
    """Read words with the options of a shipped rule."""
    rule = Rules().find(program)
    assert rule
    return options.parse(words, rule.table)


def split(text: str) -> list[str]:
    try:
        return formats.as_words(text)
    except ValueError:
        return text.split()


def pairs(assignments: Iterable[str]) -> dict[str, str]:
    return {name: value for name, equals, value in (word.partition("=") for word in assignments) if equals}


def with_variables(invocation: Invocation, variables: dict[str, str]) -> Invocation:
    return invocation._replace(env=invocation.env.changed(variables))


def is_first(scan: Scan, *key: object) -> bool:
    """Whether this scan meets `key` for the first time. It keeps files that name each other from looping."""
    seen = scan.memo.setdefault("seen", set())
    return key not in seen and not seen.add(key)
