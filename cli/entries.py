"""`netguard allow`, `deny` and `remove`."""

import contextlib
import os
import re
import shlex
import sys
from typing import TYPE_CHECKING

import click

from netguard.errors import NetguardError

from .common import policy_option, warn
from .results import report

if TYPE_CHECKING:
    from netguard.policy.changes import Scope
    from netguard.policy.written import WrittenEntry

_LONGEST_GRANT = 366 * 86_400
_LEFT_OUT_NAMED = 50

_command_option = click.option(
    "--command",
    "commands",
    multiple=True,
    metavar="COMMAND",
    help="In place of a host: a command that does not say where it connects.",
)


@click.command()
@policy_option
@click.option("--for", "duration", metavar="TIME", help="Only for this long, such as 10m, 2h or 7d.")
@click.option("--project", is_flag=True, help="Only in the project that you are in.")
@click.option("--session", metavar="ID", help="Only for this agent session, as a refusal or `netguard why` names it.")
@_command_option
@click.argument("entries", nargs=-1)
def allow(
    policy_path: str | None,
    duration: str | None,
    project: bool,
    session: str | None,
    commands: tuple[str, ...],
    entries: tuple[str, ...],
) -> int:
    """Allow ENTRIES from the next call on. `-` reads them from stdin, in netguard's format or another tool's.

    They go into the policy file. With --for, --project or --session they are kept apart from it, as grants.

    \b
    Examples:
      netguard allow example.com '**.example.org:443' registry:npm service:aws
      netguard allow api.example.com --for 1h
      netguard allow '{host: git.example.com, access: read}'
      netguard allow --command 'terraform plan' --project
      netguard report --suggest | netguard allow -
    """
    from netguard.policy import changes

    scope = _scope(duration, project, session)
    given = _given("allow", entries, commands, policy_path)
    if entries == ("-",):
        result = changes.allow_list(given["allow"], given["deny"], policy_path, os.environ, scope, os.getcwd())
    else:
        result = changes.allow(given["allow"], policy_path, os.environ, scope, os.getcwd())
    return report(result, policy_path, "allow")


@click.command()
@policy_option
@_command_option
@click.argument("entries", nargs=-1)
def deny(policy_path: str | None, commands: tuple[str, ...], entries: tuple[str, ...]) -> int:
    """Add ENTRIES to the deny list, which wins over everything. `-` reads them from stdin.

    \b
    Example:
      netguard deny '**.paste.example.com' 10.0.0.0/8 list:/srv/feeds/bad.txt
    """
    from netguard.policy import changes

    given = _given("deny", entries, commands, policy_path)
    return report(changes.deny(given["deny"], policy_path), policy_path, "deny")


@click.command()
@policy_option
@click.option("--from", "kind", type=click.Choice(["allow", "ask", "deny"]), help="Only from this list.")
@_command_option
@click.argument("entries", nargs=-1)
def remove(policy_path: str | None, kind: str | None, commands: tuple[str, ...], entries: tuple[str, ...]) -> int:
    """Take ENTRIES out of your lists, and end their grants.

    Where a host is both allowed and on `ask` or `deny`, only what allows it goes, unless --from names the other list.

    \b
    Examples:
      netguard remove api.example.com
      netguard remove --from deny paste.example.com
      netguard remove --command 'terraform plan'
    """
    from netguard.policy import removing, written

    if not entries and not commands:
        raise click.UsageError("Name an entry, or give --command.")
    names = [entry if isinstance(entry, str) else written.as_text(entry) for entry in map(written.from_word, entries)]
    names += [f"command:{_as_stored(command, policy_path)}" for command in commands]
    return report(removing.remove(names, policy_path, os.environ, os.getcwd(), kind), policy_path)


