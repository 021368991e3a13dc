"""What all results share: lines and notes, and what they say of the state of memory.

Every entry point loads this to explain an error, so it imports nothing slow.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from honcho_mcp.text import fence

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Caller
    from honcho_mcp.scope.resolve import Scope
    from honcho_mcp.upstream.errors import HonchoFailure

# A person's next step is a command or a page, never a tool.
Reader = Literal["model", "terminal", "page"]

CONFINED = "Others may be listening, so this is only the group's own memory."
RUN_SETUP = "Turns wait until you run `honcho-mcp setup --user NAME`."


def flat(text: str) -> str:
    """On one line, so that remembered text cannot pose as another hit or a heading."""
    return fence.defuse(" ⏎ ".join(line for line in text.splitlines() if line.strip()))


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def header(scope: "Scope") -> list[str]:
    return [f"session: {scope.shown}", f"mode: {scope.identity.mode}, workspace: {scope.identity.workspace}"]


def as_notes(sentences: Iterable[str]) -> list[str]:
    return [f"note: {flat(sentence)}" for sentence in sentences]


def reader_of(caller: "Caller") -> Reader:
    """For code that serves every kind of caller. A page of this machine's memory reads as the terminal."""
    if not caller.in_person:
        return "model"
    return "terminal" if caller.owner.has_files else "page"


def with_cautions(scope: "Scope", text: str, reader: Reader) -> str:
    """So that "there is none" is not taken for the whole truth while part of memory is out of reach."""
    return "\n".join([text, *as_notes(cautions(scope, reader))])


def limits_of(scope: "Scope", unclear_sessions: int) -> list[str]:
    """What is switched off or held back from this call, with the next step."""
    said = [scope.off_notice] if scope.off_notice else []
    if scope.objection:
        return [*said, scope.objection]
    if unclear_sessions:
        said.append(
            f"The id of {counted(unclear_sessions, 'earlier session')} may fit several groups, so none reads "
            "it until the owner runs `honcho-mcp assign`."
        )
    return said


def cautions(scope: "Scope", reader: Reader, failure: "HonchoFailure | None" = None) -> list[str]:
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
        if reader != "model":
            advice = "Turns wait here. Run `honcho-mcp login`."
        said.append(f"Not signed in to Honcho. {advice}")
    elif failure:
        advice = "" if reader != "model" else " Go on, and record as usual."
        said.append(f"{failure}, so this is only what is kept here and may be incomplete.{advice}")
    elif identity.erasing:
        said.append("Honcho is still erasing this workspace. New turns wait until it has.")
    elif identity.user is None:
        advice = "Call honcho_setup and ask them; do not guess. Keep recording."
        said.append(f"The user is not named yet. {RUN_SETUP if reader != 'model' else advice}")
    if identity.unclaimed and not (failure or scope.is_confined):
        advice = "Run" if reader != "model" else "Tell the person to run"
        said.append(
            "Turns that were recorded for an earlier URL are found here, but Honcho does not have them. "
            f"{advice} `honcho-mcp sync --include-unclaimed`."
        )
    return said
