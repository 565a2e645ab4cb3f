"""conda, mamba, micromamba and pixi."""

import os

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import pip, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN, is_open


def _configured(scan: Scan, invocation: Invocation) -> dict[str, list[Setting]]:
    found: dict[str, list[Setting]] = {"channels": [], "default_channels": [], "channel_alias": []}
    for path in filter(None, ("~/.condarc", "~/.mambarc", invocation.env.first("CONDARC"))):
        config = settings.load(scan, path, invocation.cwd, formats.as_yaml)
        for key, values in found.items():
            values += [Setting(value, os.path.basename(path)) for value in settings.strings(config, key)]
    for key, values in found.items():
        values += [Setting(value) for value in (invocation.env.get(f"CONDA_{key.upper()}") or "").split(",") if value]
        values += scan.memo.get(f"conda {key}", [])
    return found


def _reach_channels(scan: Scan, invocation: Invocation, given: list[Setting], *, alone: bool) -> None:
    config = _configured(scan, invocation)
    for name, via in given + ([] if alone else config["channels"] or [Setting("defaults")]):
        if "://" in name or is_open(name[:1]):
            reach.url(scan, invocation, name, via)
        elif name != "nodefaults" and name != "local" and not name.startswith(("/", ".")):
            places = config["default_channels"] if name == "defaults" else config["channel_alias"][-1:]
            for place in places or [Setting("")]:
                sources.index(scan, invocation, "conda", place)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    channels = [Setting(name) for name in arguments.all("-c", "--channel")]
    channels += [Setting(spec.rpartition("::")[0]) for spec in arguments.operands if "::" in spec]
    archives = [spec for spec in arguments.operands if "://" in spec and "::" not in spec]
    alone = arguments.has("--override-channels") or (bool(archives) and archives == arguments.operands)
    for path in arguments.all("-f", "--file"):
        if "://" in path:
            archives.append(path)
        elif path.endswith((".yml", ".yaml")):
            listed = _read_environment(scan, invocation, path)
            channels += listed
            alone |= any(channel.value == "nodefaults" for channel in listed)
        else:
            archives += [line for line in settings.text(scan, path, invocation.cwd).split() if line.startswith("http")]
    for url in archives:
        reach.url(scan, invocation, url)
    _reach_channels(scan, invocation, channels, alone=alone)
    return UNKNOWN


def _read_environment(scan: Scan, invocation: Invocation, path: str) -> list[Setting]:
    environment = settings.load(scan, path, invocation.cwd, formats.as_yaml)
    lines = [line for entry in settings.items(environment, "dependencies") for line in settings.strings(entry, "pip")]
    if lines:
        pip.install(scan, invocation._replace(stdin="\n".join(lines)), Arguments([("-r", "-")], []))
    return [Setting(name, os.path.basename(path)) for name in settings.strings(environment, "channels")]


def environment(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    files = [] if arguments.has("-f", "--file") else [("-f", "environment.yml")]
    return install(scan, invocation, arguments._replace(options=arguments.options + files))


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = [word for word in arguments.operands if word not in ("append", "prepend", "set")]
    if len(words) == 2 and not arguments.has("--remove"):
        scan.memo.setdefault(f"conda {words[0]}", []).append(Setting(words[1]))
    return UNKNOWN


def pixi(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    manifest = settings.load(scan, "pixi.toml", invocation.cwd, formats.as_toml)
    names = settings.strings(manifest, "workspace", "channels") + settings.strings(manifest, "project", "channels")
    channels = [Setting(name, "pixi.toml") for name in names] + [
        Setting(name) for name in arguments.all("-c", "--channel")
    ]
    _reach_channels(scan, invocation, channels or [Setting("conda-forge")], alone=True)
    if arguments.has("--pypi") or settings.dig(manifest, "pypi-dependencies"):
        sources.index(scan, invocation, "pypi", settings.string(manifest, "pypi-options", "index-url"))
    return UNKNOWN


def info(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    program = invocation.env.first("CONDA_EXE")
    return os.path.dirname(os.path.dirname(program)) + "\n" if program and arguments.has("--base") else UNKNOWN
