"""How entries and the state of memory read in a result."""

from collections.abc import Iterable
from datetime import datetime

from honcho_mcp.journal.statements import Db
from honcho_mcp.model import Entry
from honcho_mcp.scope import groups
from honcho_mcp.scope.resolve import Scope
from honcho_mcp.search.excerpts import excerpt
from honcho_mcp.text import fence
from honcho_mcp.upstream.errors import HonchoFailure

HIT_WIDTH = 600
CONFINED = "Others may be listening, so this is only the group's own memory."
RUN_SETUP = "Turns wait until you run `honcho-mcp setup --user NAME`."


def flat(text: str) -> str:
    """On one line, so that remembered text cannot pose as another hit or a heading."""
    return fence.defuse(" ⏎ ".join(line for line in text.splitlines() if line.strip()))


def speaker(scope: Scope, entry: Entry) -> str:
    return (scope.identity.user or entry.peer) if entry.role == "user" else entry.peer


def line(scope: Scope, entry: Entry, query: str = "", width: int = HIT_WIDTH) -> str:
    day = datetime.fromtimestamp(entry.created_at, scope.zone).date() if entry.created_at else "undated"
    place = entry.session or entry.kind
    text = flat(excerpt(entry.content, query, width))
    return f"[{entry.public_id}] {day} {speaker(scope, entry)} {place}: {text}"


def fenced(scope: Scope, found: Iterable[Entry], query: str = "", width: int = HIT_WIDTH) -> str:
    return fence.fence("\n".join(line(scope, entry, query, width) for entry in found))


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def header(scope: Scope) -> list[str]:
    return [f"session: {scope.shown}", f"mode: {scope.identity.mode}, workspace: {scope.identity.workspace}"]


def as_notes(sentences: Iterable[str]) -> list[str]:
    return [f"note: {flat(sentence)}" for sentence in sentences]


def with_cautions(scope: Scope, text: str) -> str:
    """So that "there is none" is not taken for the whole truth while part of memory is out of reach."""
    return "\n".join([text, *as_notes(cautions(scope))])


def is_at_terminal(scope: Scope) -> bool:
    """The reader is this machine's person, whose next step is a command and not a tool."""
    return scope.caller.in_person and scope.caller.owner.has_files


def limits_of(db: Db, scope: Scope) -> list[str]:
    """What is switched off or held back from this call, with the next step."""
    said = [scope.off_notice] if scope.off_notice else []
    if scope.objection:
        return [*said, scope.objection]
    if unclear := groups.unclear_sessions(
        db, scope.identity, scope.place.group if scope.is_confined else None
    ):
        said.append(
            f"The id of {counted(len(unclear), 'earlier session')} may fit several groups, so none reads it "
            "until the owner runs `honcho-mcp assign`."
        )
    return said


def cautions(scope: Scope, failure: HonchoFailure | None = None) -> list[str]:
    """What stands between this call and all of memory, with the next step."""
    identity, failure = scope.identity, failure or scope.failure
    said = []
    if policy := scope.settings.untrusted_policy:
        said.append(
            f"Turns wait here until the person reads {policy} and runs `honcho-mcp trust` in that folder."
        )
    if identity.mode == "local":
        return said
    was_refused = failure is None and scope.honcho is None and identity.binding and identity.binding.refused
    if identity.link is None or was_refused or (failure and failure.kind == "not_signed_in"):
        advice = f"Keep recording: turns wait here. {scope.caller.owner.sign_in_advice}"
        if is_at_terminal(scope):
            advice = "Turns wait here. Run `honcho-mcp login`."
        said.append(f"Not signed in to Honcho. {advice}")
    elif failure:
        advice = "" if is_at_terminal(scope) else " Go on, and record as usual."
        said.append(f"{failure}, so this is only what is kept here and may be incomplete.{advice}")
    elif identity.erasing:
        said.append("Honcho is still erasing this workspace. New turns wait until it has.")
    elif identity.user is None:
        advice = "Call honcho_setup and ask them; do not guess. Keep recording."
        said.append(f"The user is not named yet. {RUN_SETUP if is_at_terminal(scope) else advice}")
    if identity.unclaimed and not (failure or scope.is_confined):
        advice = "Run" if is_at_terminal(scope) else "Tell the person to run"
        said.append(
            "Turns that were recorded for an earlier URL are found here, but Honcho does not have them. "
            f"{advice} `honcho-mcp sync --include-unclaimed`."
        )
    return said
