"""Options that the commands which read the log share."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from netguard.errors import InvalidPolicy, NetguardError

from .common import warn

if TYPE_CHECKING:
    from netguard.audit.counts.events import Unreadable
    from netguard.audit.counts.query import Query
    from netguard.policy.model import Policy

F = TypeVar("F", bound=Callable[..., Any])

WORKERS = min(os.cpu_count() or 1, 3)  # each costs memory

_WORTH_A_BAR = 1 << 22  # bytes

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy, as it loads, starts a busy thread for each core, of no use to us

spool_option = click.option(
    "--spool",
    "spools",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A spool with its rotated segments, or a folder of spools. May be repeated. Default: the policy's.",
)
_FILTERS = (
    click.option("--since", metavar="TIME", help="30m, 24h, 7d, 2w, yesterday, or an ISO date or time."),
    click.option("--until", metavar="TIME", help="Up to this moment; a date means its start."),
    click.option("--session", "sessions", metavar="ID", multiple=True, help="Only this agent session."),
    click.option("--host", "hosts", metavar="HOST", multiple=True, help="Only this destination; `*` is a wildcard."),
    click.option("--program", "programs", metavar="NAME", multiple=True, help="Only this program, such as git."),
    click.option("--project", "projects", metavar="DIR", multiple=True, help="Only this project, by folder or remote."),
    click.option("--tool", "tools", metavar="NAME", multiple=True, help="Only this tool."),
    click.option(
        "--verdict",
        "verdicts",
        multiple=True,
        type=click.Choice(
            ["allowed", "would-stop", "asked", "stopped", "denied", "ask", "blocked"], case_sensitive=False
        ),
        metavar="WORD",
        help="Only what was allowed, asked or stopped; would-stop is what audit mode let through.",
    ),
    click.option("--device", "devices", metavar="NAME", multiple=True, help="Only this machine, by name or uid."),
)


def filter_options(command: F) -> F:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


def moment(text: str) -> int:
    from datetime import datetime

    from netguard.audit.counts.query import parse_time

    return parse_time(text, datetime.now())


def query_from(since: str | None, until: str | None, **lists: tuple[str, ...]) -> "Query":
    from netguard.audit.counts.query import FOREVER, Query, host_filter

    folders = list(map(_real_folder, lists["projects"]))
    query = Query(
        0 if since is None else moment(since),
        FOREVER if until is None else moment(until),
        lists["sessions"],
        tuple(name.lower() for name in lists["devices"]),
        tuple(map(host_filter, lists["hosts"])),
        tuple(name.lower() for name in lists["tools"]),
        lists["verdicts"],
        tuple(name.lower() for name in lists["programs"]),
        (*lists["projects"], *folders),  # as given, it may be a remote or another machine's folder
        _projects_around(folders),
    )
    if since and query.since >= query.until:
        raise NetguardError(f"--since {since} is not before --until {until}; a day alone means its start")
    return query


def _real_folder(project: str) -> str:
    if not project.strip():
        raise NetguardError("--project is empty; name a folder")
    return os.path.realpath(os.path.expanduser(project))


def _projects_around(folders: list[str]) -> tuple[str, ...]:
    if not folders:
        return ()
    from netguard.policy.workspace_files import project_of

    return tuple(project_of(folder) for folder in folders if os.path.isdir(folder))


def own_spool(policy: "Policy | str | None") -> Path:
    """Of a loaded policy, or of the one that `--policy` selects."""
    from netguard import paths
    from netguard.audit.segments import spool_path, stream_descriptor

    if policy is None or isinstance(policy, str):
        if not paths.named_policy_path(policy) and not os.path.lexists(paths.policy_path()):
            return spool_path(None, paths.state_dir())  # spares the time that the schema takes to load
        policy = _settings(policy)
    spool = spool_path(policy.config, paths.state_dir())
    if stream_descriptor(policy.config):
        warn([f"records sent to {policy.config.spool_path} are not in {spool}; save them, and name that with --spool"])
    return spool


def _settings(path: str | None) -> "Policy":
    """The log is needed most while the policy does not load, so that is an error only if it hides where the log is."""
    from netguard import paths
    from netguard.policy.loading import load

    policy, _, sources = load(path, os.environ, with_lists=False)
    if not policy.broken:
        return policy
    if paths.named_policy_path(path) and not os.path.lexists(paths.policy_path(path)):  # it may be mistyped
        raise InvalidPolicy(policy.broken)
    if not policy.config.spool_path and any(map(_may_name_a_spool, sources)):
        raise InvalidPolicy(f"{policy.broken}. Until the policy loads, name its log with --spool")
    warn([f"the policy does not load: {policy.broken}"])
    return policy


def _may_name_a_spool(file: str) -> bool:
    from netguard.policy.files import read_whole

    try:
        return os.path.isfile(file) and b"spoolpath" in read_whole(Path(file)).lower()
    except InvalidPolicy:
        return True


def require_spools(spools: Sequence[Path]) -> None:
    """The policy's own spool may not exist yet. One that the user names must."""
    from netguard.audit.segments import find

    for spool in spools:
        if not find([spool]):
            raise NetguardError(f"{spool}: {'holds no .jsonl file' if spool.is_dir() else 'no such file or folder'}")


def with_events(spools: Sequence[Path], policy: "Policy | str | None") -> list[Path]:
    """The spools, or else the policy's, each with the file of changes that belongs to it."""
    from netguard import paths
    from netguard.audit import segments

    require_spools(spools)
    if not spools:
        spool = own_spool(policy)
        return [spool, segments.events_path(spool, paths.state_dir())]
    return [*spools, *(file for spool in spools if not spool.is_dir() for file in segments.events_beside(spool))]


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    shown = sys.stderr.isatty() and total > _WORTH_A_BAR
    with click.progressbar(length=total, label="Reading", file=sys.stderr, hidden=not shown) as bar:
        yield bar.update


def unreadable_warning(unreadable: "Unreadable") -> list[str]:
    lines, cause = unreadable
    what = "1 unreadable line:" if lines == 1 else f"{lines:,} unreadable lines; the first:"
    return [f"skipped {what} {cause}"] if lines else []
