"""Makes the records of what has changed here, within the transaction that changes it."""

from collections.abc import Sequence
from itertools import groupby

from honcho_mcp.journal import entries, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry, Group, Visibility
from honcho_mcp.scope import project_labels
from honcho_mcp.sync import queueing
from honcho_mcp.sync.changes.records import Audience, FactLabels, Forgot, Gone, PinAdded, publish

_IDS_IN_A_RECORD = 100


def forgot(db: Db, account: Account, gone: Sequence[Entry]) -> None:
    """Call it once they are erased."""
    for start in range(0, len(gone), _IDS_IN_A_RECORD):
        some = gone[start : start + _IDS_IN_A_RECORD]
        # Copies of a fact can share one conclusion, which stays while one of them does.
        alike = entries.by_ids(
            db, Visibility.whole([account.id]), [it.remote_id for it in some if it.remote_id], whole=False
        )
        shared = {entry.remote_id for entry in alike if not entry.forgotten_at}
        named = [
            Gone(it.kind, it.public_id, None if it.remote_id in shared else it.remote_id, it.session)
            for it in some
        ]
        publish(db, account, Forgot(named, current_time(db)))


def forgot_messages(db: Db, account: Account, gone: Sequence[Entry], jobs: Sequence[Job] = ()) -> None:
    """Also marks them in Honcho. `jobs` are those that were to send them."""
    if not account.is_for_honcho:
        return
    forgot(db, account, gone)
    in_flight = {job.entry_id for job in jobs if job.state == "sent"}
    ordered = sorted(gone, key=lambda message: message.session or "")
    for session, of_session in groupby(ordered, lambda message: message.session):
        messages = list(of_session)
        for start in range(0, len(messages) if session else 0, _IDS_IN_A_RECORD):
            some = messages[start : start + _IDS_IN_A_RECORD]
            ids = [message.public_id for message in some]
            is_in_flight = any(message.id in in_flight for message in some)
            queueing.add_job(db, account.id, session or "", "mark", ids=ids, in_flight=is_in_flight)


def facts(db: Db, account: Account, entry_ids: Sequence[int]) -> None:
    """One that has not landed is left out, since its landing publishes it."""
    whole = Visibility.whole([account.id])
    for fact in entries.by_row_ids(db, whole, entry_ids).values():
        if fact.remote_id and not fact.forgotten_at:
            said = entries.by_row_ids(db, whole, [fact.reply_to or 0], whole=False).get(fact.reply_to or 0)
            project = project_labels.folder_name(fact.project)
            labels = fact.core, project, said.public_id if said else None, fact.chat
            record = FactLabels(fact.public_id, fact.remote_id, fact.created_at, *labels)
            _audience_once(db, account, fact.session)
            publish(db, account, record, entry_id=fact.id)


def pins(db: Db, account: Account, added: Sequence[Entry]) -> None:
    for pin in added:
        publish(db, account, PinAdded(pin.public_id, pin.content), entry_id=pin.id)


def unpinned(db: Db, account: Account, removed: Sequence[Entry]) -> None:
    if removed and account.is_for_honcho:
        forgot(db, account, removed)
        ids = [pin.public_id for pin in removed]
        queueing.add_job(db, account.id, queueing.CHANGES_LANE, "blank", ids=ids)


def unlink(db: Db, account: Account, erased: Sequence[Entry]) -> None:
    """For a forgotten session: its facts' records name their messages, whose ids may be hashes."""
    ids = [it.public_id for it in erased if it.kind == "fact" and it.reply_to and account.is_for_honcho]
    for start in range(0, len(ids), _IDS_IN_A_RECORD):
        some = ids[start : start + _IDS_IN_A_RECORD]
        queueing.add_job(db, account.id, queueing.CHANGES_LANE, "blank", ids=some)


def audience(db: Db, account: Account, session: str, group: Group, *, is_assigned: bool = False) -> None:
    if group.name:
        publish(db, account, Audience(session, group.name, group.conversation, is_assigned))
        sessions.change(db, account.id, session, shared_audience=True)


def landed(db: Db, account: Account, done: Sequence[Job]) -> None:
    """What other machines must know of the jobs, all of one kind, that Honcho has just taken."""
    if done[0].action == "fact":
        facts(db, account, [job.entry_id for job in done if job.entry_id])
    elif done[0].action == "message":
        _audience_once(db, account, done[0].lane)


def _audience_once(db: Db, account: Account, name: str | None) -> None:
    for session in sessions.named(db, [account.id], name) if name else []:
        if session.group and not session.shared_audience:
            audience(db, account, session.name, session.group)
