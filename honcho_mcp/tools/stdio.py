"""Serves one host over stdin and stdout. Memory is slow to import, so it loads behind the handshake."""

from contextlib import closing, suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import anyio
import anyio.to_thread
from mcp.server.stdio import stdio_server

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.tools import pipes
from honcho_mcp.tools.roots import Roots
from honcho_mcp.tools.server import Context, ToolFilter, build_server

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller, Pages
    from honcho_mcp.scope.runtime import Runtime

_HANDSHAKE_SECONDS = 0.5


async def serve(offer: ToolFilter, pages: "Pages", database_url: str | None = None) -> None:
    """Returns when the host closes stdin."""
    roots = Roots()
    door = _StdioTransport(offer, pages, roots)
    server = build_server(door)
    roots.attach(server)
    requests = pipes.Requests()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(door.keep_memory, database_url)
        with closing(pipes.Replies()) as replies:
            async with stdio_server(cast(Any, requests), cast(Any, replies)) as (reader, writer):
                requests.replies = writer
                await server.run(reader, writer, server.create_initialization_options())
        door.close()


class _StdioTransport:
    def __init__(self, offer: ToolFilter, pages: "Pages", roots: Roots) -> None:
        self._offer = offer
        self._pages = pages
        self._runtime: Runtime | UserError | None = None
        self._roots = roots
        self._wanted, self._ready, self._closed = anyio.Event(), anyio.Event(), anyio.Event()

    async def keep_memory(self, database_url: str | None) -> None:
        with anyio.move_on_after(_HANDSHAKE_SECONDS):
            await self._wanted.wait()
            # Lets the tool list leave first.
            await anyio.sleep(0.02)
        await anyio.to_thread.run_sync(import_module, "honcho_mcp.tools.turns")
        from honcho_mcp.scope.runtime import Runtime
        from honcho_mcp.sync.sender import sending

        try:
            runtime = Runtime(database_url)
        except UserError as error:
            self._runtime = error
            self._ready.set()
            return
        async with sending(runtime) as self._runtime:
            self._ready.set()
            await self._closed.wait()

    def close(self) -> None:
        self._wanted.set()
        self._closed.set()

    async def offer(self, context: Context) -> ToolFilter:
        if context.method == "tools/list":
            self._wanted.set()
        # Settings that cannot be read hide no tool: each call names the file and line.
        with suppress(UserError):
            return replace(self._offer, recall_mode=load_settings(None).recall_mode)
        return self._offer

    async def caller(self, context: Context) -> "Caller":
        self._wanted.set()
        folders = await self._roots.folders(context)
        if not self._ready.is_set():
            await self._ready.wait()
        if isinstance(self._runtime, UserError):
            raise self._runtime
        assert self._runtime
        from honcho_mcp.scope.caller import Caller, MachineOwner

        client = context.session.client_params
        name = client.client_info.name if client else None
        return Caller(self._runtime, MachineOwner(), name, folders, pages=self._pages)
