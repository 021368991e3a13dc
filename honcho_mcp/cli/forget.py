"""`honcho-mcp forget`."""

import click

from honcho_mcp.cli.common import connected, json_option, project_option, report, run, session_option, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import facts
from honcho_mcp.memory.forget import forgetting
from honcho_mcp.results import entry_lines
from honcho_mcp.results.forgetting import describe, preview
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.session_names import SessionHints


@click.command()
@click.argument("item_id", metavar="[ID]", required=False)
@click.option(
    "--workspace",
    is_flag=True,
    help="Forget the whole workspace, here and in Honcho. You must type its name.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. A workspace always asks.")
@session_option
@project_option
@json_option
def forget(
    item_id: str | None, workspace: bool, yes: bool, session: str | None, project: str | None, as_json: bool
) -> None:
    """Forget a message with its reply, a session or a fact, by the ID that search shows."""
    if bool(item_id) == workspace:
        raise click.UsageError("Give either an ID or --workspace.")
    where = SessionHints(session or (item_id if item_id and "/" in item_id else None))
    if item_id:
        text, token = run(lambda caller: _preview(caller, where, item_id), project, send=False)
        if not yes:
            warn(text)
            click.confirm("Forget it for good?", abort=True, err=True)
        if token:
            gone = run(lambda caller: forgetting.forget(caller, where, item_id, token), project)
        else:
            gone = run(lambda caller: forgetting.delete_fact(caller, where, item_id), project)
    else:
        identity = connected(project, where).identity
        places = "here" if identity.mode == "local" else "here and in Honcho, for everyone who uses it"
        click.echo(f"This deletes all of the workspace {identity.workspace}, {places}.", err=True)
        typed = click.prompt("Type its name to go on", err=True).strip()
        gone = run(lambda caller: forgetting.forget_workspace(caller, where, typed), project)
    said = describe(gone, "terminal")
    report({"result": said}, said, as_json)


async def _preview(caller: Caller, where: SessionHints, item_id: str) -> tuple[str, str | None]:
    """What would go, and the token that confirms it. A fact needs none."""
    try:
        target, token = await forgetting.preview(caller, where, item_id)
    except UserError:
        scope, fact = await facts.find(caller, where, item_id)
        if fact is None or fact.kind != "fact":
            raise
        return f"This fact would be deleted:\n{entry_lines.line(scope, fact)}", None
    return preview(target), token
