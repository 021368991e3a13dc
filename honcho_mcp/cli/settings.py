"""`honcho-mcp setup`, `config`, `trust` and `assign`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from honcho_mcp.cli import offers
from honcho_mcp.cli.common import connected, json_option, printable, project_option, report, run
from honcho_mcp.config import options, policy
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.project_switches import PROJECT_LISTS
from honcho_mcp.memory import assigning, configuring
from honcho_mcp.memory.setup import SetupChoices, Survey, set_up
from honcho_mcp.results import lines
from honcho_mcp.results import settings as settings_results
from honcho_mcp.scope import groups
from honcho_mcp.scope.session_names import SessionHints
from honcho_mcp.sync import adopt
from honcho_mcp.sync.sender import flush


@click.command()
@click.option("--user-peer", "--user", "user_peer", help="Your name in Honcho.")
@click.option("--workspace", help="The workspace that memory goes to.")
@click.option("--timezone", help="An IANA zone, such as Europe/Lisbon.")
@click.option("--agent", help="The agent to rename, with --display-name.")
@click.option("--display-name", help="That agent's new name. It keeps its peer.")
@click.option(
    "--open-group", help="Let one group read memory from outside it: its name, or one of its sessions."
)
@json_option
def setup(agent: str | None, as_json: bool, **chosen: str | None) -> None:
    """Say what is missing, or set it. The user and workspace also go to Honcho, for your other hosts."""
    where, choices = SessionHints(agent=agent), SetupChoices(**chosen)
    result = run(lambda caller: set_up(caller, where, choices))
    said = settings_results.setup(result, "terminal")
    report({"result": said}, said, as_json)
    if isinstance(result, Survey) and not as_json and sys.stdin.isatty():
        offers.ask(result.offers)
        identity = connected(where=where).identity
        if identity.link and identity.user is None:
            answered = SetupChoices(user_peer=click.prompt("Your name"))
            done = run(lambda caller: set_up(caller, where, answered))
            click.echo(printable(settings_results.setup(done, "terminal")))


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
@project_option
@json_option
def config(key: str | None, value: str | None, project: str | None, as_json: bool) -> None:
    """Show the settings with their sources, show one, or change one. An empty VALUE unsets it.

    `config enabled false --project .` turns memory off for one project, and `true` turns it on again.
    """
    if key and value is not None:
        if project and options.find_option(key).key not in PROJECT_LISTS:
            raise click.UsageError(
                f"With --project, only {' and '.join(PROJECT_LISTS)} can be changed. "
                "For the rest, edit its .honcho-memory.json."
            )
        where = SessionHints(project=project)
        saved = run(lambda caller: configuring.set_value(caller, where, key, value), send=False)
        said = settings_results.saved(saved)
        report({"result": said}, said, as_json)
        return
    rows = options.describe(load_settings(Path(project) if project else None))
    if key:
        rows = [row for row in rows if row[0] == options.find_option(key).key]
    data = {name: {"value": setting, "source": source} for name, setting, source in rows}
    report(data, settings_results.listing(rows, "terminal"), as_json)


@click.command()
@click.argument("directory", type=click.Path(exists=True, path_type=Path), default=".")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@json_option
def trust(directory: Path, revoke: bool, as_json: bool) -> None:
    """Let the policy file of this DIRECTORY, or of the nearest above it, apply as it is now.

    Read the file first. Any edit to it takes the trust away.
    """
    found = policy.find_policy(directory if directory.is_dir() else directory.parent)
    if found is None:
        place = directory.resolve()
        raise UserError(f"There is no .honcho-memory.json, or other policy file, in or above {place}.")
    (policy.distrust if revoke else policy.trust)(found)
    run(lambda caller: adopt.release_trusted(caller.runtime, caller.owner), send=False)
    values = {name: options.as_json(value) for name, value in found.values.items()}
    rows = [f"{'No longer trusted' if revoke else 'Trusted'}: {found.path}"]
    rows += [f"  {name}: {settings_results.shown(value)}" for name, value in values.items()]
    rows += [f"  {name} is ignored: a policy may not set it" for name in found.ignored]
    data = {"path": str(found.path), "trusted": not revoke, "settings": values, "ignored": found.ignored}
    report(data, "\n".join(rows), as_json)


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
    # So that other machines hear of it.
    run(lambda caller: flush(caller.runtime, 0), project)
    holder = f"the group {groups.written(meant)}" if meant else f"the project {project}"
    said = f"Gave {lines.counted(len(sessions), 'session')} to {holder}."
    report({"result": said}, said, as_json)
