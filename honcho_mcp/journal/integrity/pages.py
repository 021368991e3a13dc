"""Reads rows straight from the pages of a SQLite file, for when the way to them is damaged.

The layout is that of https://www.sqlite.org/fileformat2.html.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

_TABLE_LEAF = 13
_USUAL_PAGE_BYTES = 4096
# By serial type: NULL, six integers, a float, and the constants 0 and 1.
_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)


class PageReader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        header = file.read(18)
        is_whole = header.startswith(b"SQLite format 3\0")
        self._size = max(int.from_bytes(header[16:]), 512) if is_whole else _USUAL_PAGE_BYTES
        self._count = file.seek(0, 2) // self._size

    def rows(self) -> Iterator[tuple[int, list[Any]]]:
        """The id and the values of every whole row of every table. Freed pages are zeroed, and hold none."""
        for number in range(2, self._count + 1):
            page = self._page(number)
            cells = int.from_bytes(page[3:5]) if page[0] == _TABLE_LEAF else 0
            for pointer in range(8, min(8 + 2 * cells, self._size), 2):
                with suppress(ValueError, IndexError, struct.error):
                    yield self._row(page, int.from_bytes(page[pointer : pointer + 2]))

    def _page(self, number: int) -> bytes:
        if not 1 < number <= self._count:
            raise ValueError
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def _row(self, page: bytes, at: int) -> tuple[int, list[Any]]:
        length, at = _varint(page, at)
        row_id, at = _varint(page, at)
        if length > self._size * self._count or row_id >= 1 << 63:
            raise ValueError
        here = self._bytes_on_leaf(length)
        payload, link = bytearray(page[at : at + here]), page[at + here : at + here + 4]
        while len(payload) < length:
            overflow = self._page(int.from_bytes(link))
            link = overflow[:4]
            payload += overflow[4:]
        return row_id, _values(bytes(payload[:length]))

    def _bytes_on_leaf(self, length: int) -> int:
        most, least = self._size - 35, (self._size - 12) * 32 // 255 - 23
        if length <= most:
            return length
        filling = least + (length - least) % (self._size - 4)
        return filling if filling <= most else least


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where what follows it starts."""
    number = 0
    for place in range(at, at + 8):
        number = number << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return number, place + 1
    return number << 8 | data[at + 8], at + 9


def _values(record: bytes) -> list[Any]:
    header_end, at = _varint(record, 0)
    values, start = [], header_end
    while at < header_end:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _SIZES[kind]
        values.append(_value(kind, record[start : start + size]))
        start += size
    if start != len(record):
        raise ValueError
    return values


def _value(kind: int, data: bytes) -> Any:
    if kind >= 12:
        return data.decode() if kind % 2 else data
    if kind == 7:
        return struct.unpack(">d", data)[0]
    return {0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(data, signed=True))
