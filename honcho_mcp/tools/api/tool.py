"""Makes a tool of a handler: its docstring is the description, and its parameters are the pydantic model.

The tool list is served before the use cases have loaded, so a handler is given them as its first argument.
"""

from collections.abc import Awaitable, Callable
from inspect import signature
from typing import Any

from pydantic import Field, create_model

from honcho_mcp.tools.arguments import Name, PlaceArguments
from honcho_mcp.tools.tool import Call, Effect, Tool, description_of

ApiHandler = Callable[..., Awaitable[object]]


class ApiArguments(PlaceArguments):
    session: Name | None = Field(None, description="From honcho_turn, if you have one")
    direct: bool = False


def api_tool(
    effect: Effect, *, is_idempotent: bool = True, is_slow: bool = False, takes_workspace: bool = True
) -> Callable[[ApiHandler], Tool]:
    """The handler gets `Reads` if its effect is `reads`, else `Writes`, and then its arguments, cleaned."""

    def make(handler: ApiHandler) -> Tool:
        async def run(call: Call, arguments: ApiArguments) -> str:
            from honcho_mcp.memory.api import calls, reads, writes
            from honcho_mcp.results.api import describe

            kind = reads.Reads if effect == "reads" else writes.Writes
            work = calls.perform(call.caller, call.where, kind, handler, arguments.given())
            return describe(await (call.with_progress(work) if is_slow else work))

        name, model = handler.__name__, _model(handler, takes_workspace)
        title = name.replace("_", " ").capitalize()
        return Tool(name, title, description_of(handler), effect, model, run, is_idempotent)

    return make


def _model(handler: ApiHandler, takes_workspace: bool) -> type[ApiArguments]:
    _, *parameters = signature(handler).parameters.values()
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in parameters
    }
    if takes_workspace:
        fields["workspace_id"] = (Name | None, Field(None, description="Default: the one in use"))
    return create_model(handler.__name__, __base__=ApiArguments, **fields)
