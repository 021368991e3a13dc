"""Keeps an import's requests under Honcho's rate limit, so that recalls and live turns get through.

The pull counts as an import here.

Honcho publishes no limit, so an import runs freely until some request gets a 429. Each one then doubles the
gap between the import's steps, and each step narrows it. The gap is in the journal, for every process.
"""

from contextlib import suppress

from honcho_mcp.journal import lanes
from honcho_mcp.journal.database import Db, Journal, JournalError, current_time
from honcho_mcp.journal.lanes import Pace
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.upstream.links import Link

_FIRST_GAP, _LONGEST_GAP, _NO_GAP = 0.2, 1.0, 0.02
_NARROWING = 0.96
# Without a Retry-After, limits are taken to be by the second. No call can afford a wait above the longest.
_USUAL_WAIT, _LONGEST_WAIT = 1.0, 2.0
# The import rests this much longer than the request that was refused, which so goes first.
_HEAD_START = 0.5
_CALL_SECONDS = 0.2
# No owner's writes wait for it.
_LOCK = "pace"


def give_way(journal: Journal, link: Link, retry_after: float | None) -> float | None:
    """After a 429, holds back any import. Returns how soon that should have made room, if it will."""
    wait = _USUAL_WAIT if retry_after is None else retry_after
    with suppress(JournalError):
        with journal.read() as db:
            if not (lanes.any_not_urgent(db) or pulls.any_under_way(db)):
                return None
        with journal.write(_LOCK, durable=False) as db:
            gap = _FIRST_GAP
            if pace := _load(db, link):
                gap = min(2 * pace.gap, _LONGEST_GAP) if pace.has_stepped else pace.gap
            lanes.set_pace(
                db,
                link.fingerprint,
                Pace(gap, current_time(db) + min(wait, _LONGEST_WAIT) + _HEAD_START, False),
            )
        return wait if wait <= _LONGEST_WAIT else None
    return None


def let_call_pass(journal: Journal, link: Link) -> None:
    """Keeps a slowed import out of the second in which a call makes its requests.

    It does so once between two steps, so that a stream of calls cannot stop the import.
    """
    with journal.read() as db:
        if (pace := _load(db, link)) is None or pace.has_waited:
            return
    with journal.write(_LOCK, durable=False) as db:
        if pace := _load(db, link):
            until = max(pace.next_step_at, current_time(db) + _USUAL_WAIT + _CALL_SECONDS)
            lanes.set_pace(db, link.fingerprint, pace._replace(next_step_at=until, has_waited=True))


def take_step(journal: Journal, link: Link) -> float:
    """0 if an import may take a step now. Otherwise, the seconds until it should ask again."""
    with journal.read() as db:
        if _load(db, link) is None:
            return 0.0
    with journal.write(_LOCK, durable=False) as db:
        pace, now = _load(db, link), current_time(db)
        if pace is None:
            return 0.0
        # A longer wait was set before the clock jumped back.
        if 0 < (wait := pace.next_step_at - now) <= _LONGEST_WAIT + _HEAD_START:
            return wait
        lanes.set_pace(db, link.fingerprint, Pace(pace.gap * _NARROWING, now + pace.gap, True))
        return 0.0


def _load(db: Db, link: Link) -> Pace | None:
    pace = lanes.pace(db, link.fingerprint)
    return pace if pace and pace.gap > _NO_GAP else None
