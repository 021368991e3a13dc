"""How far each account's pull has got, and who holds its lease."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from sqlalchemy import Executable, bindparam, exists, func, or_, select

from honcho_mcp.journal.database import Db, current_time, many, upsert
from honcho_mcp.journal.schema import pull_cursors, pulled_sessions, pulls

# Each is read once for what is new, and again by the sweep.
Listing = Literal["facts", "sessions", "facts again", "sessions again"]


class PullState(NamedTuple):
    # When all that Honcho held had first been copied, and when it last answered a request for news.
    caught_up_at: float | None = None
    news_at: float | None = None
    error: str | None = None
    # What is pulled: messages from this time on, and whether also the facts that all agents share.
    since: float | None = None
    has_shared_view: bool | None = None
    # News is messages dated from this time on.
    news_from: float | None = None
    # When the card was last read, and for each observer the row ids of the facts that Honcho met often.
    profile_at: float | None = None
    frequent: dict[str, list[int]] | None = None
    # How many steps the sweep has taken, and the last fact and session that it found still to be there.
    sweep_steps: int | None = None
    swept_fact: int | None = None
    swept_session: str | None = None


class Cursor(NamedTuple):
    """A walk down a listing, from its newest item to `done_to`. Times are Honcho's own."""

    done_to: float | None = None
    # Of a walk under way: where it began, where it is, and the page among items of that one time.
    top: float | None = None
    until: float | None = None
    page: int = 1


@dataclass(frozen=True)
class SessionCursor:
    """Honcho lists a session's messages as they arrived and deletes none, so each keeps its place."""

    account_id: int
    honcho_id: str
    created_at: float
    # The time of the newest message read, and of the oldest.
    active_at: float
    oldest_at: float
    # Pages up to this one are unread. After those, all is read up to this many messages.
    unread_pages: int = 0
    read_to: int = 0
    # The public ids at the two ends of what is read.
    first_id: str | None = None
    last_id: str | None = None
    has_news: bool = True
    checked_at: float = 0.0
    # `read_to` when its summary was last read.
    summarised: int = 0

    def unread(self) -> "SessionCursor":
        return SessionCursor(self.account_id, self.honcho_id, self.created_at, self.active_at, self.oldest_at)


class PullProgress(NamedTuple):
    sessions: int
    unfinished: int


_p, _s = pulls.c, pulled_sessions.c
_STATE = select(*(_p[name] for name in PullState._fields)).where(_p.account_id == bindparam("account"))
_SESSIONS = select(pulled_sessions).where(_s.account_id == bindparam("account"))
_IS_UNFINISHED = or_(_s.has_news, _s.unread_pages > 0)
_LONGEST_LEASE = 120
# Before a session's name, it names the listing of that session's facts.
_FACTS_OF = "facts of "


def state(db: Db, account_id: int) -> PullState:
    return PullState(*db.execute(_STATE, {"account": account_id}).first() or ())


def set_state(db: Db, account_id: int, **values: object) -> None:
    upsert(db, pulls, [{"account_id": account_id, **values}], replacing=tuple(values))


def take_lease(db: Db, account_id: int, holder: str, seconds: float) -> bool:
    """Also renews it. One that ends far ahead was taken before the clock jumped back, and is void."""
    now = current_time(db)
    upsert(db, pulls, [{"account_id": account_id}])
    is_free = or_(_p.holder.is_(None), ~_p.held_until.between(now, now + _LONGEST_LEASE))
    chosen = pulls.update().where(_p.account_id == account_id, or_(is_free, _p.holder == holder))
    return db.execute(chosen.values(holder=holder, held_until=now + seconds)).rowcount > 0


def renew_lease(db: Db, account_id: int, holder: str, seconds: float) -> bool:
    """False if it has passed to another puller, or the account is gone."""
    chosen = pulls.update().filter_by(account_id=account_id, holder=holder)
    return db.execute(chosen.values(held_until=current_time(db) + seconds)).rowcount > 0


def release_lease(db: Db, account_id: int, holder: str) -> None:
    db.execute(pulls.update().filter_by(account_id=account_id, holder=holder).values(holder=None))


def any_under_way(db: Db) -> bool:
    return bool(db.scalar(select(exists().where(_p.holder.is_not(None), _p.held_until > current_time(db)))))


def want_profiles(db: Db, account_ids: Sequence[int]) -> None:
    db.execute(pulls.update().where(_p.account_id.in_(account_ids)).values(profile_at=None))


