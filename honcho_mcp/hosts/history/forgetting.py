"""A turn that asked to forget something names what was to go, so it is not history."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from honcho_mcp.hosts.forget_calls import is_forgetting
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.values import Unreadable
from honcho_mcp.memory.importing.records import Said


def is_call(tool: object, arguments: object) -> bool:
    """By the rule that hooks apply to a live turn. `arguments` may still be JSON text."""
    if isinstance(arguments, str) and "honcho" in arguments:
        with suppress(Unreadable):
            arguments = parse(arguments)
    fields = arguments if isinstance(arguments, dict) else {}
    # Codex has a list of words, or `cmd`. ChatGPT ends a `path` with the tool's name.
    command = fields.get("command") or fields.get("cmd")
    words = " ".join(map(str, command)) if isinstance(command, list) else command
    usual = fields | {"command": words}
    if isinstance(tool, str) and tool.endswith("call_tool"):
        tool = fields.get("path") or fields.get("name") or tool
    return is_forgetting(str(tool), usual)


def has_call(content: object) -> bool:
    """Among a message's blocks, as Claude, Pi or OpenCode writes them."""
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict) and block.get("type") in ("tool_use", "toolCall", "tool"):
            holder = state if isinstance(state := block.get("state"), dict) else block
            if is_call(block.get("name") or block.get("tool"), holder.get("input") or block.get("arguments")):
                return True
    return False


def without_turns(messages: Iterable[Said], prompts: Collection[Said]) -> Iterator[Said]:
    is_barred = False
    for said in messages:
        if prompts and said.role == "user":
            is_barred = said in prompts or (is_barred and said.is_mid_turn)
        if not is_barred:
            yield said
