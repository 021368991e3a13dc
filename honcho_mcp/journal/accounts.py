"""Accounts: whose a row is, and where it may be delivered."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from operator import attrgetter
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select

from honcho_mcp.journal import text_index
from honcho_mcp.journal.database import Db, current_time, many, upsert
from honcho_mcp.journal.schema import account_states, accounts, agent_names, entries, workspaces


@dataclass(frozen=True)
class Account:
    """Empty text means "not known". Two accounts are equal when all but their row ids are.

    home:    what an owner keeps whatever the store: sign-ins seen, session names, approvals
    local:   local mode's memory of one workspace
    honcho:  a store and a user
    pending: bound for Honcho, but its store or user is not known yet; `claim` marks the credential in use
    held:    recorded where a policy file is not trusted yet; `claim` has the folders, a line each
    """

    owner: str
    kind: Literal["home", "local", "honcho", "pending", "held"]
    url: str = ""
    workspace: str = ""
    store: str = ""
    user_peer: str = ""
    claim: str = ""
    id: int = field(default=0, compare=False)

    @classmethod
    def held(cls, owner: str, mode: str, folders: Sequence[str]) -> "Account":
        return cls(owner, "held", store=mode, claim="\n".join(folders))

    @property
    def is_for_honcho(self) -> bool:
        return self.kind in ("honcho", "pending")

    @property
    def folders(self) -> list[str]:
        """Of a held account: its project, then any other folder whose policy it waits for."""
        return self.claim.split("\n")


class AccountState(NamedTuple):
    # When Honcho last took an entry, and when and why it last failed to.
    delivered_at: float | None = None
    failed_at: float | None = None
    error: str | None = None
    # How many records of the change log have been read, and which was the last.
    log_position: int | None = None
    log_last: str | None = None
    # This machine's private key for sealed records. Set once the log has the public one.
    log_key: str | None = None
    # It holds changes from before there was a log.
    unshared: bool | None = None
    # The rest is a home account's.
    imported_at: float | None = None
    # Changes with every erasure. A read that began before one must not cache what it saw.
    erasure: str | None = None
    # Set, anew for each erasure, until its traces have left the files.
    scrub: str | None = None
    scrub_whole: bool | None = None
    confirmation_secret: str | None = None
    # Stores that the owner has forgotten. None until Honcho has first been configured.
    erased_stores: list[str] | None = None

    @property
    def standing_error(self) -> str | None:
        """None once Honcho has taken an entry since."""
        return self.error if (self.failed_at or 0) > (self.delivered_at or 0) else None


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
    """All that an owner's credentials have yielded."""

    # By the credential's fingerprint and the workspace asked for, which is empty for the default.
    known: dict[tuple[str, str], Binding] = field(default_factory=dict)
    # Stores that the owner has forgotten, which Honcho may still be purging.
    erased: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, db: Db, home_id: int) -> "Bindings | None":
        """None if Honcho has never been configured."""
        if (erased := state(db, home_id).erased_stores) is None:
            return None
        rows = db.execute(_BINDINGS, {"home": home_id})
        return cls(
            {(row.credential, row.asked): Binding(*attrgetter(*_BINDING)(row)) for row in rows}, erased
        )

    @classmethod
    def of_owner(cls, db: Db, owner: str) -> "Bindings":
        account = home(db, owner)
        return (cls.load(db, account.id) if account else None) or cls()

    def save(self, db: Db, home_id: int) -> None:
        rows = [
            {"account_id": home_id, "credential": fingerprint, "asked": asked, **vars(binding)}
            for (fingerprint, asked), binding in self.known.items()
        ]
        upsert(db, workspaces, rows, replacing=_BINDING)
        set_state(db, home_id, erased_stores=self.erased)

    def of(self, fingerprint: str, asked: str) -> Binding | None:
        return self.known.get((fingerprint, asked))

    def put(self, fingerprint: str, asked: str, binding: Binding) -> None:
        self.known[fingerprint, asked] = binding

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
        asked_alike = [binding for (_, asked), binding in self.known.items() if asked == workspace]
        return max(fitting, key=lambda binding: (binding in asked_alike, binding.verified_at), default=None)


_BINDINGS = select(workspaces).where(workspaces.c.account_id == bindparam("home"))
_BINDING = tuple(Binding.__dataclass_fields__)
_AGENT_NAMES = (
    select(agent_names).where(agent_names.c.account_id.in_(many("accounts"))).order_by(agent_names.c.position)
)
_STATE = select(*(account_states.c[name] for name in AccountState._fields)).where(
    account_states.c.account_id == bindparam("account")
)
_ALL = select(*(accounts.c[name] for name in Account.__dataclass_fields__)).order_by(accounts.c.id)
_OF_OWNER = _ALL.where(accounts.c.owner == bindparam("owner"))


def of_owner(db: Db, owner: str) -> list[Account]:
    return [Account(*row) for row in db.execute(_OF_OWNER, {"owner": owner})]


def ids_of(db: Db, owner: str) -> list[int]:
    return [account.id for account in of_owner(db, owner)]


def ensure(db: Db, wanted: Account) -> Account:
    """The stored account equal to `wanted`, added if there is none. Needs a write transaction."""
    for account in of_owner(db, wanted.owner):
        if account == wanted:
            return account
    values = asdict(wanted)
    del values["id"]
    return replace(wanted, id=db.execute(accounts.insert().returning(accounts.c.id), values).scalar_one())


def home(db: Db, owner: str) -> Account | None:
    return next((account for account in of_owner(db, owner) if account.kind == "home"), None)


def ensure_home(db: Db, owner: str) -> Account:
    return ensure(db, Account(owner, "home"))


def state(db: Db, account_id: int) -> AccountState:
    return AccountState(*db.execute(_STATE, {"account": account_id}).first() or ())


def set_state(db: Db, account_id: int, **values: object) -> None:
    upsert(db, account_states, [{"account_id": account_id, **values}], replacing=tuple(values))


def note_failure(db: Db, account_id: int, error: str) -> None:
    set_state(db, account_id, error=error, failed_at=current_time(db))


def delete(db: Db, account: Account) -> None:
    """Deletes the account with every row that belongs to it."""
    text_index.remove(db, db.scalars(select(entries.c.id).where(entries.c.account_id == account.id)).all())
    db.execute(accounts.delete().where(accounts.c.id == account.id))


def agent_peers(db: Db, account_ids: Sequence[int]) -> dict[str, str]:
    """The peer that each agent's new name stands for. The first account's word counts most."""
    rows = db.execute(_AGENT_NAMES, {"accounts": account_ids})
    return {row.name: row.peer for row in sorted(rows, key=lambda row: -account_ids.index(row.account_id))}


def name_agents(db: Db, account_id: int, peers: Mapping[str, str]) -> None:
    rows = [
        {"account_id": account_id, "name": name, "peer": peer, "position": position}
        for position, (name, peer) in enumerate(peers.items())
    ]
    upsert(db, agent_names, rows, replacing=("peer", "position"))
