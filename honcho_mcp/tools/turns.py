"""The two calls of a turn."""

from functools import partial

from honcho_mcp.memory import recall, recording
from honcho_mcp.memory.recording import Turn
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.tools.calls import Call


async def get_context(call: Call, query: str | None = None, tokens: int | None = None) -> str:
    return await recall.context(call.caller, call.where, query, tokens)


async def record_turn(call: Call, **turn: str) -> str:
    caller = call.caller
    exchange = await in_thread(recording.prepare, caller, call.where, Turn(**turn))
    receipt = await caller.runtime.commits.run(caller.owner.name, partial(recording.save, exchange))
    if receipt.queued:
        caller.runtime.wake()
    return recording.describe(receipt)
