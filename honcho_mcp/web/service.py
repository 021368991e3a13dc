"""What the routes of one HTTP server share."""

from contextlib import suppress
from functools import partial

import anyio
from starlette.requests import HTTPConnection

from honcho_mcp.config.errors import UserError
from honcho_mcp.config.logs import log_crash
from honcho_mcp.journal.auth import grants, owners, tickets
from honcho_mcp.journal.auth.grants import Access, Grant, TokenKind
from honcho_mcp.journal.database import Db
from honcho_mcp.scope.caller import MachineOwner, Owner
from honcho_mcp.scope.runtime import Batcher, Runtime, in_thread
from honcho_mcp.web.access.bearers import digest
from honcho_mcp.web.access.browsers import Browsers
from honcho_mcp.web.access.credentials import MemberOwner
from honcho_mcp.web.access.members import Members
from honcho_mcp.web.access.passcode import Passcode
from honcho_mcp.web.address import Address, client_ip

_CLEAN_UP_SECONDS = 60
_USE_NOTED_SECONDS = 60


class Service:
    """Has `members` when it is multi-user, and otherwise a `passcode`."""

    def __init__(self, address: Address, database_url: str | None, *, multi_user: bool) -> None:
        self.address = address
        self.runtime = Runtime(database_url)
        self.journal = self.runtime.journal
        self.members = Members(self.runtime) if multi_user else None
        self.passcode = None if multi_user else Passcode(self.journal)
        self.browsers = Browsers(address)
        # Requests that arrive together share one query. It starts after they arrived, so unlike a cache
        # it never misses a revocation, whichever process made it.
        self._lookups = Batcher[str, Access | None](self.runtime, self._look_up)
        if self.passcode:
            self.passcode.renew()
            with self.journal.write(MachineOwner.name) as db:
                owners.ensure(db, MachineOwner.name, {})

    async def access(self, request: HTTPConnection, secret: str, kind: TokenKind) -> Access | None:
        """None unless the token is in force, and was issued by a server of this kind for this URL."""
        access, audiences = await self._lookups.submit(digest(secret)), (None, self.address.resource(request))
        if access is None or access.token.kind != kind or access.grant.audience not in audiences:
            return None
        return access if (access.grant.owner == MachineOwner.name) == (self.members is None) else None

    def note_use(self, request: HTTPConnection, grant: Grant) -> None:
        """Once a minute for a grant, over all replicas, and behind the call."""
        now = self.runtime.clock()
        if grant.used_at is None or abs(now - grant.used_at) >= _USE_NOTED_SECONDS:
            note = partial(grants.note_use, grant_id=grant.id, when=now, address=client_ip(request))
            write = partial(self.runtime.write, tickets.LOCK, note, durable=False)
            self.runtime.in_background(("use of", grant.id), write)

    def _look_up(self, digests: list[str]) -> list[Access | None]:
        with self.journal.read() as db:
            return list(map(grants.find(db, set(digests)).get, digests))

    def owner_of(self, access: Access, workspace: str | None = None) -> Owner | None:
        if self.members is None:
            return MachineOwner(journal=self.journal, values=access.settings, workspace=workspace)
        stored = [access.credential] if access.credential else []
        return self.members.member(access.grant.owner, access.settings, stored, workspace)

    async def is_signed_out(self, owner: Owner | None, *, ask: bool = False) -> bool:
        """Whether the person must connect again. A machine's credential is mended at its terminal."""
        if self.members and isinstance(owner, MemberOwner):
            return await self.members.is_signed_out(owner, ask=ask)
        return owner is None

    def machine_settings(self) -> dict[str, object]:
        with self.journal.read() as db:
            return owners.settings(db, MachineOwner.name) or {}

    async def clean_up_regularly(self) -> None:
        while True:
            await anyio.sleep(_CLEAN_UP_SECONDS)
            try:
                with suppress(UserError):
                    await self.clean_up()
            except Exception as error:
                log_crash("clean-up crashed", error)

    async def clean_up(self) -> None:
        def drop_expired(db: Db) -> None:
            tickets.drop_expired(db)
            grants.drop_expired(db)

        if self.passcode:
            await in_thread(self.passcode.renew)
        await self.runtime.write(tickets.LOCK, drop_expired, durable=False)
        if self.members:
            await self.members.clean_up()

    def owner_to_send_for(self, name: str) -> Owner | None:
        if self.members:
            return self.members.find(name)
        return MachineOwner(values=self.machine_settings()) if name == MachineOwner.name else None
