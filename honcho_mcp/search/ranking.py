"""The one search behind tools, commands, hooks and pages. docs/search.md explains it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo

from honcho_mcp.journal import entries, text_index
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.journal.text_index import entry_id
from honcho_mcp.journal.text_search import IndexReader
from honcho_mcp.model import Entry, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import excerpts, lexical, parts, questions, semantic
from honcho_mcp.search.hits import WEAK, Hit
from honcho_mcp.search.ordering import Ordering
from honcho_mcp.search.query import Query
from honcho_mcp.search.questions import Question
from honcho_mcp.text import terms

# The score of what is from the day, or by the speaker, that is all a query asks for.
_ASKED_FOR = 0.7
# A neighbour's score is this share of its match's, plus the share that it got in the ranking.
_BESIDE = 0.4
# Without the words, a hit needs this score to be shown at all.
_UNRELATED = 0.1
# Each costs a few runs of the model.
_MOST_FOCUSED = 3
_MOST_EMBEDDED = 10


async def search(
    scope: Scope, query: Query, within: Within, limit: int, without: Collection[int] = ()
) -> list[Hit]:
    """Messages and facts that match, and the turns around them, best first. `without` has row ids."""

    def run() -> list[Hit]:
        with scope.caller.journal.read() as db:
            hits = find(db, query, within, limit, scope.zone, without)
        return focused(query, hits)

    return await in_thread(run)


def find(
    db: Db,
    query: Query,
    within: Within,
    limit: int,
    zone: tzinfo,
    without: Collection[int] = (),
    *,
    closest: int = 0,
    in_order: bool = True,
) -> list[Hit]:
    """The part of `search` that reads the journal.

    After the best `limit` come those of the `closest` in meaning that are not among them. Without
    `in_order`, where the model understands the query, the first `limit` are merely the best by words.
    """
    question = questions.parse(query.text, current_time(db), zone)
    if limit <= 0 or not question.clues:
        return []
    scope, without = IndexReader(db, within), frozenset(without)
    if quoted := questions.quotation(query.text, question):
        alone = replace(query, before=(), meaning=None)
        hits = _Search(db, within, scope, alone, quoted).hits(limit, without)
        # A host that quotes its prompts may have recorded this very one.
        if any(hit.entry.content.strip() != query.text.strip() for hit in hits):
            return hits
    search = _Search(db, within, scope, query, question)
    if in_order or not query.meaning or question.periods:
        return search.hits(limit, without, closest)
    return search.candidates(limit, without, closest)


def focused(query: Query, hits: list[Hit]) -> list[Hit]:
    """Has the first long hits that were found by meaning alone start at the sentences that matched."""
    if query.meaning:
        found = [hit for hit in hits if not hit.holds_words and not hit.neighbour_of]
        for hit in [hit for hit in found if excerpts.is_long(hit.entry.content)][:_MOST_FOCUSED]:
            hit.entry.content = excerpts.from_closest(hit.entry.content, query.meaning.closeness_of)
    return hits


async def judged(scope: Scope, query: Query, within: Within, found: Sequence[Entry]) -> list[Hit]:
    """Honcho's hits, in the same order. A few of those that have no vector here are embedded."""

    def with_known(known: Mapping[str, float]) -> list[Hit]:
        with scope.caller.journal.read() as db:
            return judge(db, query, within, scope.zone, found, known)

    def run() -> list[Hit]:
        hits = with_known({})
        if (meaning := query.meaning) is None:
            return hits
        # Of a long text, the model would read only the start.
        short = [hit.entry for hit in hits if hit.closeness is None and len(hit.entry.content) <= parts.WIDTH]
        chosen = [each for each in short if semantic.knows(meaning.model, each.content)][:_MOST_EMBEDDED]
        known = {each.public_id: meaning.closeness_of([each.content])[0] for each in chosen}
        return with_known(known) if known else hits

    return await in_thread(run) if found else []


def judge(
    db: Db,
    query: Query,
    within: Within,
    zone: tzinfo,
    found: Sequence[Entry],
    known: Mapping[str, float] = {},
) -> list[Hit]:
    """The part of `judged` that reads the journal. `known` has closenesses by public id."""
    if not found:
        return []
    question = questions.parse(query.text, current_time(db), zone)
    ordering = Ordering(db, within, IndexReader(db, within), query, question)
    ordering.nearness.load([entry.id for entry in found if within.admits(entry)])
    closeness = [known.get(each.public_id, ordering.nearness.closeness(each.id)) for each in found]
    return list(map(ordering.judge.honchos_hit, found, closeness))


