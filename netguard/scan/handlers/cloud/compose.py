"""Compose: the images that the chosen services pull, build or push."""

import os
from typing import Any

from msgspec.structs import replace

from netguard.model import Access
from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import docker, dockerfile, images
from netguard.scan.handlers.packages import sources
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import UNKNOWN, is_known

_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_MAX_EXTENDS = 16


def _files(scan: Scan, invocation: Invocation, arguments: Arguments) -> list[str]:
    if named := arguments.all("-f", "--file") or (invocation.env.get("COMPOSE_FILE") or "").replace(":", " ").split():
        if "-" in named:
            scan.workspace.write("/dev/fd/compose", "/", invocation.stdin)
        return [scan.workspace.resolve("/dev/fd/compose" if path == "-" else path, invocation.cwd) for path in named]
    path = settings.nearest(scan, invocation.cwd, *_NAMES)
    is_outer = os.path.dirname(path or "") != invocation.cwd
    if is_outer and settings.is_downloaded(scan, _NAMES[0], invocation.cwd):
        return []  # a fresh clone's own file comes before that of a project around it
    return [path, ".override".join(os.path.splitext(path))] if path else []


def _read(scan: Scan, path: str, services: dict[str, Any]) -> None:
    document, folder = settings.load(scan, path, "/", formats.as_yaml), os.path.dirname(path)
    for entry in settings.items(document, "include"):
        for included in settings.strings(entry, "path") or settings.strings(entry):
            _read(scan, scan.workspace.resolve(included, folder), services)
    for name, service in settings.table(document, "services").items():
        services[name] = _merged(services.get(name, {}), _extended(scan, document, folder, service))


def _extended(scan: Scan, document: Any, folder: str, service: Any, depth: int = 0) -> dict[str, Any]:
    """A service with all that it takes from others."""
    scan.budget.step()
    own: dict[str, Any] = {}
    for part in (*settings.items(service, "<<"), service):
        own |= settings.table(part)
    parent = settings.string(own, "extends", "service") or settings.string(own, "extends")
    if not parent or depth > _MAX_EXTENDS:
        return own
    if other := settings.string(own, "extends", "file"):
        document = settings.load(scan, other, folder, formats.as_yaml)
        folder = os.path.dirname(os.path.join(folder, other))
    return _merged(_extended(scan, document, folder, settings.dig(document, "services", parent), depth + 1), own)


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """An override that only adds a build argument keeps the Dockerfile and the target."""
    if "build" not in earlier or "build" not in later:
        return earlier | later
    first, second = _as_table(earlier["build"]), _as_table(later["build"])
    mappings = {key: _mapping(first, key) | _mapping(second, key) for key in ("args", "additional_contexts")}
    return earlier | later | {"build": first | second | mappings}


def _as_table(build: Any) -> dict[str, Any]:
    return {"context": build} if isinstance(build, str) else settings.table(build)


def _mapping(build: Any, key: str) -> dict[str, Any]:
    """It may also be written as a list of `NAME=VALUE`."""
    return settings.table(build, key) or inputs.pairs(settings.strings(build, key))


def _services(scan: Scan, files: list[str]) -> dict[str, Any]:
    services: dict[str, Any] = {}
    for path in files:
        _read(scan, path, services)
    return services


def _chosen(services: dict[str, Any], names: list[str], profiles: list[str]) -> list[Any]:
    """The named services and those that they depend on."""
    has_all = "*" in profiles or not all(map(is_known, profiles))
    own = {name: set(settings.strings(one, "profiles")) for name, one in services.items()}
    enabled = [name for name in services if has_all or not own[name] or own[name].intersection(profiles)]
    waiting = [name for name in names if name in services] or enabled
    chosen = {}
    while waiting:
        if (name := waiting.pop()) in services and name not in chosen:
            chosen[name] = services[name]
            waiting += list(settings.table(chosen[name], "depends_on")) or settings.strings(chosen[name], "depends_on")
            contexts = settings.strings(_mapping(chosen[name].get("build"), "additional_contexts"))
            waiting += [one.removeprefix("service:") for one in contexts if one.startswith("service:")]
    return list(chosen.values())


