"""Where the person's other Honcho tools keep their memory, as the shared file has it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from honcho_mcp.config.documents import Document, read_document
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.layers import HOST, host_blocks, read_root, read_section
from honcho_mcp.config.options import BY_KEY
from honcho_mcp.config.paths import config_file, variable

# Never their credentials.
_READ = [BY_KEY[key] for key in ("baseUrl", "workspace", "peerName")]


@dataclass(frozen=True)
class OtherTool:
    # Its block's name. None for the file's root.
    name: str | None
    workspace: str
    peer: str | None
    url: str | None
    # The file names no workspace, and plugins then use their own name.
    is_guess: bool = False


def other_tools() -> list[OtherTool]:
    """A block that cannot be read is its own program's to report."""
    document, found = read_document(config_file()), []
    root = read_root(document, variable, _READ)
    for name in host_blocks(document):
        with suppress(ConfigError):
            if name != HOST:
                found.append(_tool(name, root | _block(document, name)))
    return found + ([_tool(None, root)] if "workspace" in root else [])


def _block(document: Document, name: str) -> dict[str, Any]:
    blocks = (read_section(document, (*root, "hosts", name), variable, _READ) for root in document.roots())
    return {key: value for block in blocks for key, value in block.items()}


def _tool(name: str | None, said: dict[str, Any]) -> OtherTool:
    workspace, peer = said.get("workspace", name or ""), said.get("peerName")
    # Cursor's plugin alone lowercases it.
    peer = peer.lower() if peer and name == "cursor" else peer
    return OtherTool(name, workspace, peer, said.get("baseUrl"), "workspace" not in said)
