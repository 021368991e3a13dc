"""Tells a file's format by its records, whatever the file is called."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from types import ModuleType
from typing import IO

from honcho_mcp.hosts.history import chatgpt, claude_ai, claude_code, codex, own_lines, pi
from honcho_mcp.hosts.history.records import Record, Records, split
from honcho_mcp.hosts.history.values import Json, Unreadable
from honcho_mcp.memory.importing.records import Damage, Item

# In the first, each record stands alone. In the second, the file is one conversation.
_OF_RECORDS = (chatgpt, claude_ai, own_lines)
_OF_FILES = (codex, pi, claude_code)
_RECORDS_TRIED = 50


def read(file: str, stream: IO[bytes]) -> Iterator[Item]:
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
        yield from _items(file, split(file, text, _reader_of))


def _items(file: str, records: Iterator[Record | Damage]) -> Iterator[Item]:
    tried: list[Record | Damage] = []
    for record in islice(records, _RECORDS_TRIED):
        tried.append(record)
        if isinstance(record, Record) and (reader := _reader_of(record.fields)):
            whole = chain(tried, records)
            yield from reader.read(file, whole) if reader in _OF_FILES else _one_by_one(file, whole, reader)
            return
    if tried and isinstance(tried[0], Record):
        raise Unreadable("it is JSON, but not a history in a format that `honcho-mcp import --help` lists")
    yield from (damage for damage in tried[:1] if isinstance(damage, Damage))


def _reader_of(fields: Json) -> ModuleType | None:
    return next((reader for reader in (*_OF_RECORDS, *_OF_FILES) if reader.recognises(fields)), None)


def _one_by_one(file: str, records: Records, reader: ModuleType) -> Iterator[Item]:
    for record in records:
        try:
            yield from [record] if isinstance(record, Damage) else reader.read(file, record)
        except Unreadable as problem:
            yield Damage(file, record.position, str(problem))
