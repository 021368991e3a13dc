"""Forgets in two steps: a preview with a token, then exactly what that showed, with the turns that asked."""

import hmac
from dataclasses import dataclass, replace

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal.database import Db
from honcho_mcp.memory import dialogues, facts
from honcho_mcp.memory.connect import connect, refreshed
from honcho_mcp.memory.forget import asking, erasing, previews, rebuilding, targets, topics
from honcho_mcp.memory.forget.erasing import Forgotten
from honcho_mcp.memory.forget.previews import Shown
from honcho_mcp.memory.forget.targets import ForgetTarget, Named
from honcho_mcp.memory.forget.topics import Topic
from honcho_mcp.model import Entry
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text import wishes


@dataclass(frozen=True)
class Wanted:
    """Ids separated by commas, or else a topic."""

    id: str | None = None
    about: str | None = None
    # The person accepts the cost of taking it out of Honcho.
    rebuild: bool = False


@dataclass(frozen=True)
class Preview:
    target: ForgetTarget
    token: str
    topic: Topic | None
    # The model uses honcho_turn, and so will not record this turn afterwards.
    takes_turns: bool
    costs: rebuilding.Costs
    # It answers a confirmation whose token stood for something else.
    is_renewed: bool = False

    @property
    def is_empty(self) -> bool:
        return not (self.target.ids or self.target.asking)


@dataclass(frozen=True)
class Erased:
    parts: list[Forgotten]
    takes_turns: bool
    # Of a deleted fact: the message that it came from, which remains.
    source: Entry | None = None


async def preview(caller: Caller, where: SessionHints, wanted: Wanted) -> Preview:
    """Forgets nothing."""
    scope = await connect(caller, where)
    ask = await scope.read(lambda db: asking.of_call(db, scope))
    topic = None if wanted.id else await topics.find(scope, wanted.about or "", ask)
    named = topic.entries if topic else await targets.find(scope, wanted.id or "")

    def read(db: Db) -> tuple[ForgetTarget, bool]:
        target = targets.as_stored(db, scope, named, ask)
        if ask and (earlier := previews.get(db, scope, ask.mark)) and earlier.ask:
            is_same_target = not set(earlier.ids).isdisjoint(target.ids)
            whole_ask = asking.continued(db, scope, ask, earlier.ask, is_same_target=is_same_target)
            target = targets.as_stored(db, scope, named, whole_ask)
        return target, asking.takes_turns(db, scope)

    target, takes_turns = await scope.read(read)
    token = await scope.write(lambda db: previews.save(db, target, wanted.about if topic else None))
    return Preview(target, token, topic, takes_turns, await rebuilding.costs_of(target))


async def forget(caller: Caller, where: SessionHints, wanted: Wanted, token: str) -> Erased | Preview:
    """A new preview, and nothing erased, if the target has changed since the token was given."""
    scope, token = await connect(caller, where), token.strip()
    if not (wanted.id or wanted.about):
        raise Refusal(Reason.EMPTY_TOPIC)
    by_id = await targets.find(scope, wanted.id) if wanted.id else None

    def write(db: Db) -> Erased | None:
        fresh = refreshed(db, scope)
        if (shown := previews.get(db, fresh, token)) is None:
            raise Refusal(Reason.WRONG_CONFIRMATION)
        if shown.is_used:
            raise UserError(
                "That token has been used, and what it showed is forgotten. Nothing more was done."
            )
        named = by_id or _of_topic(db, fresh, shown, wanted.about or "")
        # The person may confirm in another chat, or the model name its chat only now.
        here = asking.of_call(db, fresh) if fresh.chat else None
        is_another = here and here.is_saved and not (shown.ask and shown.ask.mark == here.mark)
        target = targets.as_stored(db, fresh, named, shown.ask, here if is_another else None)
        if hmac.compare_digest(token.encode(), previews.token_of(db, target).encode()):
            previews.use_up(db, fresh, token)
            return Erased(erasing.erase(db, target, rebuild=wanted.rebuild), asking.takes_turns(db, fresh))
        # A pulled fact may have been given its own id since, and another machine may have erased it all.
        known_as = {*target.ids, *(it.remote_id for it in target.entries)}
        if by_id and known_as and known_as.isdisjoint(shown.ids):
            raise Refusal(Reason.WRONG_CONFIRMATION)
        return None

    if erased := await scope.write(write):
        return replace(erased, parts=await erasing.finished(erased.parts))
    return replace(await preview(caller, where, wanted), is_renewed=True)


def _of_topic(db: Db, scope: Scope, shown: Shown, about: str) -> Named:
    """What the preview found. A second search could find more."""
    if previews.topic_of(db, scope, about) not in shown.topics:
        raise Refusal(Reason.WRONG_CONFIRMATION)
    found = [entry for each in shown.ids if (entry := dialogues.known_entry(db, scope, each))]
    return [entry for entry in found if not entry.forgotten_at]


async def delete_fact(caller: Caller, where: SessionHints, identifier: str) -> Erased:
    """It has no preview, so the turn goes along only if it speaks of forgetting and has told nothing new."""
    scope, fact = await facts.find(caller, where, identifier)
    if fact is None:
        raise Refusal(Reason.UNKNOWN_FACT, scope=scope)
    if fact.kind != "fact":
        raise Refusal(Reason.NOT_A_FACT, kind=fact.kind, how_to_remove=fact.kind)

    def write(db: Db) -> Erased:
        turns = asking.turns(db, scope, ask) if (ask := asking.of_call(db, scope)) else []
        is_request = turns and wishes.speaks_of_forgetting(turns[0].content)
        is_correction = any(entry.kind == "fact" and entry.id != fact.id for entry in turns)
        asked = [entry for entry in turns if entry.kind == "message" and is_request and not is_correction]
        parts = erasing.erase(db, ForgetTarget(scope, [fact], [], ask, asked))
        source = dialogues.load(db, scope, [fact.reply_to] if fact.reply_to else [])
        return Erased(parts, asking.takes_turns(db, scope), next(iter(source), None))

    erased = await scope.write(write)
    return replace(erased, parts=await erasing.finished(erased.parts))
