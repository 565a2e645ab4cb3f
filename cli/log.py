"""`netguard tail`, `verify` and `export`."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from netguard import paths
from netguard.errors import NetguardError
from netguard.terminal import printable

from . import reading
from .common import echo_json, json_option, policy_option, warn

if TYPE_CHECKING:
    from netguard.audit.keys import Key
    from netguard.audit.verify import Head, Verified
    from netguard.report.query import Query

_COLOURS = {"allowed": "green", "logged": "yellow", "asked": "cyan", "blocked": "red"}
_POLL_SECONDS = 0.1


@click.command()
@click.option("-n", "--lines", type=click.IntRange(0), default=10, show_default=True, help="Earlier decisions to show.")
@click.option("--follow/--no-follow", "-f", default=True, help="Wait for more, which is the default.")
@reading.filter_options
@click.option("--spool", type=click.Path(dir_okay=False, path_type=Path), help="Default: the policy's.")
@json_option
@policy_option
def tail(lines: int, follow: bool, spool: Path | None, as_json: bool, policy_path: str | None, **filters: Any) -> None:
    """Show decisions as they are made, across rotations.

    \b
    Example:
      netguard tail --verdict denied
    """
    from netguard.report.follow import Follower

    query = reading.query_from(**filters)
    if spool and not (follow and spool.parent.is_dir()):
        reading.find_segments([spool], policy_path)
    with contextlib.closing(Follower(spool or reading.own_spool(policy_path))) as follower:
        if spool and not follower.history:
            warn([f"{spool} does not exist yet; waiting for it"])
        earlier: list[str] = []
        for block in follower.backlog():
            if len(earlier) >= lines:
                break
            earlier[:0] = _decisions(block, query, as_json)
        for line in earlier[max(len(earlier) - lines, 0) :]:
            click.echo(line)
        while follow:
            for block in follower.poll():
                for line in _decisions(block, query, as_json):
                    click.echo(line)
            time.sleep(_POLL_SECONDS)


def _decisions(block: bytes, query: "Query", as_json: bool) -> Iterator[str]:
    from netguard.model import Destination
    from netguard.report import events
    from netguard.report.summary import local_time

    for line in block.split(b"\n"):
        records, unreadable = events.decode(line, events.FullLine)
        warn(reading.unreadable_warning(unreadable))
        for record in records:
            event, who = events.event_of(record), events.who(record)
            if not (event and query.covers(record.time) and query.wants(event) and query.wants_who(who)):
                continue
            if as_json:
                yield line.decode("utf-8-sig", "replace").strip()
                continue
            target = Destination(event.destination, event.port).target
            words = (f"{target:32}", f"{event.tool:10}", event.reason, event.rule, who.session and f"[{who.session}]")
            outcome = click.style(f"{event.outcome:7}", fg=_COLOURS[event.outcome])
            yield f"{local_time(record.time, 'seconds')}  {outcome}  {printable('  '.join(filter(None, words)))}"


@click.command()
@reading.spool_option
@click.option("--head", "heads", multiple=True, metavar="HEAD", help="A head printed earlier, so that a cut end shows.")
@click.option(
    "--key",
    "key_files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Another machine's key file, or an earlier key. May be repeated.",
)
@click.option("--partial", is_flag=True, help="Accept that the oldest segments are kept elsewhere.")
@json_option
@policy_option
def verify(
    spools: tuple[Path, ...],
    heads: tuple[str, ...],
    key_files: tuple[Path, ...],
    partial: bool,
    as_json: bool,
    policy_path: str | None,
) -> None:
    """Check the log's hash chain, and name the first record that was edited, removed or reordered.

    Keep the head that it prints where the agent cannot write. Exit status 1 means that the check failed.

    \b
    Example:
      netguard verify --head "$(cat /mnt/safe/netguard.head)"
    """
    from netguard.audit import verify as verifier

    known = [*map(verifier.parse_head, heads), *_noted_heads(spools, policy_path)]  # before the log can grow
    files = reading.find_segments(spools, policy_path)
    keys = _keys(key_files, policy_path) if files else []
    with reading.progress(sum(file.status.st_size for file in files)) as advance:
        results = verifier.verify(files, keys, known, partial=partial, advance=advance)
    intact = not any(result.problem for result in results)
    if as_json:
        echo_json({"intact": intact, "chains": list(map(_verified_json, results))})
    else:
        lines = [line for result in results for line in _verified_text(result)]
        click.echo("\n".join(lines) or "The log is empty.")
    raise click.exceptions.Exit(0 if intact else 1)


def _noted_heads(spools: tuple[Path, ...], policy_path: str | None) -> "Iterator[Head]":
    from netguard.audit import chain
    from netguard.audit.spool import head_file
    from netguard.audit.verify import Head

    for spool in spools or [reading.own_spool(policy_path)]:
        note = head_file(spool, paths.state_dir())
        if note.is_file() and (link := chain.last_link(note.read_bytes())):
            yield Head(link.uid, link.sequence, link.fingerprint, may_be_torn=True)


def _keys(files: tuple[Path, ...], policy_path: str | None) -> "list[Key]":
    from netguard.audit.keys import load_key, read_key
    from netguard.errors import AuditUnavailable
    from netguard.policy.loading import load_policy

    keys = list(map(read_key, files))
    with contextlib.suppress(FileNotFoundError, *([AuditUnavailable] if keys else [])):
        keys.append(load_key(load_policy(policy_path).config.hmac_key, paths.state_dir(), os.environ, create=False))
    return keys


def _verified_text(result: "Verified") -> Iterator[str]:
    for place in result.torn:
        yield printable(f"{place}: a torn line, as a crash or a full disk leaves; no record is missing for it")
    if result.unsealed:
        yield f"{result.unsealed:,} lines from before the chain began are not covered."
    if problem := result.problem:
        where = f"{problem.place}: " if problem.place else ""
        yield f"{click.style('FAILED', fg='red', bold=True)} {printable(where + problem.message)}"
    elif result.head:
        records = f"{result.records:,} record{'' if result.records == 1 else 's'}"
        yield f"{click.style('OK', fg='green', bold=True)} {records} intact. Head: {result.head.head}"


def _verified_json(result: "Verified") -> dict[str, Any]:
    problem = result.problem
    return {
        "records": result.records,
        "head": result.head.head if result.head and not problem else None,
        "torn_lines": [printable(str(place)) for place in result.torn],
        "unsealed_lines": result.unsealed,
        "problem": problem
        and {
            "kind": problem.kind,
            "record": problem.sequence,
            "file": problem.place and printable(str(problem.place.path)),
            "line": problem.place and problem.place.line,
            "message": printable(problem.message),
        },
    }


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
    type=click.Choice(["rsyslog", "opensearch"], case_sensitive=False),
    help="Print the rsyslog configuration or the OpenSearch index template instead.",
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
    from netguard.audit.segments import distinct
    from netguard.report import export as exporter
    from netguard.report.parquet import Lake, write_parquet

    if config:
        shipped = exporter.index_template() if config == "opensearch" else None
        click.echo(shipped or exporter.rsyslog_config(spools or [reading.own_spool(policy_path)]), nl=False)
        return
    if bool(parquet) != bool(region):
        raise NetguardError("--parquet and --region go together: the region names a folder of the lake")
    if not parquet and (account, source) != ("external", "netguard"):
        raise NetguardError("--account and --source name folders of the lake, so they need --parquet")
    if parquet and version == "1.8.0":
        raise NetguardError("Amazon Security Lake takes OCSF 1.3.0 or older; leave --ocsf out")
    query, files = reading.query_from(**filters), distinct(reading.find_segments(spools, policy_path))
    with reading.progress(sum(file.status.st_size for file in files)) as advance:
        selection = exporter.Selection(files, query, advance)
        if parquet and region:
            lake = Lake(parquet, source, region, account)
            written = write_parquet(selection.converted(version), lake)
            click.echo(f"Wrote {written:,} records to {click.format_filename(lake.folder)}", err=True)
        else:
            sys.stdout.buffer.writelines(line for _, line in selection.converted(version))
    warn(reading.unreadable_warning(selection.unreadable))
