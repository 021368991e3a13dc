"""Messages, facts and pins, and the tombstones that forgetting leaves of them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, Integer, and_, bindparam, false, func, literal_column, or_, select

from honcho_mcp.config import limits
from honcho_mcp.journal import text_index, vector_index
from honcho_mcp.journal.database import Db, current_time, many
from honcho_mcp.journal.schema import entries
from honcho_mcp.model import Entry, Kind, Role, Visibility, Within
from honcho_mcp.text import terms
from honcho_mcp.text.ids import PUBLIC_ID, digest_of, public_id

# More than the largest context holds.
_MOST_CORE_FACTS = limits.MAX_CONTEXT_TOKENS // 4
_c = entries.c
_INSERT = entries.insert().returning(_c.public_id, _c.id)
# `+ 0` keeps the planner off the account's indexes, which would scan all that the account holds.
_OF_ACCOUNTS = (_c.account_id + 0).in_(many("accounts"))
_VISIBLE = select(entries).where(_OF_ACCOUNTS)
# A read that is not `whole` gives only enough of a text to tell that it is long.
_OPENING = func.substr(_c.content, 1, terms.LONGEST_WHOLE + 1)
_SELECT = {True: select(entries), False: select(*(_OPENING if each is _c.content else each for each in _c))}
_STRETCH = select(
    func.substr(_c.content, bindparam("first", type_=Integer), bindparam("width", type_=Integer))
).where(_OF_ACCOUNTS, _c.id == bindparam("entry"))
_BY_DIGEST = _VISIBLE.where(_c.digest.in_(many("digests")), _c.kind == bindparam("kind")).order_by(_c.id)
_SAID_AGAIN = _VISIBLE.where(
    _c.digest == bindparam("digest"),
    _c.kind == "message",
    _c.thread == bindparam("thread"),
    or_(_c.created_at >= bindparam("since"), _c.source_id == bindparam("source_id")),
).order_by(_c.id)
_REPLIES = _VISIBLE.where(_c.reply_to.in_(many("ids"))).order_by(_c.id)


@cache
def _by(column: str, *, whole: bool) -> Executable:
    return _SELECT[whole].where(_OF_ACCOUNTS, _c[column].in_(many("ids"))).order_by(_c.id)


def _load(db: Db, query: Executable, parameters: Mapping[str, Any]) -> list[Entry]:
    return [Entry(*row) for row in db.execute(query, parameters)]


def build(
    account_id: int, kind: Kind, role: Role, peer: str, text: str, at: float, *identifying: str
) -> Entry:
    """One that is not stored yet. Its public id follows from `identifying`, or else is random."""
    return Entry(account_id, kind, public_id(kind, *identifying), role, peer, text, digest_of(kind, text), at)


def add(db: Db, new: Sequence[Entry]) -> None:
    """Stores and indexes the entries, and sets their ids."""
    if new:
        insert(db, new)
        index(
            db, [entry for entry in new if entry.kind in ("message", "fact") and entry.forgotten_at is None]
        )


def insert(db: Db, new: Sequence[Entry]) -> None:
    """Sets their ids. No search finds them until `index` has had them."""
    rows = [vars(entry).copy() for entry in new]
    for row in rows:
        del row["id"]
    ids = {row.public_id: row.id for row in db.execute(_INSERT, rows)}
    for entry in new:
        entry.id = ids[entry.public_id]


def index(db: Db, searchable: Sequence[Entry]) -> None:
    text_index.add(db, searchable)
    vector_index.enqueue(db, searchable)


def unindex(db: Db, entry_ids: Sequence[int]) -> None:
    """Removes their terms and their vectors."""
    text_index.remove(db, entry_ids)
    vector_index.remove(db, entry_ids)


def change(db: Db, entry_id: int, **values: object) -> None:
    """For columns other than `content`, which the index depends on."""
    db.execute(entries.update().where(_c.id == entry_id).values(**values))


def rewrite(db: Db, entry: Entry) -> None:
    """Stores the entry's new content."""
    unindex(db, [entry.id])
    change(db, entry.id, content=entry.content, digest=entry.digest)
    index(db, [entry])


