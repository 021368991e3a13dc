"""`honcho-mcp search`, `remember`, `pin` and `recall`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

import click

from honcho_mcp.cli.common import json_option, person, project_option, report, run, session_option, warn
from honcho_mcp.memory import facts, pins, searching
from honcho_mcp.memory.context.recall import last_recall
from honcho_mcp.memory.exporting import essentials
from honcho_mcp.memory.searching import Search
from honcho_mcp.model import Role
from honcho_mcp.results import entry_lines, lines
from honcho_mcp.results.changes import describe
from honcho_mcp.results.facts import remembered
from honcho_mcp.results.lookups import doubts, pin_list
from honcho_mcp.results.readiness import next_step
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.search import indexing
from honcho_mcp.search.readiness import readiness


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=int, default=searching.DEFAULT_HITS, show_default=True, help="At most 100.")
@click.option("--after", metavar="DATE", help="From this day on.")
@click.option("--before", metavar="DATE", help="Up to, but without, this day.")
@click.option("--facts", "only_facts", is_flag=True, help="Only facts.")
@click.option("--role", type=click.Choice(get_args(Role)), help="Only what you, an agent or a guest said.")
@click.option("--session", help="Only this session, or the chat with this handle.")
@click.option("--only-project", is_flag=True, help="Only the sessions of --project, or of this folder.")
@project_option
@json_option
def search(
    words: tuple[str, ...], session: str | None, project: str | None, as_json: bool, **asked: Any
) -> None:
    """Search messages and facts, by keywords or with a whole question."""
    question = Search(
        " ".join(words), only_session=bool(session), only_chat=True, whole_text=as_json, **asked
    )
    where = SessionHints(session, project=(project or str(Path.cwd())) if question.only_project else None)

    async def work(caller: Caller) -> searching.Found:
        # No server may have run since an import or a sync.
        await in_thread(lambda: indexing.catch_up(caller.journal, caller.owner.settings(), seconds=0))
        return await searching.search(caller, where, question)

    found = run(work, project, send=False)
    scope = found.scope
    for caution in lines.cautions(scope, "terminal", found.failure) + doubts(found):
        warn(caution)
    ready = readiness(scope.journal, scope.settings, scope.identity.account_ids)
    if ready.state == "ready" and ready.waiting:
        warn(f"{lines.counted(ready.waiting, 'record')} could be searched only by words. {next_step(ready)}")
    text = "\n".join(entry_lines.line(scope, hit, found.query) for hit in found.hits)
    report(list(map(essentials, found.hits)), text or "Nothing found.", as_json)


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--replaces", metavar="ID", help="The fact that this one outdates, which is deleted.")
@click.option("--core/--no-core", default=None, help="Give it to every chat, or no longer.")
@session_option
@project_option
@json_option
def remember(
    words: tuple[str, ...], session: str | None, project: str | None, as_json: bool, **options: Any
) -> None:
    """Save a fact about you."""
    where, content = SessionHints(session, project=project), " ".join(words)
    result = run(lambda caller: facts.remember(caller, where, content, speaker="owner", **options), project)
    saved, similar = result.saved, list(map(essentials, result.similar))
    data = essentials(saved.fact) | {"new": saved.is_new, "similar": similar}
    report(data | lines.removal_rows(result.removals), remembered(result, "terminal"), as_json)
    indexing.catch_up(result.scope.journal, result.scope.settings, seconds=0)


@click.command()
@click.argument("action", type=click.Choice(["list", "add", "remove", "clear"]), default="list")
@click.argument("words", nargs=-1, metavar="[TEXT|ID]")
@project_option
@json_option
def pin(action: str, words: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """List or change the standing instructions that come first in every context."""
    where, text = SessionHints(), " ".join(words)
    if bool(text) != (action in ("add", "remove")):
        raise click.UsageError("`add` takes the text, `remove` an id, and `list` and `clear` nothing.")
    if action == "list":
        scope, found = run(lambda caller: pins.listed(caller, where), project, send=False)
        report(list(map(essentials, found)), pin_list(scope, found), as_json)
        return
    if action == "add":
        said = describe(run(lambda caller: pins.add(caller, where, text), project))
    else:
        said = describe(run(lambda caller: pins.remove(caller, where, text or None), project))
    report({"result": said}, said, as_json)


@click.command()
@json_option
def recall(as_json: bool) -> None:
    """Show the exact text that a tool or a hook last recalled for a model."""
    note = last_recall(person())
    at = note and datetime.fromtimestamp(note.updated_at, UTC).isoformat()
    text = note.value if note else "Nothing has been recalled yet, or since something was forgotten."
    report({"text": note and note.value, "at": at}, text, as_json)
