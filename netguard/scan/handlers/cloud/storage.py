"""Cloud and storage clients whose endpoint may be set in an option, a variable or a file. Without one, a gap."""

import os
import re

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import notes, reach, settings
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_RCLONE_REMOTE = re.compile(r"""(:?)([\w.+@ -]{2,})((?:,\w+=(?:"[^"]*"|'[^']*'|[^,:]*))*):""")
_RCLONE_PARAMETER = re.compile(r""",(\w+)=(?:["']([^"']*)["']|([^,]*))""")
_RCLONE_PORTS = {"sftp": 22, "ftp": 21, "smb": 445}


def _reach(scan: Scan, invocation: Invocation, url: str | None, via: str | None = None) -> str:
    return reach.url(scan, invocation, url, via, "https") if url else reach.unknown(scan)


def aws(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words, env = arguments.operands, invocation.env
    if not words or words[0] in ("configure", "history") or "help" in words[:3] or words[:2] == ["s3", "presign"]:
        return UNKNOWN
    service = words[0].replace("s3api", "s3").upper().replace("-", "_")
    if url := arguments.last("--endpoint-url", "--endpoint") or env.first(
        f"AWS_ENDPOINT_URL_{service}", "AWS_ENDPOINT_URL"
    ):
        return _reach(scan, invocation, url)
    profile = arguments.last("--profile") or env.first("AWS_PROFILE") or "default"
    path = env.first("AWS_CONFIG_FILE") or "~/.aws/config"
    config = settings.load(scan, path, invocation.cwd, formats.as_ini)
    url = settings.string(config, f"profile {profile}", "endpoint_url") or settings.string(
        config, profile, "endpoint_url"
    )
    return _reach(scan, invocation, url, scan.workspace.short_name(path, invocation.cwd))


def s3cmd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    path = arguments.last("-c", "--config") or "~/.s3cfg"
    saved = settings.string(settings.load(scan, path, invocation.cwd, formats.as_ini), "default", "host_base")
    host = arguments.last("--host") or saved
    return _reach(scan, invocation, f"http://{host}" if host and arguments.has("--no-ssl") else host)


def minio(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Each operand is a path, or starts with an alias."""
    added = scan.memo.setdefault("minio aliases", {})
    if arguments.operands[:2] == ["alias", "set"] and arguments.operands[3:]:
        added[arguments.operands[2]] = arguments.operands[3]
        return _reach(scan, invocation, arguments.operands[3])
    saved = settings.load(scan, "~/.mc/config.json", invocation.cwd, formats.as_json)
    for word in arguments.operands[1:] if arguments.operands[:1] != ["alias"] else ():
        alias = word.partition("/")[0]
        if (
            url := invocation.env.get(f"MC_HOST_{alias}")
            or added.get(alias)
            or settings.string(saved, "aliases", alias, "url")
        ):
            _reach(scan, invocation, url)
    return DOWNLOADED


def rclone(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    path = arguments.last("--config") or invocation.env.first("RCLONE_CONFIG")
    path = path or settings.user_file(invocation, "rclone/rclone.conf")
    for word in arguments.operands:
        if word.startswith(("http://", "https://")):
            reach.url(scan, invocation, word)
        elif found := _RCLONE_REMOTE.match(word):
            _reach_remote(scan, invocation, arguments, found, path)
        elif is_open(word.partition("/")[0]):
            scan.host(UNKNOWN)
    return DOWNLOADED


def _reach_remote(scan: Scan, invocation: Invocation, arguments: Arguments, found: re.Match[str], path: str) -> None:
    name, env = found[2], invocation.env
    saved = (
        {"type": name} if found[1] else settings.table(settings.load(scan, path, invocation.cwd, formats.as_ini), name)
    )
    inline = {key: quoted or plain for key, quoted, plain in _RCLONE_PARAMETER.findall(found[3])}
    kind = env.get(f"RCLONE_CONFIG_{name.upper()}_TYPE") or saved.get("type", "")

    def get(key: str) -> Setting:
        variables = (f"RCLONE_CONFIG_{name}_{key}".upper(), f"RCLONE_{kind}_{key}".upper())
        given = inline.get(key) or arguments.last(f"--{kind}-{key}") or env.first(*variables)
        return Setting(given) if given else Setting(saved.get(key, ""), os.path.basename(path))

    if wrapped := get("remote").value:
        if (inner := _RCLONE_REMOTE.match(wrapped)) and notes.is_first(scan, "rclone", path, wrapped):
            _reach_remote(scan, invocation, arguments, inner, path)
    elif kind in _RCLONE_PORTS and (host := get("host")).value:
        scan.host(host.value, get("port").value or _RCLONE_PORTS[kind], scheme=kind, via=host.via)
    elif kind not in ("local", "memory"):
        _reach(scan, invocation, *(get("url") if get("url").value else get("endpoint")))
