"""`honcho-mcp rebuild`."""

from dataclasses import asdict

import click

from honcho_mcp.cli.common import json_option, project_option, report, run, warn
from honcho_mcp.memory.forget import rebuilding
from honcho_mcp.results.rebuilding import finished, listing
from honcho_mcp.scope.session_names import SessionHints


@click.command()
@click.argument("sessions", metavar="[SESSION]...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Only show the sessions, and what each would cost.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option(
    "--timeout", type=click.FloatRange(0), default=120, metavar="SECONDS", help="How long to wait (120)."
)
@project_option
@json_option
def rebuild(
    sessions: tuple[str, ...], only_list: bool, yes: bool, timeout: float, project: str | None, as_json: bool
) -> None:
    """Take forgotten messages that are only hidden out of Honcho, by rebuilding their sessions without them.

    Without SESSION, all that hide one. Exits with 1 if some are not done in time.
    """
    where = SessionHints(next((each for each in sessions if "/" in each), None))
    costs, queued = run(lambda caller: rebuilding.choices(caller, where, sessions), project, send=False)
    shown = listing(costs, queued)
    if only_list or not costs:
        priced = {name: cost and asdict(cost) for name, cost in costs.items()}
        report({"sessions": priced, "queued": queued}, shown, as_json)
        return
    warn(shown)
    if not yes:
        click.confirm("Rebuild?", abort=True, err=True)
    left = run(lambda caller: rebuilding.rebuild(caller, where, list(costs), timeout), project)
    said = finished(list(costs), left)
    report({"result": said, **asdict(left)}, said, as_json)
    if left.rebuilding or left.waiting_for_choice:
        raise SystemExit(1)
