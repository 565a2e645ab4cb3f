"""`netguard report`."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import reading
from .common import echo_json, json_option, policy_option, warn

if TYPE_CHECKING:
    from netguard.audit.counts.events import Event
    from netguard.audit.counts.query import Query
    from netguard.audit.counts.rollups import Spools
    from netguard.audit.counts.tally import Tally
    from netguard.policy.model import Policy
    from netguard.report.opensearch import Cluster
    from netguard.report.today import Today

_SLOW_TO_JUDGE = 50_000  # events


@click.command()
@reading.filter_options
@reading.spool_option
@click.option("--opensearch", metavar="URL", help="Read a fleet's records from https://HOST:PORT/INDEX.")
@click.option("--suggest", is_flag=True, help="Print an allow list for what was recorded.")
@click.option("--against", type=click.Path(dir_okay=False), help="Show what this policy would decide differently.")
@click.option("--managed", is_flag=True, help="Take the --against file as the administrator's policy.yaml.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a dashboard to this file.")
@click.option(
    "--silent-after",
    metavar="TIME",
    default="24h",
    show_default=True,
    help="Flag a machine with no sign of life for this long.",
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="Rows a table; 0 for all.")
@policy_option
def report(
    spools: tuple[Path, ...],
    opensearch: str | None,
    suggest: bool,
    against: str | None,
    managed: bool,
    html: Path | None,
    silent_after: str,
    as_json: bool,
    as_csv: bool,
    top: int,
    policy_path: str | None,
    **filters: Any,
) -> None:
    """Summarise the log, suggest an allow list, or replay another policy.

    \b
    Examples:
      netguard report --since 24h
      netguard report --since 7d --suggest
      netguard report --against new.yaml
      netguard report --spool /srv/spools --html fleet.html
    """
    _one_of(suggest=suggest, against=against, html=html)
    _one_of(json=as_json, csv=as_csv)
    _one_of(suggest=suggest, csv=as_csv)
    _one_of(spool=spools, opensearch=opensearch)
    if managed and not against:
        raise click.UsageError("--managed goes with --against.")
    gc.disable()  # a report makes millions of objects and no cycles
    query = reading.query_from(**filters)._replace(detailed=html is not None)
    silent_since = reading.moment(silent_after)
    policy = _load(policy_path) if suggest else None
    if against:
        policy = _candidate(against, managed)
    source = _source(spools, opensearch, policy if suggest and policy else policy_path)
    tally = source.tally(query)
    if (html or policy) and sys.stderr.isatty() and (kinds := tally.table.count_events()) > _SLOW_TO_JUDGE:
        click.echo(f"Judging {kinds:,} kinds of call by the policy...", err=True)
    is_own_log = not (spools or opensearch)
    if html:
        _write_page(html, source, query, tally, silent_since, policy_path, is_own_log)
    if policy and suggest:
        _print_suggestions(tally, policy, as_json)
    elif policy:
        _print_replay(tally, policy, as_json, as_csv, top)
    elif as_json or as_csv:
        _print_figures(tally, silent_since, as_json)
    elif not html:
        _print_tables(tally, silent_since, top, _today(_present_policy(policy_path) if is_own_log else None))
    warn(reading.unreadable_warning(tally.unreadable))


def _one_of(**options: object) -> None:
    if len(given := [f"--{name}" for name, value in options.items() if value]) > 1:
        raise click.UsageError(f"{' and '.join(given)} do not go together.")


def _load(path: str | None) -> "Policy":
    from netguard.policy.loading import load_policy

    return load_policy(path)


def _candidate(file: str, managed: bool) -> "Policy":
    from netguard import paths
    from netguard.policy.loading import load_managed

    if managed:
        return load_managed(paths.absolute(file))
    policy = _load(file)
    if policy.is_managed:
        warn([f"the managed policy in {paths.managed_dir()} applies too; to try {file} in its place, add --managed"])
    return policy


def _source(spools: tuple[Path, ...], opensearch: str | None, policy: "Policy | str | None") -> "Spools | Cluster":
    if opensearch is not None:
        from netguard.report.opensearch import Cluster

        return Cluster(opensearch, os.environ)
    from netguard import paths
    from netguard.audit.counts.rollups import Spools
    from netguard.audit.segments import find

    return Spools(find(reading.with_events(spools, policy)), paths.state_dir(), reading.WORKERS, reading.progress)


def _write_page(
    file: Path,
    source: "Spools | Cluster",
    query: "Query",
    tally: "Tally",
    silent_since: int,
    policy_path: str | None,
    is_own_log: bool,
) -> None:
    from netguard.audit.counts.query import Query
    from netguard.report.dashboard import write_dashboard
    from netguard.report.machines import machines
    from netguard.report.page_data import Sources, page_data
    from netguard.report.suggest import Suggestions, suggest

    policy = _present_policy(policy_path)
    if policy.broken:
        warn([f"the page suggests no entries until you fix {policy.broken}"])
    sources = Sources(
        query,
        tally,
        history=tally if query == Query(detailed=True) else source.tally(Query()),
        machines=machines(tally, silent_since),
        suggestions=Suggestions([], [], [], 0, 0, []) if policy.broken else suggest(tally, policy),
        today=_today(policy if is_own_log else None),
    )
    write_dashboard(file, page_data(sources))
    click.echo(f"Wrote {click.format_filename(file)}", err=True)


def _print_figures(tally: "Tally", silent_since: int, as_json: bool) -> None:
    if as_json:
        import msgspec

        from netguard.report.summary import summarise

        click.echo(msgspec.json.encode(summarise(tally, silent_since)))
    else:
        from netguard.report.formats import destinations_csv

        click.echo(destinations_csv(tally), nl=False)


def _print_tables(tally: "Tally", silent_since: int, top: int, today: "Callable[[Event], Today]") -> None:
    from netguard.report.machines import machines

    from . import tables

    click.echo("\n".join(tables.summary(tally, top, machines(tally, silent_since), today)))


def _present_policy(path: str | None) -> "Policy":
    """It may be `broken`."""
    from netguard.policy.loading import load

    return load(path, os.environ).policy


def _today(policy: "Policy | None") -> "Callable[[Event], Today]":
    """With no policy, as for other machines' records, each stands as it was written."""
    from netguard.report.today import as_recorded, today

    if policy is None:
        return as_recorded
    from netguard.policy.grants import Grants
    from netguard.policy.places import Places

    places = Places(policy, Grants(policy.file, os.environ) if policy.file else None, os.environ)
    return lambda event: today(event, lambda folder: places.lately(folder).policy)


def _print_suggestions(tally: "Tally", policy: "Policy", as_json: bool) -> None:
    from netguard.report import formats
    from netguard.report.suggest import suggest

    found = suggest(tally, policy)
    if as_json:
        echo_json(formats.suggestions_json(found))
    else:
        click.echo(formats.suggestions_yaml(found))


def _print_replay(tally: "Tally", policy: "Policy", as_json: bool, as_csv: bool, top: int) -> None:
    from netguard.report import formats
    from netguard.report.replay import replay

    from . import tables

    result = replay(tally, policy)
    if as_json:
        echo_json(formats.replay_json(result))
    elif as_csv:
        click.echo(formats.replay_csv(result), nl=False)
    else:
        click.echo("\n".join(tables.replay(result, top)))
