"""The accounts of a multi-user server: one for each store and user, however many hosts reach it."""

import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anyio

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.loading import load_settings
from honcho_mcp.config.logs import logger
from honcho_mcp.config.settings import CLOUD_URL
from honcho_mcp.journal import accounts, erasure
from honcho_mcp.journal.accounts import Binding, Bindings
from honcho_mcp.journal.auth import owners, tickets
from honcho_mcp.journal.auth.owners import StoredCredential
from honcho_mcp.journal.database import Db
from honcho_mcp.scope import stores
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE
from honcho_mcp.scope.runtime import Runtime, attempt, in_thread
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import ApiKey, Link, is_cloud
from honcho_mcp.upstream.oauth import flows
from honcho_mcp.upstream.oauth.grants import HonchoGrant
from honcho_mcp.upstream.workspace import Workspace
from honcho_mcp.web.access.bearers import digest
from honcho_mcp.web.access.credentials import MemberCredential, MemberOwner, Secret
from honcho_mcp.web.access.vault import Vault

PREFIX = "account-"
# Hosts give up on a token request after ten.
_CHECK_SECONDS = 6.0
_WRITER_SECONDS = 7 * 86_400
_PERSONAL = ("api_key", "oauth", "workspace", "user_peer", "shared_peer_name", "ai_peer")


def account_name(binding: Binding, user: str) -> str:
    return PREFIX + digest(f"{binding.store} {user}")[:32]


def other_spellings(name: str, known: Collection[str]) -> list[str]:
    """Honcho keeps `Mary_Ann` and `maryann` apart, and a person who types a name does not."""

    def plain(spelling: str) -> str:
        return re.sub("[-_]", "", spelling.lower())

    return [each for each in known if each != name and plain(each) == plain(name)]


def _accounts_in(db: Db, binding: Binding) -> dict[str, str]:
    """By peer."""
    found = owners.in_workspace(db, binding.workspace)
    return {peer: name for name, peer in found.items() if name == account_name(binding, peer)}


def _writer_ticket(name: str) -> str:
    return f"writer {name}"


