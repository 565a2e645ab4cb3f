"""Poetry, PDM, Pipenv and Hatch: managers that keep their sources and scripts in the project's TOML file."""

import os
from typing import Any

from netguard.scan import formats
from netguard.scan.driver import Scan
from netguard.scan.handlers.packages import locks, pip, sources
from netguard.scan.invocation import Invocation
from netguard.scan.options import Arguments
from netguard.scan.toolkit import inputs, launch, notes, reach, settings
from netguard.scan.values import UNKNOWN

_STEP_KEYS = "deps depends-on depends_on control switch ref task shell composite sequence parallel".split()
_PROJECT = "pyproject.toml"


def _load(scan: Scan, invocation: Invocation, name: str) -> Any:
    path = settings.nearest(scan, invocation.cwd, name)
    return settings.load(scan, path, invocation.cwd, formats.as_toml) if path else {}


def _folder(scan: Scan, invocation: Invocation, name: str) -> str:
    return os.path.dirname(settings.nearest(scan, invocation.cwd, name) or "") or invocation.cwd


def _start(scan: Scan, invocation: Invocation, arguments: Arguments) -> tuple[pip.Install, Any]:
    invocation = launch.in_folder(scan, invocation, arguments.last("-C", "--directory", "-P", "--project", "-p"))
    job = pip.Install(scan, invocation)
    job.require(arguments.operands)
    return job, job.read_project(settings.nearest(scan, invocation.cwd, _PROJECT) or _PROJECT)


class _Configured(dict[str, str]):
    """What `poetry source add`, `poetry config` and `pdm config` set earlier in the call."""


