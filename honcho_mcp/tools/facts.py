"""The tools that keep, list and forget what memory holds."""

from typing import Literal

from pydantic import Field

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.arguments import Ids, Name, PlaceArguments, Speaker, Text
from honcho_mcp.tools.tool import Call, tool

_REMEMBER_ALIASES = ("honcho_create_conclusion", "honcho_add_conclusion")


class RememberArguments(PlaceArguments):
    content: Text = Field(description="One self-contained sentence")
    replaces: Name | None = Field(None, description="Id of the fact it outdates, which is deleted")
    core: bool | None = Field(None, description="True if vital in every chat; false undoes that")
    speaker: Speaker = None


@tool("honcho_remember", "Remember a fact", "changes", aliases=_REMEMBER_ALIASES)
async def remember(call: Call, arguments: RememberArguments) -> str:
    """Saves one lasting fact about a person, when asked to remember it or when it changes. Lists similar
    facts that it may outdate.
    """
    from honcho_mcp.memory import facts
    from honcho_mcp.results.facts import remembered

    return remembered(await facts.remember(call.caller, call.where, **arguments.given()), "model")


class ListConclusionsArguments(PlaceArguments):
    query: Text | None = None
    page: int = 1


@tool("honcho_list_conclusions", "List facts", "reads")
async def list_conclusions(call: Call, arguments: ListConclusionsArguments) -> str:
    """Lists facts with their ids, newest first or by `query`."""
    from honcho_mcp.memory import searching
    from honcho_mcp.results.lookups import hits

    found = await searching.list_facts(call.caller, call.where, arguments.query, arguments.page)
    listing = hits(found)
    return f"{listing}\nMore on page {arguments.page + 1}." if found.has_more else listing


class DeleteConclusionArguments(PlaceArguments):
    id: Name


@tool("honcho_delete_conclusion", "Delete a fact", "changes")
async def delete_conclusion(call: Call, arguments: DeleteConclusionArguments) -> str:
    """Deletes an outdated fact. If asked to forget, use honcho_forget."""
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import deleted_fact

    return deleted_fact(await forgetting.delete_fact(call.caller, call.where, arguments.id))


class GetRepresentationArguments(PlaceArguments):
    about: Literal["user", "agent"] = "user"


@tool("honcho_get_representation", "Show the profile", "reads")
async def get_representation(call: Call, arguments: GetRepresentationArguments) -> str:
    """The whole picture of the user (default) or of you, the agent."""
    from honcho_mcp.memory import reasoning
    from honcho_mcp.results import lookups

    return lookups.profile(await reasoning.representation(call.caller, call.where, arguments.about))


class ForgetArguments(PlaceArguments):
    id: Ids | None = Field(None, description="Messages, facts, chats or sessions, with commas")
    about: Text | None = Field(None, description="Or a topic, with any names")
    confirm: Name | None = None


@tool("honcho_forget", "Forget", "changes")
async def forget(call: Call, arguments: ForgetArguments) -> str:
    """Forgets for good, with replies and the turn that asked. The first call shows what would go and gives a
    token; repeat it with that as `confirm`.
    """
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import confirmed, preview

    wanted = forgetting.Wanted(arguments.id, arguments.about)
    if not arguments.confirm:
        return preview(await forgetting.preview(call.caller, call.where, wanted), "model")
    outcome = await forgetting.forget(call.caller, call.where, wanted, arguments.confirm)
    return confirmed(outcome) if isinstance(outcome, forgetting.Erased) else preview(outcome, "model")


class PinArguments(PlaceArguments):
    action: Literal["add", "list", "remove", "clear"]
    text: Text | None = None
    id: Name | None = None


@tool("honcho_pin", "Standing instructions", "changes")
async def pin(call: Call, arguments: PinArguments) -> str:
    """Standing instructions for every conversation, such as "always answer in French". `add` takes `text`,
    `remove` takes `id`. The person approves each change.
    """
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
