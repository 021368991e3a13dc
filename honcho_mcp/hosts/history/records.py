"""Splits a file into JSON records, one at a time, whether it is JSON Lines or one long list.

The standard decoder is used for both. Unlike a streaming parser it accepts the half surrogate pairs that
real exports hold, and it can start again after a damaged record.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import IO, Any, NamedTuple

from honcho_mcp.hosts.history.values import Json, Unreadable, as_object
from honcho_mcp.memory.importing.records import Damage, Item, LeftOut

RECORD_CHARACTERS = 64 * 1024 * 1024
_CHUNK = 1024 * 1024
_MOST_RESTARTS = 500

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_OPENING = re.compile(r'\s*(?:(\[|\{\s*"conversations"\s*:\s*\[)|\{[ \t]*\r?\n)')
_FIRST_KEY = re.compile(r'\{\s*("[\w-]{1,40}")')
# A fault that more text may mend: in a short last word, or at a string that is still open.
_RUNS_TO_THE_END = re.compile(r'(?:.{0,16}|"(?>[^"\\]++|\\.)*+\\?)\Z', re.DOTALL)
_TOO_LONG = f"it is over the limit of {RECORD_CHARACTERS >> 20} MB for one record"
_CUT_OFF = "it is cut off, or is not valid JSON"
_TOO_DEEP = "it is nested too deeply"


class Source(NamedTuple):
    file: str
    # Stands in for a time that the file does not give.
    saved_at: datetime
    # What the person asked for, of what is left out by default.
    included: frozenset[LeftOut] = frozenset()

    def unless_included(self, reason: LeftOut) -> LeftOut | None:
        return None if reason in self.included else reason


class Record(NamedTuple):
    position: str
    fields: Json


Records = Iterator[Record | Damage]


def split(file: str, text: IO[str], is_known: Callable[[Json], object]) -> Records:
    """`is_known` tells a record from a part of one. Raises Unreadable if the rest is not worth trying."""
    start = text.read(4096)
    if opening := _OPENING.match(start):
        return _List(file, text, opening).records(is_known)
    return _lines(file, text, start)


def each(file: str, records: Records, take: Callable[[Record], Iterable[Item] | None]) -> Iterator[Item]:
    """Yields what `take` makes of each record, and what is wrong with those that cannot be taken."""
    for record in records:
        try:
            yield from [record] if isinstance(record, Damage) else take(record) or ()
        except Unreadable as problem:
            yield Damage(file, record.position, str(problem))


def parse(text: str) -> Json:
    try:
        return as_object(_DECODER.decode(text))
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError:
        raise Unreadable(_CUT_OFF) from None


def _record(file: str, position: str, source: str, decoded: Callable[[], Json]) -> Record | Damage:
    try:
        source.encode()
        return Record(position, decoded())
    except UnicodeEncodeError:
        return Damage(file, position, "it is not UTF-8: save the file in that encoding")
    except Unreadable as problem:
        return Damage(file, position, str(problem))


def _lines(file: str, text: IO[str], start: str) -> Records:
    first = io.StringIO(start + text.readline(RECORD_CHARACTERS))
    number = 0
    while line := first.readline() or text.readline(RECORD_CHARACTERS):
        number += 1
        if len(line) >= RECORD_CHARACTERS:
            while line and not line.endswith("\n"):
                line = text.readline(_CHUNK)
            yield Damage(file, f"line {number}", _TOO_LONG)
        # Joining files leaves a byte order mark, a crash leaves zeros, and copying from a list a comma.
        elif line := line.strip().strip("\ufeff\0,"):
            yield _record(file, f"line {number}", line, partial(parse, line))


class _List:
    """The objects of a JSON list, or objects that follow each other, through a window on the text."""

    def __init__(self, file: str, text: IO[str], opening: re.Match[str]) -> None:
        self._file, self._text, self._window = file, text, opening.string
        self._offset, self._line = 0, 1
        self._advance(opening.end(1) if opening[1] else 0)
        self._is_open = bool(opening[1])
        self._is_wrapped = "{" in (opening[1] or "")

    def records(self, is_known: Callable[[Json], object]) -> Records:
        number = restarts = 0
        # While looking for the next record after damage: the key that the damaged one started with.
        lost: str | None = None
        was_cut_off = False
        while self._skip_to_value() if lost is None else self._skip_to_object():
            position = f"record {number + 1}" + f" (line {self._line})" * (self._line > 1)
            try:
                value, end = self._decode()
            except Unreadable as problem:
                if (restarts := restarts + 1) > _MOST_RESTARTS:
                    raise Unreadable("it is damaged in too many places") from None
                key = found[1] if (found := _FIRST_KEY.match(self._window, self._offset)) else ""
                # One that starts otherwise, or runs into the same end, is a part of the damaged record.
                is_cut_off = str(problem) == _CUT_OFF
                if lost is None or (lost in ("", key) and not (is_cut_off and was_cut_off)):
                    number, lost, was_cut_off = number + 1, key, is_cut_off
                    yield Damage(self._file, position, str(problem))
                self._advance(self._offset + 1)
                continue
            source = self._window[self._offset : end]
            self._advance(end)
            if lost is not None and not is_known(value):
                continue
            number, lost = number + 1, None
            yield _record(self._file, position, source, partial(as_object, value))
        if self._is_open and lost is None:
            yield Damage(self._file, f"after record {number}", "the file is cut off")

    def _advance(self, offset: int) -> None:
        self._line += self._window.count("\n", self._offset, offset)
        self._offset = offset

    def _read_more(self) -> bool:
        more = self._text.read(max(_CHUNK, len(self._window) - self._offset))
        self._window, self._offset = self._window[self._offset :] + more, 0
        return bool(more)

    def _skip_to_value(self) -> bool:
        while True:
            between = _BETWEEN.match(self._window, self._offset)
            assert between is not None
            if between[0].count("[") > 1:
                raise Unreadable("it holds lists within lists, not conversations")
            self._advance(between.end())
            self._is_open &= "]" not in between[0]
            if self._is_wrapped and not self._is_open:
                return False
            if self._offset < len(self._window):
                return True
            if not self._read_more():
                return False

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._window, self._offset)
            except RecursionError:
                raise Unreadable(_TOO_DEEP) from None
            except json.JSONDecodeError as error:
                if not _RUNS_TO_THE_END.match(self._window, error.pos):
                    raise Unreadable("it is not valid JSON") from None
            except ValueError:
                raise Unreadable("it holds a number that is too long") from None
            if len(self._window) - self._offset >= RECORD_CHARACTERS:
                raise Unreadable(_TOO_LONG)
            if not self._read_more():
                raise Unreadable(_CUT_OFF)

    def _skip_to_object(self) -> bool:
        while (found := _FIRST_KEY.search(self._window, self._offset)) is None:
            self._advance(max(self._offset, len(self._window) - 200))
            if not self._read_more():
                return False
        self._advance(found.start())
        return True
