"""A fork of a conversation continues in a session of its own, which starts with the history so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from honcho_mcp.journal import accounts, entries, places
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import recording
from honcho_mcp.memory.connect import locate, refreshed
from honcho_mcp.model import Entry
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints, set_apart
from honcho_mcp.text import ids
from honcho_mcp.text.clean import clean
from honcho_mcp.text.ids import digest_of

if TYPE_CHECKING:
    from honcho_mcp.memory.importing.records import Said

# A prompt is recorded when its turn ends, which can be hours after it was written.
_LONGEST_TURN_SECONDS = 12 * 3600


def continued(caller: Caller, where: SessionHints) -> SessionHints:
    """`where`, with its own session if its conversation is a fork."""
    with caller.journal.read() as db:
        home = accounts.home(db, caller.owner.name)
        return replace(where, session=places.of_fork(db, home.id, _key(where))) if home else where


def fork(caller: Caller, where: SessionHints, history: Sequence["Said"]) -> None:
    """Copies only what memory holds of `history`: what was left out or forgotten does not come back."""
    if continued(caller, where).session:
        return
    scope = locate(caller, where, is_turn=True)
    conversation = ids.conversation_id(where.conversation_id or "")
    if conversation not in scope.place.name:
        place = set_apart(replace(scope.place, name=ids.join(scope.place.name, "fork")), conversation)
        scope = replace(scope, place=place)
    with caller.journal.write(caller.owner.name) as db:
        if continued(caller, where).session:
            return
        scope = refreshed(db, scope)
        places.save(db, scope.identity.home.id, scope.shown, scope.identity.workspace, scope.place)
        places.add_fork(db, scope.identity.home.id, _key(where), scope.shown)
        _copy(db, scope, history)


def _key(where: SessionHints) -> str:
    return ids.short_hash(where.conversation_id or "")


def _copy(db: Db, scope: Scope, history: Sequence["Said"]) -> None:
    copies: dict[int, Entry] = {}
    for original in (_recorded(db, scope, said) for said in history):
        if original and original.id not in copies:
            role, peer = original.role, original.peer
            copy = recording.new_message(scope, role, peer, original.content, original.created_at)
            copy.source_id = original.source_id
            question = copies.get(original.reply_to or 0)
            copy.reply_to = question.id if question else None
            recording.store(db, scope, [copy])
            copies[original.id] = copy


def _recorded(db: Db, scope: Scope, said: "Said") -> Entry | None:
    digest = digest_of("message", clean(said.text, scope.settings.redact_patterns).text)

    def distance(entry: Entry) -> float:
        return abs(entry.created_at - said.at.timestamp())

    # Not from local mode's account, whose turns go to Honcho only with approval.
    own = replace(scope.visibility, account_ids=[scope.identity.account.id])
    found = entries.by_digests(db, own, "message", [digest])
    recent = [copy for copy in found if distance(copy) < _LONGEST_TURN_SECONDS]
    alike = [copy for copy in recent if (copy.role, copy.agent) == (said.role, scope.agent)]
    nearest = min(alike, key=lambda copy: (distance(copy), copy.forgotten_at is None), default=None)
    return nearest if nearest and nearest.forgotten_at is None else None
