"""Options and output that commands share."""

from collections.abc import Iterable

import click

from netguard.terminal import printable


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
