"""Conversations as a person knows them: by title, place and assistant. Nothing here asks Honcho."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from honcho_mcp.journal import entries, overview, places, sessions
from honcho_mcp.journal.bulk import IMPORTED_FROM
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies
from honcho_mcp.memory import dialogues
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.memory.review import recalled
from honcho_mcp.memory.review.paging import Paging
from honcho_mcp.memory.review.recalled import TurnRecall
from honcho_mcp.model import Entry
from honcho_mcp.scope import handles, project_labels
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import infer_place

_LISTED = 30
_MESSAGES = 50


@dataclass(frozen=True)
class Titled:
    dialogue: Dialogue
    # Empty if no message of it is kept.
    title: str
    started_at: float
    # A `PlaceKind`, and the name of that group, project or routine where it is known.
    kind: str
    place: str | None
    # Peers, of those that took part in its opening.
    agents: list[str]
    imported_from: str | None
    is_from_elsewhere: bool


class ListedConversation(NamedTuple):
    titled: Titled
    last_at: float
    messages: int


@dataclass(frozen=True)
class ConversationPage:
    titled: Titled
    paging: Paging
    messages: list[Entry]
    # By the public id of a turn's message.
    recalls: dict[str, list[TurnRecall]]
    summaries: list[Entry]
    # Whether its session has other messages, and whether Honcho holds a forgotten one there.
    shares_session: bool
    hides_messages: bool


def recent(db: Db, scope: Scope, number: int, containing: str = "") -> tuple[list[ListedConversation], bool]:
    """A page of them, the last used first, and whether there are more. `containing` is part of an id."""
    end = number * _LISTED
    heads = overview.recent_dialogues(db, scope.visibility, end + 1, containing=containing)
    listed = [
        ListedConversation(titled(db, scope, Dialogue(head.session, head.chat)), head.last_at, head.messages)
        for head in heads[end - _LISTED : end]
    ]
    return listed, len(heads) > end


def titled(db: Db, scope: Scope, dialogue: Dialogue) -> Titled:
    name, start = dialogue.session, dialogues.opening(db, scope, dialogue.session, dialogue.chat)
    rows, inferred = sessions.named(db, scope.identity.account_ids, name), infer_place(name)
    known = places.get(db, scope.identity.home.id, f"{scope.identity.workspace}/{name}")
    known = known or places.get(db, scope.identity.home.id, name) or inferred
    kind, group = (rows[0].kind, rows[0].group) if rows else (known.kind, known.group)
    place = None
    if group:
        place = group.name or group.slug
    elif kind == "routine":
        place = inferred.thread.partition("-routine-")[2]
    elif kind == "project":
        folder = dialogue.chat and overview.project_of_chat(db, scope.identity.home.id, dialogue.chat)
        place = project_labels.folder_name(folder or known.project_key or known.project)
    agents = [it.peer if it.role == "agent" else it.agent for it in start] or [known.agent]
    hosts = [host for it in start if isinstance(host := (it.metadata or {}).get(IMPORTED_FROM), str)]
    return Titled(
        dialogue,
        dialogues.title(start),
        start[0].created_at if start else overview.first_time(db, scope.visibility, name),
        "group" if group else kind,
        place,
        list(dict.fromkeys(filter(None, agents))),
        next(iter(hosts), None),
        any(it.origin == "honcho" for it in start) if start else any(row.pulled for row in rows),
    )


def of_messages(db: Db, scope: Scope, found: Iterable[Entry]) -> dict[int, Titled]:
    """The conversation of each message among them, by row id."""
    said = [entry for entry in found if entry.kind == "message" and entry.session]
    once = cache(lambda dialogue: titled(db, scope, dialogue))
    return {entry.id: once(each) for entry, each in zip(said, _dialogues_of(db, scope, said), strict=True)}


def _dialogues_of(db: Db, scope: Scope, messages: Sequence[Entry]) -> list[Dialogue]:
    """A group's chats count as one."""
    rows = sessions.named(db, scope.identity.account_ids, *{it.session or "" for it in messages})
    groups = {row.name for row in rows if row.group}
    return [Dialogue(it.session or "", None if it.session in groups else it.chat) for it in messages]


def transcript(db: Db, scope: Scope, name: str, number: int, at: str = "") -> ConversationPage:
    """`name` is a session or a handle. With `at`, the page of that message in its own conversation."""
    visible, dialogue = scope.visibility, Dialogue(*handles.split(name))
    found = entries.by_ids(db, visible, [at], whole=False) if at else []
    message = next((it for it in found if it.kind == "message" and it.session), None)
    if message:
        [dialogue] = _dialogues_of(db, scope, [message])
    session, chat = dialogue.session, dialogue.chat
    paging = Paging(number, overview.size(db, visible, session, chat), _MESSAGES)
    if message:
        earlier = overview.size(db, visible, session, chat, before=message)
        paging = replace(paging, wanted=earlier // _MESSAGES + 1)
    row_ids = overview.message_ids(db, visible, session, chat, _MESSAGES, skip=paging.skip)
    messages = dialogues.load(db, scope, row_ids)
    return ConversationPage(
        titled(db, scope, dialogue),
        paging,
        messages,
        recalled.of_turns(db, scope, messages),
        [] if chat else copies.summaries(db, visible, session),
        bool(chat and overview.message_ids(db, visible, session, None, 1, skip=paging.total)),
        _hides_messages(db, scope, session),
    )


def has_page(db: Db, scope: Scope, name: str) -> bool:
    """Whether anything of a session or a chat is here, or may be in Honcho."""
    session, chat = handles.split(name)
    return bool(overview.message_ids(db, scope.visibility, session, chat, 1)) or _hides_messages(
        db, scope, session
    )


def _hides_messages(db: Db, scope: Scope, session: str) -> bool:
    rows = sessions.named(db, scope.identity.account_ids, session)
    return any(row.hides_messages and not row.forgotten_at for row in rows)
