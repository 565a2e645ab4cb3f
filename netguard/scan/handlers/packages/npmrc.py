"""The registry settings of npm, pnpm, Yarn and Bun."""

import os
import re
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, settings
from netguard.scan.toolkit.settings import Setting

_NPMRC_LINE = re.compile(r"""^[ \t]*([@\w][\w@:.-]*)[ \t]*=[ \t]*["']?([^\s"';]*)""", re.M)
_YARNRC_LINE = re.compile(r"""^"?(?:--(?:\w+\.)?)?([@\w][\w@:.-]*)"?[ \t]+["']?([^\s"']*)""", re.M)
_VARIABLES = {
    "yarn": ("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    "bun": ("BUN_CONFIG_REGISTRY",),
    "pnpm": ("pnpm_config_registry",),
}


def manager(invocation: Invocation) -> str:
    program = os.path.basename(invocation.argv[0])
    return next((name for name in ("yarn", "bun", "pnp") if program.startswith(name)), "npm").replace("pnp", "pnpm")


def _npmrc(content: str) -> dict[str, str]:
    return dict(_NPMRC_LINE.findall(content))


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


_OWN_FILES = {"yarn": {".yarnrc": _yarnrc, ".yarnrc.yml": _yarnrc_yml}, "bun": {"bunfig.toml": _bunfig}}


class NpmSettings:
    """npm's global file is left out: the registry in it is one of the hosts that `registry:npm` stands for."""

    def __init__(self, scan: Scan, invocation: Invocation, arguments: Arguments, folders: list[str]) -> None:
        self._scan, self._invocation = scan, invocation
        self._values: dict[str, Setting] = {}
        name, env = manager(invocation), invocation.env
        user = arguments.last("--userconfig") or env.first("npm_config_userconfig", "NPM_CONFIG_USERCONFIG")
        for file, parse in {".npmrc": _npmrc, **_OWN_FILES.get(name, {})}.items():
            home = user if user and file == ".npmrc" else f"~/.{file.lstrip('.')}"
            for path in (home, *(os.path.join(folder, file) for folder in folders)):
                if values := settings.load(scan, path, invocation.cwd, parse):
                    via = scan.workspace.short_name(path, invocation.cwd)
                    self._values |= {key: Setting(value, via) for key, value in values.items() if value}
        for key in ("registry", "proxy", "https-proxy", "offline", "ignore-scripts"):
            variable = f"npm_config_{key.replace('-', '_')}"
            if value := env.first(*_VARIABLES.get(name, ()) * (key == "registry"), variable, variable.upper()):
                self._values[key] = Setting(value)
        self._values |= {option.lstrip("-"): Setting(value or "true") for option, value in arguments.options}

    def is_on(self, key: str) -> bool:
        return key in self._values and self._values[key].value in ("true", "1")

    def scopes(self) -> list[str]:
        return [key.partition(":")[0] for key in self._values if key.startswith("@") and key.endswith(":registry")]

    def reach(self, package: str = "", preferred: Setting | None = None) -> None:
        """The registry that serves this package."""
        chosen = self._values.get(f"{package.partition('/')[0]}:registry") or self._values.get("registry")
        if preferred and preferred.value and not (chosen and chosen.via is None):
            chosen = preferred
        url = chosen and chosen._replace(value=settings.expand(chosen.value, self._invocation))
        sources.index(self._scan, self._invocation, "npm", url)
        if proxy := self._values.get("https-proxy") or self._values.get("proxy"):
            reach.proxy(self._scan, *proxy)
