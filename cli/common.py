"""Options and output that commands share."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import click

from netguard.terminal import printable

if TYPE_CHECKING:
    from netguard.guard import Guard


class Invoker(NamedTuple):
    """The process that a command answers: this one, or one that has asked the resident."""

    env: Mapping[str, str]
    cwd: str
    stdin: BinaryIO
    guard: Callable[[str | None], "Guard"]  # as `Guard.load_or_refuse`


def invoker() -> Invoker:
    def load(policy: str | None) -> "Guard":
        from netguard.guard import Guard

        return Guard.load_or_refuse(policy)

    served = click.get_current_context().find_object(Invoker)
    return served or Invoker(os.environ, os.curdir, sys.stdin.buffer if sys.stdin else io.BytesIO(), load)


def _not_empty(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty. If it comes from a variable, that variable is not set.")
    return value


policy_option = click.option(
    "--policy",
    "policy_path",
    type=click.Path(dir_okay=False),
    callback=_not_empty,
    help="The policy file. Default: $NETGUARD_POLICY, else policy.yaml in your config folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"netguard: warning: {printable(message)}", err=True)


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value))
