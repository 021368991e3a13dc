"""Finds what may belong to a topic: what matches one of its names, and the turns that follow."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from honcho_mcp.config import limits
from honcho_mcp.config.errors import Reason, Refusal
from honcho_mcp.memory import dialogues, searching
from honcho_mcp.memory.forget import asking, targets
from honcho_mcp.memory.forget.asking import Ask
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import first_failure, gather, in_thread
from honcho_mcp.search import embedder, exact, follow_ups, questions
from honcho_mcp.search.follow_ups import Spoken, Subject
from honcho_mcp.search.hits import Hit
from honcho_mcp.text import terms
from honcho_mcp.text.clean import admit_query
from honcho_mcp.upstream.errors import HonchoFailure

# Replies and their facts come on top.
_MOST_ENTRIES = 80
_MOST_SEARCHES = 5
_MOST_IN_HONCHO = 20
# How many turns on "he" may still be the same person, and after how long a pause in a session of many chats.
_REACH = 3
_PAUSE_SECONDS = 3 * 3600
_BETWEEN_PARTS = re.compile(r"\s*[,;]\s*| (?:and|or) ")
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
    turns = await scope.read(lambda db: asking.turns(db, scope, ask)) if ask else []
    asked = {entry.id for entry in turns}

    names, searches = await _searched(scope, text)
    matches = {entry.public_id: entry for found, _ in searches for entry in found if entry.id not in asked}

    words, theirs = " ".join([text, *names]), [it for it in matches.values() if it.origin == "honcho"]
    await targets.copy_replies(scope, theirs[:_MOST_IN_HONCHO])
    ours = await in_thread(with_follow_ups, scope, [entry.id for entry in matches.values()], words, asked)
    kept = ours[:_MOST_ENTRIES]
    is_cut = any(len(found) == limits.SEARCH_HITS for found, _ in searches)
    has_more = is_cut or len(ours) > _MOST_ENTRIES
    in_order = sorted(kept, key=lambda entry: (entry.created_at, entry.id))
    return Topic(words, in_order, has_more, first_failure(*(failure for _, failure in searches)))


async def matching(scope: Scope, about: str) -> list[Entry]:
    """Only what matches it or another of its names, without the turns around."""
    _, searches = await _searched(scope, await in_thread(admit_query, about, scope.settings))
    return [entry for found, _ in searches for entry in found]


async def _searched(
    scope: Scope, text: str
) -> tuple[list[str], list[tuple[list[Entry], HonchoFailure | None]]]:
    """Its other names, and what each search for it found."""
    parts = [part for part in _BETWEEN_PARTS.split(text) if questions.words_of(part)][:_MOST_SEARCHES]
    searches = [*await gather(*(_matching(scope, part) for part in dict.fromkeys([text, *parts])))]
    names = _names(scope, text, [entry for found, _ in searches for entry in found if entry.role != "agent"])
    by_name = await gather(*(_matching(scope, name, by_meaning=False) for name in names))
    clear = {
        name: it for name, it in zip(names, by_name, strict=True) if not _is_ambiguous(name, text, it[0])
    }
    return list(clear), [*searches, *clear.values()]


def _names(scope: Scope, text: str, matches: list[Entry]) -> list[str]:
    """Those in the topic, and what the matches call it. Not the user's own, which most facts hold."""
    others = {name for entry in matches for name in follow_ups.other_names(text, entry.content)}
    own = terms.of_name(scope.identity.user or "")
    return sorted(it for it in others | exact.names_in(text) if terms.of_text(it) not in own)[:_MOST_SEARCHES]


def _is_ambiguous(name: str, text: str, matches: list[Entry]) -> bool:
    """Where there are two exes, "ex" does not stand for the one that the topic names."""
    others = {other for entry in matches for other in follow_ups.other_names(name, entry.content)}
    return name.islower() and not {terms.of_text(other) for other in others} <= set(
        terms.of_text(text).split()
    )


