"""Makes ordinary rows of what Honcho returns, whether the pull or a call asked for it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from honcho_mcp.journal import accounts, bulk, entries, outbox, places, sessions
from honcho_mcp.journal.bulk import IMPORTED_FROM, TITLE
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.mirror import copies
from honcho_mcp.model import Entry, Kind, Visibility
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync import remade, remote
from honcho_mcp.sync.changes import derived_facts, forgetting
from honcho_mcp.sync.changes.derived_facts import label
from honcho_mcp.sync.changes.records import Forgot, Gone
from honcho_mcp.sync.message_metadata import details_of
from honcho_mcp.sync.remote import Recipient
from honcho_mcp.text.clean import clean
from honcho_mcp.text.ids import CHANGE_LOG, PUBLIC_ID, digest_of, is_valid

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage

# The kind of a session whose id is of no shape that we give. It is no place's last chat.
_OTHER = "other"
_LABEL_CHARACTERS = 300
# A writer may give any date, and not all can be shown in every time zone.
_LATEST = 2.2e11


class Pulled(NamedTuple):
    entry: Entry
    # The public id of the message that it answers.
    answers: str | None = None
    # The message as Honcho sent it.
    original: "HonchoMessage | None" = None
    # Of a doubted fact, once Honcho has been asked: a tool saved it, or it was said again after its deletion.
    verdict: Literal["saved", "restated"] | None = None


def of_messages(to: Recipient, found: Sequence["HonchoMessage"]) -> list[Pulled]:
    """Cleans them, so call it off the event loop. One that is marked as forgotten comes out empty."""
    made = []
    for message in found:
        entry = remote.message(to, message)
        labels = {key: message.metadata.get(key) for key in (IMPORTED_FROM, TITLE)}
        kept = {key: _text(to, it)[:_LABEL_CHARACTERS] for key, it in labels.items() if isinstance(it, str)}
        details = details_of(message)
        # Only the peer says whether it is the user's.
        role = entry.role if "user" in (entry.role, details.role) else details.role or entry.role
        entry = replace(entry, role=role, agent=details.agent, thread=details.thread, chat=details.chat)
        entry = replace(entry, source_id=details.source_id, metadata=kept or None)
        made.append(Pulled(cleaned(to, entry), details.answers, message))
    return made


def of_conclusions(to: Recipient, found: Sequence["Conclusion"]) -> list[Pulled]:
    """One that may draw on other sessions gets none, so no group reads it. `thread` has Honcho's label."""
    made = []
    for conclusion in found:
        fact = cleaned(to, remote.conclusion(to, conclusion))
        made.append(
            Pulled(fact if conclusion.is_of_its_session else replace(fact, session=None, thread=fact.session))
        )
    return made


def cleaned(to: Recipient, entry: Entry) -> Entry:
    text = _text(to, entry.content)
    at = min(max(entry.created_at, 0), _LATEST)
    return replace(entry, content=text, digest=digest_of(entry.kind, text), created_at=at, origin="honcho")


def _text(to: Recipient, text: str) -> str:
    return clean(text, to.settings.redact_patterns).text


def store(db: Db, to: Recipient, pulled: Sequence[Pulled]) -> list[Entry]:
    """Adds those that are new. Returns each one's row or tombstone, once and in order, where it has one."""
    account = to.identity.unheld.account
    # The `api` toolset may have written to this store before the user was named.
    alike = [it.id for it in accounts.of_owner(db, account.owner) if it.store == account.store]
    if account.id not in alike:
        return []
    whole = Visibility.whole(alike)
    pulled = [it for it in pulled if all(map(is_valid, (it.entry.public_id, it.entry.session or "-")))]
    pulled = in_successors(db, account.id, pulled)
    found = [it.entry for it in pulled]
    _erase_marked(db, to, whole, [entry for entry in found if entry.forgotten_at])
    wanted = [each for entry, answers, *_ in pulled for each in (entry.public_id, answers) if each]
    ours = entries.by_ids(db, whole, wanted, whole=False)
    by_id = {key: row for row in ours for key in (row.remote_id, row.public_id) if key}
    saved = entries.by_digests(db, whole, "fact", [it.digest for it in found if it.kind == "fact"])
    names = set(filter(None, map(label, found)))
    gone = {it.name for it in sessions.named(db, alike, *names) if it.forgotten_at}
    doubts = derived_facts.doubts(db, account.id, found, to.settings.settle_seconds)

    rows, new, replies = {}, [], []
    for entry, answers, _, verdict in pulled:
        row, question = by_id.get(entry.public_id), by_id.get(answers or "")
        if row is None and entry.kind == "fact":
            doubt = doubts.get(entry.public_id)
            row = None if verdict == "restated" and doubt else _same_fact(db, to, entry, saved)
            if row is None and doubt and verdict != "saved" and (doubt.is_withheld or not verdict):
                continue
        is_forgotten = label(entry) in gone or (question and question.forgotten_at)
        if row is None and entry.content and not is_forgotten:
            by_id[entry.public_id] = row = replace(entry, account_id=account.id)
            new.append(row)
            saved += [row] if row.kind == "fact" else []
            replies += [(row, question)] if question else []
        if row:
            rows[row.public_id] = row
    _note_sessions(db, to, new)
    entries.add(db, new)
    bulk.link_replies(db, {reply.id: question.id for reply, question in replies})
    copies.link_facts(db, account.id, [it for it in new if PUBLIC_ID.fullmatch(it.public_id)])
    return list(rows.values())