def _apply(scan: Scan, invocation: Invocation, arguments: Arguments, *, pulls: bool, builds: bool, pushes: bool) -> str:
    docker.engine(scan, invocation, arguments)
    files = _files(scan, invocation, arguments)
    services = _services(scan, files)
    if not services:
        if sources.is_unread(scan, invocation, _NAMES[0]):
            return reach.unknown(scan)
        with scan.directed(Access.WRITE if pushes else Access.READ):
            return reach.registry(scan, invocation, "docker")
    via = scan.workspace.short_name(files[0], "/")
    env_files = arguments.all("--env-file") or [f"{os.path.dirname(files[0])}/.env"]
    saved = launch.with_env_files(scan, replace(invocation, env=Environment({})), env_files).env
    unset = {name: saved.get(name) or "" for name in saved.names() if invocation.env.get(name) is None}
    variables = unset | {"PWD": invocation.cwd}
    invocation = launch.with_variables(replace(invocation, cwd=os.path.dirname(files[0])), variables)
    profiles = arguments.all("--profile") or (invocation.env.get("COMPOSE_PROFILES") or "").split(",")
    for service in _chosen(services, arguments.operands, profiles):
        image = settings.expand(settings.string(service, "image"), invocation)
        if "build" in service and builds:
            _build(scan, invocation, service["build"], docker.build_arguments(invocation, arguments))
            images.note_local(scan, [image])
        if "build" in service and pushes:
            with scan.directed(Access.WRITE):
                images.reach_image(scan, invocation, image, via)
        elif "build" not in service and pulls and service.get("pull_policy") != "never":
            images.reach_unless_local(scan, invocation, image, via)
    return UNKNOWN


def _build(scan: Scan, invocation: Invocation, build: Any, overrides: dict[str, str]) -> None:
    context = settings.expand(settings.string(build) or settings.string(build, "context") or ".", invocation)
    file = settings.string(build, "dockerfile")
    written = _mapping(build, "args")
    given = {name: settings.expand(str(value), invocation) for name, value in written.items()} | overrides
    target = settings.expand(settings.string(build, "target"), invocation)
    if inline := settings.string(build, "dockerfile_inline"):
        text = "$".join(settings.expand(part, invocation) for part in inline.split("$$"))
        dockerfile.build(scan, replace(invocation, stdin=text), context, "-", given, target)
    else:
        dockerfile.build(scan, invocation, context, os.path.join(context, file) if file else None, given, target)
    contexts = settings.strings(_mapping(build, "additional_contexts"))
    dockerfile.reach_contexts(scan, invocation, [settings.expand(place, invocation) for place in contexts])


def buildable(scan: Scan, invocation: Invocation) -> list[str]:
    """The services with a `build`, in a file of the working folder itself."""
    if not any(scan.workspace.exists(name, invocation.cwd) for name in _NAMES):
        return []
    services = _services(scan, _files(scan, invocation, Arguments([], [])))
    return [name for name, service in services.items() if "build" in service]


def up(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    pulls = arguments.last("--pull") != "never"
    return _apply(scan, invocation, arguments, pulls=pulls, builds=not arguments.has("--no-build"), pushes=False)


def pull(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _apply(scan, invocation, arguments, pulls=True, builds=False, pushes=False)


def build(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _apply(scan, invocation, arguments, pulls=False, builds=True, pushes=arguments.has("--push"))


def push(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    return _apply(scan, invocation, arguments, pulls=False, builds=False, pushes=True)


def run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    up(scan, invocation, replace(arguments, operands=arguments.operands[:1]))
    with scan.beside(_service_names(scan, invocation, arguments)):
        return docker.run_inside(scan, invocation, arguments)


def execute(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    docker.engine(scan, invocation, arguments)
    with scan.beside(_service_names(scan, invocation, arguments)):
        return docker.run_inside(scan, invocation, arguments)


def _service_names(scan: Scan, invocation: Invocation, arguments: Arguments) -> frozenset[str]:
    """Inside a container, each is the name of another one. A name with a dot may still be a real host."""
    with scan.guessing():  # a file that cannot be read names no service
        services = _services(scan, _files(scan, invocation, arguments))
    return frozenset(name for name in map(str, services) if "." not in name and name[:1].isalpha())
