"""The registry settings of npm, pnpm, Yarn and Bun."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import is_known

_NPMRC_SECTION = re.compile(r"\[[^\]]*\]\s*")
_NPMRC_COMMENT = re.compile(r"(?<!\\)[;#].*")
_KEYS = re.compile(r"registry|@.*:registry|scope|(?:https-)?proxy|offline|ignore-scripts|(?:user|global)config")
_YARNRC_LINE = re.compile(r"""^"?(?:--(?:\w+\.)?)?([@\w][\w@:.-]*)"?[ \t]+["']?([^\s"']*)""", re.M)
_VARIABLES = {
    "yarn": ("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    "bun": ("BUN_CONFIG_REGISTRY",),
    "pnpm": ("pnpm_config_registry",),
}


def manager(invocation: Invocation) -> str:
    program = os.path.basename(invocation.argv[0])
    prefixes = {"yarn": "yarn", "bun": "bun", "pnp": "pnpm", "deno": "deno"}  # `bunx` and `pnpx` too
    return next((name for prefix, name in prefixes.items() if program.startswith(prefix)), "npm")


def _npmrc(content: str) -> dict[str, str]:
    """As the package `ini` reads it. What follows a heading lies below that name, where npm never looks."""
    values = {}
    for line in re.split(r"[\r\n]+", content):
        if _NPMRC_SECTION.fullmatch(line):
            break
        key, equals, value = line.partition("=")
        if key := _unquoted(key).removesuffix("[]"):
            values[key] = _unquoted(value) if equals else "true"
    return values


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return re.sub(r"\\([;#\\])", r"\1", _NPMRC_COMMENT.sub("", text)).strip()
    text = text[1:-1] if text[0] == "'" else text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, str) else text


def _yarnrc(content: str) -> dict[str, str]:
    return dict(_YARNRC_LINE.findall(content))


def _yarnrc_yml(content: str) -> dict[str, str]:
    config = formats.as_yaml(content)
    scopes = settings.table(config, "npmScopes")
    return {
        "registry": settings.string(config, "npmRegistryServer"),
        "https-proxy": settings.string(config, "httpsProxy"),
        **{f"@{scope}:registry": settings.string(one, "npmRegistryServer") for scope, one in scopes.items()},
    }


def _bunfig(content: str) -> dict[str, str]:
    def url(value: Any) -> str:
        return settings.string(value) or settings.string(value, "url")

    install = settings.table(formats.as_toml(content), "install")
    scopes = {f"@{scope.lstrip('@')}:registry": url(one) for scope, one in settings.table(install, "scopes").items()}
    return {"registry": url(install.get("registry")), **scopes}


def _from_options(arguments: Arguments) -> dict[str, Setting]:
    """npm takes `--reg` for `--registry`, and `--no-offline` for `--offline=false`."""
    values = {}
    for option, value in arguments.options:
        key = option.lstrip("-")
        if key.startswith("no-"):
            values[key.removeprefix("no-")] = Setting("false")
        else:
            values["registry" if len(key) > 2 and "registry".startswith(key) else key] = Setting(value or "true")
    return values


_OWN_FILES = {"yarn": {".yarnrc": _yarnrc, ".yarnrc.yml": _yarnrc_yml}, "bun": {"bunfig.toml": _bunfig}}


class NpmSettings:
    """npm's global file is left out: the registry in it is one of the hosts that `registry:npm` stands for."""

    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments, folders: list[str]) -> None:
        """Options beat variables, which beat the project's files, which beat the user's."""
        self._scan, self._invocation = scan, invocation
        self._reached: set[Setting | None] = set()
        given = self._from_variables() | _from_options(arguments)
        project = self._from_files(_npmrc, [os.path.join(folder, ".npmrc") for folder in folders])
        # A stronger layer may say where a weaker one's file is.
        user_file = (project | given).get("userconfig", Setting("~/.npmrc")).value
        user = self._from_files(_npmrc, [user_file])
        moved = (user | project | given).get("globalconfig")
        self._values = self._from_files(_npmrc, [moved.value] if moved else []) | user | project
        for file, parse in _OWN_FILES.get(manager(invocation), {}).items():
            paths = [f"~/.{file.lstrip('.')}", *(os.path.join(folder, file) for folder in folders)]
            self._values |= self._from_files(parse, paths)
        self._values |= given

    def _from_files(self, parse: Callable[[str], dict[str, str]], paths: list[str]) -> dict[str, Setting]:
        values = {}
        for path in paths:
            for key, value in settings.load(self._scan, path, self._invocation.cwd, parse).items():
                key = self._filled(key)
                if value and _KEYS.fullmatch(key):
                    via = self._scan.workspace.short_name(path, self._invocation.cwd)
                    values[key] = Setting(self._filled(value), via)
                elif not is_known(key[:1]) and "://" in value:
                    reach.unknown(self._scan)
        return values

    def _from_variables(self) -> dict[str, Setting]:
        env = self._invocation.env
        names = [name for name in env.possible_names() if name[:11].lower() == "npm_config_"]
        names = [name for name in names if env.get(name) is not None]
        values = {name[11:].lower().replace("_", "-"): env.get(name) for name in reversed(names)}
        values["registry"] = env.first(*_VARIABLES.get(manager(self._invocation), ())) or values.get("registry")
        return {key: Setting(value) for key, value in values.items() if value}

    def _filled(self, text: str) -> str:
        return settings.expand(text.replace("?}", ":-}"), self._invocation) if "${" in text else text

    def is_on(self, key: str) -> bool:
        return key in self._values and self._values[key].value in ("true", "1")

    def scopes(self) -> list[str]:
        return [key.partition(":")[0] for key in self._values if key.startswith("@") and key.endswith(":registry")]

    def reach(self, package: str = "", preferred: Setting | None = None) -> None:
        """The registry that serves this package."""
        usual_scope = self._values.get("scope", Setting("")).value.lstrip("@")
        keys = (f"{package.partition('/')[0]}:registry", f"@{usual_scope}:registry", "registry")
        chosen = next((self._values[key] for key in keys if key in self._values), None)
        if preferred and preferred.value and not (chosen and chosen.via is None):
            chosen = preferred
        if chosen in self._reached:  # a monorepo asks for hundreds of packages
            return
        self._reached.add(chosen)
        sources.index(self._scan, self._invocation, "npm", chosen)
        if proxy := self._values.get("https-proxy") or self._values.get("proxy"):
            reach.proxy(self._scan, *proxy)
