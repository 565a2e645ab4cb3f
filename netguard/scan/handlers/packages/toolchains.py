"""`pyenv install` and its likes. A plain version comes from the language's own site, and a variant from anywhere."""

import re

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN

_PLAIN_VERSION = re.compile(r"\d+(?:\.\d+){0,2}(?:(?:a|b|rc)\d+)?t?(?::latest)?")


def pyenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _install(scan, invocation, arguments, "python", "https://www.python.org")


def rbenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    reach.url(scan, invocation, "https://github.com")  # for OpenSSL, where the machine's own does not fit
    return _install(scan, invocation, arguments, "ruby", "https://cache.ruby-lang.org")


def nodenv(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _install(scan, invocation, arguments, "node", "https://nodejs.org")


def _install(scan: Scan, invocation: Invocation, arguments: Arguments, language: str, site: str) -> str:
    versions = arguments.operands
    if not versions and (file := settings.nearest(scan, invocation.cwd, f".{language}-version")):
        versions = settings.text(scan, file, invocation.cwd).split()
    has_own_definitions = invocation.env.first(f"{language.upper()}_BUILD_DEFINITIONS")
    if has_own_definitions or not versions or not all(map(_PLAIN_VERSION.fullmatch, versions)):
        return reach.unknown(scan)
    if mirror := invocation.env.first(f"{language.upper()}_BUILD_MIRROR_URL"):
        reach.url(scan, invocation, mirror)
    reach.url(scan, invocation, site)  # it is tried when a mirror fails
    return DOWNLOADED


def envtest(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It downloads a Kubernetes server for tests. What it prints is its own: a folder, or a line that exports one."""
    if not arguments.has("-i", "--installed-only"):
        reach.url(scan, invocation, arguments.last("--index") or "https://raw.githubusercontent.com")
        reach.url(scan, invocation, "https://github.com")
    return launch.SHELL_SETUP if arguments.last("-p", "--print") == "env" else UNKNOWN
