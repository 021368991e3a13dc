"""The tools for facts, and for the profile that they add up to."""

from typing import Literal

from pydantic import Field

from honcho_mcp.tools.arguments import Name, PlaceArguments, Speaker, Text
from honcho_mcp.tools.tool import Call, tool


class RememberArguments(PlaceArguments):
    content: Text = Field(description="One self-contained sentence")
    replaces: Name | None = Field(None, description="Id of the fact it outdates, which is deleted")
    speaker: Speaker = None


@tool(
    "honcho_remember",
    "Remember a fact",
    "Saves one lasting fact about a person, when asked to remember it or when it changes. "
    "Still record the turn. Lists similar facts that it may outdate.",
    "changes",
    aliases=("honcho_create_conclusion", "honcho_add_conclusion"),
)
async def remember(call: Call, arguments: RememberArguments) -> str:
    from honcho_mcp.memory import facts
    from honcho_mcp.results.facts import saved_fact

    return saved_fact(await facts.remember(call.caller, call.where, **arguments.given()), "model")


class ListConclusionsArguments(PlaceArguments):
    query: Text | None = None
    page: int = 1


@tool(
    "honcho_list_conclusions",
    "List facts",
    "Lists facts with their ids, newest first or by `query`.",
    "reads",
)
async def list_conclusions(call: Call, arguments: ListConclusionsArguments) -> str:
    from honcho_mcp.memory import searching
    from honcho_mcp.results.search import hits

    found = await searching.list_facts(call.caller, call.where, arguments.query, arguments.page)
    listing = hits(found)
    return f"{listing}\nMore on page {arguments.page + 1}." if found.has_more else listing


class DeleteConclusionArguments(PlaceArguments):
    id: Name


@tool(
    "honcho_delete_conclusion",
    "Delete a fact",
    "Deletes a fact. For a message, use honcho_forget.",
    "changes",
)
async def delete_conclusion(call: Call, arguments: DeleteConclusionArguments) -> str:
    from honcho_mcp.memory.forget import forgetting
    from honcho_mcp.results.forgetting import describe

    said = describe(await forgetting.delete_fact(call.caller, call.where, arguments.id), "model")
    return f"{said}\nIf the person asked to forget it, do not record this turn."


class GetRepresentationArguments(PlaceArguments):
    about: Literal["user", "agent"] = "user"


@tool(
    "honcho_get_representation",
    "Show the profile",
    "The whole picture of the user (default) or of you, the agent.",
    "reads",
)
async def get_representation(call: Call, arguments: GetRepresentationArguments) -> str:
    from honcho_mcp.memory import profile
    from honcho_mcp.results import search

    return search.profile(await profile.representation(call.caller, call.where, arguments.about))
