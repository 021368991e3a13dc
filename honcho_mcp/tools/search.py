"""The tools that put a question to memory, and read what it holds."""

from typing import Literal

from pydantic import Field

from honcho_mcp.tools.arguments import Name, PlaceArguments, ReasoningLevel, Text
from honcho_mcp.tools.tool import Call, tool


class SearchArguments(PlaceArguments):
    query: Text
    only_session: bool = False
    limit: int | None = None
    after: Name | None = Field(None, description="YYYY-MM-DD")
    before: Name | None = None
    role: Literal["user", "agent", "guest"] | None = None
    project: Name | None = None


@tool("honcho_search", "Search", "reads")
async def search(call: Call, arguments: SearchArguments) -> str:
    """Finds past messages and facts, by words or meaning."""
    from honcho_mcp.memory import searching
    from honcho_mcp.results.lookups import hits

    asked = searching.Search(**arguments.given(), only_project=bool(arguments.project))
    return hits(await searching.search(call.caller, call.where, asked))


class ReadArguments(PlaceArguments):
    id: Name | None = None
    page: int = 1


@tool("honcho_read", "Read", "reads")
async def read(call: Call, arguments: ReadArguments) -> str:
    """Reads a message or chat in full. Without `id`, lists recent chats."""
    from honcho_mcp.memory import reading
    from honcho_mcp.results.reading import describe

    return describe(await reading.read(call.caller, call.where, **arguments.given()))


class ChatArguments(PlaceArguments):
    query: Text
    reasoning_level: ReasoningLevel | None = None


@tool("honcho_chat", "Ask", "reads")
async def chat(call: Call, arguments: ChatArguments) -> str:
    """Honcho's reasoned answer about the user. Slow and billed: search first."""
    from honcho_mcp.memory.reasoning import chat as ask
    from honcho_mcp.results.lookups import answer

    asking = ask(call.caller, call.where, arguments.query, arguments.reasoning_level)
    return answer(await call.with_progress(asking))