def cursor(db: Db, account_id: int, listing: Listing) -> Cursor:
    query = select(*(pull_cursors.c[name] for name in Cursor._fields))
    return Cursor(*db.execute(query.filter_by(account_id=account_id, listing=listing)).first() or ())


def set_cursor(db: Db, account_id: int, listing: Listing, new: Cursor) -> None:
    row = {"account_id": account_id, "listing": listing, **new._asdict()}
    upsert(db, pull_cursors, [row], replacing=Cursor._fields)


def want_facts(db: Db, account_id: int, session: str) -> None:
    """Its cursor's page counts the requests, so that one made during a reading outlasts that."""
    count = wanted_facts(db, account_id).get(session, 0) + 1
    row = {"account_id": account_id, "listing": _FACTS_OF + session, "page": count}
    upsert(db, pull_cursors, [row], replacing=("page",))


def wanted_facts(db: Db, account_id: int) -> dict[str, int]:
    """The sessions whose facts are to be read again, and how often that was asked for."""
    rows = db.execute(select(pull_cursors.c.listing, pull_cursors.c.page).filter_by(account_id=account_id))
    return {name.removeprefix(_FACTS_OF): count for name, count in rows if name.startswith(_FACTS_OF)}


def got_facts(db: Db, account_id: int, session: str, count: int) -> None:
    db.execute(
        pull_cursors.delete().filter_by(account_id=account_id, listing=_FACTS_OF + session, page=count)
    )


def add_sessions(db: Db, new: Sequence[SessionCursor]) -> None:
    upsert(db, pulled_sessions, list(map(asdict, new)))


def save_session(db: Db, session: SessionCursor) -> None:
    row = asdict(session)
    upsert(db, pulled_sessions, [row], replacing=tuple(row))


def drop_sessions(db: Db, account_id: int, honcho_ids: Sequence[str] | None = None) -> None:
    chosen = pulled_sessions.delete().filter_by(account_id=account_id)
    db.execute(chosen if honcho_ids is None else chosen.where(_s.honcho_id.in_(honcho_ids)))


def note_news(db: Db, account_id: int, honcho_ids: Sequence[str] | None = None) -> None:
    """Of these sessions, or of all."""
    chosen = pulled_sessions.update().filter_by(account_id=account_id).values(has_news=True)
    db.execute(chosen if honcho_ids is None else chosen.where(_s.honcho_id.in_(honcho_ids)))


def note_unchecked(db: Db, account_id: int, since: float) -> None:
    """Has the sessions read again that have not been from then until now."""
    is_unchecked = ~_s.checked_at.between(since, current_time(db))
    db.execute(
        pulled_sessions.update().where(_s.account_id == account_id, is_unchecked).values(has_news=True)
    )


def _sessions(db: Db, query: Executable, account_id: int, **values: object) -> list[SessionCursor]:
    return [SessionCursor(*row) for row in db.execute(query, {"account": account_id, **values})]


def sessions(db: Db, account_id: int, honcho_ids: Sequence[str]) -> dict[str, SessionCursor]:
    found = _sessions(db, _SESSIONS.where(_s.honcho_id.in_(many("ids"))), account_id, ids=honcho_ids)
    return {each.honcho_id: each for each in found}


def unfinished(db: Db, account_id: int, limit: int) -> list[SessionCursor]:
    """Every session's newest messages come before any one's older pages."""
    query = _SESSIONS.where(_IS_UNFINISHED).order_by(_s.has_news.desc(), _s.oldest_at.desc())
    return _sessions(db, query.limit(limit), account_id)


def last_active(db: Db, account_id: int, limit: int) -> list[SessionCursor]:
    return _sessions(db, _SESSIONS.order_by(_s.active_at.desc()).limit(limit), account_id)


def longest_unchecked(db: Db, account_id: int, limit: int) -> list[SessionCursor]:
    return _sessions(db, _SESSIONS.order_by(_s.checked_at, _s.active_at.desc()).limit(limit), account_id)


def sessions_after(db: Db, account_id: int, honcho_id: str, limit: int) -> list[SessionCursor]:
    query = _SESSIONS.where(_s.honcho_id > honcho_id).order_by(_s.honcho_id)
    return _sessions(db, query.limit(limit), account_id)


def progress(db: Db, account_id: int) -> PullProgress:
    query = select(func.count(), func.count().filter(_IS_UNFINISHED)).where(_s.account_id == account_id)
    return PullProgress(*db.execute(query).one())
