"""Repositories and stores that a git repository points to: submodules and large files."""

import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from netguard.scan.driver import Scan
from netguard.scan.handlers.vcs import gitconfig, transport
from netguard.scan.handlers.vcs.gitconfig import Config
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import launch, notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import UNKNOWN


def _submodules(scan: Scan, invocation: Invocation, config: Config) -> Iterator[tuple[str, Setting]]:
    """Each one's folder and URL. The repository's settings override `.gitmodules`."""
    top = config.repository.top if config.repository else invocation.cwd
    file = os.path.join(top, ".gitmodules")
    listed = dict(settings.load(scan, file, top, gitconfig.parse))
    for key, url in listed.items():
        if key.startswith("submodule.") and key.endswith(".url"):
            folder = scan.workspace.resolve(listed.get(key.removesuffix("url") + "path", key[10:-4]), top)
            yield folder, config.last(key) or settings.setting(scan, url, file)


def _reach(scan: Scan, invocation: Invocation, config: Config, url: Setting, *, push: bool = False) -> None:
    if not url.value.startswith(("./", "../")):
        transport.connect(scan, invocation, config, transport.rewrite(config, url) or url, push=push)
        return
    for base in transport.remote_urls(scan, config, transport.default_remotes(config)[0]):
        whole, rest = base.value.rstrip("/"), url.value.removeprefix("./")
        while rest.startswith("../"):  # enough of these climb past the host
            whole, rest = whole[: max(whole.rfind("/"), whole.rfind(":") + 1, 0)], rest[3:]
        joined = whole + rest if whole.endswith(":") else f"{whole}/{rest}"
        transport.connect(scan, invocation, config, Setting(joined, url.via), push=push)


def reach_all(
    scan: Scan, invocation: Invocation, config: Config, *, recursive: bool, only: Sequence[str] = (), push: bool = False
) -> None:
    chosen = tuple(os.path.join(scan.workspace.resolve(path, invocation.cwd), "") for path in only)
    for folder, url in _submodules(scan, invocation, config):
        if not chosen or f"{folder}/".startswith(chosen) or UNKNOWN in "".join(chosen):
            _reach(scan, invocation, config, url, push=push)
            if recursive and scan.workspace.exists(".git", folder) and notes.is_first(scan, "submodule", folder):
                inner = replace(invocation, cwd=folder)
                reach_all(scan, inner, Config(scan, inner), recursive=True, push=push)


def update(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    config = Config(scan, invocation)
    reach_all(scan, invocation, config, recursive=arguments.has("--recursive"), only=arguments.operands)
    has_list = scan.workspace.exists(".gitmodules", invocation.cwd)
    return UNKNOWN if config.repository or has_list else reach.unknown(scan)


def add(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for url in arguments.operands[:1]:
        _reach(scan, invocation, Config(scan, invocation), Setting(url))
    return UNKNOWN


def set_url(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2 and (repository := gitconfig.find_repository(scan, invocation)):
        gitconfig.assign(scan, repository.config_file, f"submodule.{arguments.operands[0]}.url", arguments.operands[1])
    return UNKNOWN


def foreach(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if not arguments.operands:
        return UNKNOWN
    config = Config(scan, invocation)
    found = list(_submodules(scan, invocation, config)) or [(invocation.cwd, Setting(""))]
    for folder, url in found:
        inner = replace(invocation, cwd=folder)
        if url.value and not scan.workspace.exists(".git", folder):  # an earlier command may have cloned it
            origin = url.value if ":" in url.value else config.get("remote.origin.url")
            inner = gitconfig.with_settings(inner, [f"remote.origin.url={origin}"])
            inner = launch.with_variables(inner, {"GIT_DIR": f"{folder}/.git"})
        variables = dict.fromkeys(("name", "sm_path", "path", "displaypath"), os.path.relpath(folder, invocation.cwd))
        launch.shell(scan, launch.with_variables(inner, variables), arguments.operands[0], arguments.operands[1:])
    return UNKNOWN


def _large_files(scan: Scan, invocation: Invocation, name: str | None, *, push: bool) -> str:
    config = Config(scan, invocation)
    name = name or transport.default_remotes(config, push=push)[0]
    keys = ["lfs.pushurl", f"remote.{name}.lfspushurl"] if push else []
    keys += ["lfs.url", f"remote.{name}.lfsurl"]
    if not config.last(*keys) and config.repository:
        config.read(os.path.join(config.repository.top, ".lfsconfig"))
    if url := config.last(*keys):
        transport.connect(scan, invocation, config, transport.rewrite(config, url) or url, push=push)
    else:
        transport.reach_remote(scan, invocation, config, name, push=push)
    return UNKNOWN


def lfs_fetch(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _large_files(scan, invocation, next(iter(arguments.operands), None), push=False)


def lfs_push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _large_files(scan, invocation, next(iter(arguments.operands), None), push=True)


def lfs_lock(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _large_files(scan, invocation, arguments.last("-r", "--remote"), push=True)