def related(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.holds_words or hit.score >= _UNRELATED]


class _Search:
    def __init__(self, db: Db, within: Within, scope: IndexReader, query: Query, question: Question) -> None:
        self._db, self._within, self._scope, self._question = db, within, scope, question
        self._query = replace(query, meaning=None) if question.is_only_a_period else query
        self._ordering = Ordering(db, within, scope, self._query, question)

    def hits(self, limit: int, without: frozenset[int], closest: int = 0) -> list[Hit]:
        question, room = self._question, limit + len(without)
        listed = self._of_period(room) if question.is_only_a_period else []
        # "June" or "2024" may be no date at all.
        is_a_word = question.is_one_thing and (question.mentions or not listed)
        ranked = self._ordering.ids(limit, without) if is_a_word or not question.is_only_a_period else []
        listed = [each for each in listed if each not in without]
        if question.is_only_a_period and not is_a_word:
            listed = self._with_mentions(listed, limit, without)
        elif len(words := question.from_source("word")) == 1 and len(ranked) < limit:
            # "What did Lee say?"
            by_guest = self._scope.holding([(text_index.guest_term(words[0][0]),)], room)
            listed[:0] = [each for each in map(entry_id, by_guest) if each not in without]

        near = [each for each in self._ordering.nearness.parts if each not in without][:closest]
        hits = self._judged(list(dict.fromkeys([*list(dict.fromkeys(ranked + listed))[:limit], *near])))
        for hit in hits:
            if hit.entry.id in listed:
                hit.score, hit.holds_words, hit.neighbour_of = max(hit.score, _ASKED_FOR), True, None
        return related(hits)

    def candidates(self, limit: int, without: frozenset[int], closest: int) -> list[Hit]:
        return related(self._judged(self._ordering.candidates(limit, closest, without)))

    def _of_period(self, limit: int) -> list[int]:
        return [each for span in self._question.periods for each in self._scope.between(*span, limit)]

    def _with_mentions(self, then: list[int], limit: int, without: frozenset[int]) -> list[int]:
        """What was said then, and in up to half of the places what names that date."""
        room = limit + len(without)
        keys = [key for phrase in self._question.mentions for key in self._scope.holding([phrase], room)]
        naming = [each for each in dict.fromkeys(map(entry_id, keys)) if each not in without]
        return then[: limit - min(len(naming), limit // 2)] + naming + then

    def _judged(self, ids: list[int]) -> list[Hit]:
        loans = {each: loan for each in ids if (loan := self._ordering.signals.loans.get(each))}
        wanted = list(dict.fromkeys([*ids, *(loan.lender for loan in loans.values())]))
        found = entries.admitted(self._db, self._within, wanted)
        self._ordering.nearness.load([entry.id for entry in found])
        indexed = self._scope.terms_by_id([each.id for each in found if not terms.is_long(each.content)])
        self._read_passages(found)
        own = {entry.id: self._hit(entry, indexed.get(entry.id)) for entry in found if entry.content}
        hits = [replace(own[each]) for each in ids if each in own]
        for hit in hits:
            if hit.is_weak and (loan := loans.get(hit.entry.id)) and loan.lender in own:
                borrowed = own[loan.lender].score * (_BESIDE + loan.share)
                if borrowed > hit.score:
                    hit.score, hit.neighbour_of = borrowed, loan.lender
        return hits

    def _read_passages(self, found: list[Entry]) -> None:
        """Of a long message, only the passage with the most clues."""
        long = {each.id: each for each in found if each.kind == "message" and terms.is_long(each.content)}
        if long:
            clues = self._question.mentions or list(self._question.clues)
            for each, number in lexical.best_passages(self._scope, clues, list(long)).items():
                long[each].content = entries.passage(self._db, self._within.visibility, long[each], number)

    def _hit(self, entry: Entry, indexed: str | None) -> Hit:
        """A long text that matches by meaning more than by words is cut to its closest part."""
        judge, nearness = self._ordering.judge, self._ordering.nearness
        hit = judge.hit(entry, closeness := nearness.closeness(entry.id), indexed)
        is_in_parts = closeness is not None and len(entry.content) > parts.WIDTH
        if is_in_parts and judge.hit(entry, None, indexed).score < min(WEAK, hit.score):
            start = nearness.parts[entry.id].start
            entry.content = entries.stretch(self._db, self._within.visibility, entry, start, parts.WIDTH)
            hit.holds_words = hit.holds_words and judge.hit(entry, None).holds_words
        return hit
