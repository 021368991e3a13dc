"""`honcho-mcp assign`."""

from dataclasses import asdict

import click

from honcho_mcp.cli.common import connected, json_option, project_option, report
from honcho_mcp.memory import assigning
from honcho_mcp.results import lines
from honcho_mcp.scope import groups


@click.command()
@click.argument("sessions", metavar="[SESSION]...", nargs=-1)
@click.option("--group", help="The group's exact name. Add ` (id: …)` if two have that name.")
@project_option
@json_option
def assign(sessions: tuple[str, ...], group: str | None, project: str | None, as_json: bool) -> None:
    """Give each SESSION to a group, or else to a project. Without any, list those whose group is unclear.

    A group then reads all that the session holds, so look at it first: `honcho-mcp ui` shows it.
    """
    if bool(sessions) != bool(group or (project and sessions)):
        raise click.UsageError("Give sessions together with --group or --project.")
    scope = connected(project)
    if not sessions:
        found = assigning.unclear(scope)
        rows = [
            f"{each.session}  {lines.counted(each.messages, 'message')}  {lines.flat(each.opening)}"
            for each in found
        ]
        advice = "No group reads these until you run `honcho-mcp assign SESSION --group NAME`."
        text = "\n".join([*rows, advice]) if found else "No session's group is unclear."
        report(list(map(asdict, found)), text, as_json)
        return
    meant = assigning.group_meant(scope, group) if group else None
    assigning.assign(scope, list(sessions), group=meant, project=project)
    holder = f"the group {groups.written(meant)}" if meant else f"the project {project}"
    said = f"Gave {lines.counted(len(sessions), 'session')} to {holder}."
    report({"result": said}, said, as_json)
