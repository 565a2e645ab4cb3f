"""`netguard trust`."""

import os
from pathlib import Path

import click

from netguard.errors import NetguardError

from .common import policy_option, say, warn
from .results import listed, record_changes


@click.command()
@policy_option
@click.option("--revoke", is_flag=True, help="Stop trusting it.")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
def trust(policy_path: str | None, revoke: bool, file: str | None) -> None:
    """Accept the allow list in this project's .netguard.yml, or in FILE, as it is now. Any edit ends the trust.

    \b
    Example:
      netguard trust
    """
    from netguard.audit.event import Change, ChangeKind
    from netguard.policy import trust as trusting
    from netguard.policy import workspace_files
    from netguard.policy.loading import load_policy

    policy = load_policy(policy_path)
    found = [file] if file else workspace_files.find(os.getcwd(), policy.config.policy_file)
    if not found:
        warn(workspace_files.misnamed(os.getcwd()))
        raise NetguardError(f"there is no {workspace_files.FILE_NAMES[0]} in this folder or above it")
    path = Path(os.path.abspath(found[0]))
    if revoke:
        if trusting.revoke(path, os.environ):
            record_changes(policy_path, [Change(ChangeKind.REVOCATION, file=str(path))])
            say(f"{path} is no longer trusted.")
        else:
            say(f"{path} was not trusted.")
        return
    if path.name not in (*workspace_files.FILE_NAMES, os.path.basename(policy.config.policy_file or "")):
        raise NetguardError(f"netguard never reads {path}; a project's file is called {workspace_files.FILE_NAMES[0]}")
    if policy.lock:
        raise NetguardError(f"{policy.lock.place} locks the policy, so no project can allow anything.")
    content = workspace_files.read(path, policy.registries, os.environ)
    if content.broken:
        raise NetguardError(content.broken)
    warn(content.warnings)
    trusting.trust(path, content.content, os.environ)
    allowed = [entry for index in content.lists.allow + content.lists.untrusted for entry in index.written]
    record_changes(
        policy_path, [Change(ChangeKind.TRUST, tuple(entry.rule.entry for entry in allowed), file=str(path))]
    )
    say(f"Trusted {path}, until it changes. It allows{':' if allowed else ' nothing.'}")
    for entry in allowed:
        say(listed([entry.value]), "  ")
