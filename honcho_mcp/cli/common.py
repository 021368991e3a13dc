"""What commands share: who is calling, and how a result is printed."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from honcho_mcp.journal.records import Entry
    from honcho_mcp.memory.hub import Caller
    from honcho_mcp.memory.places import Where
    from honcho_mcp.memory.scope import Scope

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option("--session", help="Act as from this session, in its workspace.")
project_option = click.option(
    "--project",
    type=click.Path(file_okay=False, resolve_path=True),
    help="Use this project folder's settings and workspace.",
)

# Remembered text must not be able to drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def report(data: object, text: str, as_json: bool) -> None:
    click.echo(json.dumps(data, ensure_ascii=False, indent=2) if as_json else printable(text))


def entry_json(entry: "Entry") -> dict[str, object]:
    from honcho_mcp.memory.exporting.formats import essentials

    return essentials(entry)


def person(project: str | None = None) -> "Caller":
    """The owner of this machine, at its terminal."""
    from honcho_mcp.memory.hub import Caller, Hub
    from honcho_mcp.memory.owners import Machine

    return Caller(Hub(), Machine(), roots=(project,) if project else (), in_person=True)


def run(work: Callable[["Caller"], Awaitable[T]], project: str | None = None, *, send: bool = True) -> T:
    """Runs `work` as the person. With `send`, the sender runs too."""
    import anyio

    from honcho_mcp.memory.sender import sending

    async def main() -> T:
        caller = person(project)
        hub = caller.hub
        async with sending(hub, parting_seconds=hub.timings.command_parting) if send else hub.running():
            return await work(caller)

    return anyio.run(main)


def connected(project: str | None = None, where: "Where | None" = None) -> "Scope":
    """The person's scope, once Honcho has been asked which store the credential yields."""
    from honcho_mcp.memory.places import Where
    from honcho_mcp.memory.scope import connect

    return run(lambda caller: connect(caller, where or Where(), touches_memory=False), project, send=False)
