"""What the person typed into a tool's dialog, which hosts file as that tool's result."""

import re
from contextlib import suppress

from honcho_mcp.hosts.history import values
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.values import Json, Unreadable, inner, label, required

_CLAUDE_REFUSAL = re.compile(
    r"(?:Error: )?(?:The user doesn.t want to (?:proceed with this tool use|take this action)"
    r"|Permission for this tool use was denied).{0,500}?\s"
    r"[Tt]he user (?:said|provided the following reason[^:\n]*):"
    r"\s*(.*?)(?:\n\nNote: The user.s next message may .*)?",
    re.DOTALL,
)
_CLAUDE_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. |\.?\Z| user notes:| selected preview:)', re.DOTALL)
_OPENCODE_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)


def in_claude_code(fields: Json, content: object, questions: set[str]) -> str:
    """`questions` are the ids of the calls that asked one. Another tool's output could pose as an answer."""
    typed: list[str] = []
    for block in content if isinstance(content, list) else ():
        if not (isinstance(block, dict) and block.get("type") == "tool_result"):
            continue
        is_answer = label(block, "tool_use_id") in questions
        if not (is_answer or block.get("is_error")) or not isinstance(block.get("content"), str | list):
            continue
        result = values.joined(values.texts(block["content"]))
        if block.get("is_error"):
            result = result.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            typed += refusal.groups() if (refusal := _CLAUDE_REFUSAL.fullmatch(result)) else ()
        elif isinstance(details := fields.get("toolUseResult"), dict) and details.get("answers"):
            notes = [it.get("notes") for it in inner(details, "annotations").values() if isinstance(it, dict)]
            typed += _strings([details["answers"], notes])
        else:
            typed += _CLAUDE_ANSWER.findall(result)
    return "\n".join(typed).strip()


def in_codex(call: Json, output: object) -> str:
    """The answers to a call of `request_user_input`, less any that it asked for as a secret."""
    with suppress(Unreadable):
        asked = map(values.as_object, required(parse(required(call, "arguments", str)), "questions", list))
        secret = [it.get("id") for it in asked if it.get("isSecret") or it.get("is_secret")]
        given = inner(parse(values.joined(values.texts(output, ("input_text",)))), "answers")
        typed = _strings([answer for name, answer in given.items() if name not in secret])
        return "\n".join(each.removeprefix("user_note: ") for each in typed).strip()
    return ""


def in_opencode(part: object) -> str:
    match part:
        case {"type": "tool", "state": {"error": str(error) | {"message": str(error)}}}:
            problem = error.removeprefix("Error: ")
            return (
                problem.removeprefix(_OPENCODE_REFUSAL).strip()
                if problem.startswith(_OPENCODE_REFUSAL)
                else ""
            )
        case {"tool": "question", "state": {"metadata": {"answers": given}}}:
            return "\n".join(_strings(given)).strip()
    return ""


def _strings(value: object, depth: int = 3) -> list[str]:
    if isinstance(value, str):
        return [value]
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for each in inside if depth for text in _strings(each, depth - 1)]
