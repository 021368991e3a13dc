"""The workspaces in which a person has memory, and the caller who looks at one of them."""

from collections.abc import Iterator
from dataclasses import replace

from honcho_mcp.journal import accounts
from honcho_mcp.journal.accounts import Account
from honcho_mcp.scope.caller import Caller
from honcho_mcp.scope.identity import IdentityQuery, is_userless, look_up
from honcho_mcp.scope.resolve import Scope

_CREDENTIAL = ("mode", "url", "api_key", "oauth")


def choices(usual: Scope) -> dict[str, Caller]:
    """By name, the usual one first. Only the owner's own accounts are looked at."""
    caller, found = usual.caller, {usual.identity.workspace: usual.caller}
    with usual.journal.read() as db:
        owned = [each for each in accounts.of_owner(db, usual.owner) if each.workspace]
        # Honcho's before local mode's, which it shows too, and the usual user's before another name's.
        owned.sort(key=lambda it: (it.workspace, it.kind != "honcho", it.user_peer != usual.identity.user))
        for account in owned:
            if account.workspace in found or is_userless(account):
                continue
            for way in _ways_to(caller, account):
                # Each of a member's sign-ins has its own credential, and Honcho says what that reaches.
                query = IdentityQuery(way.owner, way.settings())
                if caller.owner.is_member or account in look_up(db, query).identity.readable:
                    found[account.workspace] = way
                    break
    return found


def _ways_to(caller: Caller, account: Account) -> Iterator[Caller]:
    """A host has settings of its own, which the pages cannot see. These are what they may have been."""
    owner = caller.owner
    if owner.is_member:
        yield replace(caller, owner=replace(owner, workspace=account.workspace))
        return
    named: dict[str, object] = {"workspace": account.workspace, "workspace_is_one_off": True}
    if account.user_peer:
        named["user_peer"] = account.user_peer
    if account.kind == "local":
        named["mode"] = "local"
    for settings in owner.every_settings():
        if account.kind == "local" or ((link := owner.link(settings)) and link.url == account.url):
            credential = {name: getattr(settings, name) for name in _CREDENTIAL}
            yield replace(caller, owner=replace(owner, overrides=credential | named))