def erase(db: Db, entry_ids: Sequence[int]) -> None:
    """Turns the entries into tombstones."""
    if entry_ids:
        unindex(db, entry_ids)
        blank = entries.update().where(_c.id == bindparam("entry"))
        db.execute(
            blank.values(content="", metadata=None, core=False, project=None, forgotten_at=current_time(db)),
            [{"entry": entry_id} for entry_id in entry_ids],
        )


def look_up(db: Db, visibility: Visibility, query: Executable, **parameters: object) -> list[Entry]:
    """Includes every tombstone of the accounts: it holds no text, and must win wherever a copy turns up."""
    found = _load(db, query, {"accounts": visibility.account_ids, **parameters})
    return [entry for entry in found if entry.forgotten_at is not None or visibility.admits(entry)]


def by_row_ids(
    db: Db, visibility: Visibility, entry_ids: Sequence[int], *, whole: bool = True
) -> dict[int, Entry]:
    return {entry.id: entry for entry in look_up(db, visibility, _by("id", whole=whole), ids=entry_ids)}


def admitted(db: Db, within: Within, entry_ids: Sequence[int]) -> list[Entry]:
    """In order, and not whole. What a search found may have been forgotten or moved since."""
    found = by_row_ids(db, within.visibility, entry_ids, whole=False) if entry_ids else {}
    return [entry for entry in filter(None, map(found.get, entry_ids)) if within.admits(entry)]


def by_ids(db: Db, visibility: Visibility, ids: Sequence[str], *, whole: bool = True) -> list[Entry]:
    """Those that go by one of these ids, here or in Honcho. Includes tombstones."""
    wanted = {"public_id": ids, "remote_id": [each for each in ids if not PUBLIC_ID.fullmatch(each)]}
    return [
        entry
        for column, values in wanted.items()
        if values
        for entry in look_up(db, visibility, _by(column, whole=whole), ids=values)
    ]


def passage(db: Db, visibility: Visibility, message: Entry, number: int) -> str:
    return stretch(db, visibility, message, number * terms.PASSAGE_STEP, terms.PASSAGE_WIDTH)


def stretch(db: Db, visibility: Visibility, entry: Entry, start: int, width: int) -> str:
    """A part of a long text, with … where it is cut. Empty if it has been forgotten meanwhile."""
    wanted = {"accounts": visibility.account_ids, "entry": entry.id, "first": start + 1, "width": width + 1}
    text: str = (visibility.admits(entry) and db.scalar(_STRETCH, wanted)) or ""
    return text and "…" * (start > 0) + text[:width] + "…" * (len(text) > width)


def by_digests(db: Db, visibility: Visibility, kind: Kind, digests: Sequence[str]) -> list[Entry]:
    """Oldest first. Includes tombstones."""
    return look_up(db, visibility, _BY_DIGEST, kind=kind, digests=digests) if digests else []


def same_words(db: Db, visibility: Visibility, message: Entry, since: float) -> list[Entry]:
    """Messages with this text in this thread that are recent or share its source id. Includes tombstones."""
    wanted = {"digest": message.digest, "thread": message.thread, "source_id": message.source_id}
    return look_up(db, visibility, _SAID_AGAIN, since=since, **wanted)


def replies_to(db: Db, visibility: Visibility, entry_ids: Sequence[int]) -> list[Entry]:
    return look_up(db, visibility, _REPLIES, ids=entry_ids) if entry_ids else []


class _Queries(NamedTuple):
    newest: Executable
    oldest: Executable
    total: Executable
    ids: Executable
    speakers: Executable
    among: Executable


def _within(within: Within, *, whole: bool = True) -> tuple[_Queries, dict[str, Any]]:
    observer = within.visibility.observer if "fact" in within.kinds else None
    wanted = vars(within) | {"account_ids": within.account_ids, "observer": observer}
    values = {name: value for name, value in wanted.items() if value is not None and name != "visibility"}
    if values.pop("core", None) is not None:
        values["core" if within.core else "ordinary"] = True
    return _queries(frozenset(values), "message" in within.kinds, whole), values


