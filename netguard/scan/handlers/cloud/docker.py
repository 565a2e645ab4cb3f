"""docker and the programs that share its command line. Every handler first reports a remote engine."""

import os
import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from netguard.model import Access
from netguard.scan import formats, programs
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import dockerfile, images
from netguard.scan.handlers.ssh import client
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.values import DOWNLOADED, UNKNOWN, derived, is_known

# Tools make these for the engine on this machine, so one that is missing is not another server.
_DESKTOP_CONTEXTS = ("colima", "desktop-linux", "orbstack", "rancher-desktop", "rootless")
_TOOL_IMAGE = re.compile(r".*/(curl|wget|git|aws|kubectl|helm|skopeo|crane|rclone|socat)(?:-cli)?(?:[:@][^/]*)?")


class _Networks(dict[str, set[str]]):
    """The names of the containers that the call has started on each."""


@dataclass
class _Contexts:
    """What `docker context` has set earlier in the call."""

    current: str = ""
    hosts: dict[str, str] = field(default_factory=dict)


def _context_host(scan: Scan, invocation: Invocation, name: str | None) -> str:
    folder = invocation.env.first("DOCKER_CONFIG") or "~/.docker"
    config = settings.load(scan, f"{folder}/config.json", invocation.cwd, formats.as_json)
    name = name or scan.state(_Contexts).current or settings.string(config, "currentContext")
    if name in ("", "default"):
        return ""
    import hashlib

    path = f"{folder}/contexts/meta/{hashlib.sha256(name.encode(errors='replace')).hexdigest()}/meta.json"
    saved = settings.string(settings.load(scan, path, invocation.cwd, formats.as_json), "Endpoints", "docker", "Host")
    return scan.state(_Contexts).hosts.get(name) or saved or ("" if name in _DESKTOP_CONTEXTS else UNKNOWN)


