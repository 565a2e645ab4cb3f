"""`netguard policy`."""

import os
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

MODES = click.Choice(["audit", "enforce"], case_sensitive=False)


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
    say(_validity(loaded, file if managed else None))


def _validity(loaded: "Policy", tried_as_managed: str | None) -> str:
    counts = ", ".join(f"{len(getattr(loaded.config, key))} {key}" for key in ("allow", "deny", "ask"))
    contents = f"{loaded.mode} mode; {counts}"
    if loaded.file and loaded.file.exists():
        together = ", with the managed policy" if loaded.is_managed else ""
        return f"{loaded.file} is valid{together}: {contents}."
    if tried_as_managed:
        return f"{tried_as_managed} is valid as the managed policy: {contents}."
    if loaded.is_managed:
        own = f" There is no {loaded.file}." if loaded.file else ""
        return f"The managed policy is valid: {contents}.{own}"
    return f"There is no {loaded.file}, so: {loaded.mode} mode and empty lists. `netguard init` writes one."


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
@click.argument("mode", type=MODES)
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
    warn_of_another_mode(policy_path)


def warn_of_another_mode(policy_path: str | None) -> None:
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
