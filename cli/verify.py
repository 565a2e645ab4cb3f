"""`netguard verify`."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from netguard import paths
from netguard.audit import chain, segments
from netguard.audit import verify as verifier
from netguard.audit.keys import Key, load_key, read_key
from netguard.audit.problems import Broken, Problem
from netguard.audit.signatures import signed_stretches
from netguard.audit.spool import head_file
from netguard.audit.verify import Evidence, Head, Verified
from netguard.errors import AuditUnavailable, InvalidPolicy
from netguard.policy.loading import load_policy
from netguard.report.words import counted
from netguard.terminal import printable

from . import reading
from .common import echo_json, json_option, policy_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@reading.spool_option
@click.option(
    "--public-key",
    "public_keys",
    multiple=True,
    type=_FILE,
    help="Check the signed checkpoints with this signing.pub, and need no secret. May be repeated.",
)
@click.option("--head", "heads", multiple=True, metavar="HEAD", help="A head printed earlier, so that a cut end shows.")
@click.option("--key", "key_files", multiple=True, type=_FILE, help="Another hmac.key. May be repeated.")
@click.option("--partial", is_flag=True, help="Accept that the oldest segments are kept elsewhere.")
@json_option
@policy_option
def verify(
    spools: tuple[Path, ...],
    public_keys: tuple[Path, ...],
    heads: tuple[str, ...],
    key_files: tuple[Path, ...],
    partial: bool,
    as_json: bool,
    policy_path: str | None,
) -> None:
    """Check the log, and name the first record that was edited, removed or reordered.

    Exit status 1 means that the check failed.

    \b
    Examples:
      netguard verify
      netguard verify --spool /srv/spools/laptop-7 --public-key laptop-7.pub
    """
    sources = reading.with_events(spools, policy_path)
    # Whatever says how long the log must be is read before the log, which may grow meanwhile.
    noted = {source: list(_noted_heads(source)) for source in sources}
    given = list(map(verifier.parse_head, heads))
    try:
        stretches = signed_stretches(_split(sources)[1], public_keys) if public_keys else None
    except Broken as broken:
        _finish([], [Verified(0, None, [], 0, broken.problem)], as_json)
        return
    records, changes = _split(sources)
    keys = _keys(key_files, policy_path, needed=not public_keys) if records or changes else []

    def evidence(of_changes: bool) -> Evidence:
        own_heads = [
            head for source in sources if segments.holds_events(source) == of_changes for head in noted[source]
        ]
        signed = None if stretches is None else [each for each in stretches if each.holds_events == of_changes]
        needs_keys = not (of_changes or public_keys)
        known_heads = own_heads if of_changes else given + own_heads
        return Evidence(keys, known_heads, signed, partial, needs_keys, all(map(Path.is_dir, sources)))

    with reading.progress(sum(file.status.st_size for file in records + changes)) as advance:
        of_records = verifier.verify(records, evidence(of_changes=False), advance, reading.WORKERS)
        of_changes = verifier.verify(changes, evidence(of_changes=True), advance)
    if public_keys and not (of_records or of_changes):
        of_records = [Verified(0, None, [], 0, Problem("unsigned", "nothing is signed, as the log is empty"))]
    _finish(of_records, of_changes, as_json)


def _split(sources: Sequence[Path]) -> tuple[list[segments.Segment], list[segments.Segment]]:
    """The files of records, and those of changes."""
    files = segments.find(sources)
    changes = [file for file in files if segments.holds_events(file.path)]
    return [file for file in files if not segments.holds_events(file.path)], changes


def _noted_heads(spool: Path) -> Iterator[Head]:
    note = head_file(spool, paths.state_dir())
    if note.is_file() and (link := chain.last_link(note.read_bytes())):
        yield Head(link.uid, link.sequence, link.fingerprint, may_be_torn=True)


def _keys(files: tuple[Path, ...], policy_path: str | None, needed: bool) -> list[Key]:
    """This machine's own key is used wherever it has one: a seal names the very record, and covers the latest."""
    keys = list(map(read_key, files))
    with contextlib.suppress(FileNotFoundError, *([] if needed and not keys else [AuditUnavailable, InvalidPolicy])):
        keys.append(load_key(load_policy(policy_path).config.hmac_key, paths.state_dir(), os.environ, create=False))
    return keys


def _finish(records: list[Verified], changes: list[Verified], as_json: bool) -> None:
    intact = not any(result.problem for result in records + changes)
    if as_json:
        echo_json({"intact": intact, "chains": list(map(_as_json, records)), "events": list(map(_as_json, changes))})
    else:
        lines = [line for result in records for line in _as_text(result, "record")]
        if intact and not lines:
            lines.append("The log is empty.")
        click.echo("\n".join(lines + [line for result in changes for line in _as_text(result, "event")]))
    raise click.exceptions.Exit(0 if intact else 1)


def _as_text(result: Verified, noun: str) -> Iterator[str]:
    for place in result.torn:
        yield printable(f"{place}: a torn line, as a crash or a full disk leaves; no record is missing for it")
    if result.unsealed:
        yield f"{result.unsealed:,} lines from before the chain began are not covered."
    ok = click.style("OK", fg="green", bold=True)
    if problem := result.problem:
        where = f"{problem.place}: " if problem.place else f"among the {noun}s, "
        yield f"{click.style('FAILED', fg='red', bold=True)} {printable(where + problem.message)}"
    elif result.head and result.signed is not None:
        yield f"{ok} {counted(result.signed, noun)} intact and signed."
        # The last checkpoint is covered by its own signature.
        if (unsigned := result.records - result.signed - (noun == "event")) > 0:
            yield f"Not signed by any checkpoint, and so not proven: {counted(unsigned, noun)}."
    elif result.head:
        head = f" Head: {result.head.head}" if noun == "record" else ""
        yield f"{ok} {counted(result.records - result.other_key, noun)} intact.{head}"
        if result.other_key:
            yield f"Sealed with another key, and so not checked: {counted(result.other_key, noun)}."


def _as_json(result: Verified) -> dict[str, Any]:
    problem = result.problem
    return {
        "records": result.records,
        "signed": result.signed,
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
