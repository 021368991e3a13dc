"""The `api` toolset: the tools of Honcho's own MCP server, by the same names."""

from honcho_mcp.tools.api import reads, writes
from honcho_mcp.tools.tool import Tool

TOOLS = tuple(each for module in (reads, writes) for each in vars(module).values() if isinstance(each, Tool))
