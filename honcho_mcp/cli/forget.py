"""`honcho-mcp forget`."""

import re
from dataclasses import replace
from itertools import pairwise

import click

from honcho_mcp.cli.common import connected, json_option, project_option, report, run, session_option, warn
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory.forget import erasing, forgetting
from honcho_mcp.memory.forget.forgetting import Preview, Wanted
from honcho_mcp.results.forgetting import describe, preview
from honcho_mcp.results.rebuilding import to_choose
from honcho_mcp.scope.session_names import SessionHints

# One in 64 of Honcho's ids starts with a dash.
_DASHED_ID = re.compile(r"-[\w-]{20}(?:,.*)?")


class _TakesDashedIds(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option) and not each.is_flag]
        with_value = {name for each in options for name in each.opts}
        ids = [
            it for last, it in pairwise(["", *args]) if _DASHED_ID.fullmatch(it) and last not in with_value
        ]
        if ids and "--" not in args:
            args = [*(each for each in args if each not in ids), "--", *ids]
        return super().parse_args(ctx, args)


@click.command(cls=_TakesDashedIds)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--about", metavar="TOPIC", help="Forget what may belong to a topic, after showing it.")
@click.option(
    "--workspace",
    is_flag=True,
    help="Forget the whole workspace, here and in Honcho. You must type its name.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. A workspace always asks.")
@click.option("--rebuild", is_flag=True, help="Take it out of Honcho even if the preview gives a cost.")
@session_option
@project_option
@json_option
def forget(
    ids: tuple[str, ...],
    about: str | None,
    workspace: bool,
    yes: bool,
    rebuild: bool,
    session: str | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Forget messages with their replies, facts, chats or sessions, by their IDs or by topic."""
    if sum(map(bool, (ids, about, workspace))) != 1:
        raise click.UsageError("Give IDs, --about or --workspace.")
    wanted = Wanted(",".join(ids), about, rebuild)
    where = SessionHints(session or next((each for each in ",".join(ids).split(",") if "/" in each), None))
    if workspace:
        identity = connected(project, where).identity
        places = "here" if identity.mode == "local" else "here and in Honcho, for everyone who uses it"
        click.echo(f"This deletes all of the workspace {identity.workspace}, {places}.", err=True)
        typed = click.prompt("Type its name to go on", err=True).strip()
        gone = [run(lambda caller: erasing.forget_workspace(caller, where, typed), project)]
    else:
        shown = run(lambda caller: forgetting.preview(caller, where, wanted), project, send=False)
        gone = _confirmed(shown, wanted, where, project, yes=yes)
    said = describe(gone, "terminal")
    report({"result": said}, said, as_json)


def _confirmed(
    shown: Preview, wanted: Wanted, where: SessionHints, project: str | None, *, yes: bool
) -> list[erasing.Forgotten]:
    """Asks again if it has changed meanwhile."""
    if shown.is_empty:
        raise UserError(preview(shown, "terminal"))
    if shown.topic or not yes:
        warn(preview(shown, "terminal"))
    if not yes:
        click.confirm("Forget it for good?", abort=True, err=True)
        if to_choose(shown.costs) and not wanted.rebuild:
            wanted = replace(wanted, rebuild=click.confirm("Rebuild too?", err=True))
    outcome = run(lambda caller: forgetting.forget(caller, where, wanted, shown.token), project)
    return (
        _confirmed(outcome, wanted, where, project, yes=yes)
        if isinstance(outcome, Preview)
        else outcome.parts
    )
