"""Finds history files, and reads them an item at a time. Archives are never unpacked to disk."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import absolute, variable
from honcho_mcp.hosts.history import exports, opencode, transcripts
from honcho_mcp.hosts.history.records import Record, Records, each, split
from honcho_mcp.hosts.history.values import Json, Unreadable
from honcho_mcp.memory.importing.records import Damage, Item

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

_RECORDS_TRIED = 50

# Conversations pack 3 to 20 times smaller.
_MOST_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 16 * 1024 * 1024
_BOMB = f"it unpacks to over {_MOST_EXPANSION} times its size, as no real history does"
_HISTORY = re.compile(r"conversations[^/]*\.json|[^.].*\.jsonl", re.IGNORECASE)
# OpenAI's privacy portal packs the usual export inside another.
_INNER_ZIP = re.compile(r"conversations.*\.zip", re.IGNORECASE)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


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
        if (_HISTORY.fullmatch(path.name.removesuffix(".zst")) or path.name in ("opencode.db", "kilo.db"))
        and "subagents" not in path.relative_to(place).parts
        and path.is_file()
    )


def read_file(path: Path) -> Iterator[Item]:
    """A transcript yields its damage, if any, and then one conversation. Never raises for a bad file."""
    return iter(History([path]))


class History:
    def __init__(self, files: Sequence[Path]) -> None:
        self._sizes = dict.fromkeys(files, 0)
        for path in files:
            with suppress(OSError):
                self._sizes[path] = path.stat().st_size
        self.size = sum(self._sizes.values())
        self._finished = self._in_database = 0
        self._stream: io.BufferedReader | None = None

    @property
    def position(self) -> int:
        """How many of `size` bytes have been read."""
        stream = self._stream
        is_open = stream is not None and not stream.closed and stream.seekable()
        return self._finished + (stream.tell() if stream and is_open else self._in_database)

    def __iter__(self) -> Iterator[Item]:
        for path, size in self._sizes.items():
            try:
                yield from self._read(path, size)
            except Unreadable as problem:
                yield Damage(str(path), "", str(problem))
            except OSError as error:
                yield Damage(str(path), "", error.strerror or "it cannot be read")
            self._finished, self._in_database = self._finished + size, 0

    def _read(self, path: Path, size: int) -> Iterator[Item]:
        def advance(share: float) -> None:
            self._in_database = int(size * share)

        with path.open("rb") as self._stream:
            start = self._stream.peek(16)
            if start.startswith(b"PK\x03\x04"):
                yield from _read_zip(str(path), self._stream, size)
            elif start.startswith(b"\x28\xb5\x2f\xfd"):
                yield from _read_zstd(str(path), self._stream, size)
            elif start.startswith(b"SQLite format 3"):
                self._stream.close()
                yield from opencode.read(path, advance)
            else:
                yield from _read_json(str(path), self._stream)


def _read_json(file: str, stream: IO[bytes]) -> Iterator[Item]:
    """Tells the format by the records, whatever the file is called."""
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
        records, tried = split(file, text, _reader_of), []
        for record in islice(records, _RECORDS_TRIED):
            tried.append(record)
            if isinstance(record, Record) and (read := _reader_of(record.fields)):
                yield from read(file, chain(tried, records))
                return
    if tried and isinstance(tried[0], Record):
        raise Unreadable("it is JSON, but not a history in a format that `honcho-mcp import --help` lists")
    yield from (damage for damage in tried[:1] if isinstance(damage, Damage))


def _reader_of(fields: Json) -> Callable[[str, Records], Iterator[Item]] | None:
    if read_one := exports.reader_of(fields):
        return lambda file, records: each(file, records, partial(read_one, file))
    transcript = transcripts.transcript_of(fields)
    return transcript.read if transcript else None


def _read_zip(file: str, stream: IO[bytes], size: int, *, is_inner: bool = False) -> Iterator[Item]:
    try:
        with zipfile.ZipFile(stream) as archive:
            named = [(PurePosixPath(member.filename).name, member) for member in archive.infolist()]
            inner = [member for name, member in named if _INNER_ZIP.fullmatch(name) and not is_inner]
            members = [member for name, member in named if _HISTORY.fullmatch(name)] + inner
            if not members:
                raise Unreadable("it holds no conversations.json")
            # zipfile reads no more than a member declares.
            if sum(member.file_size for member in members) > _allowance(size):
                raise Unreadable(_BOMB)
            for member in sorted(members, key=lambda member: member.filename):
                name = f"{file}/{member.filename}"
                try:
                    with _opened(archive, member) as content:
                        if member in inner:
                            yield from _read_zip(name, content, size // len(inner), is_inner=True)
                        else:
                            yield from _read_json(name, content)
                except Unreadable as problem:
                    yield Damage(name, "", str(problem))
                except _ZIP_FAULTS:
                    yield Damage(name, "", "it is damaged inside the zip: download that again")
    except _ZIP_FAULTS:
        raise Unreadable("the zip is cut off or damaged: download it again") from None


def _read_zstd(file: str, stream: IO[bytes], size: int) -> Iterator[Item]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(stream) as content:
            yield from _read_json(file, io.BufferedReader(_Bounded(content, _allowance(size))))
    except (zstd.ZstdError, EOFError):
        raise Unreadable("it is cut off or damaged") from None


def _allowance(size: int) -> int:
    return max(size * _MOST_EXPANSION, _ALWAYS_ALLOWED_BYTES)


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile puts no bound on one step of the other methods.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is encrypted or packed in an unusual way: unzip it, and import the folder")
    return archive.open(member)


class _Bounded(io.RawIOBase):
    def __init__(self, source: io.BufferedIOBase, allowance: int) -> None:
        self._source, self._left = source, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._source.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise Unreadable(_BOMB)
        return count
