"""Refuses tool calls that name our config or data folder, which hold the key and all of memory."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from honcho_mcp.config.paths import comparable, config_file, data_dir, dedicated_file
from honcho_mcp.hosts.hooks import shell
from honcho_mcp.hosts.hooks.events import Event
from honcho_mcp.hosts.hooks.tool_use import PATCHED_FILE
from honcho_mcp.results.instructions import PRIVATE_FOLDER

_COMMAND_KEYS = ("command", "commands", "cmd", "script", "code")
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "target_directory", "path")
# What is written or searched for may mention any path.
_TEXT_KEY = r"(?i)content|text|string|^new_source|^(?:pattern|query|prompt|description|message|body|title)$"


def refusal(event: Event) -> str:
    """Empty if the call may go ahead."""
    protected = _protected(event.folders)
    return PRIVATE_FOLDER if any(_is_within(path, protected) for path in _named_paths(event)) else ""


def _protected(projects: tuple[str, ...]) -> set[str]:
    places = [data_dir(), config_file()]
    if (dedicated := dedicated_file()) and dedicated.is_absolute():
        places.append(dedicated)
    # HONCHO_CONFIG_DIR may name a folder that the person also works in.
    shared = data_dir().parent
    if not any(comparable(other).startswith(comparable(shared)) for other in (str(Path.home()), *projects)):
        places.append(shared)
    return set(map(comparable, places))


def _named_paths(event: Event) -> Iterator[str]:
    arguments, folder = event.arguments, event.cwd or str(Path.home())
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    for key in _FOLDER_KEYS:
        if isinstance(arguments, dict) and isinstance(named := arguments.get(key), str):
            yield (inside := shell.resolve(named, folder))
            folder = inside if os.path.isdir(inside) else folder  # noqa: PTH112 - Path raises for a long name
            arguments = {**arguments, key: None}
    lists_files = event.tool.lower() in ("glob", "find")
    for key, text in _strings(arguments):
        if key in _COMMAND_KEYS:
            yield from shell.paths_in(text, folder)
        elif "*** Begin Patch" in text[:100]:
            yield from (shell.resolve(name, folder) for name in re.findall(PATCHED_FILE, text))
        elif lists_files or not re.search(_TEXT_KEY, key):
            yield shell.resolve(text, folder)


def _strings(arguments: object) -> Iterator[tuple[str, str]]:
    """Each with the key that it is under."""
    waiting = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [(key, item) for item in value]


def _is_within(path: str, protected: set[str]) -> bool:
    if len(path) > shell.LONGEST_PATH:
        return False
    try:
        # Links first: `link/..` is not the folder that holds the link.
        real = comparable(os.path.realpath(path))
    except ValueError:
        return False
    if real.startswith(tuple(protected)):
        return True
    return bool(re.search(r"[*?[]", path)) and any(_glob_reaches(real, place) for place in protected)


def _glob_reaches(pattern: str, place: str) -> bool:
    wanted, names = (text.rstrip(os.sep).split(os.sep) for text in (pattern, place))  # noqa: PTH206
    return len(wanted) >= len(names) and all(
        # As in a shell, a wildcard does not stand for a leading dot.
        part == name or (fnmatchcase(name, part) and part.startswith(".") == name.startswith("."))
        for part, name in zip(wanted, names, strict=False)
    )
