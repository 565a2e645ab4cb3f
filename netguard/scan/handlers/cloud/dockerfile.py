"""What building a Dockerfile fetches: base images, added URLs, and whatever its RUN lines reach."""

import fnmatch
import functools
import re
from collections.abc import Iterable

from msgspec.structs import replace

from netguard.model import Access
from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import images
from netguard.scan.handlers.packages import sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.toolkit import inputs, launch, notes, reach, settings, this_machine
from netguard.scan.values import HOLES, OPAQUE, UNKNOWN, is_known

_INSTRUCTION = re.compile(
    r"""^[ \t]*([a-z]+)[ \t]+((?:--\S+[ \t]+)*)(?:([^\n<]*)<<-?["']?(\w+)["']?(.*)\n((?s:.*?))(?:\n\t*\4$|\Z)|(.*))""",
    re.I | re.M,
)
_NOISE = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
_UNKNOWN_INSTRUCTION = re.compile(rf"^[ \t]*[{HOLES}]", re.M)
_DEBIAN_IMAGE = re.compile(r"(?:debian|ubuntu):.*|[^:]*:[\w.-]*(?:bullseye|bookworm|trixie|focal|jammy|noble).*")
_FROM_FLAG = re.compile(r"from=([^\s,]+)")
_STAGE = re.compile(r"\S+(?:\s+as\s+\S+)?\s*", re.I)
_VARIABLE = re.compile(r"\$(?:\w+|\{.*\})")
_PLATFORM = dict.fromkeys(("TARGETOS", "TARGETARCH", "TARGETVARIANT", "BUILDOS", "BUILDARCH"), OPAQUE)
_PLUGIN_FOLDERS = (
    "~/.docker", "/usr/local/lib/docker", "/usr/local/libexec/docker", "/usr/lib/docker", "/usr/libexec/docker",
)  # fmt: skip


def build(
    scan: Scan, invocation: Invocation, context: str, file: str | None, given: dict[str, str], target: str | None
) -> None:
    """`file` is relative to the working folder, `given` holds the build arguments, and `target` names a stage."""
    if "://" in context or context.startswith("git@"):
        transport.reach_url(scan, invocation, context.partition("#")[0])
        return
    folder = launch.in_folder(scan, invocation, None if context == "-" else context).cwd
    inside = Invocation(("sh",), Environment(_PLATFORM), folder, captured=False)
    if (file or context) == "-":
        _read(scan, inside, invocation.stdin, given, invocation.env, UNKNOWN)
        return
    names = [file] if file else [f"{folder}/Dockerfile", f"{folder}/Containerfile"]
    for name in names:
        if content := scan.workspace.read(name, invocation.cwd):
            target = UNKNOWN if _builds_every_stage(scan, invocation) else target
            read = functools.partial(_read, scan, inside, content, given, invocation.env, target)
            scan.in_file(name, invocation.cwd, read)
            return
    if is_known(folder + (file or "")):
        with scan.directed(Access.READ):
            reach.registry(scan, invocation, "docker")
    else:
        scan.unknown_code(UNKNOWN)


def reach_contexts(scan: Scan, invocation: Invocation, places: Iterable[str]) -> None:
    """Further contexts, each of which a Dockerfile takes in place of an image or a stage."""
    for place in places:
        if place.startswith("docker-image://"):
            images.reach_unless_local(scan, invocation, place.removeprefix("docker-image://"))
        elif place.startswith(("http://", "https://", "ssh://", "git://", "git@")):
            transport.reach_url(scan, invocation, place.partition("#")[0])


def _builds_every_stage(scan: Scan, invocation: Invocation) -> bool:
    """Docker's old builder does, which it falls back on where the buildx plugin is not installed."""
    if (invocation.env.get("DOCKER_BUILDKIT") or "1").lower() not in ("1", "true"):
        return True
    if any(word.startswith("--skip-unused-stages=") for word in invocation.argv):
        return True
    if not this_machine.has_program(scan, invocation, "docker"):
        return False
    return not any(scan.workspace.exists(f"{folder}/cli-plugins/docker-buildx", "/") for folder in _PLUGIN_FOLDERS)


