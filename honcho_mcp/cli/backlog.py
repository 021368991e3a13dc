"""`honcho-mcp status` and `sync`: what waits for Honcho, and what has been copied from it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import click

from honcho_mcp.cli.common import json_option, project_option, report, run
from honcho_mcp.memory import pulling, uploading
from honcho_mcp.memory import status as statuses
from honcho_mcp.memory.approvals import UploadLocal
from honcho_mcp.memory.pulling import Copy
from honcho_mcp.memory.status import StatusReport
from honcho_mcp.results import changes as change_results
from honcho_mcp.results import lines
from honcho_mcp.results.status import as_data, describe, progress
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
    """Send what waits to Honcho, and copy what is there. Exits with 0 once both are done, or else 1."""

    async def work(caller: Caller) -> tuple[StatusReport, bool]:
        give_up = anyio.current_time() + timeout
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
        with copy_progress() as show:
            is_copied = await pulling.pull(caller, give_up - anyio.current_time(), sweeps=True, show=show)
        # What the pull has learnt may have queued more.
        await flush(caller.runtime, max(give_up - anyio.current_time(), 0) if can_send else 0)
        if is_copied and await pulling.has_wanted_facts(caller):
            is_copied = await pulling.pull(caller, give_up - anyio.current_time())
            await flush(caller.runtime, max(give_up - anyio.current_time(), 0) if can_send else 0)
        return await statuses.status(caller), is_copied

    found, is_copied = run(work)
    waiting = found.state.waiting
    ending = f"{waiting} still waiting. All of it is kept." if waiting else "Nothing waits."
    if not is_copied:
        ending += " The copy from Honcho is not up to date. Run `honcho-mcp sync` again to go on."
    report(as_data(found), f"{describe(found, 'terminal')}\n{ending}", as_json)
    if waiting or not is_copied:
        raise SystemExit(1)


@contextmanager
def copy_progress() -> Iterator[pulling.Show]:
    """One line that changes on a terminal, and otherwise a line for each change."""
    is_terminal, last = sys.stderr.isatty(), ""

    def show(copy: Copy, messages: int, facts: int) -> None:
        nonlocal last
        if (line := progress(copy, messages, facts)) != last:
            click.echo(f"\r{line.ljust(len(last))}" if is_terminal else line, err=True, nl=not is_terminal)
            last = line

    try:
        yield show
    finally:
        if is_terminal and last:
            click.echo(err=True)
