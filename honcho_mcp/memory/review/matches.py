"""A search that gives all that matches, and keeps apart what is merely the nearest."""

from dataclasses import dataclass
from typing import NamedTuple

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal import entries
from honcho_mcp.memory import searching
from honcho_mcp.memory.connect import locate_query, reach
from honcho_mcp.memory.forget import topics
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather, in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import ranking
from honcho_mcp.search.hits import Hit
from honcho_mcp.sync import remote
from honcho_mcp.sync.pull import live
from honcho_mcp.upstream.errors import HonchoFailure

MOST = 1_000
_MOST_LOOSE = 20
# Without any of the words, less is a guess: "drowned" is half as close to "Rain until noon".
_SURE_BY_MEANING = 0.6


class Sought(NamedTuple):
    words: str
    # Dates, as typed.
    after: str = ""
    before: str = ""


@dataclass(frozen=True)
class Matches:
    scope: Scope
    # As cleaned and corrected.
    query: str
    # Best first. Of a long text, only the part that matched.
    sure: list[Entry]
    loose: list[Entry]
    # Nothing holds a word as it was typed, so all that was found for `query` is loose.
    is_corrected: bool
    lacks_words: bool
    failure: HonchoFailure | None

    @property
    def is_cut(self) -> bool:
        return len(self.sure) >= MOST


async def find(caller: Caller, sought: Sought) -> Matches:
    scope, text = await in_thread(locate_query, caller, SessionHints(), sought.words)
    if not text:
        raise Refusal(Reason.EMPTY_QUERY)
    after = searching.moment("after", sought.after or None, scope.zone)
    before = searching.moment("before", sought.before or None, scope.zone)
    scope = await reach(scope, SessionHints())
    within = Within(scope.visibility, after=after, before=before)
    (query, hits, failure), _ = await gather(
        searching.matches(scope, text, within, limits.SEARCH_HITS), live.read_log(scope)
    )
    is_about_it = topics.belonging_to(query.text)

    def belongs(hit: Hit) -> bool:
        return is_about_it(hit) and (hit.holds_words or hit.score > _SURE_BY_MEANING)

    sure = [] if query.corrections else list(filter(belongs, hits))
    # Neighbours and Honcho's nearest take places too, so fewer than a full list may be a cut one.
    if len(sure) >= limits.SEARCH_HITS // 4:
        more = await ranking.search(scope, query, within, MOST + limits.SEARCH_HITS)
        sure += await in_thread(list, filter(belongs, more))
    found = {remote.sameness(hit.entry): hit.entry for hit in reversed(sure)}
    best = [found[same] for same in dict.fromkeys(remote.sameness(hit.entry) for hit in sure)][:MOST]
    loose = [hit.entry for hit in ranking.related(hits) if remote.sameness(hit.entry) not in found]
    # Honcho may just have told that one was forgotten elsewhere.
    kept = await scope.read(lambda db: entries.among(db, within, [it.id for it in best + loose]))
    if await searching.was_merged(scope):
        return await find(caller, sought)
    return Matches(
        scope,
        query.text,
        [entry for entry in best if entry.id in kept],
        [entry for entry in loose if entry.id in kept][:_MOST_LOOSE],
        bool(query.corrections),
        not any(hit.holds_words for hit in sure),
        failure,
    )
