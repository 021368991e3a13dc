"""The log in Honcho: a session of empty messages, each with one record in its metadata."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from honcho_mcp.journal import accounts, outbox
from honcho_mcp.journal.outbox import Job
from honcho_mcp.model import Entry
from honcho_mcp.sync.changes.records import LogRecord, fields_of
from honcho_mcp.sync.writers import Route
from honcho_mcp.text import ids
from honcho_mcp.text.ids import CHANGE_LOG

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from honcho_mcp.upstream.endpoints import HonchoMessage

PAGE_SIZE = 100
_UNREASONED = {"reasoning": {"enabled": False}}
_CONFIGURATION = _UNREASONED | {"summary": {"enabled": False}, "dream": {"enabled": False}}
_MEMBERS = {CHANGE_LOG: {"observe_me": False, "observe_others": False}}
# The year 9000. Later times cannot be shown.
_LATEST = 2.2e11


@dataclass(frozen=True)
class Logged:
    record: LogRecord
    # Whose memory it changed. Empty if its writer had no user, as the `api` toolset need not.
    user: str
    # By Honcho's clock.
    at: float


async def write(route: Route, job: Job, _: Entry | None) -> None:
    """Takes along the records that wait behind this one."""
    waiting = await route.runtime.read(lambda db: outbox.head(db, route.account.id, job.lane, PAGE_SIZE))
    jobs = list(takewhile(lambda each: each.action == job.action, waiting))
    if jobs and jobs[0].id == job.id:
        await _add(route, [each.payload for each in jobs])
        await route.write(partial(outbox.finish, jobs=jobs))


async def append(route: Route, records: Sequence[LogRecord]) -> None:
    """At once, for a job whose next step must come after them."""
    await _add(route, list(map(fields_of, records)))


async def _add(route: Route, records: Sequence[dict[str, Any]]) -> None:
    state = await route.runtime.read(lambda db: accounts.state(db, route.account.id))
    if not (state.log_position or state.log_key):
        await route.honcho.create_session(CHANGE_LOG, peers=_MEMBERS, configuration=_CONFIGURATION)
    common = {"peer_id": CHANGE_LOG, "content": "", "configuration": _UNREASONED}
    user = {"user": route.account.user_peer}
    await route.honcho.add_messages(CHANGE_LOG, [common | {"metadata": each | user} for each in records])


async def blank(route: Route, job: Job, _: Entry | None) -> None:
    """Takes a removed pin's record out of the log, and the id of its message out of a fact's."""
    wanted = job.payload["ids"]
    for message in await route.honcho.all_messages(CHANGE_LOG, {"metadata": {"id": {"in": wanted}}}):
        record = message.metadata
        if record.get("id") in wanted and ("text" in record or record.get("message_id")):
            left = {"type": "blank"} if "text" in record else record | {"message_id": None}
            await route.honcho.set_message_metadata(CHANGE_LOG, message.id, left)


def parse(message: "HonchoMessage") -> Logged | None:
    """None for what is unknown or malformed: anyone with the key can write to the log."""
    name, user = message.metadata.get("type"), message.metadata.get("user")
    if not (isinstance(name, str) and isinstance(user, str) and name in _adapters()):
        return None
    try:
        record = _adapters()[name].validate_python(message.metadata)
    except ValueError:
        return None
    return Logged(record, user, message.created_at.timestamp()) if _is_sound("", record) else None


@cache
def _adapters() -> dict[str, "TypeAdapter[LogRecord]"]:
    from pydantic import TypeAdapter  # A recording hook has no time to load it.

    return {kind.type: TypeAdapter(kind) for kind in LogRecord.__subclasses__()}


def _is_sound(name: str, value: Any) -> bool:
    if is_dataclass(value):
        return all(_is_sound(each.name, getattr(value, each.name)) for each in fields(value))
    if isinstance(value, list):
        return all(_is_sound(name, item) for item in value)
    if isinstance(value, float):
        return math.isfinite(value) and abs(value) < _LATEST
    if isinstance(value, str) and name.endswith(("id", "session")):
        return ids.is_valid(value) and value != CHANGE_LOG
    return not isinstance(value, str) or "\0" not in value
