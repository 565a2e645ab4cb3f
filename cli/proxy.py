"""`netguard proxy`."""

import click

from .common import policy_option, warn


def _address(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[str, int] | None:
    if text is None:
        return None
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5 and int(port) <= 65535):
        raise click.BadParameter("write a port, or a host and a port such as 127.0.0.1:3128")
    return host.strip("[]") or "127.0.0.1", int(port)


@click.command()
@policy_option
@click.option(
    "--listen",
    metavar="[HOST:]PORT",
    default="127.0.0.1:3128",
    show_default=True,
    callback=_address,
    help="Port 0 picks a free one.",
)
@click.option("--metrics", metavar="[HOST:]PORT", callback=_address, help="Serve /healthz and /metrics there.")
def proxy(policy_path: str | None, listen: tuple[str, int], metrics: tuple[str, int] | None) -> None:
    """Serve an HTTP, CONNECT and SOCKS5 proxy that applies the policy.

    It sees only the clients that use it; `netguard run` leaves a command no other way out.

    \b
    Example:
      netguard proxy --listen 127.0.0.1:3128 &
      https_proxy=http://127.0.0.1:3128 curl https://example.com
    """
    from netguard.net.proxy.service import serve

    serve(
        policy_path, listen, lambda line: click.echo(f"netguard: {line}", err=True), lambda line: warn([line]), metrics
    )
