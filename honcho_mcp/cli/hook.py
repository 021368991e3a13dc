"""`honcho-mcp hook`."""

import click

from honcho_mcp.hosts.hooks import process


# Bad usage would exit with 2, which makes a host block the prompt or the tool.
@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=f"HOST is one of {', '.join(process.FORMATS)}.",
)
@click.argument("host", default="", metavar="HOST")
@click.argument("settings", nargs=-1, metavar="[HONCHO_NAME=VALUE]...")
def hook(host: str, settings: tuple[str, ...]) -> None:
    """Handle one hook event: JSON on stdin, the answer on stdout. Always exits with 0."""
    process.run(host, *settings)
