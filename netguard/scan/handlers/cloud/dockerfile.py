"""What building a Dockerfile fetches: base images, added URLs, and whatever its RUN lines reach."""

import contextlib
import re
from collections.abc import Iterator

from netguard.scan.driver import Scan
from netguard.scan.handlers.cloud import images
from netguard.scan.handlers.packages import sources
from netguard.scan.handlers.vcs import transport
from netguard.scan.invocation import Environment, Invocation
from netguard.scan.toolkit import inputs, launch, reach, settings
from netguard.scan.values import UNKNOWN, is_known

_INSTRUCTION = re.compile(
    r"""^[ \t]*([a-z]+)[ \t]+((?:--\S+[ \t]+)*)(?:([^\n<]*)<<-?["']?(\w+)["']?(.*)\n((?s:.*?))(?:\n\t*\4$|\Z)|(.*))""",
    re.I | re.M,
)
_NOISE = re.compile(r"\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
_FROM_FLAG = re.compile(r"from=([^\s,]+)")


@contextlib.contextmanager
def contained(scan: Scan) -> Iterator[None]:
    """What a command changes or downloads in a container that mounts nothing stays there."""
    workspace = scan.workspace
    count, had_downloads, was_inside = len(workspace.changes), workspace.has_downloads, scan.memo.get("in container")
    scan.memo["in container"] = True
    yield
    while len(workspace.changes) > count:
        workspace.changes.popitem()
    workspace.has_downloads, scan.memo["in container"] = had_downloads, was_inside


def build(scan: Scan, invocation: Invocation, context: str, file: str | None, given: dict[str, str]) -> None:
    """`file` is relative to the working folder; `given` holds the build arguments."""
    if "://" in context or context.startswith("git@"):
        transport.reach_url(scan, invocation, context.partition("#")[0])
        return
    folder = launch.in_folder(scan, invocation, None if context == "-" else context).cwd
    names = [file] if file else [f"{folder}/Dockerfile", f"{folder}/Containerfile"]
    if "-" in (context, file) and not (file and file != "-"):
        content, via = invocation.stdin, None
    else:
        content = "".join(scan.workspace.read(name, invocation.cwd) or "" for name in names)
        via = scan.workspace.short_name(names[0], invocation.cwd)
    if not content and is_known(folder + (file or "")):
        reach.registry(scan, invocation, "docker")
    elif not is_known(content.strip()[:1] or UNKNOWN):
        scan.unknown_code(content)
    else:
        with contained(scan):
            _read(scan, Invocation(("sh",), Environment({}), folder, captured=False), content, given, via)


def _read(scan: Scan, inside: Invocation, content: str, given: dict[str, str], via: str | None) -> None:
    """`inside` stands for the build's container. Its folder is the context, which COPY usually brings in."""
    stages: set[str] = set()
    for found in _INSTRUCTION.finditer(_NOISE.sub("", content)):
        scan.budget.step()
        keyword, text = found[1].upper(), found[7] or ""
        words = inputs.split(settings.expand(text, inside))
        for source in _FROM_FLAG.findall(settings.expand(found[2], inside)):
            if source.lower() not in stages and not source.isdigit():
                images.reach_unless_local(scan, inside, source, via)
        if keyword == "FROM" and words:
            if words[0].lower() not in stages:
                images.reach_unless_local(scan, inside, words[0], via)
            stages.update(name.lower() for name in words[2:])
        elif keyword == "ARG":
            defaults = dict.fromkeys(given.keys() & words, "") | inputs.pairs(words)
            inside = launch.with_variables(inside, {name: given.get(name, value) for name, value in defaults.items()})
        elif keyword == "ENV" and words:
            inside = launch.with_variables(inside, inputs.pairs(words) or {words[0]: " ".join(words[1:])})
        elif keyword == "ADD":
            for url in (word for word in words[:-1] if ":" in word):
                sources.direct(scan, inside, url, via)
        elif keyword == "RUN":
            _run(scan, inside, found, via)


def _run(scan: Scan, inside: Invocation, found: re.Match[str], via: str | None) -> None:
    if found[4]:
        whole = f"{found[3]}<<'{found[4]}'{found[5]}\n{found[6]}\n{found[4]}"
        launch.shell(scan, inside, whole if found[3].strip() else found[6], via=via)
    elif found[7].startswith('["'):
        launch.program(scan, inside, re.findall(r'"((?:[^"\\]|\\.)*)"', found[7]), via)
    else:
        launch.shell(scan, inside, found[7], via=via)