class Members:
    def __init__(self, runtime: Runtime) -> None:
        machine = load_settings()
        if machine.mode == "local":
            raise UserError("--multi-user signs people in to Honcho, so it cannot run in local mode.")
        self.url = machine.url or CLOUD_URL
        self.vault = Vault.of(runtime.journal)
        self._runtime = runtime
        self._journal = runtime.journal
        # The operator's settings are everyone's defaults, less all that says who the operator is.
        personal: dict[str, Any] = dict.fromkeys(_PERSONAL)
        self._base = replace(machine, mode="honcho", url=self.url, open_groups=(), **personal)

    def member(
        self, name: str, values: dict[str, Any], stored: list[StoredCredential], workspace: str | None = None
    ) -> MemberOwner | None:
        """None if none of the credentials is for this Honcho."""
        usable = [
            MemberCredential(self._runtime, self.vault, each, secret)
            for each in stored
            if (secret := self.vault.open(each.sealed)) and secret["url"] == self.url
        ]
        if not usable:
            return None
        return MemberOwner(
            self._base, usable, name=name, journal=self._journal, values=values, workspace=workspace
        )

    def find(self, name: str) -> MemberOwner | None:
        """For the sender, which turns to another credential only where the writer's own does not work."""
        with self._journal.read() as db:
            values, stored = owners.settings(db, name), owners.credentials_of(db, name)
            writer = tickets.get(db, _writer_ticket(name))
        stored.sort(key=lambda each: (each.refused, each.id != writer))
        return self.member(name, values, stored) if values else None

    def note_writer(self, member: MemberOwner) -> None:
        """Before a call that may queue something, so that this grant's own credential delivers it."""
        ticket, credential = _writer_ticket(member.name), member.credentials[0]
        with self._journal.read() as db:
            if tickets.get(db, ticket) == credential.id:
                return
        with self._journal.write(member.name, durable=False) as db:
            tickets.put(db, ticket, credential.id, _WRITER_SECONDS)

    async def workspace(self, link: Link, name: str) -> Workspace:
        return await self._runtime.workspace(link, name, replace(self._base, send_seconds=_CHECK_SECONDS))

    async def refuse_open_honcho(self) -> None:
        """A Honcho that takes any key would let anyone sign in as anyone. Raises HonchoFailure if unsure."""
        if is_cloud(self.url):
            return
        honcho = await self.workspace(Link(self.url, ApiKey(secrets.token_hex(16))), DEFAULT_WORKSPACE)
        try:
            await honcho.peers()
        except HonchoFailure as failure:
            if failure.is_refusal:
                return
            raise
        raise UserError(
            "This Honcho accepts any key, so with --multi-user anyone could read anyone's memory. "
            "Turn on its authentication (AUTH_USE_AUTH=true), or serve one owner."
        )

    async def known_as(self, honcho: Workspace, binding: Binding, user: str) -> str | None:
        """Another spelling under which someone who signs in as `user` may have their memory already."""
        here = await self._runtime.read(lambda db: _accounts_in(db, binding))
        if user in here:
            return None
        alike = other_spellings(user, here)
        if not alike and not await honcho.peer(user):
            alike = other_spellings(user, [peer.id for peer in await honcho.peers()])
        return next(iter(alike), None)

    def namesakes(self, member: MemberOwner) -> dict[str, str]:
        """The accounts, by peer, that have this one's store and another spelling of its peer."""
        user = member.values["peerName"]
        with self._journal.read() as db:
            for binding in Bindings.of_owner(db, member.name).known.values():
                if account_name(binding, user) == member.name:
                    here = _accounts_in(db, binding)
                    return {peer: here[peer] for peer in other_spellings(user, here)}
        return {}

    def enrol(self, db: Db, link: Link, binding: Binding, user: str, secret: Secret) -> str:
        """Keeps a verified credential, and returns its id."""
        name, credential_id = account_name(binding, user), secrets.token_hex(16)
        owners.ensure(db, name, {"workspace": binding.workspace, "peerName": user})
        owners.add_credential(db, name, credential_id, self.vault.seal(secret))
        # So that a turn finds its account even if Honcho is down from now on.
        home = accounts.ensure_home(db, name)
        bindings = Bindings.load(db, home.id) or Bindings()
        bindings.put(link.fingerprint, binding.workspace, binding)
        bindings.save(db, home.id)
        return credential_id

    async def is_signed_out(self, member: MemberOwner, *, ask: bool) -> bool:
        """Even without `ask`, asks Honcho about a credential that it has refused: that may have passed."""
        credential = member.credentials[0]
        if ask or credential.refused:
            honcho = await self.workspace(Link(self.url, credential), member.values["workspace"])
            asking = honcho.peer(member.values["peerName"])
            answer = await attempt(asking, anyio.current_time() + _CHECK_SECONDS)
            if not isinstance(answer, HonchoFailure):
                await credential.note(refused=False)
        return credential.refused

    async def check_workspace(self, member: MemberOwner, workspace: str) -> None:
        """Raises HonchoFailure unless this grant's own credential has been seen to reach the workspace.

        Otherwise it could queue turns that another grant's wider credential would deliver.
        """
        link = Link(self.url, member.credentials[0])

        def was_reached(db: Db) -> bool:
            binding = Bindings.of_owner(db, member.name).of(link.fingerprint, workspace)
            return bool(binding and binding.verified_at)

        is_new = stores.verified_age(self._runtime, member.name, link, workspace) is None
        if is_new and workspace != member.values["workspace"] and not await self._runtime.read(was_reached):
            await stores.verify(self._runtime, member.name, link, workspace, member.settings())

    async def delete(self, name: str) -> None:
        """Everything that this server holds for the account. What Honcho holds stays."""
        for stored in await in_thread(self._erase, name):
            await self.revoke_at_honcho(self.vault.open(stored.sealed))

    async def clean_up(self) -> None:
        unused, departed = await self._runtime.write(
            tickets.LOCK, lambda db: (owners.drop_unused_credentials(db), owners.departed(db, PREFIX))
        )
        for stored in unused:
            await self.revoke_at_honcho(self.vault.open(stored.sealed))
        for name in departed:
            await in_thread(self._erase, name, only_if_departed=True)

    def _erase(self, name: str, *, only_if_departed: bool = False) -> list[StoredCredential]:
        with self._journal.write(name) as db:
            if only_if_departed and owners.settings(db, name) is not None:
                return []
            stored = owners.credentials_of(db, name)
            owners.delete(db, name)
            tickets.take(db, _writer_ticket(name))
        if not erasure.scrub(self._journal):
            logger().warning("a deleted account may leave traces in the journal's log until it is reused")
        return stored

    async def revoke_at_honcho(self, secret: Secret | None) -> None:
        """Ends at Honcho an OAuth grant that we do not keep."""
        if secret and (grant := HonchoGrant.from_json(secret.get("oauth"))):
            with suppress(UserError):
                await flows.revoke(grant)
