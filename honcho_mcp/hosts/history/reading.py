"""Reads history files an item at a time. Archives are never unpacked to disk."""

import io
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from honcho_mcp.hosts.history import chatgpt, claude_ai, claude_code, codex, finding, opencode, own_lines, pi
from honcho_mcp.hosts.history.records import Record, Records, Source, each, split
from honcho_mcp.hosts.history.values import Json, Unreadable
from honcho_mcp.memory.importing.records import Damage, Item, LeftOut

# How each format is recognised, and its reader. A transcript is one conversation.
_EXPORTS = (
    (chatgpt.recognises, chatgpt.read),
    (claude_ai.is_conversation, claude_ai.read_conversation),
    (claude_ai.is_memory, claude_ai.read_memory),
    (claude_ai.is_manifest, claude_ai.read_manifest),
    (own_lines.recognises, own_lines.read),
)
_TRANSCRIPTS = (
    (codex.recognises, codex.Rollout),
    (pi.recognises, pi.PiSession),
    (claude_code.recognises, claude_code.ClaudeCodeTranscript),
)
_RECORDS_TRIED = 50

# Conversations pack 3 to 20 times smaller.
_MOST_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 16 * 1024 * 1024
_BOMB = f"it unpacks to over {_MOST_EXPANSION} times its size, as no real history does"
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def read_file(path: Path) -> Iterator[Item]:
    """A transcript yields its damage, one conversation and its counts. Never raises for a bad file."""
    return iter(History([path]))


class History:
    def __init__(self, files: Sequence[Path], included: frozenset[LeftOut] = frozenset()) -> None:
        self._included = included
        # The files in the zips so far that are no history.
        self.others = 0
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
            saved_at = min(datetime.fromtimestamp(path.stat().st_mtime, UTC), datetime.now(UTC))
            source, start = Source(str(path), saved_at, self._included), self._stream.peek(16)
            if start.startswith(b"PK\x03\x04"):
                yield from self._read_zip(source, self._stream, size)
            elif start.startswith(b"\x28\xb5\x2f\xfd"):
                yield from _read_zstd(source, self._stream, size)
            elif start.startswith(b"SQLite format 3"):
                self._stream.close()
                yield from opencode.read(path, advance)
            else:
                yield from _read_json(source, self._stream)

    def _read_zip(
        self, source: Source, stream: IO[bytes], size: int, *, is_inner: bool = False
    ) -> Iterator[Item]:
        try:
            with zipfile.ZipFile(stream) as archive:
                named = [
                    (PurePosixPath(it.filename), it) for it in archive.infolist() if it.filename[-1:] != "/"
                ]
                inner = [it for path, it in named if finding.PART.fullmatch(path.name) and not is_inner]
                members = [
                    it for path, it in named if finding.is_history(path) and path.suffix != ".zst"
                ] + inner
                self.others += len(named) - len(members)
                if not members:
                    raise Unreadable("it holds no conversations.json")
                # zipfile reads no more than a member declares.
                if sum(member.file_size for member in members) > _allowance(size):
                    raise Unreadable(_BOMB)
                for member in sorted(members, key=lambda member: member.filename):
                    part = source._replace(file=f"{source.file}/{member.filename}")
                    try:
                        with _opened(archive, member) as content:
                            if member in inner:
                                yield from self._read_zip(part, content, size // len(inner), is_inner=True)
                            else:
                                yield from _read_json(part, content)
                    except Unreadable as problem:
                        yield Damage(part.file, "", str(problem))
                    except _ZIP_FAULTS:
                        yield Damage(part.file, "", "it is damaged inside the zip: download that again")
        except _ZIP_FAULTS:
            raise Unreadable("the zip is cut off or damaged: download it again") from None


def _read_json(source: Source, stream: IO[bytes]) -> Iterator[Item]:
    """Tells the format by the records, whatever the file is called."""
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
        records, tried = split(source.file, text, partial(_reader_of, source)), []
        for record in islice(records, _RECORDS_TRIED):
            tried.append(record)
            if isinstance(record, Record) and (read := _reader_of(source, record.fields)):
                yield from read(chain(tried, records))
                return
    if tried and isinstance(tried[0], Record):
        raise Unreadable("it is JSON, but not a history in a format that `honcho-mcp import --help` lists")
    yield from (damage for damage in tried[:1] if isinstance(damage, Damage))


def _reader_of(source: Source, fields: Json) -> Callable[[Records], Iterator[Item]] | None:
    for recognises, read in _EXPORTS:
        if recognises(fields):
            return partial(each, source.file, take=partial(read, source))
    return next(
        (reader(source=source).read for recognises, reader in _TRANSCRIPTS if recognises(fields)), None
    )


def _read_zstd(source: Source, stream: IO[bytes], size: int) -> Iterator[Item]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(stream) as content:
            yield from _read_json(source, io.BufferedReader(_Bounded(content, _allowance(size))))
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
