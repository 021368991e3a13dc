"""`import` and `export`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio
import click

from honcho_mcp.cli.backlog import copy_progress
from honcho_mcp.cli.common import connected, json_option, person, printable, project_option, report, run, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.files import write_atomic
from honcho_mcp.hosts.history.excluding import Exclusions
from honcho_mcp.hosts.history.finding import find
from honcho_mcp.hosts.history.reading import History
from honcho_mcp.journal import accounts, outbox
from honcho_mcp.journal.integrity.damage import REPAIR
from honcho_mcp.memory import exporting, pulling
from honcho_mcp.memory.connect import connect, locate
from honcho_mcp.memory.exporting import select
from honcho_mcp.memory.importing import importer
from honcho_mcp.memory.importing.importer import Outcome
from honcho_mcp.memory.importing.records import LeftOut
from honcho_mcp.model import Removal
from honcho_mcp.results import lines
from honcho_mcp.results.refusals import explain
from honcho_mcp.results.transfer import describe_import, markdown
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.sender import flush

# The command waits for Honcho for as long as some of the backlog arrives this often.
_PATIENCE_SECONDS = 10

_COPY_SECONDS = 180


@click.command("import")
@click.argument("sources", metavar="PATH...", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Import. Without it, only show what would be.")
@click.option("--local", is_flag=True, help="Make it searchable here, and upload nothing.")
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out a project's folder, a file, or chats by id or title. Repeatable.",
)
@click.option(
    "--include-do-not-remember", is_flag=True, help="Also chats marked temporary or not to be remembered."
)
@click.option(
    "--include-automated", is_flag=True, help="Also sessions that a program ran through a host's SDK."
)
@click.option("--include-copies", is_flag=True, help="Also what Codex copied from another host.")
@project_option
@json_option
def import_history(
    sources: tuple[str, ...],
    yes: bool,
    local: bool,
    exclude: tuple[str, ...],
    include_do_not_remember: bool,
    include_automated: bool,
    include_copies: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Import chat history.

    PATH is a ChatGPT or claude.ai export (its zips, or their JSON), a Claude Code, Codex or Pi transcript,
    an OpenCode or Kilo database, JSON Lines from `honcho-mcp export`, or a folder of these. In its place,
    claude-code, codex, pi, opencode or kilo finds that host's history.

    Running it again adds only what is new.
    """
    found, exclusions = list(map(find, sources)), Exclusions(exclude)
    wishes = {
        LeftOut.DO_NOT_REMEMBER: include_do_not_remember,
        LeftOut.AUTOMATED: include_automated,
        LeftOut.COPIED: include_copies,
    }
    included = frozenset(reason for reason, is_wanted in wishes.items() if is_wanted)
    history = History([file for each in found for file in each.files], included)
    caller = person(project)
    scope = locate(caller, SessionHints(), touches_memory=False)
    if scope.identity.link and not local:
        # Which store the credential yields decides what is known already.
        scope = connected(project)

    with _progress("Importing" if yes else "Reading", history.size) as show:
        outcome = importer.import_items(
            caller,
            exclusions.apply(history),
            write=yes,
            local=local,
            on_progress=lambda _: show(history.position),
        )
    if yes and outcome.erased:
        run(lambda caller: scrubbing.finish(caller, scope.identity.home), project)
    caller.journal.close()
    is_for_honcho = scope.identity.mode == "honcho" and not local
    waiting = run(lambda caller: _upload(caller, scope), project) if yes and is_for_honcho else 0

    for damage in outcome.damage:
        place = ", ".join(filter(None, (damage.file, damage.position)))
        warn(f"Skipped {place}: {explain(damage.problem, 'terminal')}")
    for name, file in outcome.unknown_in.items():
        warn(f"Skipped records of the unknown type {name}, first in {file}.")
    for pattern in exclusions.unmatched:
        warn(f"--exclude {pattern!r} matched nothing.")
    others = history.others + sum(each.others for each in found)
    said = describe_import(
        outcome, imported=yes, is_for_honcho=is_for_honcho, waiting=waiting, other_files=others
    )
    report(_as_data(outcome, yes, waiting, others), "\n".join(said), as_json)
    understood = outcome.taken + outcome.left_out.total() - outcome.left_out[LeftOut.BOOKKEEPING]
    if (outcome.damaged or outcome.not_understood) and not understood:
        raise UserError("Nothing could be read.")


