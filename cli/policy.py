"""`netguard init` and `netguard policy`."""

import itertools
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from netguard import paths
from netguard.errors import NetguardError

from .common import echo_json, json_option, policy_option, say, warn
from .entries import command_outline
from .results import record_changes

if TYPE_CHECKING:
    from netguard.policy.model import Policy

_MODES = click.Choice(["audit", "enforce"], case_sensitive=False)


@click.command()
@policy_option
@click.option("--mode", type=_MODES, help="Default: audit, which refuses nothing.")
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
    _warn_of_another_mode(policy_path)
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


@click.group()
def policy() -> None:
    """Check or show the policy, switch its mode, or learn the registries again.

    \b
    Example:
      netguard policy check
    """


@policy.command(short_help="Say whether the policy loads, and warn of risky entries.")
@policy_option
@click.option(
    "--managed", is_flag=True, help="Take FILE as the administrator's policy.yaml, in place of the present one."
)
@click.argument("file", required=False, type=click.Path(dir_okay=False))
def check(policy_path: str | None, managed: bool, file: str | None) -> None:
    """Load the policy, or FILE, and point out risky, idle or expiring entries. Exit status 1 if it does not load.

    \b
    Example:
      netguard policy check new.yaml
    """
    from netguard.policy import loading, review, workspace_files
    from netguard.policy.managed import managed_files, out_of_reach

    if managed and file is None:
        raise click.UsageError("--managed needs a FILE.")
    if file and Path(file).exists() and any(map(Path(file).samefile, managed_files({}))):
        loaded = loading.load_managed()
    elif file and managed:
        loaded = loading.load_managed(paths.absolute(file))
    else:
        loaded = _load(policy_path if file is None else file)
    warn([*out_of_reach(), *workspace_files.misnamed(os.getcwd())])
    warn([*review.warnings(loaded, time.time()), *_idle_commands(loaded)])
    counts = ", ".join(f"{len(getattr(loaded.config, key))} {key}" for key in ("allow", "deny", "ask"))
    if loaded.file and loaded.file.exists():
        together = ", with the managed policy" if loaded.is_managed else ""
        say(f"{loaded.file} is valid{together}: {loaded.mode} mode; {counts}.")
    elif managed:
        say(f"{file} is valid as the managed policy: {loaded.mode} mode; {counts}.")
    elif loaded.is_managed:
        own = f" There is no {loaded.file}." if loaded.file else ""
        say(f"The managed policy is valid: {loaded.mode} mode; {counts}.{own}")
    else:
        say(f"There is no {loaded.file}, so: {loaded.mode} mode and empty lists. `netguard init` writes one.")


@policy.command(short_help="Print all that holds here, and where it is written.")
@policy_option
@json_option
def show(policy_path: str | None, as_json: bool) -> None:
    """Print the policy that holds in this folder, with the layer, file and line of each setting and entry.

    \b
    Example:
      netguard policy show --json
    """
    from netguard.audit.log import spool_path
    from netguard.policy import showing

    loaded = _load(policy_path)
    warn(loaded.warnings)
    spool = str(spool_path(loaded.config, paths.state_dir()))
    if as_json:
        echo_json(showing.as_json(loaded, spool))
    else:
        click.echo("# The policy in this folder. A setting with no comment has its default.")
        click.echo("\n".join(showing.as_yaml(loaded, spool)))


@policy.command(short_help="Switch between audit and enforce.")
@policy_option
@click.argument("mode", type=_MODES)
def mode(policy_path: str | None, mode: str) -> None:
    """Switch between audit and enforce, from the very next call on.

    \b
    Example:
      netguard policy mode enforce
    """
    from netguard.model import Mode
    from netguard.policy import editing, loading, managed

    file = paths.policy_path(policy_path)
    pinned = loading.load_managed()
    if pinned.mode is Mode.ENFORCE and mode == Mode.AUDIT and not managed.is_managed_path(file):
        raise NetguardError(
            f"{pinned.origins['mode'].place} says `mode: enforce`; only an administrator can change that."
        )
    editing.set_mode(file, Mode(mode))
    record_changes(policy_path)
    say(f"{file} is now in {mode} mode.")
    _warn_of_another_mode(policy_path)


def _warn_of_another_mode(policy_path: str | None) -> None:
    from netguard.model import Layer, Mode

    own, here = paths.policy_path(policy_path), _in_this_folder(policy_path).origins.get("mode")
    if here and here.entry == Mode.ENFORCE and here.layer is not Layer.USER and here.file != str(own):
        warn([f"{here.place} keeps this {'project' if here.layer is Layer.PROJECT else 'machine'} in enforce mode"])


@policy.command(short_help="Learn the package registries' hosts again.")
def refresh() -> None:
    """Learn again, from the installed tools and their settings, which hosts each `registry:NAME` stands for.

    \b
    Example:
      netguard policy refresh
    """
    from netguard.policy.registries import registry_hosts

    before = registry_hosts(paths.state_dir())
    after = registry_hosts(paths.state_dir(), refresh=True)
    for name, hosts in after.items():
        if added := [host for host in hosts if host not in before[name]]:
            say(f"{name} now also stands for {', '.join(added)}.")
        if dropped := [host for host in before[name] if host not in hosts]:
            say(f"{name} no longer stands for {', '.join(dropped)}.")
    if after == before:
        say("The registries' hosts are unchanged.")


def _load(policy_path: str | None) -> "Policy":
    loaded = _in_this_folder(policy_path)
    if loaded.broken:
        raise NetguardError(loaded.broken)
    return loaded


def _in_this_folder(policy_path: str | None) -> "Policy":
    from netguard.loaded import LoadedPolicy, Options

    return LoadedPolicy(Options(policy_path, os.environ, in_force=False)).places.now(os.getcwd()).policy


def _idle_commands(loaded: "Policy") -> Iterator[str]:
    """An entry can name only words that an outline may hold."""
    for index in loaded.lists.in_force:
        for entry in index.commands:
            written = " ".join(entry.words)
            try:
                outline = command_outline(written)
            except NetguardError:
                continue  # a script or a task of another project
            if outline != written and any(word.startswith("-") or "/" in word for word in entry.words):
                yield f"{entry.rule.place}: {entry.rule} matches nothing, as netguard knows that command as `{outline}`"
