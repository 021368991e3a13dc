"""Keeps Honcho's derived facts from bringing back what was forgotten.

Honcho does not say which messages a fact came from. So while it holds a forgotten message, all that it
derived in that session is withheld. And a rebuild has it derive again what the person has deleted.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from honcho_mcp.journal import accounts, entries, erasure, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.mirror import copies, pulls
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.sync import queueing, remote, scrubbing, session_ids
from honcho_mcp.sync.changes.records import Forgot, Gone, publish
from honcho_mcp.text.ids import PUBLIC_ID

# In a tombstone's metadata: when the person deleted it, which may be long before this machine heard.
_DELETED_AT = "deleted_at"


class Doubt(NamedTuple):
    """Why a fact is not copied unless Honcho, when asked, clears it."""

    is_withheld: bool
    # When one with its text was last deleted from its session, if Honcho may have derived that again.
    deleted_at: float | None


def label(entry: Entry) -> str | None:
    """Its session, or the one that Honcho names for a fact that it drew from several."""
    return entry.session or entry.thread


def withhold(db: Db, account: Account, session: str) -> None:
    """Honcho holds a forgotten message of it. Call this once the forgotten facts are erased."""
    sessions.change(db, account.id, session, hides_messages=True)
    pages = entries.each(db, Within(Visibility.whole([account.id]), ["fact"], [session]))
    copied = [it for page in pages for it in page if it.origin == "honcho"]
    doomed = [it.id for it in copied if not PUBLIC_ID.fullmatch(it.public_id)]
    if doomed := doomed + copies.inferred(db, [account.id], {session}):
        home = accounts.ensure_home(db, account.owner)
        erasure.delete_copies(db, home, doomed)
        scrubbing.want(db, home)
        # Only Honcho can tell which of them another tool saved.
        pulls.want_facts(db, account.id, session)


def doubts(db: Db, account_id: int, facts: Sequence[Entry], settle_seconds: float) -> dict[str, Doubt]:
    """By public id."""
    if not (facts := [it for it in facts if it.kind == "fact" and label(it)]):
        return {}
    rows = sessions.named(db, [account_id], *set(filter(None, map(label, facts))))
    hiding = {row.name: row.hides_messages for row in rows if not row.forgotten_at}
    alike = entries.by_digests(db, Visibility.whole([account_id]), "fact", [it.digest for it in facts])
    twins: dict[object, list[Entry]] = {}
    for each in alike:
        twins.setdefault(_key(each), []).append(each)

    def deleted_at(fact: Entry, session: str) -> float | None:
        same = twins.get(_key(fact))
        if not same or not all(it.forgotten_at for it in same):
            return None
        at = max(float((it.metadata or {}).get(_DELETED_AT) or it.forgotten_at or 0) for it in same)
        is_rebuilt = len(session_ids.every(db, account_id, [session])) > 1
        return at if is_rebuilt or fact.created_at <= at + settle_seconds else None

    found = {
        it.public_id: Doubt(hiding[name], deleted_at(it, name))
        for it in facts
        if (name := label(it)) in hiding
    }
    return {identifier: doubt for identifier, doubt in found.items() if any(doubt)}


def _key(fact: Entry) -> object:
    return remote.sameness(fact), fact.agent, label(fact)


def note_deleted(db: Db, erased: Sequence[Entry], at: float) -> None:
    for fact in (it for it in erased if it.kind == "fact"):
        entries.change(db, fact.id, metadata={_DELETED_AT: at})


def delete_again(db: Db, account: Account, fact: Entry, at: float) -> None:
    """The log names it by its new id, for the machines that never held its text."""
    if entries.by_ids(db, Visibility.whole([account.id]), [fact.public_id], whole=False):
        return
    tombstone = replace(
        fact, account_id=account.id, content="", metadata={_DELETED_AT: at}, forgotten_at=current_time(db)
    )
    entries.add(db, [tombstone])
    publish(db, account, Forgot([Gone("fact", fact.public_id, session=fact.session)], at))
    queueing.add_job(db, account.id, queueing.FACTS_LANE, "delete_fact", tombstone.id, alone=True, at=at)
