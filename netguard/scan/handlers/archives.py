"""Archivers: what they unpack, the commands that they run, and tar's archives on other machines."""

import re

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch
from netguard.scan.values import DOWNLOADED, derived, is_known

_REMOTE_ARCHIVE = re.compile(r"([\w.@-]{2,}):")


def tar(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    words = invocation.argv[1:]
    if words and words[0].isalpha():  # `tar xfC a.tar out`
        rest = iter(words[1:])
        bundled = [[f"-{key}", next(rest, "")] if key in "bCfgHIKLNTVX" else [f"-{key}"] for key in words[0]]
        arguments = inputs.parse_as("tar", [*(word for option in bundled for word in option), *rest])
    archive = arguments.last("-f", "--file") or "-"
    if (remote := _REMOTE_ARCHIVE.match(archive)) and is_known(archive) and not arguments.has("--force-local"):
        scan.host(remote[1], 22, scheme="ssh")
    content = derived(inputs.read(scan, invocation, archive) if scan.reached else "")
    actions = [text[5:] for text in arguments.all("--checkpoint-action") if text.startswith("exec=")]
    for command in (*arguments.all("--to-command", "-I", "--use-compress-program"), *actions):
        launch.shell(scan, invocation._replace(stdin=content), command)
    scan.workspace.has_downloads |= content == DOWNLOADED and arguments.has("-x", "--extract", "--get")
    return content


def unpack(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """An archive that was saved first has marked the workspace already."""
    scan.workspace.has_downloads |= DOWNLOADED in invocation.stdin
    return DOWNLOADED if scan.workspace.has_downloads else derived()
