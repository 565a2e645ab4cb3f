"""Options and output that commands share."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import click

from netguard.resident.terminals import widths
from netguard.terminal import printable

if TYPE_CHECKING:
    from netguard.guard import Guard

# With the spaces before it. A command in backticks counts as one word, and so does an entry in braces.
_WORD = re.compile(r" *(?:`[^`]*`|\{[^{}]*\}|[^ ])+")


class Invoker(NamedTuple):
    """The process that a command answers: this one, or one that has asked the resident."""

    env: Mapping[str, str]
    cwd: str
    stdin: BinaryIO
    guard: Callable[[str | None], "Guard"]  # as `Guard.load_or_refuse`
    widths: tuple[int, int]  # of stdout and stderr; 0 where it is no terminal


def invoker() -> Invoker:
    def load(policy: str | None) -> "Guard":
        from netguard.guard import Guard

        return Guard.load_or_refuse(policy)

    context = click.get_current_context(silent=True)
    if served := context and context.find_object(Invoker):
        return served
    return Invoker(os.environ, os.curdir, sys.stdin.buffer if sys.stdin else io.BytesIO(), load, widths())


def not_empty(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty. If it comes from a variable, that variable is not set.")
    return value


policy_option = click.option(
    "--policy",
    "policy_path",
    type=click.Path(dir_okay=False),
    callback=not_empty,
    help="The policy file. Default: $NETGUARD_POLICY, else policy.yaml in your config folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str, label: str = "", *, err: bool = False) -> None:
    """Prints `text` as text. A terminal gets it broken between words, in a column to the right of `label`."""
    width, margin = invoker().widths[1 if err else 0], len(click.unstyle(label))
    lines = wrap(printable(text), width - margin, "" if label else "  ") if width else [printable(text)]
    click.echo(label + f"\n{' ' * margin}".join(lines), err=err)


def wrap(text: str, width: int, indent: str) -> list[str]:
    """A command or a path is never broken, so that it can be copied."""
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and len(lines[-1]) + len(word) > width:
            lines.append(indent + word.lstrip())
        else:
            lines[-1] += word
    return lines


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        say(f"netguard: warning: {message}", err=True)


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value))
