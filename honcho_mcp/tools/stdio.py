"""Serves one host over stdin and stdout. Memory is slow to import, so it loads behind the handshake."""

import os
import re
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import anyio
import mcp_types as types
from mcp.server import NotificationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.message import SessionMessage

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import directory_settings, load_settings
from honcho_mcp.config.settings import Settings
from honcho_mcp.tools.roots import Roots
from honcho_mcp.tools.server import Context, ToolFilter, build_server, without_lone_surrogates

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller, Pages
    from honcho_mcp.scope.runtime import Runtime

# What waits for Honcho is sent even if the host never lists the tools.
_HANDSHAKE_SECONDS = 0.5
_REQUEST_ID = re.compile(rb'"id"\s*:\s*(?:(-?\d{1,18})|"([\w.:-]{1,100})")')
_EDGE_BYTES = 300


async def serve(offer: ToolFilter, pages: "Pages", database_url: str | None = None) -> None:
    """Returns when the host closes stdin."""
    transport = _StdioTransport(offer, pages)
    server = build_server(transport, hooks_record=offer.hooks_record)
    transport.roots.attach(server)
    server.middleware.append(transport.tell_of_changes)
    listen = ListenHandler(transport.events)
    server.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, listen)
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    requests = _Requests()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(transport.keep_memory, database_url)
        async with stdio_server(requests) as (reader, writer):
            requests.reply = writer.send
            await server.run(reader, writer, options)
        transport.close()


def _load_memory() -> None:
    """What a turn's handlers import, so that the first call does not wait for it."""
    from honcho_mcp.memory import turn  # noqa: F401
    from honcho_mcp.results import turns  # noqa: F401
    from honcho_mcp.tools import elicitation  # noqa: F401


class _StdioTransport:
    def __init__(self, offer: ToolFilter, pages: "Pages") -> None:
        self._offer = offer
        self._pages = pages
        self._runtime: Runtime | UserError | None = None
        self.roots, self.events = Roots(), InMemorySubscriptionBus()
        # What the host was last given or told of, and the offer for settings that are loaded once.
        self._listed: ToolFilter | None = None
        self._judged: tuple[Settings | None, ToolFilter] = None, offer
        self._wanted, self._ready, self._closed = anyio.Event(), anyio.Event(), anyio.Event()

    async def keep_memory(self, database_url: str | None) -> None:
        with anyio.move_on_after(_HANDSHAKE_SECONDS):
            await self._wanted.wait()
        await anyio.to_thread.run_sync(_load_memory)
        from honcho_mcp.scope.runtime import Runtime
        from honcho_mcp.search import background
        from honcho_mcp.sync.sender import sending

        try:
            runtime = Runtime(database_url)
        except UserError as error:
            self._runtime = error
            self._ready.set()
            return
        async with sending(runtime) as self._runtime:
            runtime.is_server = True
            self._ready.set()
            background.start(runtime)
            await self._closed.wait()

    def close(self) -> None:
        self._wanted.set()
        self._closed.set()

    async def offer(self, context: Context) -> ToolFilter:
        if context.method == "tools/list":
            self._wanted.set()
            self._listed = self._current_offer()
        return self._current_offer()

    async def tell_of_changes(self, ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        """After each call, since a sign-in or a new setting may have come from it or from elsewhere."""
        result = await call_next(ctx)
        if ctx.method == "tools/call" and self._listed not in (None, offer := self._current_offer()):
            self._listed = offer
            # Each revision of the protocol drops the other's kind of notice.
            await ctx.session.send_tool_list_changed()
            await self.events.publish(ToolsListChanged())
        return result

    def _current_offer(self) -> ToolFilter:
        # Settings that cannot be read hide no tool: each call names the file and line.
        with suppress(UserError):
            usual = load_settings(None)
            if usual is not self._judged[0]:
                has_honcho = any(each.names_honcho for each in (usual, *directory_settings()))
                self._judged = (
                    usual,
                    replace(self._offer, recall_mode=usual.recall_mode, has_honcho=has_honcho),
                )
            return self._judged[1]
        return self._offer

    async def caller(self, context: Context) -> "Caller":
        self._wanted.set()
        folders = await self.roots.folders(context)
        if not self._ready.is_set():
            await self._ready.wait()
        if isinstance(self._runtime, UserError):
            raise self._runtime
        assert self._runtime
        from honcho_mcp.scope.caller import Caller, MachineOwner

        client = context.session.client_params
        name = client.client_info.name if client else None
        return Caller(self._runtime, MachineOwner(), name, folders, pages=self._pages)


class _Requests(anyio.AsyncFile[str]):
    """stdin with a size limit, which the SDK's own lacks. A longer line is answered here, and never held."""

    reply: Callable[[SessionMessage], Awaitable[None]]

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        # Not `sys.stdin.buffer`, which the interpreter cannot close while a thread waits on it.
        self._bytes = os.fdopen(0, "rb", closefd=False)

    async def readline(self) -> str:
        with suppress(OSError):
            while True:
                line, is_whole = await anyio.to_thread.run_sync(self._next_line, abandon_on_cancel=True)
                if is_whole:
                    return without_lone_surrogates(line).decode(errors="replace")
                await self.reply(SessionMessage(_too_large(line)))
        return ""

    def _next_line(self) -> tuple[bytes, bool]:
        """A line and True, or only the two ends of one that is too long."""
        line = self._bytes.readline(limits.REQUEST_BYTES + 1)
        if len(line) <= limits.REQUEST_BYTES or line.endswith(b"\n"):
            return line, True
        head, tail = line[:_EDGE_BYTES], line[-_EDGE_BYTES:]
        while not tail.endswith(b"\n") and (rest := self._bytes.readline(limits.REQUEST_BYTES)):
            tail = (tail + rest)[-_EDGE_BYTES:]
        return head.partition(b'"params"')[0] + tail, False


def _too_large(ends: bytes) -> types.JSONRPCError:
    found = _REQUEST_ID.search(ends)
    request_id = found and (int(found[1]) if found[1] else found[2].decode())
    message = "The request is over the limit of 4 MiB. Nothing was done: call again with less."
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
