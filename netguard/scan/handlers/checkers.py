"""Tools for source code that fetch their rules, plugins or a database, or that follow its links."""

import re

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import images
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.values import UNKNOWN, is_known

_IN_SEMGREP_REGISTRY = re.compile(r"[prs]/.*|auto|r2c|policy|code|secrets|supply-chain")
_BUF_MODULE = re.compile(r"([\w-]+\.[\w.-]+(?::\d+)?)/[^/]+/")
_TRIVY_DATABASE = "mirror.gcr.io/aquasec/trivy-db,ghcr.io/aquasecurity/trivy-db"
_TRIVY_CHECKS = "mirror.gcr.io/aquasec/trivy-checks"


def _is_on(arguments: Arguments, *spellings: str) -> bool:
    """For a switch that may be written `--offline=false`."""
    return arguments.last(*spellings) in ("", "true")


def lychee(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    saved = settings.load(scan, arguments.last("-c", "--config") or "lychee.toml", invocation.cwd, formats.as_toml)
    is_offline = _is_on(arguments, "--offline") if arguments.has("--offline") else settings.dig(saved, "offline")
    if is_offline is True or _is_on(arguments, "--dump", "--dump-inputs"):
        return UNKNOWN
    return reach.unknown(scan)


def dprint(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It downloads its plugins the first time."""
    names = ("dprint.json", "dprint.jsonc", ".dprint.json", ".dprint.jsonc")
    path = arguments.last("-c", "--config") or settings.nearest(scan, invocation.cwd, *names)
    if path and not scan.workspace.exists("~/.cache/dprint", invocation.cwd):
        config = settings.load(scan, path, invocation.cwd, formats.as_json)
        for place in (*settings.strings(config, "extends"), *settings.strings(config, "plugins")):
            reach.written_url(scan, place)
    return UNKNOWN


def _reach_buf_module(scan: Scan, invocation: Invocation, name: str) -> None:
    if found := _BUF_MODULE.match(name):
        reach.url(scan, invocation, f"https://{found[1]}")


def buf_build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """It downloads the modules that the schema depends on, and an input that is a module's name."""
    dependencies = settings.strings(settings.load(scan, "buf.yaml", invocation.cwd, formats.as_yaml), "deps")
    named = [*arguments.operands[:1], *arguments.all("--against")]
    for name in dependencies + [one for one in named if not scan.workspace.exists(one, invocation.cwd)]:
        _reach_buf_module(scan, invocation, name)
        reach.written_url(scan, name)
    return UNKNOWN


def buf_generate(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """A remote plugin is sent the schema. One with the key `plugin` is remote if its name starts with a host."""
    template = settings.load(scan, arguments.last("--template") or "buf.gen.yaml", invocation.cwd, formats.as_yaml)
    for entry in (*settings.items(template, "plugins"), *settings.items(template, "inputs")):
        name = settings.string(entry, "remote") or settings.string(entry, "plugin") or settings.string(entry, "module")
        _reach_buf_module(scan, invocation, name)
    return buf_build(scan, invocation, arguments)


def semgrep(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """With neither rules nor a pattern, it asks its registry which rules suit the project."""
    rules = arguments.all("-c", "-f", "--config") or (invocation.env.get("SEMGREP_RULES") or "").split()
    if not rules and not arguments.has("-e", "--pattern", "--test"):
        rules = ["auto"]
    for place in rules:
        if "://" in place:
            reach.url(scan, invocation, place)
        elif _IN_SEMGREP_REGISTRY.fullmatch(place) or not is_known(place[:1]):
            server = invocation.env.first("SEMGREP_URL", "SEMGREP_APP_URL")
            reach.url(scan, invocation, server or "https://semgrep.dev")
    return UNKNOWN


def _trivy_setting(invocation: Invocation, arguments: Arguments, option: str) -> str:
    """Each of trivy's options is also a variable. A switch that is given reads as `true`."""
    if arguments.has(option):
        return ",".join(value or "true" for value in arguments.all(option))
    return invocation.env.get("TRIVY_" + option.removeprefix("--").upper().replace("-", "_")) or ""


def _trivy_download(scan: Scan, invocation: Invocation, repositories: str) -> None:
    with scan.directed(Access.READ):
        for repository in repositories.split(","):
            images.reach_image(scan, invocation, repository)


def trivy_config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if _trivy_setting(invocation, arguments, "--skip-check-update") != "true":
        own = _trivy_setting(invocation, arguments, "--checks-bundle-repository")
        _trivy_download(scan, invocation, own or _TRIVY_CHECKS)
    return UNKNOWN


def trivy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """`--offline-scan` only stops the look-ups of Java dependencies. The database is still brought up to date."""
    scanners = _trivy_setting(invocation, arguments, "--scanners") or "vuln"
    skips_update = "true" in [_trivy_setting(invocation, arguments, f"--skip-{end}") for end in ("db-update", "update")]
    if server := _trivy_setting(invocation, arguments, "--server"):
        reach.url(scan, invocation, server)
    elif not skips_update and ("vuln" in scanners or not is_known(scanners)):
        _trivy_download(scan, invocation, _trivy_setting(invocation, arguments, "--db-repository") or _TRIVY_DATABASE)
    if "config" in scanners:
        trivy_config(scan, invocation, arguments)
    return UNKNOWN


def trivy_image(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    trivy(scan, invocation, arguments)
    return images.every(scan, invocation, Arguments([], arguments.operands[:1]))
