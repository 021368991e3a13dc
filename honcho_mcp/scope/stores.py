"""Which store a credential yields. Honcho has no "who am I", so we ask about the workspace and remember."""

import time
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

import anyio

from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, notes
from honcho_mcp.journal.statements import Db
from honcho_mcp.scope.runtime import Runtime, attempt, gather, in_thread, result_or
from honcho_mcp.text import ids
from honcho_mcp.upstream.errors import HonchoFailure
from honcho_mcp.upstream.links import Link

if TYPE_CHECKING:
    from honcho_mcp.upstream.workspace import Workspace

DEFAULT_WORKSPACE = "cursor"
_NOTE = "bindings"
_FRESH_SECONDS = 300


@dataclass(frozen=True)
class Binding:
    """What one credential yielded when asked for one workspace, or for the default."""

    url: str
    workspace: str
    # None while the workspace does not exist, or cannot be seen without creating it.
    created_at: str | None = None
    unreadable: bool = False
    refused: bool = False
    user_peer: str | None = None
    # The peer that each display name stands for.
    renamed: dict[str, str] = field(default_factory=dict)
    verified_at: float = 0.0

    @property
    def store(self) -> str:
        return f"{self.url} {self.workspace} {self.created_at}" if self.created_at else ""


@dataclass
class Bindings:
    """All that an owner's credentials have yielded. Its note exists once Honcho has ever been configured."""

    known: dict[str, Binding] = field(default_factory=dict)
    # Stores that the owner has forgotten, which Honcho may still be purging.
    erased: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, db: Db, home_id: int) -> "Bindings | None":
        value = notes.value(db, home_id, _NOTE)
        return value and cls({key: Binding(**item) for key, item in value["known"].items()}, value["erased"])

    @classmethod
    def of_owner(cls, db: Db, owner: str) -> "Bindings":
        """Empty if Honcho has never been configured."""
        home = accounts.home(db, owner)
        return (cls.load(db, home.id) if home else None) or cls()

    def save(self, db: Db, home_id: int) -> None:
        notes.put(db, home_id, _NOTE, asdict(self))

    def of(self, fingerprint: str, asked: str) -> Binding | None:
        return self.known.get(f"{fingerprint} {asked}")

    def put(self, fingerprint: str, asked: str, binding: Binding) -> None:
        self.known[f"{fingerprint} {asked}"] = binding

    def live_store(self, binding: Binding | None) -> str:
        return binding.store if binding and binding.store not in self.erased else ""

    def last_used(self, url: str, workspace: str) -> Binding | None:
        """The latest store that fits; empty arguments fit any."""
        fitting = [
            binding
            for binding in self.known.values()
            if self.live_store(binding) and url in ("", binding.url) and workspace in ("", binding.workspace)
        ]
        # A workspace that a call merely named is not where turns for the default were going.
        asked_alike = [binding for key, binding in self.known.items() if key.endswith(f" {workspace}")]
        return max(fitting, key=lambda binding: (binding in asked_alike, binding.verified_at), default=None)


def asked_workspace(settings: Settings) -> str:
    return ids.exact_id(settings.workspace) if settings.workspace else ""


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
        try:
            binding = await look_up(
                await runtime.workspace(link, name, settings), hop=not asked, create=create
            )
        except HonchoFailure as failure:
            if failure.is_refusal:
                await in_thread(_store, runtime, owner, link, asked, Binding(link.url, name, refused=True))
            raise
        await in_thread(_store, runtime, owner, link, asked, binding)
        runtime.verified[key] = anyio.current_time()


async def look_up(workspace: "Workspace", *, hop: bool, create: bool) -> Binding:
    """With `hop`, follows the `default_workspace` of the workspace `cursor`, once."""
    link = workspace.client.link
    if link.scoped_workspace is None:
        peers, listing = await gather(workspace.peers(), attempt(workspace.listed()))
    else:
        peers, listing = await workspace.peers(), HonchoFailure("forbidden")
    # The key has just listed peers, so a refusal here only means that it is scoped.
    if isinstance(listing, HonchoFailure) and not listing.is_refusal:
        raise listing
    may_list = not isinstance(listing, HonchoFailure)
    record = next(iter(result_or(listing, [])), None)
    # A workspace with peers exists, so get-or-create only gets.
    if record is None and (create or (peers and not may_list)):
        record = await workspace.get_or_create()
    metadata = (record or {}).get("metadata") or {}

    default = _id_in(metadata, "default_workspace")
    if hop and may_list and default and default != workspace.name:
        return await look_up(workspace.sibling(default), hop=False, create=create)
    names = {peer["id"]: (peer.get("metadata") or {}).get("display_name") for peer in peers}
    return Binding(
        link.url,
        workspace.name,
        created_at=record["created_at"] if record else None,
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


def _store(runtime: Runtime, owner: str, link: Link, asked: str, binding: Binding) -> None:
    with runtime.journal.write(owner, durable=False) as db:
        home = accounts.ensure_home(db, owner)
        bindings = Bindings.load(db, home.id) or Bindings()
        earlier = bindings.of(link.fingerprint, asked)
        if binding.refused and earlier:
            # What a key yielded before it was revoked still says whose its turns are.
            binding = replace(earlier, refused=True)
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
