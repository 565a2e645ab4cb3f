"""Options and output that commands share."""

from collections.abc import Iterable

import click

from netguard.terminal import printable

policy_option = click.option(
    "--policy",
    "policy_path",
    type=click.Path(dir_okay=False),
    help="The policy file. Default: $NETGUARD_POLICY, else policy.yaml in your config folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"netguard: warning: {printable(message)}", err=True)


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value))
