"""Turns entries into jobs for the outbox."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import lanes, outbox
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.outbox import Action, Job
from honcho_mcp.model import Entry

# No session can have these names.
FACTS_LANE = "~facts"
SETUP_LANE = "~setup"
CHANGES_LANE = "~changes"

_HONCHO_MESSAGE_CHARACTERS = 25_000
_SHORTENED_TOKENS = 200
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def enqueue(db: Db, new: Sequence[Entry], settings: Settings, *, urgent: bool = True) -> None:
    """The settings of this moment go with each job: a later change does not alter what was acknowledged."""
    now = current_time(db)
    outbox.add(db, [job for entry in new for job in _jobs(entry, settings, now)], urgent=urgent)


def add_job(
    db: Db, account_id: int, lane: str, action: Action, entry_id: int | None = None, **payload: Any
) -> None:
    outbox.add(db, [Job(account_id, lane, action, payload, current_time(db), entry_id)])
    lanes.unpark(db, account_id, lane)


def annotate(db: Db, account_id: int, key: str, value: str | None, *, overwrite: bool, **of: str) -> None:
    """Sets a metadata key of the `peer` or the `workspace` given, or else of the account's workspace."""
    add_job(db, account_id, SETUP_LANE, "annotate", None, key=key, value=value, overwrite=overwrite, **of)


def rebuild_lane(session: str) -> str:
    """Not the session's own, whose turns need not wait for it."""
    return f"~rebuild {session}"


def is_rebuild_lane(lane: str) -> bool:
    return lane.startswith(rebuild_lane(""))


def rebuild(
    db: Db, account_id: int, session: str, *, watch: float = 0.0, pause: float = 0.0, **payload: bool
) -> None:
    """Unless `chosen`, a session that is large or that another tool has written to is left as it is.

    For `watch` seconds a forgotten message may yet land. The job begins after `pause`, or at `sync`.
    """
    lane, until = rebuild_lane(session), watch and current_time(db) + watch
    add_job(db, account_id, lane, "rebuild", session=session, watch_until=until, **payload)
    if pause:
        lanes.rest(db, account_id, lane, pause)


def upload_text(job: Job, entry: Entry) -> str:
    start, end = job.payload.get("span", (0, None))
    text: str = job.payload.get("text", entry.content)
    return text[start:end]


def _jobs(entry: Entry, settings: Settings, now: float) -> Iterator[Job]:
    if entry.kind == "fact":
        yield Job(entry.account_id, FACTS_LANE, "fact", {}, now, entry.id)
    elif entry.kind == "message" and entry.session:
        flags = {
            "observe_me": settings.agent_observe_me,
            "observe_others": settings.observation_mode == "directional",
        }
        text = _shortened(entry, settings)
        for part, span in enumerate(_spans(text)):
            payload: dict[str, Any] = {"part": part, "span": span, "agent_flags": flags}
            if text is not entry.content:
                payload |= {"text": text[slice(*span)], "span": (0, None)}
            yield Job(entry.account_id, entry.session, "message", payload, now, entry.id)


def _shortened(entry: Entry, settings: Settings) -> str:
    text = entry.content
    tokens = settings.max_assistant_tokens if entry.role == "agent" else settings.max_user_tokens
    if entry.role == "agent" and settings.summarize_assistant:
        text, tokens = _CODE_BLOCK.sub("[code]", text), tokens or _SHORTENED_TOKENS
    if tokens:
        from honcho_mcp.text import budget  # Seldom needed, and a hook pays for every import.

        text = budget.shorten(text, budget.room_for(tokens))
    if settings.max_message_length and len(text) > settings.max_message_length:
        text = text[: settings.max_message_length - 1] + "…"
    return text


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Parts that Honcho accepts and that add up to the text, broken after white space where there is any."""
    start = 0
    while len(text) - start > _HONCHO_MESSAGE_CHARACTERS:
        limit = start + _HONCHO_MESSAGE_CHARACTERS
        end = max(text.rfind(space, limit - 1_000, limit) for space in "\n ") + 1 or limit
        yield start, end
        start = end
    yield start, len(text)
