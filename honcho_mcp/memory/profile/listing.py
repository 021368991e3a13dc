"""Facts, pins and the card, each with where it came from. Only the journal is read."""

from dataclasses import dataclass
from typing import Literal

from honcho_mcp.journal import entries
from honcho_mcp.journal.bulk import IMPORTED_FROM
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import browsing
from honcho_mcp.memory.searching import FACTS_PER_PAGE, newest_distinct, newest_first
from honcho_mcp.model import ELSEWHERE, IN_PERSON, SAVED_BY, Entry, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.sync import remote
from honcho_mcp.text import standing
from honcho_mcp.text.ids import PUBLIC_ID

# In the metadata of what the person has edited: when its first wording was saved.
FIRST_SAVED = "first_saved_at"
_RECENT = 5

# Honcho does not say who wrote a fact. Only one that it inferred from others cannot be another app's.
Author = Literal["person", "agent", "import", "elsewhere", "honcho", "in honcho", "unknown"]


@dataclass(frozen=True)
class Sourced:
    entry: Entry
    author: Author
    # The agent's peer, or the program that it was imported from.
    name: str | None = None
    is_edited: bool = False
    # The message that it was noted from, or else the first that is kept of its conversation.
    message: Entry | None = None

    @property
    def is_from_message(self) -> bool:
        return self.message is not None and self.message.id == self.entry.reply_to


@dataclass(frozen=True)
class KnownOfPerson:
    core: list[Sourced]
    pins: list[Sourced]
    card: list[Sourced]
    # The newest of the other facts.
    recent: list[Sourced]
    # Whether a context can give all the pins and core facts.
    fits: bool


def profile(scope: Scope) -> KnownOfPerson:
    card = browsing.card(scope)
    with scope.journal.read() as db:
        return _profile(db, scope, card)


def _profile(db: Db, scope: Scope, card: list[Entry]) -> KnownOfPerson:
    core, pins = _core(db, scope), entries.pins(db, scope.visibility)
    others = newest_distinct(db, Within(scope.visibility, ["fact"], core=False), _RECENT + len(core))
    recent = [fact for fact in others if remote.sameness(fact) not in core][:_RECENT]
    needed = standing.cost([pin.content for pin in pins], core.values())
    return KnownOfPerson(
        _sourced(db, scope, sorted(core.values(), key=lambda fact: (first_saved(fact), fact.id))),
        _sourced(db, scope, pins),
        [Sourced(line, "honcho") for line in card],
        _sourced(db, scope, recent),
        needed <= standing.room(scope.settings.context_tokens),
    )


def page_of_facts(db: Db, scope: Scope, number: int) -> tuple[list[Sourced], int, bool]:
    """Newest first: the page, its number, and whether there are more. Past the end it gives the last."""
    found = newest_distinct(db, Within(scope.visibility, ["fact"]), number * FACTS_PER_PAGE + 1)
    number = min(number, max(len(found) - 1, 0) // FACTS_PER_PAGE + 1)
    end, core = number * FACTS_PER_PAGE, _core(db, scope)
    shown = [core.get(remote.sameness(fact), fact) for fact in found[end - FACTS_PER_PAGE : end]]
    return _sourced(db, scope, shown), number, len(found) > end


def first_saved(entry: Entry) -> float:
    # An import can bring any metadata.
    at = (entry.metadata or {}).get(FIRST_SAVED)
    return at if isinstance(at, float) else entry.created_at


def _core(db: Db, scope: Scope) -> dict[object, Entry]:
    return {remote.sameness(fact): fact for fact in newest_first(entries.core_facts(db, scope.visibility))}


def _sourced(db: Db, scope: Scope, found: list[Entry]) -> list[Sourced]:
    row_ids = [entry.reply_to for entry in found if entry.reply_to]
    told = entries.admitted(db, Within(scope.visibility, ["message"]), row_ids)
    messages = {message.id: message for message in told}
    return [_source(db, scope, entry, messages.get(entry.reply_to or 0)) for entry in found]


def _source(db: Db, scope: Scope, entry: Entry, message: Entry | None) -> Sourced:
    noted = {key: value for key, value in (entry.metadata or {}).items() if isinstance(value, str)}
    saved_by, name = noted.get(SAVED_BY), message.agent if message else entry.agent
    author: Author
    if saved_by == IN_PERSON:
        author = "person"
    elif saved_by == ELSEWHERE or (entry.origin == "honcho" and PUBLIC_ID.fullmatch(entry.public_id)):
        author = "elsewhere"
    elif entry.origin == "honcho":
        author = "honcho" if entry.thread and not entry.session else "in honcho"
    elif IMPORTED_FROM in noted:
        author, name = "import", noted[IMPORTED_FROM]
    else:
        name = saved_by or name
        author = "agent" if name else "unknown"
    if entry.session and not message:
        within = Within(scope.visibility, ["message"], [entry.session], chat=entry.chat)
        message = next(iter(entries.oldest(db, within, 1)), None)
    return Sourced(entry, author, name, FIRST_SAVED in (entry.metadata or {}), message)
