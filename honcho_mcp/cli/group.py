"""Finds the command to run, and lists them all in the help."""

from importlib import import_module
from typing import Any

import click

from honcho_mcp import __version__
from honcho_mcp.cli import COMMANDS
from honcho_mcp.config.errors import UserError

_BY_NAME = {name: target for area in COMMANDS.values() for name, (target, _) in area.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_BY_NAME)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _BY_NAME:
            return None
        module, attribute = _BY_NAME[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__package__}.{module}"), attribute)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_serving = not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version"))
        return super().parse_args(ctx, ["serve", *args] if is_serving else args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for area, commands in COMMANDS.items():
            with formatter.section(area):
                formatter.write_dl([(name, line) for name, (_, line) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            from honcho_mcp.results.refusals import explain

            raise click.ClickException(explain(error, "terminal")) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def commands() -> None:
    """Long-term memory for AI hosts, in Honcho or on your own disk.

    Without a command it serves MCP over stdio. Exit codes: 0 when done, 1 when not, 2 on bad usage.
    """
