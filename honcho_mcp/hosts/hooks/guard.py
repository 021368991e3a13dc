"""Refuses tool calls that name our config or data folder, which hold the key and all of memory."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from honcho_mcp.config.paths import comparable, config_file, data_dir, dedicated_file
from honcho_mcp.hosts.hooks.events import Event
from honcho_mcp.hosts.hooks.tool_use import PATCHED_FILE
from honcho_mcp.results.instructions import PRIVATE_FOLDER

_COMMAND_KEYS = ("command", "commands", "cmd", "script", "code")
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "target_directory", "path")
# What is written or searched for may mention any path.
_TEXT_KEY = r"(?i)content|text|string|^new_source|^(?:pattern|query|prompt|description|message|body|title)$"

_ESCAPE = "" if os.name == "nt" else r"\\.|"
_QUOTED = rf"""{_ESCAPE}"(?>{_ESCAPE}[^"])*+"|'[^']*+'"""
_TOKEN = re.compile(rf"""(?s)[;&|()`\n]|[<>]+|(?>{_QUOTED}|[^\s;&|()`<>"'])++""")
_QUOTING = re.compile(_QUOTED, re.DOTALL)
_VARIABLE = re.compile(r"(?i)\$(?:env:)?(\w+)|\$\{(?:env:)?(\w+)(?::?-([^{}]*))?\}|%(\w+)%")
_SEPARATORS = frozenset(";&|()`\n")
_CHANGES_FOLDER = ("cd", "pushd", "set-location")
_PRINTERS = ("echo", "printf")
_SEARCHERS = ("grep", "egrep", "rg", "ag")
_MESSAGE_FLAGS = ("-m", "-am", "--message", "--body", "--title")
_MOST_NESTING = 3
_LONGEST_PATH = 4096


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
            yield (inside := _resolve(named, folder))
            folder = inside if os.path.isdir(inside) else folder  # noqa: PTH112 - Path raises for a long name
            arguments = {**arguments, key: None}
    lists_files = event.tool.lower() in ("glob", "find")
    for key, text in _strings(arguments):
        if key in _COMMAND_KEYS:
            yield from _paths_in(text, folder)
        elif "*** Begin Patch" in text[:100]:
            yield from (_resolve(name, folder) for name in re.findall(PATCHED_FILE, text))
        elif lists_files or not re.search(_TEXT_KEY, key):
            yield _resolve(text, folder)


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
    if len(path) > _LONGEST_PATH:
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


def _resolve(name: str, folder: str, variables: Mapping[str, str] | None = None) -> str:
    """The absolute path that `name` stands for in `folder`."""
    name = _expanded(name.strip().removeprefix("@"), variables or {})
    if name.startswith("file://"):
        name = re.sub("^file://(?:localhost)?(?:/(?=[A-Za-z]:))?", "", unquote(name))
    # Not pathlib, which is several times slower, and raises for an unknown user's `~`.
    return os.path.join(folder, name if "\0" in name else os.path.expanduser(name))  # noqa: PTH111, PTH118


def _paths_in(line: str, folder: str, depth: int = 0) -> Iterator[str]:
    """Every word that could be a path, except messages and search patterns. Close enough for PowerShell."""
    variables: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    for words in _commands(_without_copied_text(line)):
        program = words[0].lower()
        for word in _without_prose(words):
            if assignment := re.fullmatch(r"(?s)([\w-]+)=(.*)", word):
                word = _expanded(assignment[2], variables)
                variables[assignment[1]] = word[:_LONGEST_PATH]
            if (word, folder) in seen and "$" not in word:
                continue
            seen.add((word, folder))
            yield from (_resolve(each, folder, variables) for each in _alternatives(word))
            if depth < _MOST_NESTING and re.search(r"""[\s('"]""", word):
                yield from _paths_in(word, folder, depth + 1)
        if program in _CHANGES_FOLDER:
            folder = _resolve(words[-1] if words[1:] else "~", folder, variables)[:_LONGEST_PATH]


def _without_copied_text(script: str) -> str:
    """Leaves out each here-document that `cat` or `tee` only copies."""
    kept, ending = [], None
    for line in script.split("\n"):
        if ending:
            ending = None if line.strip() == ending else ending
            continue
        kept.append(line)
        before, _, after = line.partition("<<")
        if after and "|" not in after and re.search(r"\b(?:cat|tee)\b", before):
            opening = re.match(r"""-? ?['"]?(\w+)""", after)
            ending = opening[1] if opening else None
    return "\n".join(kept)


def _commands(line: str) -> Iterator[list[str]]:
    words: list[str] = []
    for token in _TOKEN.findall(line + "\n"):
        if token not in _SEPARATORS:
            words.append(_QUOTING.sub(lambda found: _unquoted(found[0]), token))
        elif words:
            yield words
            words = []


def _unquoted(text: str) -> str:
    return text[1] if text[0] == "\\" else text[1:-1].replace('\\"', '"')


def _without_prose(words: list[str]) -> Iterator[str]:
    program = words[1] if words[0] == "git" and words[1:] else words[0]
    awaits_pattern = program in _SEARCHERS and not {"-f", "--files"} & set(words)
    for before, word in zip(["", *words], words, strict=False):
        is_redirected = before.startswith(("<", ">"))
        is_prose = " " in word and (before in _MESSAGE_FLAGS or program in _PRINTERS)
        if awaits_pattern and word not in (program, "git") and not word.startswith(("-", "<", ">")):
            awaits_pattern, is_prose = is_redirected, True
        if is_redirected or not is_prose or "$(" in word:
            yield word


def _alternatives(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    braces = re.search(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}", word) if len(word) < 1000 else None
    if braces is None:
        return [word]
    return [word[: braces.start()] + choice + word[braces.end() :] for choice in braces[1].split(",")]


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[4]
        if name == "PWD":
            return "."
        known = variables.get(name) or os.environ.get(name) or (str(Path.home()) if name == "HOME" else None)
        return known or (_expanded(found[3], variables) if found[3] else found[0])

    return _VARIABLE.sub(value, text)
