"""Forgets a message, a session, a fact or the workspace, here and as far as Honcho allows."""

import hmac
import secrets
from dataclasses import dataclass, replace

from honcho_mcp.config.errors import UserError
from honcho_mcp.journal import accounts, entries, erasure, outbox, sessions
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.sessions import Session
from honcho_mcp.journal.statements import Db, current_time
from honcho_mcp.memory import facts, open_turns
from honcho_mcp.memory.connect import connect, refreshed
from honcho_mcp.memory.forget import copies, targets, workspace_erasure
from honcho_mcp.memory.forget.targets import ForgetTarget
from honcho_mcp.memory.forget.workspace_accounts import of_workspace
from honcho_mcp.model import Entry, Visibility, Within
from honcho_mcp.results import lines
from honcho_mcp.scope import placing
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import is_userless
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints, infer_place
from honcho_mcp.scope.stores import Bindings
from honcho_mcp.sync import queueing, scrubbing
from honcho_mcp.sync.sender import flush


@dataclass(frozen=True)
class Preview:
    target: ForgetTarget
    # What would go, for a person or a model to read.
    text: str
    token: str


async def preview(caller: Caller, where: SessionHints, identifier: str) -> Preview:
    """For a message or a session. Forgets nothing."""
    target = await targets.find(caller, where, identifier)
    return Preview(target, targets.describe(target), await in_thread(_token, target))


async def forget(caller: Caller, where: SessionHints, identifier: str, token: str) -> str:
    """`token` is the preview's. Returns what went and what remains."""
    target = await targets.find(caller, where, identifier)
    if not hmac.compare_digest(token.strip().encode(), (await in_thread(_token, target)).encode()):
        raise UserError(
            "Nothing was forgotten: `confirm` is not this id's token. Call without it to get that."
        )
    return await erase(target)


async def erase(target: ForgetTarget) -> str:
    scope = await in_thread(_where_it_is, target)
    target = replace(target, scope=scope)

    def write() -> str:
        with scope.journal.write(scope.owner) as db:
            scrubbing.want(db, scope.identity.home)
            return (
                _erase_session(db, scope, target.session) if target.session else _erase_messages(db, target)
            )

    said = await in_thread(write)
    if target.session and scope.identity.account.is_for_honcho:
        is_done = await _settled(scope, target.session)
        said += (
            " Honcho has deleted it."
            if is_done
            else " Its deletion in Honcho is under way, and it stays hidden until then."
        )
        said += " Honcho keeps the user's peer card, and facts that are tied to no session."
    elif target.session:
        said += " Facts that were saved in another session, or in none, remain."
    return lines.sentences(said, lines.traces(await scrubbing.finish(scope.caller, scope.identity.home)))


def _where_it_is(target: ForgetTarget) -> Scope:
    """What reached Honcho without a user's name must not wait for one to be forgotten there."""
    scope = replace(target.scope, identity=target.scope.identity.unheld)
    for account in filter(is_userless, scope.identity.readable):
        with scope.journal.read() as db:
            has_session = target.session and sessions.named(db, [account.id], target.session)
        if has_session or any(entry.account_id == account.id for entry in target.entries):
            return replace(scope, identity=replace(scope.identity, account=account))
    return scope


async def delete_fact(caller: Caller, where: SessionHints, identifier: str) -> str:
    scope, fact = await facts.find(caller, where, identifier)
    if fact is None:
        unknown = "Nothing deleted: no fact here has that id. honcho_list_conclusions gives the ids."
        raise UserError(lines.with_cautions(scope, unknown, lines.reader_of(scope.caller)))
    if fact.kind != "fact":
        tool = "honcho_forget" if fact.kind == "message" else "honcho_pin"
        raise UserError(f"Nothing deleted: that id is a {fact.kind}'s, not a fact's. Call {tool} with it.")
    scope = replace(scope, identity=scope.identity.unheld)

    def write() -> None:
        with scope.journal.write(scope.owner) as db:
            facts.delete(db, scope, fact)
            scrubbing.want(db, scope.identity.home)

    await in_thread(write)
    said = f"Deleted [{fact.public_id}]"
    if scope.identity.account.is_for_honcho:
        is_done = await _settled(scope, queueing.FACTS_LANE)
        said += ", here and in Honcho" if is_done else " here; its deletion in Honcho is queued"
    return lines.sentences(
        f"{said}. If a message says the same, that needs honcho_forget.",
        lines.traces(await scrubbing.finish(scope.caller, scope.identity.home)),
    )


