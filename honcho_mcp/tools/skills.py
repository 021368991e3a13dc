"""The tool that manages skills."""

from honcho_mcp.memory.skills import files
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.tools.calls import Call


async def manage(call: Call, **asked: str) -> str:
    return await in_thread(files.manage, call.caller, call.where, files.Request(**asked))
