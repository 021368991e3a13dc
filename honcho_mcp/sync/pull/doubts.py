"""Asks Honcho about the facts that `derived_facts` doubts: who made each, and was it said again."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from honcho_mcp.journal import entries
from honcho_mcp.journal.database import Db
from honcho_mcp.model import Visibility
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import remote
from honcho_mcp.sync.changes import derived_facts
from honcho_mcp.sync.changes.derived_facts import Doubt
from honcho_mcp.sync.message_metadata import SAVED_FACTS, is_marked_forgotten
from honcho_mcp.sync.pull import rows
from honcho_mcp.sync.pull.puller import Puller
from honcho_mcp.sync.pull.rows import Pulled
from honcho_mcp.text import stop_words, terms, wishes

if TYPE_CHECKING:
    from honcho_mcp.upstream.endpoints import Conclusion

_IDS_AT_ONCE = 100


async def settled(puller: Puller, found: Sequence["Conclusion"], made: Sequence[Pulled]) -> list[Pulled]:
    """`made` with the verdicts. One that was deleted, and has only been derived again, is deleted again."""

    def doubted(db: Db, account_id: int) -> dict[str, Doubt]:
        facts = [it.entry for it in rows.in_successors(db, account_id, made)]
        doubts = derived_facts.doubts(db, account_id, facts, puller.settings.settle_seconds)
        held = entries.by_ids(db, Visibility.whole([account_id]), list(doubts), whole=False)
        known = {each for it in held for each in (it.public_id, it.remote_id)}
        return {identifier: doubt for identifier, doubt in doubts.items() if identifier not in known}

    doubts, saved = await puller.read(doubted), set[str]()
    ids = list(doubts)
    for start in range(0, len(ids), _IDS_AT_ONCE):
        filters = {"id": {"in": ids[start : start + _IDS_AT_ONCE]}} | SAVED_FACTS
        saved |= {it.id for it in (await puller.ask(partial(puller.honcho.conclusion_page, filters))).items}

    async def judged(conclusion: "Conclusion", each: Pulled) -> Pulled:
        if conclusion.id in saved:
            return each._replace(verdict="saved")
        if (doubt := doubts.get(conclusion.id)) and (at := doubt.deleted_at):
            if await _is_restated(puller, conclusion, at):
                return each._replace(verdict="restated")
            account = puller.route.account
            await puller.write(partial(derived_facts.delete_again, account=account, fact=each.entry, at=at))
            puller.runtime.wake()
        return each

    return [await judged(*pair) for pair in zip(found, made, strict=True)]


async def _is_restated(puller: Puller, fact: "Conclusion", since: float) -> bool:
    """Whether a later message there has as many of its words as the likeliest source before `since`."""
    filters = {"peer_id": fact.observed_id}
    said = await puller.ask(partial(puller.honcho.all_messages, fact.session_id or "", filters))
    common = " ".join([*stop_words.of_text(fact.content), fact.observed_id])
    words = _terms(fact.content) - _terms(common)

    def compare() -> bool:
        earlier, later = [1], [0]
        for message in said:
            shared = len(words & _terms(message.content))
            if remote.seconds(message.created_at) <= since:
                earlier.append(shared)
            elif not (is_marked_forgotten(message) or wishes.speaks_of_forgetting(message.content)):
                later.append(shared)
        return max(later) >= max(earlier)

    return await in_thread(compare)


def _terms(text: str) -> set[str]:
    return set(terms.of_text(text).split())
