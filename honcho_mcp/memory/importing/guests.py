"""Memory has one user. Where a file gives that role to two people who talk together, the other is a guest."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby

from honcho_mcp.memory.importing.records import Conversation, Item, Line
from honcho_mcp.scope.identity import UNNAMED_USER
from honcho_mcp.text import ids

# The user need not be the first to speak.
_LOOK_AHEAD = 200

_name = lru_cache(maxsize=256)(ids.name_id)


def with_guests(items: Iterable[Item], user: str | None) -> Iterator[Item]:
    for _, of_file in groupby(items, lambda item: item.file):
        yield from _of_file(of_file, user and _name(user))


def _of_file(items: Iterator[Item], user: str | None) -> Iterator[Item]:
    start = []
    for item in items:
        start.append(item)
        if isinstance(item, Conversation) or len(start) == _LOOK_AHEAD:
            break
    named_user = user if user in map(_person, start) else None
    guests: set[str] = set()
    first_in_session: dict[str | None, str] = {}
    for item in chain(start, items):
        if isinstance(item, Line) and (person := _person(item)) and person != user:
            is_judged = person in guests or item.kind != "message"
            if not is_judged and person != (named_user or first_in_session.setdefault(item.session, person)):
                guests.add(person)
            item.is_second_user = person in guests
        yield item


def _person(item: Item) -> str | None:
    """A journal's own lines are exempt: there, another name is one that the user had before."""
    if not isinstance(item, Line) or item.role != "user" or item.peer in (None, UNNAMED_USER):
        return None
    return None if item.is_exported else _name(item.peer)
