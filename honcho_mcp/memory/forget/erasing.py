"""Erases messages, facts, sessions or the workspace, here and as far as Honcho allows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from honcho_mcp.config.errors import Reason, Refusal, UserError
from honcho_mcp.journal import accounts, entries, erasure, open_turns, outbox, sessions
from honcho_mcp.journal.accounts import Account, Bindings
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.memory import facts
from honcho_mcp.memory.connect import connect, refreshed
from honcho_mcp.memory.forget import rebuilding, targets, workspace_erasure
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.memory.forget.workspace_erasure import of_workspace
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.scope import placing
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import is_userless
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import gather
from honcho_mcp.scope.session_names import SessionHints, infer_place
from honcho_mcp.sync import queueing, scrubbing
from honcho_mcp.sync.changes import derived_facts, publishing
from honcho_mcp.sync.changes.records import ForgotSession, publish
from honcho_mcp.sync.sender import flush


@dataclass(frozen=True)
class Forgotten:
    scope: Scope
    # Whether Honcho has deleted it yet. None if no deletion is queued for it.
    is_done_in_honcho: bool | None = field(default=None, kw_only=True)
    is_scrubbed: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class ForgottenMessages(Forgotten):
    count: int
    # How many more were the request to forget, and its replies.
    asking: int
    facts: int
    # The sessions in which Honcho has one of them, or may have.
    kept_in: list[str]
    is_surely_kept: bool
    has_facts_in_honcho: bool
    is_in_another_workspace: bool
    # The person has accepted what rebuilding those sessions costs.
    is_rebuild_chosen: bool = False
    costs: rebuilding.Costs = field(default_factory=dict)


@dataclass(frozen=True)
class ForgottenSession(Forgotten):
    name: str
    messages: int
    facts: int
    successor: str


@dataclass(frozen=True)
class ForgottenFacts(Forgotten):
    public_ids: list[str]


@dataclass(frozen=True)
class ForgottenWorkspace(Forgotten):
    is_queued: bool
    was_sent: bool


def erase(db: Db, target: ForgetTarget, *, rebuild: bool = False) -> list[Forgotten]:
    """Pass what it returns to `finished`, once the transaction is committed."""
    scope = target.scope
    scrubbing.want(db, scope.identity.home)
    names = [whole.dialogue.session for whole in target.wholes if whole.dialogue.chat is None]
    gone = [_erase_session(db, _where_it_is(db, scope, session=name), name) for name in names]

    of_chats = [entry for whole in target.wholes for entry in whole.entries]
    each_once = {entry.id: entry for entry in target.entries + of_chats + target.asking}
    doomed = [entry for entry in each_once.values() if entry.session not in names]
    # A fact that is named by itself goes wherever it was saved.
    alone = [
        it for it in target.entries if it.kind == "fact" and it.reply_to not in each_once and it in doomed
    ]
    # Before the messages, whose sessions' derived facts are then withheld.
    of_facts = _where_it_is(db, scope, alone)
    for fact in alone:
        facts.delete(db, of_facts, fact)
    if rest := [entry for entry in doomed if entry not in alone]:
        gone.append(_erase_messages(db, _where_it_is(db, scope, rest), rest, target.asking, rebuild))
    if alone:
        gone.append(ForgottenFacts(of_facts, [fact.public_id for fact in alone]))
    return gone


async def erase_session(scope: Scope, name: str) -> Forgotten:
    def write(db: Db) -> Forgotten:
        scrubbing.want(db, scope.identity.home)
        return _erase_session(db, _where_it_is(db, scope, session=name), name)

    return (await finished([await scope.write(write)]))[0]


async def finished(gone: Sequence[Forgotten]) -> list[Forgotten]:
    """Waits a little for the deletions that are queued for Honcho, and scrubs the journal."""
    if not gone:
        return []
    gone = [await _with_costs(each) for each in gone]
    outcomes = await gather(*map(_is_done_in_honcho, gone))
    is_scrubbed = await scrubbing.finish(gone[0].scope.caller, gone[0].scope.identity.home)
    pairs = zip(gone, outcomes, strict=True)
    return [replace(each, is_done_in_honcho=is_done, is_scrubbed=is_scrubbed) for each, is_done in pairs]


async def _with_costs(gone: Forgotten) -> Forgotten:
    if not (isinstance(gone, ForgottenMessages) and gone.scope.identity.account.is_for_honcho):
        return gone
    if gone.is_rebuild_chosen:
        return replace(gone, costs=dict.fromkeys(gone.kept_in))
    return replace(gone, costs=await rebuilding.costs(gone.scope, gone.kept_in))


async def _is_done_in_honcho(gone: Forgotten) -> bool | None:
    scope, runtime = gone.scope, gone.scope.caller.runtime
    seconds = runtime.timings.forget_wait if scope.identity.link else 0
    match gone:
        case ForgottenWorkspace(is_queued=True):
            lane, seconds = queueing.SETUP_LANE, 10 * seconds
        case ForgottenSession() if scope.identity.account.is_for_honcho:
            lane = gone.name
        case ForgottenFacts() if scope.identity.account.is_for_honcho:
            lane = queueing.FACTS_LANE
        case _:
            return None
    return await flush(runtime, seconds, owner=scope.owner, lane=lane)


def _where_it_is(db: Db, scope: Scope, doomed: Sequence[Entry] = (), session: str | None = None) -> Scope:
    """What reached Honcho without a user's name must not wait for one to be forgotten there."""
    scope = replace(scope, identity=scope.identity.unheld)
    for account in filter(is_userless, scope.identity.readable):
        has_session = session and sessions.named(db, [account.id], session)
        if has_session or any(entry.account_id == account.id for entry in doomed):
            return replace(scope, identity=replace(scope.identity, account=account))
    return scope


