"""Options and output that commands share."""

from collections.abc import Iterable

import click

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


def printable(text: str) -> str:
    """Text from outside, with nothing left in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value))
