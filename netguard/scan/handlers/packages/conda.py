"""conda, mamba, micromamba and pixi."""

import os

from msgspec.structs import replace

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, pip, pyproject, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN, is_open


class _Added(dict[str, list[Setting]]):
    """By key, what `conda config` has set earlier in the call."""


class _Condarc:
    """Lists add up over all files; of other values the last one counts."""

    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
        self._scan, self._invocation = scan, invocation
        paths = _files(scan, invocation) + arguments.all("--rc-file")
        loaded = [(settings.load(scan, path, invocation.cwd, formats.as_yaml), path) for path in paths]
        self._files = [(data, os.path.basename(path)) for data, path in loaded if data]

    def all(self, *keys: str) -> list[Setting]:
        found = [
            Setting(settings.expand(value, self._invocation), via)
            for data, via in self._files
            for value in settings.strings(data, *keys)
        ]
        if len(keys) > 1:
            return found
        from_variable = (self._invocation.env.get(f"CONDA_{keys[0].upper()}") or "").split(",")
        found += [Setting(value) for value in from_variable if value]
        return found + self._scan.state(_Added).get(keys[0], [])

    def places(self, name: str) -> list[Setting]:
        """The URLs of a channel. An empty one stands for the registry."""
        if "://" in name or is_open(name[:1]):
            return [Setting(name)]
        if name in ("nodefaults", "local") or name.startswith(("/", ".", "~")):
            return []
        members = self.all("default_channels") if name == "defaults" else self.all("custom_multichannels", name)
        if members:
            return [place for member in members for place in self._plain_places(member)]
        return [Setting("")] if name == "defaults" else self._plain_places(Setting(name))

    def _plain_places(self, channel: Setting) -> list[Setting]:
        if "://" in channel.value:
            return [channel]
        name = channel.value.partition("/")[0]
        own = self.all("mirrored_channels", name) + self.all("custom_channels", name)[-1:]
        return own or self.all("channel_alias")[-1:] or [Setting("")]


def _files(scan: Scan, invocation: Invocation) -> list[str]:
    """From the weakest. The system's are left out: `registry:conda` stands for their channels."""
    env = invocation.env
    folders = [settings.user_file(invocation, "conda"), "~/.config/conda", "~/.conda"]
    paths = [path for folder in dict.fromkeys(folders) for path in _files_in(scan, invocation, folder)]
    paths += ["~/.condarc", "~/.mambarc"] if "mamba" in invocation.argv[0] else ["~/.condarc"]
    if prefix := env.first("CONDA_PREFIX"):
        paths += _files_in(scan, invocation, prefix)
    return paths + list(filter(None, (env.first("CONDARC"), env.first("MAMBARC"))))


def _files_in(scan: Scan, invocation: Invocation, folder: str) -> list[str]:
    folder = scan.workspace.resolve(folder, invocation.cwd)
    return [f"{folder}/.condarc", f"{folder}/condarc", *settings.matching(scan, f"{folder}/condarc.d/*.y*ml", "/")]


def _reach_channels(
    scan: Scan, invocation: Invocation, arguments: Arguments, given: list[Setting], alone: bool
) -> None:
    config = _Condarc(scan, invocation, arguments)
    configured = [] if alone else config.all("channels") + config.all("channel") or [Setting("defaults")]
    for name, via in given + configured:
        for place in config.places(name):
            sources.index(scan, invocation, "conda", Setting(place.value, place.via or via))
    for proxy in config.all("proxy_servers"):
        reach.proxy(scan, *proxy)


def install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    channels = [Setting(name) for name in arguments.all("-c", "--channel")]
    channels += [Setting(spec.rpartition("::")[0]) for spec in arguments.operands if "::" in spec]
    archives = [spec for spec in arguments.operands if "://" in spec and "::" not in spec]
    alone = arguments.has("--override-channels") or (bool(archives) and archives == arguments.operands)
    for path in arguments.all("-f", "--file"):
        if "://" in path:
            archives.append(path)
        elif path.endswith(("-lock.yml", "-lock.yaml")):
            locks.report(scan, invocation, "conda", invocation.cwd, path)
        elif path.endswith((".yml", ".yaml")):
            listed = _read_environment(scan, invocation, path)
            channels += listed
            alone |= any(channel.value == "nodefaults" for channel in listed)
        else:
            archives += _explicit_urls(settings.text(scan, path, invocation.cwd))
    for url in archives:
        reach.url(scan, invocation, url)
    _reach_channels(scan, invocation, arguments, channels, alone)
    return UNKNOWN


def _explicit_urls(content: str) -> list[str]:
    return [word for word in content.split() if word.startswith("http")]


def _read_environment(scan: Scan, invocation: Invocation, path: str) -> list[Setting]:
    environment = settings.load(scan, path, invocation.cwd, formats.as_yaml)
    lines = [line for entry in settings.items(environment, "dependencies") for line in settings.strings(entry, "pip")]
    if lines:
        pip.install(scan, replace(invocation, stdin="\n".join(lines)), Arguments([("-r", "-")], []))
    return [Setting(name, os.path.basename(path)) for name in settings.strings(environment, "channels")]


def environment(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    files = [] if arguments.has("-f", "--file") else [("-f", "environment.yml")]
    return install(scan, invocation, replace(arguments, options=arguments.options + files))


def config(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = [word for word in arguments.operands if word not in ("append", "prepend", "set")]
    if len(words) == 2 and not arguments.has("--remove"):
        scan.state(_Added).setdefault(words[0], []).append(Setting(words[1]))
    return UNKNOWN


def pixi(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    manifest = settings.load(scan, "pixi.toml", invocation.cwd, formats.as_toml)
    channels = _pixi_channels(manifest) + [Setting(name) for name in arguments.all("-c", "--channel")]
    _reach_channels(scan, invocation, arguments, channels or [Setting("conda-forge")], alone=True)
    if not arguments.has("-g", "--global") and "global" not in invocation.argv[:2]:
        locks.report(scan, invocation, "pixi", invocation.cwd)
    if arguments.has("--pypi") or settings.dig(manifest, "pypi-dependencies"):
        sources.index(scan, invocation, "pypi", settings.string(manifest, "pypi-options", "index-url"))
    return UNKNOWN


def pixi_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _fill_environment(scan, invocation, arguments)
    return pyproject.task_run(scan, invocation, arguments)


def pixi_hook(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    _fill_environment(scan, invocation, arguments)
    return launch.SHELL_SETUP


def _fill_environment(scan: Scan, invocation: Invocation, arguments: Arguments) -> None:
    """pixi installs an environment when it is first used. The lock file is left out, as it lists the others too."""
    name = arguments.last("-e", "--environment") or "default"
    path = settings.nearest(scan, invocation.cwd, "pixi.toml")
    if not path or arguments.has("--as-is", "--no-install"):
        return
    if not scan.workspace.exists(f".pixi/envs/{name}", os.path.dirname(path)):
        channels = _pixi_channels(settings.load(scan, path, "/", formats.as_toml))
        _reach_channels(scan, invocation, arguments, channels, alone=True)


def _pixi_channels(manifest: object) -> list[Setting]:
    names = settings.strings(manifest, "workspace", "channels") + settings.strings(manifest, "project", "channels")
    return [Setting(name, "pixi.toml") for name in names]


def info(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    program = invocation.env.first("CONDA_EXE")
    return os.path.dirname(os.path.dirname(program)) + "\n" if program and arguments.has("--base") else UNKNOWN