async def forget_workspace(caller: Caller, where: SessionHints, typed_name: str) -> Forgotten:
    """Only for the person, who has typed its name."""
    scope = await connect(caller, where, touches_memory=False)
    if typed_name != scope.identity.workspace:
        raise UserError(f"Nothing was forgotten: the workspace in use is {scope.identity.workspace}.")
    is_queued, was_sent = await scope.write(lambda db: _erase_workspace(db, scope))
    return (await finished([ForgottenWorkspace(scope, is_queued, was_sent)]))[0]


def _erase_workspace(db: Db, scope: Scope) -> tuple[bool, bool]:
    """Whether its deletion in Honcho is queued, and whether an account of Honcho's was erased."""
    scope = refreshed(db, scope)
    scope = replace(scope, identity=scope.identity.unheld)
    identity, erased = scope.identity, Bindings.of_owner(db, scope.owner).erased
    # An account of an erased store holds only the job that deletes it.
    doomed = [each for each in of_workspace(db, scope) if each.kind != "honcho" or each.store not in erased]
    is_in_honcho = any(account.kind == "honcho" for account in doomed)
    if identity.mode == "honcho" and identity.binding is None and is_in_honcho:
        raise Refusal(Reason.WORKSPACE_UNCONFIRMED, scope=scope)

    in_flight = any(tally.state == "sent" for tally in outbox.tallies(db, [each.id for each in doomed]))
    workspace_erasure.erase(db, scope, doomed)
    scrubbing.want(db, identity.home, whole=True)
    if (binding := identity.binding) and binding.store and not identity.erasing:
        accounts.set_state(db, identity.home.id, erased_stores=[*erased, binding.store])
        wanted = Account(scope.owner, "honcho", binding.url, binding.workspace, binding.store)
        emptied = accounts.ensure(db, wanted)
        queueing.add_job(db, emptied.id, queueing.SETUP_LANE, "delete_workspace", in_flight=in_flight)
    return bool(binding and binding.store), is_in_honcho


def _erase_messages(
    db: Db, scope: Scope, doomed: list[Entry], asking: Sequence[Entry], rebuild: bool
) -> Forgotten:
    messages = [entry for entry in doomed if entry.kind == "message"]
    every = {message.public_id for message in messages}
    asked = every.intersection(entry.public_id for entry in asking)
    ours = {account.id for account in of_workspace(db, scope)}
    others = targets.copies_elsewhere(db, scope.owner, messages)
    messages += [copy for copy in others if copy.account_id in ours]
    fates = [(message, targets.in_honcho(db, scope.owner, message)) for message in messages]

    saved = [entry for entry in doomed if entry.kind == "fact"]
    for fact in saved:
        facts.delete(db, scope, fact, with_copies=False)
    jobs = erasure.erase(db, scope.identity.home, messages)
    sent = [message for message, fate in fates if fate != "no"]
    for account in accounts.of_owner(db, scope.owner):
        publishing.forgot_messages(db, account, [it for it in sent if it.account_id == account.id], jobs)

    kept = {(message.account_id, message.session or "") for message, fate in fates if fate != "no"}
    owned = {account.id: account for account in accounts.of_owner(db, scope.owner)}
    for account_id, session in kept:
        sessions.ensure(db, infer_place(session).session_row(account_id, session))
        derived_facts.withhold(db, owned[account_id], session)
    is_in_flight = any(job.state == "sent" for job in jobs)
    rebuilding.queue(db, scope, kept, chosen=rebuild, is_in_flight=is_in_flight)
    return ForgottenMessages(
        scope,
        len(every - asked),
        len(asked),
        len(saved),
        kept_in=sorted({session for _, session in kept}),
        is_surely_kept=any(fate == "yes" for _, fate in fates),
        has_facts_in_honcho=bool(saved) and scope.identity.account.is_for_honcho,
        is_in_another_workspace=any(copy.account_id not in ours for copy in others),
        is_rebuild_chosen=rebuild,
    )


def _erase_session(db: Db, scope: Scope, name: str) -> Forgotten:
    identity = scope.identity
    pages = entries.each(db, Within(Visibility.whole(identity.account_ids), sessions=[name]))
    doomed = [entry for page in pages for entry in page]
    saved = [entry for entry in doomed if entry.kind == "fact"]
    for fact in saved:
        facts.delete(db, scope, fact, with_copies=False)
    jobs = erasure.erase(db, identity.home, [entry for entry in doomed if entry.kind == "message"])
    open_turns.forget(db, identity.home.id, identity.workspace, name)

    in_honcho = identity.account.is_for_honcho
    known = sessions.named(db, identity.account_ids, name)
    row = replace(known[0], joined=None) if known else infer_place(name).session_row(0, name)
    sessions.ensure(db, replace(row, account_id=identity.account.id))
    for account_id in identity.account_ids:
        purging = in_honcho and account_id == identity.account.id
        sessions.change(db, account_id, name, forgotten_at=current_time(db), purging=purging)
    # Another machine's clock may be ahead of ours.
    until = max([current_time(db), *(entry.created_at for entry in doomed)])
    publish(db, identity.account, ForgotSession(name, until))
    publishing.unlink(db, identity.account, saved)
    if in_honcho:
        in_flight = any(job.state == "sent" for job in jobs)
        queueing.add_job(db, identity.account.id, name, "delete_session", in_flight=in_flight, until=until)

    successor = placing.live_session(db, identity, scope.prefix, name, {name, *scope.visibility.forgotten})
    return ForgottenSession(scope, name, len(doomed) - len(saved), len(saved), successor)