async def forget_workspace(caller: Caller, where: SessionHints, typed_name: str) -> str:
    """Only for the person, who has typed its name."""
    scope = await connect(caller, where, touches_memory=False)
    if typed_name != scope.identity.workspace:
        raise UserError(f"Nothing was forgotten: the workspace in use is {scope.identity.workspace}.")
    is_queued, is_in_honcho = await in_thread(_erase_workspace, scope)

    said = f"Forgot the workspace {scope.identity.workspace}."
    if is_queued:
        is_done = await _settled(scope, queueing.SETUP_LANE, patience=10)
        said += (
            " Honcho is purging it."
            if is_done
            else " Its deletion in Honcho is queued: run `honcho-mcp sync`."
        )
    elif is_in_honcho:
        said += (
            " This is local mode, so Honcho still has all that was sent to it, hidden messages included."
            " To delete that too, run this again with Honcho in use."
        )
    elif scope.identity.mode == "honcho" and scope.identity.binding is None:
        said += " Honcho could not be asked, so nothing was deleted there. Nothing had been sent from here."
    return lines.sentences(said, lines.traces(await scrubbing.finish(scope.caller, scope.identity.home)))


def _erase_workspace(scope: Scope) -> tuple[bool, bool]:
    """Whether its deletion in Honcho is queued, and whether an account of Honcho's was erased."""
    with scope.journal.write(scope.owner) as db:
        scope = refreshed(scope)
        scope = replace(scope, identity=scope.identity.unheld)
        identity, erased = scope.identity, Bindings.of_owner(db, scope.owner).erased
        # An account of an erased store holds only the job that deletes it.
        found = of_workspace(db, scope)
        doomed = [each for each in found if each.kind != "honcho" or each.store not in erased]
        is_in_honcho = any(account.kind == "honcho" for account in doomed)
        if identity.mode == "honcho" and identity.binding is None and is_in_honcho:
            why = lines.cautions(scope, lines.reader_of(scope.caller)) or [
                "Honcho has not said which workspace this is."
            ]
            raise UserError(f"Nothing was forgotten. {why[-1]}")

        in_flight = any(tally.state == "sent" for tally in outbox.tallies(db, [each.id for each in doomed]))
        workspace_erasure.erase(db, scope, doomed)
        scrubbing.want(db, identity.home, whole=True)
        if (binding := identity.binding) and binding.store and not identity.erasing:
            bindings = Bindings.of_owner(db, scope.owner)
            bindings.erased.append(binding.store)
            bindings.save(db, identity.home.id)
            wanted = Account(scope.owner, "honcho", binding.url, binding.workspace, binding.store)
            emptied = accounts.ensure(db, wanted)
            queueing.add_job(db, emptied.id, queueing.SETUP_LANE, "delete_workspace", in_flight=in_flight)
        return bool(binding and binding.store), is_in_honcho


