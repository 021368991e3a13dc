"""Turns what was read into entries: cleaned, placed, and with ids that are the same on every run."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from itertools import chain, groupby

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import folder_key
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import entries
from honcho_mcp.journal.bulk import IMPORTED_FROM, TITLE
from honcho_mcp.journal.places import Place
from honcho_mcp.memory.importing import statements
from honcho_mcp.memory.importing.destinations import Destination, Destinations
from honcho_mcp.memory.importing.records import Conversation, Damage, Item, LeftOut, Line, Memories
from honcho_mcp.model import Entry, Kind, Removal, Removals
from honcho_mcp.scope import handles
from honcho_mcp.scope.identity import UNNAMED_USER
from honcho_mcp.text import ids, scaffolding
from honcho_mcp.text.clean import Cleaned, admit, clean, clean_metadata, kept_id
from honcho_mcp.text.ids import PUBLIC_ID, digest_of, public_id

_MOST_CHARACTERS = {"fact": limits.FACT_CHARACTERS, "pin": limits.PIN_CHARACTERS}
# These bound what is kept in memory to pair replies with their questions.
_OPEN_SESSIONS = 500
_REPLIES_COMPARED = 20
# The user need not be the first to speak.
_LOOK_AHEAD = 200
_TITLE_CHARACTERS = 200
_PRIVATE = {Removal.PRIVATE_BLOCK, Removal.UNCLOSED_PRIVATE}
_SECRET = {*_PRIVATE, Removal.SECRET}

_name = lru_cache(maxsize=256)(ids.name_id)


@dataclass(slots=True)
class Draft:
    """An entry that has no account, session or row yet."""

    entry: Entry
    place: Place | None
    removals: Removals
    file: str
    position: str
    # The public id of the message that it answers.
    answers: str | None = None
    # It came with its id, so it is from a journal and no other message is the same one.
    is_exported: bool = False
    conversation: Conversation | None = None
    replies: list[Entry] = field(default_factory=list)
    # For what was said in the course of a turn, and its replies: the public id of the turn's first prompt.
    part_of: str | None = None
    # Other ways in which a hook, a model or an earlier version may have recorded it.
    spellings: tuple[str, ...] = ()

    @property
    def digests(self) -> tuple[str, ...]:
        """A model or a hook passes a message on without the space around it."""
        entry, bare = self.entry, self.entry.content.strip()
        others = self.spellings if bare == entry.content else (bare, *self.spellings)
        return (entry.digest, *(digest_of("message", it) for it in others)) if others else (entry.digest,)


class Converter:
    def __init__(self, places: Destinations, zone: tzinfo, report: Callable[[Damage], None]) -> None:
        self._places, self._zone, self._report = places, zone, report
        # The messages that cleaning emptied, and what it removed outside any draft.
        self.left_out: Counter[LeftOut] = Counter()
        self.removals: Removals = Counter()
        # By session: the latest thing that a person said in it.
        self._questions: dict[str, Draft] = {}
        # Lines without any id, counted while they share a time: the same words twice are two messages.
        self._moment: tuple[str, float] | None = None
        self._repeats: Counter[tuple[str, ...]] = Counter()

    def of_conversation(self, conversation: Conversation, destination: Destination) -> list[Draft]:
        file, host, settings = conversation.file, conversation.host, destination.scope.settings
        day = self._aware(conversation.messages[0].at).astimezone(self._zone).date()
        place, agent = self._places.of_conversation(conversation, destination, day)
        drafts: list[Draft] = []
        question: Draft | None = None
        opening: Draft | None = None
        # A title could tell what cleaning has taken out of the messages that it was made from.
        keeps_title = not conversation.has_secret_title
        for said in conversation.messages:
            is_reply = said.role == "agent"
            if said.is_unprompted or not is_reply:
                question, opening = None, opening if said.is_mid_turn else None
            try:
                cleaned = _admit("message", said.text, settings)
            except UserError as problem:
                self._report(Damage(file, said.position, str(problem)))
                continue
            if cleaned.removals:
                keeps_title &= cleaned.removals.keys().isdisjoint(_PRIVATE if drafts else _SECRET)
            if not cleaned.text:
                self._note_emptied(cleaned)
                continue
            # The id leaves out what settings change: the session, and the user's own redactions.
            words = clean(said.text).text if settings.redact_patterns else cleaned.text
            origin = said.shared_key or f"{conversation.id} {said.source_id}"
            identifying = (host, origin, said.role, _checksum(words))
            peer, at = agent if is_reply else UNNAMED_USER, self._aware(said.at).timestamp()
            entry = entries.build(0, "message", said.role, peer, cleaned.text, at, *identifying)
            entry.thread, entry.agent, entry.metadata = place.thread, agent, {IMPORTED_FROM: host}
            entry.source_id = kept_id(said.source_id, settings)
            draft = Draft(entry, place, cleaned.removals, file, said.position, conversation=conversation)
            if Removal.SCAFFOLDING in cleaned.removals:
                typed = (
                    clean(it, settings.redact_patterns).text for it in scaffolding.commands_for(said.text)
                )
                draft.spellings = (said.text, said.text.strip(), *typed)
            if opening and opening is not question:
                draft.part_of = opening.entry.public_id
            if not is_reply:
                question, opening = draft, opening or draft
            elif question:
                _answer(question, draft)
                if opening and opening is not question:
                    _note_reply(opening, draft)
            drafts.append(draft)
        if conversation.title and keeps_title and drafts:
            title = clean(conversation.title[: limits.NAME_CHARACTERS], settings.redact_patterns).text
            drafts[0].entry.metadata = {IMPORTED_FROM: host, TITLE: title[:_TITLE_CHARACTERS]}
        return drafts

    def lines_of(self, notes: Memories, settings: Settings) -> list[Line]:
        """Cleaned whole, since a secret or a private block may span sentences."""
        cleaned = _admit("message", notes.text, settings)
        self.removals += cleaned.removals
        facts = list(statements.of(cleaned.text, notes.subject))
        if not facts:
            self.left_out[LeftOut.CLEANED_AWAY if cleaned.removals else LeftOut.NO_WORDS] += 1
        metadata = {IMPORTED_FROM: notes.host}
        return [Line(notes.file, notes.position, "fact", "user", fact, notes.at, metadata) for fact in facts]

    def _note_emptied(self, cleaned: Cleaned) -> None:
        self.removals += cleaned.removals
        if cleaned.removals.keys() - {Removal.SCAFFOLDING}:
            self.left_out[LeftOut.CLEANED_AWAY] += 1
        else:
            self.left_out[LeftOut.SCAFFOLDING if cleaned.removals else LeftOut.NO_WORDS] += 1

    def of_line(self, line: Line, destination: Destination) -> Draft | None:
        """None if cleaning leaves nothing. Raises if the line cannot be kept."""
        scope, settings = destination.live, destination.scope.settings
        cleaned = _admit(line.kind, line.content, settings)
        if not cleaned.text:
            self._note_emptied(cleaned)
            return None
        at, place = self._aware(line.created_at or datetime.now(UTC)), None
        names_place = line.session or line.group or line.group_name
        if line.kind == "message" or (line.kind == "fact" and names_place):
            place = self._places.of_line(line, destination, at.astimezone(self._zone).date())
        metadata, hidden = clean_metadata(line.metadata or {}, settings.redact_patterns)
        if len(repr(metadata)) > limits.MESSAGE_BYTES:
            raise UserError("`metadata` is over the limit of 1 MB")

        if line.peer is None and line.role == "guest":
            raise UserError("a guest's `peer` is missing")
        usual = UNNAMED_USER if line.role == "user" else (place and place.agent) or scope.agent
        peer = ids.exact_id(line.peer) if line.peer else usual
        if line.role != "user" and scope.identity.user and peer.lower() == scope.identity.user.lower():
            raise UserError(f"`peer` is the user's own name, but `role` is {line.role}")
        is_reply, is_exported = line.kind == "message" and line.role == "agent", line.is_exported
        source_id = line.source_id or (None if is_exported else line.id)
        digest = digest_of(line.kind, cleaned.text)
        entry = Entry(0, line.kind, "", line.role, peer, cleaned.text, digest, at.timestamp())
        entry.agent = ids.exact_id(line.agent) if line.agent else peer if is_reply else None
        entry.source_id, entry.metadata = source_id and kept_id(source_id, settings), metadata or None
        entry.public_id = line.id if line.id and is_exported else self._id_of(entry, place, line.file)
        if line.is_second_user:
            # Only now, so that the id does not depend on who the user is.
            entry.role = "guest"
        store = destination.scope.identity.account.store
        if is_exported and store and line.pulled_from == ids.short_hash(store):
            # It is where it was copied from, so it must not be sent there again.
            entry.origin = "honcho"
            entry.remote_id = line.honcho_id if line.honcho_id and ids.is_valid(line.honcho_id) else None
        entry.chat = line.chat if line.chat and handles.is_mark(line.chat) else None
        if line.kind == "fact":
            entry.core, entry.project = line.core and entry.role == "user", _project_of(line, place)
        answers = line.reply_to if line.reply_to and _may_be_answered(line, line.reply_to) else None
        draft = Draft(
            entry,
            place,
            cleaned.removals + hidden if hidden else cleaned.removals,
            line.file,
            line.position,
            answers,
            is_exported,
        )
        if place and line.kind == "message":
            entry.thread = line.thread if line.thread and ids.is_valid(line.thread) else place.thread
            if not is_reply:
                self._note_question(place, draft)
            elif not (is_exported or answers) and (question := self._questions.get(place.name)):
                _answer(question, draft)
        return draft

    def _note_question(self, place: Place, question: Draft) -> None:
        self._questions.pop(place.name, None)
        self._questions[place.name] = question
        if len(self._questions) > _OPEN_SESSIONS:
            del self._questions[next(iter(self._questions))]

    def _id_of(self, entry: Entry, place: Place | None, file: str) -> str:
        session, author = place.name if place else "", "" if entry.role == "user" else entry.peer
        if entry.kind != "message":
            return public_id(entry.kind, session, author, entry.agent or "", entry.digest)
        if entry.source_id:
            # As for a live turn with this `message_id`.
            return public_id("message", session, entry.source_id, author, entry.content)
        if (file, entry.created_at) != self._moment:
            self._moment, self._repeats = (file, entry.created_at), Counter()
        identifying = (session, repr(entry.created_at), entry.peer, entry.digest)
        self._repeats[identifying] += 1
        return public_id("message", *identifying, str(self._repeats[identifying]))

    def _aware(self, time: datetime) -> datetime:
        return time if time.tzinfo else time.replace(tzinfo=self._zone)


def _may_be_answered(line: Line, identifier: str) -> bool:
    return bool(PUBLIC_ID.fullmatch(identifier) or (line.is_exported and ids.is_valid(identifier)))


def _project_of(line: Line, place: Place | None) -> str | None:
    if line.project_key is not None:
        return line.project_key or None
    return folder_key(line.project, place.name if place else "") if line.project else None


def _checksum(text: str) -> str:
    """Tells apart messages whose hosts gave them the same id or time. Short, to say little of the text."""
    return f"{len(text)} {zlib.crc32(text.encode()) & 0xFFFF}"


def _answer(question: Draft, reply: Draft) -> None:
    reply.answers = question.entry.public_id
    _note_reply(question, reply)


def _note_reply(question: Draft, reply: Draft) -> None:
    question.replies.append(reply.entry)
    del question.replies[:-_REPLIES_COMPARED]


def _admit(kind: Kind, text: str, settings: Settings) -> Cleaned:
    try:
        cleaned = admit("content", text, settings)
    except UserError:
        raise UserError("it is over the limit of 1 MB for a message") from None
    if len(cleaned.text) > (most := _MOST_CHARACTERS.get(kind, len(cleaned.text))):
        raise UserError(f"it is over the limit of {most:,} characters for a {kind}")
    return cleaned


def with_guests(items: Iterable[Item], user: str | None) -> Iterator[Item]:
    """Memory has one user. Where a file gives that role to two who talk together, the other is a guest."""
    for _, of_file in groupby(items, lambda item: item.file):
        yield from _with_guests_of_file(of_file, user and _name(user))


def _with_guests_of_file(items: Iterator[Item], user: str | None) -> Iterator[Item]:
    start = []
    for item in items:
        start.append(item)
        if isinstance(item, Conversation) or len(start) == _LOOK_AHEAD:
            break
    named_user = user if user in map(_person, start) else None
    guests: set[str] = set()
    first_in_session: dict[str | None, str] = {}
    for item in chain(start, items):
        if isinstance(item, Line) and (person := _person(item)) and person != user:
            is_judged = person in guests or item.kind != "message"
            if not is_judged and person != (named_user or first_in_session.setdefault(item.session, person)):
                guests.add(person)
            item.is_second_user = person in guests
        yield item


def _person(item: Item) -> str | None:
    """A journal's own lines are exempt: there, another name is one that the user had before."""
    if not isinstance(item, Line) or item.role != "user" or item.peer in (None, UNNAMED_USER):
        return None
    return None if item.is_exported else _name(item.peer)
