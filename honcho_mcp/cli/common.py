"""What commands share: who is calling, and how a result is printed."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller
    from honcho_mcp.scope.resolve import Scope
    from honcho_mcp.scope.session_names import SessionHints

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


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def person(project: str | None = None) -> "Caller":
    """The owner of this machine, at its terminal."""
    from honcho_mcp.scope.caller import Caller, MachineOwner
    from honcho_mcp.scope.runtime import Runtime

    return Caller(Runtime(), MachineOwner(), roots=(project,) if project else (), in_person=True)


def run(work: Callable[["Caller"], Awaitable[T]], project: str | None = None, *, send: bool = True) -> T:
    """Runs `work` as the person. With `send`, the sender runs too."""
    import anyio

    from honcho_mcp.sync.sender import sending

    async def main() -> T:
        caller = person(project)
        runtime, wait = caller.runtime, caller.runtime.timings.command_exit_wait
        async with sending(runtime, exit_wait=wait) if send else runtime.running():
            return await work(caller)

    return anyio.run(main)


def connected(project: str | None = None, where: "SessionHints | None" = None) -> "Scope":
    """The person's scope, once Honcho has been asked which store the credential yields."""
    from honcho_mcp.memory.connect import connect
    from honcho_mcp.scope.session_names import SessionHints

    hints = where or SessionHints()
    return run(lambda caller: connect(caller, hints, touches_memory=False), project, send=False)
