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
_HEADER = re.compile(r"""[ \t]*\[\[?((?:[\w. \t-]|"[^"]*"|'[^']*')+)\]\]?[ \t]*(#.*)?\s*""")


def parse(text: str, source: object = "The file") -> dict[str, Any]:
    try:
        return tomlkit.parse(text.removeprefix(_BOM)).unwrap()
    except (TOMLKitError, RecursionError) as error:
        # The library's message can quote the file, which may hold keys.
        line = f", line {error.line}" if hasattr(error, "line") else ""
        advice = "check its quotes and brackets, and for a repeated name"
        raise ConfigError(f"{source}{line}: this is not valid TOML; {advice}.") from None


def set_value(text: str, path: Sequence[str], value: Mapping[str, object]) -> str:
    table, name = path
    text = remove_value(text, path)
    bom, body = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    document = tomlkit.parse(body)
    if isinstance(parent := document.get(table), InlineTable):
        parent[name] = value
        return bom + tomlkit.dumps(document)
    newline = "\r\n" if "\r\n" in body else "\n"
    gap = "" if not body else newline if body.endswith("\n") else newline * 2
    return text + gap + tomlkit.dumps({table: {name: value}}).replace("\n", newline)


def remove_value(text: str, path: Sequence[str]) -> str:
    table, name = path
    if name not in parse(text).get(table, {}):
        return text
    bom, body = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    kept: list[str] = []
    inside = False
    for line in re.findall(r"[^\n]*\n|[^\n]+", body):
        if header := _HEADER.fullmatch(line):
            inside = name in parse(f"[{header[1]}]").get(table, {})
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    document = tomlkit.parse("".join(kept))
    if name not in document.get(table, {}):
        return bom + "".join(kept)
    del document[table][name]
    return bom + tomlkit.dumps(document)
