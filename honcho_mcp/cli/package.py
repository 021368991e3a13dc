"""`honcho-mcp package`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from honcho_mcp.cli.common import json_option, report
from honcho_mcp.config.errors import UserError
from honcho_mcp.hosts.install import packages
from honcho_mcp.hosts.install.entries import server_url


@click.group()
def package() -> None:
    """Write a plugin, a bundle or skill archives."""


def _writes_to(folder: str) -> Callable[[Callable[..., None]], Any]:
    out = click.option(
        "--out",
        "-o",
        default=folder,
        show_default=True,
        type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
        help="The folder to write to.",
    )
    force = click.option("--force", is_flag=True, help="Replace files that are there and differ.")
    return lambda command: package.command()(out(force(json_option(command))))


def _write(files: packages.Contents, out: Path, force: bool, as_json: bool) -> None:
    try:
        for name, content in files.items():
            if not force and os.path.lexists(out / name) and (out / name).read_bytes() != content:
                raise UserError(f"{out / name} exists and differs. Choose another --out, or pass --force.")
        packages.write_folder(out, files)
    except OSError as error:
        raise UserError(f"{error.filename} cannot be written: {error.strerror}.") from None
    paths = [str(out / name) for name in files]
    report({"files": paths}, "\n".join(paths), as_json)


@_writes_to("honcho-mcp-plugin")
@click.option("--url", required=True, help="Where `serve --http` is deployed.")
def plugin(url: str, **output: Any) -> None:
    """A Cursor, Claude Code and Agent plugin for a deployed server."""
    _write(packages.plugin_for(server_url(url)), **output)


@_writes_to(".")
def mcpb(**output: Any) -> None:
    """A bundle that Claude Desktop installs when you open it."""
    _write(packages.bundle(), **output)


@_writes_to("honcho-mcp-skills")
def skills(**output: Any) -> None:
    """Skill archives to upload, and an instruction for hosts without skills."""
    _write(packages.uploads(), **output)


@_writes_to(".")
def manifests(**output: Any) -> None:
    """The manifests that make a checkout of honcho-mcp a plugin."""
    _write(packages.repository_manifests(), **output)
