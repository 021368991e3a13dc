"""`honcho-mcp status` and `sync`: what waits for Honcho."""

import click

from honcho_mcp.cli.common import json_option, project_option, report, run
from honcho_mcp.memory import status as statuses
from honcho_mcp.memory import uploading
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
