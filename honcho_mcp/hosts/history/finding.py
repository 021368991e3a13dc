"""Finds the files that a path, or a host's name, stands for."""

from pathlib import Path

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import absolute, variable
from honcho_mcp.hosts.history.reading import is_history

# The variable that moves a host's folder, the usual folder, and where in it the history is.
_HOSTS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", ["projects"]),
    "codex": ("CODEX_HOME", "~/.codex", ["sessions", "archived_sessions"]),
    "pi": ("PI_CODING_AGENT_DIR", "~/.pi/agent", ["sessions"]),
    "opencode": ("XDG_DATA_HOME", "~/.local/share", ["opencode/opencode.db"]),
    "kilo": ("XDG_DATA_HOME", "~/.local/share", ["kilo/kilo.db"]),
}
_CLAUDE = "Claude (Settings, Privacy, Export data)"
_EXPORTED = {
    "chatgpt": "ChatGPT (Settings, Data controls, Export data)",
    **dict.fromkeys(("claude", "claude-ai", "claude.ai", "claude-desktop"), _CLAUDE),
}


def files_of(source: str) -> list[Path]:
    """A host's name wins over a folder of that name, which `./name` reaches."""
    name = source.lower()
    if name in _HOSTS:
        override, usual, inside = _HOSTS[name]
        places = [absolute(variable(override) or usual) / each for each in inside]
    elif absolute(source).exists():
        places = [Path(source) if Path(source).exists() else absolute(source)]
    elif name in _EXPORTED:
        raise UserError(
            f"Those chats are not kept on this computer. Ask {_EXPORTED[name]} for its zip, and import that."
        )
    else:
        raise UserError(f"There is no file {source}. Give a path, or one of: {', '.join(_HOSTS)}.")
    files = [file for place in places for file in _files_in(place)]
    if not files:
        raise UserError(f"No history was found in {' or '.join(map(str, places))}.")
    return files


def _files_in(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place] if place.exists() else []
    return sorted(
        path
        for path in place.rglob("*")
        if (is_history(path.name) or path.name in ("opencode.db", "kilo.db"))
        and "subagents" not in path.relative_to(place).parts
        and path.is_file()
    )
