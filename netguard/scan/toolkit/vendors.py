"""A vendor's tool connects to the vendor's service, unless its own variables or settings send it elsewhere."""

import itertools
import os
import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from netguard import shipped
from netguard.model import SERVICE_PREFIX
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.toolkit import inputs, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known

Places = list[Setting]  # each a URL or `service:NAME`

_AWS_VARIABLE = "AWS_ENDPOINT_URL"
_GCLOUD_VARIABLE = "CLOUDSDK_API_ENDPOINT_OVERRIDES_"
_CLAUDE_CLOUDS = {"BEDROCK": "aws", "VERTEX": "gcp", "FOUNDRY": "azure"}
_STORAGE_ENDPOINTS = {
    **dict.fromkeys(("blob", "container"), "BlobEndpoint"),
    **dict.fromkeys(("queue", "message"), "QueueEndpoint"),
    **dict.fromkeys(("table", "entity"), "TableEndpoint"),
}
_IS_ON = ("1", "true", "yes", "on")


def service(scan: Scan, invocation: Invocation, name: str) -> str:
    """What a program reaches whose rule names this service."""
    program = os.path.basename(invocation.argv[0]).partition(".")[0]
    if program in _AGENTS:
        return reach_all(scan, invocation, _AGENTS[program](scan, invocation))
    if name in _CLOUDS:
        return reach_all(scan, invocation, _CLOUDS[name](scan, invocation))
    return reach_all(scan, invocation, list(_saved(scan, invocation, name)) or [_named(name)])


def reach_all(scan: Scan, invocation: Invocation, places: Places) -> str:
    for place, via in places:
        if place.startswith(SERVICE_PREFIX):
            reach.service(scan, invocation, place.removeprefix(SERVICE_PREFIX), via)
        else:
            reach.url(scan, invocation, place, via, "https")
    return DOWNLOADED


def _named(name: str, via: str | None = None) -> Setting:
    return Setting(SERVICE_PREFIX + name, via)


def _saved(scan: Scan, invocation: Invocation, name: str) -> Iterator[Setting]:
    """The values of the keys under the service's `settings`, in INI, YAML, TOML or JSON, whatever their section."""
    for path, key in shipped.services()[name].get("settings", {}).items():
        if path.startswith("~/.config/"):
            path = settings.user_file(invocation, path.removeprefix("~/.config/"))
        line = re.compile(rf"""(?:^[ \t]*|"){re.escape(key)}"?[ \t]*[:=][ \t]*["']?(https?://[^\s"',]+)""", re.M)
        for url in line.findall(settings.large_text(scan, path, invocation.cwd)):
            yield Setting(url, scan.workspace.short_name(path, invocation.cwd))


def aws(scan: Scan, invocation: Invocation, api: str | None = None, profile: str | None = None) -> Places:
    """`api` is `s3` or the like. Where it is not known, the endpoint of each one that has its own counts too."""
    env = invocation.env
    prefix = f"{_AWS_VARIABLE}_"
    by_api = {name.removeprefix(prefix).lower(): env.get(name) for name in env.names(prefix)}
    own = {name: Setting(url) for name, url in by_api.items() if url}
    if url := env.first(_AWS_VARIABLE):
        general = Setting(url)
    else:
        general, saved = _aws_profile(scan, invocation, profile or _option(invocation, "--profile"))
        own = saved | own
    return [general, *own.values()] if api is None else [own.get(api, general)]


