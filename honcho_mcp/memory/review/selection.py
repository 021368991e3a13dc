"""Forgets the messages and facts that a person ticks in a preview, and nothing that it did not show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import dialogues
from honcho_mcp.memory.connect import refreshed
from honcho_mcp.memory.forget import erasing, previews, rebuilding, targets, topics
from honcho_mcp.memory.forget.erasing import Forgotten
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import ranking
from honcho_mcp.search.query import prepare

# Each costs two requests.
_MOST_IN_HONCHO = 20
# Telling whether a turn goes on about the same runs the model, so only the best matches get that.
_READ_CLOSELY, _MOST_READ_CLOSELY = 30, 80
# So many entries are each a query for what tells the same in other words, which needs this score.
_SEEDS, _ALIKE = 8, 0.7
_SEED_WIDTH, _ALIKE_EACH = 400, 10


@dataclass
class Tickable:
    entry: Entry
    # They cannot stay if it goes: its replies and facts, and its copies in forks of the conversation.
    followers: list[Entry] = field(default_factory=list)
    copies: int = 0

    def has_any(self, public_ids: frozenset[str]) -> bool:
        return any(it.public_id in public_ids for it in (self.entry, *self.followers))


@dataclass(frozen=True)
class Checklist:
    # In the order said.
    items: list[Tickable]
    # Public ids: of what the person chose, and of what is ticked to begin with.
    picked: frozenset[str]
    ticked: frozenset[str]
    token: str
    costs: rebuilding.Costs
    # It answers a confirmation that would have taken more than was shown.
    is_renewed: bool = False

    @property
    def is_offering(self) -> bool:
        return not all(item.has_any(self.ticked) for item in self.items)


def named(db: Db, scope: Scope, public_ids: Collection[str]) -> list[Entry]:
    """Those that are messages or facts, and not forgotten."""
    found = entries.by_ids(db, scope.visibility, list(public_ids), whole=False)
    return [it for it in found if it.kind in ("message", "fact") and not it.forgotten_at]


async def neighbours(scope: Scope, picked: Sequence[Entry], words: str) -> list[Entry]:
    """The turns around them that may be of the same topic, since half of it says only "he"."""
    row_ids = [entry.id for entry in picked]
    follow = partial(topics.with_follow_ups, scope, words=words)
    closely = await in_thread(follow, row_ids[:_READ_CLOSELY], most=_MOST_READ_CLOSELY)
    return closely + await in_thread(follow, row_ids, most=3 * len(row_ids), only_pronouns=True)


async def alike(scope: Scope, chosen: Sequence[Entry], words: str) -> list[Entry]:
    """What may be of the same topic elsewhere: by its other names, or by what these say of it."""
    following = await scope.read(lambda db: dialogues.following(db, scope, chosen))
    told = {it.id: it for it in (*chosen, *following) if it.role != "agent"}.values()
    found = await topics.matching(scope, words)
    for seed in sorted(told, key=lambda it: (it.kind != "fact", -len(it.content)))[:_SEEDS]:
        query = await prepare(scope, seed.content[:_SEED_WIDTH])
        hits = await ranking.search(scope, query, scope.within, _ALIKE_EACH)
        found += [hit.entry for hit in hits if hit.score >= _ALIKE and not hit.neighbour_of]
    return found


async def preview(
    scope: Scope, picked: Sequence[Entry], ticked: Sequence[Entry] = (), offered: Sequence[Entry] = ()
) -> Checklist:
    """Forgets nothing. `ticked` are shown and ticked too, and `offered` only shown."""
    every = [*picked, *ticked, *offered]
    target = await scope.read(lambda db: targets.as_stored(db, scope, every, None))
    token = await scope.write(lambda db: previews.save(db, target, None))
    chosen = frozenset(entry.public_id for entry in picked)
    marked = chosen.union(entry.public_id for entry in ticked)
    return Checklist(_grouped(target.entries), chosen, marked, token, await rebuilding.costs_of(target))


async def forget(
    scope: Scope, ticked: Collection[str], token: str, *, rebuild: bool
) -> list[Forgotten] | Checklist:
    """Empty if all are gone already. A new preview, and nothing erased, if more would go than was shown."""

    def write(db: Db) -> list[Forgotten] | tuple[list[Entry], list[Entry]]:
        fresh = refreshed(db, scope)
        picked, shown = named(db, fresh, ticked), previews.get(db, fresh, token)
        target, seen = targets.as_stored(db, fresh, picked, None), set(shown.ids if shown else ())
        # A pulled fact may have been given its own id since.
        if all(it.public_id in seen or it.remote_id in seen for it in target.entries):
            return erasing.erase(db, target, rebuild=rebuild) if target.entries else []
        return picked, named(db, fresh, seen)

    outcome = await scope.write(write)
    if isinstance(outcome, list):
        return await erasing.finished(outcome)
    return replace(await preview(scope, outcome[0], offered=outcome[1]), is_renewed=True)


async def copy_replies(scope: Scope, picked: Sequence[Entry]) -> None:
    """Before a preview, since a search copies only its hits from Honcho."""
    await targets.copy_replies(scope, [it for it in picked if it.origin == "honcho"][:_MOST_IN_HONCHO])


def _grouped(found: Sequence[Entry]) -> list[Tickable]:
    """A copy that was named comes before the others in `found`, and stands for them."""
    firsts: dict[object, Entry] = {}
    original_of = {}
    for entry in found:
        first = firsts.setdefault(_as_said(entry), entry)
        # An import may give all of a conversation one time, so the same words there are a repeat.
        is_repeat = first.session == entry.session and first.public_id != entry.public_id
        original_of[entry.id] = entry if is_repeat else first
    items = {it.id: Tickable(it) for it in original_of.values() if it.reply_to not in original_of}
    for entry in found:
        if (original := original_of[entry.id]) is not entry:
            if original.id in items and original.public_id != entry.public_id:
                items[original.id].copies += 1
        elif entry.id not in items:
            question = original_of[entry.reply_to or 0]
            if question.id in items:
                items[question.id].followers.append(entry)
            else:
                items[entry.id] = Tickable(entry)
    return sorted(items.values(), key=lambda item: (item.entry.created_at, item.entry.id))


def _as_said(entry: Entry) -> object:
    return (entry.digest, entry.created_at, entry.peer) if entry.kind == "message" else entry.public_id
