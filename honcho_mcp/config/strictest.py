"""The settings for a call that may concern several folders: a host's roots, or those that a chat visited."""

from dataclasses import replace
from itertools import chain
from typing import Any

from honcho_mcp.config.layers import SWITCHES
from honcho_mcp.config.options import BY_KEY
from honcho_mcp.config.settings import Settings

_OFF_WINS = ("enabled", "save_messages", "save_tool_use", "agent_observe_me", "auto_conclusions")
_LOWEST_WINS = ("max_user_tokens", "max_assistant_tokens", "max_message_length")


def strictest(first: Settings, *others: Settings) -> Settings:
    """The first says where memory goes. What any of them holds back is held back."""
    if all(other == first for other in others):
        return first
    every = (first, *others)

    def values(name: str) -> list[Any]:
        return [getattr(each, name) for each in every]

    limits: dict[str, Any] = {name: all(values(name)) for name in _OFF_WINS}
    limits |= {name: min(filter(None, values(name)), default=None) for name in _LOWEST_WINS}
    sources = dict(first.sources)
    for key in SWITCHES:
        off = next((each for each in every if not getattr(each, BY_KEY[key].field)), first)
        if key in off.sources:
            sources[key] = off.sources[key]
    return replace(
        first,
        mode="local" if "local" in values("mode") else first.mode,
        redact_patterns=tuple(dict.fromkeys(chain(*values("redact_patterns")))),
        summarize_assistant=any(values("summarize_assistant")),
        untrusted_policy=next(filter(None, values("untrusted_policy")), None),
        sources=sources,
        **limits,
    )
