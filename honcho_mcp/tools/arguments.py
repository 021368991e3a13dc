"""Checks a call's arguments, and reads them as hosts really send them."""

import json
import math
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.tools import markup
from honcho_mcp.tools.specs import Argument, Tool

_PYTHON_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_TYPE_WORDS = {"string": "text", "integer": "a whole number", "boolean": "true or false", "array": "a list"}
# What models tend to call an argument whose real name looks nothing like it.
_LIKELY_MEANT = {
    "user_message": ("message", "user", "prompt", "text", "content", "question", "input"),
    "reply": ("response", "answer", "assistant", "assistant_message", "agent_message", "output"),
    "content": ("text", "fact", "conclusion", "memory"),
    "query": ("q", "text", "question", "search", "message", "user_message"),
    "text": ("content", "instruction"),
    "id": ("conclusion_id", "message_id", "fact_id", "pin_id"),
}
_PLACES = ("session", "agent", "conversation_id", "group", "routine", "project")
# What models write for a place that they do not have. As a name, it would be shared by unrelated chats.
_PLACEHOLDER = re.compile(
    r"""[\s"'<(\[]*+(?:none|null|undefined|n/a|not applicable|unknown|false|0|-+|\$?\{.*\})?[\s"'>)\].]*+""",
    re.IGNORECASE,
)


def read(tool: Tool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what is absent. Errors never quote a value, which may be a secret."""
    values = {}
    missing = [name for name in tool.arguments if given.get(name) in (None, "", "null")]
    for name, value in given.items():
        if name not in tool.arguments:
            raise UserError(_unknown(tool, name))
        _refuse_swallowed(tool, name, value, missing)
        if (value := _converted(name, tool.arguments[name], value)) is not None:
            values[name] = value
    _drop_placeholders(values)
    for name, argument in tool.arguments.items():
        if argument.required and name not in values:
            raise UserError(f"`{name}` is required. Nothing was done.")
    return values


def _unknown(tool: Tool, name: str) -> str:
    meant = [
        real for real, spellings in _LIKELY_MEANT.items() if name in spellings and real in tool.arguments
    ]
    meant += get_close_matches(name[:100], tool.arguments, n=1)
    advice = f"Did you mean `{meant[0]}`? " if meant else ""
    shown = name[:40].encode(errors="replace").decode()
    known = ", ".join(tool.arguments)
    return f"Unknown argument `{shown}`, so nothing was done. {advice}{tool.name} takes: {known}."


def _refuse_swallowed(tool: Tool, name: str, value: Any, missing: list[str]) -> None:
    if inside := markup.swallowed(name, value, missing):
        known = ", ".join(f"`{each}`" for each in inside if each in tool.arguments) or "another argument"
        raise UserError(
            f"`{name}` has swallowed {known}: it holds tool-call markup. Nothing was done. "
            "Call again with each argument on its own. "
            "If the markup is really part of the text, put it in a ``` code block."
        )


def _drop_placeholders(values: dict[str, Any]) -> None:
    dropped = [name for name in _PLACES if name in values and _PLACEHOLDER.fullmatch(values[name])]
    for name in dropped:
        del values[name]
    # Whoever is in a group can rename it, and a call without `group` may read the owner's memory.
    if "group" in dropped and not (values.get("session") or values.get("direct")):
        raise UserError(
            "`group` looks like a placeholder. Nothing was done. Outside a group, leave it out. "
            'If that is really the group\'s name, add " chat" to it.'
        )


def _converted(name: str, argument: Argument, value: Any) -> Any:
    if name in _PLACES and (value is True or (isinstance(value, str) and markup.ends_in_markup(value))):
        raise UserError(f"`{name}` must be a name or id, with nothing around it. Nothing was done.")
    if name in _PLACES and value is False:
        return None
    if value is None or (isinstance(value, str) and _is_absent(argument, value)):
        return "" if argument.may_be_empty else None
    if argument.may_be_list and isinstance(value, list):
        return value
    if argument.type == "string":
        value = _as_string(name, argument, value)
    elif isinstance(value, str):
        value = _parsed(value.lower() if argument.type == "boolean" else value)
    if argument.type == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in _PYTHON_TYPES[argument.type] or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        raise UserError(
            f"`{name}` must be {_TYPE_WORDS.get(argument.type, f'a JSON {argument.type}')}. Nothing was done."
        )
    if (choices := argument.extra.get("enum")) and (value := str(value).strip().lower()) not in choices:
        raise UserError(f"`{name}` must be one of: {', '.join(choices)}. Nothing was done.")
    return value


def _is_absent(argument: Argument, value: str) -> bool:
    return not value.strip() or (value == "null" and not argument.is_text)


def _as_string(name: str, argument: Argument, value: Any) -> Any:
    # Some hosts parse what looks like JSON, such as a numeric id. A setting's value may be any JSON.
    if isinstance(value, int | float) or (not isinstance(value, str) and argument.may_be_empty):
        value = json.dumps(value)
    if isinstance(value, str) and not argument.is_text and len(value) > limits.NAME_CHARACTERS:
        raise UserError(
            f"`{name}` is over the limit of {limits.NAME_CHARACTERS:,} characters. Nothing was done."
        )
    return value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
