"""Finds where the last chat in a place left off."""

import re
from dataclasses import dataclass, field, replace

from honcho_mcp.journal import entries, overview
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope import groups
from honcho_mcp.scope.resolve import Scope

_PRIVATE = ("chat", "conversation")
_SESSIONS_TRIED = 20
# Enough to get past this chat's own turns in a session that it shares.
_MESSAGES_TRIED = 200
_RESUMES = re.compile(
    r"\b(?:(?:continue|carry on|go on|pick (?:it |this |things )?(?:back )?up|resume) (?:from )?)?"
    r"(?:where (?:did |had )?(?:we|I|you) (?:left|leave) (?:it |things )?off|where we (?:stopped|were|got to)"
    r"|where were we(?=\W*$)|what were we (?:doing|talking about|working on))\b"
    r"(?: (?:last (?:night|time|week)|yesterday|earlier|this morning))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LastChat:
    # Its last messages, newest first, and its first if that is not among them.
    end: list[Entry] = field(default_factory=list)
    start: list[Entry] = field(default_factory=list)


def without_resuming(message: str) -> str:
    """ "Where we left off" asks for the last chat, not for a left knee."""
    return _RESUMES.sub("", message)


def find(db: Db, scope: Scope, own: set[int], count: int, *, is_asked_for: bool) -> LastChat:
    """`own` has the row ids of this chat's entries."""
    for session in _sessions(db, scope, of_any_agent=is_asked_for):
        within = Within(scope.visibility, ["message"], [session])
        latest = entries.newest(db, within, min(len(own), _MESSAGES_TRIED) + 1, whole=False)
        if last := next((message for message in latest if message.id not in own), None):
            # A group's talk is spread over the chats of the agents that reported it.
            within = replace(within, chat=None if scope.place.group else last.chat)
            found = entries.newest(db, within, min(len(own), _MESSAGES_TRIED) + count, whole=False)
            end = [message for message in found if message.id not in own][:count]
            # A project's session, or a routine's, is many chats unless their marks tell them apart.
            is_one_chat = last.chat or scope.place.kind in _PRIVATE
            start = entries.oldest(db, within, 1) if is_one_chat else []
            return LastChat(
                end, [message for message in start if message not in end and message.id not in own]
            )
    return LastChat()


def _sessions(db: Db, scope: Scope, *, of_any_agent: bool) -> list[str]:
    """Those of this place, the last used first."""
    place, visibility = scope.place, scope.visibility
    if place.group:
        own = {scope.session, *groups.own_sessions(db, scope.identity, place.group)}
        visibility = replace(visibility, sessions=list(filter(visibility.includes, own)))
        return [head.name for head in overview.recent_sessions(db, visibility, _SESSIONS_TRIED)]
    if place.kind not in _PRIVATE:
        return overview.latest_of_place(db, visibility, scope.identity.home.id, place, _SESSIONS_TRIED)
    found = overview.latest_private(db, visibility, scope.agent, _SESSIONS_TRIED)
    if of_any_agent and not set(found) - {scope.session}:
        found = overview.latest_private(db, visibility, None, _SESSIONS_TRIED)
    # A session that the caller named goes on from its own last turn.
    return [scope.session, *found] if place.kind == "conversation" else found