def remember_source(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2:
        name, url = arguments.operands
        priority = arguments.last("--priority") or "primary"
        scan.state(_Configured)[f"source.{priority}.{name}"] = url
    return UNKNOWN


def remember_setting(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if len(arguments.operands) == 2:
        scan.state(_Configured)[arguments.operands[0]] = arguments.operands[1]
    return UNKNOWN


def poetry_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    job, project = _start(scan, invocation, arguments)
    poetry = settings.table(project, "tool", "poetry")
    added = [
        {"url": url, "priority": key.split(".")[1]}
        for key, url in scan.state(_Configured).items()
        if key.startswith("source.")
    ]
    # An explicit source serves only the packages that name it.
    naming = str([poetry.get("dependencies"), poetry.get("dev-dependencies"), poetry.get("group"), invocation.argv])
    listed = [
        source
        for source in settings.items(poetry, "source") + added
        if settings.string(source, "priority") != "explicit"
        or settings.string(source, "name").lower() in naming.lower()
    ]
    urls = [settings.string(source, "url") for source in listed]
    primary = [one for one in listed if (settings.string(one, "priority") or "primary") in ("primary", "default")]
    job.set("extra-index-url", " ".join(urls), _PROJECT)
    if primary and all(urls):  # a primary source switches PyPI off, unless a source with no URL names it again
        job.set("index-url", settings.string(primary[0], "url"), _PROJECT)
    for group in (poetry, *settings.items(poetry, "group")):
        sources.from_tables(scan, invocation, settings.items(group, "dependencies"), _PROJECT)
    locks.report(scan, job.invocation, "poetry", _folder(scan, job.invocation, _PROJECT))
    return job.report()


def poetry_publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    if (name := arguments.last("-r", "--repository")) in (None, "pypi"):
        return sources.python_upload(scan, invocation)
    config = settings.load(
        scan, settings.user_file(invocation, "pypoetry/config.toml"), invocation.cwd, formats.as_toml
    )
    url = (
        invocation.env.first(f"POETRY_REPOSITORIES_{name.upper().replace('-', '_')}_URL")
        or scan.state(_Configured).get(f"repositories.{name}")
        or settings.string(config, "repositories", name, "url")
    )
    return sources.python_upload(scan, invocation, url) if url else reach.unknown(scan)


def pdm_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    job, project = _start(scan, invocation, arguments)
    for path in (settings.user_file(invocation, "pdm/config.toml"), "pdm.toml"):
        job.set(
            "index-url",
            settings.string(settings.load(scan, path, invocation.cwd, formats.as_toml), "pypi", "url"),
            path,
        )
    job.set("index-url", invocation.env.first("PDM_PYPI_URL") or scan.state(_Configured).get("pypi.url", ""))
    for source in settings.items(project, "tool", "pdm", "source"):
        url = settings.expand(settings.string(source, "url"), invocation)
        job.set("index-url" if settings.string(source, "name") == "pypi" else "index", url, _PROJECT)
    locks.report(scan, job.invocation, "pdm", _folder(scan, job.invocation, _PROJECT))
    return job.report()


def publish(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    given = arguments.last("-r", "--repository", "--repo", "--publish-url", "--repository-url")
    name = given or invocation.env.first("PDM_PUBLISH_REPO", "HATCH_INDEX_REPO", "FLIT_INDEX_URL") or "pypi"
    if name in ("pypi", "testpypi", "main", "test"):
        return sources.python_upload(scan, invocation)
    return sources.python_upload(scan, invocation, name) if "://" in name else reach.unknown(scan)


def pipenv_install(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    job = pip.Install(scan, invocation)
    pipfile = _load(scan, invocation, "Pipfile")
    for position, source in enumerate(settings.items(pipfile, "source")):
        job.set(
            "index" if position else "index-url", settings.expand(settings.string(source, "url"), invocation), "Pipfile"
        )
    job.set("index-url", arguments.last("--pypi-mirror") or invocation.env.first("PIPENV_PYPI_MIRROR") or "")
    job.read_options(arguments)
    job.require(arguments.operands)
    for group in ("packages", "dev-packages"):
        sources.from_tables(scan, invocation, settings.items(pipfile, group), "Pipfile")
    locks.report(scan, invocation, "pipenv", _folder(scan, invocation, "Pipfile"))
    return job.report()


def _lines(scan: Scan, script: Any) -> list[str]:
    """The commands of a script, and the calls of those that it depends on."""
    scan.budget.step()
    if not isinstance(script, dict | list):
        return settings.strings(script)
    if isinstance(script, list):
        return [line for step in script for line in _lines(scan, step)]
    steps = [script[key] for key in _STEP_KEYS if key in script]
    return _lines(scan, [*steps, *filter(None, [" ".join(settings.strings(script, "cmd"))])])


def _run(scan: Scan, invocation: Invocation, words: list[str], scripts: dict[str, Any], via: str) -> str:
    """A script of the project, or else a command."""
    if not words or words[0] not in scripts or not notes.is_first(scan, "script", via, *words):
        is_python = bool(words) and words[0].endswith(".py")
        return launch.program(scan, invocation, ["python", *words] if is_python else words)
    for line in _lines(scan, scripts[words[0]]):
        line = line.removeprefix("- ").replace("{args}", "")
        if (first := line.split()[:1]) and first[0] in scripts and first != words[:1]:
            _run(scan, invocation, inputs.split(line), scripts, via)
        else:
            launch.recipe(scan, invocation, settings.nearest(scan, invocation.cwd, via) or via, line, words[1:])
    return UNKNOWN


def pdm_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    scripts = settings.table(_load(scan, invocation, _PROJECT), "tool", "pdm", "scripts")
    return _run(scan, invocation, arguments.operands, scripts, _PROJECT)


def pipenv_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    invocation = launch.with_env_files(scan, invocation, [".env"], overrides=True)
    return _run(
        scan, invocation, arguments.operands, settings.table(_load(scan, invocation, "Pipfile"), "scripts"), "Pipfile"
    )


def hatch_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    pip.for_project(scan, invocation, arguments)  # it fills the environment first
    environment, _, name = (arguments.operands or [""])[0].rpartition(":")
    environments = settings.table(_load(scan, invocation, _PROJECT), "tool", "hatch", "envs")
    scripts = settings.table(environments, "default", "scripts") | settings.table(environments, environment, "scripts")
    return _run(scan, invocation, [name, *arguments.operands[1:]] if name else [], scripts, _PROJECT)


def _pixi_tasks(manifest: Any) -> dict[str, list[Any]]:
    """Features and platforms may each define a task of one name, and all of them count."""
    features = [manifest, *settings.items(manifest, "feature")]
    tasks: dict[str, list[Any]] = {}
    for table in (one for feature in features for one in (feature, *settings.items(feature, "target"))):
        for name, task in settings.table(table, "tasks").items():
            tasks.setdefault(name, []).append(task)
    return tasks


def task_run(scan: Scan, invocation: Invocation, arguments: Arguments) -> str:
    """Poe the Poet and pixi."""
    tool = settings.table(_load(scan, invocation, _PROJECT), "tool")
    tasks = settings.table(tool, "poe", "tasks") | _pixi_tasks(settings.table(tool, "pixi"))
    if own := _pixi_tasks(_load(scan, invocation, "pixi.toml")):
        return _run(scan, invocation, arguments.operands, own, "pixi.toml")
    if not tasks:
        saved = _load(scan, invocation, "poe_tasks.toml")
        own = settings.table(saved, "tasks") | settings.table(saved, "tool", "poe", "tasks")
        return _run(scan, invocation, arguments.operands, own, "poe_tasks.toml")
    return _run(scan, invocation, arguments.operands, tasks, _PROJECT)
