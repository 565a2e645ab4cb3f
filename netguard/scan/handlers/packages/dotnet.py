"""dotnet and nuget: package sources in options and in NuGet.Config."""

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN

_NAMES = ("nuget.config", "NuGet.config", "NuGet.Config")
_DEFAULT = "https://api.nuget.org/v3/index.json"


class _AddedSources(dict[str, Setting]):
    """By name, those that the call has added so far."""


def _sources(scan: Scan, invocation: Invocation, arguments: Arguments) -> dict[str, Setting]:
    named = arguments.last("--configfile", "-ConfigFile")
    found = {} if named else {"nuget.org": Setting(_DEFAULT)}
    nearby = [f"{folder}/{name}" for folder in settings.upwards(invocation.cwd) for name in _NAMES]
    paths = [named] if named else ["~/.nuget/NuGet/NuGet.Config", *reversed(nearby)]
    for path in paths:
        config = settings.load(scan, path, invocation.cwd, formats.as_xml)
        if isinstance(config, dict):
            continue
        for entry in config.findall("packageSources/*"):
            if entry.tag == "clear":
                found.clear()
            elif entry.tag == "add":
                found[entry.get("key", "")] = settings.setting(scan, entry.get("value", ""), path)
        for entry in config.findall("disabledPackageSources/add[@value='true']"):
            found.pop(entry.get("key", ""), None)
    return found | scan.state(_AddedSources)


def restore(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    known = _sources(scan, invocation, arguments)
    given = [known.get(name) or Setting(name) for name in arguments.all("-s", "--source", "-Source", "-source", "-src")]
    for url, via in (given or list(known.values())) + [Setting(url) for url in arguments.all("--add-source")]:
        if url == _DEFAULT:
            reach.registry(scan, invocation, "nuget", via)
        else:
            reach.url(scan, invocation, url, via)
    return UNKNOWN


def list_packages(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    asks_sources = arguments.has("--outdated", "--vulnerable", "--deprecated")
    return restore(scan, invocation, arguments) if asks_sources else UNKNOWN


def add_source(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for url in arguments.operands[:1] or arguments.all("-Source"):
        scan.state(_AddedSources)[arguments.last("-n", "--name", "-Name") or url] = Setting(url)
    return UNKNOWN
