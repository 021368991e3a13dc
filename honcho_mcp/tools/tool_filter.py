"""Which tools a connection is offered."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

from honcho_mcp.config.errors import UserError
from honcho_mcp.tools.specs import Tool

# Each names a module of this package that has `TOOLS`.
TOOLSETS = {"memory": "catalog", "api": "api.catalog", "skills": "skill_catalog"}
_ASKING_TOOLS = ("honcho_search", "honcho_chat")


@dataclass(frozen=True)
class ToolFilter:
    toolsets: tuple[str, ...] = ("memory",)
    read_only: bool = False
    # The host's hooks record turns, and a host has one recorder.
    hooks_record: bool = False
    recall_mode: str = "hybrid"

    @property
    def tools(self) -> list[Tool]:
        return [tool for name in self.toolsets for tool in _tools_of(name) if not self._why_hidden(tool)]

    def find(self, name: str) -> Tool:
        known = _by_name(self.toolsets)
        if name not in known:
            from difflib import get_close_matches

            nearest = get_close_matches(name[:100], [tool.name for tool in self.tools], n=1)
            raise UserError("There is no such tool." + "".join(f" Did you mean {each}?" for each in nearest))
        if reason := self._why_hidden(known[name]):
            raise UserError(f"{name} is not available: {reason}. Nothing was done.")
        return known[name]

    def _why_hidden(self, tool: Tool) -> str | None:
        if self.read_only and tool.effect != "reads":
            return "this connection is read-only"
        if self.hooks_record and tool.name == "honcho_record_turn":
            return "this host's hooks record turns"
        if self.recall_mode == "context" and tool.name in _ASKING_TOOLS:
            return "recallMode is context, so use honcho_get_context"
        return None


@cache
def _by_name(toolsets: tuple[str, ...]) -> dict[str, Tool]:
    tools = [tool for toolset in toolsets for tool in _tools_of(toolset)]
    return {name: tool for tool in tools for name in (tool.name, *tool.aliases)}


@cache
def _tools_of(toolset: str) -> tuple[Tool, ...]:
    tools: tuple[Tool, ...] = import_module(f"honcho_mcp.tools.{TOOLSETS[toolset]}").TOOLS
    return tools
