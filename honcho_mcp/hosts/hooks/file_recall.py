"""Recall for the files that a tool uses. It goes by their names, so it needs no model and no Honcho."""

import os
from collections.abc import Sequence

from honcho_mcp.hosts.hooks.conversation import HookConversation
from honcho_mcp.memory.connect import locate
from honcho_mcp.memory.context import files
from honcho_mcp.results import entry_lines

_WIDTH = 400
_TOKENS_PER_LINE = 150
_MOST_LINES = 6


def context(conversation: HookConversation, paths: Sequence[str]) -> str:
    scope = locate(conversation.caller, conversation.where(), is_turn=True)
    most = min(max(scope.settings.context_tokens // _TOKENS_PER_LINE, 1), _MOST_LINES)
    found = files.take(scope, paths, most)
    return entry_lines.fenced(scope, found, " ".join(map(os.path.basename, paths)), _WIDTH) if found else ""
