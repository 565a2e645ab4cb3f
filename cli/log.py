"""`netguard tail` and `export`."""

import contextlib
import functools
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from netguard.errors import NetguardError
from netguard.terminal import printable

from . import reading
from .common import invoker, json_option, policy_option, warn

if TYPE_CHECKING:
    from netguard.audit.counts.events import Event
    from netguard.audit.counts.query import Query
    from netguard.audit.counts.shapes import Line
    from netguard.report.follow import Follower

_POLL_SECONDS = 0.1
_USUAL_LINES = 10
_BLOCKS_BEFORE_A_BAR = 500


@click.command()
@click.option("-n", "--lines", type=click.IntRange(0), help="Earlier decisions to show. Default: 10; all with --since.")
@click.option("--follow/--no-follow", "-f", default=True, help="Wait for more, which is the default.")
@reading.filter_options
@click.option("--spool", type=click.Path(dir_okay=False, path_type=Path), help="Default: the policy's.")
@json_option
@policy_option
def tail(
    lines: int | None, follow: bool, spool: Path | None, as_json: bool, policy_path: str | None, **filters: Any
) -> None:
    """Show decisions as they are made, across rotations.

    \b
    Example:
      netguard tail --verdict would-stop --verdict stopped
    """
    from netguard.report.follow import Follower

    query = reading.query_from(**filters)
    if spool and not (follow and spool.parent.is_dir()):
        reading.require_spools([spool])
    with contextlib.closing(Follower(spool or reading.own_spool(policy_path))) as follower:
        if spool and not follower.history:
            warn([f"{spool} does not exist yet; waiting for it"])
        if lines is None and filters["since"]:
            _echo(follower.written_since(query.since), query, as_json)
        elif earlier := _latest(follower, _USUAL_LINES if lines is None else lines, query, as_json):
            click.echo("\n".join(earlier))
        elif sys.stderr.isatty():
            click.echo("Waiting for decisions; Ctrl-C ends." if follow else "No decision to show.", err=True)
        while follow:
            _echo(follower.poll(), query, as_json)
            time.sleep(_POLL_SECONDS)


def _echo(blocks: Iterator[bytes], query: "Query", as_json: bool) -> None:
    for block in blocks:
        if shown := "\n".join(_decisions(block, query, as_json)):
            click.echo(shown)


def _latest(follower: "Follower", number: int, query: "Query", as_json: bool) -> list[str]:
    newest_first: list[str] = []
    size = sum(segment.status.st_size for segment in follower.history)
    with contextlib.ExitStack() as stack:
        advance = None
        for blocks_read, block in enumerate(follower.backlog()):
            if len(newest_first) >= number:
                break
            if blocks_read == _BLOCKS_BEFORE_A_BAR:  # a filter that few records pass
                if not newest_first and _has_no_match(follower, query):
                    break
                advance = stack.enter_context(reading.progress(size))
            if advance:
                advance(len(block))
            newest_first += reversed(list(_decisions(block, query, as_json)))
    return newest_first[:number][::-1]


def _has_no_match(follower: "Follower", query: "Query") -> bool:
    """By the saved counts, which spare the reading of the whole log. They do not tell sessions apart."""
    from netguard import paths
    from netguard.audit.counts.rollups import Spools

    if query.sessions:
        return False
    tally = Spools(follower.history, paths.state_dir(), reading.WORKERS, reading.progress).tally(query)
    if not tally.table.whats:
        warn(reading.unreadable_warning(tally.unreadable))
    return not tally.table.whats


def _decisions(block: bytes, query: "Query", as_json: bool) -> Iterator[str]:
    from netguard.audit.counts import lines, shapes
    from netguard.audit.counts.events import Unreadable

    unreadable = Unreadable()
    for line in block.splitlines() if _may_match(block, query) else ():
        decoded = lines.decode(line)
        unreadable = unreadable.plus(decoded.unreadable)
        for record in decoded.records:
            event = query.covers(record.time) and query.wants_session(record.session) and shapes.counted(record)
            if event and not event.what.is_ending and query.wants(event):
                yield line.decode("utf-8-sig", "replace").strip() if as_json else _described(record, event)
    warn(reading.unreadable_warning(unreadable))


