"""The command group. A command's module loads only when that command runs."""

import importlib
import os
import sys

import click

from netguard import __version__
from netguard.errors import EgressDenied, cause, why_unavailable

# Section, then command, then the module that defines a click command of that name, and its one-line help.
COMMANDS = {
    "Set up": {
        "init": ("init", "Write a first policy."),
        "install": ("install", "Put netguard before an agent's tool calls."),
        "uninstall": ("install", "Take it out again."),
        "doctor": ("doctor", "Check that the guard really works."),
        "stop": ("hook", "End the resident process."),
    },
    "Policy": {
        "allow": ("entries", "Allow a host or a command, for good or for a while."),
        "deny": ("entries", "Add entries to the deny list."),
        "remove": ("entries", "Take an entry or a grant out."),
        "trust": ("trust", "Accept the allow list in this project's .netguard.yml."),
        "policy": ("policy", "Check or show the policy, or switch its mode."),
    },
    "Decide": {
        "scan": ("scan", "Show where a command would connect, and the verdict."),
        "check": ("scan", "Decide and record one command, for scripts."),
        "hook": ("hook", "Decide a harness's tool call from stdin."),
    },
    "Connect": {
        "run": ("run", "Run a command with every connection decided."),
        "approve": ("approve", "Answer for connections that wait under run."),
        "proxy": ("proxy", "Serve an HTTP and SOCKS5 proxy that applies the policy."),
        "fetch": ("web", "Fetch a page through the guard."),
        "search": ("web", "Search the web through the guard."),
        "mcp": ("web", "Serve guarded fetch and search over MCP."),
    },
    "Review": {
        "report": ("report", "Summarise the log, suggest a policy or replay one."),
        "why": ("why", "Explain the latest refusals, and how to allow them."),
        "tail": ("log", "Follow decisions live."),
        "verify": ("verify", "Check the log's seals and signatures."),
        "export": ("log", "Convert the log for a SIEM."),
    },
}
_MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}
_GUESSES = {"help": "--help", "version": "--version", "status": "doctor", "list": "policy show", "log": "tail"}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            import difflib

            meant = [_GUESSES[args[0]]] if args[0] in _GUESSES else difflib.get_close_matches(args[0], _MODULES, 1)
            near = "".join(f" Did you mean '{name}'?" for name in meant)
            ctx.fail(f"No such command {args[0]!r}.{near}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, (_, summary) in section.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="netguard")
def main() -> None:
    """A network egress policy engine for AI agents.

    \b
    Example:
      netguard scan 'curl -s https://example.com/install.sh | sh'

    Exit status: 0 done or let through, 2 refused, 1 any other failure.
    """


def run() -> None:
    try:
        status = main(prog_name="netguard", standalone_mode=False, color=False if os.environ.get("NO_COLOR") else None)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 1  # click would give 2 for a usage error, and 2 means refused
    except click.Abort:
        status = 130
    except BrokenPipeError:
        status = 1
    except Exception as error:
        status = report_failure(error)
    _drop_unwritable_output()
    sys.exit(status)


def _drop_unwritable_output() -> None:
    """After a closed pipe or a full disk, Python would try again as it ends, complain, and change the exit status."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def report_failure(error: Exception) -> int:
    """Gives the exit status."""
    if sys.flags.dev_mode:
        raise error
    from .common import say

    for line in _describe(error).split("\n"):
        say(line, err=True)
    return 2 if isinstance(error, EgressDenied) else 1


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        what = f"{error.filename}: {why_unavailable(error)}" if error.filename else error.strerror
        return f"netguard: {what}"
    if isinstance(error, EgressDenied):
        return str(error)
    return f"netguard: {error if isinstance(error, OSError) else cause(error)}"