def command_outline(command: str, policy_path: str | None = None) -> str:
    """The words by which netguard knows a command. Raises NetguardError."""
    from netguard.loaded import LoadedPolicy, Options
    from netguard.scan.scanner import outline_of

    try:
        return outline_of(command, os.getcwd(), LoadedPolicy(Options(policy_path, os.environ, in_force=False)).scanner)
    except ValueError as error:
        raise NetguardError(f"--command: {error}") from None


def _as_stored(command: str, policy_path: str | None) -> str:
    """Its own words if an entry has those, and else the outline that `allow --command` made of them."""
    from netguard.loaded import LoadedPolicy, Options

    words = tuple(command.split())
    policy = LoadedPolicy(Options(policy_path, os.environ, in_force=False)).places.now(os.getcwd()).policy
    if not any(entry.words == words for index in policy.lists.in_force for entry in index.commands):
        with contextlib.suppress(NetguardError):  # a script or a task of another project
            return command_outline(command, policy_path)
    return " ".join(words)


def _scope(duration: str | None, project: bool, session: str | None) -> "Scope | None":
    from netguard import times
    from netguard.policy.changes import Scope
    from netguard.policy.workspace_files import project_of

    seconds = None if duration is None else times.duration(duration)
    if duration is not None and not (seconds and seconds <= _LONGEST_GRANT):
        raise click.BadParameter("give a time of at most a year, such as 10m, 2h or 7d.", param_hint="--for")
    if session is not None and not session.strip():
        raise click.BadParameter("it is empty.", param_hint="--session")
    folder = project_of(os.path.realpath(os.getcwd())) if project else None
    return Scope(seconds, session, folder) if seconds or session or folder else None


def _given(
    kind: str, words: tuple[str, ...], commands: tuple[str, ...], policy_path: str | None
) -> "dict[str, list[WrittenEntry]]":
    from netguard import yamlfile
    from netguard.policy import written

    if not words and not commands:
        raise click.UsageError("Name a host, or give --command.")
    if words == ("-",):
        from netguard.policy import importing

        imported = importing.read(sys.stdin.buffer.read(yamlfile.MAX_BYTES + 1), kind)
        warn(f"not carried over: {what}" for what in imported.left_out[:_LEFT_OUT_NAMED])
        if len(imported.left_out) > _LEFT_OUT_NAMED:
            warn([f"not carried over: {len(imported.left_out) - _LEFT_OUT_NAMED:,} more"])
        given = imported.entries
    else:
        _refuse_a_command(kind, words, bool(commands))
        given = {"allow": [], "deny": [], kind: [written.from_word(word) for word in words]}
    given[kind] += [{"command": command_outline(command, policy_path)} for command in commands]
    return given


def _refuse_a_command(kind: str, words: tuple[str, ...], after_command: bool) -> None:
    """`netguard allow terraform plan` would allow two hosts that do not exist."""
    parts = [part for word in words if ":" not in word for part in word.split()]
    bare = [word for word in parts if re.fullmatch(r"[\w-]+", word) and word.lower() != "localhost"]
    if not bare:
        return
    if after_command:
        raise NetguardError(f"`{bare[0]}` is no host. Put the whole command in quotes after --command.")
    if len(words) == len(bare) == 1 and (meant := _named_sets(bare[0].lower())):
        raise NetguardError(f"`{bare[0]}` is no host. Did you mean {' or '.join(f'`{name}`' for name in meant)}?")
    from netguard.scan.rules import Rules

    if len(bare) > 1 or Rules().find(bare[0]):
        command = shlex.quote(" ".join(words))
        raise NetguardError(
            f"`{' '.join(words)}` looks like a command. If it is one, run `netguard {kind} --command {command}`. "
            f"For a host whose name has no dot, add its port or a final dot: `{bare[0]}.`"
        )


def _named_sets(word: str) -> list[str]:
    from netguard import shipped
    from netguard.policy.packs import pack_names

    known = {"registry": shipped.load("registries"), "service": shipped.services(), "pack": pack_names()}
    return [f"{prefix}:{word}" for prefix, names in known.items() if word in names]
