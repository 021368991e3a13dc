"""The tool that forgets a message or a session."""

from pydantic import Field

from honcho_mcp.tools.arguments import Name, PlaceArguments
from honcho_mcp.tools.tool import Call, tool

_DO_NOT_RECORD = "Do not record this turn: that would store it again."


class ForgetArguments(PlaceArguments):
    id: Name = Field(description="A message's id from honcho_search, or a session")
    confirm: Name | None = None


@tool(
    "honcho_forget",
    "Forget",
    "Forgets a message with its reply, or a session, for good. First call with only `id` to see "
    "what would go and get a token; then again with it as `confirm`. "
    "Do not record a turn that asks to forget.",
    "changes",
)
async def forget(call: Call, arguments: ForgetArguments) -> str:
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import describe, preview

    if confirm := arguments.confirm:
        gone = await forgetting.forget(call.caller, call.where, arguments.id, confirm)
        return f"{describe(gone, 'model')}\n{_DO_NOT_RECORD}"
    target, token = await forgetting.preview(call.caller, call.where, arguments.id)
    next_step = f"Nothing is forgotten yet. If the person wants this gone, call again with confirm: {token}"
    return f"{preview(target)}\n{_DO_NOT_RECORD}\n{next_step}"
