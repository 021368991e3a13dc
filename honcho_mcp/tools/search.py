"""The tools that put a question to memory, and read what it holds."""

from typing import Literal

from pydantic import Field

from honcho_mcp.tools.arguments import Name, PlaceArguments, ReasoningLevel, Text
from honcho_mcp.tools.tool import Call, tool


class SearchArguments(PlaceArguments):
    query: Text
    only_session: bool = False
    limit: int | None = Field(None, description="Default 10, at most 100")
    after: Name | None = Field(None, description="YYYY-MM-DD, inclusive")
    before: Name | None = Field(None, description="YYYY-MM-DD, exclusive")
    role: Literal["user", "agent", "guest"] | None = None
    project: Name | None = Field(None, description="Only this project: its path")


@tool("honcho_search", "Search memory", "reads")
async def search(call: Call, arguments: SearchArguments) -> str:
    """Finds past messages and facts, with ids, across conversations. Takes keywords or a whole question."""
    from honcho_mcp.memory import searching
    from honcho_mcp.results.lookups import hits

    asked = searching.Search(**arguments.given(), only_project=bool(arguments.project))
    return hits(await searching.search(call.caller, call.where, asked))


class ReadArguments(PlaceArguments):
    id: Name | None = None
    page: int = 1


@tool("honcho_read", "Read", "reads")
async def read(call: Call, arguments: ReadArguments) -> str:
    """Reads a message, fact, chat or session in full. Without `id`, lists recent chats."""
    from honcho_mcp.memory import reading
    from honcho_mcp.results.reading import describe

    return describe(await reading.read(call.caller, call.where, **arguments.given()))


class ChatArguments(PlaceArguments):
    query: Text
    reasoning_level: ReasoningLevel | None = None


@tool("honcho_chat", "Ask about the user", "reads")
async def chat(call: Call, arguments: ChatArguments) -> str:
    """Honcho's reasoned answer to a question about the user. Slow and billed: try honcho_search first."""
    from honcho_mcp.memory.reasoning import chat as ask
    from honcho_mcp.results.lookups import answer

    asking = ask(call.caller, call.where, arguments.query, arguments.reasoning_level)
    return answer(await call.with_progress(asking))
