"""Finds what may belong to a topic: what matches one of its names, and the turns that follow."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import dialogues, searching
from honcho_mcp.memory.forget import asking, targets
from honcho_mcp.memory.forget.asking import Ask
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, gather, in_thread
from honcho_mcp.search import exact, follow_ups, questions
from honcho_mcp.search.hits import Hit
from honcho_mcp.text import terms
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

# Replies and their facts come on top.
_MOST_ENTRIES = 80
_MOST_NAMES = 3
_MOST_IN_HONCHO = 20
# How many turns on "he" may still be the same person, and after how long a pause in a session of many chats.
_REACH = 3
_PAUSE_SECONDS = 3 * 3600
_FRAMING = re.compile(
    r"^\W*(forget )?((every|any)thing|all)( I (said|told you))? (about|on|to do with) ", re.I
)


@dataclass(frozen=True)
class Topic:
    # With the other names that it goes by.
    words: str
    # In the order said.
    entries: list[Entry]
    has_more: bool
    failure: HonchoFailure | None


async def find(scope: Scope, about: str, ask: Ask | None) -> Topic:
    text = _FRAMING.sub("", await in_thread(admit_query, about, scope.settings))
    if not text:
        raise Refusal(Reason.EMPTY_TOPIC)
    asked = (
        {entry.id for entry in await scope.read(lambda db: asking.turns(db, scope, ask))} if ask else set()
    )

    found, failure = await _matching(scope, text)
    others = {
        name
        for entry in found
        if entry.role != "agent"
        for name in follow_ups.other_names(text, entry.content)
    }
    own = set(terms.of_name(scope.identity.user or ""))
    names = sorted(name for name in others | exact.names_in(text) if terms.of_text(name) not in own)
    names = [name for name in names if name != text][:_MOST_NAMES]
    further = await gather(*(_matching(scope, name, by_meaning=False) for name in names))
    found += [entry for entries, _ in further for entry in entries]

    each_once = list({entry.public_id: entry for entry in found if entry.id not in asked}.values())
    words, theirs = " ".join([text, *names]), [entry for entry in each_once if not entry.id]
    ours = await scope.read(lambda db: _with_follow_ups(db, scope, [it.id for it in each_once], words, asked))
    kept = ours[:_MOST_ENTRIES] + await targets.with_what_honcho_adds(scope, theirs[:_MOST_IN_HONCHO])
    has_more = len(ours) > _MOST_ENTRIES or len(theirs) > _MOST_IN_HONCHO or len(found) >= limits.SEARCH_HITS
    in_order = sorted(kept, key=lambda entry: (entry.created_at, entry.id))
    return Topic(words, in_order, has_more, first_failure(failure, *(failed for _, failed in further)))


async def _matching(
    scope: Scope, text: str, *, by_meaning: bool = True
) -> tuple[list[Entry], HonchoFailure | None]:
    wanted = {" ".join(clue) for clue, source in questions.clues_of(text).items() if source == "word"}

    def belongs(hit: Hit) -> bool:
        held = f" {terms.of_text(hit.entry.content)} "
        is_sure = by_meaning and hit.is_sure and not hit.neighbour_of
        return is_sure or (bool(wanted) and all(f" {word} " in held for word in wanted))

    _, hits, failure = await searching.matches(scope, text, scope.within, limits.SEARCH_HITS)
    return [hit.entry for hit in hits if belongs(hit)], failure


def _with_follow_ups(db: Db, scope: Scope, row_ids: list[int], words: str, asked: set[int]) -> list[Entry]:
    """Each match is followed by its turns. What goes with a message anyway is left out."""
    topic, found = set(terms.of_text(words).split()), dict[int, Entry]()
    # People first, so that a match in a reply is known to be covered.
    for match in sorted(
        dialogues.load(db, scope, row_ids), key=lambda it: (it.role == "agent", it.kind == "fact")
    ):
        if len(found) > _MOST_ENTRIES:
            break
        if match.reply_to in found:
            continue
        waiting = deque([match])
        while waiting and len(found) <= _MOST_ENTRIES:
            if (entry := waiting.popleft()).id not in found and entry.id not in asked:
                found[entry.id] = entry
                waiting += _next_to(db, scope, entry, topic, is_match=entry.id in row_ids)
    return [entry for entry in found.values() if entry.reply_to not in found]


def _next_to(db: Db, scope: Scope, entry: Entry, topic: set[str], *, is_match: bool) -> Iterator[Entry]:
    """People's messages that belong with this entry."""
    if entry.kind == "fact" or entry.role == "agent":
        # A reply may mention the topic in passing.
        for question in dialogues.load(db, scope, [entry.reply_to] if entry.reply_to else []):
            if entry.kind == "fact" or follow_ups.is_about_the_same_person(question.content, topic):
                yield question
        return
    near = dialogues.around(db, scope, entry, 3 * _REACH)
    reply = " ".join(each.content for each in near if each.reply_to == entry.id)
    pause = float("inf") if entry.chat else _PAUSE_SECONDS
    said = [it for it in near if it.role != "agent" and abs(it.created_at - entry.created_at) < pause]
    at = next((index for index, each in enumerate(said) if each.id == entry.id), 0)

    for distance, later in enumerate(said[at + 1 : at + 1 + _REACH]):
        text = later.content
        if follow_ups.is_about_the_same_person(text, topic):
            yield later
            break
        is_unclear = is_match and follow_ups.is_beyond_these_rules(text)
        if distance == 0 and is_unclear:
            yield later
        if follow_ups.brings_up_someone(text, topic):
            break
        if distance == 0 and follow_ups.goes_on(text, entry.content, reply):
            yield later
    # "He rang again." "Who?" "Tom."
    has_another = any(follow_ups.brings_up_someone(it.content, topic) for it in said[: at - 1][-_REACH:])
    if at and not has_another and follow_ups.is_about_the_same_person(said[at - 1].content, topic):
        yield said[at - 1]
