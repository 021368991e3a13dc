"""`honcho-mcp status`, `sync` and `approve`: what waits for Honcho, or for the person."""

from functools import partial

import click

from honcho_mcp.cli.common import json_option, person, printable, project_option, report, run, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, changes, uploading
from honcho_mcp.memory import status as statuses
from honcho_mcp.memory.approvals import UploadLocal
from honcho_mcp.memory.status import StatusReport
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines
from honcho_mcp.results.status import as_data, describe
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync import adopt
from honcho_mcp.sync.sender import flush


@click.command()
@project_option
@json_option
def status(project: str | None, as_json: bool) -> None:
    """Show the mode, workspace, peers, backlog and last error."""
    found = run(statuses.status, project, send=False)
    report(as_data(found), describe(found, "terminal"), as_json)


@click.command()
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=180,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying.",
)
@click.option("--include-local", is_flag=True, help="Also upload what was recorded in local mode.")
@click.option(
    "--include-unclaimed",
    is_flag=True,
    help="Also send turns recorded under a key that Honcho never confirmed.",
)
@click.option("--retry", is_flag=True, help="Try again what Honcho rejected.")
@json_option
def sync(timeout: float, include_local: bool, include_unclaimed: bool, retry: bool, as_json: bool) -> None:
    """Send what waits to Honcho. Exits with 0 once nothing waits, and with 1 otherwise."""

    async def work(caller: Caller) -> StatusReport:
        await adopt.release_trusted(caller.runtime, caller.owner)
        if include_local:
            click.echo(change_results.describe(await uploading.upload_local(caller, UploadLocal())), err=True)
        if include_unclaimed:
            count = await uploading.claim_unclaimed(caller)
            click.echo(f"Queued {lines.counted(count, 'unclaimed record')} for this sign-in.", err=True)
        if retry:
            await in_thread(uploading.retry_set_aside, caller)
        await in_thread(uploading.resume, caller)
        can_send = any(
            caller.owner.link(each) and each.enabled and each.mode != "local"
            for each in caller.owner.every_settings()
        )
        await flush(caller.runtime, timeout if can_send else 0)
        return await statuses.status(caller)

    found = run(work)
    waiting = found.state.waiting
    ending = f"{waiting} still waiting. All of it is kept." if waiting else "Nothing waits."
    report(as_data(found), f"{describe(found, 'terminal')}\n{ending}", as_json)
    if waiting:
        raise SystemExit(1)


@click.command()
@click.argument("change_id", metavar="[ID]", required=False)
@click.option("--yes", "-y", is_flag=True, help="Approve without asking.")
@click.option("--deny", is_flag=True, help="Decline without asking.")
@click.option("--list", "only_list", is_flag=True, help="Only show what waits.")
@json_option
def approve(change_id: str | None, yes: bool, deny: bool, only_list: bool, as_json: bool) -> None:
    """Answer the changes that a model has asked for: the one with this ID, or each in turn."""
    if yes and deny:
        raise click.UsageError("Give --yes or --deny, not both.")
    waiting = [each for each in approvals.waiting(person()) if change_id in (None, each.change.id)]
    if change_id and not waiting:
        raise UserError("No such change is waiting. `honcho-mcp approve --list` shows those that are.")
    if only_list or not waiting or (as_json and not (yes or deny)):
        listing = "\n".join(f"[{each.change.id}] {each.summary}" for each in waiting)
        data = [
            {"id": each.change.id, "action": each.change.action, "summary": each.summary} for each in waiting
        ]
        report(data, listing or "Nothing waits for approval.", as_json)
        return
    outcomes = []
    for each in waiting:
        warn(f"[{each.change.id}] {each.summary}")
        answer = yes or (not deny and click.confirm("Approve?", err=True))
        decide = partial(changes.decide, change_id=each.change.id, summarize=change_results.summary)
        said = change_results.describe(run(partial(decide, approve=answer)))
        outcomes.append({"id": each.change.id, "approved": answer, "result": said})
        if not as_json:
            click.echo(printable(said))
    if as_json:
        report(outcomes, "", as_json)
