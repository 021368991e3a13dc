"""Leaves out the conversations, projects and files that `--exclude` names."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, LeftOut, Line, RecordCounts


class Exclusions:
    def __init__(self, patterns: Sequence[str]) -> None:
        if not all(map(str.strip, patterns)):
            raise UserError("An --exclude is blank. Give a folder, a file, or words of a title.")
        self._patterns = {pattern: _Pattern(pattern) for pattern in patterns}
        # In the order given. A slip in one would let in what it was to keep out.
        self.unmatched = list(self._patterns)

    def apply(self, items: Iterable[Item]) -> Iterable[Item]:
        return self._sifted(items) if self._patterns else items

    def _sifted(self, items: Iterable[Item]) -> Iterator[Item]:
        matching = lru_cache(maxsize=256)(self._matching)
        for item in items:
            if matched := matching(item.file, _names_of(item)):
                self.unmatched = [pattern for pattern in self.unmatched if pattern not in matched]
                yield RecordCounts(item.file, Counter({LeftOut.EXCLUDED: _records_in(item)}))
            else:
                yield item

    def _matching(self, file: str, names: tuple[str | None, ...]) -> list[str]:
        path, spelled = _spelled(os.path.abspath(file)), [_spelled(name) for name in names if name]  # noqa: PTH100
        return [given for given, pattern in self._patterns.items() if pattern.matches(path, spelled)]


class _Pattern:
    def __init__(self, given: str) -> None:
        is_path = re.match(r"~|\.\.?(?:[/\\]|$)", given)
        text = _spelled(os.path.abspath(os.path.expanduser(given)) if is_path else given).rstrip("/")  # noqa: PTH100, PTH111
        body = re.escape(text.strip("*")).replace(r"\*", ".*").replace(r"\?", ".")
        start, end = "" if text.startswith("*") else "(?:^|/)", "" if text.endswith("*") else "(?:$|/)"
        self._whole_names = re.compile(start + body + end, re.DOTALL)
        # `/srv/api` is not `/srv/api2`.
        self._anywhere = self._whole_names if re.match("/|[a-z]:/", text) else re.compile(body, re.DOTALL)

    def matches(self, path: str, names: list[str]) -> bool:
        return bool(self._whole_names.search(path)) or any(
            map(self._anywhere.search, [*names, path.rpartition("/")[2]])
        )


def _spelled(text: str) -> str:
    return text.replace("\\", "/").casefold()


def _names_of(item: Item) -> tuple[str | None, ...]:
    if isinstance(item, Conversation):
        return item.id, item.title, *item.folders
    return (item.session, item.project) if isinstance(item, Line) else ()


def _records_in(item: Item) -> int:
    if isinstance(item, Conversation):
        return len(item.messages)
    return (
        item.counts.total()
        if isinstance(item, RecordCounts)
        else item.records
        if isinstance(item, Damage)
        else 1
    )