def _may_match(block: bytes, query: "Query") -> bool:
    if query.counts_everything and not query.has_filters:  # spares the time that NumPy takes to load
        return True
    from netguard.audit.counts.sieve import Wanted, sieve_for

    return sieve_for(query).wanted(block) is not Wanted.NONE


def _described(record: "Line", event: "Event") -> str:
    from netguard.report import words
    from netguard.report.words import local_time

    from .colours import COLOURS

    outcome = click.style(f"{words.OUTCOMES[event.what.outcome].replace(' ', '-'):10}", fg=COLOURS[event.what.outcome])
    facts = (
        f"{event.what.target:28}",
        words.command(event.who) or event.who.tool,
        event.who.project and f"in {event.who.project}",
        event.who.client and f"for {event.who.client}",
        f"({words.reason(event.what)})" if event.what.reason else None,
        event.what.rule,
        record.session and f"[{record.session}]",
    )
    return _fitted([local_time(record.time, "seconds"), outcome, *map(printable, filter(None, facts))])


def _fitted(facts: list[str]) -> str:
    """One line, but for a terminal that is too narrow, where it is broken between the facts."""
    if not (width := _width()):
        return "  ".join(facts)
    lines = [facts[0]]
    for fact in facts[1:]:
        if len(click.unstyle(lines[-1] + fact)) + 2 > width:
            lines.append("  ")
        lines[-1] += f"  {fact}"
    return "\n".join(lines)


@functools.cache
def _width() -> int | None:
    return invoker().widths[0]


@click.command()
@click.option(
    "--ocsf",
    "version",
    type=click.Choice(["1.8.0", "1.3.0", "1.1.0"]),
    default="1.3.0",
    show_default=True,
    help="The OCSF version to write.",
)
@click.option("--parquet", type=click.Path(file_okay=False, path_type=Path), help="Write Parquet below this folder.")
@click.option("--region", help="With --parquet: the Security Lake's AWS region.")
@click.option("--account", default="external", show_default=True, help="With --parquet: the AWS account id.")
@click.option("--source", default="netguard", show_default=True, help="With --parquet: the custom source's name.")
@click.option(
    "--config",
    type=click.Choice(["rsyslog", "opensearch", "sigma"], case_sensitive=False),
    help="Print the rsyslog configuration, the OpenSearch index template or the Sigma rules instead.",
)
@reading.filter_options
@reading.spool_option
@policy_option
def export(
    version: str,
    parquet: Path | None,
    region: str | None,
    account: str,
    source: str,
    config: str | None,
    spools: tuple[Path, ...],
    policy_path: str | None,
    **filters: Any,
) -> None:
    """Print the log as JSON lines of an older OCSF version, or write Parquet for Amazon Security Lake.

    \b
    Examples:
      netguard export --ocsf 1.1.0 --since yesterday --until today > day.jsonl
      netguard export --parquet lake --region eu-west-1 --account 123456789012
      netguard export --config rsyslog
    """
    from netguard.audit.segments import distinct, find, oldest_first
    from netguard.report import export as exporter
    from netguard.report.parquet import Lake, write_parquet

    if config == "rsyslog":
        click.echo(exporter.rsyslog_config(spools or [reading.own_spool(policy_path)]), nl=False)
        return
    if config:
        click.echo(exporter.index_template() if config == "opensearch" else exporter.sigma_rules(), nl=False)
        return
    if bool(parquet) != bool(region):
        raise NetguardError("--parquet and --region go together: the region names a folder of the lake")
    if not parquet and (account, source) != ("external", "netguard"):
        raise NetguardError("--account and --source name folders of the lake, so they need --parquet")
    if parquet and version == "1.8.0":
        raise NetguardError("Amazon Security Lake takes OCSF 1.3.0 or older; leave --ocsf out")
    reading.require_spools(spools)
    query = reading.query_from(**filters)
    files = oldest_first(distinct(find(spools or [reading.own_spool(policy_path)])))
    with reading.progress(sum(file.status.st_size for file in files)) as advance:
        selection = exporter.Selection(files, query, advance, reading.WORKERS)
        if parquet and region:
            lake = Lake(parquet, source, region, account)
            written = write_parquet(selection.converted(version), lake)
            click.echo(f"Wrote {written:,} records to {click.format_filename(lake.folder)}", err=True)
        else:
            sys.stdout.buffer.writelines(selection.blocks(version))
    warn(reading.unreadable_warning(selection.unreadable))
