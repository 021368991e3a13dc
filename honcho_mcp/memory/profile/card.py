"""Changes Honcho's card of the person. Only Honcho keeps it, so this waits for its answer."""

from collections import Counter
from contextlib import suppress

import anyio

from honcho_mcp.config import limits
from honcho_mcp.journal import erasure
from honcho_mcp.journal.database import Db
from honcho_mcp.journal.mirror import copies
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.profile.editing import Outdated
from honcho_mcp.model import Removals
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.pull import live, profile
from honcho_mcp.text.clean import admit_statement, clean
from honcho_mcp.text.ids import digest_of
from honcho_mcp.upstream.errors import HonchoFailure

_BRIEFLY_SECONDS = 0.5


async def observers(scope: Scope) -> list[str]:
    """Each may have a card of its own."""
    agents = await scope.read(lambda db: copies.observers(db, scope.identity.account.id))
    shown = await scope.read(lambda db: copies.of_kind(db, scope.visibility, "card"))
    return list(dict.fromkeys([scope.identity.user_peer, *agents, *(it.agent for it in shown if it.agent)]))


async def bring_back(caller: Caller) -> None:
    """Every erasure drops the copy here, and the pull would restore it only after the page is shown."""
    with anyio.move_on_after(_BRIEFLY_SECONDS), suppress(HonchoFailure):
        scope = await connect(caller, SessionHints(), touches_memory=False)
        if scope.honcho and scope.settings.observation_mode == "unified":
            puller, user = live.puller_of(scope), scope.identity.user_peer
            await profile.keep_card(puller, user, await profile.card(puller, user))


async def change_line(caller: Caller, digest: str, text: str | None = None) -> Removals:
    """Rewords the line in every agent's view, or without `text` removes it."""
    scope = await connect(caller, SessionHints())
    if scope.honcho is None:
        raise scope.failure or HonchoFailure("not_signed_in")
    removals: Removals = Counter()
    if text is not None:
        cleaned = await in_thread(admit_statement, "text", text, scope.settings, limits.FACT_CHARACTERS)
        text, removals = cleaned.text.strip(), cleaned.removals

    def is_meant(line: str) -> bool:
        # Our copy of it has been cleaned.
        as_copied = clean(line, scope.settings.redact_patterns).text
        return digest in (digest_of("card", line), digest_of("card", as_copied))

    user, cards = scope.identity.user_peer, {}
    for observer in await observers(scope):
        before = await scope.honcho.card(observer, user)
        cards[observer] = list(filter(None, (text if is_meant(line) else line for line in before)))
        if cards[observer] != before:
            await scope.honcho.set_card(observer, user, cards[observer])

    def drop_copy(db: Db) -> None:
        ours = [line.id for line in copies.of_kind(db, scope.visibility, "card") if line.digest == digest]
        erasure.delete_copies(db, scope.identity.home, ours)
        scrubbing.want(db, scope.identity.home)

    await scope.write(drop_copy)
    for observer, lines in cards.items():
        await profile.keep_card(live.puller_of(scope), observer, lines)
    await scrubbing.finish(caller, scope.identity.home)
    if text and not any(text in lines for lines in cards.values()):
        raise Outdated
    return removals
