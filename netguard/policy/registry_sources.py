"""Read the hosts of the default registries out of installed package managers and their system settings.

Nothing is run, and nothing is read from a project: whoever can write there could add a host to `registry:NAME`.
"""

import glob
import mmap
import os
import re
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from netguard import hosts
from netguard.policy import managed

_URL_HOST = re.compile(r"https?://(?:[^/@\s]*@)?([^/:\s\"',\]]+)")
_PIP_SOURCE = "pip/_internal/models/index.py"
_PIP_DEFAULT = re.compile(r'^PyPI = PackageIndex\(\s*"https://([^/"]+)/?",\s*file_storage_domain="([^"]+)"', re.M)
_PIP_SETTING = re.compile(r"^[ \t]*(?:(?:extra[-_])?index[-_])?url[ \t]*[=:](.*(?:\n[ \t]+http.*)*)", re.M)
_TWINE_DEFAULT = re.compile(r"^DEFAULT_REPOSITORY = (.*)", re.M)
_NPM_SOURCES = (
    "node_modules/@npmcli/config/lib/definitions/definitions.js",
    "../@npmcli/config/lib/definitions/definitions.js",  # Debian
    "lib/utils/config/definitions.js",  # npm 7 and 8
)
_NPM_LOCK_READERS = tuple(f"{top}/@npmcli/arborist/lib/shrinkwrap.js" for top in ("node_modules", ".."))
_NPM_DEFAULT = re.compile(r"""\(['"]registry['"],\s*\{\s*default:(.*)""")
_YARN_DEFAULT = re.compile(r"YARN_REGISTRY = ('https.*)")
_YARN_IN_NPM = re.compile(r"^const yarnRegRe = /\^https\?:\\/\\/([\w\\.-]+)\\//", re.M)
_YARN_IN_COREPACK = re.compile(r'url: ("https://[^/"]+)/yarn/-/yarn-')
_NPM_SETTING = re.compile(r"^[ \t]*registry[ \t]*=(.*)", re.M)
_APT_SOURCE = re.compile(r"^[ \t]*(?:deb(?:-src)?[ \t]+(?:\[[^\]\n]*\][ \t]*)?(\S+)|URIs:(.*))", re.M | re.I)
_CONDA_DEFAULT = re.compile(r"^DEFAULT_CHANNEL(?:_ALIAS|S_UNIX)\b[^=\n]*= (\([^)]*\)|.*)", re.M)
_CONDA_SETTING = re.compile(r"^(?:channels|default_channels|channel_alias):(.*(?:\n[ \t-].*)*)", re.M)
_HOMEBREW = ("/opt/homebrew", "/usr/local", "/usr/local/Homebrew", "/home/linuxbrew/.linuxbrew")


class Machine(NamedTuple):
    search_path: tuple[str, ...]
    home: str
    workspace: str
    root: str = "/"
    is_for_administrator: bool = False  # only files that no user can change count

    def is_trusted(self, path: str) -> bool:
        """Outside the workspace, any other checkout and any virtual environment, before and after following links."""
        spellings = {os.path.normpath(path), os.path.realpath(path)}
        if self.is_for_administrator:
            return all(map(self._is_administrators, spellings))
        return os.path.isabs(path) and not any(map(self._is_in_project, spellings))

    def _is_administrators(self, path: str) -> bool:
        """Whoever can write a folder above the file can replace it."""
        steps = [step for step in (Path(path), *Path(path).parents) if step.is_relative_to(self.root)]
        return bool(steps) and all(step.exists() and managed.is_administrators(step.stat()) for step in steps)

    def _is_in_project(self, path: str) -> bool:
        while path != (folder := os.path.dirname(path)):
            # Version managers such as pyenv and nvm are checkouts in a hidden folder of the home folder.
            holds_tools = path in (self.home, *_HOMEBREW) or path.startswith(os.path.join(self.home, "."))
            if path == self.workspace and not os.path.join(self.home, "").startswith(os.path.join(path, "")):
                return True
            if path.endswith("node_modules/.bin") or os.path.exists(f"{path}/pyvenv.cfg"):
                return True
            if not holds_tools and os.path.exists(f"{path}/.git"):
                return True
            path = folder
        return False

    def prefixes(self, *programs: str) -> Iterator[str]:
        """The folder above the one that holds each installed copy of these programs."""
        return (os.path.dirname(os.path.dirname(path)) for path in self.programs(*programs))

    def programs(self, *names: str) -> Iterator[str]:
        paths = (os.path.join(folder, name) for folder in self.search_path for name in names)
        return iter(
            dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isfile(path) and self.is_trusted(path))
        )

    def files(self, folder: str, *patterns: str) -> list[str]:
        found = (path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(folder), pattern))))
        return [path for path in found if os.path.isfile(path) and self.is_trusted(path)]

    def texts(self, folder: str, *patterns: str) -> Iterator[str]:
        for path in self.files(folder, *patterns):
            try:
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    yield file.read()
            except OSError:
                continue


def _hosts_in(pattern: re.Pattern[str], texts: Iterable[str]) -> list[str]:
    return [
        host
        for text in texts
        for found in pattern.finditer(text)
        for host in _URL_HOST.findall(found[found.lastindex or 0])
    ]


