"""The tools that read memory on demand."""

from typing import Any

from honcho_mcp.memory import profile, searching
from honcho_mcp.memory.searching import Search
from honcho_mcp.tools.calls import Call
from honcho_mcp.tools.progress import with_progress


async def search(call: Call, **asked: Any) -> str:
    return searching.describe(await searching.search(call.caller, call.where, Search(**asked)))


async def list_conclusions(call: Call, query: str | None = None, page: int = 1) -> str:
    found = await searching.list_facts(call.caller, call.where, query, page)
    listing = searching.describe(found)
    return f"{listing}\nMore on page {page + 1}." if found.has_more else listing


async def get_representation(call: Call, about: str = "user") -> str:
    return await profile.representation(call.caller, call.where, about)


async def chat(call: Call, query: str, reasoning_level: str | None = None) -> str:
    return await with_progress(call, profile.chat(call.caller, call.where, query, reasoning_level))
