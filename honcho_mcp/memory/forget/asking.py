"""Finds the turns in which a person asked to forget, since they and their replies name what should go."""

from dataclasses import dataclass, replace

from honcho_mcp.journal import bulk, chats, entries, overview
from honcho_mcp.journal.chats import Chat
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory import dialogues, repeats
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.handles import ACTIVE_SECONDS
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.text.wishes import is_short, speaks_of_forgetting

# How long a model may take from a turn's first call to the one that forgets.
_TURN_SECONDS = 600
# With more turns than this, the talk went elsewhere before the person confirmed.
_MOST_TURNS = 8


@dataclass(frozen=True)
class Ask:
    """Where in a chat the talk of forgetting starts."""

    session: str
    mark: str
    # Row ids: of the first message that may be part of it, and of the person's latest at the preview.
    since: int
    latest: int
    # False where turns are saved after the answer, as hooks and honcho_record_turn do.
    is_saved: bool = True
    # Whether later turns count even if none of them speaks of forgetting.
    is_certain: bool = True


def of_call(db: Db, scope: Scope) -> Ask | None:
    """A call that names no chat is from the latest, but only if that has just spoken of forgetting."""
    own = scope.chat if scope.chat and scope.chat.id else None
    chat = own or _latest_chat(db, scope)
    if scope.caller.in_person or chat is None or chat.off_record:
        return None
    said = repeats.latest_said(db, scope, chat) if chat.takes_turns else None
    if said and said.session and not said.forgotten_at:
        # The model may have asked back before it made a call.
        near = dialogues.around(db, scope, said, _MOST_TURNS) if is_short(said.content) else [said]
        lately = [each for each in near if each.role != "agent" and each.id <= said.id][-2:]
        asked = [each for each in lately if speaks_of_forgetting(each.content)]
        age, is_open = current_time(db) - chat.said_at, not repeats.replies(db, scope, said)
        is_under_way = is_open and age < _TURN_SECONDS
        if (own and is_under_way) or (asked and (is_under_way or (own and asked[-1].id == said.id))):
            return Ask(said.session, chat.mark, (asked[-1] if asked else said).id, said.id)
    if own is None:
        return None
    last = bulk.last_id(db)
    return Ask(scope.session, own.mark, last + 1, last, is_saved=False, is_certain=scope.has_handle)


def _latest_chat(db: Db, scope: Scope) -> Chat | None:
    """Preferably this agent's, though a model may give its name only with a turn."""
    recent = chats.active(db, scope.identity.home.id, ACTIVE_SECONDS)
    here = [chat for chat in recent if not scope.is_placed or chat.thread == scope.place.thread]
    own = [chat for chat in here if chat.agent == scope.agent]
    return max(
        own or here, key=lambda chat: chat.active_at if chat.off_record else chat.said_at, default=None
    )


def takes_turns(db: Db, scope: Scope) -> bool:
    """Whether the caller seems to save turns before it answers, and so records nothing afterwards."""
    chat = scope.chat if scope.chat and scope.chat.id else _latest_chat(db, scope)
    return chat is not None and (chat.takes_turns or chat.off_record)


def continued(db: Db, scope: Scope, ask: Ask, earlier: Ask, *, is_same_target: bool) -> Ask:
    """A preview that narrows or repeats an earlier one belongs to the same request."""
    turns_since = sum(message.id > earlier.latest for message in _said(db, scope, earlier))
    goes_on = earlier.since < ask.since and turns_since <= (3 if is_same_target else 1)
    return replace(earlier, latest=ask.latest) if goes_on else ask


def turns(db: Db, scope: Scope, ask: Ask) -> list[Entry]:
    """From the one that asked until now, with their replies and facts."""
    said = _said(db, scope, ask)
    if len(said) > _MOST_TURNS:
        said = [said[0], said[-1]]
    elif said:
        saved = entries.ids(db, Within(scope.visibility, ["fact"], [ask.session], chat=ask.mark))
        said += dialogues.load(db, scope, [each for each in saved if each > said[0].id])
    found = {entry.id: entry for entry in said + dialogues.following(db, scope, said)}
    return [found[each] for each in sorted(found)]


def _said(db: Db, scope: Scope, ask: Ask) -> list[Entry]:
    later = dialogues.load(db, scope, overview.messages_since(db, scope.visibility, ask.session, ask.since))
    marks = dialogues.linked_chats(later, ask.mark)
    # In a group, another agent may have reported the message first.
    joined = {reply.reply_to for reply in later if reply.chat in marks} | {ask.since if ask.is_saved else 0}
    latest = scope.chat and scope.chat.mark in marks and scope.chat.said
    said = [
        each
        for each in later
        if each.role != "agent" and (each.chat in marks or each.id in joined or each.public_id == latest)
    ]
    first = next((index for index, each in enumerate(said) if speaks_of_forgetting(each.content)), len(said))
    return said if ask.is_certain else said[first:]
