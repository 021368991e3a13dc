"""The tools that keep, list and forget what memory holds."""

from typing import Annotated, Literal

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.arguments import Ids, Name, PlaceArguments, Text
from honcho_mcp.tools.tool import Call, tool

_REMEMBER_ALIASES = ("honcho_create_conclusion", "honcho_add_conclusion")


class RememberArguments(PlaceArguments):
    content: Text
    replaces: Name | None = None
    core: bool | None = None
    speaker: Name | None = None


@tool("honcho_remember", "Remember", "changes", aliases=_REMEMBER_ALIASES)
async def remember(call: Call, arguments: RememberArguments) -> str:
    """Saves one fact. `replaces`: the id of one it outdates. `core`: vital in every chat."""
    from honcho_mcp.memory import facts
    from honcho_mcp.results.facts import remembered

    return remembered(await facts.remember(call.caller, call.where, **arguments.given()), "model")


class ListConclusionsArguments(PlaceArguments):
    query: Text | None = None
    page: int = 1


@tool("honcho_list_conclusions", "List facts", "reads")
async def list_conclusions(call: Call, arguments: ListConclusionsArguments) -> str:
    """Lists facts."""
    from honcho_mcp.memory import searching
    from honcho_mcp.results.lookups import hits

    found = await searching.list_facts(call.caller, call.where, arguments.query, arguments.page)
    listing = hits(found)
    return f"{listing}\nMore on page {arguments.page + 1}." if found.has_more else listing


class DeleteConclusionArguments(PlaceArguments):
    id: Name


@tool("honcho_delete_conclusion", "Delete fact", "changes")
async def delete_conclusion(call: Call, arguments: DeleteConclusionArguments) -> str:
    """Deletes an outdated fact. If asked to forget, use honcho_forget."""
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import deleted_fact

    return deleted_fact(await forgetting.delete_fact(call.caller, call.where, arguments.id))


class GetRepresentationArguments(PlaceArguments):
    about: Literal["user", "agent"] = "user"


@tool("honcho_get_representation", "Profile", "reads")
async def get_representation(call: Call, arguments: GetRepresentationArguments) -> str:
    """All that is known of the user, or you."""
    from honcho_mcp.memory import reasoning
    from honcho_mcp.results import lookups

    return lookups.profile(await reasoning.representation(call.caller, call.where, arguments.about))


class ForgetArguments(PlaceArguments):
    id: Ids | None = None
    about: Text | None = None
    confirm: Name | None = None
    # A preview names it when there is a choice.
    rebuild: Annotated[bool, "unlisted"] = False


@tool("honcho_forget", "Forget", "changes")
async def forget(call: Call, arguments: ForgetArguments) -> str:
    """Erases a topic (`about`, with any names) or ids (with commas). First shows what would go; repeat with
    its token as `confirm`.
    """
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import confirmed, preview

    wanted = forgetting.Wanted(arguments.id, arguments.about, arguments.rebuild)
    if not arguments.confirm:
        return preview(await forgetting.preview(call.caller, call.where, wanted), "model")
    outcome = await forgetting.forget(call.caller, call.where, wanted, arguments.confirm)
    return confirmed(outcome) if isinstance(outcome, forgetting.Erased) else preview(outcome, "model")


class PinArguments(PlaceArguments):
    action: Literal["add", "list", "remove", "clear"]
    text: Text | None = None
    id: Name | None = None


@tool("honcho_pin", "Pins", "changes")
async def pin(call: Call, arguments: PinArguments) -> str:
    """Standing instructions for every chat. The person approves each change."""
    from honcho_mcp.memory import pins
    from honcho_mcp.results import changes
    from honcho_mcp.results.lookups import pin_list

    action, text, id = arguments.action, arguments.text, arguments.id
    if action == "list":
        return pin_list(*await pins.listed(call.caller, call.where))
    if action == "add" and text:
        return changes.describe(await pins.add(call.caller, call.where, text))
    if (action == "remove" and id) or (action == "clear" and not id):
        return changes.describe(await pins.remove(call.caller, call.where, id))
    raise UserError("`add` needs `text`, `remove` needs `id`, and `clear` takes neither. Nothing was done.")
