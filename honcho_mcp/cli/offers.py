"""Offers the workspace and peer of the person's other Honcho tools, for `install`, `login` and `setup`."""

from collections.abc import Collection

import click

from honcho_mcp.cli.common import printable, run
from honcho_mcp.config.other_tools import other_tools
from honcho_mcp.memory.connect import connect
from honcho_mcp.memory.setup import SetupChoices, set_up
from honcho_mcp.results import offers as wording
from honcho_mcp.results import settings
from honcho_mcp.scope import offers
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.offers import Offers
from honcho_mcp.scope.session_names import SessionHints


def offer_workspaces(*, may_ask: bool, answered: Collection[str] = ()) -> None:
    async def find(caller: Caller) -> Offers:
        return await offers.find(await connect(caller, SessionHints(), touches_memory=False))

    if other_tools():
        found = run(find, send=False)
        for row in wording.listing(found, "terminal"):
            click.echo(printable(row))
        if may_ask:
            ask(found, answered)


def ask(found: Offers, answered: Collection[str] = ()) -> None:
    """Takes the first that gets a yes. The workspaces in `answered` have been asked about."""
    for offer in () if found.is_chosen else found.others:
        if offer.sign_in_to or offer.workspace in answered:
            continue
        peer = f", as {offer.peer}" if offer.peer else ""
        if click.confirm(f"Use the workspace {offer.workspace}{peer}? {wording.CONSEQUENCE}", default=False):
            _take(SetupChoices(offer.peer, offer.workspace))
            return


def _take(chosen: SetupChoices) -> None:
    done = run(lambda caller: set_up(caller, SessionHints(), chosen))
    click.echo(printable(settings.setup(done, "terminal")))