@cache
def _queries(given: frozenset[str], has_messages: bool, whole: bool) -> _Queries:
    # As above: a session's index is the narrow one for messages.
    kind = _c.kind.concat("") if "sessions" in given and has_messages else _c.kind
    tests = {
        "account_ids": _c.account_id.in_(many("account_ids")),
        "kinds": kind.in_(many("kinds")),
        "sessions": _c.session.in_(many("sessions")),
        "observer": or_(_c.kind != "fact", _c.agent.is_(None), _c.agent == bindparam("observer")),
        "after": _c.created_at >= bindparam("after"),
        "before": _c.created_at < bindparam("before"),
        "role": _c.role == bindparam("role"),
        "chat": _c.chat == bindparam("chat"),
        # Spelled as the index of core facts is, or SQLite would not use that.
        "core": literal_column("core"),
        "ordinary": ~_c.core,
    }
    admitted = [_c.forgotten_at.is_(None), *(test for name, test in tests.items() if name in given)]
    latest = _SELECT[whole].where(*admitted).order_by(_c.created_at.desc(), _c.id.desc())
    return _Queries(
        (latest.limit(bindparam("limit")).offset(bindparam("skip"))),
        (_SELECT[whole].where(*admitted).order_by(_c.created_at, _c.id).limit(bindparam("limit"))),
        (select(func.count()).where(*admitted)),
        (select(_c.id).where(*admitted).order_by(_c.id)),
        (select(_c.peer, _c.role).where(*admitted).order_by(_c.created_at.desc()).limit(bindparam("limit"))),
        # As a value, the tests give the planner no index to prefer to the ids'.
        (select(_c.id, _c.session).where(_c.id.in_(many("ids")), func.coalesce(and_(*admitted), false()))),
    )


def newest(db: Db, within: Within, limit: int, *, skip: int = 0, whole: bool = True) -> list[Entry]:
    queries, values = _within(within, whole=whole)
    if len(within.account_ids) == 1 or skip:
        return _load(db, queries.newest, values | {"limit": limit, "skip": skip})
    # An index gives one account's in order. For several at once, the database would sort them all.
    each = [values | {"account_ids": [one], "limit": limit, "skip": 0} for one in within.account_ids]
    found = [entry for of_one in each for entry in _load(db, queries.newest, of_one)]
    return sorted(found, key=lambda entry: (entry.created_at, entry.id), reverse=True)[:limit]


def oldest(db: Db, within: Within, limit: int) -> list[Entry]:
    """Of a long text, only the opening."""
    queries, values = _within(within, whole=False)
    return _load(db, queries.oldest, values | {"limit": limit})


def speakers(db: Db, visibility: Visibility, messages: int) -> dict[str, Role]:
    """Who wrote the latest so many messages of each account."""
    queries, values = _within(Within(visibility, ["message"]))
    each = [values | {"account_ids": [one], "limit": messages} for one in visibility.account_ids]
    return {peer: role for of_one in each for peer, role in db.execute(queries.speakers, of_one)}


def pins(db: Db, visibility: Visibility) -> list[Entry]:
    """Oldest first."""
    return newest(db, Within(visibility, ["pin"]), 2 * limits.PINS)[::-1]


def core_facts(db: Db, visibility: Visibility) -> list[Entry]:
    """Newest first."""
    return newest(db, Within(visibility, ["fact"], core=True), _MOST_CORE_FACTS)


def count(db: Db, within: Within) -> int:
    queries, values = _within(within)
    return int(db.execute(queries.total, values).scalar_one())


def ids(db: Db, within: Within) -> Sequence[int]:
    """In the order stored."""
    queries, values = _within(within)
    return db.scalars(queries.ids, values).all()


def among(db: Db, within: Within, entry_ids: Sequence[int]) -> set[int]:
    """The ids of what `admitted` gives, in a fraction of its time."""
    queries, values = _within(within)
    rows = db.execute(queries.among, values | {"ids": entry_ids}).all()
    return {entry_id for entry_id, session in rows if session not in within.visibility.forgotten}


def each(db: Db, within: Within) -> Iterator[list[Entry]]:
    """All of them in the order stored, a page at a time. The caller may change a page before the next."""
    found = ids(db, within)
    for start in range(0, len(found), 500):
        yield _load(
            db, _by("id", whole=True), {"accounts": within.account_ids, "ids": found[start : start + 500]}
        )
