"""`netguard fetch`, `search` and `mcp`."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from netguard.errors import NetguardError
from netguard.terminal import printable

from .common import echo_json, json_option, policy_option, warn

if TYPE_CHECKING:
    from netguard.web.results import WebAccess


@click.command()
@click.argument("url")
@click.option("--markdown", is_flag=True, help="Turn HTML into Markdown.")
@json_option
@policy_option
def fetch(url: str, markdown: bool, as_json: bool, policy_path: str | None) -> None:
    """Fetch a page through the guard, and print its body.

    \b
    Example:
      netguard fetch --markdown https://example.com/
    """
    from netguard.web.web import context_from_hook

    with _web(policy_path, as_json) as web:
        page = web.fetch(url, markdown=markdown, **context_from_hook(web, "fetch", url))
    warn(page.warnings)
    if as_json:
        echo_json(page.to_dict())
        return
    if page.status_code >= 300:
        warn([f"the server answered HTTP {page.status_code}"])
    if page.truncated:
        warn(["the page is cut short; see `fetch.maxBodyChars` and `fetch.maxResponseBytes`"])
    _echo(page.content)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--max-results", metavar="N", type=click.IntRange(1, 20), default=8, show_default=True, help="How many."
)
@json_option
@policy_option
def search(query: tuple[str, ...], max_results: int, as_json: bool, policy_path: str | None) -> None:
    """Search the web through the policy's providers.

    \b
    Example:
      netguard search 'release notes site:example.com'
    """
    with _web(policy_path, as_json) as web:
        found = web.search(" ".join(query), max_results)
    warn(found.warnings)
    if as_json:
        echo_json(found.to_dict())
    else:
        _echo(f"{found.to_text()}\n")


@click.command()
@policy_option
def mcp(policy_path: str | None) -> None:
    """Serve web_fetch, web_search and check_destination over MCP, on stdin and stdout.

    \b
    Example:
      claude mcp add netguard -- netguard mcp
    """
    from netguard import extras

    extras.require("mcp", "the MCP server")
    from netguard.resident.supervised import supervised_web
    from netguard.web.mcp_server import build_server

    build_server(policy_path, supervised_web()).run()


@contextlib.contextmanager
def _web(policy_path: str | None, as_json: bool) -> Iterator["WebAccess"]:
    from netguard.guard import Guard
    from netguard.resident.supervised import supervised_web
    from netguard.web.results import Code, WebError
    from netguard.web.web import Web

    try:
        if outside := supervised_web():
            yield outside
        else:
            with Web(Guard.load(policy_path)) as web:
                yield web
    except NetguardError as error:
        if as_json:
            echo_json((error if isinstance(error, WebError) else WebError(Code.UNAVAILABLE, str(error))).to_dict())
        raise


def _echo(text: str) -> None:
    """As it is into a pipe; on a terminal, with nothing in it that the terminal would obey."""
    if sys.stdout.isatty():
        text = "".join(f"{printable(line.expandtabs())}\n" for line in text.splitlines())
    click.echo(text.encode(), nl=False)
