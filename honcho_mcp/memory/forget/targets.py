"""Finds all that goes with the ids given for forgetting, and where else their messages are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, bulk, entries, outbox, overview
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import dialogues
from honcho_mcp.memory.dialogues import Dialogue
from honcho_mcp.memory.forget import asking
from honcho_mcp.memory.forget.asking import Ask
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather

_MOST_IDS = 200
InHoncho = Literal["yes", "maybe", "no"]
Named = Sequence[Entry | Dialogue]


@dataclass(frozen=True)
class WholeDialogue:
    dialogue: Dialogue
    messages: int
    facts: int
    ending: Sequence[Entry]
    row_ids: Sequence[int]
    # Of a chat, which is erased entry by entry.
    entries: Sequence[Entry] = ()


@dataclass(frozen=True)
class ForgetTarget:
    scope: Scope
    # Messages with their replies and facts, and facts.
    entries: list[Entry]
    wholes: list[WholeDialogue]
    ask: Ask | None
    # The turns that asked for it. `entries` leaves them out.
    asking: list[Entry]

    @property
    def ids(self) -> list[str]:
        return [entry.public_id for entry in self.entries] + [whole.dialogue.name for whole in self.wholes]

    @property
    def covered(self) -> set[str]:
        """What a token stands for. The asking turns grow until it is used, so they are no part of that."""
        rows = {row for whole in self.wholes for row in whole.row_ids} - {entry.id for entry in self.asking}
        in_honcho = [f"{whole.dialogue.name} {whole.dialogue.in_honcho}" for whole in self.wholes]
        return {*self.ids, *in_honcho, *map(str, rows)}


async def find(scope: Scope, identifiers: str) -> Named:
    """Separated by commas. One that is unknown stops them all; those forgotten already are left out."""
    each = list(dict.fromkeys(re.findall(r"[^\s,;\"'\[\]]+", identifiers))) or [""]
    if len(each) > _MOST_IDS:
        raise UserError(f"Nothing was forgotten: give at most {_MOST_IDS} ids at once.")
    found: list[Entry | Dialogue] = []
    for number, identifier in enumerate(each, 1):
        try:
            found.append(await dialogues.look_up(scope, identifier, "forgotten"))
        except Refusal as refusal:
            if len(each) > 1 and refusal.reason is Reason.UNKNOWN_ID:
                raise Refusal(Reason.UNKNOWN_ID_IN_LIST, number=number, **refusal.details) from None
            raise
    if any(isinstance(it, Entry) and it.kind == "pin" for it in found):
        raise Refusal(Reason.NOT_A_MESSAGE, kind="pin", how_to_remove="pin")
    if live := [it for it in found if not (it.forgotten_at if isinstance(it, Entry) else it.is_forgotten)]:
        await copy_replies(scope, [it for it in live if isinstance(it, Entry)])
        return live
    if isinstance(found[0], Dialogue):
        raise UserError(
            "That session is forgotten already. Its later turns are in one that ends in -r2 or higher."
        )
    raise UserError("That is forgotten already. Nothing more was done.")


async def copy_replies(scope: Scope, named: Sequence[Entry]) -> None:
    await gather(*(dialogues.copy_around(scope, entry) for entry in named))


def as_stored(db: Db, scope: Scope, named: Named, *asks: Ask | None) -> ForgetTarget:
    """What they stand for at this moment. The first ask is that of the preview."""
    asked = {entry.id: entry for ask in asks if ask for entry in asking.turns(db, scope, ask)}
    single = _with_all_that_follows(db, scope, [it for it in named if isinstance(it, Entry)])
    wholes = {it.name: _whole(db, scope, it) for it in named if isinstance(it, Dialogue)}
    others = [entry for entry in single if entry.id not in asked]
    return ForgetTarget(scope, others, list(wholes.values()), asks[0], list(asked.values()))


def _with_all_that_follows(db: Db, scope: Scope, named: Sequence[Entry]) -> list[Entry]:
    """Each once, and each message before its replies and facts."""
    live = {entry.id: entry for entry in dialogues.load(db, scope, [entry.id for entry in named])}
    after: dict[int | None, list[Entry]] = {}
    for entry in dialogues.following(db, scope, named):
        after.setdefault(entry.reply_to, []).append(entry)
    found = [it for entry in named if entry.id in live for it in (entry, *after.get(entry.id, ()))]
    found += _copies_in_forks(db, scope, found)
    return list({entry.id: entry for entry in found}.values())


def _whole(db: Db, scope: Scope, dialogue: Dialogue) -> WholeDialogue:
    session, chat = dialogue.session, dialogue.chat
    said = overview.message_ids(db, scope.visibility, session, chat)
    saved = entries.ids(db, Within(scope.visibility, ["fact"], [session], chat=chat))
    ending = dialogue.ending or dialogues.load(db, scope, said[-dialogues.ENDING :])
    if chat is None:
        return WholeDialogue(dialogue, dialogue.in_honcho or len(said), len(saved), ending, [*said, *saved])
    found = _with_all_that_follows(db, scope, dialogues.load(db, scope, [*said, *saved]))
    facts = sum(entry.kind == "fact" for entry in found)
    return WholeDialogue(dialogue, len(found) - facts, facts, ending, [entry.id for entry in found], found)


def copies_elsewhere(db: Db, owner: str, messages: Sequence[Entry]) -> list[Entry]:
    """An export and an import put one message in two accounts, such as Honcho's and local mode's."""
    every = Visibility.whole(accounts.ids_of(db, owner))
    own = {message.id for message in messages}
    found = entries.by_ids(db, every, [message.public_id for message in messages])
    return [copy for copy in found if copy.id not in own and copy.forgotten_at is None]


def _copies_in_forks(db: Db, scope: Scope, exchange: Sequence[Entry]) -> list[Entry]:
    """The same messages in forks, or in the session that was forked. A copy keeps its original's time."""
    said = {(entry.digest, entry.created_at, entry.peer): entry.session for entry in exchange}
    alike = entries.by_digests(db, scope.visibility, "message", [digest for digest, _, _ in said])
    live = [copy for copy in alike if copy.forgotten_at is None]
    return [it for it in live if said.get((it.digest, it.created_at, it.peer), it.session) != it.session]


def in_honcho(db: Db, owner: str, message: Entry) -> InHoncho:
    """Ask before erasing it, which drops its jobs."""
    if message.origin == "honcho":
        return "yes"
    jobs = outbox.of_entries(db, [message.id])
    kinds = {account.id: account.kind for account in accounts.of_owner(db, owner)}
    if kinds.get(message.account_id) == "honcho" and all(job.payload["part"] > 0 for job in jobs):
        return "yes"
    was_tried = any(job.attempted_at is not None or job.state != "waiting" for job in jobs)
    imported_at = bulk.imported_at(db, message)
    return "maybe" if was_tried or message.created_at <= (imported_at or float("-inf")) else "no"
