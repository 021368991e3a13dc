"""A host's settings file: read once, changed in memory, and written only if nothing else has changed it."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from honcho_mcp.config import jsonc
from honcho_mcp.config.documents import read_text
from honcho_mcp.config.errors import ConfigError
from honcho_mcp.config.files import write_atomic
from honcho_mcp.hosts.install import toml_text

# Claude Code keeps its history in the same file as its servers.
MAX_BYTES = 64 * 1024 * 1024


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass
class Undo:
    """What removing our entries does not put back by itself."""

    made_file: bool
    # The members that were added to hold our entries, innermost first.
    made_members: list[list[str]]
    # For a file that has not changed since: its digest without our entries, and the splice that restores it.
    digest: str
    start: int
    end: int
    text: str


class HostFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_toml = path.suffix == ".toml"
        self.original = read_text(path, MAX_BYTES)
        self._set_text(self.original or "")
        # Set when the file was ours alone and is now empty.
        self.delete = False

    def _set_text(self, text: str) -> None:
        self.text, self._data = text, (toml_text.parse if self.is_toml else jsonc.parse)(text, self.path)
        if not isinstance(self._data, dict):
            raise ConfigError(f"{self.path}, line 1: the file must hold an object, in {{ and }}.")

    def get(self, path: Sequence[str]) -> Any:
        found: Any = self._data
        for depth, name in enumerate(path):
            if found is not None and not isinstance(found, dict):
                raise ConfigError(f"{self.path}: {'.'.join(path[:depth])} must hold names and values.")
            found = (found or {}).get(name)
        return found

    def put(self, path: Sequence[str], value: Any) -> None:
        old = self.get(path)
        if old == value:
            return
        if self.is_toml:
            self.edit(toml_text.set_value, path, value)
        elif isinstance(old, dict) and isinstance(value, dict):
            # Member by member, so that the comments between them stay.
            for name in old.keys() - value.keys():
                self.remove((*path, name))
            for name in value:
                self.put((*path, name), value[name])
        else:
            self.edit(jsonc.set_value, path, value)

    def remove(self, path: Sequence[str]) -> None:
        if self.get(path) is not None:
            self.edit(toml_text.remove_value if self.is_toml else jsonc.remove_value, path)

    def edit(self, change: Callable[..., str], path: Sequence[str], *arguments: object) -> None:
        """Applies a change to the text, and refuses one that alters anything away from `path`."""
        before = _without(self._data, path)
        try:
            text = change(self.text, path, *arguments)
        except ConfigError as error:
            raise ConfigError(f"{self.path} cannot be edited. {error}") from None
        self._set_text(text)
        # Compared as text, since NaN equals nothing.
        if repr(_without(self._data, path)) != repr(before):
            raise ConfigError(f"{self.path} is laid out in a way that cannot be edited safely.")

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Edits made inside are dropped afterwards."""
        before = self.text, self._data, self.delete
        try:
            yield
        finally:
            self.text, self._data, self.delete = before

    def undo(self, undo: Undo) -> None:
        """Finishes the removal of our entries."""
        self.drop_empty(undo.made_members)
        if digest(self.text.encode()) == undo.digest:
            self._set_text(self.text[: undo.start] + undo.text + self.text[undo.end :])
        self.delete = undo.made_file and "".join(self.text.split()) in ("", "{}")

    def drop_empty(self, members: Sequence[Sequence[str]]) -> None:
        for path in [] if self.is_toml else members:
            value = self.get(path)
            # A plain value, such as a format's version, goes once it is all that the file holds.
            is_last = not isinstance(value, dict | list) and list(self._data) == list(path)
            if is_last or (value in ({}, []) and jsonc.is_empty(self.text, path)):
                self.remove(path)

    def undo_to(self, wanted: str, made_file: bool, made_members: list[list[str]]) -> Undo:
        """How to get from the present text, which is without our entries, to `wanted`."""
        self.drop_empty(made_members)
        start = _shared_length(self.text, wanted)
        tail = _shared_length(self.text[start:][::-1], wanted[start:][::-1])
        splice = start, len(self.text) - tail, wanted[start : len(wanted) - tail]
        return Undo(made_file, made_members, digest(self.text.encode()), *splice)

    @property
    def changed(self) -> bool:
        return self.original is not None if self.delete else self.text != (self.original or "")

    def check_writable(self) -> None:
        if self.path.exists() and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
            raise ConfigError(f"{self.path} is read-only. Make it writable, then try again.")

    def save(self, *, private: bool) -> None:
        if read_text(self.path, MAX_BYTES) != self.original:
            raise ConfigError(f"Another program has just changed {self.path}. Try again.")
        if self.delete:
            self.path.unlink()
        else:
            write_atomic(self.path, self.text.encode(), private=private and self.original is None)


class HostFiles(dict[Path, HostFile]):
    """Reads each file once, so that several entries can be made in it."""

    def __missing__(self, path: Path) -> HostFile:
        return self.setdefault(path, HostFile(path))


def _shared_length(one: str, other: str) -> int:
    return len(one) if one == other else len(os.path.commonprefix([one, other]))  # noqa: RUF071


def _without(data: Any, path: Sequence[str]) -> dict[str, Any]:
    rest = dict(data or {})
    inner = rest.pop(path[0], None)
    if path[1:] and (inner := _without(inner, path[1:])):
        rest[path[0]] = inner
    return rest
