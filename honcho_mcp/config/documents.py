"""Reads a JSON or YAML settings file, and points at its lines."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from honcho_mcp.config import jsonc
from honcho_mcp.config.errors import ConfigError

CONFIG_BYTES = 4 * 1024 * 1024

Location = tuple[str, ...]


@dataclass(frozen=True)
class Document:
    path: Path
    # Exactly as saved, with any BOM.
    text: str = field(repr=False)
    data: dict[str, Any] = field(repr=False)

    def at(self, location: Location) -> dict[str, Any]:
        """The object at `location`; {} if there is none."""
        found = self.data
        for depth, name in enumerate(location, 1):
            child = found.get(name)
            if child is not None and not isinstance(child, dict):
                raise self.error(location[:depth], "must be an object, in { and }")
            found = child or {}
        return found

    def roots(self) -> list[Location]:
        """Some files wrap everything in `honcho`."""
        return [(), ("honcho",)] if isinstance(self.data.get("honcho"), dict) else [()]

    def error(self, location: Sequence[str], problem: str) -> ConfigError:
        line = _syntax(self.path).line_of(self.text, location)
        name = ".".join(map(str, location))[:200]
        shown = name if name.isprintable() else repr(name)
        return ConfigError(f"{self.path}, line {line}: {shown} {problem}.")


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _syntax(path: Path) -> ModuleType:
    """The module with `parse` and `line_of` for this file."""
    if not is_yaml(path):
        return jsonc
    from honcho_mcp.config import plain_yaml

    return plain_yaml


def read_text(path: Path, max_bytes: int) -> str | None:
    """Exactly as saved, with any BOM. None if there is no such file."""
    # Without O_NONBLOCK, opening a FIFO would wait for a writer.
    flags = getattr(os, "O_NONBLOCK", 0)
    try:
        with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise ConfigError(f"{path} is not a regular file. Replace it with one, or remove it.")
            content = file.read(max_bytes + 1)
    except FileNotFoundError:
        if path.is_symlink():
            raise ConfigError(f"{path} links to a file that does not exist. Repair or remove it.") from None
        return None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes // 1024:,} KiB.")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def read_document(path: Path, max_bytes: int = CONFIG_BYTES) -> Document:
    """A missing file reads as an empty one."""
    text = read_text(path, max_bytes) or ""
    data = _syntax(path).parse(text, path)
    if not isinstance(data, dict):
        raise ConfigError(f'{path}, line 1: the file must hold names and values, as in {{"enabled": true}}.')
    return Document(path, text, data)
