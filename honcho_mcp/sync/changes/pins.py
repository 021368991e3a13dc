"""Pins that were added or removed elsewhere. Anyone with the key can say so, so each waits for approval."""

from typing import Any

from honcho_mcp.config import limits
from honcho_mcp.config.errors import UserError
from honcho_mcp.config.settings import Settings
from honcho_mcp.journal import accounts, approvals, entries
from honcho_mcp.journal.accounts import Account
from honcho_mcp.journal.approvals import SHARED_PIN, ApprovalRow
from honcho_mcp.journal.database import Db, current_time
from honcho_mcp.model import ELSEWHERE, Visibility
from honcho_mcp.sync import scrubbing
from honcho_mcp.sync.changes.records import Forgot, PinAdded
from honcho_mcp.text.clean import admit_statement
from honcho_mcp.text.hidden import refuse_hidden
from honcho_mcp.text.ids import PUBLIC_ID, digest_of


def offer(db: Db, account: Account, settings: Settings, record: PinAdded) -> None:
    try:
        text = admit_statement("text", record.text, settings, limits.PIN_CHARACTERS).text.strip()
        refuse_hidden("The text", text)
    except UserError:
        return
    whole = Visibility.whole([account.id])
    waiting = [row.arguments["text"] for row in _offers(db, account)]
    in_force = [pin.content for pin in entries.pins(db, whole)]
    is_known = digest_of("pin", text) in {digest_of("pin", each) for each in waiting + in_force}
    is_new = PUBLIC_ID.fullmatch(record.id) and not (is_known or entries.by_ids(db, whole, [record.id]))
    if is_new and len(waiting) < limits.PINS:
        summary = (
            "From another machine, or from anyone else with the key. "
            f"Pin for every conversation in workspace {account.workspace}: {_flat(text)}"
        )
        _ask(db, account, SHARED_PIN, summary, {"text": text, "account_id": account.id, "pin_id": record.id})


def offer_removal(db: Db, account: Account, record: Forgot) -> None:
    """A pin that still waits is withdrawn. One that is in force stays so until the person agrees."""
    removed = [gone.id for gone in record.entries if gone.kind == "pin"]
    for row in _offers(db, account) if removed else []:
        if row.arguments["pin_id"] in removed:
            approvals.drop(db, account.owner, row.id)
            scrubbing.want(db, accounts.ensure_home(db, account.owner))
    for pin in entries.by_ids(db, Visibility.whole([account.id]), removed):
        if pin.kind == "pin" and not pin.forgotten_at:
            summary = f"It was removed on another machine. Remove 1 pin: {_flat(pin.content)}"
            _ask(db, account, "remove_pins", summary, {"pin_ids": [pin.public_id]})


def _offers(db: Db, account: Account) -> list[ApprovalRow]:
    waiting = approvals.every(db, account.owner)
    return [row for row in waiting if row.action == SHARED_PIN and row.arguments["account_id"] == account.id]


def _flat(text: str) -> str:
    return " ".join(text.split())


def _ask(db: Db, account: Account, action: str, summary: str, arguments: dict[str, Any]) -> None:
    row = ApprovalRow(
        approvals.id_of(action, arguments), action, summary, arguments, {}, None, current_time(db), ELSEWHERE
    )
    # An id is short enough to forge, and the person may have read the change that has it.
    if all(other.id != row.id for other in approvals.every(db, account.owner)):
        approvals.save(db, accounts.ensure_home(db, account.owner).id, row, keep_since=0)
