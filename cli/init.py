"""`netguard init`."""

import itertools
import os
import sys
from pathlib import Path

import click

from netguard import paths
from netguard.errors import NetguardError

from .common import policy_option, say
from .policy import MODES, warn_of_another_mode
from .results import record_changes


@click.command()
@policy_option
@click.option("--mode", type=MODES, help="Default: audit, which refuses nothing.")
@click.option(
    "--from", "source", type=click.Path(dir_okay=False, path_type=Path), help="A dsh cordis.patch.yml to carry over."
)
@click.option("--force", is_flag=True, help="Replace an existing policy, and keep it as a .bak file.")
def init(policy_path: str | None, mode: str | None, source: Path | None, force: bool) -> None:
    """Write a first policy, and offer to guard the agents that are installed.

    \b
    Examples:
      netguard init
      netguard init --from ~/.dsh/cordis.patch.yml
    """
    from netguard.model import Mode
    from netguard.policy import editing
    from netguard.policy.carry_over import carry_over

    file = paths.policy_path(policy_path)
    if file.exists() and not force:
        raise NetguardError(f"{file} exists already, and is unchanged. Edit it, or replace it with --force.")
    text, notes = carry_over(source) if source else (editing.FIRST_POLICY.format(mode=mode or Mode.AUDIT), ())
    if file.exists():
        _back_up(file)
    written = editing.write_new(file, text.encode()).mode
    if mode and mode != written:
        editing.set_mode(file, Mode(mode))
    record_changes(policy_path)
    say(f"Wrote {file}, in {mode or written} mode.")
    warn_of_another_mode(policy_path)
    for note in notes:
        say(f"- {note}")
    _offer_harnesses(policy_path)


def _back_up(file: Path) -> None:
    """An earlier copy moves aside, as after a second `init --force` it is the only one of the real policy."""
    copy = file.with_name(f"{file.name}.bak")
    if copy.exists():
        older = (copy.with_name(f"{copy.name}.{number}") for number in itertools.count(1))
        copy.rename(next(name for name in older if not name.exists()))
    paths.write_atomically(copy, file.read_bytes(), synced=True)


def _offer_harnesses(policy_path: str | None) -> None:
    from netguard.harness.install import found_harnesses, hook_files, install

    found = found_harnesses()
    if not found:
        say("Found no agent to guard. `netguard install --help` lists the ones that netguard knows.")
    for name in found:
        if hook_files(name, os.environ):
            say(f"Found {name}, which is guarded already.")
        elif not (sys.stdin.isatty() and sys.stdout.isatty()):
            say(f"Found {name}. To guard it: netguard install {name}")
        elif click.confirm(f"Found {name}. Guard it?", default=True):
            for line in install(name, policy=paths.named_policy_path(policy_path)).summary:
                say(line)
