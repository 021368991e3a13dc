"""The arguments of the `api` toolset. Most mean the same in every tool that takes them."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, WrapValidator

from honcho_mcp.tools.arguments import LARGEST_COUNT, Arguments, Name, PlaceArguments, ReasoningLevel, Text

_OBJECT = dict[Any, Any]


class ApiArguments(PlaceArguments):
    session: Name | None = Field(None, description="From honcho_get_context, if you have one")


class MemberArgument(Arguments):
    peer_id: Name
    observe_me: bool | None = None
    observe_others: bool | None = None


class MessageArgument(Arguments):
    peer_id: Name = Field(description="The author")
    content: Text
    metadata: _OBJECT | None = None


class ConfigurationArgument(Arguments):
    observeMe: bool = Field(True, description="Whether Honcho reasons about this peer. Default true")


def _about(kind: Any, description: str, **constraints: Any) -> Any:
    return Annotated[kind, Field(description=description, **constraints)]


def _count(description: str = "") -> Any:
    return _about(int, description, ge=1, le=100)


def _list(description: str = "", of: Any = str, least: int = 1) -> Any:
    return _about(list[of], description, min_length=least, max_length=100)


def _as_member(peer: Any) -> Any:
    return {"peer_id": peer} if isinstance(peer, str) else peer


def _one_or_several(value: Any, as_name: Callable[[Any], str]) -> Any:
    """One scope and a list of one are different questions to Honcho."""
    if isinstance(value, list):
        return _SCOPES.validate_python(value)
    names = re.findall(r'[^\s,"\[\]]+', as_name(value))
    return value if names == [value] else _SCOPES.validate_python(names)


_SCOPES = TypeAdapter(_list())
SEVERAL_SCOPES = _about(
    Annotated[Name, WrapValidator(_one_or_several)], "A scope's id, or several with commas between"
)
FIELDS = {
    **dict.fromkeys(("peer_id", "session_id", "message_id", "conclusion_id", "scope_id"), Name),
    **dict.fromkeys(("peer_ids", "session_ids", "conclusion_ids"), _list()),
    "workspace_id": _about(Name, "Default: the one in use"),
    "target_peer_id": _about(Name, "The peer that `peer_id` observes. Default: itself"),
    "page": _about(int, "", ge=1, lt=LARGEST_COUNT + 1),
    "size": _count("Default 50"),
    "reverse": bool,
    "metadata": _OBJECT,
    "query": Text,
    "search_query": _about(Text, "Prefers conclusions about this"),
    "max_conclusions": _count(),
    **dict.fromkeys(("top_k", "message_limit", "conclusion_top_k"), _count("Default 10")),
    "filters": _about(_OBJECT, 'A Honcho filter, such as {"created_at": {"gte": "2026-01-01"}}'),
    "message_filters": _about(_OBJECT, 'A Honcho filter, such as {"metadata": {"topic": "travel"}}'),
    "conclusion_filters": _about(_OBJECT, 'A Honcho filter, such as {"level": "deductive"}'),
    "scope": _about(Name, "A scope's id"),
    "scopes": _list("Scopes to put it in"),
    "sessions": _list("Recall from these sessions only"),
    "reasoning_level": ReasoningLevel,
    "include_evidence": _about(bool, "Returns {content, evidence}. Needs Honcho 3.2"),
    "configuration": ConfigurationArgument,
    "peer_card": _list("One fact a line", least=0),
    "conclusions": _list("One self-contained sentence each"),
    "peers": _list(of=Annotated[MemberArgument, BeforeValidator(_as_member)]),
    "messages": _list(of=MessageArgument),
    "summary": _about(bool, "Default true"),
    "tokens": _about(int, "Budget for the summary and messages", ge=1, lt=LARGEST_COUNT + 1),
    "peer_target": _about(Name, "Adds this peer's representation and card"),
    "peer_perspective": _about(Name, "The observer of `peer_target`"),
    "limit_to_session": _about(bool, "Only conclusions from this session"),
}