def _needed(scan: Scan, instructions: list[re.Match[str]], target: str | None) -> list[re.Match[str]]:
    """Without the stages that the target, or else the last stage, takes nothing from."""
    stages: list[list[re.Match[str]]] = [[]]  # the first holds what stands before any FROM
    numbers: dict[str, int] = {}
    for found in instructions:
        if found[1].upper() == "FROM":
            if not _STAGE.fullmatch(found[7] or ""):
                return instructions  # Python's `from os import path`, in text that was not told from instructions
            for name in (str(len(stages) - 1), *(found[7] or "").lower().split()[2:]):
                numbers[name] = len(stages)
            stages.append([])
        stages[-1].append(found)
    last = numbers.get(target.lower()) if target else len(stages) - 1
    if last is None:
        return instructions
    waiting, needed = {last}, {0}
    while waiting:
        needed.add(number := waiting.pop())
        for pattern in (one for found in stages[number] for one in _sources(found)):
            scan.budget.charge_items(len(numbers))
            waiting |= {numbers[name] for name in fnmatch.filter(numbers, pattern)} - needed
    return [found for number in sorted(needed) for found in stages[number]]


def _sources(found: re.Match[str]) -> list[str]:
    """Patterns for the stages that an instruction may use: `FROM base-$ARCH` gives `base-*`."""
    names = _FROM_FLAG.findall(found[0])
    if found[1].upper() == "FROM":
        names += (found[7] or "").split()[:1]
    return [_VARIABLE.sub("*", name).strip("\"'").lower() for name in names]


def _read(
    scan: Scan, inside: Invocation, content: str, given: dict[str, str], outer: Environment, target: str | None
) -> str:
    """`inside` stands for the build's container. Its folder is the context, which COPY usually brings in."""
    if _UNKNOWN_INSTRUCTION.search(content):
        scan.unknown_code(content)
    stages: set[str] = set()
    variables = _PLATFORM
    instructions = list(_INSTRUCTION.finditer(_NOISE.sub("", content.replace("\r\n", "\n"))))
    if scan.in_project_code:
        instructions = _needed(scan, instructions, target)
    with notes.in_container(scan):
        for found in instructions:
            scan.budget.step()
            keyword, words = found[1].upper(), inputs.split(settings.expand(found[7] or "", inside))
            named = _FROM_FLAG.findall(settings.expand(found[2], inside))
            _pull(scan, inside, named + words[:1] if keyword == "FROM" else named, stages)
            if keyword == "FROM":
                notes.note_image(scan, is_debian=bool(_DEBIAN_IMAGE.fullmatch("".join(words[:1]))))
                stages.update(name.lower() for name in words[2:])  # FROM image AS name
            elif keyword == "ADD":
                _add(scan, inside, words[:-1])
            elif keyword == "COPY" and not named:
                scan.workspace.has_downloads = False  # a script that the scan cannot find may now be the context's
            elif keyword == "RUN":
                _run(scan, inside, found)
            else:  # as inherited ones, since a URL in ENV is for the running container and not for each RUN line
                variables = _declared(keyword, words, given, outer) | variables | _variables(keyword, words, given)
                inside = replace(inside, env=Environment(variables))
    return UNKNOWN


def _pull(scan: Scan, inside: Invocation, names: list[str], stages: set[str]) -> None:
    for name in names:
        if name.lower() not in stages and not name.isdigit():
            images.reach_unless_local(scan, inside, name)


def _add(scan: Scan, inside: Invocation, places: list[str]) -> None:
    with scan.directed(Access.READ):
        for place in places:
            if ":" in place:
                sources.direct(scan, inside, place)


def _declared(keyword: str, words: list[str], given: dict[str, str], outer: Environment) -> dict[str, str]:
    """After `ARG NAME`, `$NAME` is empty. But the builder sets a few, and Compose may pass on a variable."""
    if keyword != "ARG" or not all(map(is_known, given)):
        return {}
    names = [name for name in words if name.isidentifier() and not name.startswith(("TARGET", "BUILD"))]
    return {name: "" for name in names if not outer.get(name)}


def _variables(keyword: str, words: list[str], given: dict[str, str]) -> dict[str, str]:
    if keyword == "ARG":
        defaults = dict.fromkeys(given.keys() & words, "") | inputs.pairs(words)
        return {name: given.get(name, value) for name, value in defaults.items()}
    if keyword == "ENV" and words:
        return inputs.pairs(words) or {words[0]: " ".join(words[1:])}
    return {}


def _run(scan: Scan, inside: Invocation, found: re.Match[str]) -> None:
    """A here-document, a list of words, or a line for the shell."""
    before, marker, after, body, line = found.groups()[2:]
    if marker and before.strip():
        launch.shell(scan, inside, f"{before}<<'{marker}'{after}\n{body}\n{marker}")
    elif marker:
        launch.shell(scan, inside, body)
    elif line.startswith('["'):
        launch.program(scan, inside, re.findall(r'"((?:[^"\\]|\\.)*)"', line))
    else:
        launch.shell(scan, inside, line)
