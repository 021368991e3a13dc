"""What an API call shows of Honcho's answers: the official shapes, less what was forgotten or repeated."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from honcho_mcp.journal import sessions
from honcho_mcp.memory.api.calls import ApiCall
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync import remote
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, FORGOTTEN, is_marked_forgotten, without_ours
from honcho_mcp.text.ids import CHANGE_LOG
from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage, Json

RECORD = ("id", "metadata", "created_at")
_MESSAGE = ("id", "content", "peer_id", "session_id", "metadata", "created_at")
_CONCLUSION = (
    *("id", "content", "level", "source_ids", "source_message_ids", "times_derived"),
    *("observer_id", "observed_id", "session_id", "created_at"),
)
_SUMMARY = ("content", "message_id", "summary_type", "created_at", "token_count")
# What comes before a conclusion's text in a representation: a date, a premise's dash or a label.
_LEAD_IN = re.compile(r"^\s*(?:\[[^\]]*\] |- |\*\*\w+\*\*(?: \[\w+\])?: )?")


def picked(item: Json, keys: Sequence[str]) -> Json:
    return {key: item.get(key) for key in keys}


def camel_cased(item: Json, *, throughout: bool = False) -> Json:
    def inner(value: Any) -> Any:
        return camel_cased(value, throughout=True) if throughout and isinstance(value, dict) else value

    return {re.sub("_(.)", lambda found: found[1].upper(), key): inner(value) for key, value in item.items()}


def paged(name: str, page: Json, shown: list[Json]) -> Json:
    hidden = len(page["items"]) - len(shown)
    return {name: shown, "total": page["total"] - hidden, "page": page["page"], "pages": page["pages"]}


def records(name: str, page: Json) -> Json:
    return paged(name, page, [picked(item, RECORD) for item in page["items"]])


def ids(name: str, page: Json, *, without: Container[str] = ()) -> Json:
    shown = [item["id"] for item in page["items"] if item["id"] != CHANGE_LOG and item["id"] not in without]
    return paged(name, page, [{"id": each} for each in shown])


async def surviving(scope: Scope, found: Sequence[Entry]) -> list[bool]:
    """For each entry, whether it may be shown."""
    # These tools name the observer whose view they want, so no agent's view is held back from them.
    scope = replace(scope, caller=replace(scope.caller, in_person=True))
    gone = scope.visibility.forgotten
    kept = set(map(remote.sameness, await remote.reconciled(scope, found)))
    return [remote.sameness(entry) in kept and entry.session not in gone for entry in found]


async def messages(scope: Scope, items: list[Json]) -> list[Json]:
    shown: dict[str, Json] = {}
    found = [remote.message(scope, HonchoMessage.model_validate(item)) for item in items]
    for item in compress(items, await surviving(scope, found)):
        metadata = item.get("metadata") or {}
        # A write that Honcho committed late has the same key as its second try.
        key = f"{item['session_id']} {metadata.get(DELIVERY_KEY, item['id'])}"
        shown.setdefault(key, picked(item | {"metadata": without_ours(metadata)}, _MESSAGE))
    return list(shown.values())


async def conclusions(scope: Scope, items: list[Json], *, with_copies: bool = False) -> list[Json]:
    shown: dict[object, Json] = {}
    facts = [remote.conclusion(scope, Conclusion.model_validate(item)) for item in items]
    for item, fact in compress(zip(items, facts, strict=True), await surviving(scope, facts)):
        key = item["id"] if with_copies else (fact.agent, fact.peer, fact.digest)
        shown.setdefault(key, picked(item, _CONCLUSION))
    return list(shown.values())


async def card(scope: Scope, peer: str, lines: list[str] | None) -> list[str] | None:
    facts = [remote.statement(scope, peer, line) for line in lines or []]
    return lines and list(compress(lines, await surviving(scope, facts)))


async def being_purged(call: ApiCall) -> list[str]:
    """Facts of forgotten sessions that Honcho still has. Ask first: a representation names no sessions."""
    purging = {"session_id": {"in": [session.name for session in call.scope.forgotten if session.purging]}}
    found = await call.api.all_conclusions(purging) if call.scope.is_purging else []
    return [item.content for item in found]


async def representation(scope: Scope, peer: str, text: str | None, purged: list[str]) -> str | None:
    if not text:
        return text
    facts = remote.representation(scope, text, peer, peer)
    alive = await surviving(scope, facts)
    hidden = [fact.content for fact, is_alive in zip(facts, alive, strict=True) if not is_alive]
    # A deduction quotes its premises, which may be facts that Honcho itself has deleted by now.
    premises = [_LEAD_IN.sub("", line) for line in text.split("\n") if re.match(r"\s+- ", line)]
    hidden += set(premises) - set(await card(scope, peer, premises) or [])
    gone = {_LEAD_IN.sub("", line) for fact in hidden + purged for line in fact.split("\n") if line.strip()}
    gone |= {fact.partition("\n")[0] for fact in hidden + purged}
    return "\n".join(line for line in text.split("\n") if _LEAD_IN.sub("", line) not in gone)


async def summary(call: ApiCall, session: str, found: Json | None) -> Json | None:
    """None too when it may tell of a hidden message, of which this journal need not have heard yet."""
    scope = call.scope
    rows = await scope.read(lambda db: sessions.named(db, scope.identity.account_ids, session))
    if not found or any(row.hides_messages for row in rows):
        return None
    marked = await call.api.messages(session, {"metadata": {FORGOTTEN: True}}, size=1)
    return None if any(map(is_marked_forgotten, marked.items)) else picked(found, _SUMMARY)
