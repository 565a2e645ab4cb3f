"""RubyGems and Bundler."""

import os
import re
from dataclasses import dataclass, field

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.values import UNKNOWN

_PLACE = re.compile(r"""\b(source|git|github)(?::[ \t]*|[ \t]*=>[ \t]*|[ \t(]+)(?:["']([^"'\n]*)["']|(ENV\b))""")
_COMMENT = re.compile(r"(?:^|[ \t])#(?!\{).*", re.M)


@dataclass
class _Added:
    """What `gem sources --add` and `bundle config` set earlier in the call."""

    sources: list[str] = field(default_factory=list)
    mirrors: dict[str, str] = field(default_factory=dict)


def _reach(scan: Scan, invocation: Invocation, url: str, via: str | None = None) -> None:
    if url.partition("://")[2].rstrip("/") == "rubygems.org":
        reach.registry(scan, invocation, "rubygems", via)
    else:
        reach.url(scan, invocation, url, via)


def gem_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = arguments.all("-s", "--source")
    saved = settings.strings(settings.load(scan, "~/.gemrc", invocation.cwd, formats.as_yaml), ":sources")
    if not arguments.has("--clear-sources"):
        given += saved + scan.state(_Added).sources
    for url in given:
        _reach(scan, invocation, url)
    if not saved and not arguments.has("--clear-sources"):
        reach.registry(scan, invocation, "rubygems")
    reach.proxy(scan, arguments.last("-p", "--http-proxy"))
    return UNKNOWN


def gem_list(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return gem_install(scan, invocation, arguments) if arguments.has("-r", "--remote", "-b", "--both") else UNKNOWN


def gem_sources(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for url in arguments.all("-a", "--add"):
        scan.state(_Added).sources.append(url)
        _reach(scan, invocation, url)
    return UNKNOWN


def bundle_config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = [word for word in arguments.operands if word != "set"]
    if len(words) == 2 and words[0].startswith("mirror."):
        scan.state(_Added).mirrors[words[0].removeprefix("mirror.").rstrip("/")] = words[1]
    return UNKNOWN


def _mirrors(scan: Scan, invocation: Invocation) -> dict[str, str]:
    mirrors = {}
    for path in ("~/.bundle/config", ".bundle/config"):
        for key, url in settings.table(settings.load(scan, path, invocation.cwd, formats.as_yaml)).items():
            if key.startswith("BUNDLE_MIRROR__"):
                mirrors[key.removeprefix("BUNDLE_MIRROR__").replace("__", ".").lower().rstrip("/")] = str(url)
    return mirrors | scan.state(_Added).mirrors


def bundle_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    named = arguments.last("--gemfile") or invocation.env.first("BUNDLE_GEMFILE")
    path = named or settings.nearest(scan, invocation.cwd, "Gemfile", "gems.rb") or "Gemfile"
    places = _PLACE.findall(_COMMENT.sub("", settings.text(scan, path, invocation.cwd)))
    places = places or [("source", "https://rubygems.org", "")]
    places += [(kind, url, "") for kind in ("source", "git", "github") for url in arguments.all(f"--{kind}")]
    mirrors = _mirrors(scan, invocation)
    via = scan.workspace.short_name(path, invocation.cwd)
    for kind, written, computed in places:
        url = UNKNOWN if computed else re.sub(r"#\{.*", UNKNOWN, written)
        if kind == "source":
            _reach(scan, invocation, mirrors.get(url.rstrip("/")) or mirrors.get("all") or url, via)
        else:
            transport.reach_url(scan, invocation, f"https://github.com/{url}" if kind == "github" else url, via)
    lock = f"{os.path.basename(named)}.lock" if named else None
    locks.report(scan, invocation, "bundler", os.path.dirname(scan.workspace.resolve(path, invocation.cwd)), lock)
    return UNKNOWN


def bare_bundle(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return UNKNOWN if arguments.operands else bundle_install(scan, invocation, arguments)


def gem_push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return sources.index(
        scan, invocation, "rubygems", arguments.last("--host") or invocation.env.first("RUBYGEMS_HOST")
    )