def _pip_sources(machine: Machine) -> Iterator[str]:
    for prefix in machine.prefixes("pip", "pip3", "python3"):
        yield from machine.texts(prefix, f"lib/python3*/*-packages/{_PIP_SOURCE}")
        yield from machine.texts(prefix, f"lib/python3/dist-packages/{_PIP_SOURCE}")
    # uv's users may have no pip, but every Python carries a copy for `ensurepip`.
    wheels = machine.files(machine.root, "usr/share/python-wheels/pip-*.whl")
    for wheel in wheels + machine.files(
        machine.root, f"{sysconfig.get_path('stdlib').lstrip('/')}/ensurepip/_bundled/pip-*.whl"
    ):
        import zipfile

        try:
            with zipfile.ZipFile(wheel) as archive:
                yield archive.read(_PIP_SOURCE).decode()
        except (OSError, KeyError, zipfile.BadZipFile):
            continue


def _pip_default(machine: Machine) -> tuple[str, ...]:
    """The host of the index, and that of its files."""
    found = next(filter(None, map(_PIP_DEFAULT.search, _pip_sources(machine))), None)
    return found.groups() if found else ()


def _pypi(machine: Machine) -> list[str]:
    configured = machine.texts(machine.root, "etc/pip.conf", "etc/xdg/pip/pip.conf", "etc/uv/uv.toml")
    return [*_pip_default(machine), *_hosts_in(_PIP_SETTING, configured)]


def _pypi_upload(machine: Machine) -> list[str]:
    """twine knows it, but usually lives in a virtual environment. The host is also `upload.` before the index's."""
    for prefix in machine.prefixes("twine"):
        sources = machine.texts(prefix, "lib/python3*/*-packages/twine/utils.py")
        if found := _hosts_in(_TWINE_DEFAULT, sources):
            return found
    return [f"upload.{index}" for index in _pip_default(machine)[:1]]


def _npm(machine: Machine) -> list[str]:
    found = _hosts_in(_NPM_SETTING, machine.texts(machine.root, "etc/npmrc"))
    beside_node = [f"{prefix}/lib/node_modules/npm" for prefix in machine.prefixes("node")]
    for package in dict.fromkeys([*machine.prefixes("npm"), *beside_node]):
        found += _hosts_in(_NPM_DEFAULT, machine.texts(package, *_NPM_SOURCES))
        found += _hosts_in(_NPM_SETTING, machine.texts(package, "npmrc", "../../../etc/npmrc"))
        # Most `yarn.lock` files name Yarn's host, and npm installs from those too.
        for text in machine.texts(package, *_NPM_LOCK_READERS):
            found += [host.replace("\\", "") for host in _YARN_IN_NPM.findall(text)]
    for package in dict.fromkeys([*machine.prefixes("corepack"), *(f"{npm}/../corepack" for npm in beside_node)]):
        found += _hosts_in(_YARN_IN_COREPACK, machine.texts(package, "dist/lib/corepack.cjs"))
    for package in machine.prefixes("yarn"):
        found += _hosts_in(_YARN_DEFAULT, machine.texts(package, "lib/cli.js", "lib/constants.js"))
    return found


def _apt(machine: Machine) -> list[str]:
    lists = machine.texts(
        f"{machine.root}/etc/apt", "sources.list", "sources.list.d/*.list", "sources.list.d/*.sources"
    )
    stanzas = [
        one for text in lists for one in text.split("\n\n") if not re.search(r"^Enabled:\s*no", one, re.M | re.I)
    ]
    mirrors = [path for stanza in stanzas for path in re.findall(r"^[^#\n]*mirror\+file:/+(\S+)", stanza, re.M)]
    return _hosts_in(_APT_SOURCE, stanzas) + _hosts_in(
        re.compile("^http.*", re.M), machine.texts(machine.root, *mirrors)
    )


def _conda(machine: Machine) -> list[str]:
    found = _hosts_in(_CONDA_SETTING, machine.texts(machine.root, "etc/conda/.condarc", "etc/conda/condarc"))
    built_in: list[str] = []
    for prefix in machine.prefixes("conda", "mamba"):
        built_in += _hosts_in(
            _CONDA_DEFAULT, machine.texts(prefix, "lib/python3*/site-packages/conda/base/constants.py")
        )
        found += _hosts_in(_CONDA_SETTING, machine.texts(prefix, ".condarc"))
    return (built_in or [host for path in machine.programs("micromamba") for host in _compiled_in(path)]) + found


def _compiled_in(program: str) -> Iterator[str]:
    """The hosts of the channel URLs among a program's string constants."""
    try:
        with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            for found in re.finditer(rb"https://([a-z0-9.-]+)/(?:pkgs/main|conda-forge)(?![\w.-])", content):
                if found[1] != b"github.com":  # where the conda-forge organisation keeps its code
                    yield found[1].decode()
    except (OSError, ValueError):
        return


_LEARNERS: dict[str, Callable[[Machine], list[str]]] = {
    "pypi": _pypi,
    "pypi-upload": _pypi_upload,
    "npm": _npm,
    "apt": _apt,
    "conda": _conda,
}


def learn(name: str, machine: Machine) -> list[str]:
    """A mirror on loopback is left out: allowing the registry would open every local port."""
    found = filter(None, map(hosts.canonical_host, _LEARNERS[name](machine)))
    closed = {hosts.AddressClass.LOOPBACK, *hosts.NEVER_ALLOWED}
    return [host for host in dict.fromkeys(found) if hosts.classify(host) not in closed]
