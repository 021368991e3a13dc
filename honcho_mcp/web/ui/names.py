"""Ids of assistants, people and places, in a person's words."""

import re

from honcho_mcp.model import Entry

# Hosts that capitals alone would not spell right.
_TITLES = {
    "chatgpt": "ChatGPT",
    "claude-ai": "Claude",
    "claude-code": "Claude Code",
    "claude-desktop": "Claude Desktop",
    "grok-bot": "Grok Bot",
    "oh-my-pi": "oh-my-pi",
    "opencode": "OpenCode",
    "vscode": "VS Code",
}
# Ids end in this where two names would otherwise share one.
_HASHES = re.compile(r"(-[0-9a-f]{10})+$")


def in_words(name: str) -> str:
    """`research-bot` is Research bot."""
    words = _HASHES.sub("", name).replace("-", " ")
    return _TITLES.get(name) or words[:1].upper() + words[1:]


def who(entry: Entry) -> str:
    return "You" if entry.role == "user" else in_words(entry.peer.removeprefix("guest-"))