def _aws_profile(scan: Scan, invocation: Invocation, name: str | None) -> tuple[Setting, dict[str, Setting]]:
    """The profile's endpoint, and those of single APIs. The file of credentials may hold settings too."""
    env, cwd = invocation.env, invocation.cwd
    name = name or env.first("AWS_PROFILE", "AWS_DEFAULT_PROFILE") or "default"
    path = env.first("AWS_CONFIG_FILE") or "~/.aws/config"
    keys_path = env.first("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials"
    config = settings.load(scan, path, cwd, formats.as_ini)
    keys_text = scan.workspace.read(keys_path, cwd) or ""
    keys = formats.as_ini(keys_text) if "endpoint_url" in keys_text else {}
    if not is_known(name):
        return Setting(UNKNOWN) if "endpoint_url" in f"{config}{keys}" else _named("aws"), {}
    via = scan.workspace.short_name(path, cwd)
    profile = settings.table(config, f"profile {name}") or settings.table(config, name)
    sections = settings.table(config, f"services {profile.get('services')}")
    urls = {api: settings.string(formats.as_ini(text), "", "endpoint_url") for api, text in sections.items()}
    own = {api: Setting(url, via) for api, url in urls.items() if url}
    if url := settings.string(keys, name, "endpoint_url"):
        return Setting(url, scan.workspace.short_name(keys_path, cwd)), own
    return Setting(profile["endpoint_url"], via) if profile.get("endpoint_url") else _named("aws"), own


def _option(invocation: Invocation, name: str) -> str | None:
    words = (part for word in invocation.argv for part in (word.split("=", 1) if word.startswith(name) else [word]))
    return next((value for option, value in itertools.pairwise(words) if option == name), None)


def _gcp(scan: Scan, invocation: Invocation) -> Places:
    """gcloud can be given another endpoint for each API."""
    env, cwd = invocation.env, invocation.cwd
    folder = env.first("CLOUDSDK_CONFIG") or "~/.config/gcloud"
    name = _option(invocation, "--configuration") or env.first("CLOUDSDK_ACTIVE_CONFIG_NAME")
    name = name or settings.text(scan, f"{folder}/active_config", cwd).strip() or "default"
    path = f"{folder}/configurations/config_{name}"
    saved = settings.table(settings.load(scan, path, cwd, formats.as_ini), "api_endpoint_overrides")
    places = [Setting(url, scan.workspace.short_name(path, cwd)) for url in saved.values() if url]
    given = (env.get(variable) for variable in env.names(_GCLOUD_VARIABLE))
    return [_named("gcp"), *places, *map(Setting, filter(None, given))]


def _azure(scan: Scan, invocation: Invocation) -> Places:
    """The service is the public cloud. A national one, or a private one, has other hosts."""
    if endpoint := _storage_endpoint(invocation):
        return [Setting(endpoint)]
    folder, cwd = invocation.env.first("AZURE_CONFIG_DIR") or "~/.azure", invocation.cwd
    saved = settings.string(settings.load(scan, f"{folder}/config", cwd, formats.as_ini), "cloud", "name")
    cloud = invocation.env.first("AZURE_CLOUD_NAME") or saved
    if cloud.lower() in ("", "azurecloud"):
        return [_named("azure")]
    path = f"{folder}/clouds.config"
    url = settings.string(settings.load(scan, path, cwd, formats.as_ini), cloud, "endpoint_resource_manager")
    return [Setting(url or UNKNOWN, scan.workspace.short_name(path, cwd))]


def _storage_endpoint(invocation: Invocation) -> str | None:
    """The one that a connection string gives to `az storage`, as for an emulator."""
    words = [*invocation.argv[1:4], "", "", ""]
    if words[0] != "storage" or words[1] not in _STORAGE_ENDPOINTS or words[2] == "copy":
        return None
    text = _option(invocation, "--connection-string") or ""
    return inputs.pairs(text.split(";")).get(_STORAGE_ENDPOINTS[words[1]])


def _claude(scan: Scan, invocation: Invocation) -> Places:
    """Its settings files set variables, and the project's beat the user's."""
    home = invocation.env.first("CLAUDE_CONFIG_DIR") or "~/.claude"
    for path in (f"{home}/settings.json", ".claude/settings.json", ".claude/settings.local.json"):
        saved = settings.table(settings.load(scan, path, invocation.cwd, formats.as_json), "env")
        invocation = replace(invocation, env=invocation.env.changed({key: str(saved[key]) for key in saved}))
    env = invocation.env
    for switch, cloud in _CLAUDE_CLOUDS.items():
        setting = env.get(f"CLAUDE_CODE_USE_{switch}") or ""
        if not is_known(setting):
            return [Setting(UNKNOWN)]
        if setting.lower() in _IS_ON:
            if url := env.first(f"ANTHROPIC_{switch}_BASE_URL"):
                return [Setting(url)]
            return aws(scan, invocation, "bedrock_runtime") if cloud == "aws" else [_named(cloud)]
    return [Setting(env.first("ANTHROPIC_BASE_URL") or SERVICE_PREFIX + "anthropic")]


def _codex(scan: Scan, invocation: Invocation) -> Places:
    path = f"{invocation.env.first('CODEX_HOME') or '~/.codex'}/config.toml"
    config = settings.load(scan, path, invocation.cwd, formats.as_toml)
    given = {
        key.strip(): value.strip(" \"'")
        for option, word in itertools.pairwise(invocation.argv)
        if option in ("-c", "--config")
        for key, _, value in [word.partition("=")]
    }

    def get(*keys: str) -> str:
        return given.get(".".join(keys)) or settings.string(config, *keys)

    profile = _option(invocation, "--profile") or _option(invocation, "-p") or get("profile")
    provider = given.get("model_provider") or get("profiles", profile, "model_provider") or get("model_provider")
    via = scan.workspace.short_name(path, invocation.cwd)
    if provider in ("", "openai"):
        url = get("openai_base_url") or invocation.env.first("OPENAI_BASE_URL")
        return [Setting(url) if url else _named("openai")]
    built_in = "http://localhost" if provider in ("ollama", "lmstudio", "oss") else UNKNOWN
    return [Setting(get("model_providers", provider, "base_url") or built_in, via)]


def _gemini(scan: Scan, invocation: Invocation) -> Places:
    env = invocation.env
    if (env.get("GOOGLE_GENAI_USE_VERTEXAI") or "").lower() in _IS_ON:
        return [Setting(env.first("GOOGLE_VERTEX_BASE_URL") or SERVICE_PREFIX + "gcp")]
    return [_named("gemini")]


_CLOUDS: dict[str, Callable[[Scan, Invocation], Places]] = {"aws": aws, "gcp": _gcp, "azure": _azure}
_AGENTS: dict[str, Callable[[Scan, Invocation], Places]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}