def belonging_to(text: str, *, by_meaning: bool = True) -> Callable[[Hit], bool]:
    """Tells whether a hit is about the text, rather than only the nearest or next to one that is."""
    wanted = {" ".join(clue) for clue, source in questions.clues_of(text).items() if source == "word"}

    def belongs(hit: Hit) -> bool:
        if by_meaning and hit.is_sure and not hit.neighbour_of:
            return True
        held = f" {terms.of_text(hit.entry.content)} "
        return bool(wanted) and all(f" {word} " in held for word in wanted)

    return belongs


async def _matching(
    scope: Scope, text: str, *, by_meaning: bool = True
) -> tuple[list[Entry], HonchoFailure | None]:
    _, hits, failure = await searching.matches(scope, text, scope.within, limits.SEARCH_HITS)
    return [hit.entry for hit in filter(belonging_to(text, by_meaning=by_meaning), hits)], failure


def with_follow_ups(
    scope: Scope,
    row_ids: list[int],
    words: str,
    asked: Collection[int] = (),
    *,
    most: int = 3 * _MOST_ENTRIES,
    only_pronouns: bool = False,
) -> list[Entry]:
    """Each match is followed by its turns. What goes with a message anyway is left out.

    Runs the model, unless only the turns that say "he" or "she" are wanted.
    """
    subject = Subject(frozenset(terms.of_text(words).split()), embedder.for_settings(scope.settings))
    with scope.journal.read() as db:
        matches = dialogues.load(db, scope, row_ids)
        questions_of = dialogues.load(db, scope, [entry.reply_to for entry in matches if entry.reply_to])
    # A fact's message is as good as a match. A reply may mention the topic in passing.
    sources = {entry.reply_to for entry in matches if entry.kind == "fact"}
    matches += [
        it for it in questions_of if it.id in sources or subject.says_he_or_she(Spoken.of(it.content))
    ]

    found, matched = dict[int, Entry](), {entry.id for entry in matches}
    waiting = deque(matches)
    while waiting and len(found) <= most:
        if (entry := waiting.popleft()).id not in found and entry.id not in asked:
            found[entry.id] = entry
            if entry.kind == "message" and entry.role != "agent":
                waiting.extendleft(_next_to(scope, entry, subject, entry.id in matched, only_pronouns))
    return [entry for entry in found.values() if entry.reply_to not in found]


def _next_to(
    scope: Scope, message: Entry, subject: Subject, is_match: bool, only_pronouns: bool
) -> Iterator[Entry]:
    """People's messages that belong with this one."""
    with scope.journal.read() as db:
        near = dialogues.around(db, scope, message, 3 * _REACH)
    pause = float("inf") if message.chat else _PAUSE_SECONDS
    said = [it for it in near if it.role != "agent" and abs(it.created_at - message.created_at) < pause]
    at = next((index for index, each in enumerate(said) if each.id == message.id), 0)

    def turn(question: Entry) -> Spoken:
        return Spoken.of(question.content, " ".join(it.content for it in near if it.reply_to == question.id))

    after = said[at + 1 : at + 1 + _REACH]
    if only_pronouns and not any(follow_ups.has_pronoun(Spoken.of(it.content).said) for it in after):
        after = []
    for distance, later in enumerate(after):
        may_go_on = distance == 0 and not only_pronouns
        is_next = may_go_on and subject.goes_on(turn(message), turn(later), is_presumed=is_match)
        if is_next or subject.says_he_or_she(turn(later)):
            yield later
            break
        if subject.has_someone_else(turn(later).said):
            break
    if before := said[:at][-_REACH - 1 :]:
        *earlier, last = map(turn, before)
        # "He rang again." "Who?" "Tom."
        is_unnamed = subject.says_he_or_she(last) and not any(
            subject.has_someone_else(it.said) for it in earlier
        )
        if is_unnamed or (not only_pronouns and subject.leads_up(last, turn(message))):
            yield before[-1]