def _erase_messages(db: Db, target: ForgetTarget) -> str:
    scope = target.scope
    messages = [entry for entry in target.entries if entry.kind == "message"]
    said = [f"Forgot {lines.counted(len({message.public_id for message in messages}), 'message')}."]
    ours = {account.id for account in of_workspace(db, scope)}
    others = copies.in_other_accounts(db, scope.owner, messages)
    messages += [copy for copy in others if copy.account_id in ours]
    fates = [(message, copies.in_honcho(db, scope.owner, message)) for message in messages]

    saved = [entry for entry in target.entries if entry.kind == "fact"]
    for fact in saved:
        facts.delete(db, scope, fact, with_twins=False)
    erasure.erase(db, scope.identity.home, messages)

    if remaining := [message for message, fate in fates if fate != "no"]:
        for account_id, session in {(message.account_id, message.session or "") for message in remaining}:
            sessions.ensure(db, infer_place(session).session_row(account_id, session))
            sessions.change(db, account_id, session, hides_messages=True)
        said.append(_what_honcho_keeps(scope, remaining, is_sure=any(fate == "yes" for _, fate in fates)))
    if saved and scope.identity.account.is_for_honcho:
        said.append("The deletion in Honcho of the facts taken from it is queued.")
    if any(copy.account_id not in ours for copy in others):
        said.append("Another workspace has a copy, which remains.")
    if len(said) == 1:
        said.append("No copy remains. If a fact says the same, that needs honcho_delete_conclusion.")
    return " ".join(said)


def _what_honcho_keeps(scope: Scope, messages: list[Entry], *, is_sure: bool) -> str:
    holders = " and ".join(sorted({message.session or "" for message in messages}))
    doubt = "" if is_sure else "It came from an export or was being sent, so Honcho may have it. "
    return (
        f"{doubt}Honcho cannot delete a single message: it is hidden here, but "
        f"{'remains' if is_sure else 'would remain'} there, and Honcho's facts and answers may draw on it, "
        f"until its session {holders} is forgotten{' with Honcho in use' * (scope.identity.mode == 'local')}."
    )


def _erase_session(db: Db, scope: Scope, name: str) -> str:
    identity = scope.identity
    pages = entries.each(db, Within(Visibility.whole(identity.account_ids), sessions=[name]))
    doomed: list[Entry] = [entry for page in pages for entry in page]
    saved = [entry for entry in doomed if entry.kind == "fact"]
    for fact in saved:
        facts.delete(db, scope, fact, with_twins=False)
    jobs = erasure.erase(db, identity.home, [entry for entry in doomed if entry.kind == "message"])
    open_turns.forget(db, identity.home, identity.workspace, name)

    in_honcho = identity.account.is_for_honcho
    known: list[Session] = sessions.named(db, identity.account_ids, name)
    row = replace(known[0], joined=None) if known else infer_place(name).session_row(0, name)
    sessions.ensure(db, replace(row, account_id=identity.account.id))
    for account_id in identity.account_ids:
        purging = in_honcho and account_id == identity.account.id
        sessions.change(db, account_id, name, forgotten_at=current_time(db), purging=purging)
    if in_honcho:
        in_flight = any(job.state == "sent" for job in jobs)
        queueing.add_job(db, identity.account.id, name, "delete_session", in_flight=in_flight)

    successor = placing.live_session(db, identity, scope.prefix, name, {name, *scope.visibility.forgotten})
    counts = f"{lines.counted(len(doomed) - len(saved), 'message')} and {lines.counted(len(saved), 'fact')}"
    return f"Forgot the session {name}: {counts} erased here. Its later turns go to {successor}."


async def _settled(scope: Scope, lane: str, *, patience: int = 1) -> bool:
    runtime = scope.caller.runtime
    seconds = patience * runtime.timings.forget_wait if scope.identity.link else 0
    return await flush(runtime, seconds, owner=scope.owner, lane=lane)


def _token(target: ForgetTarget) -> str:
    """Keyed, so that nobody has it who has not been shown the preview."""
    scope = target.scope
    with scope.journal.write(scope.owner) as db:
        if (secret := accounts.state(db, scope.identity.home.id).confirmation_secret) is None:
            secret = secrets.token_hex(16)
            accounts.set_state(db, scope.identity.home.id, confirmation_secret=secret)
    subject = f"{scope.identity.workspace} {target.session or target.entries[0].public_id}"
    return "ok-" + hmac.new(secret.encode(), subject.encode(), "sha256").hexdigest()[:10]
