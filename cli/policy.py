"""`netguard init`, `allow`, `deny` and `policy`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from netguard import paths
from netguard.errors import NetguardError
from netguard.terminal import printable

from .common import echo_json, json_option, policy_option, warn

if TYPE_CHECKING:
    from netguard.policy.evaluator import Policy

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
    from netguard.policy.loading import load_policy

    file = paths.policy_path(policy_path)
    if file.exists() and not force:
        raise NetguardError(f"{file} exists already, and is unchanged. Edit it, or replace it with --force.")
    text, notes = carry_over(source) if source else (editing.FIRST_POLICY.format(mode=Mode.AUDIT), ())
    if file.exists():
        paths.write_atomically(file.with_name(f"{file.name}.bak"), file.read_bytes())
    paths.write_atomically(file, text.encode())
    written = editing.set_mode(file, Mode(mode)) if mode else load_policy(file)
    click.echo(f"Wrote {file}, in {written.mode} mode.")
    for note in notes:
        click.echo(f"- {printable(note)}")
    _offer_harnesses(policy_path)


def _offer_harnesses(policy_path: str | None) -> None:
    from netguard.harness.install import found_harnesses, install

    found = found_harnesses()
    if not found:
        click.echo("Found no agent to guard. `netguard install --help` lists the ones that netguard knows.")
    for name in found:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            click.echo(f"Found {name}. To guard it: netguard install {name}")
        elif click.confirm(f"Found {name}. Guard it?", default=True):
            click.echo("\n".join(install(name, policy=paths.named_policy_path(policy_path)).summary))


@click.command()
@policy_option
@click.argument("entries", nargs=-1, required=True)
def allow(policy_path: str | None, entries: tuple[str, ...]) -> None:
    """Add ENTRIES to the allow list, keeping the file's comments. `-` reads an `allow:` block from stdin.

    \b
    Examples:
      netguard allow docs.example.com '**.example.org:443' registry:npm
      netguard report --suggest | netguard allow -
    """
    _add("allow", policy_path, entries)


@click.command()
@policy_option
@click.argument("entries", nargs=-1, required=True)
def deny(policy_path: str | None, entries: tuple[str, ...]) -> None:
    """Add ENTRIES to the deny list, which wins over the allow list. Keeps the file's comments.

    \b
    Example:
      netguard deny '**.paste.example.com' 10.0.0.0/8
    """
    _add("deny", policy_path, entries)


def _add(key: str, policy_path: str | None, entries: tuple[str, ...]) -> None:
    from netguard import yamlfile
    from netguard.policy import editing, review
    from netguard.policy.loading import parse_policy

    if entries == ("-",):
        given = parse_policy(sys.stdin.buffer.read(yamlfile.MAX_BYTES + 1), Path("stdin"))
        entries = getattr(given.config, key)
    file = paths.policy_path(policy_path)
    added, result = editing.add_entries(file, key, entries)
    click.echo(f"Added to `{key}` in {file}: {', '.join(added)}" if added else f"Nothing new for `{key}` in {file}.")
    warn(warning for warning in review.warnings(result) if any(f"{key}:{entry} " in warning for entry in added))


@click.group()
def policy() -> None:
    """Check, show or switch the policy.

    \b
    Example:
      netguard policy check
    """


@policy.command()
@policy_option
@click.argument("file", required=False, type=click.Path(dir_okay=False))
def check(policy_path: str | None, file: str | None) -> None:
    """Load the policy, or FILE, and point out risky or idle entries. Exit status 1 if it does not load.

    \b
    Example:
      netguard policy check new.yaml
    """
    from netguard.policy import registries, review

    registries.registry_hosts(paths.state_dir(), refresh=True)
    loaded, path = _load(file or policy_path)
    warn(review.warnings(loaded))
    counts = ", ".join(f"{len(getattr(loaded.config, key))} {key}" for key in ("allow", "deny", "ask"))
    if path.exists():
        click.echo(f"{path} is valid: {loaded.mode} mode; {counts}.")
    else:
        click.echo(f"There is no {path}, so: {loaded.mode} mode and empty lists. `netguard init` writes one.")


@policy.command()
@policy_option
@json_option
def show(policy_path: str | None, as_json: bool) -> None:
    """Print the policy that holds in this folder: defaults, workspace files, packs and registries spelled out.

    \b
    Example:
      netguard policy show --json
    """
    import yaml

    from netguard.audit.log import spool_path
    from netguard.policy import review

    loaded, path = _load(policy_path)
    shown = review.effective(loaded) | {"spoolPath": str(spool_path(loaded.config, paths.state_dir()))}
    if as_json:
        echo_json(shown)
    else:
        click.echo(f"# {printable(str(path)) if path.exists() else 'No policy file: these are the defaults.'}")
        click.echo(yaml.safe_dump(shown, sort_keys=False), nl=False)


@policy.command()
@policy_option
@click.argument("mode", type=_MODES)
def mode(policy_path: str | None, mode: str) -> None:
    """Switch between audit and enforce, from the very next call on.

    \b
    Example:
      netguard policy mode enforce
    """
    from netguard.model import Mode
    from netguard.policy import editing

    file = paths.policy_path(policy_path)
    editing.set_mode(file, Mode(mode))
    click.echo(f"{file} is now in {mode} mode.")


def _load(policy_path: str | None) -> "tuple[Policy, Path]":
    from netguard.guard import Guard

    guard = Guard.load(policy_path)
    loaded, warnings = guard.policy_in(os.getcwd())
    warn(warnings)
    return loaded, guard.file
