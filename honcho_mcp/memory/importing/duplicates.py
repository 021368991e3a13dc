"""Finds out which drafts memory holds already, or has forgotten.

An earlier import is known by its ids. A turn that was recorded live has another id, may lie in another
session, carries the time when it was recorded, and may have only the gist of the reply.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from honcho_mcp.journal import bulk, entries
from honcho_mcp.journal.bulk import IMPORTED_FROM, Stored
from honcho_mcp.journal.database import Db
from honcho_mcp.memory.importing.convert import Draft
from honcho_mcp.model import Entry, Visibility
from honcho_mcp.scope import project_labels
from honcho_mcp.scope.session_names import is_revision
from honcho_mcp.sync import remote
from honcho_mcp.text import budget, terms
from honcho_mcp.text.secrets.secret_values import REDACTED

Fate = Literal["new", "known", "forgotten"]

_NEAR_SECONDS = 600
# Shorter messages, such as "yes" and "go on", are said again and again.
_DISTINCTIVE = 24
_MAKERS = re.compile("claude|codex|cursor|chatgpt|opencode|kilo")


@dataclass
class Verdict:
    fate: Fate
    # What stands for it in the journal.
    row: Stored | Entry | None = None
    # Its replies share its fate.
    with_replies: bool = False


# By public id.
Verdicts = dict[str, Verdict]


@dataclass
class Duplicates:
    # The last row from before this import.
    last_id: int
    # A live message stands for one draft only, so that a second "yes" is kept.
    _claimed: set[int] = field(default_factory=set)
    # What had no row under its own id, for its replies and its copies in a later batch.
    _carried: Verdicts = field(default_factory=dict)

    def judge(self, db: Db, account_ids: Sequence[int], drafts: Sequence[Draft]) -> Verdicts:
        """For the drafts, and for the messages that they answer."""
        wanted = {
            name for draft in drafts for name in (draft.entry.public_id, draft.answers, draft.part_of) if name
        }
        visibility = Visibility.whole(account_ids)
        stored = bulk.stored(db, visibility, list(wanted))
        verdicts = self._carried | {name: _verdict_on(row) for name, row in stored.items()}
        unknown = [draft for draft in drafts if draft.entry.public_id not in verdicts]
        otherwise = self._read_otherwise(db, visibility, unknown, {row.id for row in stored.values()})
        verdicts |= otherwise
        unknown = [draft for draft in drafts if draft.entry.public_id not in verdicts]
        messages = [draft for draft in unknown if draft.entry.kind == "message"]
        digests = list({digest for draft in messages for digest in draft.digests})
        alike: defaultdict[str, list[Entry]] = defaultdict(list)
        for candidate in bulk.live_or_forgotten(db, visibility, digests, self.last_id):
            alike[candidate.digest].append(candidate)
        own_rows = {verdict.row.id for verdict in verdicts.values() if verdict.row}
        pairs = [
            (draft, candidate)
            for draft in messages
            for candidate in _among(alike, draft)
            if not (draft.is_exported or candidate.id in own_rows or candidate.id in self._claimed)
            and _may_be(draft, candidate)
        ]
        live = self._match(db, visibility, pairs)

        for draft in unknown:
            entry, question = draft.entry, verdicts.get(draft.answers or "")
            if question and question.with_replies and (question.fate == "forgotten" or not draft.is_exported):
                verdict = Verdict(question.fate)
            elif entry.kind != "message":
                verdict = _of_statement(db, visibility, draft)
            else:
                verdict = live.get(entry.public_id) or _unless_forgotten(entry, _among(alike, draft))
            turn = verdicts.get(draft.part_of) if draft.part_of and verdict.fate == "new" else None
            # A live turn has its reply, but not what the person typed into a dialog on the way.
            if turn and turn.with_replies and (turn.fate == "forgotten" or entry.role == "agent"):
                verdict = Verdict(turn.fate)
            verdicts.setdefault(entry.public_id, verdict)
        questions = (draft.entry.public_id for draft in unknown if draft.entry.role != "agent")
        self._carried |= (
            live | otherwise | {name: verdicts[name] for name in questions if verdicts[name].fate != "new"}
        )
        return verdicts

    def _read_otherwise(
        self, db: Db, visibility: Visibility, drafts: list[Draft], taken: set[int]
    ) -> Verdicts:
        """An id depends on the rules for reading and cleaning, so what others made is known by its time."""
        at_once: defaultdict[tuple[str, float], list[Draft]] = defaultdict(list)
        for draft in drafts if self.last_id else ():
            if draft.entry.kind == "message" and draft.entry.source_id:
                at_once[draft.entry.role, draft.entry.created_at].append(draft)
        found: Verdicts = {}
        for row in bulk.said_at(db, visibility, list({at for _, at in at_once}), self.last_id):
            if row.id in taken:
                continue
            unknown = (it for it in at_once[row.role, row.created_at] if it.entry.public_id not in found)
            if match := next((it for it in unknown if _is_other_reading(it, row)), None):
                found[match.entry.public_id] = _verdict_on(row)
        return found

    def _match(self, db: Db, visibility: Visibility, pairs: list[tuple[Draft, Entry]]) -> Verdicts:
        """Gives each live message to the draft that it most likely is."""
        replies: defaultdict[int | None, list[Entry]] = defaultdict(list)
        candidate_ids = list({candidate.id for _, candidate in pairs})
        for start in range(0, len(candidate_ids), 500):
            for reply in entries.replies_to(db, visibility, candidate_ids[start : start + 500]):
                if reply.kind == "message":
                    replies[reply.reply_to].append(reply)
        doubts = [_doubt(draft, candidate, replies[candidate.id]) for draft, candidate in pairs]
        found: Verdicts = {}
        for _, number in sorted((doubt, number) for number, doubt in enumerate(doubts) if doubt):
            draft, candidate = pairs[number]
            if candidate.id not in self._claimed and draft.entry.public_id not in found:
                self._claimed.add(candidate.id)
                found[draft.entry.public_id] = _verdict_on(candidate, is_answered=bool(replies[candidate.id]))
        return found


def _is_other_reading(draft: Draft, row: Entry) -> bool:
    entry, conversation = draft.entry, draft.conversation
    if row.source_id != entry.source_id:
        is_same_chat = conversation and row.thread == entry.thread
        return bool(is_same_chat) and row.digest in draft.digests
    # Other words under the same id are another message, unless cleaning may have changed them.
    if row.forgotten_at or draft.removals or REDACTED in row.content or "<" in entry.content:
        return True
    return bool(conversation) and set(entry.content.split()) <= set(row.content.split())


def _among(alike: dict[str, list[Entry]], draft: Draft) -> list[Entry]:
    return [candidate for digest in draft.digests for candidate in alike.get(digest, ())]


def _may_be(draft: Draft, candidate: Entry) -> bool:
    entry = draft.entry
    if candidate.role != entry.role or (entry.role == "guest" and candidate.peer != entry.peer):
        return False
    if candidate.created_at < entry.created_at - _NEAR_SECONDS and not _has_same_source(draft, candidate):
        return False
    if draft.conversation:
        # People put the same question to two assistants.
        theirs, ours = _MAKERS.search(candidate.agent or ""), _MAKERS.search(draft.conversation.host)
        return candidate.agent == entry.agent or not (theirs and ours) or theirs[0] == ours[0]
    if entry.source_id and candidate.source_id:
        return _has_same_source(draft, candidate)
    return entry.role != "agent" or (candidate.peer == entry.peer and _at_once(entry, candidate))


def _at_once(one: Entry, other: Entry) -> bool:
    return abs(one.created_at - other.created_at) < 0.001


def _has_same_source(draft: Draft, candidate: Entry) -> bool:
    if candidate.source_id is None or candidate.source_id != draft.entry.source_id or draft.place is None:
        return False
    return bool(draft.conversation) or is_revision(candidate.session, draft.place.name)


def _doubt(draft: Draft, candidate: Entry, live_replies: list[Entry]) -> tuple[bool, bool, float] | None:
    """Least for the surest match. None if these are the same words said on another occasion."""
    entry, conversation = draft.entry, draft.conversation
    is_distinctive = budget.cost(entry.content) >= _DISTINCTIVE
    turn_end = max(message.created_at for message in (entry, *draft.replies))
    distance = max(entry.created_at - candidate.created_at, candidate.created_at - turn_end, 0.0)
    same_source = _has_same_source(draft, candidate)
    same_reply = bool({reply.digest for reply in live_replies} & {reply.digest for reply in draft.replies})
    is_match = same_source or distance <= _NEAR_SECONDS
    if conversation and not is_match:
        is_match = same_reply or (candidate.thread or "").endswith(f"-{conversation.id}")
    if conversation and is_distinctive and not is_match:
        is_in_time = candidate.created_at <= conversation.messages[-1].at.timestamp() + _NEAR_SECONDS
        has_gist = (_is_gist(reply, draft.replies) for reply in live_replies)
        is_match = entry.role == "agent" or is_in_time or any(has_gist)
    return (not same_source, not same_reply, distance) if is_match else None


def _is_gist(short: Entry, replies: list[Entry]) -> bool:
    wanted = {term for term in terms.of_text(short.content).split() if len(term) > 3}
    said = {term for reply in replies for term in terms.of_text(reply.content).split()}
    return bool(wanted) and 2 * len(wanted & said) >= len(wanted)


def _unless_forgotten(entry: Entry, candidates: list[Entry]) -> Verdict:
    """Words said before they were forgotten stay forgotten, whichever copy of them comes."""
    for candidate in candidates:
        if candidate.role == entry.role and _was_forgotten_since(entry, candidate):
            is_that_one = budget.cost(entry.content) >= _DISTINCTIVE or _at_once(entry, candidate)
            return Verdict("forgotten", with_replies=is_that_one)
    return Verdict("new")


def _of_statement(db: Db, visibility: Visibility, draft: Draft) -> Verdict:
    entry, place = draft.entry, draft.place
    alike = entries.by_digests(db, visibility, entry.kind, [entry.digest])
    candidates = [candidate for candidate in alike if remote.subject(candidate) == remote.subject(entry)]
    for candidate in candidates:
        # A group or a project sees only its own copy of a fact, and an agent only its own view.
        is_seen = place is None or place.group is None or candidate.session == place.name
        if (
            candidate.project
            and entry.project
            and not project_labels.is_same(candidate.project, entry.project)
        ):
            is_seen = False
        if candidate.forgotten_at is None and is_seen and candidate.agent in (None, entry.agent):
            return _verdict_on(candidate)
    # A host's note has no time of its own, and may be far older than the file.
    if (
        IMPORTED_FROM in (entry.metadata or {})
        and not draft.is_exported
        and any(it.forgotten_at for it in candidates)
    ):
        return Verdict("forgotten")
    return Verdict("forgotten" if any(_was_forgotten_since(entry, it) for it in candidates) else "new")


def _was_forgotten_since(entry: Entry, candidate: Entry) -> bool:
    return bool(candidate.forgotten_at and entry.created_at <= candidate.forgotten_at)


def _verdict_on(row: Stored | Entry, *, is_answered: bool = False) -> Verdict:
    return Verdict("forgotten" if row.forgotten_at else "known", row, bool(row.forgotten_at) or is_answered)
