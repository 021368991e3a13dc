"""Gives a fact from another machine what its conclusion lacks: its id, date, labels and message."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from honcho_mcp.config import limits
from honcho_mcp.journal import entries, outbox, sessions
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies
from honcho_mcp.model import Entry, Role, Visibility
from honcho_mcp.scope import handles, project_labels
from honcho_mcp.scope.session_names import infer_place
from honcho_mcp.sync import session_ids
from honcho_mcp.sync.changes import forgetting
from honcho_mcp.sync.changes.records import FactLabels, Forgot, Gone
from honcho_mcp.sync.writers import Route
from honcho_mcp.text.clean import clean
from honcho_mcp.text.ids import PUBLIC_ID, digest_of

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion


async def fetch_unknown(route: Route, saved: Sequence[FactLabels]) -> dict[str, "Conclusion"]:
    """The conclusions that the journal does not hold yet, by id."""
    wanted, whole = {record.honcho_id for record in saved}, Visibility.whole([route.account.id])
    held = await route.runtime.read(lambda db: entries.by_ids(db, whole, list(wanted), whole=False))
    # Not through another fact that shares the conclusion: that may be erased before the record's turn comes.
    known = {(fact.public_id, fact.remote_id or fact.public_id) for fact in held}
    wanted = {it.honcho_id for it in saved if not known & {(it.id, it.honcho_id), (it.honcho_id,) * 2}}
    found = await route.honcho.conclusions({"id": {"in": sorted(wanted)}}) if wanted else []
    return {conclusion.id: conclusion for conclusion in found if conclusion.id in wanted}


def apply(db: Db, route: Route, record: FactLabels, conclusion: "Conclusion | None") -> None:
    """Its text, subject and session come from Honcho's own copy, so a record cannot show it to a group."""
    whole = Visibility.whole([route.account.id])
    held = entries.by_ids(db, whole, [record.id, record.honcho_id])
    if any(entry.kind != "fact" for entry in held) or len(record.project or "") > limits.NAME_CHARACTERS:
        return
    fact = _meant(db, route, record, held, conclusion)
    # A change that waits here will come later in the log, and so will win.
    if fact is None or fact.forgotten_at or outbox.of_entries(db, [fact.id]):
        return
    is_in_honcho = conclusion is not None or not fact.remote_id
    for copy in _pulled_as_new(db, fact):
        if not copy.forgotten_at and copy.content == fact.content:
            copies.delete(db, [copy.id])
            is_in_honcho |= copy.remote_id == record.honcho_id
    said = next(iter(entries.by_ids(db, whole, [record.message_id] if record.message_id else [])), None)
    values: dict[str, object] = {"core": record.core and fact.role == "user"}
    if is_in_honcho:
        values["remote_id"] = record.honcho_id
    if project_labels.folder_name(fact.project) != record.project:
        values["project"] = project_labels.folder_name(record.project)
    if not PUBLIC_ID.fullmatch(fact.public_id) and PUBLIC_ID.fullmatch(record.id):
        values |= {"public_id": record.id, "created_at": record.at}
    if record.chat and handles.is_mark(record.chat) and not fact.chat:
        values["chat"] = record.chat
    if said and not fact.reply_to:
        values["reply_to"] = said.id
    elif record.message_id and not fact.reply_to:
        values["source_id"] = record.message_id
    entries.change(db, fact.id, **values)
    if said and said.forgotten_at:
        gone = Gone("fact", str(values.get("public_id", fact.public_id)))
        forgetting.erase_entries(db, route.account, Forgot([gone], said.forgotten_at))


def _pulled_as_new(db: Db, fact: Entry) -> list[Entry]:
    """The pull may have met it before its record, and under any of the ids that rebuilds have given it."""
    alike = entries.by_digests(db, Visibility.whole([fact.account_id]), "fact", [fact.digest])
    bare = [it for it in alike if it.id != fact.id and not PUBLIC_ID.fullmatch(it.public_id)]
    return [it for it in bare if (it.peer, it.agent, it.session) == (fact.peer, fact.agent, fact.session)]


def _meant(
    db: Db, route: Route, record: FactLabels, held: list[Entry], conclusion: "Conclusion | None"
) -> Entry | None:
    if own := next((fact for fact in held if fact.public_id == record.id), None):
        return own
    for fact in held:
        is_bare = not PUBLIC_ID.fullmatch(fact.public_id)
        if fact.forgotten_at or is_bare or project_labels.folder_name(fact.project) == record.project:
            return fact
    # Several projects can each have a copy of one conclusion.
    if held:
        like = held[0]
        return _add(db, route, record, like.peer, like.agent, like.content, like.session)
    if conclusion is None or (conclusion.session_id and not conclusion.is_of_its_session):
        return None
    peer, observer = conclusion.observed_id, conclusion.observer_id
    agent = None if observer == peer else observer
    session = conclusion.session_id and session_ids.name_of(conclusion.session_id)
    return _add(db, route, record, peer, agent, conclusion.content, session)


def _add(
    db: Db, route: Route, record: FactLabels, peer: str, agent: str | None, text: str, session: str | None
) -> Entry | None:
    account = route.account
    if peer != account.user_peer and not peer.startswith("guest-"):
        return None
    if session:
        sessions.ensure(db, infer_place(session).session_row(account.id, session, pulled=True))
        if sessions.named(db, [account.id], session)[0].forgotten_at:
            # From a machine that had not heard. Without a tombstone it would pass for another tool's.
            if not entries.by_ids(db, Visibility.whole([account.id]), [record.honcho_id], whole=False):
                stray = Gone("fact", record.honcho_id, session=session)
                entries.add(db, forgetting.tombstones(account, [stray], record.at, without=set()))
            return None
    if not (text := clean(text, route.settings.redact_patterns).text):
        return None
    role: Role = "user" if peer == account.user_peer else "guest"
    fact = Entry(account.id, "fact", record.id, role, peer, text, digest_of("fact", text), record.at, session)
    fact.agent, fact.remote_id, fact.origin = agent, record.honcho_id, "honcho"
    # By the forgotten conclusion's date: we may have erased it long after its correction was saved.
    copies_of_it = [copy for copy in _pulled_as_new(db, fact) if copy.created_at >= record.at]
    if erased_at := max((copy.forgotten_at or 0 for copy in copies_of_it), default=0):
        # A tombstone under this id too, or the pull would take Honcho's copy for a fact saved anew.
        fact.content, fact.forgotten_at = "", erased_at
    entries.add(db, [fact])
    return fact
