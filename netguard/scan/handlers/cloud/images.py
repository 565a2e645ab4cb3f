"""Container image references, and the programs that only move images."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import reach, strays
from netguard.scan.values import DOWNLOADED, UNKNOWN, is_known, is_open

JUST_BUILT = "sha256:" + "0" * 64  # stands for the ID that `docker build -q` prints

_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_LOCAL_TRANSPORT = re.compile(r"(?:dir|oci|oci-archive|docker-archive|docker-daemon|containers-storage|sif):(?!//)")
_IMAGE_ID = re.compile(r"(?:sha256:)?[0-9a-f]{12,64}")


def reach_registry(scan: Scan, invocation: Invocation, server: str, path: str = UNKNOWN, via: str | None = None) -> str:
    server = server.rpartition("://")[2].partition("/")[0]
    if not server or server in _HUB:
        return reach.registry(scan, invocation, "docker", via)
    scan.url(f"https://{server}/{path}", via=via)
    return DOWNLOADED


def reach_image(scan: Scan, invocation: Invocation, image: str, via: str | None = None) -> None:
    """The first part of a name is a registry only if it has a dot or a port, or is `localhost`."""
    if not image or _LOCAL_TRANSPORT.match(image) or image == "scratch":
        return
    first, slash, rest = image.rpartition("://")[2].partition("/")
    if slash and ("." in first or ":" in first or first == "localhost" or not is_known(first)):
        reach_registry(scan, invocation, first, re.split("[:@]", rest)[0], via)
    elif is_open(first.partition(":")[0]):
        scan.host(UNKNOWN, via=via)
    else:
        reach.registry(scan, invocation, "docker", via)


class _LocalImages(set[str]):
    """Those that the call has built or tagged so far."""


def note_local(scan: Scan, images: Iterable[str]) -> None:
    scan.state(_LocalImages).update(image.removesuffix(":latest") for image in images)


def reach_unless_local(scan: Scan, invocation: Invocation, image: str, via: str | None = None) -> None:
    if image.removesuffix(":latest") not in scan.state(_LocalImages) and not _IMAGE_ID.fullmatch(image):
        with scan.directed(Access.READ):
            reach_image(scan, invocation, image, via)


def first(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return every(scan, invocation, replace(arguments, operands=arguments.operands[:1]))


def last(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return every(scan, invocation, replace(arguments, operands=arguments.operands[-1:]))


def every(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    for image in arguments.operands + arguments.all("-t", "--tag", "--destination"):
        reach_image(scan, invocation, image)
    return DOWNLOADED


def copy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """From the first image to the others."""
    for position, image in enumerate(arguments.operands):
        with scan.directed(Access.WRITE if position else Access.READ):
            reach_image(scan, invocation, image)
    return DOWNLOADED


def login(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return reach_registry(scan, invocation, "".join(strays.first_doubted(arguments.operands)[:1]))


def push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """crane names the file first, and oras the image."""
    return (last if "crane" in invocation.argv[0] else first)(scan, invocation, arguments)


def model(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Ollama names its models as images, with a registry of its own by default."""
    first_part, slash, _ = "".join(arguments.operands[:1]).partition("/")
    is_host = (slash and "." in first_part) or is_open(first_part[:1])
    return reach_registry(scan, invocation, first_part if is_host else "registry.ollama.ai")