def engine(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    env = invocation.env
    context = arguments.last("--context")
    if "-c" in invocation.argv[1:2]:  # after a subcommand it means something else
        context = context or next(iter(arguments.all("-c")), None)
    address = arguments.last("-H", "--host", "--url")
    if not address and not context:
        address = env.first("DOCKER_HOST", "CONTAINER_HOST")
    address = address or _context_host(scan, invocation, context or env.first("DOCKER_CONTEXT"))
    if address.startswith("ssh://"):
        client.connect(scan, invocation, address)
    elif address:
        is_tls = arguments.has("--tls", "--tlsverify") or env.first("DOCKER_TLS_VERIFY")
        reach.server(scan, address, 2376 if is_tls else 2375)
    return UNKNOWN


def context_create(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    address = inputs.pairs((arguments.last("--docker") or "").split(",")).get("host")
    if arguments.operands and address:
        scan.state(_Contexts).hosts[arguments.operands[0]] = address
    return UNKNOWN


def context_use(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    scan.state(_Contexts).current = "".join(arguments.operands[:1])
    return UNKNOWN


def pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    engine(scan, invocation, arguments)
    return images.every(scan, invocation, arguments)


def push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    engine(scan, invocation, arguments)
    return images.last(scan, invocation, arguments)


def tag(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    images.note_local(scan, arguments.operands)
    return engine(scan, invocation, arguments)


def build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    engine(scan, invocation, arguments)
    given = build_arguments(invocation, arguments)
    context = (arguments.operands or ["."])[0]
    dockerfile.build(scan, invocation, context, arguments.last("-f", "--file"), given, arguments.last("--target"))
    dockerfile.reach_contexts(scan, invocation, inputs.pairs(arguments.all("--build-context")).values())
    tags = arguments.all("-t", "--tag")
    images.note_local(scan, tags)
    caches = arguments.all("--cache-from")
    pulled = [value for value in caches if "=" not in value] + _in_registries(caches, tags)
    pushed = _in_registries(arguments.all("--cache-to", "-o", "--output"), tags)
    if arguments.has("--push"):
        pushed += tags
    for access, listed in ((Access.READ, pulled), (Access.WRITE, pushed)):
        with scan.directed(access):
            for image in listed:
                images.reach_image(scan, invocation, image)
    return f"{images.JUST_BUILT}\n" if arguments.has("-q", "--quiet") else UNKNOWN


def build_arguments(invocation: Invocation, arguments: Arguments) -> dict[str, str]:
    names = [word for word in arguments.all("--build-arg") if "=" not in word]
    if arguments.has("--build-arg-file"):
        names.append(UNKNOWN)
    return {name: invocation.env.get(name) or UNKNOWN for name in names} | inputs.pairs(arguments.all("--build-arg"))


def _in_registries(places: list[str], tags: list[str]) -> list[str]:
    """The images that values such as `type=registry,ref=IMAGE` name. One that names none means the tags."""
    found = []
    for place in places:
        fields = inputs.pairs(place.split(","))
        if fields.get("type") == "registry" or fields.get("push") == "true":
            named = fields.get("ref") or fields.get("name")
            found += [named] if named else tags
    return found


def run_inside(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """The command after the image or container shares this machine's network, but not its variables or files."""
    words = [*filter(None, arguments.all("--entrypoint")), *arguments.operands[1:]]
    if not words or arguments.last("--network", "--net") == "none":
        return UNKNOWN
    tool = None if arguments.has("--entrypoint") else _tool_of(arguments.operands[0], words[0])
    commands = [[tool, *words]] if tool else []
    if not (words[0].startswith("-") or "://" in words[0]):  # else they are for the image's own entry point
        commands.append(words)
    if not commands:
        return programs.unknown_program(scan, invocation.running("", *words))
    env = launch.with_env_files(scan, replace(invocation, env=Environment({})), arguments.all("--env-file")).env
    variables: dict[str, str] = {}
    for word in arguments.all("-e", "--env"):
        variables |= inputs.pairs([word]) or {word: invocation.env.get(word) or UNKNOWN}
    has_input = arguments.has("-i", "--interactive", "-T") and is_known(invocation.stdin[:1])
    stdin = invocation.stdin if has_input or DOWNLOADED in invocation.stdin else ""
    inside = Invocation(words, env.changed(variables), invocation.cwd, stdin, invocation.captured)
    shares_files = arguments.has("-v", "--volume", "--mount") or "exec" in invocation.argv
    inside = inside if shares_files else replace(inside, cwd="/container")
    with notes.in_container(scan, shares_files=shares_files):
        outputs = [scan.run(inside.running(*command)) for command in commands]
    return outputs[0] if len(outputs) == 1 else derived(*outputs)


def _tool_of(image: str, first_word: str) -> str | None:
    """An image such as `curlimages/curl` may start the tool that it is named for, unless it is given a shell."""
    found = _TOOL_IMAGE.fullmatch(image)
    return (
        found[1]
        if found and os.path.basename(first_word) not in (found[1], "sh", "bash", "ash", "env", "sleep")
        else None
    )


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    engine(scan, invocation, arguments)
    if arguments.operands and arguments.last("--pull") != "never":
        images.reach_unless_local(scan, invocation, arguments.operands[0])
    with scan.beside(_neighbours(scan, arguments)):
        return run_inside(scan, invocation, arguments)


def _neighbours(scan: Scan, arguments: Arguments) -> frozenset[str]:
    """Containers know each other by name on a network of the user's own, or by a link."""
    names = {link.rpartition(":")[2] for link in arguments.all("--link")}
    network = arguments.last("--network", "--net") or "default"
    if is_known(network) and network not in ("default", "bridge", "host"):
        members = scan.state(_Networks).setdefault(network, set())
        members.update(arguments.all("--name", "--network-alias", "--net-alias"))
        names |= members
    scan.budget.charge_items(len(names))
    return frozenset(name for name in names if "." not in name and name[:1].isalpha())


def execute(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    engine(scan, invocation, arguments)
    return run_inside(scan, invocation, arguments)


def copy(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2 and ":" not in arguments.operands[1]:
        scan.workspace.change(arguments.operands[1], invocation.cwd)
    return engine(scan, invocation, arguments)
