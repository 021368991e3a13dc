"""`honcho-mcp token`: what may use the HTTP server. A running server sees each change at once."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import click

from honcho_mcp.cli.common import json_option, report
from honcho_mcp.config.errors import UserError
from honcho_mcp.journal.auth import grants, owners, tickets
from honcho_mcp.journal.database import Db
from honcho_mcp.scope.caller import MachineOwner
from honcho_mcp.scope.runtime import Runtime
from honcho_mcp.web.access import bearers, connections, vault

_database_option = click.option(
    "--database-url", envvar="HONCHO_MCP_DATABASE_URL", help="The PostgreSQL database that the server uses."
)


@contextmanager
def _writing(database_url: str | None) -> Iterator[Db]:
    with closing(Runtime(database_url).journal) as journal, journal.write(tickets.LOCK) as db:
        yield db


@click.group()
def token() -> None:
    """Create, list and revoke the HTTP server's tokens and OAuth grants."""


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="The token cannot add, change or delete anything.")
@click.option("--days", type=click.IntRange(1, 36_500), help="Expire after this many days.  [default: never]")
@_database_option
def create(name: str, read_only: bool, days: int | None, database_url: str | None) -> None:
    """Print a token for a host that sends `Authorization: Bearer TOKEN`. It is shown only this once."""
    grant = bearers.new_grant(
        MachineOwner.name, "token", name, bearers.READ if read_only else bearers.READ_WRITE
    )
    with _writing(database_url) as db:
        owners.ensure(db, MachineOwner.name, {})
        secret = bearers.issue(db, grant, "access", days and days * 86_400)
        is_multi_user = tickets.get(db, vault.TICKET) is not None
    click.echo(secret)
    if is_multi_user:
        click.echo(
            "This token is for a one-owner server. With --multi-user, make one at /ui/account.", err=True
        )


@token.command("list")
@json_option
@_database_option
def list_grants(as_json: bool, database_url: str | None) -> None:
    """List tokens, OAuth grants and signed-in browsers, with when and where each was last used."""
    with _writing(database_url) as db:
        listed = grants.listed(db)
        rows = [
            {
                "id": grant.id,
                "kind": grant.kind,
                "name": grant.name,
                "scope": grant.scope,
                "account": _account(db, grant.owner),
                "created_at": _time(grant.created_at),
                "created_from": grant.made_from,
                "returns_to": grant.returns_to,
                "last_used_at": grant.used_at and _time(grant.used_at),
                "last_used_from": grant.used_from,
                "expires_at": lapses and _time(lapses),
            }
            for grant, lapses in listed
        ]
    described = connections.described([grant for grant, _ in listed], UTC)
    lines = [_lines(each, row["account"]) for each, row in zip(described, rows, strict=True)]
    report(rows, "\n".join(lines) or "No tokens or grants.", as_json)


def _lines(connection: connections.Connection, account: object) -> str:
    grant = connection.grant
    head = f"{grant.id}  {grant.kind:<7}  {grant.scope:<10}  {grant.name}" + (
        f"  ({account})" if account else ""
    )
    return f"{head}\n{'':14}{connection.origin}; {connection.last_use}"


@token.command()
@click.argument("which", metavar="ID_OR_NAME", required=False)
@click.option(
    "--all", "everything", is_flag=True, help="Revoke them all, and drop every stored Honcho credential."
)
@_database_option
def revoke(which: str | None, everything: bool, database_url: str | None) -> None:
    """Revoke a token or a grant, by its id, its name or the token itself."""
    if (which is None) != everything:
        raise click.UsageError("Give an id or a name from `honcho-mcp token list`, or --all.")
    with _writing(database_url) as db:
        if which is None:
            grants.revoke_all(db)
            tickets.take(db, vault.TICKET)
            said = "Revoked every token and grant."
        else:
            grant = _find(db, which.strip())
            grants.revoke(db, grant.id)
            said = f"Revoked {connections.described([grant], UTC)[0].label}."
    click.echo(said)


def _find(db: Db, which: str) -> grants.Grant:
    found = [access.grant for access in grants.find(db, [bearers.digest(which)]).values()]
    found += [grant for grant, _ in grants.listed(db) if which in (grant.id, grant.name)]
    # A client chooses its own name, which could be another grant's id.
    found = [grant for grant in found if grant.id == which] or found
    if not found:
        raise UserError(
            "Nothing was revoked: no token or grant has that id or name. See `honcho-mcp token list`."
        )
    if len(found) > 1:
        choices = ", ".join(grant.id for grant in found)
        raise UserError(f"Nothing was revoked: several have that name. Give one of their ids: {choices}.")
    return found[0]


def _account(db: Db, owner: str) -> str | None:
    values = owners.settings(db, owner) if owner != MachineOwner.name else None
    return f"{values['workspace']}/{values['peerName']}" if values else None


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
