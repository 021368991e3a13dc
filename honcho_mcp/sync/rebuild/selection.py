"""Decides what a rebuild keeps, what a copy still lacks, and whether the person must be asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror.rebuilds import Rebuilds
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.sync import remade, remote
from honcho_mcp.sync.message_metadata import DELIVERY_KEY, is_foreign, is_marked_forgotten
from honcho_mcp.sync.rebuild.listing import Listing
from honcho_mcp.sync.session_ids import name_of
from honcho_mcp.sync.writers import Route, pair_of
from honcho_mcp.text.ids import digest_of
from honcho_mcp.upstream.endpoints import Conclusion, HonchoMessage

# Above either, a rebuild is large. Honcho bills the tokens again.
MOST_MESSAGES, MOST_TOKENS = 1_000, 100_000
_IDS_AT_ONCE = 500


@dataclass(frozen=True)
class Moves:
    """The sessions in Honcho to copy from and then delete, and whether they need a new one to go to."""

    sources: list[str]
    needs_new_id: bool
    needs_consent: bool
    # Something lies under an earlier id, or is there twice.
    has_strays: bool


def key(item: HonchoMessage | Conclusion) -> str:
    """Equal for an original and its copy."""
    if isinstance(item, Conclusion):
        return fact_key(item.observer_id, item.observed_id, item.content)
    part = item.metadata.get(DELIVERY_KEY, "")
    return digest_of("message", f"{remote.message_id(item)} {part} {item.peer_id} {item.content}")


def fact_key(observer_id: str, observed_id: str, text: str) -> str:
    return digest_of("message", f"{observer_id} {observed_id} {text}")


def is_large(messages: int, tokens: int) -> bool:
    return messages > MOST_MESSAGES or tokens > MOST_TOKENS


def kept(db: Db, route: Route, found: Listing) -> Listing:
    """Without what is forgotten, and each once."""
    ids = [*map(remote.message_id, found.messages), *(fact.id for fact in found.saved)]
    gone = _forgotten_ids(db, route, ids)
    gone |= {remote.message_id(message) for message in found.messages if is_marked_forgotten(message)}
    continued = remade.continued(db, route.account.id, {it.session_id for it in found.messages})
    strays = {it.id for it in found.messages if (of := continued.get(it.session_id)) and of.is_stray(it)}
    messages = {
        key(it): it for it in found.messages if remote.message_id(it) not in gone and it.id not in strays
    }
    saved = {key(it): it for it in found.saved if it.id not in gone and not is_deleted(db, route, it)}
    return replace(found, messages=list(messages.values()), saved=list(saved.values()))


def _forgotten_ids(db: Db, route: Route, ids: Sequence[str]) -> set[str]:
    whole, found = Visibility.whole([route.account.id]), list[Entry]()
    for start in range(0, len(ids), _IDS_AT_ONCE):
        found += entries.by_ids(db, whole, ids[start : start + _IDS_AT_ONCE], whole=False)
    # Several projects' facts can share one conclusion.
    live = {entry.remote_id for entry in found if entry.kind == "fact" and entry.forgotten_at is None}
    gone = [entry for entry in found if entry.forgotten_at is not None]
    return {
        each for entry in gone for each in (entry.public_id, entry.remote_id) if each and each not in live
    }


def is_deleted(db: Db, route: Route, fact: Conclusion) -> bool:
    """By its text, since a fact that is carried over gets a new id."""
    whole, pair = Visibility.whole([route.account.id]), (fact.observer_id, fact.observed_id)
    alike = entries.by_digests(db, whole, "fact", [digest_of("fact", fact.content)])
    alike = [each for each in alike if tuple(pair_of(each).values()) == pair]
    # Saved anew well after its deletion, by another machine, a fact is true again.
    since = fact.created_at.timestamp() - route.settings.settle_seconds
    is_live = any(each.forgotten_at is None for each in alike)
    session = name_of(fact.session_id or "")
    return not is_live and any(it.session == session and (it.forgotten_at or 0) >= since for it in alike)


def lacking(source: Listing, target: Listing) -> Listing:
    there = {*map(key, target.messages), *map(key, target.saved)}
    messages = [message for message in source.messages if key(message) not in there]
    return replace(source, messages=messages, saved=[it for it in source.saved if key(it) not in there])


def plan(db: Db, route: Route, state: Rebuilds, found: Sequence[Listing]) -> Moves:
    """`found` has a listing for each of the session's ids."""
    left = {each.id: kept(db, route, each).messages for each in found}
    tainted = {each.id for each in found if each.record and len(left[each.id]) < len(each.messages)}

    def must_go(each: Listing) -> bool:
        if each.id in tainted or each.id == state.present:
            return each.id in tainted
        if each.record is None:
            # A rebuild that was cut short may not have read the last that was written there.
            return each.is_purging and state.claim is not None
        # Another tool that has made its session anew keeps it.
        is_our_copy = each.id != name_of(each.id)
        return not any(map(is_foreign, each.messages)) and (is_our_copy or bool(each.messages))

    sources = list(filter(must_go, found))
    has_present = any(each.id == state.present and each.record for each in found)
    copied = {key(message): message.token_count for each in sources for message in left[each.id]}
    has_foreign = any(is_foreign(message) for each in sources for message in each.messages)
    return Moves(
        [each.id for each in sources],
        needs_new_id=bool(sources) and (state.present in tainted or not has_present),
        needs_consent=has_foreign or is_large(len(copied), sum(copied.values())),
        has_strays=any(
            it.id != state.present or len({*map(key, it.messages)}) < len(it.messages) for it in sources
        ),
    )
