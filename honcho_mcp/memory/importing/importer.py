"""Imports history. An import that was cut short is resumed by running it again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, bulk, entries, outbox, places, sessions
from honcho_mcp.journal.database import Db, JournalError, current_time
from honcho_mcp.memory import facts
from honcho_mcp.memory.importing import tombstones
from honcho_mcp.memory.importing.convert import Converter, Draft, with_guests
from honcho_mcp.memory.importing.destinations import Destination, Destinations
from honcho_mcp.memory.importing.duplicates import Duplicates, Verdicts
from honcho_mcp.memory.importing.records import (
    Conversation,
    Damage,
    Item,
    LeftOut,
    Line,
    Memories,
    RecordCounts,
    Tombstone,
    Unknown,
)
from honcho_mcp.memory.importing.throttle import Throttle
from honcho_mcp.model import Removals, Within
from honcho_mcp.scope import agents
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import UNNAMED_USER, with_user
from honcho_mcp.scope.placing import live_session
from honcho_mcp.sync import queueing
from honcho_mcp.sync.changes import publishing
from honcho_mcp.sync.changes.records import Renamed, publish
from honcho_mcp.text import budget, ids

_DAMAGE_LISTED = 100
_TYPES_LISTED = 20
_TOMBSTONES_AT_ONCE = 200


@dataclass
class Outcome:
    """What an import added, or would add."""

    conversations: int = 0
    added: Counter[str] = field(default_factory=Counter)
    pins: list[str] = field(default_factory=list)
    tokens: int = 0
    tokens_to_upload: int = 0
    removals: Removals = field(default_factory=Counter)
    # Of what was added, how much waits for each policy file to be trusted.
    held: Counter[str] = field(default_factory=Counter)
    # Of what was added, how much went to each workspace other than the one in use.
    elsewhere: Counter[str] = field(default_factory=Counter)
    # People who had the role `user` beside the user.
    guests: set[str] = field(default_factory=set)
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    # Of what is known already, what only local mode holds although this import is for Honcho.
    known_locally: int = 0
    # What the file's tombstones name: in all, and what of it memory held until now.
    tombstones: int = 0
    erased: int = 0
    # Afterwards: whether there are core facts, and whether they leave enough of a context for the rest.
    has_core_facts: bool = False
    core_facts_fit: bool = True
    # How many places are damaged, the first of them, and how many records they all cost.
    damaged: int = 0
    damage: list[Damage] = field(default_factory=list)
    unreadable: int = 0
    unknown_types: Counter[str] = field(default_factory=Counter)
    # For each of those types, the first file that has it.
    unknown_in: dict[str, str] = field(default_factory=dict)

    @property
    def taken(self) -> int:
        return self.added.total() + self.tombstones

    @property
    def not_understood(self) -> int:
        return self.unreadable + self.unknown_types.total()

    @property
    def records(self) -> int:
        return self.taken + self.left_out.total() + self.not_understood


def import_items(
    caller: Caller,
    items: Iterable[Item],
    *,
    write: bool,
    local: bool = False,
    on_progress: Callable[[Outcome], None] = lambda outcome: None,
) -> Outcome:
    """Without `write` it is a preview. With `local` nothing is queued for Honcho. Makes no request."""
    run = _Import(caller, write=write, local=local, on_progress=on_progress)
    for item in with_guests(items, run.user):
        run.take(item)
    return run.finish()


class _Import:
    def __init__(
        self, caller: Caller, *, write: bool, local: bool, on_progress: Callable[[Outcome], None]
    ) -> None:
        self.outcome = Outcome()
        self._journal, self._owner = caller.journal, caller.owner.name
        self._is_writing, self._on_progress = write, on_progress
        self._destinations = Destinations(caller, local=local)
        self._destination = self._destinations.of()
        identity = self._destination.live.identity
        self.user, self._workspace = identity.user, identity.workspace
        self._converter = Converter(self._destinations, self._destination.live.zone, self._report)
        with self._journal.read() as db:
            self._duplicates = Duplicates(bulk.last_id(db))
        self._renamed: set[object] = set()
        self._throttle = Throttle(self._journal, self._owner)
        self._batch: list[Draft] = []
        self._characters = 0
        self._tombstones: list[Tombstone] = []
        self._conversations: set[str] = set()
        # A preview stores nothing, so it has to remember what it has counted.
        self._previewed: defaultdict[str, set[int]] = defaultdict(set)

    def take(self, item: Item) -> None:
        if isinstance(item, Damage):
            self._report(item)
            return
        if isinstance(item, RecordCounts):
            self._take_counts(item)
            return
        try:
            if isinstance(item, Tombstone):
                self._take_tombstone(item)
                return
            self._flush_tombstones()
            if isinstance(item, Line):
                drafts = self._of_line(item)
            else:
                drafts = (
                    self._of_memories(item) if isinstance(item, Memories) else self._of_conversation(item)
                )
        except JournalError:
            raise
        except UserError as problem:
            position, records = (
                ("", len(item.messages)) if isinstance(item, Conversation) else (item.position, 1)
            )
            self._report(Damage(item.file, position, problem, records))
            return
        for destination, draft in drafts:
            fullness = self._throttle.fullness(len(self._batch), self._characters)
            # A question is best judged together with its replies.
            if fullness >= (2 if draft.answers else 1) or not destination.takes_the_same(self._destination):
                self._flush()
            self._destination = destination
            self._batch.append(draft)
            self._characters += len(draft.entry.content)

    def finish(self) -> Outcome:
        self._flush()
        self._flush_tombstones()
        self.outcome.removals += self._converter.removals
        self.outcome.left_out += self._converter.left_out
        self._throttle.settle()
        if self._is_writing and (self.outcome.added or self.outcome.tombstones):
            # Only this commit waits for the disk, and it takes the earlier ones with it.
            with self._journal.write(self._owner) as db:
                accounts.set_state(db, self._destination.scope.identity.home.id, imported_at=current_time(db))
            scope = self._destinations.refreshed(self._destinations.of()).scope
            with self._journal.read() as db:
                self.outcome.has_core_facts = bool(entries.core_facts(db, scope.visibility))
                self.outcome.core_facts_fit = not self.outcome.has_core_facts or facts.has_room(db, scope)
        return self.outcome

    def _take_counts(self, item: RecordCounts) -> None:
        for fate, count in item.counts.items():
            if not isinstance(fate, Unknown):
                self.outcome.left_out[fate] += count
            else:
                types = self.outcome.unknown_types
                name = fate.type if fate.type in types or len(types) < _TYPES_LISTED else "(others)"
                types[name] += count
                self.outcome.unknown_in.setdefault(name, item.file)

    def _of_memories(self, notes: Memories) -> list[tuple[Destination, Draft]]:
        lines = self._converter.lines_of(notes, self._destinations.of().scope.settings)
        return [draft for line in lines for draft in self._of_line(line)]

    def _of_conversation(self, conversation: Conversation) -> list[tuple[Destination, Draft]]:
        # What one folder holds back or redacts can be quoted anywhere in the conversation.
        destination = self._destinations.of(*conversation.folders)
        settings = destination.scope.settings
        if not (settings.enabled and settings.save_messages):
            self.outcome.left_out[LeftOut.MEMORY_OFF] += len(conversation.messages)
            return []
        return [(destination, draft) for draft in self._converter.of_conversation(conversation, destination)]

    def _of_line(self, line: Line) -> list[tuple[Destination, Draft]]:
        destination = self._destinations.of(line.project, workspace=line.workspace, local=line.local)
        settings = destination.scope.settings
        if not settings.enabled or (line.kind == "message" and not settings.save_messages):
            self.outcome.left_out[LeftOut.MEMORY_OFF] += 1
            return []
        draft = self._converter.of_line(line, destination)
        if draft and line.is_second_user:
            self.outcome.guests.add(draft.entry.peer)
        if draft and draft.entry.agent and line.agent_names and self._is_writing:
            self._restore_names(destination, draft.entry.agent, line.agent_names)
        return [(destination, draft)] if draft else []

    def _take_tombstone(self, tombstone: Tombstone) -> None:
        self._flush()
        destination = self._destinations.of(
            tombstone.project, workspace=tombstone.workspace, local=tombstone.local
        )
        if len(self._tombstones) >= _TOMBSTONES_AT_ONCE or not destination.takes_the_same(self._destination):
            self._flush_tombstones()
        self._destination = destination
        self._tombstones.append(tombstone)

    def _flush_tombstones(self) -> None:
        named, self._tombstones = self._tombstones, []
        if not named:
            return
        with self._throttle.writing() if self._is_writing else self._journal.read() as db:
            destination = self._destinations.refreshed(self._destination)
            self.outcome.erased += len(held := tombstones.still_held(db, destination, named))
            if self._is_writing:
                tombstones.store(db, destination, named, held)
        self.outcome.tombstones += len(named)

    def _restore_names(self, destination: Destination, peer: str, names: tuple[str, ...]) -> None:
        """So that a renamed Bot finds what it said before. A name that is in use keeps its meaning."""
        if (key := (destination.scope.identity.account, peer, *names)) in self._renamed:
            return
        self._renamed.add(key)
        with self._journal.write(self._owner) as db:
            identity = self._destinations.refreshed(destination).scope.identity
            account, user = identity.account, ids.name_id(destination.live.identity.user_peer)
            taken = {user, *agents.renamed(db, identity)}
            new = [it for it in map(ids.name_id, names) if it not in taken and ids.name_id(peer) != user]
            for name in new:
                agents.rename(db, identity, peer, name)
                publish(db, account, Renamed(peer, name))
            if new and account.is_for_honcho:
                queueing.annotate(db, account.id, "display_name", new[-1], overwrite=False, peer=peer)

    def _report(self, damage: Damage) -> None:
        self.outcome.damaged += 1
        self.outcome.unreadable += damage.records
        if len(self.outcome.damage) < _DAMAGE_LISTED:
            self.outcome.damage.append(damage)

    def _flush(self) -> None:
        drafts, self._batch, self._characters = self._batch, [], 0
        if not drafts:
            return
        with self._throttle.writing() if self._is_writing else self._journal.read() as db:
            destination = self._destinations.refreshed(self._destination)
            verdicts = self._duplicates.judge(db, destination.account_ids(db), drafts)
            new = self._sift(db, destination, drafts, verdicts)
            if self._is_writing and new:
                self._store(db, destination, new, verdicts)
        self._count(destination, new)
        self._on_progress(self.outcome)

    def _sift(self, db: Db, destination: Destination, drafts: list[Draft], verdicts: Verdicts) -> list[Draft]:
        """The drafts to add, each given its account, peer and session."""
        identity, outcome, user = destination.scope.identity, self.outcome, destination.live.identity.user
        is_for_honcho = identity.account.is_for_honcho
        local_ids = {account.id for account in identity.readable if account.kind == "local" and is_for_honcho}
        gone = sessions.forgotten(db, destination.account_ids(db))
        gone.sort(key=lambda session: session.forgotten_at or 0)
        gone_names = {session.name for session in gone}
        gone_until = {name: it.forgotten_at or 0 for it in gone for name in (it.base, it.name)}
        seen = set() if self._is_writing else self._previewed[destination.live.identity.workspace]
        new: list[Draft] = []
        for draft in drafts:
            entry, place, verdict = draft.entry, draft.place, verdicts[draft.entry.public_id]
            if place and place.user_prefix and user:
                place = replace(place, name=with_user(place.name, place.user_prefix, user), user_prefix=None)
            statement = (entry.kind, entry.digest, entry.peer, place, entry.project)
            marks = {hash(entry.public_id), hash(entry.public_id if entry.kind == "message" else statement)}
            is_gone = place and gone and entry.created_at <= gone_until.get(place.name, 0)
            if verdict.fate == "known" or marks & seen:
                outcome.left_out[LeftOut.ALREADY_KNOWN] += 1
                outcome.known_locally += bool(verdict.row and verdict.row.account_id in local_ids)
            elif verdict.fate == "forgotten" or is_gone:
                outcome.left_out[LeftOut.FORGOTTEN] += 1
            elif entry.kind == "pin" and not self._has_room_for_pin(db, destination, new):
                self._report(Damage(draft.file, draft.position, f"the limit is {limits.PINS} pins"))
            else:
                seen |= marks
                entry.account_id, draft.place = identity.account.id, place
                if place:
                    entry.session = live_session(db, identity, destination.prefix, place.name, gone_names)
                if entry.role == "user" and entry.peer == UNNAMED_USER:
                    entry.peer = user or UNNAMED_USER
                new.append(draft)
        return new

    def _has_room_for_pin(self, db: Db, destination: Destination, new: list[Draft]) -> bool:
        previewed = 0 if self._is_writing else len(self.outcome.pins)
        unstored = previewed + sum(draft.entry.kind == "pin" for draft in new)
        return entries.count(db, Within(destination.scope.visibility, ["pin"])) + unstored < limits.PINS

    def _store(self, db: Db, destination: Destination, new: list[Draft], verdicts: Verdicts) -> None:
        scope, identity = destination.scope, destination.scope.identity
        account, added = identity.account, [draft.entry for draft in new]
        used = {draft.entry.session: draft.place for draft in new if draft.place and draft.entry.session}
        own = {entry.session for entry in added if entry.origin == "here"}
        sessions.ensure(
            db, *(it.session_row(account.id, name, pulled=name not in own) for name, it in used.items())
        )
        # So that a session brings its audience and project when only its id is passed.
        for session, place in used.items():
            if places.get(db, identity.home.id, shown := destination.prefix + session) is None:
                places.save(db, identity.home.id, shown, identity.workspace, place)
        entries.add(db, added)

        rows = {name: verdict.row.id for name, verdict in verdicts.items() if verdict.row}
        rows |= {entry.public_id: entry.id for entry in added}
        bulk.link_replies(db, {draft.entry.id: rows[draft.answers] for draft in new if draft.answers in rows})
        exported = [draft.entry for draft in new if draft.is_exported and draft.entry.kind == "message"]
        bulk.note_exported(db, account.id, exported)
        if account.is_for_honcho:
            queueing.enqueue(
                db, [entry for entry in added if entry.origin == "here"], scope.settings, urgent=False
            )
            publishing.pins(db, account, [entry for entry in added if entry.kind == "pin"])
            # The journal that these came from may have delivered them. As `refused`, a look comes first.
            jobs = outbox.of_entries(db, [message.id for message in exported]) if exported else []
            outbox.change(db, jobs, state="refused")

    def _count(self, destination: Destination, new: list[Draft]) -> None:
        outcome, scope = self.outcome, destination.scope
        tokens = sum(budget.tokens_in(draft.entry.content) for draft in new if draft.entry.kind != "pin")
        outcome.tokens += tokens
        if scope.identity.mode == "honcho":
            outcome.tokens_to_upload += tokens
        if new and scope.identity.account.kind == "held":
            outcome.held[str(scope.settings.untrusted_policy)] += len(new)
        if new and destination.live.identity.workspace != self._workspace:
            outcome.elsewhere[destination.live.identity.workspace] += len(new)
        for draft in new:
            entry = draft.entry
            outcome.added[entry.kind] += 1
            outcome.removals.update(draft.removals)
            if entry.kind == "pin":
                outcome.pins.append(entry.content)
            elif entry.kind == "message":
                chat = draft.conversation
                self._conversations.add(f"{chat.host} {chat.id}" if chat else entry.session or "")
        outcome.conversations = len(self._conversations)