def in_successors(db: Db, account_id: int, pulled: Sequence[Pulled]) -> list[Pulled]:
    """What has been written under a forgotten session's id since that was made anew."""
    names = set(filter(None, (label(it.entry) for it in pulled)))
    gone = [it.name for it in sessions.named(db, [account_id], *names) if it.forgotten_at]
    continued = remade.continued(db, account_id, gone)

    def moved(each: Pulled) -> Pulled:
        entry, message = each.entry, each.original
        if not (series := continued.get(label(entry) or "")):
            return each
        if message:
            is_new = message.session_id in continued and not series.is_stray(message)
        else:
            is_new = entry.kind == "fact" and entry.created_at > series.logged_at
        name = series.successor.name
        entry = replace(entry, session=name) if entry.session else replace(entry, thread=name)
        return each._replace(entry=entry) if is_new else each

    return list(map(moved, pulled))


def _erase_marked(db: Db, to: Recipient, whole: Visibility, marked: Sequence[Entry]) -> None:
    held = entries.by_ids(db, whole, [it.public_id for it in marked], whole=False)
    erased = {it.public_id for it in held if it.forgotten_at}
    if new := [it for it in marked if it.public_id not in erased and it.session != CHANGE_LOG]:
        _note_sessions(db, to, new)
        named = [Gone("message", it.public_id, it.remote_id, it.session) for it in new]
        forgetting.erase_entries(db, to.identity.unheld.account, Forgot(named, current_time(db)))


def _same_fact(db: Db, to: Recipient, fact: Entry, saved: Sequence[Entry]) -> Entry | None:
    """A conclusion carries no key of ours, so one that we saved, or deleted, is known by its text."""
    alike = [copy for copy in saved if remote.sameness(copy) == remote.sameness(fact)]
    for copy in alike:
        is_ours = copy.origin == "here" and copy.agent == fact.agent and fact.session in (None, copy.session)
        # A rebuild carries a fact over under a new id.
        is_carried = fact.session and (copy.session, copy.agent) == (fact.session, fact.agent)
        if (is_ours or is_carried) and not copy.forgotten_at:
            return copy
    # Saved anew well after its deletion, a fact is true again.
    since = fact.created_at - to.settings.settle_seconds
    dead = [copy for copy in alike if copy.forgotten_at]
    # Until Honcho has deleted it, a rebuild may copy it.
    waiting = {job.entry_id for job in outbox.of_entries(db, [it.id for it in dead])} if dead else ()
    return next((it for it in dead if since <= (it.forgotten_at or 0) or it.id in waiting), None)


def _note_sessions(db: Db, to: Recipient, new: Sequence[Entry]) -> None:
    """Gives their sessions rows, and the messages their thread."""
    account_id, threads = to.identity.unheld.account.id, {}
    for name in {entry.session for entry in new if entry.session}:
        named_here = places.get(db, to.identity.home.id, name)
        place = named_here or infer_place(name)
        row = place.session_row(account_id, name, pulled=True)
        is_shapeless = not named_here and place.kind == "conversation" and not place.agent
        sessions.ensure(db, replace(row, kind=_OTHER) if is_shapeless else row)
        threads[name] = place.thread
    for entry in new:
        if entry.session and entry.kind != "fact":
            entry.thread = entry.thread or threads[entry.session]
    # So that one agent's chat is not taken for another's last.
    for thread, agent in {(it.thread, it.peer) for it in new if it.thread and it.role == "agent"}:
        sessions.note_activity(db, account_id, thread, agent)


def put_in_place(db: Db, to: Recipient, kind: Kind, new: Sequence[Entry], **of: str | None) -> None:
    """A card or a summary takes the place of the one before it."""
    account_id = to.identity.unheld.account.id
    old = copies.of_kind(db, Visibility.whole([account_id]), kind, **of)
    if [it.public_id for it in old] != [it.public_id for it in new]:
        copies.delete(db, [it.id for it in old])
        store(db, to, list(map(Pulled, new)))
