"""Erases here what was forgotten elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, bulk, entries, erasure, open_turns, outbox, places, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.outbox import Job
from honcho_mcp.journal.sessions import Session
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope.session_names import infer_place, is_revision, revisions
from honcho_mcp.sync import queueing, scrubbing
from honcho_mcp.sync.changes import derived_facts, publishing
from honcho_mcp.sync.changes.records import Forgot, ForgotSession, Gone
from honcho_mcp.text.ids import PUBLIC_ID, digest_of


def erase_entries(db: Db, account: Account, record: Forgot, *, is_own: bool = True) -> None:
    """Leaves a tombstone even of what has yet to arrive. Another user cannot erase this one's words."""
    whole = Visibility.whole([account.id])
    named = [gone for gone in record.entries if gone.kind != "pin"]
    ids = {each for gone in named for each in (gone.id, gone.honcho_id) if each}
    held = {entry.id: entry for entry in entries.by_ids(db, whole, list(ids))}
    known = {each for entry in held.values() for each in (entry.public_id, entry.remote_id)}
    doomed = [entry for entry in held.values() if not entry.forgotten_at and entry.kind != "pin"]
    unseen = tombstones(account, named, record.at, without=known) if is_own else []
    entries.add(db, unseen)
    if not is_own:
        doomed = [entry for entry in doomed if entry.role != "user" and not _answers_user(db, whole, entry)]

    messages = [entry.id for entry in doomed if entry.kind == "message"]
    following = entries.replies_to(db, whole, messages) if is_own else []
    following = [entry for entry in following if not entry.forgotten_at and entry.id not in held]
    jobs = _erase(db, account, doomed + following)
    derived_facts.note_deleted(db, doomed, record.at)
    for session in {entry.session for entry in doomed + unseen if entry.kind == "message" and entry.session}:
        sessions.ensure(db, infer_place(session).session_row(account.id, session, pulled=True))
        derived_facts.withhold(db, account, session)
    # The record's writer has dealt in Honcho with what it knew of.
    tried = {job.entry_id for job in jobs if job.attempted_at and job.action != "change"}
    told = {(gone.id, gone.session) for gone in named}

    has_sent_since = (accounts.state(db, account.id).delivered_at or 0) > record.at

    def is_elsewhere(entry: Entry) -> bool:
        if entry.kind == "fact":
            return _is_from_here(entry) and entry.remote_id not in ids
        # Both machines may have imported it, and this one may have sent it last.
        is_imported = bulk.IMPORTED_FROM in (entry.metadata or {}) or bulk.imported_at(db, entry)
        is_sent_again = has_sent_since and _is_from_here(entry) and is_imported
        return bool(is_sent_again) or (entry.public_id, entry.session) not in told

    missed = [entry for entry in doomed if entry.id in tried or is_elsewhere(entry)]
    _erase_in_honcho(db, account, missed + following, jobs, record.at)


def tombstones(
    account: Account, named: Sequence[Gone], at: float, *, without: set[str | None]
) -> list[Entry]:
    """With no digest, since the text is not known here."""
    new: dict[str, Entry] = {}
    for gone in named:
        if (
            identifier := next((it for it in (gone.id, gone.honcho_id) if it not in without), None)
        ) is not None:
            entry = Entry(
                account.id, gone.kind, identifier, "user", account.user_peer, "", "", at, gone.session
            )
            new[identifier] = replace(entry, remote_id=gone.honcho_id, forgotten_at=at or 1.0)
    return list(new.values())


def _answers_user(db: Db, whole: Visibility, entry: Entry) -> bool:
    asked = entries.by_row_ids(db, whole, [entry.reply_to or 0], whole=False)
    return any(question.role == "user" for question in asked.values())


def _erase(db: Db, account: Account, doomed: Sequence[Entry]) -> list[Job]:
    if not doomed:
        return []
    home = accounts.ensure_home(db, account.owner)
    scrubbing.want(db, home)
    return erasure.erase(db, home, doomed)


def erase_everywhere(db: Db, account: Account, doomed: Sequence[Entry], at: float | None = None) -> None:
    _erase_in_honcho(db, account, doomed, _erase(db, account, doomed), at)


def _erase_in_honcho(
    db: Db, account: Account, erased: Sequence[Entry], jobs: Sequence[Job], at: float | None
) -> None:
    """`at` is when the person forgot them, which may be long before we hear of it."""
    if not account.is_for_honcho:
        return
    messages = [entry for entry in erased if entry.kind == "message"]
    publishing.forgot_messages(db, account, messages, jobs)
    for session in {message.session for message in messages if message.session}:
        derived_facts.withhold(db, account, session)
        queueing.rebuild(db, account.id, session)
    in_flight = {job.entry_id for job in jobs if job.state == "sent"}
    for fact in erased:
        if fact.kind == "fact":
            payload: dict[str, Any] = {"in_flight": fact.id in in_flight, "in_session": True, "at": at}
            # Its correction may differ only in case or spacing, and be unknown here as yet.
            payload["exactly"] = digest_of("message", fact.content)
            queueing.add_job(db, account.id, queueing.FACTS_LANE, "delete_fact", fact.id, **payload)
    publishing.forgot(db, account, [entry for entry in erased if entry.kind == "fact"])


