"""Runs a tool of the `api` toolset: checks what is inside its arguments, and writes its result as text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.api import reads, sessions, writes
from honcho_mcp.memory.api.calls import as_json, perform
from honcho_mcp.tools import arguments
from honcho_mcp.tools.api import fields
from honcho_mcp.tools.calls import Call
from honcho_mcp.tools.progress import with_progress
from honcho_mcp.tools.specs import Argument, Tool

_OPERATIONS = {**reads.OPERATIONS, **writes.OPERATIONS, **sessions.OPERATIONS}
_OBJECTS = {"peers": fields.MEMBER, "messages": fields.MESSAGE, "configuration": fields.CONFIGURATION}
_SLOW = ("chat", "workspace_chat", "clone_session")


async def run(call: Call, **given: Any) -> str:
    tool = call.tool
    checked = {name: _checked(tool, name, value) for name, value in given.items()}

    async def work() -> str:
        operation = _OPERATIONS[tool.name]
        result = await perform(call.caller, call.where, operation, checked, writes=tool.effect != "reads")
        return result if isinstance(result, str) else as_json(result)

    return await (with_progress(call, work()) if tool.name in _SLOW else work())


def _checked(tool: Tool, name: str, value: Any) -> Any:
    argument = tool.arguments[name]
    if argument.may_be_list and isinstance(value, str):
        # One scope and a list of one are different questions to Honcho.
        names = re.findall(r'[^\s,"\[\]]+', value)
        return value if names == [value] else _items(tool, name, fields.FIELDS["scopes"], names)
    if isinstance(value, list):
        return _items(tool, name, fields.FIELDS["scopes"] if argument.may_be_list else argument, value)
    if argument.type == "integer":
        _require_within(
            f"`{name}`", value, argument.extra["minimum"], argument.extra.get("maximum", 2**31 - 1)
        )
    return _object(tool, name, _OBJECTS[name], value) if name in _OBJECTS else value


def _items(tool: Tool, name: str, argument: Argument, items: list[Any]) -> list[Any]:
    _require_within(
        f"The length of `{name}`", len(items), argument.extra["minItems"], argument.extra["maxItems"]
    )
    if name == "peers":
        items = [{"peer_id": item} if isinstance(item, str) else item for item in items]
    if name in _OBJECTS:
        return [_object(tool, name, _OBJECTS[name], item) for item in items]
    if not all(isinstance(item, str) for item in items):
        raise UserError(f"Each of `{name}` must be text. Nothing was done.")
    return items


def _object(tool: Tool, name: str, shape: Mapping[str, Argument], value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError(f"Each of `{name}` must be an object with: {', '.join(shape)}. Nothing was done.")
    try:
        return arguments.read(replace(tool, name="It", arguments=shape), value)
    except UserError as error:
        raise UserError(f"In `{name}`: {error}") from None


def _require_within(what: str, number: int, least: int, most: int) -> None:
    if not least <= number <= most:
        raise UserError(f"{what} must be from {least} to {most:,}. Nothing was done.")
