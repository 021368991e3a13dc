"""All that is worked out about a query before the search, which includes loading the model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from honcho_mcp.journal import entries
from honcho_mcp.model import Role
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.search import embedder, exact, questions, semantic, typos
from honcho_mcp.search.embedder import Embedder
from honcho_mcp.search.semantic import Meaning
from honcho_mcp.search.signals import named_speakers
from honcho_mcp.text import terms

_RECENT_MESSAGES = 200
_NAME = re.compile(r"\b([^\W\d_a-z]\w+)(['’]s\b)?")


@dataclass(frozen=True)
class Query:
    text: str
    # The messages of the turn before, in whose light the text is read.
    before: Sequence[str] = ()
    # None without a model, or if it does not know the text's language: the search then goes by words.
    meaning: Meaning | None = None
    # The terms of names, ids and the like, for which nothing similar will do.
    exact_terms: frozenset[str] = frozenset()
    # Misspelt words, and what `text` has in their place.
    corrections: dict[str, str] = field(default_factory=dict)


async def prepare(scope: Scope, text: str, before: Sequence[str] = ()) -> Query:
    """The texts are cleaned already."""

    def run() -> Query:
        model = embedder.for_settings(scope.settings) if text else None
        has_names = model is not None and exact.names_in(text)
        if not has_names and not typos.suspects(text):
            return build(model, text, before)
        with scope.caller.journal.read() as db:
            corrected = typos.correct(db, text, scope.within, by_meaning=model is not None)
            roles = entries.speakers(db, scope.visibility, _RECENT_MESSAGES) if has_names else None
        return replace(build(model, corrected.text, before, roles), corrections=corrected.changes)

    return await in_thread(run)


def build(
    model: Embedder | None, text: str, before: Sequence[str] = (), roles: dict[str, Role] | None = None
) -> Query:
    """`roles` has the people and agents who spoke lately."""
    said = _NAME.sub(lambda name: _as_said_by(roles, name), text) if roles else text
    said = questions.THE_USER.sub(lambda user: "my" if user[1] else "I", said)
    return Query(text, before, semantic.meaning(model, said, before), exact.terms_in(text, model))


def _as_said_by(roles: dict[str, Role], name: re.Match[str]) -> str:
    """Lee writes "my dog", and a model finds "Lee's dog" closer to any message that greets Lee."""
    found = set(terms.of_text(name[1]).split())
    if not named_speakers(roles, found, found):
        return name[0]
    return "my" if name[2] else "I"