@click.command()
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "markdown"]), default="jsonl", show_default=True
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@project_option
def export(form: str, output: Path | None, project: str | None) -> None:
    """Write out all your messages, facts and pins. `import` reads the JSON Lines back.

    With --project, only those of that project's workspace.
    """
    caller = person(project)
    with exporting.readable_journal(caller.runtime) as loss:
        scope = _own_scope(caller)
        if not loss:
            scope = _with_copy(scope)
        selection = select(scope, everywhere=project is None, any_store=bool(loss and loss.lacks_bindings))
        lost = loss.count(selection.account_ids) if loss else 0
        if output and lost != 0 and output.is_file():
            # The earlier export may have what is lost.
            output = output.with_name(f"{output.stem}.partial{output.suffix}")
        pieces = exporting.json_lines(scope, selection)
        if form == "markdown":
            pieces = map(printable, markdown(scope, exporting.in_reading_order(scope, selection)))
        encoded = (piece.encode() for piece in pieces)
        if output:
            _save(output, encoded)
        else:
            sys.stdout.buffer.writelines(encoded)
            sys.stdout.buffer.flush()
    for workspace, count in selection.left_out.items():
        whose = "They belong to another sign-in or user: export them with that credential and name."
        warn(f"Not included: {count:,} of workspace {workspace}. {whose}")
    if loss:
        missing = "an unknown number" if lost is None else f"{lost:,}"
        said = f"The journal is damaged. Messages, facts and pins that could not be read: {missing}."
        said += f" All others are in {output}." if output else " All others were exported."
        warn(f"{said} {REPAIR}")
        if lost != 0:
            raise SystemExit(1)


def _with_copy(scope: Scope) -> Scope:
    """Makes the first copy of Honcho, without which an export would lack what others wrote."""
    caller = scope.caller
    with scope.journal.read() as db:
        if not (scope.identity.link and scope.identity.user) or pulling.copy_of(db, scope).caught_up:
            return scope

    async def pull() -> bool:
        async with caller.runtime.running():
            with copy_progress() as show:
                return await pulling.pull(caller, _COPY_SECONDS, show=show)

    if not anyio.run(pull):
        warn("Part of what Honcho holds is not included. Run `honcho-mcp sync`, and then export again.")
    return locate(caller, SessionHints(), touches_memory=False)


def _own_scope(caller: Caller) -> Scope:
    """Asks Honcho only if it is not known which store the credential yields."""

    async def ask() -> Scope:
        async with caller.runtime.running():
            return await connect(caller, SessionHints(), touches_memory=False)

    scope = locate(caller, SessionHints(), touches_memory=False)
    return anyio.run(ask) if scope.identity.link and scope.identity.account.kind == "pending" else scope


def _save(path: Path, pieces: Iterator[bytes]) -> None:
    """Private from the start, and an earlier export stays whole until this one is."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not an ordinary file. Leave out --output to write to stdout.")
    try:
        # A mistyped folder is an error, and is not made.
        path.resolve().parent.stat()
        write_atomic(path, pieces)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def _progress(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    with click.progressbar(length=total, label=doing, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda done: bar.update(done - bar.pos)


async def _upload(caller: Caller, scope: Scope) -> int:
    """Returns how many entries still wait."""

    def waiting() -> int:
        with caller.journal.read() as db:
            owned = accounts.of_owner(db, scope.owner)
            count = sum(tally.entries for tally in outbox.tallies(db, [account.id for account in owned]))
            # The sender may just have moved them to an account that was not listed.
            return count if owned == accounts.of_owner(db, scope.owner) else waiting()

    left = total = await in_thread(waiting)
    idle, can_send = 0, scope.identity.link and scope.identity.user and not scope.failure
    with _progress("Uploading", total) as show:
        while left and can_send and idle < _PATIENCE_SECONDS:
            is_done = await flush(caller.runtime, 1)
            before, left = left, await in_thread(waiting)
            show(total - left)
            if is_done:
                break
            idle = 0 if left < before else idle + 1
    return left


def _as_data(outcome: Outcome, imported: bool, waiting: int, other_files: int) -> dict[str, object]:
    return {
        "imported": imported,
        "conversations": outcome.conversations,
        "messages": outcome.added["message"],
        "facts": outcome.added["fact"],
        "pins": outcome.added["pin"],
        "tokens": outcome.tokens,
        "tokens_to_upload": outcome.tokens_to_upload,
        "redactions": outcome.removals[Removal.SECRET],
        "removed": lines.removal_rows(outcome.removals).get("removed"),
        "already_known": outcome.left_out[LeftOut.ALREADY_KNOWN],
        "forgotten": outcome.left_out[LeftOut.FORGOTTEN],
        "tombstones": outcome.tombstones,
        "erased": outcome.erased,
        "memory_off": outcome.left_out[LeftOut.MEMORY_OFF],
        "held": outcome.held.total(),
        "other_workspaces": dict(outcome.elsewhere),
        "waiting": waiting,
        "records": {
            "total": outcome.records,
            "imported": outcome.taken,
            "left_out": outcome.left_out.total(),
            "not_understood": outcome.not_understood,
        },
        "left_out": {it.value: outcome.left_out[it] for it in LeftOut if outcome.left_out[it]},
        "unknown_types": dict(outcome.unknown_types),
        "other_files": other_files,
        "damaged": outcome.damaged,
        "damage": [vars(each) | {"problem": explain(each.problem, "terminal")} for each in outcome.damage],
    }
