"""Serves one host over stdin and stdout. Memory is slow to import, so it loads behind the handshake."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.tools import pipes
from honcho_mcp.tools.offer import Offer
from honcho_mcp.tools.server import Context, InputNeeded, build_server

if TYPE_CHECKING:
    from honcho_mcp.memory.hub import Caller, Hub, Pages

_HANDSHAKE_SECONDS = 0.5
_ROOTS_SECONDS = 2.0


async def serve(offer: Offer, pages: "Pages", database_url: str | None = None) -> None:
    """Returns when the host closes stdin."""
    door = _Door(offer, pages)
    server = build_server(door)
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, door.forget_roots
    )
    requests = pipes.Requests()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(door.keep_memory, database_url)
        async with stdio_server(cast(Any, requests), cast(Any, pipes.Replies())) as (reader, writer):
            requests.replies = writer
            await server.run(reader, writer, server.create_initialization_options())
        door.close()


class _Door:
    def __init__(self, offer: Offer, pages: "Pages") -> None:
        self._offer = offer
        self._pages = pages
        self._hub: Hub | UserError | None = None
        self._roots: list[str] | None = None
        self._wanted, self._ready, self._closed = anyio.Event(), anyio.Event(), anyio.Event()

    async def keep_memory(self, database_url: str | None) -> None:
        with anyio.move_on_after(_HANDSHAKE_SECONDS):
            await self._wanted.wait()
            # Lets the tool list leave first.
            await anyio.sleep(0.02)
        await anyio.to_thread.run_sync(import_module, "honcho_mcp.tools.turns")
        from honcho_mcp.memory.hub import Hub
        from honcho_mcp.memory.sender import sending

        try:
            hub = Hub(database_url)
        except UserError as error:
            self._hub = error
            self._ready.set()
            return
        async with sending(hub) as self._hub:
            self._ready.set()
            await self._closed.wait()

    def close(self) -> None:
        self._wanted.set()
        self._closed.set()

    async def offer(self, context: Context) -> Offer:
        if context.method == "tools/list":
            self._wanted.set()
        # Settings that cannot be read hide no tool: each call names the file and line.
        with suppress(UserError):
            return replace(self._offer, recall_mode=load_settings(None).recall_mode)
        return self._offer

    async def caller(self, context: Context) -> "Caller":
        self._wanted.set()
        if self._roots is None:
            self._roots = await _ask_for_roots(context)
        if not self._ready.is_set():
            await self._ready.wait()
        if isinstance(self._hub, UserError):
            raise self._hub
        assert self._hub
        from honcho_mcp.memory.hub import Caller
        from honcho_mcp.memory.owners import Machine

        client = context.session.client_params
        name = client.client_info.name if client else None
        return Caller(self._hub, Machine(), name, tuple(self._roots) or _working_folder(), pages=self._pages)

    async def forget_roots(self, _context: Context, _params: object) -> None:
        self._roots = None


async def _ask_for_roots(context: Context) -> list[str]:
    capabilities = context.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return []
    listed = types.ListRootsResult(roots=[])
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        answers = (context.params or {}).get("inputResponses")
        if answers is None:
            raise InputNeeded(types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()}))
        with suppress(ValueError):
            listed = types.ListRootsResult.model_validate(answers.get("roots"))
    else:
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError, ValueError):
            listed = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    return [url2pathname(urlsplit(str(root.uri)).path) for root in listed.roots]


def _working_folder() -> tuple[str, ...]:
    with suppress(OSError):
        return (str(Path.cwd()),)
    return ()