def erase_session(db: Db, account: Account, settings: Settings, record: ForgotSession) -> None:
    """What was said here since, before the news came, goes on in the session that follows it."""
    name, home = record.session, accounts.ensure_home(db, account.owner)
    sessions.ensure(db, infer_place(name).session_row(account.id, name, pulled=True))
    [row] = sessions.named(db, [account.id], name)
    if row.forgotten_at:
        if row.forgotten_at > record.at:
            # We forgot more of it, which other machines would carry on into the next session.
            gone = bulk.tombstones(db, Visibility.whole([account.id]))
            publishing.forgot(
                db, account, [it for it in gone if it.session == name and it.created_at > record.at]
            )
        return
    place = places.get(db, home.id, f"{account.workspace}/{name}") or places.get(db, home.id, name)
    successor = _successor(db, replace(row, base=place.name if place else row.base))
    was_written, in_flight = False, False
    for page in entries.each(db, Within(Visibility.whole([account.id]), sessions=[name])):
        after = [entry for entry in page if _was_said_after(entry, record.at)]
        following = _following(db, account, after, record)
        later = [entry for entry in after if entry not in following]
        kept = {entry.id for entry in later}
        earlier = [entry for entry in page if entry.id not in kept]
        jobs = outbox.of_entries(db, [entry.id for entry in page])
        in_flight |= any(job.state == "sent" for job in jobs)
        was_written |= any(map(_is_from_here, page))
        erased = _erase(db, account, earlier)
        unsure = {job.entry_id for job in erased if job.attempted_at}
        facts = [it for it in earlier if it.kind == "fact" and it.id in unsure]
        _erase_in_honcho(db, account, facts, erased, record.at)
        # A machine that lacks their question would move them.
        publishing.forgot(db, account, following)
        publishing.unlink(db, account, list(filter(_is_from_here, earlier)))
        if later:
            sessions.ensure(db, successor)
            _move(db, later, successor.name, settings)
    if not sessions.named(db, [account.id], successor.name):
        open_turns.forget(db, home.id, account.workspace, name)
    sessions.change(db, account.id, name, forgotten_at=record.at or 1.0)
    # A write from here may have come after the purge, and have made the session anew.
    if in_flight or (was_written and (accounts.state(db, account.id).delivered_at or 0) > record.at):
        queueing.add_job(db, account.id, name, "delete_session", in_flight=in_flight, if_ours=True)


def note_logged(db: Db, account: Account, record: ForgotSession, at: float) -> None:
    """The first record counts: a machine that forgets it again has not seen what was written since."""
    [row] = sessions.named(db, [account.id], record.session)
    if row.logged_at is None:
        sessions.change(db, account.id, row.name, logged_at=min(record.at, at) if record.is_purged else at)


def _was_said_after(entry: Entry, moment: float) -> bool:
    """Only of ours: nobody would send another tool's message again, and a derived fact is dated late."""
    return entry.created_at > moment and bool(PUBLIC_ID.fullmatch(entry.public_id))


def _following(db: Db, account: Account, after: Sequence[Entry], record: ForgotSession) -> list[Entry]:
    """A reply or a fact goes with its message, however late it came."""
    asked = [entry.reply_to for entry in after if entry.reply_to]
    questions = entries.by_row_ids(db, Visibility.whole([account.id]), asked, whole=False).values()
    gone = {it.id for it in questions if it.session == record.session and not _was_said_after(it, record.at)}
    return [entry for entry in after if entry.reply_to in gone]


def _is_from_here(entry: Entry) -> bool:
    return entry.origin == "here"


def _successor(db: Db, gone: Session) -> Session:
    rows = {session.name: session for session in sessions.every(db, [gone.account_id])}
    taken = {gone.name, *(name for name, session in rows.items() if session.forgotten_at)}
    # A successor that was first met in Honcho is its own base.
    base = min((name for name in taken if is_revision(gone.base, name)), key=len, default=gone.base)
    name = next(name for name in revisions(base) if name not in taken)
    return Session(gone.account_id, name, base, gone.kind, gone.group, gone.user_prefix, pulled=gone.pulled)


def _move(db: Db, later: Sequence[Entry], session: str, settings: Settings) -> None:
    """Each machine sends its own again."""
    outbox.finish(db, outbox.of_entries(db, [entry.id for entry in later]))
    for entry in later:
        entry.session = session
        entries.change(
            db, entry.id, session=session, remote_id=None if _is_from_here(entry) else entry.remote_id
        )
    queueing.enqueue(db, list(filter(_is_from_here, later)), settings)
