"""`honcho-mcp approve`."""

from functools import partial

import click

from honcho_mcp.cli.common import json_option, person, printable, report, run, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import approvals, changes
from honcho_mcp.results import changes as change_results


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
