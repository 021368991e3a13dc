"""`login` and `logout`."""

import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial

import anyio
import click
from starlette.responses import Response

from honcho_mcp.cli.common import run
from honcho_mcp.cli.offers import offer_workspaces
from honcho_mcp.cli.typed_lines import next_line
from honcho_mcp.config.errors import UserError
from honcho_mcp.memory import changes, signing_in, uploading
from honcho_mcp.memory.signing_in import LONGEST_KEY, CredentialRefused, SignInTarget, Verified
from honcho_mcp.results import settings
from honcho_mcp.results.changes import describe, summary
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.runtime import in_thread
from honcho_mcp.sync.adopt import usual_identity
from honcho_mcp.upstream.oauth.grants import HonchoGrant
from honcho_mcp.web.pages import notice
from honcho_mcp.web.sign_in import oauth_flow
from honcho_mcp.web.sign_in.oauth_flow import NoOAuth, Prompt

_KEY_TRIES = 3


@click.command()
@click.option("--url", help="The Honcho server. By default the configured one, else Honcho Cloud.")
@click.option("--workspace", help="The workspace to use, for a key that covers only one.")
@click.option("--device", "--no-browser", is_flag=True, help="Open no browser: sign in on any device.")
@click.option("--key", "by_key", is_flag=True, help="Give a key, at a hidden prompt or on standard input.")
def login(url: str | None, workspace: str | None, device: bool, by_key: bool) -> None:
    """Sign in to Honcho."""
    if device and by_key:
        raise click.UsageError("Give --device or --key, not both.")
    # Prompts come between the runs, where Ctrl-C stops them at once.
    target = run(lambda caller: in_thread(signing_in.target_for, caller, url, workspace))
    if by_key or not run(partial(_without_prompt, target=target, browser=not device)):
        _with_key(target)
    if run(partial(_report, target=target)):
        # First, since it decides where an upload goes.
        offer_workspaces(may_ask=sys.stdin.isatty() and not workspace)
        _offer_upload()


async def _without_prompt(caller: Caller, *, target: SignInTarget, browser: bool) -> bool:
    async def accept(grant: HonchoGrant, _: bool) -> Response:
        verified = await signing_in.verify(caller, target, grant)
        await _adopt(caller, verified)
        text = f"You are signed in to {verified.place}. Close this tab, and go back to the terminal."
        return notice("Signed in", text)

    reading = anyio.CancelScope()

    def show(prompt: Prompt) -> None:
        _show(prompt)
        if prompt.paste:
            caller.runtime.in_background(reading, partial(_read_address, prompt.paste, reading))

    try:
        async with AsyncExitStack() as ports:
            await oauth_flow.sign_in(target, show, accept, ports, browser=browser)
    except NoOAuth as reason:
        if (keyless := await signing_in.without_key(caller, target)) is None:
            click.echo(f"{reason} A key is needed.", err=True)
            return False
        click.echo("This Honcho needs no key.")
        await _adopt(caller, keyless)
    finally:
        reading.cancel()
    return True


async def _read_address(paste: Callable[[str], None], reading: anyio.CancelScope) -> None:
    with reading:
        while line := await next_line():
            try:
                if line.strip():
                    paste(line)
                    return
            except UserError as error:
                click.echo(f"{error} Paste it again.", err=True)


def _show(prompt: Prompt) -> None:
    if prompt.user_code:
        click.echo(f"On any device, open\n\n  {prompt.link}\n\nand enter the code {prompt.user_code}")
    elif prompt.opened:
        click.echo(f"Sign in in your browser. If none opened, open\n\n  {prompt.link}\n")
    else:
        click.echo(
            f"On any device, open\n\n  {prompt.link}\n\nOn another device, the browser ends on a page at "
            "127.0.0.1 that does not load. Paste its address here at once."
        )
    click.echo("Waiting. To use a key instead, press Ctrl-C and run `honcho-mcp login --key`.")


def _with_key(target: SignInTarget) -> None:
    async def use(key: str, caller: Caller) -> None:
        await _adopt(caller, await signing_in.verify(caller, target, key))

    for tries_left in reversed(range(_KEY_TRIES if sys.stdin.isatty() else 1)):
        try:
            run(partial(use, signing_in.typed_key(_read_key(target))))
            return
        except CredentialRefused as refusal:
            if not tries_left:
                raise
            click.echo(refusal, err=True)


def _read_key(target: SignInTarget) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"Key for {target.shown} (hidden)", hide_input=True, err=True))
    return sys.stdin.buffer.readline(2 * LONGEST_KEY).decode(errors="replace")


async def _adopt(caller: Caller, verified: Verified) -> None:
    await signing_in.adopt(caller, verified.target, verified.secret)
    await signing_in.drop_pending(caller)
    click.echo(f"Signed in to {verified.place}.")


async def _report(caller: Caller, *, target: SignInTarget) -> bool:
    """Says what is left to do. True if the sign-in is in use."""
    obstacles = settings.sign_in_obstacles(await in_thread(caller.owner.settings), target)
    for obstacle in obstacles:
        click.echo(obstacle, err=True)
    identity = await in_thread(usual_identity, caller)
    if not obstacles and identity.user is None:
        click.echo("Turns wait until Honcho knows your name. Run `honcho-mcp setup`.")
    return not obstacles


def _offer_upload() -> None:
    if (change := run(lambda caller: in_thread(uploading.upload_change, caller))) is None:
        return
    try:
        if click.confirm(f"{summary(change)} Go ahead?", default=False):
            click.echo(describe(run(lambda caller: changes.apply(caller, change, summary))))
            return
    except click.Abort:
        click.echo()
    click.echo(
        "Nothing was uploaded. It stays searchable here; `honcho-mcp sync --include-local` uploads it."
    )


@click.command()
def logout() -> None:
    """Sign out of Honcho, and revoke the sign-in."""

    async def sign_out(caller: Caller) -> signing_in.SignedOut:
        await signing_in.drop_pending(caller)
        return await signing_in.sign_out(caller)

    click.echo(settings.signed_out(run(sign_out)))
