"""Edits one table of a TOML file.

tomlkit counts the comments above a table as part of the table before, and would move or delete them with
it. So tables are appended and cut as lines, and only inline ones are left to tomlkit.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from honcho_mcp.config.errors import ConfigError

_BOM = "\ufeff"
_STRING = r""""(?>\\.|[^"\\])*+"|'[^']*+'"""
_LONG_STRING = r'''(?s:"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5})'''
# A string that runs over several lines belongs to the first, whatever it looks like inside.
_LINE = re.compile(rf"(?>{_LONG_STRING}|{_STRING}|#.*|.)*+\n?")
_HEADER = re.compile(rf"[ \t]*\[\[?((?:[\w. \t-]|{_STRING})+)\]\]?[ \t]*(#.*)?\s*")


def parse(text: str, source: object = "The file") -> dict[str, Any]:
    try:
        return tomlkit.parse(text.removeprefix(_BOM)).unwrap()
    except (TOMLKitError, RecursionError) as error:
        # The library's message can quote the file, which may hold keys.
        line = f", line {error.line}" if hasattr(error, "line") else ""
        advice = "check its quotes and brackets, and for a repeated name"
        raise ConfigError(f"{source}{line}: this is not valid TOML; {advice}.") from None


def set_value(text: str, path: Sequence[str], value: Mapping[str, object]) -> str:
    text = remove_value(text, path)
    bom, body = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    document = tomlkit.parse(body)
    # The innermost table on the path that exists.
    depth = max(depth for depth in range(len(path)) if _at(document, path[:depth]) is not None)
    if isinstance(parent := _at(document, path[:depth]), InlineTable):
        parent[path[depth]] = _nested(path[depth + 1 :], value)
        return bom + tomlkit.dumps(document)
    newline = "\r\n" if "\r\n" in body else "\n"
    gap = "" if not body else newline if body.endswith("\n") else newline * 2
    return text + gap + tomlkit.dumps(_nested(path, value)).replace("\n", newline)


def remove_value(text: str, path: Sequence[str]) -> str:
    if _at(parse(text), path) is None:
        return text
    bom, body = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    kept: list[str] = []
    inside = False
    for line in filter(None, _LINE.findall(body)):
        if header := _HEADER.fullmatch(line):
            inside = _at(parse(f"[{header[1]}]"), path) is not None
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    document = tomlkit.parse("".join(kept))
    if _at(document, path) is None:
        return bom + "".join(kept)
    del _at(document, path[:-1])[path[-1]]
    return bom + tomlkit.dumps(document)


def _at(data: Any, path: Sequence[str]) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, Mapping) else None
    return data


def _nested(path: Sequence[str], value: Mapping[str, object]) -> Mapping[str, object]:
    return {path[0]: _nested(path[1:], value)} if path else value
