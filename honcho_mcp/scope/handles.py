"""Tells chats apart. A handle is a session's id, then `~` and the mark of one chat in it."""

import re
from dataclasses import replace

from honcho_mcp.journal import chats
from honcho_mcp.journal.chats import Chat
from honcho_mcp.journal.database import Db
from honcho_mcp.text import ids

_HANDLE = re.compile(r"\s*([\w/-]+)~([a-z0-9]{5,8})\s*", re.IGNORECASE | re.ASCII)
_MARK_LENGTH = 6
# How long after its last call a chat may be the one that a call without a handle is from.
ACTIVE_SECONDS = 3600


def split(text: str) -> tuple[str, str | None]:
    """The session, and the chat's mark if this is a handle."""
    found = _HANDLE.fullmatch(text)
    return (found[1], found[2].lower()) if found else (text, None)


def is_mark(text: str) -> bool:
    return split(join("session", text))[1] == text


def join(session: str, mark: str | None) -> str:
    return f"{session}~{mark}" if mark else session


def mark_of(*identifying: str) -> str:
    """Random, unless a host's id for the chat is given."""
    return ids.public_id("message", *identifying)[-_MARK_LENGTH:]


def chat_of(known: list[Chat], thread: str, mark: str, agent: str) -> Chat:
    """Of the chats with this mark, the agent's here.

    Off the record holds for every agent here, and wherever this agent says that the conversation is.
    """
    own = next((it for it in known if (it.thread, it.agent) == (thread, agent)), Chat(thread, mark, agent))
    is_off_record = any(it.off_record and (it.thread == thread or it.agent == agent) for it in known)
    return replace(own, off_record=is_off_record)


def may_be_off_record(db: Db, home_id: int, thread: str | None, agent: str | None) -> bool:
    """For a call that does not say which chat it is from. None is for what it does not say either."""
    return any(
        thread in (None, chat.thread) and agent in (None, chat.agent)
        for chat in chats.off_the_record(db, home_id, ACTIVE_SECONDS)
    )
