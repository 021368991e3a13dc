"""Accounts: whose a row is, and where it may be delivered."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select

from honcho_mcp.journal import text_index
from honcho_mcp.journal.schema import account_states, accounts, entries
from honcho_mcp.journal.statements import Db, current_time, upsert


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


_STATE = select(*(account_states.c[name] for name in AccountState._fields)).where(
    account_states.c.account_id == bindparam("account")
)
_ALL = select(*(accounts.c[name] for name in Account.__dataclass_fields__)).order_by(accounts.c.id)
_OF_OWNER = _ALL.where(accounts.c.owner == bindparam("owner"))


def of_owner(db: Db, owner: str) -> list[Account]:
    return [Account(*row) for row in db.execute(_OF_OWNER, {"owner": owner})]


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
