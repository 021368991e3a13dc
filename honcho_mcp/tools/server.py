"""The MCP server, whatever its transport."""

import re
import secrets
import time
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Protocol

import mcp_types as types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from honcho_mcp import __version__
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash, logger
from honcho_mcp.results.refusals import explain
from honcho_mcp.tools import arguments, prompts
from honcho_mcp.tools.arguments import Arguments
from honcho_mcp.tools.tool import Call, Tool
from honcho_mcp.tools.toolsets import HOOKS_INSTRUCTIONS, INSTRUCTIONS, TOOLSETS

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller

Context = ServerRequestContext[Any, Any]
_ASKING_TOOLS = ("honcho_search", "honcho_chat")
_ESCAPES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)


@dataclass(frozen=True)
class ToolFilter:
    """Which tools a connection is offered."""

    toolsets: tuple[str, ...] = ("memory",)
    read_only: bool = False
    # The host's hooks record turns, and a host has one recorder.
    hooks_record: bool = False
    recall_mode: str = "hybrid"
    # Without Honcho, honcho_chat adds nothing to a search. It is not listed, but still answers.
    has_honcho: bool = True

    @property
    def tools(self) -> list[Tool]:
        usable = [tool for name in self.toolsets for tool in TOOLSETS[name]() if not self._why_hidden(tool)]
        return [tool for tool in usable if self.has_honcho or tool.name != "honcho_chat"]

    def find(self, name: str) -> Tool:
        for tool in (tool for toolset in self.toolsets for tool in TOOLSETS[toolset]()):
            if name == tool.name or name in tool.aliases:
                if reason := self._why_hidden(tool):
                    raise UserError(f"{name} is not available: {reason}. Nothing was done.")
                return tool
        nearest = get_close_matches(name[:100], [tool.name for tool in self.tools], n=1)
        raise UserError("There is no such tool." + "".join(f" Did you mean {each}?" for each in nearest))

    def _why_hidden(self, tool: Tool) -> str | None:
        if self.read_only and tool.effect != "reads":
            return "this connection is read-only"
        if self.hooks_record and tool.name in ("honcho_turn", "honcho_record_turn"):
            return "this host's hooks record turns"
        if self.recall_mode == "context" and tool.name in _ASKING_TOOLS:
            return "recallMode is context, so use a turn's context"
        return None


class InputNeeded(Exception):
    """The host must answer this, and then call again."""

    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class Transport(Protocol):
    """What a transport knows about a request."""

    async def offer(self, context: Context, /) -> ToolFilter: ...

    async def caller(self, context: Context, /) -> "Caller": ...


def build_server(transport: Transport, *, hooks_record: bool) -> Server[Any]:
    async def list_tools(context: Context, _params: object) -> types.ListToolsResult:
        offer = await transport.offer(context)
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool.listing) for tool in offer.tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        from structlog.contextvars import bind_contextvars

        bind_contextvars(call=secrets.token_hex(4))
        began = time.perf_counter()
        try:
            tool = (await transport.offer(context)).find(params.name)
            given = arguments.read(tool.name, tool.arguments, params.arguments or {})
            result = await _run(tool, given, await transport.caller(context), context, params.input_responses)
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
        instructions=HOOKS_INSTRUCTIONS if hooks_record else INSTRUCTIONS,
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


async def _run(
    tool: Tool, given: Arguments, caller: "Caller", context: Context, answers: types.InputResponses | None
) -> str | types.InputRequiredResult:
    from honcho_mcp.memory.approvals import ApprovalNeeded
    from honcho_mcp.scope.session_names import SessionHints

    call = Call(caller, SessionHints(**given.given(places=True)), context)
    try:
        return await tool.handler(call, given)
    except ApprovalNeeded as needed:
        # It loads every use case that proposes a change, which a turn should not wait for.
        from honcho_mcp.tools.elicitation import ask_approval

        return await ask_approval(call, needed, answers)


def _result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    # A path that is not UTF-8 would end the connection.
    text = text.encode(errors="replace").decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def without_lone_surrogates(request: bytes) -> bytes:
    """A JavaScript host that cuts a string inside an emoji sends half of it, which the SDK would refuse."""
    return _ESCAPES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], request)
