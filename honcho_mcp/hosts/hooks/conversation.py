"""A conversation's current turn, kept in the journal from its prompt until the host says how it ended."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.paths import is_project
from honcho_mcp.hosts.hooks.events import Event, time_limit
from honcho_mcp.journal import accounts, entries, open_turns, recalls
from honcho_mcp.journal.open_turns import OpenTurn
from honcho_mcp.memory import forking, recording
from honcho_mcp.memory.connect import locate, refreshed, with_chat
from honcho_mcp.model import TOOL_LINE, Visibility
from honcho_mcp.scope.caller import Caller, MachineOwner
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.text import ids
from honcho_mcp.text.clean import admit

_ACTIVITY_LINES = 40
_ACTIVITY_WIDTH = 200


class HookConversation:
    def __init__(self, event: Event) -> None:
        self.event = event
        root = next(iter(event.folders), None)
        self.project = root if root and is_project(root, has_files=True) else None
        # Without a root, a project's session is shown with its workspace, so that any server can find it.
        roots = () if self.project else event.folders
        self.caller = Caller(Runtime(), MachineOwner(), client=event.host, roots=roots)
        # Unless the person has said how long Honcho may take.
        self.is_in_a_hurry = "recallSeconds" not in self.caller.settings(*event.folders).sources
        # Stops waiting for Honcho while there is still time to answer from the journal.
        patience = min(self.caller.settings(*event.folders).recall_seconds, time_limit() / 2)
        self.caller.owner.overrides = {"recall_seconds": patience}
        self.settings = self.caller.settings(*event.folders)
        self._key = f"{event.host} {ids.short_hash(event.conversation)}"

    @property
    def records(self) -> bool:
        return self.settings.enabled and self.settings.save_messages

    def where(self, project: str | None = None) -> SessionHints:
        event, project = self.event, project or self.project
        where = SessionHints(
            conversation_id=event.conversation, project=project, direct=True, other_folders=event.folders
        )
        return forking.continued(self.caller, where)

    def add_prompt(self) -> None:
        # Only a prompt needs its patterns compiled.
        from honcho_mcp.text import scaffolding, wishes

        event = self.event
        if wishes.goes_off_record(scaffolding.typed(event.text)):
            self.go_off_record()
            return
        try:
            prompt = admit("prompt", event.text, self.settings).text
        except UserError:
            self.bar_turn()
            raise
        # Also where a project has memory off, so that the host's tool calls must say where they are.
        is_placed = self.records or self.settings != self.caller.settings()
        scope = locate(self.caller, self.where(), is_turn=True) if is_placed else None
        with self._turn() as turn:
            if event.turn in turn.earlier_ids or scope is None or not self.records:
                return
            if scope.is_off_record:
                turn.restart("barred")
                return
            joins = event.is_mid_turn and turn.is_under_way
            if not (joins or event.turn in turn.ids):
                if turn.is_under_way:
                    self._drop_recalls(scope)
                workspace, session = scope.identity.workspace, scope.session
                turn.restart("open", project=self.project, workspace=workspace, session=session)
            if turn.state != "barred":
                turn.ids += [event.turn] if event.turn and event.turn not in turn.ids else []
                known = self._prompts(turn)
                turn.prompts += [prompt] if prompt and known is not None and prompt not in known else []

    def add_activity(self, line: str) -> None:
        # Cut only once it is clean, since half a secret might not be recognised.
        first, *rest = admit("tool call", line, self.settings).text.splitlines() or [""]
        line = f"{TOOL_LINE}{first[:_ACTIVITY_WIDTH]}" + "…" * bool(rest or first[_ACTIVITY_WIDTH:])
        with self._turn() as turn:
            if turn.state == "open" and turn.takes(self.event.turn) and line not in turn.activity:
                turn.activity = [*turn.activity, line][-_ACTIVITY_LINES:]

    def add_reply(self) -> None:
        """Takes a reply or a stop. Cursor sends them apart, and a reply may come after the stop."""
        problem = None
        try:
            reply = admit("reply", self.event.text, self.settings).text
        except UserError:
            reply, problem = "", UserError("The reply is over the limit of 1 MB, and was left out.")
        scope = self._scope_of_turn()
        with self._turn() as turn:
            if scope is None or not turn.takes(self.event.turn):
                return
            is_new = bool(reply) and ids.short_hash(reply) not in turn.seen
            if is_new:
                turn.seen.append(ids.short_hash(reply))
                turn.replies.append(reply)
            if is_new if turn.state == "finished" else self.event.kind == "stop":
                self._record(scope, turn)
        if problem:
            raise problem

    def drop_turn(self) -> None:
        with self._turn() as turn:
            is_stale = self.event.kind == "abort" and self.event.turn in turn.earlier_ids
            is_cut_short = turn.is_under_way and not is_stale
            if not is_stale:
                turn.restart("dropped")
        if is_cut_short:
            self._drop_recalls(locate(self.caller, self.where(), is_turn=True))

    def _drop_recalls(self, scope: Scope) -> None:
        """Those of a turn that will not be saved, or the next one would be shown with them."""
        with self.caller.journal.write(scope.owner) as db:
            recalls.drop_unattached(db, scope.identity.account_ids, scope.chat.mark if scope.chat else None)

    def bar_turn(self) -> None:
        with self._turn() as turn:
            turn.restart("barred")

    def go_off_record(self) -> Scope | None:
        """Returns the scope if a waiting prompt was dropped, whose traces must go too."""
        if not self.settings.enabled:
            return None
        scope = locate(self.caller, self.where(), is_turn=True)
        with self.caller.journal.write(scope.owner) as db, self._turn() as turn:
            with_chat(db, refreshed(db, scope), off_record=True)
            self._drop_recalls(scope)
            had_prompt = bool(turn.prompts)
            turn.restart("barred")
        return scope if had_prompt else None

    def open_prompt(self) -> str:
        with self._turn() as turn:
            return "\n".join(turn.prompts) if turn.state == "open" else ""

    def _scope_of_turn(self) -> Scope | None:
        """Where the turn began, if it may be recorded. Found before the write lock, as it may run git."""
        with self.caller.journal.read() as db:
            home = accounts.home(db, self.caller.owner.name)
            stored = home and open_turns.get(db, home.id, self._key)
        if not (stored and self.records):
            return None
        return locate(self.caller, self.where(stored.project), is_turn=True)

    def _record(self, scope: Scope, turn: OpenTurn) -> None:
        if (prompts := self._prompts(turn)) is None or scope.is_off or scope.is_off_record:
            turn.restart("dropped")
            return
        replies = ["\n".join(turn.activity)] * bool(turn.activity) + turn.replies
        # Under one id, the prompt is stored once and each reply is tied to it.
        message_id = next(iter(turn.ids), uuid.uuid4().hex if len(replies) > 1 else None)
        *earlier, prompt = prompts or [""]
        exchanges = [(text, "") for text in earlier] + [(prompt, reply) for reply in replies or [""]]
        for said, reply in filter(any, exchanges):
            exchange = recording.Turn(said, reply, message_id=message_id)
            receipt = recording.save(recording.cleaned(scope, exchange))
            for entry in receipt.stored + receipt.repeated:
                if turn.ids and (entry.kind, entry.role) == ("message", "user"):
                    turn.recorded_prompt = entry.public_id
        turn.prompts, turn.activity, turn.replies, turn.state = [], [], [], "finished"

    def _prompts(self, turn: OpenTurn) -> list[str] | None:
        """What a reply answers. None if that has been forgotten, and a late reply must go with it."""
        if turn.prompts or turn.recorded_prompt is None:
            return turn.prompts
        with self.caller.journal.read() as db:
            every = [account.id for account in accounts.of_owner(db, self.caller.owner.name)]
            found = entries.by_ids(db, Visibility.whole(every), [turn.recorded_prompt])
        return [entry.content for entry in found[:1] if entry.forgotten_at is None] or None

    @contextmanager
    def _turn(self) -> Iterator[OpenTurn]:
        """The turn as stored, saved again afterwards. Where nothing may be recorded it is always dropped."""
        journal, owner = self.caller.journal, self.caller.owner
        with journal.write(owner.name) as db:
            home = accounts.ensure_home(db, owner.name).id
            stored = open_turns.get(db, home, self._key)
            turn = stored if stored and self.records else OpenTurn()
            yield turn
            open_turns.save(db, home, self._key, turn if self.records else OpenTurn())
            if self.event.kind in ("start", "end"):
                open_turns.drop_expired(db, home)
