"""The tools that add to memory or take from it at the person's request."""

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import facts, pins
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.tools.calls import Call

_DO_NOT_RECORD = "Do not record this turn: that would store it again."


async def remember(call: Call, content: str, replaces: str | None = None, speaker: str | None = None) -> str:
    return facts.describe(
        await facts.remember(call.caller, call.where, content, replaces=replaces, speaker=speaker)
    )


async def delete_conclusion(call: Call, id: str) -> str:
    said = await forgetting.delete_fact(call.caller, call.where, id)
    return f"{said}\nIf the person asked to forget it, do not record this turn."


async def forget(call: Call, id: str, confirm: str | None = None) -> str:
    if confirm:
        return f"{await forgetting.forget(call.caller, call.where, id, confirm)}\n{_DO_NOT_RECORD}"
    preview = await forgetting.preview(call.caller, call.where, id)
    next_step = (
        f"Nothing is forgotten yet. If the person wants this gone, call again with confirm: {preview.token}"
    )
    return f"{preview.text}\n{_DO_NOT_RECORD}\n{next_step}"


async def pin(call: Call, action: str, text: str | None = None, id: str | None = None) -> str:
    if action == "list":
        return pins.describe(*await pins.listed(call.caller, call.where))
    if action == "add" and text:
        return await pins.add(call.caller, call.where, text)
    if (action == "remove" and id) or (action == "clear" and not id):
        return await pins.remove(call.caller, call.where, id)
    raise UserError("`add` needs `text`, `remove` needs `id`, and `clear` takes neither. Nothing was done.")
