"""The MCP server, whatever its transport."""

import secrets
import time
from typing import TYPE_CHECKING, Any, Protocol

import mcp_types as types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from honcho_mcp import __version__
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.results.refusals import explain
from honcho_mcp.tools import arguments, prompts
from honcho_mcp.tools.catalog import INSTRUCTIONS
from honcho_mcp.tools.tool_filter import ToolFilter

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller

Context = ServerRequestContext[Any, Any]


class InputNeeded(Exception):
    """The host must answer this, and then call again."""

    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class Transport(Protocol):
    """What a transport knows about a request."""

    async def offer(self, context: Context, /) -> ToolFilter: ...

    async def caller(self, context: Context, /) -> "Caller": ...


def build_server(door: Transport) -> Server[Any]:
    async def list_tools(context: Context, _params: object) -> types.ListToolsResult:
        offer = await door.offer(context)
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool.listing) for tool in offer.tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        from structlog.contextvars import bind_contextvars

        bind_contextvars(call=secrets.token_hex(4))
        began = time.perf_counter()
        try:
            tool = (await door.offer(context)).find(params.name)
            given = arguments.read(tool, params.arguments or {})
            caller = await door.caller(context)
            from honcho_mcp.tools import calls

            result = await calls.run(tool, given, caller, context, params.input_responses)
        except InputNeeded as needed:
            return needed.result
        except UserError as error:
            return _result(explain(error, "model"), is_error=True)
        except Exception as error:
            log_crash("tool crashed", error)
            return _result(f"honcho-mcp hit a bug ({type(error).__name__}). Go on without it.", is_error=True)
        logger().debug("tool call", tool=tool.name, ms=round((time.perf_counter() - began) * 1000, 1))
        return _result(result) if isinstance(result, str) else result

    server: Server[Any] = Server(
        "honcho-mcp",
        title="Honcho memory",
        version=__version__,
        instructions=INSTRUCTIONS,
        # No argument is sent as a header, so the transport need not list the tools to check one.
        get_tool_input_schema=lambda _name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
        on_list_resources=prompts.list_resources,
        on_list_resource_templates=prompts.list_resource_templates,
        on_read_resource=prompts.read_resource,
    )
    # The SDK traces every request by default, and we export no traces.
    server.middleware.clear()
    return server


def _result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)
