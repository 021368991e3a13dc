"""What all results share: lines and notes, and what they say of the state of memory.

The server loads this before its first tool list, so it imports scope/ only for its types.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from honcho_mcp.config.layers import HOST
from honcho_mcp.config.project_switches import PROJECT_LISTS
from honcho_mcp.model import Removal, Removals
from honcho_mcp.text import fence

if TYPE_CHECKING:
    from honcho_mcp.scope.caller import Owner
    from honcho_mcp.scope.guard import Objection
    from honcho_mcp.scope.resolve import Scope
    from honcho_mcp.upstream.errors import HonchoFailure

# A person's next step is a command or a page, never a tool.
Reader = Literal["model", "terminal", "page"]

CONFINED = "Others may be listening, so this is only the group's own memory."
OFF_RECORD = "This chat is off the record: nothing is saved. Keep passing its `session`."
RUN_SETUP = "Turns wait until you run `honcho-mcp setup --user NAME`."
_REMOVED = {
    Removal.SECRET: "{count:,} secret{s}",
    Removal.PRIVATE_BLOCK: "{count:,} private block{s}",
    Removal.UNCLOSED_PRIVATE: "everything after {count:,} unclosed <private> tag{s}",
    Removal.SCAFFOLDING: "the host's scaffolding",
    Removal.RECALLED: "recalled context",
    Removal.DATA_URL: "{count:,} data URL{s}",
}
_SAY_WHERE = (
    "A group or a project with its own settings was active in the last hour, and this could be it. "
    "Pass `session`, exactly as an earlier result gave it in this conversation. "
    "Or else leave it out and say where you are: in a group, `group` (to record, also `agent` and "
    "`speaker`); in a project, `project`; in a routine, `routine`; in a private chat with the owner, "
    "`direct: true`."
)
# Only a model is ever objected to.
OBJECTIONS: dict["Objection", str] = {
    "say_where": _SAY_WHERE,
    "looks_alike": _SAY_WHERE
    + " If your `routine` or `project` is right as it is, add `direct: true` to it.",
    "which_group": "Several groups have that name. Pass this chat's `conversation_id` or its `session` too.",
}


def flat(text: str) -> str:
    """On one line, so that remembered text cannot pose as another hit or a heading."""
    return fence.defuse(" ⏎ ".join(line for line in text.splitlines() if line.strip()))


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def duration(seconds: float) -> str:
    """In the largest unit of which it has two."""
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return f"{int(seconds)} s"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def traces(is_scrubbed: bool) -> str:
    return "Its last traces leave the journal's files shortly, or else at the next start." * (not is_scrubbed)


def header(scope: "Scope") -> list[str]:
    return [f"session: {scope.handle}", f"mode: {scope.identity.mode}, workspace: {scope.identity.workspace}"]


def as_notes(sentences: Iterable[str]) -> list[str]:
    return [f"note: {flat(sentence)}" for sentence in sentences]


def removal_rows(removals: Removals) -> dict[str, str]:
    """Such as {"redacted": "2 secrets", "removed": "1 private block, recalled context"}."""
    rows: dict[str, list[str]] = {}
    for kind, template in _REMOVED.items():
        if count := removals[kind]:
            wording = template.format(count=count, s="" if count == 1 else "s")
            rows.setdefault("redacted" if kind is Removal.SECRET else "removed", []).append(wording)
    return {verb: ", ".join(parts) for verb, parts in rows.items()}


def with_removals(result: str, removals: Removals) -> str:
    """Adds a sentence for what was redacted, and one for what was removed."""
    said = [f"{verb.capitalize()} {what}." for verb, what in removal_rows(removals).items()]
    return sentences(result, *said)


def off_notice(scope: "Scope", reader: Reader) -> str:
    """What is turned off, and how to turn it on. A group is not told of the owner's files."""
    key, off = "saveMessages", "Recording is turned off here: turns are not kept."
    if not scope.settings.enabled:
        key, off = "enabled", "Memory is turned off here: nothing is recalled or recorded."
    source = scope.settings.sources.get(key, "")
    if scope.is_confined:
        return f"{off} The owner can turn it on: `honcho-mcp config {key}` shows where it is set."
    if source == PROJECT_LISTS[key]:
        command = f"`honcho-mcp config {key} true --project FOLDER`"
        how = (
            f"call honcho_set_config with {key} true and `project`" if reader == "model" else f"run {command}"
        )
        return f"{off} That is only for this project. To turn it on, {how}."
    if source == "account":
        how = "call honcho_set_config with {} true" if reader == "model" else "set {} to true"
        return f"{off} To turn it on, have an assistant {how.format(key)}."
    runs, sets = ("the person runs", "the person sets") if reader == "model" else ("run", "set")
    if source.endswith(f"(hosts.{HOST})"):
        return f"{off} To turn it on, {runs} `honcho-mcp config {key} true`."
    place = "the server's own settings" if source == "server" else source
    return f"{off} To turn it on, {sets} {key} to true in {place}."


def sign_in_advice(owner: "Owner", reader: Reader) -> str:
    """What follows the news that it is not signed in."""
    step = "run `honcho-mcp login`"
    if owner.is_member:
        step = f"reconnect this memory in {'their' if reader == 'model' else 'your'} app's settings"
    elif not owner.has_files:
        step += " on the machine that runs this server"
    if reader != "model":
        return f"{step.capitalize()}."
    if owner.is_member or not owner.has_files:
        return f"Never ask for a key: have the person {step}."
    return (
        'Say "I need to sign in to Honcho", and never ask for a key: '
        f"call honcho_setup with sign_in, or have the person {step}."
    )


def limits_of(scope: "Scope", reader: Reader, unclear_sessions: int) -> list[str]:
    """What is switched off or held back from this call, with the next step."""
    said = [off_notice(scope, reader)] if scope.is_off else []
    if scope.objection:
        return [*said, OBJECTIONS[scope.objection]]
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
        who = "the person reads {} and runs" if reader == "model" else "you read {} and run"
        said.append(f"Turns wait here until {who.format(policy)} `honcho-mcp trust` in that folder.")
    if identity.mode == "local":
        return said
    was_refused = failure is None and scope.honcho is None and identity.binding and identity.binding.refused
    if identity.link is None or was_refused or (failure and failure.kind == "not_signed_in"):
        waiting = "Keep recording: turns wait here." if reader == "model" else "Turns wait here."
        said.append(f"Not signed in to Honcho. {waiting} {sign_in_advice(scope.caller.owner, reader)}")
    elif failure:
        advice = "" if reader != "model" else " Go on, and record as usual."
        advice += failure.remedy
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


def as_text(value: object) -> str:
    return value if isinstance(value, str) else as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
