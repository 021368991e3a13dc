"""Which store a credential yields. Honcho has no "who am I", so we ask about the workspace and remember."""

import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import anyio

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts
from honcho_mcp.journal.accounts import Binding, Bindings
from honcho_mcp.journal.mirror import pulls
from honcho_mcp.scope.identity import DEFAULT_WORKSPACE
from honcho_mcp.scope.runtime import Runtime, attempt, gather, in_thread, result_or
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import Link

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

_FRESH_SECONDS = 300


def verified_age(runtime: Runtime, owner: str, link: Link, asked: str) -> float | None:
    """Seconds since this process last verified this, or None."""
    at = runtime.verified.get((owner, link.fingerprint, asked))
    return None if at is None else anyio.current_time() - at


def is_stale(age: float | None) -> bool:
    return age is None or age > _FRESH_SECONDS


async def verify(
    runtime: Runtime, owner: str, link: Link, asked: str, settings: Settings, *, create: bool = False
) -> None:
    """Asks Honcho, and stores the answer. Creates the workspace only with `create`."""
    key = (owner, link.fingerprint, asked)
    began = anyio.current_time()
    async with runtime.locks[key]:
        if not create and runtime.verified.get(key, 0) > began:
            return
        name = asked or link.scoped_workspace or DEFAULT_WORKSPACE
        before = await runtime.read(lambda db: Bindings.of_owner(db, owner).of(link.fingerprint, asked))
        store = partial(_store, runtime, owner, link, asked, before)
        try:
            binding = await look_up(
                await runtime.workspace(link, name, settings), hop=not asked, create=create
            )
        except HonchoFailure as failure:
            if failure.is_refusal:
                await in_thread(store, Binding(link.url, name, refused=True))
            raise
        await in_thread(store, binding)
        runtime.verified[key] = anyio.current_time()


async def look_up(workspace: "Workspace", *, hop: bool, create: bool) -> Binding:
    """With `hop`, follows the `default_workspace` of the workspace `cursor`, once."""
    link = workspace.link
    if link.scoped_workspace is None:
        peers, listing = await gather(workspace.peers(), attempt(workspace.listed()))
    else:
        peers, listing = await workspace.peers(), HonchoFailure("forbidden")
    # The key has just listed peers, so a refusal here only means that it is scoped.
    if isinstance(listing, HonchoFailure) and not listing.is_refusal:
        raise listing
    may_list = not isinstance(listing, HonchoFailure)
    record = result_or(listing, None)
    # A workspace with peers exists, so get-or-create only gets.
    if record is None and (create or (peers and not may_list)):
        record = await workspace.get_or_create()
    metadata = record.metadata if record else {}

    default = _id_in(metadata, "default_workspace")
    if hop and may_list and default and default != workspace.name:
        return await look_up(workspace.sibling(default), hop=False, create=create)
    names = {peer.id: peer.metadata.get("display_name") for peer in peers}
    return Binding(
        link.url,
        workspace.name,
        created_at=record.created_at if record else None,
        unreadable=record is None and not may_list,
        user_peer=_id_in(metadata, "user_peer"),
        renamed={
            ids.name_id(name): peer for peer, name in names.items() if isinstance(name, str) and name.strip()
        },
        verified_at=time.time(),
    )


def _id_in(metadata: dict[str, object], key: str) -> str | None:
    value = metadata.get(key)
    return ids.exact_id(value) if isinstance(value, str) and value.strip() else None


def _store(
    runtime: Runtime, owner: str, link: Link, asked: str, before: Binding | None, binding: Binding
) -> None:
    with runtime.journal.write(owner, durable=False) as db:
        home = accounts.ensure_home(db, owner)
        bindings = Bindings.load(db, home.id) or Bindings()
        earlier = bindings.of(link.fingerprint, asked)
        if binding.refused and earlier:
            # What a key yielded before it was revoked still says whose its turns are.
            binding = replace(earlier, refused=True)
        elif earlier and not binding.store and earlier.store not in ("", before and before.store):
            # Another process created the workspace while our answer was on its way.
            return
        elif (
            binding.unreadable
            and earlier
            and earlier.workspace == binding.workspace
            and earlier.store not in bindings.erased
        ):
            # A scoped key cannot see a workspace without peers, even one that it has just created.
            binding = replace(binding, created_at=earlier.created_at, user_peer=earlier.user_peer)
        if binding.store in bindings.erased:
            # Honcho lists a forgotten workspace's peers until it has purged them.
            binding = replace(binding, renamed={})
        bindings.put(link.fingerprint, asked, binding)
        bindings.save(db, home.id)
        if binding.store and not binding.refused:
            # A sign-in has mended this, and the pull that would find out may be many turns away.
            mended = str(HonchoFailure("not_signed_in"))
            for account in accounts.of_owner(db, owner):
                if account.store == binding.store and pulls.state(db, account.id).error == mended:
                    pulls.set_state(db, account.id, error=None)
