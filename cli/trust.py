"""`netguard trust`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from netguard.errors import NetguardError

from .common import policy_option, say, warn
from .results import described, grant_change, listed, record_changes

if TYPE_CHECKING:
    from netguard.policy.model import Policy
    from netguard.policy.workspace_files import WorkspaceFile


@click.command()
@policy_option
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.option("--moved", nargs=2, metavar="OLD NEW", help="Bring a moved project's trust and grants to its new folder.")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
def trust(policy_path: str | None, revoke: bool, moved: tuple[str, str] | None, file: str | None) -> None:
    """Accept the allow list in this project's .netguard.yml, or in FILE, as it is now. Any edit ends the trust.

    \b
    Examples:
      netguard trust
      netguard trust --moved ~/src/shop ~/work/shop
    """
    from netguard.policy.loading import load_policy

    if moved and (revoke or file):
        raise click.UsageError("--moved takes two folders, and goes with neither --revoke nor FILE.")
    policy = load_policy(policy_path)
    if revoke:
        _revoke(_project_file(file, policy), policy_path)
    elif policy.lock:
        raise NetguardError(f"{policy.lock.place} locks the policy, so no project can allow anything.")
    elif moved:
        _move(os.path.realpath(moved[0]), os.path.realpath(moved[1]), policy, policy_path)
    else:
        _accept(_project_file(file, policy), policy, policy_path)


def _project_file(named: str | None, policy: "Policy") -> Path:
    from netguard.policy import workspace_files

    found = [named] if named else workspace_files.find(os.getcwd(), policy.config.policy_file)
    if not found:
        warn(workspace_files.misnamed(os.getcwd()))
        raise NetguardError(f"there is no {workspace_files.FILE_NAMES[0]} in this folder or above it")
    return Path(os.path.abspath(found[0]))


def _accept(path: Path, policy: "Policy", policy_path: str | None) -> None:
    from netguard.policy import trust as trusting
    from netguard.policy import workspace_files

    if path.name not in (*workspace_files.FILE_NAMES, os.path.basename(policy.config.policy_file or "")):
        raise NetguardError(f"netguard never reads {path}; a project's file is called {workspace_files.FILE_NAMES[0]}")
    file = workspace_files.read(path, policy.registries, os.environ)
    if file.broken:
        raise NetguardError(file.broken)
    warn(file.warnings)
    trusting.trust(path, file.content, os.environ)
    _report_trusted(file, policy_path)


def _report_trusted(file: "WorkspaceFile", policy_path: str | None) -> None:
    from netguard.audit.event import Change, ChangeKind

    entries = [entry for index in file.lists.allow + file.lists.ask + file.lists.untrusted for entry in index.written]
    allowed = [entry for entry in entries if entry.rule.kind == "allow"]
    asked = [entry for entry in entries if entry.rule.kind == "ask"]
    change = Change(ChangeKind.TRUST, tuple(entry.rule.entry for entry in allowed), file=str(file.path))
    record_changes(policy_path, [change])
    say(f"Trusted {file.path}, until it changes. It allows{':' if allowed else ' nothing.'}")
    for entry in allowed:
        say(listed([entry.value]), "  ")
    if asked:
        say(f"It asks about {listed([entry.value for entry in asked])}.")


def _revoke(path: Path, policy_path: str | None) -> None:
    from netguard.audit.event import Change, ChangeKind
    from netguard.policy import trust as trusting

    if trusting.revoke(path, os.environ):
        record_changes(policy_path, [Change(ChangeKind.REVOCATION, file=str(path))])
        say(f"{path} is no longer trusted.")
    else:
        say(f"{path} was not trusted.")


def _move(old: str, new: str, policy: "Policy", policy_path: str | None) -> None:
    from netguard import paths
    from netguard.policy import moves, workspace_files
    from netguard.policy import trust as trusting

    if not os.path.isdir(new):
        raise NetguardError(f"{new} is not a folder. Give the old folder first, and then the new one.")
    if os.path.lexists(old):
        raise NetguardError(f"{old} is still there. For a copy, use `netguard trust` and `netguard allow --project`.")
    grants = moves.move_grants(old, new, paths.policy_path(policy_path), os.environ)
    for before, now in grants:
        record_changes(policy_path, [grant_change("revocation", before), grant_change("grant", now)])
        say(f"Granted {described(now)}.")
    has_moved = bool(grants)
    for name in workspace_files.FILE_NAMES:
        file = workspace_files.read(Path(new, name), policy.registries, os.environ)
        if not file.broken and trusting.move(Path(old, name), file.path, file.content, os.environ):
            _report_trusted(file, policy_path)
            has_moved = True
    for rule in moves.left_behind(policy, old):
        warn([f"{rule}, at {rule.place}, does not apply in {new} until you change its `project` there"])
    if not has_moved:
        raise NetguardError(f"{old} had no grant, and no trusted file that is the same in {new}.")
