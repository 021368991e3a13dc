"""`honcho-mcp ui`."""

from contextlib import suppress

import anyio
import click
from starlette.requests import Request

from honcho_mcp.cli.common import run
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import background
from honcho_mcp.web.local import open_browser, serve_locally
from honcho_mcp.web.ui import ui_app


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The loopback port. Default: a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def ui(port: int, no_browser: bool) -> None:
    """Open a page that shows what is remembered, until Ctrl+C.

    Prints a link that works once, and only on this machine.
    """

    async def serve(caller: Caller) -> None:
        async def person(_request: Request) -> Caller:
            return caller

        caller.runtime.is_server = True
        background.start(caller.runtime)
        async with serve_locally(ui_app(person), port=port) as site:
            is_open = not no_browser and await in_thread(open_browser, site.link())
            advice = "The page is open in your browser. For another browser, this" if is_open else "This"
            click.echo(f"{advice} link works once. Ctrl+C closes the page.", err=True)
            click.echo(site.link())
            await anyio.sleep_forever()

    with suppress(KeyboardInterrupt):
        run(serve)
