"""Where a topic is still mentioned though a search finds no match, so that it is not called gone."""

import re
from dataclasses import dataclass

from honcho_mcp.journal import entries, open_turns, overview, recalls
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.open_turns import OpenTurn
from honcho_mcp.memory import approvals
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.memory.review import conversations
from honcho_mcp.memory.review.conversations import Titled
from honcho_mcp.memory.review.matches import Matches
from honcho_mcp.model import Entry
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search import questions
from honcho_mcp.sync import scrubbing
from honcho_mcp.text import terms

_MOST_OF_A_KIND = 10


@dataclass(frozen=True)
class Mentions:
    # Messages and facts that hold only some of the words, and those words as typed.
    partial: list[Entry]
    held_words: list[str]
    pins: list[Entry]
    # Imported conversations whose title holds one.
    titled: list[Titled]
    # What each change that waits for approval says.
    changes: list[str]
    # The text of each turn whose end a hook still waits for, by its conversation.
    unfinished: dict[str, str]

    @property
    def exist(self) -> bool:
        return bool(self.partial or self.pins or self.titled or self.changes or self.unfinished)


def holds_any(words: str, text: str) -> bool:
    held = f" {terms.of_text(text)} "
    return any(f" {' '.join(clue)} " in held for clue in questions.clues_of(words))


def find(found: Matches, words: str) -> Mentions:
    """`words` are as typed: a search corrects one that nothing holds any more."""
    scope = found.scope
    partial = [it for it in found.loose if holds_any(words, it.content)][:_MOST_OF_A_KIND]
    telling = {term for clue in questions.clues_of(words) for term in clue}
    typed = [it for it in re.findall(r"\w+", words) if terms.of_text(it) in telling]
    held = [word for word in dict.fromkeys(typed) if any(holds_any(word, it.content) for it in partial)]
    changes = [it.summary for it in approvals.waiting(scope.caller) if holds_any(words, it.summary)]
    with scope.journal.read() as db:
        pins = [pin for pin in entries.pins(db, scope.visibility) if holds_any(words, pin.content)]
        titles = overview.imported_titles(db, scope.visibility)
        named = [name for name, title in titles.items() if holds_any(words, title)][:_MOST_OF_A_KIND]
        titled = [conversations.titled(db, scope, Dialogue(name)) for name in named]
        unfinished = {key: _text_of(turn) for key, turn in _unfinished(db, scope, words).items()}
    return Mentions(partial, held, pins, titled, changes, unfinished)


async def forget_unfinished(scope: Scope, conversation: str, words: str) -> bool:
    """Unless another turn has taken its place. The rest of it is not recorded. True if no trace is left."""
    home = scope.identity.home

    def write(db: Db) -> None:
        if turn := _unfinished(db, scope, words).get(conversation):
            turn.restart("barred")
            open_turns.save(db, home.id, conversation, turn)
            recalls.drop_unattached(db, scope.identity.account_ids)
            scrubbing.want(db, home)

    await scope.write(write)
    return await scrubbing.finish(scope.caller, home)


def _unfinished(db: Db, scope: Scope, words: str) -> dict[str, OpenTurn]:
    every = open_turns.of_workspace(db, scope.identity.home.id, scope.identity.workspace)
    return {key: turn for key, turn in every.items() if holds_any(words, _text_of(turn))}


def _text_of(turn: OpenTurn) -> str:
    return "\n".join(turn.prompts + turn.activity + turn.replies)
