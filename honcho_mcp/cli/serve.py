"""`honcho-mcp serve`."""

import logging
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from honcho_mcp import __version__
from honcho_mcp.config.logs import LibraryLogs
from honcho_mcp.tools.toolsets import TOOLSETS

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller

_GREETING = f"""\
honcho-mcp {__version__}: long-term memory for AI hosts. It is now waiting for an MCP host on stdin.
A host starts this command by itself. To connect one, press Ctrl-C and run:

    honcho-mcp install     add it to Claude Desktop, Claude Code, Cursor, VS Code, Codex, Kilo or OpenCode
    honcho-mcp login       use Honcho; until then, memory stays on this machine
    honcho-mcp --help      everything else"""
_PORT = click.IntRange(0, 65535)


def _toolsets(_context: click.Context, _parameter: click.Parameter, text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(text.replace(",", " ").lower().split()))
    if not names or not set(names) <= TOOLSETS.keys():
        raise click.BadParameter(f"choose from {', '.join(TOOLSETS)}, separated by commas")
    return names


@click.command()
@click.option(
    "--toolsets",
    default="memory",
    envvar="HONCHO_MCP_TOOLSETS",
    show_default=True,
    callback=_toolsets,
    help="Any of memory, api and skills, separated by commas.",
)
@click.option("--read-only", is_flag=True, help="Hide the tools that write.")
@click.option(
    "--capture",
    type=click.Choice(["hooks"]),
    help="The host's hooks record turns, so hide the tools that do.",
)
@click.option(
    "--database-url",
    envvar="HONCHO_MCP_DATABASE_URL",
    help="Keep the journal in PostgreSQL instead of SQLite.",
)
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp instead of stdio.")
@click.option("--host", help="With --http: the address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=_PORT, help="With --http: the port.  [default: 8765]")
@click.option("--public-url", help="With --http: the URL at which hosts reach this server.")
@click.option("--multi-user", is_flag=True, help="With --http: each person signs in to Honcho.")
@click.option("--no-auth", is_flag=True, help="With --http on loopback: demand no token.")
@click.option("--metrics-port", type=_PORT, help="With --http: serve Prometheus metrics on this port.")
def serve(
    toolsets: tuple[str, ...], read_only: bool, capture: str | None, http: bool, **options: Any
) -> None:
    """Serve memory to an MCP host, over stdio or HTTP."""
    logging.basicConfig(level=logging.WARNING, handlers=[LibraryLogs()])
    _share_one_heap()
    from honcho_mcp.tools.server import ToolFilter

    offer = ToolFilter(toolsets, read_only, hooks_record=capture == "hooks")
    if http:
        if "skills" in toolsets:
            raise click.UsageError("The skills toolset writes this machine's files, so it is for stdio only.")
        from honcho_mcp.cli.http import serve_http

        options["host"] = options["host"] or "127.0.0.1"
        options["port"] = 8765 if options["port"] is None else options["port"]
        serve_http(offer, **options)
        return
    database_url = options.pop("database_url")
    if given := [name for name, value in options.items() if value is not None and value is not False]:
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --http.")
    if sys.stdin.isatty() or sys.stderr.isatty():
        click.echo(_GREETING, err=True)
    # All that was acknowledged is on disk, so Ctrl-C may end the process at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    import anyio

    from honcho_mcp.tools import stdio

    anyio.run(stdio.serve, offer, _BrowserPages(), database_url)


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each keeps what it frees: 30 MB in all, with the model loaded."""
    import ctypes

    m_arena_max = -8
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(m_arena_max, 1)


class _BrowserPages:
    """Opens our pages in this machine's browser."""

    async def sign_in(self, caller: "Caller", final_url: str | None) -> str:
        from honcho_mcp.web.sign_in.chat import begin, finish

        return await (finish(caller, final_url) if final_url else begin(caller))

    async def approvals(self, caller: "Caller") -> str:
        from honcho_mcp.web.ui.approval_server import show_approvals

        return await show_approvals(caller)
