"""The go command: GOPROXY, and the modules that bypass it."""

import fnmatch
import os
import re

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import UNKNOWN, is_known

_REQUIRED = re.compile(
    r"^[ \t]*+(?:require[ \t]++|[^=\n]*+=>[ \t]*+)?([\w-]+\.[\w.-]+(?:/\S*)?)[ \t]+v\d\S*[ \t]*(?://.*)?$", re.M
)
_REPLACED = re.compile(r"^[ \t]*+(?:replace[ \t]++)?(\S++)(?:[ \t]++v\S++)?[ \t]++=>", re.M)
_MODULE = re.compile(r"[\w-]+\.[\w.-]+/|[\w.-]+@")
_MAJOR_VERSION = re.compile(r"/v\d+$")
_OWN_TOOLS = frozenset(
    "addr2line asm buildid cgo compile covdata cover doc fix link nm objdump pack pprof test2json trace vet".split()
)
_DEFAULTS = {"GOPROXY": "https://proxy.golang.org,direct", "GOPRIVATE": "", "GOFLAGS": "", "GOBIN": ""}


def _variable(scan: Scan, invocation: Invocation, name: str) -> str:
    saved = settings.text(scan, settings.user_file(invocation, "go/env"), invocation.cwd)
    return invocation.env.first(name) or inputs.pairs(saved.splitlines()).get(name, "")


def _reach(scan: Scan, invocation: Invocation, modules: list[str]) -> str:
    """An empty name stands for a module that is not known."""
    private = (_variable(scan, invocation, "GONOPROXY") or _variable(scan, invocation, "GOPRIVATE")).split(",")
    proxies = [entry for entry in re.split("[,|]", _variable(scan, invocation, "GOPROXY")) if entry]
    needs_proxy = False
    for module in modules:
        is_private = any(
            fnmatch.fnmatchcase(f"{module}/", f"{pattern.rstrip('/')}/*") for pattern in private if pattern
        )
        if is_private or proxies[:1] == ["direct"]:
            reach.url(scan, invocation, f"https://{module or UNKNOWN}")
        else:
            needs_proxy = True
    if needs_proxy:
        _reach_proxies(scan, invocation, proxies)
    return UNKNOWN


def _reach_proxies(scan: Scan, invocation: Invocation, proxies: list[str]) -> None:
    if not proxies:
        reach.registry(scan, invocation, "go")
    for proxy in proxies:
        if proxy in ("off", "direct"):
            break
        reach.url(scan, invocation, proxy if "://" in proxy else f"https://{proxy}")


def _required(scan: Scan, invocation: Invocation) -> list[str]:
    if sources.is_unread(scan, invocation, "go.mod"):
        return [""]
    path = settings.nearest(scan, invocation.cwd, "go.mod")
    content = settings.text(scan, path, invocation.cwd) if path else ""
    replaced = set(_REPLACED.findall(content))
    return [module for module in _REQUIRED.findall(content) if module not in replaced]


def _named(arguments: Arguments) -> list[str]:
    return [word.partition("@")[0] for word in arguments.operands if _MODULE.match(word)]


def fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.in_folder(scan, invocation, arguments.last("-C"))
    return _reach(scan, invocation, _named(arguments) or _required(scan, invocation) or [""])


def build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A build fetches only if the module requires others and has not vendored them."""
    invocation = launch.in_folder(scan, invocation, arguments.last("-C"))
    if any("@" in word for word in arguments.operands) or arguments.has("-u", "-versions"):
        return fetch(scan, invocation, Arguments([], arguments.operands))
    folder = os.path.dirname(settings.nearest(scan, invocation.cwd, "go.mod") or "")
    mode = arguments.last("-mod") or inputs.pairs((invocation.env.get("GOFLAGS") or "").split()).get("-mod")
    if mode == "vendor" or (
        not mode and scan.workspace.exists(os.path.join(folder, "vendor/modules.txt"), invocation.cwd)
    ):
        return UNKNOWN
    return _reach(scan, invocation, _required(scan, invocation))


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    build(scan, invocation, replace(arguments, operands=arguments.operands[:1]))
    package, *words = arguments.operands or [""]
    # `go run github.com/bufbuild/buf/cmd/buf@v1 generate` starts that tool. A local package's name says nothing.
    is_published = is_known(package) and _MODULE.match(package) and "@" in package
    return launch.program(scan, invocation, [_program_name(package) if is_published else "go-program", *words])


def tool(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A tool that go.mod declares is built first. It may be named by its whole path."""
    if not arguments.operands or arguments.has("-n"):
        return UNKNOWN
    name, *words = arguments.operands
    if name in _OWN_TOOLS:
        for word in words:
            reach.written_url(scan, word)
        return UNKNOWN
    build(scan, invocation, replace(arguments, operands=[]))
    return launch.program(scan, invocation, [_program_name(name), *words])


def _program_name(package: str) -> str:
    name = _MAJOR_VERSION.sub("", package.partition("@")[0]).rpartition("/")[2]
    return "go-program" if name == "cmd" else name  # Go's usual folder, and not the shell of Windows


def env(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if arguments.has("-w"):
        lines = "".join(f"\n{word}\n" for word in arguments.operands)
        scan.workspace.write(settings.user_file(invocation, "go/env"), invocation.cwd, lines, append=True)
    elif len(arguments.operands) == 1 and not arguments.options:
        defaults = {**_DEFAULTS, "GOPATH": f"{scan.workspace.home}/go"}
        if (name := arguments.operands[0]) in defaults:
            return (_variable(scan, invocation, name) or defaults[name]) + "\n"
    return UNKNOWN
