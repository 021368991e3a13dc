"""Turns what Honcho returns into entries, which `pull/rows.py` stores and the `api` toolset only checks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Protocol, TypeVar

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Entry, Kind
from honcho_mcp.scope.identity import Identity
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync import session_ids
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, is_marked_forgotten
from honcho_mcp.text.ids import CHANGE_LOG, PUBLIC_ID, digest_of, is_valid, public_id

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage, Resource

T = TypeVar("T")
_DATED = re.compile(r"\[(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[^\]]*\] (.*)")
_LABELLED = re.compile(r"\*\*(Pattern|CONTRADICTION)\*\*(?: \[\w+\])?: (.*)")
_HEADING = re.compile(r"## ([\w ]+ Observations|Contradictions)")
_SUPPORT = re.compile(r" +(Premises|\*\*[\w ]+\*\*):")


class Recipient(Protocol):
    """Whose entries they become: a call's scope, or a pull's."""

    @property
    def identity(self) -> Identity: ...
    @property
    def settings(self) -> Settings: ...


def question(query: str, most_bytes: int = 4_000) -> str:
    """Honcho refuses more than 8,192 tokens, and a token is at least a byte."""
    return query.encode()[:most_bytes].decode(errors="ignore")


def message_id(found: "HonchoMessage") -> str:
    """One of ours, from any machine, keeps the id that it has with us. A copy keeps its original's."""
    ours = str(found.metadata.get(DELIVERY_KEY, "")).partition(".")[0]
    original = str(found.metadata.get(session_ids.ORIGINAL_KEY, ""))
    return ours if PUBLIC_ID.fullmatch(ours) else original if is_valid(original) else found.id


def message(scope: Recipient, found: "HonchoMessage") -> Entry:
    identifier = message_id(found)
    entry = _entry(scope, "message", identifier, found.peer_id, found.content, seconds(found.created_at))
    if is_marked_forgotten(found) or found.session_id == CHANGE_LOG:
        entry.content, entry.forgotten_at = "", entry.created_at or 1.0
    return replace(entry, session=session_ids.name_of(found.session_id), remote_id=found.id)


def conclusion(scope: Recipient, found: "Conclusion") -> Entry:
    entry = _entry(scope, "fact", found.id, found.observed_id, found.content, seconds(found.created_at))
    agent = None if found.observer_id == found.observed_id else found.observer_id
    session = found.session_id and session_ids.name_of(found.session_id)
    return replace(entry, session=session, agent=agent, remote_id=found.id)


def representation(scope: Recipient, text: str | None, observer: str, peer: str) -> list[Entry]:
    """The facts in Honcho's Markdown, newest first. It gives no ids, so each gets one from its text."""
    found: list[tuple[float, list[str]]] = []
    # Where the next plain line belongs: a conclusion and its premises can each have several.
    current: list[str] | None = None
    for line in (text or "").split("\n"):
        if dated := _DATED.fullmatch(line):
            found.append((_dated(dated[1]), current := [dated[2]]))
        elif labelled := _LABELLED.fullmatch(line.strip()):
            found.append((0.0, current := [labelled[2]]))
        elif _HEADING.fullmatch(line):
            current = None
        elif _SUPPORT.match(line):
            current = []
        elif current is not None:
            current.append(line)
        elif line.strip() and not line.startswith("## "):
            found.append((0.0, [line]))
    agent = None if observer == peer else observer
    facts = [statement(scope, peer, "\n".join(lines).rstrip(), at) for at, lines in found]
    return sorted((replace(fact, agent=agent) for fact in facts), key=lambda fact: -fact.created_at)


def statement(scope: Recipient, peer: str, text: str, at: float = 0.0) -> Entry:
    return _entry(scope, "fact", public_id("fact", peer, text, str(at)), peer, text, at)


def _entry(scope: Recipient, kind: Kind, identifier: str, peer: str, text: str, at: float) -> Entry:
    role = scope.identity.role_of(peer)
    return Entry(scope.identity.account.id, kind, identifier, role, peer, text, digest_of(kind, text), at)


def _dated(text: str) -> float:
    """A line of a fact's own text can look dated, with a date that does not exist."""
    try:
        return seconds(datetime.fromisoformat(text))
    except ValueError:
        return 0.0


def seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def created_at(resource: "Resource") -> float:
    return seconds(datetime.fromisoformat(resource.created_at))


def alternating(*lists: Sequence[T]) -> list[T]:
    return [each for each in chain(*zip_longest(*lists)) if each]


def reconcile(db: Db, scope: Scope, found: Sequence[Entry]) -> list[Entry]:
    """In the same order, each once: our copy where we have one, and nothing that was forgotten."""
    if not found:
        return []
    visibility = scope.visibility
    ours = entries.by_ids(db, visibility, [entry.public_id for entry in found], whole=False)
    by_id = {key: entry for entry in ours for key in (entry.public_id, entry.remote_id)}
    saved = entries.by_digests(db, visibility, "fact", [fact.digest for fact in found if fact.kind == "fact"])

    kept: dict[object, Entry] = {}
    for entry in found:
        if entry.kind == "fact":
            entry = _fact_here(scope, by_id.get(entry.public_id, entry), saved)
        elif not entry.forgotten_at and (own := by_id.get(entry.public_id)):
            entry = own
        if visibility.admits(entry):
            kept.setdefault(sameness(entry), entry)
    return list(kept.values())


async def reconciled(scope: Scope, found: Sequence[Entry]) -> list[Entry]:
    return await scope.read(lambda db: reconcile(db, scope, found))


def sameness(entry: Entry) -> object:
    """Equal for two copies of one message or fact."""
    return (subject(entry), entry.digest) if entry.kind == "fact" else entry.public_id


def subject(entry: Entry) -> str:
    # The user is known by role, since local mode may not have had their name.
    return "" if entry.role == "user" else entry.peer


def _fact_here(scope: Scope, fact: Entry, saved: list[Entry]) -> Entry:
    alike = [copy for copy in saved if sameness(copy) == sameness(fact)]
    live = [copy for copy in alike if copy.forgotten_at is None]
    # Saved anew well after its deletion, by another machine, a fact is true again.
    margin = scope.settings.settle_seconds
    dead = [copy for copy in alike if copy.forgotten_at and fact.created_at <= copy.forgotten_at + margin]
    return next(iter(live + dead), fact)
