"""Options that the commands which read the log share."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from netguard.errors import NetguardError

if TYPE_CHECKING:
    from netguard.audit.segments import Segment
    from netguard.policy.model import Policy
    from netguard.report.events import Unreadable
    from netguard.report.query import Query

F = TypeVar("F", bound=Callable[..., Any])

_WORTH_A_BAR = 1 << 22  # bytes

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
    click.option("--tool", "tools", metavar="NAME", multiple=True, help="Only this tool."),
    click.option(
        "--verdict",
        "verdicts",
        multiple=True,
        type=click.Choice(["allowed", "denied", "ask", "blocked"], case_sensitive=False),
        help="Only these; blocked means really refused.",
    ),
    click.option("--device", "devices", metavar="NAME", multiple=True, help="Only this machine, by name or uid."),
)


def filter_options(command: F) -> F:
    for option in reversed(_FILTERS):
        command = option(command)
    return command


def query_from(since: str | None, until: str | None, **lists: tuple[str, ...]) -> "Query":
    from datetime import datetime

    from netguard.report.query import FOREVER, Query, host_filter, parse_time

    now = datetime.now()
    query = Query(
        0 if since is None else parse_time(since, now),
        FOREVER if until is None else parse_time(until, now),
        lists["sessions"],
        tuple(name.lower() for name in lists["devices"]),
        tuple(map(host_filter, lists["hosts"])),
        tuple(name.lower() for name in lists["tools"]),
        lists["verdicts"],
    )
    if since and query.since >= query.until:
        raise NetguardError(f"--since {since} is not before --until {until}; a day alone means its start")
    return query


def own_spool(policy: "Policy | str | None") -> Path:
    """Of a loaded policy, or of the one that `--policy` selects."""
    from netguard import paths
    from netguard.audit.segments import spool_path

    if policy is None or isinstance(policy, str):
        if not paths.named_policy_path(policy) and not os.path.lexists(paths.policy_path()):
            return spool_path(None, paths.state_dir())  # spares the time that the schema takes to load
        from netguard.policy.loading import load_policy

        policy = load_policy(policy)
    return spool_path(policy.config, paths.state_dir())


def find_segments(spools: Sequence[Path], policy: "Policy | str | None") -> "list[Segment]":
    """The policy's own spool may not exist yet. One that the user names must."""
    from netguard.audit.segments import find

    for spool in spools:
        if not find([spool]):
            raise NetguardError(f"{spool}: {'holds no .jsonl file' if spool.is_dir() else 'no such file or folder'}")
    return find(spools or [own_spool(policy)])


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    shown = sys.stderr.isatty() and total > _WORTH_A_BAR
    with click.progressbar(length=total, label="Reading", file=sys.stderr, hidden=not shown) as bar:
        yield bar.update


def unreadable_warning(unreadable: "Unreadable") -> list[str]:
    lines, cause = unreadable
    what = "1 unreadable line:" if lines == 1 else f"{lines:,} unreadable lines; the first:"
    return [f"skipped {what} {cause}"] if lines else []
