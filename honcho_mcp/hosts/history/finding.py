"""Finds the history files that a path or a host's name stands for."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import absolute, variable
from honcho_mcp.hosts.history import claude_ai
from honcho_mcp.hosts.history.records import parse
from honcho_mcp.hosts.history.values import Unreadable

# The variable that moves a host's folder, the usual folder, and where in it the history is.
_HOSTS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", ["projects"]),
    "codex": ("CODEX_HOME", "~/.codex", ["sessions", "archived_sessions"]),
    "pi": ("PI_CODING_AGENT_DIR", "~/.pi/agent", ["sessions"]),
    "opencode": ("XDG_DATA_HOME", "~/.local/share", ["opencode"]),
    "kilo": ("XDG_DATA_HOME", "~/.local/share", ["kilo"]),
}
# The variable that names a host's database, by a path or by a name in its folder.
_DATABASE_VARIABLES = {"opencode": "OPENCODE_DB", "kilo": "KILO_DB"}
_CLAUDE = "Claude (Settings, Privacy, Export data)"
_EXPORTED = {
    "chatgpt": "ChatGPT (Settings, Data controls, Export data)",
    **dict.fromkeys(("claude", "claude-ai", "claude.ai", "claude-desktop"), _CLAUDE),
}

_EXPORT = re.compile(r"(?:conversations|memories)[^/]*\.json", re.IGNORECASE)
_TRANSCRIPT = re.compile(r"[^.].*\.jsonl(?:\.zst)?|rollout-.*\.json", re.IGNORECASE)
# claude.ai exports a zip for each kind of data. OpenAI's privacy portal packs the usual export in another.
PART = re.compile(r"(?:conversations|memories).*\.zip", re.IGNORECASE)
_MANIFEST = re.compile(r"manifest-.*\.json", re.IGNORECASE)
# Each release channel has its own.
_DATABASE = re.compile(r"(?:opencode|kilo)(?:-[\w.-]+)?\.db", re.IGNORECASE)
# By this, an export that was renamed is told from other JSON.
_CONVERSATION = re.compile(
    rb'"chat_messages":\s*\[|"mapping":\s*\{\s*"[\w-]+":\s*\{\s*"(?:id|message|children)"'
)
_START_BYTES = 8192


class HistoryFiles(NamedTuple):
    files: list[Path]
    # How many files in the folders are no history, or are a subagent's.
    others: int = 0


def find(source: str) -> HistoryFiles:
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
    if name in _DATABASE_VARIABLES:
        found = [_databases(places[0], variable(_DATABASE_VARIABLES[name]))]
    else:
        found = [_in_folder(place) if place.is_dir() else _with_parts(place) for place in places]
    if not (files := [file for each in found for file in each.files]):
        raise UserError(f"No history was found in {' or '.join(map(str, places))}.")
    return HistoryFiles(files, sum(each.others for each in found))


def is_history(path: PurePath) -> bool:
    """For a file in a folder or a zip, by its path from there."""
    return bool(_is_export(path) or _TRANSCRIPT.fullmatch(path.name)) and "subagents" not in path.parts


def _is_export(path: PurePath) -> bool:
    is_memory = path.parent.name == "memories" and path.suffix == ".json" and not path.name.startswith(".")
    return bool(is_memory or _EXPORT.fullmatch(path.name))


def _databases(folder: Path, named: str | None) -> HistoryFiles:
    paths = {path for path in folder.glob("*") if _DATABASE.fullmatch(path.name)}
    return HistoryFiles(sorted(path for path in paths | {folder / (named or "")} if path.is_file()))


def _in_folder(folder: Path) -> HistoryFiles:
    every = sorted(path for path in folder.rglob("*") if path.is_file())
    files = [
        path
        for path in every
        if is_history(path.relative_to(folder))
        or any(pattern.fullmatch(path.name) for pattern in (PART, _MANIFEST, _DATABASE))
        or (path.suffix.lower() == ".zip" and _holds_export(path))
        or (path.suffix.lower() == ".json" and _starts_as_export(path))
    ]
    return HistoryFiles(files, len(every) - len(files))


def _starts_as_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(_CONVERSATION.search(file.read(_START_BYTES)))
    return False


def _holds_export(path: Path) -> bool:
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError, OSError),
        zipfile.ZipFile(path) as archive,
    ):
        members = map(PurePosixPath, archive.namelist())
        return any(_is_export(member) or PART.fullmatch(member.name) for member in members)
    return False


def _with_parts(file: Path) -> HistoryFiles:
    """claude.ai's manifest stands for the files beside it that it lists."""
    parts: list[Path] = []
    if file.name.lower().startswith("manifest"):
        with suppress(Unreadable, OSError, ValueError):
            listed = claude_ai.parts_in(parse(file.read_text("utf-8-sig")))
            parts = [file.with_name(name) for _, name in listed]
    return HistoryFiles([path for path in (file, *parts) if path.exists()])
