"""Tells the MCP server who a request over HTTP is from."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mcp.server import Server

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import config_file, data_dir, dedicated_file
from honcho_mcp.results import lines
from honcho_mcp.scope.caller import Caller, Owner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.tools.server import Context, ToolFilter, build_server
from honcho_mcp.web.address import UI_PATH

# Where the ASGI scope holds a request's `Requester`.
REQUESTER = "honcho_mcp.requester"


@dataclass(frozen=True)
class Requester:
    """Also the request's `Pages`."""

    owner: Owner
    origin: str
    # The OAuth client's name. A handshake client's own name does not reach a stateless server.
    client: str | None = None
    read_only: bool = False

    async def sign_in(self, caller: Caller) -> str:
        return (
            f"Signing in to Honcho cannot start from this chat. {lines.sign_in_advice(self.owner, 'model')}"
        )

    async def approvals(self, caller: Caller) -> str:
        return f"Tell them to answer at {self.origin}{UI_PATH}/approvals ; do not open it yourself."


class _HttpTransport:
    def __init__(self, runtime: Runtime, offer: ToolFilter) -> None:
        self._runtime = runtime
        self._offer = offer

    async def offer(self, context: Context) -> ToolFilter:
        requester, recall_mode = _requester(context), self._offer.recall_mode
        # Settings that cannot be read hide no tool: each call says what is wrong.
        with suppress(UserError):
            recall_mode = requester.owner.settings().recall_mode
        return replace(
            self._offer, read_only=self._offer.read_only or requester.read_only, recall_mode=recall_mode
        )

    async def caller(self, context: Context) -> Caller:
        requester, host = _requester(context), context.session.client_params
        name = requester.client or (host.client_info.name if host else None)
        return Caller(self._runtime, requester.owner, name, pages=requester)


def _requester(context: Context) -> Requester:
    assert context.request is not None
    requester: Requester = context.request.scope[REQUESTER]
    return requester


def http_server(runtime: Runtime, offer: ToolFilter) -> Server[Any]:
    places = {
        runtime.journal.backend.name: "the server",
        str(config_file()): "the server's config file",
        str(dedicated_file() or config_file()): "the server's config file",
        str(data_dir()): "the server's data folder",
    }

    async def hide_paths(ctx: Context, call_next: Callable[[Context], Awaitable[Any]]) -> Any:
        """Errors name files for someone at the machine. Other results may quote the user, so they stay."""
        result = await call_next(ctx)
        if isinstance(result, dict) and result.get("isError"):
            for block in result["content"]:
                for place, words in places.items():
                    block["text"] = block["text"].replace(place, words)
        return result

    server = build_server(_HttpTransport(runtime, offer))
    server.middleware.append(hide_paths)
    return server
