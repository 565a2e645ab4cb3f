"""Cloud and storage clients. Unless an option, a variable or a file sets an endpoint, they use the vendor's own."""

import os
import re

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import notes, reach, settings, vendors
from netguard.scan.toolkit.settings import Setting
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_open

_RCLONE_REMOTE = re.compile(r"""(:?)([\w.+@ -]{2,})((?:,\w+=(?:"[^"]*"|'[^']*'|[^,:]*))*):""")
_RCLONE_PARAMETER = re.compile(r""",(\w+)=(?:["']([^"']*)["']|([^,]*))""")
_RCLONE_PORTS = {"sftp": 22, "ftp": 21, "smb": 445}
_RCLONE_SERVICES = {"gcs": "gcp", "google cloud storage": "gcp", "azureblob": "azure", "azurefiles": "azure"}
_COPYING = frozenset("cp copy copyto sync mirror".split())
_LISTING = frozenset("ls lsd lsl lsf lsjson cat head tree size du stat find check diff md5sum sha1sum about".split())
_CHANGING = frozenset("mv move moveto rm rb mb delete deletefile purge rmdir mkdir touch rcat pipe bisync".split())


class _MinioAliases(dict[str, str]):
    """The URLs that `mc alias set` has named earlier in the call."""


def _access(words: list[str], position: int) -> Access | None:
    """For the operand at this position of `VERB SOURCE... TARGET`."""
    if words[0] in _COPYING:
        return Access.WRITE if position == len(words) - 1 else Access.READ
    if words[0] in _LISTING:
        return Access.READ
    return Access.WRITE if words[0] in _CHANGING else None


def _reach(scan: Scan, invocation: Invocation, url: str | None, via: str | None = None) -> str:
    return reach.url(scan, invocation, url, via, "https") if url else reach.unknown(scan)


def aws(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = arguments.operands
    is_setup = words[:1] in (["configure"], ["history"]) and words[1:2] != ["sso"]
    if not words or is_setup or "help" in words[:3] or words[:2] == ["s3", "presign"]:
        return UNKNOWN
    with scan.directed(_s3_access(words[1:]) if words[0] == "s3" and words[1:] else None):
        given = arguments.last("--endpoint-url", "--endpoint")
        api = words[0].replace("s3api", "s3").replace("-", "_")
        places = [Setting(given)] if given else vendors.aws(scan, invocation, api, arguments.last("--profile"))
        output = vendors.reach_all(scan, invocation, places)
    if words[0] == "s3":
        _note_local_target(scan, invocation, words[1:])
    if words[:2] == ["s3", "cp"] and len(words) == 4 and words[2].startswith("s3://") and "://" not in words[3]:
        is_folder = words[3].endswith("/") or scan.workspace.is_folder(words[3], invocation.cwd)
        path = os.path.join(words[3], os.path.basename(words[2])) if is_folder else words[3]
        scan.workspace.write(path, invocation.cwd, DOWNLOADED)
    return output


def _note_local_target(scan: Scan, invocation: Invocation, words: list[str]) -> None:
    if len(words) > 2 and words[0] in (*_COPYING, "mv", "move", "moveto") and ":" not in words[2]:
        scan.workspace.change(words[2], invocation.cwd)


def _s3_access(words: list[str]) -> Access | None:
    """A copy writes if any operand after the source is a bucket."""
    if words[0] not in _COPYING:
        return _access(words, 0)
    if any(word.startswith("s3://") for word in words[2:]):
        return Access.WRITE
    return Access.READ if words[2:] and not any(is_open(word[:1]) for word in words[2:]) else None


def s3cmd(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    path = arguments.last("-c", "--config") or "~/.s3cfg"
    saved = settings.string(settings.load(scan, path, invocation.cwd, formats.as_ini), "default", "host_base")
    host = arguments.last("--host") or saved
    with scan.directed(_s3_access(arguments.operands) if arguments.operands else None):
        if not host:
            return reach.service(scan, invocation, "aws")
        return _reach(scan, invocation, f"http://{host}" if arguments.has("--no-ssl") else host)


def minio(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Each operand is a path, or starts with an alias."""
    words, added = arguments.operands, scan.state(_MinioAliases)
    if words[:2] == ["alias", "set"] and words[3:]:
        added[words[2]] = words[3]
        return _reach(scan, invocation, words[3])
    if words[:1] == ["alias"]:
        return DOWNLOADED
    saved = settings.table(settings.load(scan, "~/.mc/config.json", invocation.cwd, formats.as_json), "aliases")
    for position, word in enumerate(words[1:], 1):
        alias = word.partition("/")[0]
        if url := invocation.env.get(f"MC_HOST_{alias}") or added.get(alias) or settings.string(saved, alias, "url"):
            with scan.directed(_access(words, position)):
                _reach(scan, invocation, url)
    return DOWNLOADED


def rclone(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    path = arguments.last("--config") or invocation.env.first("RCLONE_CONFIG")
    path = path or settings.user_file(invocation, "rclone/rclone.conf")
    _note_local_target(scan, invocation, arguments.operands)
    for position, word in enumerate(arguments.operands):
        if word.startswith(("http://", "https://")):
            reach.url(scan, invocation, word)
        elif found := _RCLONE_REMOTE.match(word):
            with scan.directed(_access(arguments.operands, position)):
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
        endpoint = get("url") if get("url").value else get("endpoint")
        is_aws = kind == "s3" and get("provider").value in ("", "AWS")
        if not endpoint.value and (service := "aws" if is_aws else _RCLONE_SERVICES.get(kind)):
            reach.service(scan, invocation, service, endpoint.via)
        else:
            _reach(scan, invocation, *endpoint)
