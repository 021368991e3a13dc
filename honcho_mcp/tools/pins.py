"""The tool for standing instructions."""

from typing import Literal

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.arguments import Name, PlaceArguments, Text
from honcho_mcp.tools.tool import Call, tool


class PinArguments(PlaceArguments):
    action: Literal["add", "list", "remove", "clear"]
    text: Text | None = None
    id: Name | None = None


@tool(
    "honcho_pin",
    "Standing instructions",
    'Standing instructions for every conversation, such as "always answer in French". '
    "`add` takes `text`, `remove` takes `id`. The person approves each change.",
    "changes",
)
async def pin(call: Call, arguments: PinArguments) -> str:
    from honcho_mcp.memory import pins
    from honcho_mcp.results import changes
    from honcho_mcp.results.facts import pin_list

    action, text, id = arguments.action, arguments.text, arguments.id
    if action == "list":
        return pin_list(*await pins.listed(call.caller, call.where))
    if action == "add" and text:
        return changes.describe(await pins.add(call.caller, call.where, text))
    if (action == "remove" and id) or (action == "clear" and not id):
        return changes.describe(await pins.remove(call.caller, call.where, id))
    raise UserError("`add` needs `text`, `remove` needs `id`, and `clear` takes neither. Nothing was done.")
